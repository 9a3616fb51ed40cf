"""NumPy's compressed archives.

The first line names a directory, and is answered with the version. Each later one names a job.
"""

import os
import sys

import numpy as np


def main() -> None:
    os.chdir(input())
    print(f"NumPy {np.__version__}", flush=True)
    records = np.empty(0)
    for line in sys.stdin:
        match line.strip():
            case "prepare":
                records = np.load("input.npy")
            case "save":
                np.savez_compressed("numpy.npz", a=records)
            case "load":
                with np.load("numpy.npz") as archive:
                    assert len(archive["a"]) == len(records)
        print("done", flush=True)


main()
