"""The side of NumPy and h5py.

The first line names a folder, and is answered with the versions. Each later one is
`peer job count repeats`, and is answered with the id of the last record.
"""

import contextlib
import functools
import os
import sys

import h5py
import numpy as np


def record(fields):
    return np.dtype([tuple(field.split(":")) for field in fields.split()], align=True)


PARTICLE = record("alive:? position:3f8 species:u1 id:u8 mass:f4 cell:u2")
CHANGED = record("id:u8 position:3f8 mass:f8 cell:u4 species:u1 alive:?")
NAMES = list(PARTICLE.names)


@functools.cache
def particles(count):
    return np.load(f"input-{count}.npy")


def write_hdf5(path, arrays):
    with h5py.File(path, "w") as hdf5:
        for name, array in arrays.items():
            rows = min(len(array), (1 << 20) // array[:1].nbytes)
            hdf5.create_dataset(name, data=array, fletcher32=True, chunks=(rows, *array.shape[1:]))


def write_numpy(save, path, *arrays, **named):
    # Given a path, NumPy would add an extension.
    with open(path, "wb") as file:
        save(file, *arrays, **named)


WRITE = {
    "np.save": lambda path, arrays: write_numpy(np.save, path, arrays["a"]),
    "np.savez": lambda path, arrays: write_numpy(np.savez, path, **arrays),
    "h5py": write_hdf5,
}
OPEN = {
    "np.save": lambda path: contextlib.nullcontext({"a": np.load(path)}),
    "np.savez": np.load,
    "h5py": h5py.File,
}


def save(peer, count, sync=False, columns=False):
    records = particles(count)
    arrays = {name: np.ascontiguousarray(records[name]) for name in NAMES} if columns else {"a": records}
    with contextlib.suppress(FileNotFoundError):
        os.remove(peer)
    WRITE[peer](peer, arrays)
    if sync:
        with open(peer, "rb") as file:
            os.fsync(file.fileno())
    return records


def load(peer, count):
    with OPEN[peer](peer) as file:
        return file["a"][...]


def convert(peer, count):
    # Unlike ours, this checks no value.
    changed = np.empty(count, CHANGED)
    changed[NAMES] = load(peer, count)
    return changed


def join(peer, count):
    joined = np.empty(count, PARTICLE)
    with OPEN[peer](peer) as file:
        for name in NAMES:
            joined[name] = file[name][...]
    return joined


JOBS = {
    "save": save,
    "sync": functools.partial(save, sync=True),
    "split": functools.partial(save, columns=True),
    "load": load,
    "dense": lambda peer, count: np.load("dense.npy"),
    "convert": convert,
    "join": join,
}

os.chdir(input())
print(f"NumPy {np.__version__}, h5py {h5py.__version__}, HDF5 {h5py.version.hdf5_version}", flush=True)
for line in sys.stdin:
    peer, job, count, repeats = line.split()
    for _ in range(int(repeats)):
        last = JOBS[job](peer, int(count))["id"][-1]
    print(last, flush=True)
