#!/usr/bin/env python3
"""Times the programs of npbench, apps, fields and probes beside their peers, and checks our results.

At full size our results are held against each peer's. With --small, ours and the peers' are held against NumPy models.
Needs NumPy, SciPy and PyYAML, and the frameworks of the peers that run.
Exits with 1 if a result is wrong or a run fails.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from catalog import GROUPS, PROGRAMS, Array, Program
from common import HERE, output_of, print_table, settings
from frameworks import FRAMEWORKS, PEERS

TOLERANCES = {"float16": 2e-3, "float32": 2e-4, "float64": 1e-8}
HEADER = ["Program", "ms", "Peers, ms", "Ratio", "Target", "Cold, ms", "Peak, MiB", "Result"]


def difference(program: Program, got: Array, expected: Array) -> str:
    """How two arrays differ, or nothing."""
    if got.shape != np.shape(expected):
        return f"has shape {got.shape}, not {np.shape(expected)}"
    if program.predictable:
        got, expected = got[: program.predictable], expected[: program.predictable]
    tolerance = TOLERANCES.get(got.dtype.name, 0)
    if tolerance and program.tolerance:
        tolerance = program.tolerance
    errors = np.abs(got.astype(float) - expected) / (np.abs(expected).max() or 1)
    is_right = np.count_nonzero(~(errors <= tolerance)) <= program.may_differ * got.size
    return "" if is_right else f"is off by {errors.max():.2g}"


def differences(program: Program, got: list[Array], expected: list[Array], who: str) -> list[str]:
    outputs = zip(program.spec["outputs"], got, expected, strict=True)
    return [f"{who}: {name} {how}" for name, *pair in outputs if (how := difference(program, *pair))]


class Trial:
    """One program, with a folder for its inputs and for everyone's results."""

    def __init__(self, program: Program, options: argparse.Namespace, scratch: Path) -> None:
        self.program = program
        self.options = options
        self.folder = scratch / program.name
        program.module("peers")
        self.peers = [name for name in PEERS[program.name] if name in options.peers]

    def input_file(self, name: str) -> Path:
        return self.folder / f"{name}.npy"

    def write_inputs(self) -> None:
        self.folder.mkdir()
        for name, array in self.program.inputs(self.options.small).items():
            np.save(self.input_file(name), array)

    def ask(self, verb: str, *flags: str, **environment: str) -> dict[str, float]:
        spec = self.program.spec
        sizes = self.program.sizes(self.options.small)
        params = settings(**{name: size for name, size in sizes.items() if name in spec.get("params", {})})
        inputs = [f"--in={name}={self.input_file(name)}" for name in spec.get("inputs", {})]
        command = [self.options.tool, verb, self.program.spec_file, "--json", "--device", self.options.device]
        return dict(json.loads(output_of(*command, *params, *inputs, *flags, *self.options.flags, **environment)))

    def our_results(self) -> list[Array]:
        files = {name: self.folder / f"our-{name}.npy" for name in self.program.spec["outputs"]}
        self.ask("run", *(f"--out={name}={file}" for name, file in files.items()))
        return [np.load(file) for file in files.values()]

    def results_of(self, peer: str) -> list[Array]:
        return list(np.load(self.folder / f"{peer}.npz").values())

    def peer_times(self) -> dict[str, float]:
        files = {peer: self.folder / f"{peer}.json" for peer in self.peers}
        return {peer: json.loads(file.read_text()) for peer, file in files.items() if file.exists()}

    def verdict(self) -> str:
        if not self.options.small and not self.peers:
            return "unchecked"
        program = self.program
        ours = self.our_results()
        theirs = {peer: self.results_of(peer) for peer in self.peer_times()}
        faults = [f"{peer} failed" for peer in self.peers if peer not in theirs]
        if self.options.small:
            inputs = {name: np.load(self.input_file(name)) for name in program.spec.get("inputs", {})}
            expected = program.model(program.params(small=True) | inputs)
            for who, results in ({"ours": ours} | theirs).items():
                faults += differences(program, results, expected, who)
        else:
            for peer, results in theirs.items():
                faults += differences(program, ours, results, f"against {peer}")
        return "WRONG; " + "; ".join(faults) if faults else "right"

    def row(self) -> list[str]:
        program = self.program
        try:
            timing = self.ask("bench", "--no-cache", CUDA_CACHE_DISABLE="1")
            verdict = self.verdict()
        except subprocess.CalledProcessError:
            return [program.name, *[""] * (len(HEADER) - 2), "WRONG; it does not run"]
        times = dict([program.stated]) if program.stated and not self.options.small else self.peer_times()
        return [
            program.name,
            f"{timing['ms']:.4g}",
            "; ".join(f"{peer}, {ms:.4g}" for peer, ms in sorted(times.items(), key=lambda entry: entry[1])),
            f"{min(times.values()) / timing['ms']:.3g}" if times else "",
            f"{program.target}",
            f"{timing['compile_ms']:.0f}",
            f"{timing['peak_bytes'] / 2**20:.0f}",
            verdict,
        ]


def time_peers(trials: list[Trial], scratch: Path, small: bool) -> None:
    for framework in FRAMEWORKS:
        names = [trial.program.name for trial in trials if framework in trial.peers]
        command = [sys.executable, str(HERE / "time_peer.py"), framework, str(scratch), *names]
        if names:  # one that fails is reported with its program
            subprocess.run([*command, "--small"] if small else command, check=False)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tool", type=Path, help="the ikra-jit to measure")
    parser.add_argument("names", nargs="*", help=f"programs, or groups of them: {', '.join(GROUPS)}; by default all")
    parser.add_argument(
        "--peers",
        type=lambda text: text.split(","),
        default=list(FRAMEWORKS),
        help=f"some of {','.join(FRAMEWORKS)}, or none; by default all",
    )
    parser.add_argument("--small", action="store_true", help="use small sizes, and check against NumPy")
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--flags", type=str.split, default=[], help="more options for the tool, as --flags='--no-fuse'")
    options = parser.parse_intermixed_args()
    if unknown := {*options.names} - {*PROGRAMS, *GROUPS} or {*options.peers} - {*FRAMEWORKS, "none"}:
        parser.error(f"there is no {' and no '.join(sorted(unknown))}")
    return options


def main() -> int:
    options = parse_options()
    chosen = [program for name in options.names or GROUPS for program in GROUPS.get(name) or [PROGRAMS[name]]]
    with tempfile.TemporaryDirectory() as scratch:
        trials = list({program.name: Trial(program, options, Path(scratch)) for program in chosen}.values())
        with ThreadPoolExecutor() as threads:
            list(threads.map(Trial.write_inputs, trials))
        time_peers(trials, Path(scratch), options.small)
        rows = [trial.row() for trial in trials]
    print_table(HEADER, rows)
    return int(any(row[-1].startswith("WRONG") for row in rows))


if __name__ == "__main__":
    sys.exit(main())
