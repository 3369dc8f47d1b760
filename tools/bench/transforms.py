#!/usr/bin/env python3
"""Times batches of transforms beside cuFFT (through PyTorch) on a GPU, or beside scipy.fft on all cores of the CPU.

Also gives our error over SciPy's at the same precision. An error is the root mean square, relative to that of the
result, against a transform in long double. Exits with 1 if ours is more than four times SciPy's.
"""

import argparse
import json
import statistics
import sys
import tempfile
import timeit
from pathlib import Path
from typing import Any

import numpy as np
import scipy.fft

from common import output_of, print_table

TYPES = {"c64": np.complex64, "c128": np.complex128}
POWERS = [64, 128, 256, 512, 1024, 2048, 4096]
LONGER_POWERS = [1 << 13, 1 << 14, 1 << 16, 1 << 20, 1 << 22]
SMOOTH = [100, 243, 360, 1000, 1001, 1984, 3000, 6561, 100_000, 3_000_000]
ROUGH = [67, 127, 257, 1021, 2039, 4099, 37 * 256, 10_007, 1_000_003]
ELEMENTS = {"cuda": 1 << 24, "cpu": 1 << 22}  # in a batch that is timed
CHECKED_ELEMENTS = 1 << 16
MOST_ERROR = 4
RUNS = 5


def peer_ms(device: str, signal: Any) -> float:
    if device == "cpu":
        return 1000 * statistics.median(timeit.repeat(lambda: scipy.fft.fft(signal, workers=-1), number=1, repeat=RUNS))
    import torch

    from frameworks import Torch
    from time_peer import median_ms

    on = Torch()
    held = on.array(signal)
    return median_ms(on, on.record(lambda: torch.fft.fft(held)))


def error_ratio(signal: Any, got: Any) -> float:
    exact = scipy.fft.fft(signal.astype(np.clongdouble))
    ours, theirs = (np.linalg.norm(result - exact) for result in (got, scipy.fft.fft(signal)))
    return float(ours / theirs) if ours else 0


def measure(options: argparse.Namespace, kind: str, length: int, folder: Path) -> list[str]:
    rows = max((CHECKED_ELEMENTS if options.errors_only else ELEMENTS[options.device]) // length, 1)
    parts = np.random.default_rng(length).standard_normal((rows, length, 2), np.float32)
    signal = (parts[..., 0] / 3 + 1j * parts[..., 1] / 3).astype(TYPES[kind])
    np.save(folder / "x", signal)
    spec = folder / "spec.yaml"
    inputs = {"x": {"type": kind, "shape": ["rows", "n"]}}
    spec.write_text(json.dumps({"inputs": inputs, "steps": [{"fft": "x", "into": "y"}], "outputs": ["y"]}))
    flags = ["--device", options.device, "--json", f"--in=x={folder}/x.npy"]

    output_of(options.tool, "run", spec, *flags, f"--out=y={folder}/y.npy")
    checked = max(CHECKED_ELEMENTS // length, 1)
    error = error_ratio(signal[-checked:], np.load(folder / "y.npy")[-checked:])
    if options.errors_only:
        return [kind, str(length), f"{error:.2f}"]
    ours = json.loads(output_of(options.tool, "bench", spec, *flags))["ms"]
    theirs = peer_ms(options.device, signal)
    return [kind, str(length), f"{ours:.3f}", f"{theirs:.3f}", f"{theirs / ours:.2f}", f"{error:.2f}"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tool", type=Path, help="the ikra-jit to measure")
    parser.add_argument("lengths", nargs="*", type=int, default=POWERS + LONGER_POWERS + SMOOTH + ROUGH)
    parser.add_argument("--device", choices=ELEMENTS, default="cuda")
    parser.add_argument("--type", choices=TYPES, help="by default both")
    parser.add_argument("--errors-only", action="store_true")
    options = parser.parse_intermixed_args()
    with tempfile.TemporaryDirectory() as folder:
        kinds = [options.type] if options.type else TYPES
        rows = [measure(options, kind, length, Path(folder)) for kind in kinds for length in options.lengths]
    times = [] if options.errors_only else ["ms", "Peer, ms", "Ratio"]
    print_table(["Type", "Length", *times, "Error over SciPy's"], rows)
    return int(any(float(row[-1]) > MOST_ERROR for row in rows))


if __name__ == "__main__":
    sys.exit(main())
