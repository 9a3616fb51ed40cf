"""Times a checkpoint's way to a DataFrame, beside np.load and pandas.

Its argument is a directory of checkpoints. The `arrow` benchmark writes them to the directory that
CHECKPOINT_DIRECTORY names.
"""

import sys
import timeit
from functools import partial
from pathlib import Path

import layout_runtime
import numpy as np
import pandas as pd


def read_with_layout_runtime(path: Path) -> pd.DataFrame:
    return layout_runtime.read_table(path, "records").to_pandas()


def read_with_numpy(path: Path) -> pd.DataFrame:
    with np.load(path) as archive:
        return pd.DataFrame(archive["records"])


def main() -> None:
    for path in sorted(Path(sys.argv[1]).glob("*.npz")):
        expected = read_with_numpy(path)
        pd.testing.assert_frame_equal(read_with_layout_runtime(path), expected, check_like=True)
        repeat_count = 3 if len(expected) > 100_000 else 200
        del expected
        ours, numpy = (
            min(timeit.repeat(partial(read, path), number=1, repeat=repeat_count))
            for read in (read_with_layout_runtime, read_with_numpy)
        )
        print(
            f"{path.stem:18} ours {ours * 1e3:8.2f} ms  NumPy {numpy * 1e3:8.2f} ms  {numpy / ours:.2f}x"
        )


if __name__ == "__main__":
    main()
