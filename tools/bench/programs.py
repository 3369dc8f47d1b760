#!/usr/bin/env python3
"""Times the programs of npbench, apps, fields and probes beside their peers, and checks our results.

At full size our results are held against each peer's. With --small, ours and the peers' are held against NumPy models.
Needs NumPy, SciPy and PyYAML, and the frameworks of the peers that run.
Peers are compiled side by side, and then everything is timed alone. Exits with 1 if a result is wrong or a run fails.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import geometric_mean

import numpy as np

from catalog import PROGRAMS, SETS, Array, Program, Values, call_by_name, programs_named
from common import print_row, print_table, settings
from frameworks import FRAMEWORKS, NumPy, peers_of
from time_peer import Crew

TOLERANCES = {"float16": 2e-3, "float32": 2e-4, "float64": 1e-8}
HEADER = ["Program", "ms", "Peers, ms", "Ratio", "Target", "Cold, ms", "Peak, MiB", "Result"]
ROUND_BYTES = 12 << 30  # of inputs, which every framework holds on the GPU until they are timed


def difference(program: Program, got: Array, expected: Array) -> str:
    """How two arrays differ, or nothing."""
    if got.shape != np.shape(expected):
        return f"has shape {got.shape}, not {np.shape(expected)}"
    if program.predictable:
        got, expected = got[: program.predictable], expected[: program.predictable]
    tolerance = TOLERANCES.get(got.dtype.name, 0)
    if tolerance and program.tolerance:
        tolerance = program.tolerance
    errors = np.abs(got.astype(np.result_type(got, float)) - expected) / (np.abs(expected).max() or 1)
    is_right = np.count_nonzero(~(errors <= tolerance)) <= program.may_differ * got.size
    return "" if is_right else f"is off by {errors.max():.2g}"


def differences(program: Program, got: list[Array], expected: list[Array], who: str) -> list[str]:
    outputs = zip(program.spec["outputs"], got, expected, strict=True)
    return [f"{who}: {name} {how}" for name, *pair in outputs if (how := difference(program, *pair))]


def model_of(program: Program, values: Values) -> list[Array]:
    portable = peers_of(program).get("numpy")
    model = portable.function if portable else getattr(program.module("models"), program.name)
    return list(call_by_name(model, values | {"on": NumPy()}))


class Trial:
    """One program, with a folder for its inputs and for everyone's results."""

    def __init__(self, program: Program, options: argparse.Namespace, scratch: Path) -> None:
        self.program = program
        self.options = options
        self.folder = scratch / program.name
        self.peers = [name for name in peers_of(program) if name in options.peers]
        self.faults: list[str] = []
        self.runs = False

    def input_file(self, name: str) -> Path:
        return self.folder / f"{name}.npy"

    def write_inputs(self) -> int:
        """Gives their bytes."""
        self.folder.mkdir()
        inputs = self.program.inputs(self.options.small)
        for name, array in inputs.items():
            np.save(self.input_file(name), array)
        return sum(array.nbytes for array in inputs.values())

    def call(self, verb: str, *flags: str, seconds: float, **environment: str) -> str | None:
        """What the tool prints; or None, with a fault noted."""
        spec = self.program.spec
        sizes = self.program.sizes(self.options.small)
        params = settings(**{name: size for name, size in sizes.items() if name in spec.get("params", {})})
        inputs = [f"--in={name}={self.input_file(name)}" for name in spec.get("inputs", {})]
        command = [self.options.tool, verb, self.program.spec_file, "--device", self.options.device]
        command += [*params, *inputs, *flags, *self.options.flags]
        try:
            done = subprocess.run(
                command, text=True, capture_output=True, env=os.environ | environment, timeout=seconds
            )
        except subprocess.TimeoutExpired:
            self.faults.append(f"{verb} takes over {seconds:g} s")
            return None
        if done.returncode:
            print(done.stderr, file=sys.stderr)
            self.faults.append("it does not run")
            return None
        return done.stderr if "--profile" in flags else done.stdout

    def run_ours(self) -> None:
        outputs = [f"--out={name}={self.folder / f'our-{name}.npy'}" for name in self.program.spec["outputs"]]
        self.runs = self.call("run", *outputs, seconds=self.options.patience) is not None

    def check(self) -> None:
        program = self.program
        ours = [np.load(self.folder / f"our-{name}.npy") for name in program.spec["outputs"]]
        files = {peer: self.folder / f"{peer}.npz" for peer in self.peers}
        theirs = {peer: list(np.load(file).values()) for peer, file in files.items() if file.exists()}
        if self.options.small:
            inputs = {name: np.load(self.input_file(name)) for name in program.spec.get("inputs", {})}
            expected = model_of(program, program.params(small=True) | inputs)
            for who, results in ({"ours": ours} | theirs).items():
                self.faults += differences(program, results, expected, who)
        else:
            for peer, results in theirs.items():
                self.faults += differences(program, ours, results, f"against {peer}")

    def measure(self, crew: Crew) -> Values:
        """Its entry in the results, with the keys of `ikra-jit bench` if it runs."""
        program, cap = self.program, self.options.cap
        timing = self.runs and self.call("bench", "--json", "--no-cache", seconds=cap, CUDA_CACHE_DISABLE="1")
        entry: Values = {"program": program.name, "folder": program.folder, "target": program.target}
        entry |= json.loads(timing or "{}")
        times = {peer: ms for peer in self.peers if (ms := crew.time(peer, program.name, cap))}
        self.faults += [f"{peer} failed" for peer in self.peers if peer not in times]
        entry["peers"] = dict([program.stated]) if program.stated and not self.options.small else times
        if timing and entry["peers"]:
            entry["ratio"] = min(entry["peers"].values()) / entry["ms"]
            if entry["ratio"] < self.options.profile_below:
                entry["profile"] = self.call("run", "--profile", seconds=cap)
        verdict = "right" if self.options.small or self.peers else "unchecked"
        return entry | {"result": "WRONG; " + "; ".join(self.faults) if self.faults else verdict}


