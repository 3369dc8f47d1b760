#!/usr/bin/env python3
"""Times each workload beside its peers on one GPU, and checks our results at full size.

Needs nvcc, PyTorch, JAX and CuPy. Exits with 1 if a result is wrong. cpu.py does the same for the CPU.
"""

import argparse
import json
import statistics
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cupy
import numpy as np
import torch

from common import HERE, ask, output_of, print_table, spec_of
from workloads import WORKLOADS, Workload

LANES = 128  # that a multiprocessor issues to in a cycle


def best_peers(names: list[str], folder: Path) -> dict[str, dict[str, Any]]:
    output_of("nvcc", "-O3", "-arch=native", HERE / "cub_peers.cu", "-o", folder / "cub_peers")
    lines = output_of(folder / "cub_peers")
    for peer in ("torch", "compile", "jax", "cupy"):
        lines += output_of(sys.executable, HERE / "peers.py", peer, *names)
    timings = sorted(map(json.loads, lines.splitlines()), key=lambda timing: -timing["ms"])
    stated = {name: {"peer": "Ikra", "ms": workload.ikra_ms} for name, workload in WORKLOADS.items()}
    return stated | {timing["workload"]: timing for timing in timings}


def agrees(got: Any, expected: Any, workload: Workload) -> bool:
    if got.shape != expected.shape:
        return False
    close = (got.double() - expected.double()).abs() <= workload.tolerance * expected.abs().max()
    return bool((~close).sum() <= workload.may_differ * close.numel())


@dataclass(frozen=True)
class Checked:
    is_right: bool
    bytes: int  # of the inputs and outputs
    operations: float


@dataclass(frozen=True)
class Limits:
    """For each millisecond."""

    bytes: float
    operations: float


def limits_of_the_gpu(copy_ms: float) -> Limits:
    attributes = cupy.cuda.Device().attributes
    return Limits(2 * 2**30 / copy_ms, LANES * attributes["MultiProcessorCount"] * attributes["ClockRate"])


def share_of_limit(ms: float, checked: Checked, limits: Limits) -> str:
    floor_ms, limit = max(
        (checked.bytes / limits.bytes, "memory"), (checked.operations / limits.operations, "arithmetic")
    )
    return f"{floor_ms / ms:.0%} of {limit}"


def check(tool: Path, name: str, folder: Path) -> Checked:
    workload = WORKLOADS[name]
    inputs = workload.inputs()
    expected = workload.expected(**inputs)
    flags = []
    for key, array in inputs.items():
        np.save(folder / f"{key}.npy", array.cpu().numpy())
        flags += ["--in", f"{key}={folder / key}.npy"]
    for key in expected:
        flags += ["--out", f"{key}={folder / key}.npy"]
    ask(tool, "run", spec_of(name), *flags)
    results = {key: torch.from_numpy(np.load(folder / f"{key}.npy")).cuda() for key in expected}
    for file in folder.glob("*.npy"):
        file.unlink()
    iterations = int(results["counts"].sum()) if workload.operations_a_count else 0
    return Checked(
        all(agrees(results[key], expected[key], workload) for key in expected),
        sum(array.nbytes for array in [*inputs.values(), *results.values()]),
        workload.operations + workload.operations_a_count * iterations,
    )


def measure(tool: Path, name: str, peer: dict[str, Any], limits: Limits, folder: Path) -> list[str]:
    cache = {"IKRA_CACHE_DIR": str(folder / "cache"), "CUDA_CACHE_PATH": str(folder / "driver-cache")}
    cold = ask(tool, "bench", spec_of(name), "--no-cache", CUDA_CACHE_DISABLE="1")
    plan = ask(tool, "explain", spec_of(name), **cache)
    ask(tool, "bench", spec_of(name), **cache)  # fills both caches, also with kernels that only a run calls for
    warm = ask(tool, "bench", spec_of(name), **cache)
    if WORKLOADS[name].against_one_pass:
        peer = ask(tool, "bench", spec_of(name), "--passes-per-trip", "1", **cache) | {"peer": "one pass a trip"}
    checked = check(tool, name, folder)
    return [
        name,
        f"{warm['ms']:.3f}",
        f"{peer['peer']}, {peer['ms']:.3f}",
        f"{peer['ms'] / warm['ms']:.3f}",
        f"{WORKLOADS[name].target}",
        share_of_limit(warm["ms"], checked, limits),
        f"{cold['compile_ms']:.0f}",
        f"{warm['compile_ms']:.1f}",
        f"{warm['peak_bytes'] / 2**20:.0f} / {plan['peak_bytes'] / 2**20:.0f}",
        "right" if checked.is_right else "WRONG",
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tool", type=Path, help="the ikra-jit to measure")
    parser.add_argument("workloads", nargs="*", default=list(WORKLOADS))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        peers = best_peers(options.workloads, Path(scratch))
        limits = limits_of_the_gpu(peers["copy"]["ms"])
        rows = [measure(options.tool, name, peers[name], limits, Path(scratch)) for name in options.workloads]
    print(f"{torch.cuda.get_device_name()}, where copying 1 GiB takes {peers['copy']['ms']:.3f} ms\n")
    header = ["Workload", "ms", "Best peer, ms", "Ratio", "Target", "Share", "Cold, ms", "Warm, ms"]
    print_table([*header, "Peak / arrays, MiB", "Result"], rows)
    measured = [row for row in rows if not WORKLOADS[row[0]].against_one_pass and peers[row[0]]["peer"] != "Ikra"]
    if ratios := [float(row[3]) for row in measured]:
        print(
            f"\nGeometric mean of the {len(ratios)} ratios to measured peers: {statistics.geometric_mean(ratios):.2f}"
        )
    return int(any(row[-1] != "right" for row in rows))


if __name__ == "__main__":
    sys.exit(main())
