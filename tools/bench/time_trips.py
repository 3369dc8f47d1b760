"""Times the loops of stencil_loops.py in many tilings. Processes compile side by side, and take turns on the GPU."""

import ctypes
import functools
import itertools
import json
import multiprocessing
import tempfile
import time
from collections.abc import MutableMapping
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
    kernel: str
    streams: bool
    terms: list[float]
    trip_cycles: float


@functools.cache
def open_library(path: Path) -> Library:
    return Library(path)


def context_for(ikra: Library, forced: Forced) -> ctypes.c_void_p:
    sizes = {name: size for name, size in (("block", forced.block), ("items", forced.items)) if size}
    with tempfile.NamedTemporaryFile("w", suffix=".json") as file:
        json.dump({"ikra_sizes": 1, "entries": [{"kernel": forced.kernel, **sizes}] if sizes else []}, file)
        file.flush()
        return ikra.make("context_new", options(ContextOptions, sizes_file=file.name.encode(), no_cache=True))


def least_us(ikra: Library, run: ctypes.c_void_p, passes: int, repeats: int) -> float:
    ikra.call("run_set_int", run, b"passes", ctypes.c_int64(passes))
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        ikra.call("run_execute", run)
        times.append(time.perf_counter() - start)
    return 1e6 * min(times)


def way_of(plan: dict[str, Any]) -> str:
    loop = plan["loops"][0]
    if loop["runs_as"] != "trips":
        return str(loop["runs_as"])
    block = next(kernel["block"] for kernel in plan["kernels"] if kernel["name"] == loop["kernel"])
    tile = " x ".join(map(str, loop["tile"][loop["streams"] :]))
    return f"{loop['passes_per_trip']} deep, {'streams' if loop['streams'] else 'tiles'} of {tile}, block {block}"


def time_run(ikra: Library, program: ctypes.c_void_p, passes: int, left_over: int) -> float:
    """Of one pass. What the loop starts from, and the passes that are left over, are timed apart."""
    run = ikra.make("run_new", program)
    with GPU:
        pass_us = (least_us(ikra, run, passes + left_over, 3) - least_us(ikra, run, left_over, 1)) / passes
    ikra.library.ikra_run_free(run)
    return pass_us


def time_loop(path: Path, timed: MutableMapping[str, Forced], loop: Loop, forced: Forced) -> Timing | None:
    """None if the options give no trips, or a tiling that is among the `timed`."""
    ikra = open_library(path)
    left_over = int("until" in loop.keys)  # the last pass
    context = context_for(ikra, forced)
    builder = ikra.make("builder_parse", b"loop", loop.spec(PASSES + left_over).encode())
    program = ikra.make("program_compile", context, builder, options(ProgramOptions, passes_per_trip=forced.passes))
    text = ctypes.c_char_p()
    ikra.call("program_describe", program, DESCRIBE_PLAN_JSON, ctypes.byref(text))
    plan = json.loads(text.value or "")
    facts = plan["loops"][0]
    timing = None
    is_new = timed.setdefault(f"{loop.name} {facts}", forced) == forced
    if forced in (Forced(), Forced(1)) or (facts["runs_as"] == "trips" and is_new):
        pass_us = time_run(ikra, program, PASSES, left_over)
        is_even = PASSES % facts["passes_per_trip"] == 0
        timing = Timing(
            loop.name,
            forced != Forced(),
            way_of(plan),
            pass_us,
            facts["kernel"],
            facts.get("streams", False),
            facts.get("model_terms", []) if is_even else [],
            pass_us * facts["passes_per_trip"] * MEGAHERTZ,
        )
    for kind, handle in (("program", program), ("builder", builder), ("context", context)):
        getattr(ikra.library, f"ikra_{kind}_free")(handle)
    return timing


def ways_to_force(loop: Loop, kernel: str) -> list[Forced]:
    if len(loop.shape) == 3:
        depths, blocks, items = [2, 3, 4, 6], [128, 256, 384, 512], [2, 4, 8, 16, 32]
    else:
        depths, blocks, items = [2, 4, 6, 8, 12, 16, 24], [32, 128, 256, 512], [4, 8, 16, 32, 64]
    by_depth = [Forced(depth, block, 0, kernel) for depth, block in itertools.product(depths, blocks)]
    by_patch = [Forced(0, block, count, kernel) for block, count in itertools.product(blocks, items)]
    return [Forced(1), *by_depth, *by_patch]


def time_loops(path: Path) -> list[Timing]:
    with multiprocessing.Manager() as manager, multiprocessing.get_context("fork").Pool() as pool:
        timed = manager.dict()
        first = pool.starmap(time_loop, [(path, timed, loop, forced) for loop in LOOPS for forced in (Forced(), Forced(2))], 1)
        kernels = {timing.loop: timing.kernel for timing in first if timing and timing.way[0].isdigit()}
        jobs = [(path, timed, loop, forced) for loop in LOOPS for forced in ways_to_force(loop, kernels.get(loop.name, ""))]
        return [timing for timing in first + pool.starmap(time_loop, jobs, 1) if timing]
