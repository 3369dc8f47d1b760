"""What the benchmark's scripts share."""

import argparse
import json
import os
import subprocess
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent


def tool_argument(description: str | None) -> Path:
    """Reads the command line of a script that takes nothing else."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("tool", type=Path, help="the ikra-jit to measure")
    tool: Path = parser.parse_args().tool
    return tool


def spec_of(workload: str) -> Path:
    folder, _, name = workload.rpartition("/")
    return HERE / folder / "specs" / f"{name}.yaml"


def output_of(*command: str | Path, **environment: str) -> str:
    return subprocess.run(command, check=True, text=True, stdout=subprocess.PIPE, env=os.environ | environment).stdout


def ask(tool: Path, verb: str, spec: Path, *flags: str, **environment: str) -> Any:
    """Runs one command of ikra-jit on the GPU, and returns its JSON."""
    return json.loads(output_of(tool, verb, spec, "--device", "cuda", "--json", *flags, **environment))


def settings(**values: int) -> list[str]:
    return [word for name, value in values.items() for word in ("--set", f"{name}={value}")]


def print_row(row: list[str]) -> None:
    print("| " + " | ".join(row) + " |", flush=True)


def print_table(header: list[str], rows: list[list[str]]) -> None:
    for row in [header, ["---"] * len(header), *rows]:
        print_row(row)
