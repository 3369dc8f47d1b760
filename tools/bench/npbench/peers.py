"""The work of each spec in JAX, PyTorch and CuPy. Where a library has the routine, it is used."""

from typing import Any

import numpy as np

from catalog import Array, Values
from frameworks import Function, Jax, peer
from npbench import models

Outputs = list[Array]


@peer("jax torch")
def gemm(on: Any, a: Array, b: Array, c: Array, alpha: float, beta: float) -> Outputs:
    return [on.xp.addmm(c, a, b, beta=beta, alpha=alpha) if on.kind == "torch" else alpha * (a @ b) + beta * c]


@peer("jax torch")
def k2mm(on: Any, a: Array, b: Array, c: Array, d: Array, alpha: float, beta: float) -> Outputs:
    return list(gemm(on, a @ b, c, d, alpha, beta))


@peer("jax torch")
def syrk(on: Any, c: Array, a: Array, alpha: float, beta: float, n: int) -> Outputs:
    i, j = on.grid(n, n)
    return [on.xp.where(j <= i, gemm(on, a, a.T, c, alpha, beta)[0], c)]


@peer("jax torch")
def doitgen(a: Array, c4: Array) -> Outputs:
    return [a @ c4]


@peer("jax torch")
def covariance(x: Array, n: int) -> Outputs:
    x = x - x.mean(0)
    return [x.T @ x / (n - 1)]


@peer("jax torch cupy")
def atax(a: Array, x: Array) -> Outputs:
    return [(a @ x) @ a]


def shifted(on: Any, a: Array) -> Array:
    i, j = on.grid(*a.shape)
    return on.xp.where(i == j, a + len(a), a)


@peer("jax torch")
def cholesky(on: Any, a: Array) -> Outputs:
    s = shifted(on, a)
    lower = on.xp.linalg.cholesky_ex(s)[0] if on.kind == "torch" else on.lax.linalg.cholesky(s, symmetrize_input=False)
    return [lower + on.xp.triu(a, 1)]


@peer("jax torch")
def lu(on: Any, a: Array) -> Outputs:
    if on.kind == "torch":
        return [on.xp.linalg.lu_factor_ex(shifted(on, a), pivot=on.device == "cpu")[0]]
    return [on.lax.linalg.lu(shifted(on, a))[0]]  # which always searches for pivots, and here finds the diagonal


@peer("jax torch")
def trisolv(on: Any, l: Array, b: Array) -> Outputs:  # noqa: E741, as the spec names it
    if on.kind == "torch":
        return [on.xp.linalg.solve_triangular(l, b[:, None], upper=False)[:, 0]]
    return [on.jax.scipy.linalg.solve_triangular(l, b, lower=True)]


@peer("jax unrolled")
def durbin(on: Jax, r: Array, n: int) -> Outputs:
    j = on.arange(n)
    where = on.xp.where

    def step(k: Array, state: Any) -> Any:
        y, alpha, beta = state
        beta = beta * (1 - alpha * alpha)
        alpha = -(r[k + 1] + where(j <= k, r[k - j] * y, 0).sum()) / beta
        return where(j <= k, y + alpha * y[k - j], where(j == k + 1, alpha, y)), alpha, beta

    return [on.loop(n - 1, step, (where(j == 0, -r[0], 0), -r[0], 1.0))[0]]


@peer("jax unrolled compile", has_loops=True)
def floyd_warshall(on: Any, edge: Array, n: int) -> Outputs:
    relax = on.compile_pass(lambda path, column, row: on.xp.minimum(path, column[:, None] + row))
    return [on.loop(n, lambda k, path: relax(path, path[:, k], path[k]), edge)]


def sweeps(on: Any, u: Array, tsteps: int, rule: Function) -> Outputs:
    return [on.repeat(2 * (tsteps - 1), lambda u: on.xp.where(on.interior(u), rule(u, on.around(u)), u), u)]


@peer("jax unrolled compile", has_loops=True)
def jacobi_2d(on: Any, a: Array, tsteps: int) -> Outputs:
    return sweeps(on, a, tsteps, lambda u, at: 0.2 * (u + at(0, -1) + at(0, 1) + at(1, 0) + at(-1, 0)))


@peer("jax unrolled compile", has_loops=True)
def heat_3d(on: Any, a: Array, tsteps: int) -> Outputs:
    def rule(u: Array, at: Function) -> Array:
        return u + 0.125 * (
            at(1, 0, 0) + at(-1, 0, 0) + at(0, 1, 0) + at(0, -1, 0) + at(0, 0, 1) + at(0, 0, -1) - 6 * u
        )

    return sweeps(on, a, tsteps, rule)


