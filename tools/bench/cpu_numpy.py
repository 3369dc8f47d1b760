"""The workloads in NumPy. Each takes its inputs and sizes by name, and returns its outputs in the spec's order."""

from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np


def triad(a: Any, b: Any, **_: int) -> list[Any]:
    return [a + 2.5 * b]


def normal_cdf(d: Any) -> Any:
    """NumPy has no erf, so this is formula 7.1.26 of Abramowitz and Stegun, whose error is below 1.5e-7."""
    x = np.abs(d) * 0.5**0.5
    t = 1 / (1 + 0.3275911 * x)
    series = t * (0.254829592 + t * (-0.284496736 + t * (1.421413741 + t * (-1.453152027 + t * 1.061405429))))
    return 0.5 + 0.5 * np.copysign(1 - series * np.exp(-x * x), d)


def black_scholes(price: Any, strike: Any, years: Any, **_: int) -> list[Any]:
    rate, vol = 0.02, 0.3
    spread = vol * np.sqrt(years)
    d1 = (np.log(price / strike) + (rate + 0.5 * vol * vol) * years) / spread
    n1, n2, present = normal_cdf(d1), normal_cdf(d1 - spread), strike * np.exp(-rate * years)
    return [price * n1 - present * n2, present * (1 - n2) - price * (1 - n1)]


def mandelbrot(n: int, limit: int) -> list[Any]:
    axis = 3 * np.arange(n, dtype=np.float32) / n
    c = ((axis - 2.2)[None, :] + 1j * (axis - 1.5)[:, None]).astype(np.complex64).ravel()
    z, live = np.zeros_like(c), np.arange(n * n)
    counts: Any = np.full(n * n, limit, np.int32)
    for count in range(1, limit):
        z *= z
        z += c
        stays = z.real * z.real + z.imag * z.imag <= 4
        counts[live[~stays]] = count
        z, c, live = z[stays], c[stays], live[stays]
    return [counts.reshape(n, n)]


def total(x: Any, **_: int) -> list[Any]:
    return [x.sum()]


def dot(x: Any, y: Any, **_: int) -> list[Any]:
    return [x @ y]


def argmax(x: Any, **_: int) -> list[Any]:
    return [x.argmax()]


def column_sum(x: Any, **_: int) -> list[Any]:
    return [x.sum(0, dtype=np.float64).astype(np.float32)]  # along this axis, a sum in float32 would drift


def softmax(x: Any, **_: int) -> list[Any]:
    y = x - x.max(1, keepdims=True)
    np.exp(y, out=y)
    y /= y.sum(1, keepdims=True)
    return [y]


def scan(x: Any, **_: int) -> list[Any]:
    return [x.cumsum(dtype=np.int32)]


def select(x: Any, **_: int) -> list[Any]:
    return [x.compress(x > 0.5)]


def histogram(x: Any, **_: int) -> list[Any]:
    return [np.bincount(x, minlength=256)]


def sort(x: Any, **_: int) -> list[Any]:
    return [np.sort(x)]


def drawdown(price: Any, **_: int) -> list[Any]:
    return [(np.maximum.accumulate(price) - price).max()]


def shifted(padded: Any, *steps: int) -> Any:
    """The neighbours of the cells that are not on the rim."""
    return padded[tuple(slice(1 + step, size - 1 + step) for step, size in zip(steps, padded.shape, strict=True))]


def padded_passes(u: Any, passes: int, step: Callable[[Callable[..., Any]], Any]) -> list[Any]:
    padded = np.pad(u, 1)
    inside = shifted(padded, *[0] * u.ndim)
    for _ in range(passes):
        inside[...] = step(lambda *steps: shifted(padded, *steps))
    return [inside]


def heat2d(u: Any, passes: int, **_: int) -> list[Any]:
    return padded_passes(u, passes, lambda at: 0.2 * (at(0, 0) + at(-1, 0) + at(1, 0) + at(0, -1) + at(0, 1)))


def heat3d(u: Any, passes: int, **_: int) -> list[Any]:
    def step(at: Callable[..., Any]) -> Any:
        sides = at(-1, 0, 0) + at(1, 0, 0) + at(0, -1, 0) + at(0, 1, 0) + at(0, 0, -1) + at(0, 0, 1)
        return 0.4 * at(0, 0, 0) + 0.1 * sides

    return padded_passes(u, passes, step)


def life(cell: Any, passes: int, **_: int) -> list[Any]:
    def step(at: Callable[..., Any]) -> Any:
        box = np.zeros_like(cell)
        for steps in product((-1, 0, 1), repeat=2):
            box += at(*steps)
        return (box == 3) | ((box == 4) & (at(0, 0) == 1))

    return padded_passes(cell, passes, step)


