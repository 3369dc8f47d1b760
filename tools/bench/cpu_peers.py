"""Times one workload's peers for cpu.py, in a process of their own, whose threads end with it.

Usage: cpu_peers.py FOLDER WORKLOAD, with OMP_NUM_THREADS set and cpu_peers.so in FOLDER. It leaves there the inputs as
in_NAME.npy and the results of the C peer as expected_NAME.npy, and prints the times as JSON.
"""

import ctypes
import json
import mmap
import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from cpu_workloads import VECTOR, WORKLOADS, Array, N, agrees

HUGE_PAGE = 2 << 20
SECONDS_EACH = 0.5
TAKE_THREADS = {"scan", "select", "drawdown", "sort"}


def allocate(array: Array) -> Any:
    """Zeros, on huge pages where ours and NumPy's are, and at varied places in a page, to share no cache sets."""
    memory = mmap.mmap(-1, array.bytes + 2 * HUGE_PAGE, mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS)
    if array.bytes >= 2 * HUGE_PAGE:
        memory.madvise(mmap.MADV_HUGEPAGE)
    raw = np.frombuffer(memory, np.uint8)
    start = -raw.ctypes.data % HUGE_PAGE + 64 * (raw.ctypes.data // HUGE_PAGE * 37 % 1024)
    raw[:] = 0
    return raw[start : start + array.bytes].view(array.type).reshape(array.shape)


def draw(array: Array, generator: Any) -> Any:
    values = allocate(array)
    values[...] = generator.uniform(array.low, array.high, array.shape)
    return values


def fastest_ms(work: Callable[[], Any]) -> tuple[float, Any]:
    times: list[float] = []
    while sum(times) < SECONDS_EACH or (len(times) < 3 and sum(times) < 4 * SECONDS_EACH):
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return 1000 * min(times), result


def time_in_c(folder: Path, name: str, arrays: list[Any], sizes: list[int]) -> float:
    function = ctypes.CDLL(str(folder / "cpu_peers.so"))[name]
    arguments = [*(ctypes.c_void_p(array.ctypes.data) for array in arrays), *map(ctypes.c_long, sizes)]
    return fastest_ms(lambda: function(*arguments))[0]


def time_peers(folder: Path, name: str, only_c: bool) -> dict[str, float | bool]:
    workload, generator = WORKLOADS[name], np.random.default_rng(1)
    inputs = {key: draw(array, generator) for key, array in workload.inputs.items()}
    outputs, spares = list(map(allocate, workload.outputs.values())), list(map(allocate, workload.spares))
    sizes = [*workload.sizes.values(), *[int(os.environ["OMP_NUM_THREADS"])] * (name in TAKE_THREADS)]
    function = "select_large" if name == "select" else Path(workload.program or name).name
    c_ms = time_in_c(folder, function, [*inputs.values(), *outputs, *spares], sizes)
    if only_c:
        return {"c_ms": c_ms}
    if name == "select":
        outputs = [outputs[0][: int(spares[0])]]
    numpy_ms, results = fastest_ms(lambda: workload.in_numpy(**inputs, **workload.sizes))
    for key, array in inputs.items():
        np.save(folder / f"in_{key}.npy", array)
    for key, array in zip(workload.outputs, outputs, strict=True):
        np.save(folder / f"expected_{key}.npy", array)
    # NumPy's dot adds in float32 and may drift, so this only shows that the peers compute the same thing.
    tolerance = 0.1 if name == "dot" else 10 * workload.tolerance
    agree = all(agrees(a, b, tolerance, workload.may_differ) for a, b in zip(results, outputs, strict=True))
    return {"c_ms": c_ms, "numpy_ms": numpy_ms, "agree": agree}


def main() -> None:
    folder, name = Path(sys.argv[1]), sys.argv[2]
    if name == "copy":
        print(json.dumps({"c_ms": time_in_c(folder, name, [allocate(VECTOR), allocate(VECTOR)], [N])}))
    else:
        print(json.dumps(time_peers(folder, name, only_c="--only-c" in sys.argv)))


if __name__ == "__main__":
    main()
