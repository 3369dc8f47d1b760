"""JAX, PyTorch and CuPy behind one face, so that a peer is written once for all that suit it."""

import functools
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from catalog import Array, Program, Values

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
os.environ.setdefault("TORCHINDUCTOR_COMPILE_THREADS", "1")  # programs are compiled side by side instead

Function = Callable[..., Any]


class Framework:
    """Runs each operation as it comes."""

    kind: str
    xp: Any  # its counterpart of NumPy

    def begin(self, has_doubles: bool) -> None:
        """Makes ready for another program."""

    def array(self, x: Array) -> Array:
        return self.xp.asarray(x)

    def host(self, x: Array) -> Array:
        return np.asarray(x)

    def wait(self, results: Any) -> None:
        raise NotImplementedError

    def arange(self, count: int) -> Array:
        return self.xp.arange(count)

    def pad(self, x: Array, width: int) -> Array:
        return self.xp.pad(x, width)

    def cast(self, x: Array, kind: str) -> Array:
        return x.astype(kind)

    def put(self, x: Array, place: Any, value: Array) -> Array:
        """A copy with that part replaced."""
        x = x.copy()
        x[place] = value
        return x

    def totals(self, bins: int, places: Array, values: Array) -> Array:
        return self.xp.bincount(places, values, bins).astype(values.dtype, copy=False)

    def compile_pass(self, function: Function) -> Function:
        return function

    def compile_whole(self, function: Function, has_loops: bool) -> Function:
        return function

    def record(self, work: Callable[[], Any]) -> Callable[[], Any]:
        """The quickest way to repeat work that has run once."""
        return work

    def loop(self, count: int, body: Function, state: Any) -> Any:
        for counter in range(count):
            state = body(counter, state)
        return state

    def repeat(self, count: int, body: Function, state: Any) -> Any:
        compiled = self.compile_pass(body)
        return self.loop(count, lambda _, state: compiled(state), state)

    def repeat_while(self, holds: Function, body: Function, state: Any) -> Any:
        while holds(state):
            state = body(state)
        return state

    def scan(self, body: Function, state: Any, rows: Array) -> Any:
        """The last state, and what `body` gave beside the state for each row."""
        results = []
        for row in rows:
            state, result = body(state, row)
            results.append(result)
        return state, self.xp.stack(results)

    def grid(self, *shape: int) -> list[Array]:
        """The index along each axis, shaped to broadcast."""
        return [self.arange(size).reshape([-1] + [1] * (len(shape) - 1 - axis)) for axis, size in enumerate(shape)]

    def around(self, u: Array, reach: int = 1) -> Function:
        """A function from offsets to the array so shifted, with zeros outside."""
        return shifts_of(self.pad(u, reach), reach)

    def interior(self, u: Array) -> Array:
        mask = True
        for index, size in zip(self.grid(*u.shape), u.shape, strict=True):
            mask = (index > 0) & (index < size - 1) & mask
        return mask


def shifts_of(padded: Array, reach: int) -> Function:
    def shifted(*offsets: int) -> Array:
        return padded[tuple(slice(reach + d, n - reach + d) for d, n in zip(offsets, padded.shape, strict=True))]

    return shifted


class NumPy(Framework):
    """It is never timed: a peer that runs in it is its program's model."""

    kind = "numpy"
    xp = np


class Jax(Framework):
    """With `unrolled`, loops are unrolled further, and recurrences are solved by associative scans."""

    kind = "jax"

    def __init__(self, unrolled: bool = False) -> None:
        import jax

        jax.config.update("jax_default_matmul_precision", "highest")
        self.jax = jax
        self.xp = jax.numpy
        self.lax = jax.lax
        self.unrolled = unrolled
        self.unroll = 10 if unrolled else 2  # which spares XLA a copy of the state in each pass

    def begin(self, has_doubles: bool) -> None:
        self.jax.config.update("jax_enable_x64", has_doubles)

    def wait(self, results: Any) -> None:
        self.jax.block_until_ready(results)

    def compile_whole(self, function: Function, has_loops: bool) -> Function:
        compiled: Function = self.jax.jit(function)
        return compiled

    def loop(self, count: int, body: Function, state: Any) -> Any:
        return self.lax.fori_loop(0, count, body, state, unroll=self.unroll)

    def repeat_while(self, holds: Function, body: Function, state: Any) -> Any:
        return self.lax.while_loop(holds, body, state)

    def scan(self, body: Function, state: Any, rows: Array) -> Any:
        return self.lax.scan(body, state, rows, unroll=self.unroll)

    def put(self, x: Array, place: Any, value: Array) -> Array:
        return x.at[place].set(value)

    def totals(self, bins: int, places: Array, values: Array) -> Array:
        return self.xp.zeros(bins, values.dtype).at[places].add(values)

    def recur(self, slope: Array, offset: Array, reverse: bool = False) -> Array:
        """y[i] = slope[i] y[i - 1] + offset[i] along the first axis, from zero."""
        lines = self.xp.broadcast_to(slope, offset.shape), offset
        if self.unrolled:
            return self.lax.associative_scan(lambda f, g: (f[0] * g[0], f[1] * g[0] + g[1]), lines, reverse)[1]
        return self.lax.scan(lambda y, f: (f[0] * y + f[1],) * 2, 0 * offset[0], lines, reverse=reverse, unroll=8)[1]


