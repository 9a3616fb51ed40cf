"""Checks the files that numpy.rs wrote to a directory, and writes others there for it to read."""

import json
import os
import struct
import sys
import warnings
import zipfile
from pathlib import Path

import numpy as np

warnings.simplefilter("error")
os.chdir(sys.argv[1])

HITS = [(i, i / 2, 7 * i) for i in range(6)]
EVENTS = [
    (0, bytes(15)),
    (1, bytes(7) + struct.pack("=Q", 77)),
    (2, bytes(7) + struct.pack("=f?3x", 0.5, True)),
]


def leaves(i):
    """The values of record i of `samples::everything`."""
    return {
        "flag": i % 2 == 1,
        "letter": "aé🦀"[i],
        **{f"unsigned.{k}": n for k, n in enumerate([i, 60_000, 4_000_000_000, 2**64 - 1])},
        **{f"signed.{k}": n for k, n in enumerate([-1, -300, -70_000, i - 2**63])},
        "wide": (i - 2**100).to_bytes(16, sys.byteorder, signed=True),
        "half": 1.5,
        "brain": struct.pack("=H", 0xC000),
        "single": i + 0.25,
        "wave": complex(1, -i),
        "id": i + 1,
        "turns": 9,
        "slot": i + 10,
        "slots": [-5, i],
        "matrix": [[1, 2, 3], [4, 5, i]],
        "hits.kind": [1, i],
        "hits.energy": [0.5, i / 2],
        "hits.cell": [7, 7 * i],
        "species": 300 if i else -1,
        "event": EVENTS[i],
        "none": [],
        "größe 'Δ'\n": 42,
        "rng": bytes([i + 1] * 32),
    }


def check_leaves(column):
    for path in leaves(0):
        found, expected = column(path).tolist(), [leaves(i)[path] for i in range(3)]
        assert found == expected, (path, found, expected)


def check_records(records):
    def column(path):
        values = records
        for name in path.split("."):
            values = values[name]
        return values["value"] if path == "slots" else values

    check_leaves(column)


records = np.load("everything.npy")
check_records(records)
check_records(np.load("everything.npy", mmap_mode="r"))

hits = np.load("hits.npy")
assert hits.shape == (2, 3) and hits.ravel().tolist() == HITS
assert hits.dtype == np.dtype([("kind", "u1"), ("energy", "f8"), ("cell", "u2")], align=True)
np.save("again.npy", hits)
assert Path("again.npy").read_bytes() == Path("hits.npy").read_bytes()

assert zipfile.ZipFile("checkpoint.npz").testzip() is None
checkpoint = dict(np.load("checkpoint.npz"))
check_records(checkpoint["records"])
check_leaves(lambda path: checkpoint[f"columns/{path}"])
assert np.array_equal(checkpoint["grid/électrons"], hits)
assert checkpoint["points"].tolist() == [[1, 2, 3], [4, 5, 6]]
assert checkpoint["empty"].shape == (0,) and checkpoint["step"].item() == 1234
assert json.loads(checkpoint["__layout__"].item())["attributes"] == {"code": 'demo "1"\n'}

wide = dict(np.load("wide.npz"))
assert len(wide) == 1536 + 1 and wide["wide/7.0.3.energy"].tolist() == [0, 0.5, 1]

warnings.filterwarnings("ignore", "Stored array in format 3.0")
np.save("resaved.npy", records.copy())
edited = {name: a[:2] if name.startswith("columns/") else a for name, a in checkpoint.items()}
np.savez(file="edited.npz", **{**edited, "step": checkpoint["step"] + 1})

swapped = np.array(HITS, [("kind", ">i4"), ("energy", ">f4"), ("cell", ">u2")])
arrays = {
    "swapped_fortran": np.asfortranarray(swapped.reshape(2, 3)),
    "large_fortran": np.asfortranarray(np.arange(130 * 140 * 150, dtype="u4").reshape(130, 140, 150)),
    "zeros": np.zeros(50_000_000, "u1"),
    "größe": 2.5,
}
np.savez("savez.npz", **arrays)
np.savez_compressed("savez_compressed.npz", **arrays)
