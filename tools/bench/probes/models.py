"""What each spec should give, in NumPy."""

import itertools

import numpy as np

from catalog import Array

Outputs = list[Array]
Taps = dict[tuple[int, ...], float]

STAR = [(-1, 0, 0), (0, -1, 0), (0, 0, -1), (0, 0, 0), (0, 0, 1), (0, 1, 0), (1, 0, 0)]
STAR_TAPS: Taps = {offset: round((100 + k) / 840, 5) for k, offset in enumerate(STAR)}
BOX_TAPS: Taps = {
    offset: round((100 + k) / 3240, 5) for k, offset in enumerate(itertools.product((-1, 0, 1), repeat=3))
}
SOURCES = 64


def row_update(n: int, steps: int) -> Outputs:
    a = np.ones((n, n))
    for t in range(steps):
        a[t + 1] = 0.5 * (a[t] + np.roll(a[t], -1)) + 1
    return [a]


def sides(u: Array) -> Array:
    p = np.pad(u, 1)
    return p[:-2, 1:-1] + p[2:, 1:-1] + p[1:-1, :-2] + p[1:-1, 2:]


def wave_step(u: Array, old: Array) -> Outputs:
    return [2 * u - old + 0.2 * (sides(u) - 4 * u), u]


def wave2d_sources(n: int, steps: int) -> Outputs:
    u, old = np.zeros((2, n, n))
    k = np.arange(SOURCES)
    for t in range(steps):
        u, old = wave_step(u, old)
        u[9 + k, (k + 1) * n // (SOURCES + 2)] += np.sin(0.1 * t + k)
    return [u]


def wave2d_receiver(n: int, steps: int) -> Outputs:
    u, old = np.zeros((2, n, n))
    trace = []
    for t in range(steps):
        u, old = wave_step(u, old)
        u[9, n // 2] += np.sin(0.1 * t)
        trace.append(u[20, n // 2])
    return [u, np.array(trace)]


def jacobi_large(f: Array, passes: int, tolerance: float) -> Outputs:
    u = np.zeros(f.shape)
    change = np.inf
    done = 0
    while done < passes and change >= tolerance:
        v = 0.25 * (sides(u) + f)
        u, change, done = v, abs(v - u).max(), done + 1
    return [u, np.array(done)]


def weighted_passes(u: Array, taps: Taps, passes: int) -> Outputs:
    inside = (slice(1, -1),) * 3
    u = u.copy()
    for _ in range(passes):
        total: Array = sum(weight * np.roll(u, np.negative(offset), (0, 1, 2)) for offset, weight in taps.items())
        u[inside] = total[inside]
    return [u]


def star3d(u: Array, passes: int) -> Outputs:
    return weighted_passes(u, STAR_TAPS, passes)


def box3d(u: Array, passes: int) -> Outputs:
    return weighted_passes(u, BOX_TAPS, passes)


def product_f32(a: Array, b: Array) -> Outputs:
    return [a.astype(float) @ b]


product_f16 = product_f64 = product_f32


def min_plus(a: Array, b: Array) -> Outputs:
    return [(a[:, :, None] + b).min(1)]


def argmax_u8(x: Array) -> Outputs:
    return [x.argmax()]
