#!/usr/bin/env python3
"""Times each workload on the CPU beside a plain C loop and NumPy, and checks our results against the C loop's.

Needs NumPy and a C compiler with OpenMP ($CC, or cc). A time is the fastest of repeated runs, and a ratio is the peer's
time over ours. Exits with 1 if a result is wrong.
"""

import argparse
import json
import os
import platform
import re
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from common import HERE, output_of, print_table, settings, spec_of
from cpu_workloads import VECTOR, WORKLOADS, agrees

C_FLAGS = ["-O3", "-march=native", "-fopenmp"]


def time_peers(name: str, threads: int, folder: Path, *flags: str) -> Any:
    limits = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), str(threads))
    return json.loads(output_of(sys.executable, HERE / "cpu_peers.py", folder, name, *flags, **limits))


def ask_cpu(tool: Path, verb: str, name: str, threads: int, folder: Path, *flags: str) -> Any:
    workload = WORKLOADS[name]
    inputs = [word for key in workload.inputs for word in ("--in", f"{key}={folder}/in_{key}.npy")]
    options = ["--device", "cpu", "--threads", str(threads), "--no-cache", "--json", *settings(**workload.sizes)]
    return json.loads(output_of(tool, verb, spec_of(workload.program or name), *options, *inputs, *flags))


def is_right(tool: Path, name: str, threads: int, folder: Path) -> bool:
    workload = WORKLOADS[name]
    files = [word for key in workload.outputs for word in ("--out", f"{key}={folder}/out_{key}.npy")]
    ask_cpu(tool, "run", name, threads, folder, *files)
    pairs = [[np.load(folder / f"{kind}_{key}.npy") for kind in ("out", "expected")] for key in workload.outputs]
    return all(agrees(got, expected, workload.tolerance, workload.may_differ) for got, expected in pairs)


def bytes_moved(name: str, folder: Path) -> int:
    """As if every pass read each input and wrote each output once."""
    files = [*folder.glob("in_*.npy"), *folder.glob("expected_*.npy")]
    return sum(file.stat().st_size for file in files) * WORKLOADS[name].sizes.get("passes", 1)


def ratio(peer_ms: float, ms: float, target: float) -> str:
    return f"{peer_ms / ms:.2f}" + (" (short)" if peer_ms / ms < target else "")


def measure(tool: Path, name: str, threads: int, rounds: int, copy_rate: float, folder: Path) -> list[str]:
    peers, ours = [], []
    for turn in range(rounds):
        peers.append(time_peers(name, threads, folder, *["--only-c"] * (turn > 0)))
        ours.append(ask_cpu(tool, "bench", name, threads, folder)["fastest_ms"])
    ms, c_ms, numpy_ms = min(ours), min(peer["c_ms"] for peer in peers), peers[0]["numpy_ms"]
    row = [
        name,
        *(f"{time:.2f}" for time in (ms, c_ms, numpy_ms)),
        ratio(c_ms, ms, WORKLOADS[name].c_target),
        ratio(numpy_ms, ms, WORKLOADS[name].numpy_target),
        f"{bytes_moved(name, folder) / ms / copy_rate:.0%}",
        "WRONG" if not is_right(tool, name, threads, folder) else "right" if peers[0]["agree"] else "PEERS DIFFER",
    ]
    for file in folder.glob("*.npy"):
        file.unlink()
    return row


def processor_name() -> str:
    found = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return found[1] if found else platform.machine()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tool", type=Path, help="the ikra-jit to measure")
    parser.add_argument("workloads", nargs="*", default=list(WORKLOADS))
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)), help="for us, C and NumPy's BLAS")
    parser.add_argument("--rounds", type=int, default=1, help="turns that we and C take, on a busy machine")
    options = parser.parse_intermixed_args()
    if unknown := [name for name in options.workloads if name not in WORKLOADS]:
        parser.error(f"no workload for the CPU is called {unknown[0]}")
    with tempfile.TemporaryDirectory() as scratch:
        folder, compiler = Path(scratch), os.environ.get("CC", "cc")
        output_of(compiler, *C_FLAGS, "-shared", "-fPIC", HERE / "cpu_peers.c", "-o", folder / "cpu_peers.so", "-lm")
        copy_rate = 2 * VECTOR.bytes / time_peers("copy", options.threads, folder)["c_ms"]
        rows = [
            measure(options.tool, name, options.threads, max(options.rounds, 1), copy_rate, folder)
            for name in options.workloads
        ]
    print(
        f"{processor_name()}, threads: {options.threads}; copying {VECTOR.bytes >> 20} MiB reads and writes "
        f"{copy_rate / 1e6:.1f} GB/s; {output_of(compiler, '--version').splitlines()[0]}; NumPy {np.__version__}\n"
    )
    print_table(["Workload", "ms", "C, ms", "NumPy, ms", "To C", "To NumPy", "Of a copy's bandwidth", "Result"], rows)
    return int(any(row[-1] != "right" for row in rows))


if __name__ == "__main__":
    sys.exit(main())
