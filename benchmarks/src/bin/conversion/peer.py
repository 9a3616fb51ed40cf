"""NumPy's side. Reads a job and a count from each line, and answers with the last record in hex.

The first line holds, in hex, the particles to repeat.
"""

import functools
import sys

import numpy as np


def record(fields):
    return np.dtype([tuple(field.split(":")) for field in fields.split()], align=True)


PARTICLE = record("alive:? position:3f8 species:u1 id:u8 mass:f4 cell:u2")
REORDERED = record("id:u8 position:3f8 mass:f4 cell:u2 species:u1 alive:?")
WIDENED = record("id:u8 position:3f8 mass:f8 weight:f8 cell:u4 species:u1 alive:?")
NARROWED = record("id:u4 position:3f4 mass:f4 cell:u1 species:u1 alive:?")
NAMES = list(PARTICLE.names)
PATTERN = bytes.fromhex(input())


@functools.cache
def particles(count):
    return np.resize(np.frombuffer(PATTERN, np.uint8), count * PARTICLE.itemsize).view(PARTICLE)


@functools.cache
def swapped(count):
    return particles(count).astype(PARTICLE.newbyteorder())


@functools.cache
def columns(count):
    return split(count)


def by_name(count, dtype):
    # One assignment is faster than one for each field. Unlike ours, it checks no value.
    converted = np.empty(count, dtype)
    converted[NAMES] = particles(count)
    return converted


def widen(count):
    converted = by_name(count, WIDENED)
    converted["weight"] = 1.0
    return [converted]


def retag(count):
    converted = by_name(count, REORDERED)
    converted["species"] = np.array([1, 2, 0], np.uint8)[converted["species"]]
    return [converted]


def split(count):
    return [np.ascontiguousarray(particles(count)[name]) for name in NAMES]


def join(count):
    joined = np.empty(count, PARTICLE)
    for name, column in zip(NAMES, columns(count)):
        joined[name] = column
    return [joined]


JOBS = {
    "reorder": lambda count: [by_name(count, REORDERED)],
    "widen": widen,
    "narrow": lambda count: [by_name(count, NARROWED)],
    "retag": retag,
    "swap": lambda count: [swapped(count).astype(PARTICLE)],
    "split": split,
    "join": join,
    "field": lambda count: [np.ascontiguousarray(particles(count)["id"])],
}

print(np.__version__, flush=True)
for line in sys.stdin:
    job, count = line.split()
    last = b"".join(array[-1:].tobytes() for array in JOBS[job](int(count)))
    print(last.hex(), flush=True)
