"""Files as tables in pyarrow, pandas and polars, and their tables as records."""

import datetime
import pathlib
import threading

import numpy as np
import polars
import pyarrow
import pytest
import test_extension
from conftest import RECORD_COUNT

import layout_runtime

VERSION_1 = pathlib.Path(__file__).parents[2] / "tests/files/v1.npz"

ROW_6 = {
    "id": 7,
    "mass": 6.0,
    "halves.0": 6.0,
    "halves.1": 6.0,
    "wide": (-6 << 70).to_bytes(16, "little", signed=True),
    "wave.re": 6.0,
    "wave.im": -1.0,
    "points": [{"x": 6.0, "is_fixed": True}, {"x": -1.0, "is_fixed": True}],
    "slots": [[6, 1], [2, 3]],
    "phase": "Solid",
    "event.variant": "Hit",
    "event.Hit.energy": -6 / 7,
    "event.Hit.phase": "Solid",
    "event.Named": None,
    "event.Pair.0": None,
    "event.Pair.1": None,
    "partner.x": 6.0,
    "partner.rank": 6,
    "maybe": [{"variant": "None", "Some": None}] * 2,
    "corner": [6.0, 0.5],
    "label": "6",
    "created": datetime.datetime(1970, 1, 1, 0, 0, 6),
    "day": datetime.date(1969, 12, 26),
    "age": 6,
    "state": bytes([6, 0, 0, 0, 7, 0, 0, 0]),
}


def to_stream(table):
    sink = pyarrow.BufferOutputStream()
    with pyarrow.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table, max_chunksize=7)
    return sink.getvalue().to_pybytes()


@pytest.mark.parametrize(
    ("file", "name"), [("records.npy", None), ("state.npz", "records"), ("state.npz", "columns")]
)
def test_pyarrow_and_polars_find_every_value(directory, file, name):
    table = layout_runtime.read_table(directory / file, name)
    table.validate(full=True)
    assert table.num_rows == RECORD_COUNT
    assert table.to_pylist()[6] == ROW_6
    assert polars.from_arrow(table).row(6, named=True) == ROW_6
    assert table.schema.field("mass").metadata == {b"unit": b"kg"}


def test_pandas_finds_every_value(directory):
    frame = layout_runtime.read_table(directory / "records.npy").to_pandas()
    assert list(frame["phase"].cat.categories) == ["Solid", "Liquid"]
    row, is_null = frame.iloc[6], frame.isna().iloc[6]
    for name, expected in ROW_6.items():
        if expected is None:
            assert is_null[name]
        else:
            value = np.stack(row[name]).tolist() if name in ("slots", "corner") else row[name]
            assert (list(value) if isinstance(expected, list) else value) == expected, name


@pytest.mark.parametrize("name", ["records", "columns"])
def test_the_version_1_file_is_read(name):
    table = layout_runtime.read_table(VERSION_1, name)
    frame = polars.from_arrow(table)
    assert frame["letter"].to_list() == ["a", "é", "🦀"]
    assert frame["unsigned.3"][0] == 2**64 - 1
    assert frame["event.Decay"].to_list() == [None, 77, None]
    assert frame["matrix"][2].to_list() == [[1, 2, 3], [4, 5, 2]]
    assert list(table.to_pandas()["species"]) == ["Electron", "Ion", "Ion"]


def test_tables_of_other_programs_become_records(directory):
    table = layout_runtime.read_table(directory / "records.npy")
    expected = test_extension.create_images(RECORD_COUNT)
    assert test_extension.decode_table(to_stream(table), False) == expected
    size = len(expected) // RECORD_COUNT
    from_pandas = pyarrow.Table.from_pandas(table.to_pandas().iloc[[3, 9, 10]])
    assert test_extension.decode_table(to_stream(from_pandas), True) == b"".join(
        expected[row * size :][:size] for row in (3, 9, 10)
    )
    from_polars = polars.from_arrow(table)[5:].to_arrow(compat_level=polars.CompatLevel.newest())
    assert test_extension.decode_table(to_stream(from_polars), True) == expected[5 * size :]
    with pytest.raises(ValueError, match="allow_guesses"):
        test_extension.decode_table(to_stream(from_pandas), False)


def test_columns_and_rows_are_selected(directory):
    path = directory / "state.npz"
    table = layout_runtime.read_table(path, "columns", columns=["wave", "id"], rows=slice(-2, None))
    assert table.to_pydict() == {"wave.re": [38, 39], "wave.im": [-1, -1], "id": [39, 40]}
    assert layout_runtime.read_table(path, "records", rows=slice(99, 3)).shape == (0, len(ROW_6))


def test_numpy_text_and_times_keep_their_values(tmp_path):
    dtype = [("day", "M8[D]"), ("name", ">U3"), ("code", "S4"), ("delay", ">m8[us]")]
    np.save(tmp_path / "a.npy", np.array([("2020-02-29", "é🦀", b"ab", "NaT")], dtype))
    expected = {"day": datetime.date(2020, 2, 29), "name": "é🦀", "code": "ab", "delay": None}
    assert layout_runtime.read_table(tmp_path / "a.npy").to_pylist() == [expected]


def test_bad_input_raises_an_exception_that_names_the_cause(directory, tmp_path):
    path = directory / "state.npz"
    with pytest.raises(FileNotFoundError, match="absent.npz"):
        layout_runtime.read_table(tmp_path / "absent.npz")
    with pytest.raises(KeyError, match="columns"):
        layout_runtime.read_table(path, "record")
    with pytest.raises(ValueError, match="pass the name"):
        layout_runtime.read_table(path)
    with pytest.raises(KeyError, match="no column `masses`"):
        layout_runtime.read_table(path, "records", columns=["masses"])
    with pytest.raises(ValueError, match="step"):
        layout_runtime.read_table(path, "records", rows=slice(0, 9, 2))

    damaged = bytearray(path.read_bytes())
    damaged[damaged.index(test_extension.create_images(3)) + 9] ^= 1
    (tmp_path / "damaged.npz").write_bytes(damaged)
    with pytest.raises(ValueError, match="checksum"):
        layout_runtime.read_table(tmp_path / "damaged.npz", "records")


def test_threads_read_one_file_at_once(directory):
    row_counts = []

    def read():
        row_counts.append(layout_runtime.read_table(directory / "records.npy").num_rows)

    threads = [threading.Thread(target=read) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert row_counts == [RECORD_COUNT] * 4


def test_describe_lists_arrays_attributes_and_layouts():
    description = layout_runtime.describe(VERSION_1)
    assert description["format"] == "checkpoint"
    assert description["attributes"] == {"code": 'demo "1"\n'}
    grid = description["arrays"]["grid/électrons"]
    assert grid["shape"] == (2, 3)
    assert grid["layout"]["struct"]["name"] == "Hit"
    assert "padding" in grid["layout_table"]