@peer("jax unrolled")
def seidel_2d(on: Jax, a: Array, tsteps: int, n: int) -> Outputs:
    """The recurrence along a row has a constant slope, so plain JAX makes it a product with a triangle of powers."""
    xp = on.xp
    i, j = on.grid(n, n)
    inside = on.interior(a[0])
    slope = xp.where(inside, 1 / 9, 0)
    powers = xp.where((j <= i) & ((i < n - 1) | (j == i)), 9.0 ** -abs(i - j), 0)

    def row(above: Array, rows: Any) -> Any:
        here, below = rows
        near = on.around(above + below)
        offset = xp.where(inside, (near(-1) + near(0) + near(1) + here + on.around(here)(1)) / 9, here)
        return (on.recur(slope, offset) if on.unrolled else (powers * offset).sum(1),) * 2

    def sweep(_: Array, u: Array) -> Array:
        return u.at[1:-1].set(on.lax.scan(row, u[0], (u[1:-1], u[2:]), unroll=2)[1])

    return [on.lax.fori_loop(0, tsteps - 1, sweep, a)]


@peer("jax unrolled")
def vadv(on: Jax, stage: Array, u: Array, wcon: Array, pos: Array, tens: Array, dtr: float, nk: int) -> Outputs:
    xp = on.xp
    w = (wcon[1:] + wcon[:-1]) / 8
    at = on.around(u)
    below = xp.where(on.arange(nk) > 0, -w, 0)
    above = on.around(w)(0, 0, 1)
    rhs = dtr * pos + tens + stage - below * (at(0, 0, -1) - u) - above * (at(0, 0, 1) - u)
    if on.unrolled:
        solved = on.lax.linalg.tridiagonal_solve(below, dtr - below - above, above, rhs[..., None])
        return [dtr * (solved[..., 0] - pos)]

    def eliminate(last: Any, level: Any) -> Any:
        below, above, rhs = level
        scale = 1 / (dtr - below - above - below * last[0])
        return ((above * scale, (rhs - below * last[1]) * scale),) * 2

    levels = [xp.moveaxis(x, 2, 0) for x in (below, above, rhs)]
    c, d = on.lax.scan(eliminate, (0 * u[..., 0],) * 2, levels, unroll=8)[1]
    return [dtr * (xp.moveaxis(on.recur(-c, d, reverse=True), 0, 2) - pos)]


@peer("jax compile")
def hdiff(on: Any, coeff: Array, f: Array, ni: int, nj: int) -> Outputs:
    def at(i: int, j: int) -> Array:
        return f[2 + i : 2 + i + ni, 2 + j : 2 + j + nj]

    def lap(i: int, j: int) -> Array:
        return 4 * at(i, j) - (at(i + 1, j) + at(i - 1, j) + at(i, j + 1) + at(i, j - 1))

    def flux(start: tuple[int, int], end: tuple[int, int]) -> Array:
        change = lap(*end) - lap(*start)
        return on.xp.where(change * (at(*end) - at(*start)) > 0, 0.0, change)

    o = 0, 0
    return [at(*o) - coeff * (flux(o, (1, 0)) - flux((-1, 0), o) + flux(o, (0, 1)) - flux((0, -1), o))]


def star(f: Array) -> Outputs:
    """Inside the walls: the centre, and then west, east, south and north."""
    return [f[1:-1, 1:-1], f[1:-1, :-2], f[1:-1, 2:], f[:-2, 1:-1], f[2:, 1:-1]]


@peer("jax unrolled")
def cavity_flow(on: Jax, ny: int, nx: int, nt: int, nit: int, rho: float, nu: float) -> Outputs:
    xp = on.xp
    dx, dy = 2 / (nx - 1), 2 / (ny - 1)
    dt = 0.1 / ((nx - 1) * (ny - 1))

    def slopes(f: Array) -> Outputs:
        _, west, east, south, north = star(f)
        return [(east - west) / (2 * dx), (north - south) / (2 * dy)]

    def relaxed(p: Array, b: Array) -> Array:
        _, west, east, south, north = star(p)
        inner = ((east + west) / dx**2 + (north + south) / dy**2 - b) / (2 / dx**2 + 2 / dy**2)
        return xp.pad(xp.pad(inner, [(1, 0), (1, 1)], "edge"), [(0, 1), (0, 0)])

    def moved(f: Array, u: Array, v: Array, push: Array) -> Array:
        c, west, east, south, north = star(f)
        spread = (east - 2 * c + west) / dx**2 + (north - 2 * c + south) / dy**2
        carried = star(u)[0] * (c - west) / dx + star(v)[0] * (c - south) / dy
        return xp.pad(c + dt * (nu * spread - carried - push / rho), 1)

    def step(_: Array, state: Any) -> Any:
        u, v, p = state
        (ux, uy), (vx, vy) = slopes(u), slopes(v)
        b = rho * ((ux + vy) / dt - ux * ux - 2 * uy * vx - vy * vy)
        p = on.repeat(nit, lambda p: relaxed(p, b), p)
        px, py = slopes(p)
        return moved(u, u, v, px).at[-1].set(1), moved(v, u, v, py), p

    return list(on.lax.fori_loop(0, nt, step, (xp.zeros((ny, nx)),) * 3))