def row_of(entry: Values) -> list[str]:
    def shown(key: str, style: str, unit: int = 1) -> str:
        return format(entry[key] / unit, style) if entry.get(key) is not None else ""

    peers = "; ".join(f"{peer}, {ms:.4g}" for peer, ms in sorted(entry["peers"].items(), key=lambda pair: pair[1]))
    figures = [
        shown("ratio", ".3g"),
        shown("target", "g"),
        shown("compile_ms", ".0f"),
        shown("peak_bytes", ".0f", 2**20),
    ]
    return [entry["program"], shown("ms", ".4g"), peers, *figures, entry["result"]]


def rounds_of(trials: list[Trial], sizes: list[int]) -> list[list[Trial]]:
    rounds: list[list[Trial]] = []
    room = 0
    for trial, size in zip(trials, sizes, strict=True):
        if size > room or not rounds:
            rounds.append([])
            room = ROUND_BYTES
        rounds[-1].append(trial)
        room -= size
    return rounds


def measure_round(trials: list[Trial], options: argparse.Namespace, scratch: Path) -> Iterator[Values]:
    names = {peer: [trial.program.name for trial in trials if peer in trial.peers] for peer in FRAMEWORKS}
    crew = Crew(names, scratch, options.small, options.jobs, options.patience)
    try:
        with ThreadPoolExecutor(max(1, options.jobs // 4)) as threads:
            list(threads.map(Trial.run_ours, trials))
        crew.wait_until_ready()
        with ThreadPoolExecutor(options.jobs) as threads:
            list(threads.map(Trial.check, [trial for trial in trials if trial.runs]))
        for trial in trials:
            yield trial.measure(crew)
    finally:
        crew.dismiss()


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tool", type=Path, help="the ikra-jit to measure")
    parser.add_argument("names", nargs="*", help=f"programs, or some of {', '.join(SETS)}; by default all")
    parser.add_argument(
        "--peers",
        type=lambda text: text.split(","),
        default=list(FRAMEWORKS),
        help=f"some of {','.join(FRAMEWORKS)}, or none; by default all",
    )
    parser.add_argument("--small", action="store_true", help="use small sizes, and check against NumPy")
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--flags", type=str.split, default=[], help="more options for the tool, as --flags='--no-fuse'")
    parser.add_argument("--json", type=Path, help="a file for the results, which is rewritten after each program")
    parser.add_argument("--profile-below", type=float, default=0, help="add a profile to the JSON below this ratio")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="about how many compile side by side")
    parser.add_argument("--patience", type=float, default=600, help="seconds after which no more peers are compiled")
    parser.add_argument("--cap", type=float, default=60, help="seconds after which a timing is given up")
    options = parser.parse_intermixed_args()
    if unknown := {*options.names} - {*PROGRAMS, *SETS} or {*options.peers} - {*FRAMEWORKS, "none"}:
        parser.error(f"there is no {' and no '.join(sorted(unknown))}")
    return options


def main() -> int:
    options = parse_options()
    entries: list[Values] = []
    print_table(HEADER, [])
    with tempfile.TemporaryDirectory() as scratch:
        trials = [Trial(program, options, Path(scratch)) for program in programs_named(options.names)]
        with ThreadPoolExecutor(options.jobs) as threads:
            sizes = list(threads.map(Trial.write_inputs, trials))
        for some in rounds_of(trials, sizes):
            for entry in measure_round(some, options, Path(scratch)):
                entries.append(entry)
                print_row(row_of(entry))
                if options.json:
                    options.json.write_text(json.dumps(entries, indent=1))
    if ratios := [entry["ratio"] for entry in entries if "ratio" in entry and not PROGRAMS[entry["program"]].stated]:
        print(f"\nThe geometric mean of {len(ratios)} ratios to measured peers is {geometric_mean(ratios):.3g}.")
    return int(any(entry["result"].startswith("WRONG") for entry in entries))


if __name__ == "__main__":
    sys.exit(main())
