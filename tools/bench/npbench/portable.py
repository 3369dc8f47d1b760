"""Peers that are written once for NumPy, JAX and PyTorch. In NumPy they are their programs' models."""

import binascii
import math
from typing import Any

import numpy as np

from catalog import Array
from frameworks import Function, Jax, peer
from npbench.peers import convolve, gemm, lu, shifted

Outputs = list[Array]


@peer("numpy jax")
def adi(on: Any, start: Array, tsteps: int, n: int) -> Outputs:
    """The matrix of each direction is the same for all lines and steps, so its inverse is made once."""
    a = -n * n / tsteps
    i, j = on.grid(n - 2, n - 2)
    ends = (i == 0) | (i == n - 3)

    def solver(side: float, across: float) -> Function:
        inverse = on.xp.linalg.inv((1 - 2 * side) * (i == j) + side * (abs(i - j) == 1))
        return lambda u: inverse @ ((1 + 2 * across) * u[:, 1:-1] - across * (u[:, :-2] + u[:, 2:]) - side * ends)

    down, along = solver(a, a / 2), solver(a / 2, a)

    def widened(x: Array) -> Array:
        return on.xp.pad(x.T, [(0, 0), (1, 1)], constant_values=1)

    inner = on.repeat(tsteps, lambda u: widened(along(widened(down(u)))), start[1:-1])
    return [on.xp.concatenate([start[:1], inner, start[-1:]])]


@peer("numpy jax compile")
def arc_distance(on: Any, lat1: Array, lon1: Array, lat2: Array, lon2: Array) -> Outputs:
    xp = on.xp
    h = xp.sin((lat2 - lat1) / 2) ** 2 + xp.cos(lat1) * xp.cos(lat2) * xp.sin((lon2 - lon1) / 2) ** 2
    return [2 * xp.arctan2(xp.sqrt(h), xp.sqrt(1 - h))]


@peer("numpy jax torch cupy")
def azimint_hist(on: Any, x: Array, radius: Array, npt: int) -> Outputs:
    low, high = radius.min(), radius.max()
    ring = on.cast((radius - low) / (high - low) * npt, "int32").clip(0, npt - 1)
    return [on.totals(npt, ring, x) / on.totals(npt, ring, on.xp.ones_like(x))]


@peer("numpy jax torch")
def bicg(a: Array, p: Array, r: Array) -> Outputs:
    return [r @ a, a @ p]


@peer("numpy jax unrolled")
def channel_flow(on: Any, ny: int, nx: int, nit: int, rho: float, nu: float, force: float) -> Outputs:
    xp = on.xp
    dx, dy = 2 / (nx - 1), 2 / (ny - 1)
    dt = 0.1 / ((nx - 1) * (ny - 1))
    walls = [(1, 1), (0, 0)]

    def star(f: Array) -> Outputs:
        return [f[1:-1], xp.roll(f[1:-1], 1, 1), xp.roll(f[1:-1], -1, 1), f[:-2], f[2:]]

    def slopes(f: Array) -> Outputs:
        _, west, east, south, north = star(f)
        return [(east - west) / (2 * dx), (north - south) / (2 * dy)]

    def relaxed(p: Array, b: Array) -> Array:
        _, west, east, south, north = star(p)
        return xp.pad(((east + west) / dx**2 + (north + south) / dy**2 - b) / (2 / dx**2 + 2 / dy**2), walls, "edge")

    def moved(f: Array, u: Array, v: Array, push: Array) -> Array:
        c, west, east, south, north = star(f)
        spread = (east - 2 * c + west) / dx**2 + (north - 2 * c + south) / dy**2
        return xp.pad(c + dt * (nu * spread - u[1:-1] * (c - west) / dx - v[1:-1] * (c - south) / dy + push), walls)

    def step(state: Any) -> Any:
        _, count, u, v, p = state
        (ux, uy), (vx, vy) = slopes(u), slopes(v)
        b = rho * ((ux + vy) / dt - ux * ux - 2 * uy * vx - vy * vy)
        p = on.repeat(nit, lambda p: relaxed(p, b), p)
        px, py = slopes(p)
        later = moved(u, u, v, force - px / rho)
        return 1 - u.sum() / later.sum(), count + 1, later, moved(v, u, v, -py / rho), p

    zeros = xp.zeros((ny, nx))
    _, count, u, _, p = on.repeat_while(lambda state: state[0] > 0.001, step, (1.0, 0, zeros, zeros, zeros + 1))
    return [u, p, count]


@peer("numpy jax compile")
def compute(x: Array, y: Array, a: int, b: int, c: int) -> Outputs:
    return [x.clip(2, 10) * a + y * b + c]


@peer("numpy jax torch")
def correlation(on: Any, x: Array, n: int, m: int) -> Outputs:
    x = x - x.mean(0)
    spread = on.xp.sqrt((x * x).mean(0))
    z = x / (math.sqrt(n) * on.xp.where(spread <= 0.1, 1.0, spread))
    i, j = on.grid(m, m)
    return [on.xp.where(i == j, 1.0, z.T @ z)]