@peer("jax unrolled")
def nbody(on: Jax, pos: Array, vel: Array, n: int, nt: int, dt: float, softening: float, g: float) -> Outputs:
    mass = 20 / n
    i, j = on.grid(n, n)

    def pull(pos: Array) -> Any:
        d = [x - x[:, None] for x in pos]
        square = sum(x * x for x in d)
        weight = g * mass * on.lax.rsqrt(square + softening**2) ** 3
        return on.xp.stack([(x * weight).sum(1) for x in d]), on.xp.where(j > i, on.lax.rsqrt(square), 0).sum()

    def step(state: Any, _: None) -> Any:
        pos, vel, acc = state
        vel = vel + dt / 2 * acc
        pos = pos + dt * vel
        acc, nearness = pull(pos)
        vel = vel + dt / 2 * acc
        return (pos, vel, acc), (mass / 2 * (vel * vel).sum(), -g * mass * mass * nearness)

    start = pos.T, (vel - vel.mean(0)).T, pull(pos.T)[0]
    return list(on.lax.scan(step, start, length=nt, unroll=on.unroll)[1])


@peer("jax compile", prepare=lambda on, npt: {"ring": 1.0 * on.arange(npt)[:, None]})
def azimint_naive(on: Any, x: Array, radius: Array, ring: Array, npt: int) -> Outputs:
    top = radius.max()
    inside = (top * ring / npt <= radius) & (radius < top * (ring + 1) / npt)
    return [on.xp.where(inside, x, 0.0).sum(1) / inside.sum(1)]


def sparse_matrix(on: Any, jitter: Array, col: Array, val: Array, m: int, n: int, nnz: int) -> Values:
    start = np.minimum(2 * np.arange(m + 1) + on.host(jitter), nnz).astype(np.int32)
    used = slice(start[0], start[-1])
    values = on.array(on.host(val)[used])
    columns = on.array(on.host(col)[used].astype(np.int32))
    starts = on.array(start - start[0])
    if on.kind == "torch":
        return {"matrix": on.xp.sparse_csr_tensor(starts, columns, values, (m, n))}
    if on.kind == "cupy":
        return {"matrix": on.sparse(values, columns, starts, (m, n))}
    from jax.experimental.sparse import CSR

    return {"matrix": CSR((values, columns, starts), shape=(m, n))}


@peer("jax torch cupy", prepare=sparse_matrix)
def spmv(matrix: Any, x: Array) -> Outputs:
    return [matrix @ x]


@peer("jax torch cupy", prepare=lambda xr, xi: {"x": xr + 1j * xi})
def stockham_fft(on: Any, x: Array) -> Outputs:
    return [on.xp.fft.fft(x)]


@peer("jax torch compile")
def softmax(on: Any, x: Array) -> Outputs:
    return [x.softmax(-1) if on.kind == "torch" else on.jax.nn.softmax(x)]


@peer("jax torch")
def mlp(on: Any, x: Array, w1: Array, b1: Array, w2: Array, b2: Array, w3: Array, b3: Array) -> Outputs:
    return list(softmax(on, ((x @ w1 + b1).clip(0) @ w2 + b2).clip(0) @ w3 + b3))


def convolve(on: Any, x: Array, weights: Array) -> Array:
    if on.kind == "numpy":
        return models.convolve(x, weights)
    if on.kind == "torch":
        return on.nn.conv2d(x.permute(0, 3, 1, 2), weights.permute(3, 2, 0, 1)).permute(0, 2, 3, 1)
    return on.lax.conv_general_dilated(x, weights, (1, 1), "VALID", dimension_numbers=("NHWC", "HWIO", "NHWC"))


@peer("jax torch")
def conv2d_bias(on: Any, x: Array, weights: Array, bias: Array) -> Outputs:
    return [convolve(on, x, weights) + bias]


@peer("jax torch compile")
def resnet(on: Any, x: Array, k1: Array, k2: Array, k3: Array) -> Outputs:
    def normal(y: Array) -> Array:
        y = y - y.mean(0)
        return y / on.xp.sqrt(on.xp.sqrt((y * y).mean(0)) + 1e-5)

    y = x @ k1
    y = on.nn.pad(y, (0, 0, 1, 1, 1, 1)) if on.kind == "torch" else on.xp.pad(y, [(0, 0), (1, 1), (1, 1), (0, 0)])
    return [(normal(normal(convolve(on, normal(y).clip(0), k2)).clip(0) @ k3) + x).clip(0)]


def complex_inputs(hr: Array, hi: Array, zr: Array, zi: Array, yr: Array, yi: Array) -> Values:
    return {"h": hr + 1j * hi, "z": zr + 1j * zi, "y": yr + 1j * yi}


@peer("jax torch", prepare=complex_inputs)
def contour_integral(on: Any, h: Array, z: Array, y: Array) -> Outputs:
    z = z[:, None, None]
    x = on.xp.linalg.solve(z * h[0] + h[1] + h[2] / z, on.xp.broadcast_to(y, (len(z), *y.shape)))
    sign = on.xp.where(abs(z) < 1, -1.0, 1.0)
    return [(sign * x).sum(0), (sign * z * x).sum(0)]
