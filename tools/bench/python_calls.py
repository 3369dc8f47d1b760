#!/usr/bin/env python3
"""Times calls of the installed package `ikra` on small arrays of each framework, and watches memory over many.

The C call beside them is ikra_run_start and ikra_run_wait on the same stream, with inputs and outputs that stay bound.
"""

import argparse
import os
import resource
import statistics
import time
from collections.abc import Callable
from typing import Any

import numpy as np

import ikra
from ikra import _homes, _native

SPEC = """
params: {a: 2.0}
inputs: {x: {type: f32, shape: [n]}, y: {type: f32, shape: [n]}}
steps: [{map: a * x + y, into: z}]
outputs: [z]
"""
LENGTH = 1024


def microseconds(call: Callable[[], object]) -> float:
    """The median of some batches."""
    times = []
    for _ in range(9):
        start = time.perf_counter()
        for _ in range(500):
            call()
        times.append((time.perf_counter() - start) / 500 * 1e6)
    return statistics.median(times)


def c_call(function: ikra.Function, x: Any) -> float:
    (variant,) = function._variants.values()
    run, home = variant._idle[0].run, _homes.home_of([x])
    for name in ("x", "y"):
        _native.run_bind(run, name, home.take(variant._device, name, x))
    _native.run_bind_output(run, "z", home.take(variant._device, "z", x + 1))
    spent = microseconds(lambda: _native.run_execute(run, home.stream, False))
    _native.run_reset(run)
    return spent


def memory_in_mib() -> tuple[float, float]:
    """Of the process, and of the GPU."""
    import torch

    free, total = torch.cuda.mem_get_info()
    with open("/proc/self/statm") as pages:
        return int(pages.read().split()[1]) * resource.getpagesize() / 2**20, (total - free) / 2**20


def measure(name: str, x: Any, calls: int) -> None:
    function = ikra.compile(SPEC)
    assert function(x=x, y=x, a=3).tolist() == [4.0 * i for i in range(LENGTH)]
    python = microseconds(lambda: function(x=x, y=x, a=3))
    c = c_call(function, x)
    host, gpu = memory_in_mib()
    for _ in range(calls):
        function(x=x, y=x, a=3)
    host_after, gpu_after = memory_in_mib()
    print(f"| {name} | {python:.1f} | {c:.1f} | {python - c:.1f} | {host_after - host:.1f} | {gpu_after - gpu:.1f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=100_000, help="over which memory is watched")
    calls = parser.parse_args().calls
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    import cupy
    import jax
    import torch

    ramp: Any = np.arange(LENGTH, dtype=np.float32)
    print("| Arrays | Python, µs | C, µs | More, µs | Host's growth, MiB | GPU's growth, MiB |\n" + "| --- " * 6 + "|")
    measure("PyTorch", torch.from_numpy(ramp).cuda(), calls)
    measure("CuPy", cupy.asarray(ramp), calls)
    measure("JAX", jax.numpy.asarray(ramp), calls)
    measure("NumPy", ramp, calls)


if __name__ == "__main__":
    main()
