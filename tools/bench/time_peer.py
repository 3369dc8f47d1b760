"""Times peers for programs.py, in processes of their own: compiling takes long, and frameworks share a process badly.

A crew's workers compile side by side, each taking programs from its framework's queue, and hold on to what they made.
Then they are asked for one time after another, so that nothing else runs meanwhile.
"""

import functools
import inspect
import multiprocessing
import queue
import statistics
import time
import traceback
from collections.abc import Callable
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import numpy as np

from catalog import PROGRAMS, Program, call_by_name
from frameworks import FRAMEWORKS, Framework, Peer, peers_of

FEWEST_RUNS = 3
MOST_RUNS = 200
ENOUGH_MS = 150
TOO_LONG_MS = 1000
GRACE_S = 20  # for the compilation that is under way when patience ends
WORKERS = {"compile": 0.45, "jax": 0.3, "unrolled": 0.15}  # for each job; the other frameworks hardly compile

Work = Callable[[], Any]


def work_of(on: Framework, peer: Peer, program: Program, small: bool, folder: Path) -> Work:
    """Arrays are arguments of what is compiled, and params are constants."""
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


def median_ms(on: Framework, work: Work) -> float:
    times: list[float] = []
    while len(times) < MOST_RUNS and sum(times) < (TOO_LONG_MS if len(times) < FEWEST_RUNS else ENOUGH_MS):
        start = time.perf_counter()
        on.wait(work())
        times.append(1000 * (time.perf_counter() - start))
    return statistics.median(times)


def serve(framework: str, waiting: Any, boss: Connection, scratch: Path, small: bool, deadline: float) -> None:
    """A worker's life: it tells which programs it has made ready, and then answers each name with a time."""
    on = FRAMEWORKS[framework]()
    ready: dict[str, Work] = {}
    while time.time() < deadline:
        try:
            program = PROGRAMS[waiting.get(timeout=0.1)]
        except queue.Empty:
            break
        try:
            on.begin(program.has_doubles)
            work = work_of(on, peers_of(program)[framework], program, small, scratch / program.name)
            save_results(on, work(), scratch / program.name / f"{framework}.npz")
            ready[program.name] = work
        except Exception:  # the others still get their times, and programs.py reports this one as failed
            traceback.print_exc()
    boss.send(list(ready))
    while name := boss.recv():
        try:
            on.begin(PROGRAMS[name].has_doubles)
            boss.send(median_ms(on, on.record(ready.pop(name))))
        except Exception:
            traceback.print_exc()
            boss.send(None)


class Crew:
    """The workers for some programs, which are listed by framework. Their inputs lie in `scratch`/NAME."""

    def __init__(self, names: dict[str, list[str]], scratch: Path, small: bool, jobs: int, patience: float) -> None:
        spawning = multiprocessing.get_context("spawn")
        self.deadline = time.time() + patience
        self.queues = {framework: spawning.Queue() for framework in names}
        self.workers = []
        self.holders: dict[tuple[str, str], Connection] = {}
        for framework, waiting in self.queues.items():
            for name in names[framework]:
                waiting.put(name)
            for _ in range(min(len(names[framework]), max(1, round(jobs * WORKERS.get(framework, 0))))):
                ours, theirs = spawning.Pipe()
                arguments = framework, waiting, theirs, scratch, small, self.deadline
                process = spawning.Process(target=serve, args=arguments)
                process.start()
                theirs.close()
                self.workers.append((framework, process, ours))

    def wait_until_ready(self) -> None:
        for framework, process, line in self.workers:
            names = answer(line, self.deadline + GRACE_S - time.time())
            if names is None:
                process.kill()
            self.holders |= {(framework, name): line for name in names or []}

    def time(self, framework: str, name: str, most_seconds: float) -> float | None:
        line = self.holders.get((framework, name))
        if not line or line.closed:
            return None
        line.send(name)
        ms: float | None = answer(line, most_seconds)
        return ms

    def dismiss(self) -> None:
        for _, process, _ in self.workers:
            process.kill()
            process.join()


def answer(line: Connection, most_seconds: float) -> Any:
    """None if the worker is late or has died. It is then asked nothing more."""
    try:
        if line.poll(max(most_seconds, 0)):
            return line.recv()
    except EOFError:
        pass
    line.close()
    return None
