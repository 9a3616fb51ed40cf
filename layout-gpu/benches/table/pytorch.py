"""Reads one case per line as JSON, and prints PyTorch's time for it in seconds."""

import json
import math
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import torch

DTYPES = {1: torch.uint8, 2: torch.int16, 4: torch.int32, 8: torch.int64, 16: torch.complex128}


def measure(call: Callable[[], object]) -> float:
    def time_batch(call_count: int) -> float:
        torch.cuda.synchronize()
        start = time.perf_counter()
        for _ in range(call_count):
            call()
        torch.cuda.synchronize()
        return (time.perf_counter() - start) / call_count

    estimate = min(time_batch(1), time_batch(1))
    return statistics.median(time_batch(int(0.01 / estimate) + 1) for _ in range(5))


def measure_copies(pairs: list[tuple[torch.Tensor, torch.Tensor]], is_reversed: bool) -> float:
    if is_reversed:
        pairs = [(source, target) for target, source in pairs]
    return measure(lambda: [target.copy_(source) for target, source in pairs])


def view_run(rows: torch.Tensor, offset: int, length: int, word_size: int) -> torch.Tensor:
    return rows.view(DTYPES[word_size])[:, offset // word_size : (offset + length) // word_size]


def measure_records(case: dict[str, Any]) -> float:
    """Times a `copy_` per run and, for packing, a `cat` of slices. Returns the faster."""
    records, *buffers = (
        torch.zeros(case["count"], size, dtype=torch.uint8, device="cuda")
        for size in [case["record_size"], *case["row_sizes"]]
    )
    pairs = []
    for length, record_offset, index, offset in case["runs"]:
        word_size = math.gcd(
            16, length, record_offset, offset, records.size(1), buffers[index].size(1)
        )
        target = view_run(buffers[index], offset, length, word_size)
        pairs.append((target, view_run(records, record_offset, length, word_size)))
    seconds = measure_copies(pairs, case["writes_records"])
    if len(buffers) == 1 and not case["writes_records"]:
        word_size = min(target.element_size() for target, _ in pairs)
        slices = [
            view_run(records, offset, length, word_size) for length, offset, *_ in case["runs"]
        ]
        packed = buffers[0].view(DTYPES[word_size])
        seconds = min(seconds, measure(lambda: torch.cat(slices, dim=1, out=packed)))
    return seconds


def measure_views(case: dict[str, Any]) -> float:
    """Times a `copy_` between each strided view and a contiguous tensor."""
    array = torch.zeros(case["len"], dtype=DTYPES[case["element_size"]], device="cuda")
    views = [array.as_strided(shape, strides, offset) for shape, strides, offset in case["views"]]
    pairs = [(view.clone(memory_format=torch.contiguous_format), view) for view in views]
    return measure_copies(pairs, case["is_unpack"])


for line in sys.stdin:
    request = json.loads(line)
    print(measure_views(request) if "views" in request else measure_records(request), flush=True)
