"""h5py's side of the tests: `peer.py FUNCTION FILE`."""

import json
import sys
from pathlib import Path

import h5py
import numpy as np

SPECIES = {"Ion": 5, "Electron": -1}


def check_and_copy(path):
    with h5py.File(path) as file, h5py.File(path.with_name("copy.h5"), "w") as copy:
        dataset = file["all"]
        record = dataset[1]
        assert record["flag"] is np.True_
        assert record["letter"] == ord("λ")
        assert record["species"] == -1
        assert h5py.check_enum_dtype(dataset.dtype["species"]) == SPECIES
        assert record["slot"]["tag"] == 1
        assert record["slot"]["data"].tobytes() == b"\0" + np.uint16(513).tobytes()
        assert record["half"] == 1.5 and record["half"].dtype == np.float16
        assert record["brain"].tobytes() == np.uint16(0x3F80).tobytes()
        assert int.from_bytes(record["wide"].tobytes(), sys.byteorder, signed=True) == -2
        assert record["wave"] == 1 - 2j and record["wave"].dtype == np.complex64
        assert record["matrix"].tolist() == [[1, 2, 3], [4, 5, -6]]
        assert record["hits"].tolist() == [(True, 0.5, 1), (False, 1.5, 2)]
        assert record["aligned"] == 7
        assert record["slots"]["value"].tolist() == [8, 9]
        assert (record["größe"]["0"], record["größe"]["1"]) == (10, 2**64 - 1)
        assert record["state"].tobytes() == np.array([11, 12], np.uint32).tobytes()
        assert "lcg/1" in json.dumps(json.loads(dataset.attrs["layout_type"]))

        hits = file["hits"]
        assert (hits.shape, hits.chunks, hits.compression) == ((25, 4), (10, 4), "gzip")
        assert [hits.dtype.fields[name][1] for name in hits.dtype.names] == [0, 8, 16]
        assert hits.dtype.itemsize == 24
        assert hits[:].ravel().tolist() == [(n % 3 == 0, n / 2, n) for n in range(100)]

        copy["without"] = dataset[:]
        copy["with_attributes"] = dataset[:]
        for target, types in [("repacked", {}), ("big_endian_letter", {"letter": ">u8"})]:
            dtype = [(name, types.get(name, dataset.dtype[name])) for name in reversed(dataset.dtype.names)]
            copy[target] = select_columns(dataset[:], dtype)
        for target in ["with_attributes", "repacked", "big_endian_letter"]:
            copy[target].attrs.update(dataset.attrs)


def select_columns(records, dtype):
    result = np.zeros(records.shape, dtype)
    for name in set(result.dtype.names) & set(records.dtype.names):
        result[name] = records[name]
    return result


def reshape_columns(path):
    with h5py.File(path, "r+") as file:
        reshaped = select_columns(file["original"][:], [("added", "f4"), ("state", "V8"), ("kind", ">i4")])
        reshaped["added"] = 0.5
        file["reshaped"] = reshaped
        file["reshaped"].attrs.update(file["original"].attrs)


def check_rows_with_text(path):
    with h5py.File(path) as file:
        assert file["rows_with_text"][:].tolist() == [(b"first", 10), (b"second", 30)]


def check_pytables(path):
    import tables

    with tables.open_file(path) as file:
        assert file.root.table[:].tolist() == [(1, b"first"), (2, b"second"), (3, b"eight ch")]
        assert file.root.table.attrs.NROWS == 3
        assert file.root.flags[:].tolist() == [(7, True), (8, False), (9, True)]
        assert file.root.times[:].tolist() == [(1, 1500000000.5), (2, -1.25)]


def check_field_kinds(path):
    with h5py.File(path, "r+") as file:
        dataset = file["samples"]
        records = dataset[:]
        assert records["partner"].tolist() == [(1, 7), (0, 0)]
        assert h5py.check_enum_dtype(dataset.dtype["partner"]["tag"]) == {"None": 0, "Some": 1}
        assert records["accepted"]["value"].tolist() == [True, False]
        assert h5py.check_string_dtype(dataset.dtype["label"]) == ("utf-8", 6)
        assert records["label"][0].decode() == "μ+"
        assert h5py.check_string_dtype(dataset.dtype["codes"].base) == ("ascii", 4)
        assert records["codes"][0].tolist() == [b"ab", b"full"]
        assert records["mass"].tolist() == [0.5, 0.5]
        assert '"kg"' in dataset.attrs["layout_type"]
        assert records["created"][0] == np.datetime64("1970-01-02T00:00:00.001")
        assert records["lifetime"][0] == np.timedelta64(5, "s")
        assert records["age"].tolist() == [(2, 3), (2, 3)]
        assert file["labels"].asstr()[:].tolist() == ["μ+"]

        dtype = [(name, dataset.dtype[name]) for name in reversed(dataset.dtype.names)]
        file["reordered"] = select_columns(records, dtype)
        file["reordered"].attrs.update(dataset.attrs)
        dates = np.array(["1970-01-03"], ">M8[D]")
        file["dates"] = dates.astype(h5py.opaque_dtype(dates.dtype))


def write_native_complex(path):
    with h5py.File(path, "w") as file:
        space = h5py.h5s.create_simple((2,))
        dataset = h5py.h5d.create(file.id, b"waves", h5py.h5t.COMPLEX_IEEE_F64BE, space)
        dataset.write(space, space, np.array([1 - 2j, 0], ">c16"), h5py.h5t.COMPLEX_IEEE_F64BE)


def samples(order, align=False):
    fields = [
        ("ok", "?"),
        ("n", order + "i4"),
        ("title", "S8"),
        ("species", h5py.enum_dtype(SPECIES, basetype=order + "i4")),
        ("half", order + "f2"),
        ("wave", order + "c8"),
        ("matrix", order + "f4", (2, 2)),
        ("inner", [("x", order + "i2")]),
    ]
    rows = [(n == 1, n, b"ions", -1, 1.5, 1 - 2j, [[1, 2], [3, 4]], (-n,)) for n in range(3)]
    return np.array(rows, np.dtype(fields, align=align))


def write(path):
    with h5py.File(path, "w") as file:
        file["packed"] = samples("<")
        file["aligned"] = samples("<", align=True)
        file["big_endian"] = samples(">")
        file.create_dataset("compressed", data=samples("<"), compression="gzip", shuffle=True)
        file.create_dataset("lzf", data=np.zeros(1000, "u2"), compression="lzf")
        unknown = file.create_dataset("unknown_filter", (1,), "u1", compression=400, allow_unknown_filter=True)
        unknown.id.write_direct_chunk((0,), b"?")
        file["positions"] = np.arange(6.0).reshape(2, 3)
        file["rows"] = np.array([(1, 2, 0), (3, 4, 1)], [("x", "i8"), ("y", "i8"), ("c", "u1")])
        with_text = [("note", h5py.string_dtype()), ("x", "i8")]
        file["rows_with_text"] = np.array([("first", 1), ("second", 3)], with_text)
        file["text"] = ["first", "second"]

        species = h5py.enum_dtype(SPECIES, basetype="i2")
        bad = np.array([(1, True, 5), (1000, True, 3)], [("n", "i4"), ("ok", "?"), ("species", species)])
        bad["ok"].view("u1")[1] = 7
        file["bad"] = bad


globals()[sys.argv[1]](Path(sys.argv[2]))
