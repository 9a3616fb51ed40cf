"""Checks the newer kinds of field in the files that numpy.rs wrote, and edits its checkpoints."""

import json
import math
import os
import sys
import zipfile
from collections.abc import Callable
from typing import Any

import numpy as np


def check_samples(get_field: Callable[[str], Any]) -> None:
    partner = get_field("partner")
    assert partner["tag"].tolist() == [1, 0]
    assert partner.copy().view([("pad", "u4"), ("value", "u4")])["value"].tolist() == [
        7,
        0,
    ]
    assert np.strings.decode(get_field("label"), "utf-8").tolist() == ["größe", ""]
    assert get_field("code").dtype == "S4" and get_field("code")[0] == b"AB"
    assert get_field("mass").tolist() == [2.5, 2.5]
    assert get_field("created")[0] == np.datetime64("1970-01-02T00:00:00.001")
    assert get_field("lifetime")[0] == np.timedelta64(90, "s")


def check_new_kinds() -> None:
    records = np.load("samples.npy")
    check_samples(records.__getitem__)
    assert "_reserved" not in records.dtype.names
    assert records["elapsed"][["secs", "nanos"]].tolist() == [(3, 4), (3, 4)]

    assert zipfile.ZipFile("v2.npz").testzip() is None
    checkpoint = np.load("v2.npz")
    check_samples(checkpoint["records"].__getitem__)
    check_samples(lambda name: checkpoint[f"columns/{name}"])
    assert json.loads(checkpoint["parameters"].item()) == [0.1, math.inf, "größe"]
    assert np.array_equal(checkpoint["counts"], np.repeat([0, 1, 2], 800_000))


def edit_checkpoint() -> None:
    arrays = dict(np.load("particles.npz"))
    arrays["joined"] = np.concatenate([arrays["joined"], arrays["joined"]])
    arrays["converted"] = arrays["converted"].astype(
        [("kind", ">i8"), ("energy", "f8")]
    )
    arrays["columns/kind"] = arrays["columns/kind"].astype("i4")
    arrays["columns/weight"] = np.array([5.0, 6.0])
    np.savez("edited.npz", **arrays)
    np.savez_compressed("edited_compressed.npz", **arrays)


def write_dirty_archives() -> None:
    dtype = np.dtype([("kind", "u1"), ("energy", "f4")], align=True)
    dirty = np.random.default_rng(1).integers(1, 255, 8000, "u1").view(dtype)
    dirty["kind"], dirty["energy"] = 1, 2.0
    np.savez("dirty.npz", a=dirty, b=dirty)
    np.savez_compressed("dirty_compressed.npz", a=dirty, b=dirty)


def check_scrubbed_archives() -> None:
    for name in ["dirty.npz", "dirty_compressed.npz"]:
        with zipfile.ZipFile(name) as archive:
            expected = np.array([1, 0x4000_0000] * 1000, "u4").tobytes()
            assert [
                archive.read(member).endswith(expected) for member in archive.namelist()
            ] == [True, True]
        assert np.load(name)["b"].tolist() == [(1, 2.0)] * 1000


os.chdir(sys.argv[1])
if sys.argv[2] == "write":
    check_new_kinds()
    edit_checkpoint()
    write_dirty_archives()
else:
    check_scrubbed_archives()
