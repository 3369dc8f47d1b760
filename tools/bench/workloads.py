"""The workloads: their targets, inputs at full size, and what PyTorch says the results should be."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch.nn.functional import pad

from peers import IKRA_SHAPE, N, black_scholes, heat2d, heat3d, jacobi, life, repeat

Arrays = dict[str, Any]
ODD = (8191, 8193)
IKRA_CELLS = math.prod(IKRA_SHAPE)


@dataclass(frozen=True)
class Workload:
    target: float  # the best peer's time over ours
    inputs: Callable[[], Arrays]
    expected: Callable[..., Arrays]
    tolerance: float = 0  # relative to the largest expected value
    may_differ: float = 0  # the share of elements that rounding may send another way
    ikra_ms: float = 0  # where there is no peer to run: the time, on an H100, of the kernels that Ikra generates
    against_one_pass: bool = False  # the peer is ourselves, with one pass in each trip through memory
    operations: float = 0  # as the spec writes them, with a multiply-add as one and an f64 operation as two
    operations_a_count: float = 0  # more, for each iteration that the output `counts` reports


def uniform(*shape: int) -> Any:
    return torch.rand(*shape, device="cuda")


def integers(high: int, count: int) -> Any:
    return torch.randint(high, (count,), device="cuda", dtype=torch.int32)


def option_prices(price: Any, strike: Any, years: Any) -> Arrays:
    call, put = black_scholes(torch, torch.erf, price.double(), strike.double(), years.double())
    return {"call": call, "put": put}


def escape_counts() -> Arrays:
    axis = 3 * torch.arange(8192, device="cuda", dtype=torch.float32) / 8192
    cy, cx = torch.meshgrid(axis - 1.5, axis - 2.2, indexing="ij")
    x, y, counts = torch.zeros_like(cx), torch.zeros_like(cx), torch.zeros_like(cx, dtype=torch.int32)
    for _ in range(256):
        live = x * x + y * y <= 4
        x, y = torch.where(live, x * x - y * y + cx, x), torch.where(live, 2 * x * y + cy, y)
        counts += live
    return {"counts": counts}


def drawdown(price: Any) -> Arrays:
    rows = price.view(-1, 1 << 14)  # cummax along one long axis would take seconds
    before = torch.cat([rows.new_zeros(1), rows.amax(1).cummax(0).values[:-1]])
    return {"worst": (torch.maximum(rows.cummax(1).values, before[:, None]) - rows).max()}


def padded_passes(step: Any, count: int) -> Any:
    return repeat(lambda x: step(pad(x, (1,) * 2 * x.dim())).to(x.dtype), count)


def ikra_indices() -> Any:
    return torch.stack(torch.meshgrid(*(torch.arange(size, device="cuda") for size in IKRA_SHAPE), indexing="ij"))


def pick(at: Any, which: Any) -> Any:
    return at.gather(0, (which % 4)[None])[0]


def scrambled(a: Any, b: Any, c: Any, d: Any, at: Any) -> Any:
    return (a % 938 + b // 97) % 97717 + pick(at, pick(at, pick(at, c))) * (d % 7) % 99


def ikra_start(at: Any) -> Any:
    return (at[0] + at[1]) % (at[3] + pick(at, at[1]) + 7)


def iterative_map() -> Arrays:
    at = ikra_indices()
    return {"y": repeat(lambda y: scrambled(y, y, y, y, at), 500)(ikra_start(at))}


def branching_map() -> Arrays:
    at = ikra_indices()
    y = at[2] % 133777
    for r in range(200):
        if r % 2:
            y = (y + at[2]) % 1337
            y = (y + at[2]) % 8888888
        else:
            y = (y + at[0]) % 11799 if r % 3 else (y + at[3]) % 77689
        y = (y + at[2]) % 6678
    return {"y": y}


def iterative_stencil() -> Arrays:
    at = ikra_indices()
    inside = (at[0] > 0) & (at[0] < IKRA_SHAPE[0] - 1) & (at[1] > 0)

    def step(y: Any) -> Any:
        return torch.where(inside, scrambled(y.roll(1, 0), y, y.roll(-1, 0), y.roll((1, 1), (0, 1)), at), 37)

    return {"y": repeat(step, 200)(ikra_start(at))}


def himeno_inputs() -> Arrays:
    grid = (129, 65, 65)
    weights = {"a": 0.1 + 0.1 * uniform(*grid, 4), "b": 0.01 * uniform(*grid, 3), "c": uniform(*grid, 3)}
    return weights | {"source": uniform(*grid), "mask": uniform(*grid)}


def himeno(a: Any, b: Any, c: Any, source: Any, mask: Any) -> Arrays:
    axes = range(3)

    def step(p: Any) -> Any:
        s = source + sum(a[..., k] * p.roll(-1, k) + c[..., k] * p.roll(1, k) for k in axes)
        for k in axes:
            across = p.roll(-1, k) - p.roll(1, k)
            s = s + b[..., k] * (across.roll(-1, (k + 1) % 3) - across.roll(1, (k + 1) % 3))
        return pad((p + 0.8 * (s * a[..., 3] - p) * mask)[1:-1, 1:-1, 1:-1], (1,) * 6)

    return {"p": repeat(step, 1000)((torch.arange(65, device="cuda") ** 2 / 64**2).expand(mask.shape))}


def gray_scott(u: Any, v: Any) -> Arrays:
    def spread(x: Any) -> Any:
        return x.roll(1, 0) + x.roll(-1, 0) + x.roll(1, 1) + x.roll(-1, 1) - 4 * x

    for _ in range(100):
        u, v = u + 0.16 * spread(u) - u * v * v + 0.035 * (1 - u), v + 0.08 * spread(v) + u * v * v - 0.1 * v
    return {"u": u, "v": v}


def wave(u: Any, before: Any) -> Arrays:
    for _ in range(100):
        p, c = pad(u, (2,) * 4), slice(2, -2)
        near, far = p[1:-3, c] + p[3:-1, c] + p[c, 1:-3] + p[c, 3:-1], p[:-4, c] + p[4:, c] + p[c, :-4] + p[c, 4:]
        u, before = 2 * u - before + 0.02 * (16 * near - far - 60 * u), u
    return {"u": u, "before": before}


def vector(*names: str) -> Callable[[], Arrays]:
    return lambda: {name: uniform(N) for name in names}


WORKLOADS = {
    "triad": Workload(0.98, vector("a", "b"), lambda a, b: {"c": a.double() + 2.5 * b.double()}, 1e-7),
    "black_scholes": Workload(
        0.98, lambda: {name: 1 + uniform(N // 4) for name in ("price", "strike", "years")}, option_prices, 1e-6
    ),
    "sum": Workload(0.95, vector("x"), lambda x: {"total": x.double().sum()}, 1e-7),
    "dot": Workload(0.98, vector("x", "y"), lambda x, y: {"dot": (x.double() * y.double()).sum()}, 1e-7),
    "mandelbrot": Workload(1.0, dict, escape_counts, may_differ=0.002, operations_a_count=10),
    "argmax": Workload(0.95, vector("x"), lambda x: {"best": (x == x.max()).nonzero()[0, 0]}),
    "column_sum": Workload(0.98, lambda: {"x": uniform(16384, 16384)}, lambda x: {"totals": x.double().sum(0)}, 1e-7),
    "softmax": Workload(0.95, lambda: {"x": uniform(65536, 4096)}, lambda x: {"y": x.double().softmax(1)}, 1e-6),
    "scan": Workload(0.95, lambda: {"x": integers(4, N)}, lambda x: {"running": x.cumsum(0)}),
    "select": Workload(0.95, vector("x"), lambda x: {"large": x[x > 0.5]}),
    "histogram": Workload(1.4, lambda: {"x": integers(256, N)}, lambda x: {"counts": torch.bincount(x)}),
    "sort": Workload(0.8, lambda: {"x": integers(2**31 - 1, N // 2)}, lambda x: {"sorted": x.sort().values}),
    "drawdown": Workload(3.5, lambda: {"price": uniform(N) + torch.linspace(0, 9, N, device="cuda")}, drawdown),
    "heat2d": Workload(
        5,
        lambda: {"u": uniform(8192, 8192)},
        lambda u: {"u": padded_passes(heat2d, 200)(u)},
        1e-5,
        operations=5 * 8192**2 * 200,
    ),
    "heat3d": Workload(
        1.6,
        lambda: {"u": uniform(512, 512, 512)},
        lambda u: {"u": padded_passes(heat3d, 50)(u)},
        1e-5,
        operations=7 * 512**3 * 50,
    ),
    "life": Workload(
        4,
        lambda: {"cell": (uniform(8192, 8192) < 0.3).byte()},
        lambda cell: {"cell": padded_passes(life, 200)(cell)},
        operations=13 * 8192**2 * 200,
    ),
    "jacobi": Workload(
        8,
        lambda: {"f": uniform(512, 512)},
        lambda f: {"u": padded_passes(lambda p: jacobi(p, f), 2000)(0 * f)},
        1e-5,
        operations=8 * 512**2 * 2000,
    ),
    "iterative_map": Workload(1.5, dict, iterative_map, operations=11 * IKRA_CELLS * 500),
    "branching_map": Workload(3, dict, branching_map, ikra_ms=9.13, operations=5 * IKRA_CELLS * 200),
    "iterative_stencil": Workload(2, dict, iterative_stencil, ikra_ms=23.37, operations=11 * IKRA_CELLS * 200),
    "himeno": Workload(2, himeno_inputs, himeno, 1e-5, ikra_ms=27.48, operations=21 * 127 * 63**2 * 1000),
    "gray_scott": Workload(
        2,
        lambda: {"u": uniform(*ODD), "v": 0.25 * uniform(*ODD)},
        gray_scott,
        1e-4,
        against_one_pass=True,
        operations=17 * math.prod(ODD) * 100,
    ),
    "wave": Workload(
        2,
        lambda: {name: uniform(*ODD).double() for name in ("u", "before")},
        wave,
        1e-12,
        against_one_pass=True,
        operations=2 * 10 * math.prod(ODD) * 100,
    ),
}