@peer("numpy", of="crc16")
def crc_by_the_library(message: Array) -> Outputs:
    """Python's routine takes the bits of each byte, and gives those of the sum, in the other order."""
    crc = binascii.crc_hqx(np.packbits(np.unpackbits(message), bitorder="little").tobytes(), 0xFFFF)
    return [np.array(int(f"{crc ^ 0xFFFF:016b}"[::-1], 2), np.uint16).byteswap()]


@peer("jax unrolled")
def crc16(on: Jax, message: Array, n: int) -> Outputs:
    def take(k: Array, crc: Array) -> Array:
        crc ^= message[k]
        for _ in range(8):
            crc = crc >> 1 ^ 0x8408 * (crc & 1)
        return crc

    crc = on.loop(n, take, on.xp.int32(0xFFFF)) ^ 0xFFFF
    return [(crc << 8 | crc >> 8) & 0xFFFF]


@peer("numpy jax unrolled")
def deriche(on: Any, image: Array, alpha: float) -> Outputs:
    e = math.exp(-alpha)
    k = (1 - e) ** 2 / (1 + alpha * e - math.exp(2 * alpha))

    def step(state: Any, x: Array) -> Any:
        y = x + 2**-alpha * state[0] - e * e * state[1]
        return (y, state[0]), y

    def smoothed(x: Array) -> Array:
        """Down the columns. The two directions run side by side."""
        padded = on.xp.pad(x, [(1, 2), (0, 0)])
        ahead = k * x + k * e * (alpha - 1) * padded[:-3]
        behind = k * e * (alpha + 1) * padded[2:-1] - k * e * e * padded[3:]
        both = on.xp.stack([ahead, behind[::-1]], 1)
        y = on.scan(step, (0 * both[0],) * 2, both)[1]
        return y[:, 0] + y[::-1, 1]

    return [smoothed(smoothed(image.T).T)]


@peer("numpy jax compile", has_loops=True)
def fdtd_2d(on: Any, ex: Array, ey: Array, hz: Array, drive: Array, tmax: int, nx: int, ny: int) -> Outputs:
    def step(ex: Array, ey: Array, hz: Array, edge: Array) -> Any:
        i, j = on.grid(nx, ny)
        at = on.around(hz)
        ey = on.xp.where(i > 0, ey - 0.5 * (hz - at(-1, 0)), edge)
        ex = on.xp.where(j > 0, ex - 0.5 * (hz - at(0, -1)), ex)
        curl = on.around(ex)(0, 1) - ex + on.around(ey)(1, 0) - ey
        return ex, ey, on.xp.where((i < nx - 1) & (j < ny - 1), hz - 0.7 * curl, hz)

    compiled = on.compile_pass(step)
    return list(on.loop(tmax, lambda t, state: compiled(*state, drive[t]), (ex, ey, hz)))


@peer("numpy jax compile")
def gemver(a: Array, u: Array, v: Array, y: Array, z: Array, alpha: float, beta: float) -> Outputs:
    b = a + u[0][:, None] * v[0] + u[1][:, None] * v[1]
    x = beta * (y @ b) + z
    return [b, x, alpha * (b @ x)]


@peer("numpy jax torch")
def gesummv(a: Array, b: Array, x: Array, alpha: float, beta: float) -> Outputs:
    return [alpha * (a @ x) + beta * (b @ x)]


@peer("numpy jax torch")
def go_fast(on: Any, a: Array) -> Outputs:
    return [a + on.xp.tanh(a.diagonal()).sum()]


@peer("numpy jax torch")
def gramschmidt(on: Any, a: Array) -> Outputs:
    q, r = on.xp.linalg.qr(a)
    sign = on.xp.sign(r.diagonal())
    return [q * sign, r * sign[:, None]]


@peer("numpy jax unrolled")
def jacobi_1d(on: Any, a: Array, tsteps: int) -> Outputs:
    def step(u: Array) -> Array:
        return on.xp.concatenate([u[:1], 0.33333 * (u[:-2] + u[1:-1] + u[2:]), u[-1:]])

    return [on.repeat(2 * (tsteps - 1), step, a)]


@peer("numpy jax torch")
def k3mm(a: Array, b: Array, c: Array, d: Array) -> Outputs:
    return [(a @ b) @ (c @ d)]


