"""Times programs in one framework, for programs.py. Each has a process of its own, since they share a GPU badly."""

import argparse
import functools
import inspect
import json
import statistics
import time
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from catalog import PROGRAMS, Program, call_by_name
from frameworks import FRAMEWORKS, PEERS, Framework, Peer

FEWEST_RUNS = 3
MOST_RUNS = 200
ENOUGH_MS = 150


def work_of(on: Framework, peer: Peer, program: Program, small: bool, folder: Path) -> Callable[[], Any]:
    """Arrays are arguments of what is compiled, and params are constants."""
    on.begin(has_doubles="f64" in program.spec_file.read_text())
    constants = program.params(small) | {"on": on}
    arrays = {name: on.array(np.load(folder / f"{name}.npy")) for name in program.spec.get("inputs", {})}
    if peer.prepare:
        arrays |= call_by_name(peer.prepare, constants | arrays)
    on.wait(arrays)
    wanted = inspect.signature(peer.function).parameters
    bound = functools.partial(peer.function, **{name: constants[name] for name in wanted if name not in arrays})
    compiled = on.compile_whole(bound, peer.has_loops)
    return functools.partial(compiled, **{name: arrays[name] for name in wanted if name in arrays})


def save_results(on: Framework, results: Any, file: Path) -> None:
    """A complex result stands for two outputs."""
    arrays = [on.host(result) for result in results]
    np.savez(file, *(part for x in arrays for part in ([x.real, x.imag] if np.iscomplexobj(x) else [x])))


def median_ms(on: Framework, work: Callable[[], Any]) -> float:
    times: list[float] = []
    while len(times) < FEWEST_RUNS or (len(times) < MOST_RUNS and sum(times) < ENOUGH_MS):
        start = time.perf_counter()
        on.wait(work())
        times.append(1000 * (time.perf_counter() - start))
    return statistics.median(times)


def measure(on: Framework, framework: str, program: Program, small: bool, folder: Path) -> None:
    program.module("peers")
    work = work_of(on, PEERS[program.name][framework], program, small, folder)
    save_results(on, work(), folder / f"{framework}.npz")
    (folder / f"{framework}.json").write_text(json.dumps(median_ms(on, on.record(work))))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("framework", choices=FRAMEWORKS)
    parser.add_argument("folder", type=Path, help="has a folder with each program's inputs, where its results go")
    parser.add_argument("names", nargs="+")
    parser.add_argument("--small", action="store_true")
    options = parser.parse_args()
    on = FRAMEWORKS[options.framework]()
    for name in options.names:
        try:
            measure(on, options.framework, PROGRAMS[name], options.small, options.folder / name)
        except Exception:  # the others still get their times, and programs.py reports this one as failed
            traceback.print_exc()


if __name__ == "__main__":
    main()
