#!/usr/bin/env python3
"""Prints what large specs cost to check and to compile: user time of the processor, and peak resident memory.

It needs no GPU: specs are run on the CPU, and compiled to PTX for sm_90, which a driver would yet have to assemble.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from common import print_table

Spec = dict[str, Any]
CPU_LENGTH = 4096
GPU_LENGTH = 1 << 24  # too long for steps to share a cooperative kernel


def spec_with(steps: list[Spec], fields: int = 0) -> Spec:
    inputs = {"x": {"type": ["f32"] * fields or "f32", "shape": ["n"]}}
    named = [step if "repeat" in step else {"into": "x"} | step for step in steps]
    return {"inputs": inputs, "steps": named, "outputs": ["x"]}


def block(first: str, line: str, last: str, count: int) -> Spec:
    lines = [line.format(k=k, next=k + 1) for k in range(count)]
    return spec_with([{"map": "\n".join([first, *lines, last.format(count=count)])}])


def loop_of(step: Spec) -> Spec:
    return {"repeat": 3, "steps": [step | {"into": "x"}]}


KINDS: list[tuple[str, Callable[[int], Spec], list[int]]] = [
    ("N steps `map: x * x + K`", lambda n: spec_with([{"map": f"x * x + {k}"} for k in range(n)]), [1, 100, 1000]),
    (
        "N steps, in turn `reduce: x` into `t` and `map: x - t`",
        lambda n: spec_with([{"reduce": "x", "into": "t"}, {"map": "x - t"}] * (n // 2)),
        [1000, 10000],
    ),
    ("N loops, each three passes of `map: x * 2`", lambda n: spec_with([loop_of({"map": "x * 2"})] * n), [800, 8000]),
    ("N lines `v += x * K.5`", lambda n: block("v = x", "v += x * {k}.5", "v", n), [1000, 10000]),
    (
        "N locals, each `previous * x + 1`",
        lambda n: block("v0 = x", "v{next} = v{k} * x + 1", "v{count}", n),
        [1000, 10000],
    ),
    (
        "N locals, each set by a `?:`",
        lambda n: block("v0 = x", "v{next} = v{k} > {k} ? v{k} - x : v{k} * x", "v{count}", n),
        [1000, 10000],
    ),
    ("`map: x * 2` of N fields", lambda n: spec_with([{"map": "x * 2"}], n), [100, 1000]),
    ("`reduce: x` of N fields", lambda n: spec_with([{"reduce": "x"}], n), [100, 1000]),
    ("`scan: x` of N fields", lambda n: spec_with([{"scan": "x"}], n), [100, 1000]),
    (
        "`select: x` of N fields",
        lambda n: spec_with([{"select": "x", "where": "i.odd?", "index": "i"}], n),
        [100, 1000],
    ),
    ("The sum of each element's N fields", lambda n: spec_with([{"map": "x.sum"}], n), [100, 1000]),
]


def save_zeros(path: Path, declared: str | list[str]) -> None:
    """As a hole in the file, since the peak memory of this process would count as its children's."""
    path.write_bytes(b"")
    os.truncate(path, 4 * CPU_LENGTH * (len(declared) if isinstance(declared, list) else 1))


def cost(*command: str | Path) -> list[str]:
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"failed: {' '.join(map(str, command))}")
    return [f"{usage.ru_utime:.2f}", f"{usage.ru_maxrss / 1024:.0f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tool", type=Path, help="ikra-jit")
    tool = parser.parse_args().tool
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        spec = Path(folder, "spec.json")
        data = Path(folder, "x.bin")
        for title, make, counts in KINDS:
            for count in counts:
                made = make(count)
                spec.write_text(json.dumps(made))
                save_zeros(data, made["inputs"]["x"]["type"])
                checking = cost(tool, "check", spec)
                for_cpu = cost(
                    tool, "run", spec, "--device=cpu", "--no-cache", f"--in=x={data}", f"--out=x={folder}/y.npy"
                )
                for_gpu = cost(tool, "dump", spec, "--arch=sm_90", f"--set=n={GPU_LENGTH}")
                rows.append([title if count == counts[0] else "", f"{count:,}", *checking, *for_cpu, *for_gpu])
    print_table(["Spec", "N", "Check, s", "MiB", "Compile and run, s", "MiB", "To PTX, s", "MiB"], rows)


if __name__ == "__main__":
    main()