@peer("numpy jax torch compile")
def lenet(
    on: Any, x: Array, k1: Array, c1: Array, k2: Array, c2: Array,
    w1: Array, b1: Array, w2: Array, b2: Array, w3: Array, b3: Array,
) -> Outputs:  # fmt: skip
    for weights, bias in (k1, c1), (k2, c2):
        x = (convolve(on, x, weights) + bias).clip(0)
        n, h, w, channels = x.shape
        x = on.xp.amax(x.reshape(n, h // 2, 2, w // 2, 2, channels), (2, 4))
    return [((x.reshape(len(x), -1) @ w1.reshape(-1, len(b1)) + b1).clip(0) @ w2 + b2).clip(0) @ w3 + b3]


@peer("numpy", of="ludcmp")
def solve_by_the_library(on: Any, a: Array, b: Array, n: int) -> Outputs:
    """Element k of y is what elimination leaves of b there, which is a Schur complement."""
    s = shifted(on, a)
    y = [b[k] - s[k, :k] @ np.linalg.solve(s[:k, :k], b[:k]) for k in range(n)]
    return [np.linalg.solve(s, b), np.array(y)]


@peer("jax torch")
def ludcmp(on: Any, a: Array, b: Array) -> Outputs:
    (f,) = lu(on, a)
    if on.kind == "torch":
        y = on.xp.linalg.solve_triangular(f, b[:, None], upper=False, unitriangular=True)
        return [on.xp.linalg.solve_triangular(f, y, upper=True)[:, 0], y[:, 0]]
    y = on.jax.scipy.linalg.solve_triangular(f, b, lower=True, unit_diagonal=True)
    return [on.jax.scipy.linalg.solve_triangular(f, y), y]


def passes_within(on: Any, xn: int, yn: int, count: int, horizon: float) -> Array:
    """For how many of its first `count` values, from 0 on, each point's orbit stays within the horizon."""
    i, j = on.grid(yn, xn)
    c = -2.25 + 3.0 * j / (xn - 1) + 1j * (-1.25 + 2.5 * i / (yn - 1))

    def step(state: Any) -> Any:
        z, passes = state
        within = z.real**2 + z.imag**2 < horizon**2
        return on.xp.where(within, z * z + c, z), passes + within

    return on.repeat(count, step, (0 * c, 0 * (i + j)))[1]


@peer("numpy jax unrolled")
def mandelbrot1(on: Any, xn: int, yn: int, maxiter: int, horizon: float) -> Outputs:
    passes = passes_within(on, xn, yn, maxiter, horizon)
    return [on.xp.where(passes == maxiter, 0, passes - 1)]


@peer("numpy jax unrolled")
def mandelbrot2(on: Any, xn: int, yn: int, maxiter: int, horizon: float) -> Outputs:
    return [passes_within(on, xn, yn, maxiter + 1, horizon) % (maxiter + 1)]


@peer("numpy jax torch")
def mvt(a: Array, x: Array, y: Array) -> Outputs:
    return [x[0] + a @ y[0], x[1] + y[1] @ a]


@peer("numpy jax unrolled")
def nussinov(on: Any, bases: Array, n: int) -> Outputs:
    """The table is kept twice, by each stretch's length and by its start or its end, so a diagonal is a row."""
    xp = on.xp
    i = on.arange(n)

    def step(done: Array, state: Any) -> Any:
        by_start, by_end = state
        rest = xp.roll(by_end[::-1], (done + 1, -done - 1), (0, 1))
        split = xp.where(i[:, None] <= done, by_start + rest, 0).max(0)
        paired = xp.roll(by_start[done - 1], -1) + (bases + xp.roll(bases, -done - 1) == 3)
        row = xp.where(i + done + 1 < n, xp.maximum(split, paired * (done > 0)), 0)
        return on.put(by_start, done + 1, row), on.put(by_end, done + 1, xp.roll(row, done + 1))

    by_start = on.loop(n - 1, step, (xp.zeros((n, n), "int32"),) * 2)[0]
    return [xp.triu(by_start[abs(i - i[:, None]), i[:, None]])]


@peer("numpy jax torch")
def scattering_self_energies(on: Any, neighbour: Array, dh: Array, g: Array, d: Array, ne: int, nw: int) -> Outputs:
    left = on.xp.einsum("keabxz,abizy->keabixy", g[:, :, neighbour], dh)
    right = on.xp.einsum("abjxy,wabij->wabixy", dh, d.sum(0))
    e, w = on.grid(ne, nw)
    earlier = on.xp.where((w <= e).reshape(ne, nw, 1, 1, 1, 1, 1), left[:, abs(e - w)], 0)
    sigma = on.xp.einsum("kewabixz,wabizy->keaxy", earlier, right)
    return [sigma.real, sigma.imag]


@peer("numpy jax torch")
def symm(on: Any, a: Array, b: Array, c: Array, alpha: float, beta: float, m: int) -> Outputs:
    i, k = on.grid(m, m)
    return list(gemm(on, on.xp.where(k <= i, a, a.T), b, c, alpha, beta))


@peer("numpy jax torch")
def syr2k(on: Any, a: Array, b: Array, c: Array, alpha: float, beta: float, n: int) -> Outputs:
    i, j = on.grid(n, n)
    half = a @ b.T
    return [on.xp.where(j <= i, alpha * (half + half.T) + beta * c, c)]


@peer("numpy jax torch")
def trmm(on: Any, a: Array, b: Array, alpha: float) -> Outputs:
    return list(gemm(on, on.xp.tril(a, -1).T, b, b, alpha, alpha))
