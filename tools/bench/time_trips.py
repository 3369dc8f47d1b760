"""Times the loops of stencil_loops.py in many tilings. Processes compile side by side, and take turns on the GPU."""

import contextlib
import ctypes
import functools
import itertools
import json
import multiprocessing
import tempfile
import time
from collections.abc import Iterator, MutableMapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from library import ContextOptions, Library, ProgramOptions, options
from stencil_loops import LOOPS, Loop

DESCRIBE_PLAN_JSON = 2
PASSES = 48  # which most depths divide
MEGAHERTZ = 1750  # as in the table of chips
GPU = multiprocessing.Lock()


@dataclass(frozen=True)
class Forced:
    """Options, each of which is left to the model if it is 0."""

    passes: int = 0
    block: int = 0
    items: int = 0
    kernel: str = ""


@dataclass(frozen=True)
class Timing:
    loop: str
    is_forced: bool
    way: str
    pass_us: float
    streams: bool
    terms: list[float]
    trip_cycles: float


@dataclass(frozen=True)
class Subject:
    loop: Loop
    kernel: str  # of its trips
    start_us: float  # that it takes without any pass


@functools.cache
def open_library(path: Path) -> Library:
    return Library(path)


def context_for(ikra: Library, forced: Forced) -> ctypes.c_void_p:
    sizes = {name: size for name, size in (("block", forced.block), ("items", forced.items)) if size}
    with tempfile.NamedTemporaryFile("w", suffix=".json") as file:
        json.dump({"ikra_sizes": 1, "entries": [{"kernel": forced.kernel, **sizes}] if sizes else []}, file)
        file.flush()
        return ikra.make("context_new", options(ContextOptions, sizes_file=file.name.encode(), no_cache=True))


def least_us(ikra: Library, program: ctypes.c_void_p, repeats: int) -> float:
    run = ikra.make("run_new", program)
    times = []
    with GPU:
        for _ in range(repeats):
            start = time.perf_counter()
            ikra.call("run_execute", run)
            times.append(time.perf_counter() - start)
    ikra.library.ikra_run_free(run)
    return 1e6 * min(times)


@contextlib.contextmanager
def compiled(ikra: Library, spec: str, forced: Forced) -> Iterator[ctypes.c_void_p]:
    context = context_for(ikra, forced)
    builder = ikra.make("builder_parse", b"loop", spec.encode())
    program = ikra.make("program_compile", context, builder, options(ProgramOptions, passes_per_trip=forced.passes))
    yield program
    for kind, handle in (("program", program), ("builder", builder), ("context", context)):
        getattr(ikra.library, f"ikra_{kind}_free")(handle)


def plan_of(ikra: Library, program: ctypes.c_void_p) -> Any:
    text = ctypes.c_char_p()
    ikra.call("program_describe", program, DESCRIBE_PLAN_JSON, ctypes.byref(text))
    return json.loads(text.value or "")


def way_of(plan: dict[str, Any]) -> str:
    loop = plan["loops"][0]
    if loop["runs_as"] != "trips":
        return str(loop["runs_as"])
    block = next(kernel["block"] for kernel in plan["kernels"] if kernel["name"] == loop["kernel"])
    tile = " x ".join(map(str, loop["tile"][loop["streams"] :]))
    return f"{loop['passes_per_trip']} deep, {'streams' if loop['streams'] else 'tiles'} of {tile}, block {block}"


def prepare(path: Path, loop: Loop) -> Subject:
    ikra = open_library(path)
    with compiled(ikra, loop.spec(PASSES), Forced(2)) as program:
        kernel = plan_of(ikra, program)["loops"][0]["kernel"]
    with compiled(ikra, loop.spec(0), Forced(1)) as program:
        return Subject(loop, kernel, least_us(ikra, program, 10))


def time_loop(path: Path, timed: MutableMapping[str, Forced], subject: Subject, forced: Forced) -> Timing | None:
    """None if the options give no trips, or a tiling that is among the `timed`."""
    ikra = open_library(path)
    loop = subject.loop
    passes = PASSES + loop.is_tested  # whose last pass is in no trip
    with compiled(ikra, loop.spec(passes), forced) as program:
        plan = plan_of(ikra, program)
        facts = plan["loops"][0]
        is_new = timed.setdefault(f"{loop.name} {facts}", forced) == forced
        if forced not in (Forced(), Forced(1)) and (facts["runs_as"] != "trips" or not is_new):
            return None
        pass_us = (least_us(ikra, program, 12 if forced == Forced() else 4) - subject.start_us) / passes
    has_only_whole_trips = PASSES % facts["passes_per_trip"] == 0 and not loop.is_tested
    return Timing(
        loop=loop.name,
        is_forced=forced != Forced(),
        way=way_of(plan),
        pass_us=pass_us,
        streams=facts.get("streams", False),
        terms=facts.get("model_terms", []) if has_only_whole_trips else [],
        trip_cycles=pass_us * facts["passes_per_trip"] * MEGAHERTZ,
    )


def ways_to_force(subject: Subject) -> list[Forced]:
    if len(subject.loop.shape) == 3:
        depths, blocks, items = [2, 3, 4, 6], [128, 256, 384, 512], [2, 4, 8, 16, 32]
    else:
        depths, blocks, items = [2, 4, 6, 8, 12, 16, 24], [32, 128, 256, 512], [4, 8, 16, 32, 64]
    by_depth = [Forced(depth, block, 0, subject.kernel) for depth, block in itertools.product(depths, blocks)]
    by_patch = [Forced(0, block, count, subject.kernel) for block, count in itertools.product(blocks, items)]
    return [Forced(1), *by_depth, *by_patch]


def time_loops(path: Path) -> list[Timing]:
    with multiprocessing.Manager() as manager, multiprocessing.get_context("fork").Pool() as pool:
        timed = manager.dict()
        subjects = pool.starmap(prepare, [(path, loop) for loop in LOOPS], 1)
        jobs = [(subject, Forced()) for subject in subjects]
        jobs += [(subject, forced) for subject in subjects for forced in ways_to_force(subject)]
        return [timing for timing in pool.starmap(time_loop, [(path, timed, *job) for job in jobs], 1) if timing]
