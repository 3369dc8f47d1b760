#!/usr/bin/env python3
"""Times contractions of many shapes and layouts beside torch.einsum, with TF32 off, and checks our results.

Needs PyTorch. Exits with 1 if a result is wrong, or if a run takes more memory than its inputs, three times its output
and 64 MiB.
"""

import argparse
import json
import statistics
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch

from common import output_of, print_table
from frameworks import Torch
from time_peer import median_ms

TYPES = {"f16": torch.float16, "f32": torch.float32, "f64": torch.float64}
TOLERANCES = {"f16": 2e-3, "f32": 1e-6, "f64": 1e-12}  # relative to the largest result
SPARE_BYTES = 64 << 20


@dataclass(frozen=True)
class Einsum:
    equation: str
    type: str
    sizes: dict[str, int]  # by letter

    @property
    def operands(self) -> list[str]:
        return self.equation.split("->")[0].split(",")

    def shape(self, letters: str) -> list[int]:
        return [self.sizes[letter] for letter in letters]

    def spec(self) -> dict[str, Any]:
        """Half floats are summed in f32, as PyTorch sums them."""
        kept = self.equation.split("->")[1]
        index = kept + "".join(letter for letter in self.sizes if letter not in kept)
        named = dict(zip(["left", "right"], self.operands, strict=True))
        step = {
            "reduce": " * ".join(f"{name}[{', '.join(letters)}]" for name, letters in named.items()),
            "shape": [f"{letter}_size" for letter in index],
            "index": list(index),
            "axis": list(range(len(kept), len(index))),
            "into": "out",
        }
        in_halves = [step | {"accumulate": "f32"}, {"map": "out", "type": "f16", "into": "out"}]
        return {
            "inputs": {
                name: {"type": self.type, "shape": [f"{letter}_size" for letter in letters]}
                for name, letters in named.items()
            },
            "steps": in_halves if self.type == "f16" else [step],
            "outputs": ["out"],
        }


def einsum(equation: str, kind: str, **sizes: int) -> Einsum:
    return Einsum(equation, kind, sizes)


EINSUMS = [
    # Each layout of a square product.
    einsum("ik,kj->ij", "f32", i=2048, j=2048, k=2048),
    einsum("ki,kj->ij", "f32", i=2048, j=2048, k=2048),
    einsum("ik,jk->ij", "f32", i=2048, j=2048, k=2048),
    einsum("ki,jk->ji", "f32", i=2048, j=2048, k=2048),
    einsum("ik,kj->ij", "f64", i=2048, j=2048, k=2048),
    einsum("ki,jk->ij", "f64", i=2048, j=2048, k=2048),
    einsum("ik,kj->ij", "f16", i=2048, j=2048, k=2048),
    einsum("ik,jk->ij", "f16", i=2048, j=2048, k=2048),
    # Ragged edges, and small sizes.
    einsum("ik,kj->ij", "f32", i=2049, j=2047, k=2051),
    einsum("ik,jk->ij", "f64", i=1001, j=999, k=1003),
    einsum("ik,kj->ij", "f16", i=1001, j=999, k=1003),
    einsum("ik,kj->ij", "f32", i=512, j=512, k=512),
    einsum("ik,kj->ij", "f64", i=100, j=100, k=100),
    # Thin and tall.
    einsum("ik,kj->ij", "f32", i=1 << 18, j=64, k=64),
    einsum("ik,kj->ij", "f32", i=8, j=8192, k=4096),
    einsum("ik,jk->ij", "f32", i=8192, j=16, k=4096),
    einsum("ik,kj->ij", "f64", i=4096, j=4096, k=16),
    einsum("ik,kj->ij", "f32", i=1 << 22, j=3, k=3),
    # Long folds with few results.
    einsum("ki,kj->ij", "f32", i=64, j=64, k=1 << 18),
    einsum("ik,jk->ij", "f64", i=8, j=8, k=1 << 20),
    einsum("ik,k->i", "f32", i=8192, k=4096),
    einsum("ki,k->i", "f64", i=4096, k=4096),
    # Batches.
    einsum("bik,bkj->bij", "f32", b=64, i=512, j=512, k=64),
    einsum("bik,bjk->bij", "f16", b=64, i=512, j=512, k=64),
    einsum("bik,bkj->bij", "f32", b=8192, i=32, j=32, k=32),
    einsum("bik,bkj->bij", "f64", b=1 << 18, i=4, j=4, k=4),
    einsum("bihk,bjhk->bhij", "f32", b=8, h=12, i=256, j=256, k=64),
    # Several axes of one role.
    einsum("aikl,klj->aij", "f32", a=32, i=100, j=500, k=30, l=40),
    einsum("akbl,clkd->abcd", "f64", a=40, b=40, c=40, d=40, k=40, l=40),
    einsum("akc,kj->ajc", "f64", a=200, c=200, j=200, k=200),
]


def measure(tool: Path, on: Torch, case: Einsum, folder: Path) -> list[str]:
    operands = [torch.rand(case.shape(letters), device=on.device) - 0.5 for letters in case.operands]
    left, right = (operand.to(TYPES[case.type]) for operand in operands)
    expected = torch.einsum(case.equation, left.double(), right.double())
    torch.einsum(case.equation, left, right)
    theirs = median_ms(on, lambda: torch.einsum(case.equation, left, right))

    spec = folder / "spec.yaml"
    spec.write_text(json.dumps(case.spec()))
    flags = ["--device", on.device, "--json"]
    for name, operand in ("left", left), ("right", right):
        np.save(folder / name, on.host(operand))
        flags.append(f"--in={name}={folder / name}.npy")
    ours = json.loads(output_of(tool, "bench", spec, *flags))
    output_of(tool, "run", spec, *flags, f"--out=out={folder}/out.npy")
    got = on.array(np.load(folder / "out.npy"))

    is_right = (got - expected).abs().max() <= TOLERANCES[case.type] * expected.abs().max()
    is_frugal = ours["peak_bytes"] <= left.nbytes + right.nbytes + 3 * got.nbytes + SPARE_BYTES
    return [
        f"`{case.equation}`",
        case.type,
        ", ".join(f"{letter} {size}" for letter, size in case.sizes.items()),
        f"{ours['ms']:.4f}",
        f"{theirs:.4f}",
        f"{theirs / ours['ms']:.3f}",
        "WRONG" if not is_right else "right" if is_frugal else "TOO LARGE",
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tool", type=Path, help="the ikra-jit to measure")
    parser.add_argument("numbers", nargs="*", type=int, default=range(len(EINSUMS)), help="of the cases, from 0")
    options = parser.parse_args()
    on = Torch()
    with tempfile.TemporaryDirectory() as folder:
        rows = [measure(options.tool, on, EINSUMS[number], Path(folder)) for number in options.numbers]
    print_table(["Contraction", "Type", "Sizes", "ms", "PyTorch, ms", "Ratio", "Result"], rows)
    ratios = [float(row[5]) for row in rows]
    print(f"\nThe least ratio is {min(ratios):.2f}, and the geometric mean {statistics.geometric_mean(ratios):.2f}.")
    return int(any(row[-1] != "right" for row in rows))


if __name__ == "__main__":
    sys.exit(main())