class Torch(Framework):
    """With `compiled`, it is torch.compile, replayed as a CUDA graph."""

    kind = "torch"

    def __init__(self, compiled: bool = False) -> None:
        import torch

        torch.backends.cuda.matmul.allow_tf32 = False
        torch.backends.cudnn.allow_tf32 = False
        torch.backends.cudnn.benchmark = True
        if compiled:
            import torch._dynamo

            torch._dynamo.config.recompile_limit = 256  # it counts all partial functions as one
        self.xp = torch
        self.nn = torch.nn.functional
        self.compiled = compiled
        self.device = "cuda" if torch.cuda.is_available() else "cpu"

    def begin(self, has_doubles: bool) -> None:
        self.xp.set_default_dtype(self.xp.float64 if has_doubles else self.xp.float32)

    def array(self, x: Array) -> Array:
        return self.xp.as_tensor(x.astype(np.int32) if x.dtype == np.uint32 else x, device=self.device)

    def host(self, x: Array) -> Array:
        return x.cpu().numpy()

    def wait(self, results: Any) -> None:
        if self.device == "cuda":
            self.xp.cuda.synchronize()

    def arange(self, count: int) -> Array:
        return self.xp.arange(count, device=self.device)

    def pad(self, x: Array, width: int) -> Array:
        return self.nn.pad(x, (width,) * 2 * x.ndim)

    def cast(self, x: Array, kind: str) -> Array:
        return x.to(getattr(self.xp, kind))

    def totals(self, bins: int, places: Array, values: Array) -> Array:
        return values.new_zeros(bins).index_add_(0, places, values)

    def compile_pass(self, function: Function) -> Function:
        compiled: Function = self.xp.compile(function, dynamic=False) if self.compiled else function
        return compiled

    def compile_whole(self, function: Function, has_loops: bool) -> Function:
        return function if has_loops else self.compile_pass(function)

    def record(self, work: Callable[[], Any]) -> Callable[[], Any]:
        if not self.compiled or self.device != "cuda":
            return work
        graph = self.xp.cuda.CUDAGraph()
        with self.xp.cuda.graph(graph):
            work()
        replay: Callable[[], Any] = graph.replay
        return replay


class CuPy(Framework):
    """The CUDA libraries where there is one for the work, and otherwise plain kernels written by hand."""

    kind = "cupy"

    def __init__(self) -> None:
        import cupy

        self.xp = cupy

    def host(self, x: Array) -> Array:
        return self.xp.asnumpy(x)

    def wait(self, results: Any) -> None:
        self.xp.cuda.Device().synchronize()

    def kernels(self, source: Path, *names: str, **constants: int) -> Values:
        options = tuple(f"-D{name}={value}" for name, value in constants.items())
        module = self.xp.RawModule(code=source.read_text(), options=options)
        return {name: module.get_function(name) for name in names}

    def sparse(self, values: Array, columns: Array, starts: Array, shape: tuple[int, int]) -> Any:
        from cupyx.scipy.sparse import csr_matrix

        return csr_matrix((values, columns, starts), shape)


FRAMEWORKS: dict[str, Callable[[], Framework]] = {
    "cupy": CuPy,
    "torch": Torch,
    "jax": Jax,
    "unrolled": functools.partial(Jax, unrolled=True),
    "compile": functools.partial(Torch, compiled=True),
}


@dataclass(frozen=True)
class Peer:
    function: Function  # takes the framework as `on`
    prepare: Function | None  # gives more values, in the form that the peer likes, and is not timed
    has_loops: bool  # so that torch.compile takes only a pass


PEERS: dict[str, dict[str, Peer]] = {}  # by program, and then by framework


def peer(
    frameworks: str, of: str = "", prepare: Function | None = None, has_loops: bool = False
) -> Callable[[Function], Function]:
    """Makes a function the peer, in each of the frameworks, of the program `of`, or else of the one of its name."""

    def register(function: Function) -> Function:
        known = PEERS.setdefault(of or function.__name__, {})
        known.update(dict.fromkeys(frameworks.split(), Peer(function, prepare, has_loops)))
        return function

    return register


def peers_of(program: Program) -> dict[str, Peer]:
    program.module("peers")
    if program.has_module("portable"):
        program.module("portable")
    return PEERS[program.name]
