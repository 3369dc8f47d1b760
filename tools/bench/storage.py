#!/usr/bin/env python3
"""Shows that fields which are not read cost nothing, and that half floats move at the speed of whole ones."""

import tempfile
from pathlib import Path

from common import ask, print_table, tool_argument

RECORDS, ELEMENTS = 2**26, 2**28
FIELDS = ", ".join(f"f{i}: f32" for i in range(16))


def spec(inputs: dict[str, str], count: int, block: str, result: str) -> str:
    declared = ", ".join(f"{name}: {{type: {kind}, shape: [n]}}" for name, kind in inputs.items())
    return (
        f"types: {{Wide: {{{FIELDS}}}}}\nparams: {{n: {count}}}\ninputs: {{{declared}}}\n"
        f"steps: [{{map: {block}, type: {result}, into: c}}]\noutputs: [c]"
    )


def triad(kind: str, count: int) -> str:
    return spec({"a": kind, "b": kind}, count, "a + 2.5 * b", kind)


# Each with the bytes that it has to move.
MAPS = {
    "2^26 of two plain `f32` arrays": (triad("f32", RECORDS), 12 * RECORDS),
    "2^26 of two of a record's 16 `f32` fields": (
        spec({"r": "Wide"}, RECORDS, "r.f3 + 2.5 * r.f11", "f32"),
        12 * RECORDS,
    ),
    "2^28 of `f32`": (triad("f32", ELEMENTS), 12 * ELEMENTS),
    "2^28 of `f16`": (triad("f16", ELEMENTS), 6 * ELEMENTS),
    "2^28 of `bf16`": (triad("bf16", ELEMENTS), 6 * ELEMENTS),
}


def main() -> None:
    tool = tool_argument(__doc__)
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / "spec.yaml"
        for name, (text, traffic) in MAPS.items():
            path.write_text(text)
            result = ask(tool, "bench", path)
            rate, peak = traffic / result["ms"] / 1e6, result["peak_bytes"] / 2**20
            rows.append([name, f"{result['ms']:.3f}", f"{rate:.0f}", f"{peak:.0f}"])
    print_table(["Triad", "ms", "GB/s", "Peak, MiB"], rows)


if __name__ == "__main__":
    main()