def jacobi(f: Any, n: int, passes: int) -> list[Any]:
    p: Any = np.zeros((n + 2, n + 2), np.float32)
    u = shifted(p, 0, 0)
    for _ in range(passes):
        v = 0.25 * (shifted(p, -1, 0) + shifted(p, 1, 0) + shifted(p, 0, -1) + shifted(p, 0, 1) + f)
        change = np.abs(v - u).max()
        u[...] = v
        if change < 1e-9:
            break
    return [u]


def ikra_indices(side: int) -> list[Any]:
    return list(np.indices((20, side, side, 2), np.int32, sparse=True))


def pick(at: list[Any], which: Any) -> Any:
    return np.choose(which & 3, at)


def scrambled(a: Any, b: Any, c: Any, d: Any, at: list[Any]) -> Any:
    return (a % 938 + b // 97) % 97717 + pick(at, pick(at, pick(at, c))) * (d % 7) % 99


def ikra_start(at: list[Any]) -> Any:
    return (at[0] + at[1]) % (at[3] + pick(at, at[1]) + 7)


def iterative_map(side: int, passes: int) -> list[Any]:
    at = ikra_indices(side)
    y = ikra_start(at)
    for _ in range(passes):
        y = scrambled(y, y, y, y, at)
    return [y]


def branching_map(side: int, passes: int) -> list[Any]:
    at = ikra_indices(side)
    y = np.broadcast_to(at[2] % 133777, (20, side, side, 2))
    for r in range(passes):
        if r % 2:
            y = ((y + at[2]) % 1337 + at[2]) % 8888888
        elif r % 3:
            y = (y + at[0]) % 11799
        else:
            y = (y + at[3]) % 77689
        y = (y + at[2]) % 6678
    return [y]


def iterative_stencil(side: int, passes: int) -> list[Any]:
    at = ikra_indices(side)
    y, inside = ikra_start(at), [at[0][1:-1], at[1][:, 1:], at[2], at[3]]
    for _ in range(passes):
        y[1:-1, 1:] = scrambled(y[:-2, 1:], y[1:-1, 1:], y[2:, 1:], y[:-2, :-1], inside)
        y[0] = y[-1] = y[:, 0] = 37
    return [y]


def himeno(a: Any, b: Any, c: Any, source: Any, mask: Any, nk: int, passes: int, **_: int) -> list[Any]:
    p = np.broadcast_to(np.arange(nk, dtype=np.float32) ** 2 / (nk - 1) ** 2, mask.shape).copy()
    a, b, c, source, mask = (x[1:-1, 1:-1, 1:-1] for x in (a, b, c, source, mask))

    def at(*steps: int) -> Any:
        return shifted(p, *steps)

    for _pass in range(passes):
        s = a[..., 0] * at(1, 0, 0) + a[..., 1] * at(0, 1, 0) + a[..., 2] * at(0, 0, 1)
        s += b[..., 0] * (at(1, 1, 0) - at(1, -1, 0) - at(-1, 1, 0) + at(-1, -1, 0))
        s += b[..., 1] * (at(0, 1, 1) - at(0, -1, 1) - at(0, 1, -1) + at(0, -1, -1))
        s += b[..., 2] * (at(1, 0, 1) - at(-1, 0, 1) - at(1, 0, -1) + at(-1, 0, -1))
        s += c[..., 0] * at(-1, 0, 0) + c[..., 1] * at(0, -1, 0) + c[..., 2] * at(0, 0, -1) + source
        at(0, 0, 0)[...] += 0.8 * (s * a[..., 3] - at(0, 0, 0)) * mask
        p[[0, -1]] = p[:, [0, -1]] = p[:, :, [0, -1]] = 0
    return [p]


def smith_waterman(read: Any, ref: Any, pairs: int, m: int, n: int) -> list[Any]:
    h: Any = np.zeros((m, pairs), np.int32)
    e: Any = np.zeros((m, pairs), np.int32)
    best: Any = np.zeros(pairs, np.int32)
    for j in range(n):
        e = np.maximum(e - 2, h - 5)
        paired = np.where(ref[:, j] == read.T, np.int32(2), np.int32(-3))
        paired[1:] += h[:-1]
        h = np.maximum(paired, e).clip(0)
        f: Any = np.zeros(pairs, np.int32)
        for i in range(1, m):
            f = np.maximum(f - 2, h[i - 1] - 5)
            h[i] = np.maximum(h[i], f)
        best = np.maximum(best, h.max(0))
    return [best]
