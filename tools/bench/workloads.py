"""The workloads: their targets, inputs at full size, and what PyTorch says the results should be."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch

from peers import N, black_scholes

Arrays = dict[str, Any]


@dataclass(frozen=True)
class Workload:
    target: float  # the best peer's time over ours
    inputs: Callable[[], Arrays]
    expected: Callable[..., Arrays]
    tolerance: float = 0  # relative to the largest expected value
    may_differ: float = 0  # the share of elements that rounding may send another way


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


def vector(*names: str) -> Callable[[], Arrays]:
    return lambda: {name: uniform(N) for name in names}


WORKLOADS = {
    "triad": Workload(0.98, vector("a", "b"), lambda a, b: {"c": a.double() + 2.5 * b.double()}, 1e-7),
    "black_scholes": Workload(
        0.98, lambda: {name: 1 + uniform(N // 4) for name in ("price", "strike", "years")}, option_prices, 1e-6
    ),
    "sum": Workload(0.95, vector("x"), lambda x: {"total": x.double().sum()}, 1e-7),
    "dot": Workload(0.98, vector("x", "y"), lambda x, y: {"dot": (x.double() * y.double()).sum()}, 1e-7),
    "mandelbrot": Workload(1.0, dict, escape_counts, may_differ=0.002),
    "argmax": Workload(0.95, vector("x"), lambda x: {"best": (x == x.max()).nonzero()[0, 0]}),
    "column_sum": Workload(0.98, lambda: {"x": uniform(16384, 16384)}, lambda x: {"totals": x.double().sum(0)}, 1e-7),
    "softmax": Workload(0.95, lambda: {"x": uniform(65536, 4096)}, lambda x: {"y": x.double().softmax(1)}, 1e-6),
    "scan": Workload(0.95, lambda: {"x": integers(4, N)}, lambda x: {"running": x.cumsum(0)}),
    "select": Workload(0.95, vector("x"), lambda x: {"large": x[x > 0.5]}),
    "histogram": Workload(1.4, lambda: {"x": integers(256, N)}, lambda x: {"counts": torch.bincount(x)}),
    "sort": Workload(0.8, lambda: {"x": integers(2**31 - 1, N // 2)}, lambda x: {"sorted": x.sort().values}),
    "drawdown": Workload(3.5, lambda: {"price": uniform(N) + torch.linspace(0, 9, N, device="cuda")}, drawdown),
}
