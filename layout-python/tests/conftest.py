"""Sample files, written by the Rust module in tests/extension."""

import pytest
import test_extension

RECORD_COUNT = 40


@pytest.fixture(scope="session")
def directory(tmp_path_factory):
    path = tmp_path_factory.mktemp("samples")
    test_extension.save_samples(path, RECORD_COUNT)
    return path
