"""Reads the .npy files and checkpoints of the Rust crate layout-runtime."""

import os
from collections.abc import Sequence
from typing import Any, Literal, TypedDict, type_check_only

import numpy.typing as npt
import pyarrow

__all__ = ["describe", "read_table", "zero_padding"]

@type_check_only
class ArrayDescription(TypedDict):
    shape: tuple[int, ...]
    layout: Any
    layout_table: str

@type_check_only
class FileDescription(TypedDict):
    format: Literal["npy", "npz", "checkpoint"]
    attributes: dict[str, str]
    arrays: dict[str, ArrayDescription]

def describe(path: str | os.PathLike[str]) -> FileDescription: ...
def read_table(
    path: str | os.PathLike[str],
    name: str | None = None,
    *,
    columns: Sequence[str] | None = None,
    rows: slice | None = None,
) -> pyarrow.Table: ...
def zero_padding(array: npt.NDArray[Any]) -> None: ...
