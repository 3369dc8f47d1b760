#!/usr/bin/env python3
"""Models heat2d on many GPUs, from times measured on one and the halos that `explain` gives.

With mpirun, it also times two ranks on the CPU against one.
"""

import json
import math
import shutil
from pathlib import Path

from common import ask, output_of, print_table, settings, spec_of, tool_argument

HEAT = spec_of("heat2d")
PASSES = 1024
LINK_BYTES_A_MS = 25e6
LATENCY_MS = 0.05  # of a round's two agreements and its messages


def round_ms(tool: Path, rows: int, side: int, passes: int) -> float:
    return float(ask(tool, "bench", HEAT, *settings(rows=rows, cols=side, passes=passes))["ms"])


def model(tool: Path, side: int, ranks: int, alone_ms: float) -> list[str]:
    plan = ask(tool, "explain", HEAT, "--ranks", str(ranks), *settings(rows=side, cols=side, passes=PASSES))
    (phase,) = plan["phases"]
    passes, halo = phase["passes_per_round"], phase["halo_bytes"]
    interior = round_ms(tool, side // ranks, side, passes)
    edge = round_ms(tool, 3 * phase["halo_rows"], side, passes)
    each = max(interior, 2 * halo / LINK_BYTES_A_MS) + min(ranks - 1, 2) * edge + LATENCY_MS
    speed_up = alone_ms / (math.ceil(PASSES / passes) * each)
    return [
        f"{side}",
        f"{ranks}",
        f"{passes}",
        f"{halo / 2**20:g}",
        f"{interior:.3f}",
        f"{edge:.3f}",
        f"{speed_up:.1f}",
    ]


def cpu_ms(tool: Path, ranks: int) -> float:
    words = ["--device", "cpu", "--threads", "1", "--json", *settings(rows=4096, cols=4096, passes=48)]
    return float(json.loads(output_of("mpirun", "-n", str(ranks), tool, "bench", HEAT, "--distributed", *words))["ms"])


def main() -> None:
    tool = tool_argument(__doc__)
    rows = []
    for side in (8192, 32768):
        alone_ms = round_ms(tool, side, side, PASSES)
        rows += [model(tool, side, ranks, alone_ms) for ranks in (2, 8, 32)]
    print_table(["Side", "GPUs", "Passes a round", "Halo, MiB", "Interior, ms", "Edge, ms", "Speed-up"], rows)
    if shutil.which("mpirun"):
        print(
            f"\n48 passes of 4096 x 4096 on the CPU: {cpu_ms(tool, 1):.0f} ms on one rank, {cpu_ms(tool, 2):.0f} on two"
        )


if __name__ == "__main__":
    main()
