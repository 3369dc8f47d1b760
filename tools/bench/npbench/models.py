"""What each spec should give, in NumPy. Where it can, a model takes another way than the spec does."""

from collections.abc import Callable
from typing import Any

import numpy as np

from catalog import Array, Values

Outputs = list[Array]


def gemm(a: Array, b: Array, c: Array, alpha: float, beta: float) -> Outputs:
    return [alpha * (a @ b) + beta * c]


def k2mm(a: Array, b: Array, c: Array, d: Array, alpha: float, beta: float) -> Outputs:
    return [alpha * np.linalg.multi_dot([a, b, c]) + beta * d]


def syrk(c: Array, a: Array, alpha: float, beta: float) -> Outputs:
    return [np.tril(alpha * (a @ a.T) + beta * c) + np.triu(c, 1)]


def doitgen(a: Array, c4: Array) -> Outputs:
    return [a @ c4]


def covariance(x: Array) -> Outputs:
    return [np.cov(x, rowvar=False)]


def atax(a: Array, x: Array) -> Outputs:
    return [a.T @ (a @ x)]


def cholesky(a: Array, n: int) -> Outputs:
    return [np.linalg.cholesky(np.tril(a) + np.tril(a, -1).T + n * np.eye(n)) + np.triu(a, 1)]


def lu(a: Array, n: int) -> Outputs:
    f = a + n * np.eye(n)
    for k in range(n):
        f[k + 1 :, k] /= f[k, k]
        f[k + 1 :, k + 1 :] -= np.outer(f[k + 1 :, k], f[k, k + 1 :])
    return [f]


def trisolv(l: Array, b: Array) -> Outputs:  # noqa: E741, as the spec names it
    return [np.linalg.solve(np.tril(l), b)]


def durbin(r: Array, n: int) -> Outputs:
    lag = np.abs(np.arange(n) - np.arange(n)[:, None])
    return [np.linalg.solve(np.append(1, r)[lag], -r)]


def floyd_warshall(edge: Array, n: int) -> Outputs:
    for _ in range(n.bit_length()):
        edge = np.minimum(edge, (edge[:, :, None] + edge).min(1))
    return [edge]


def sweeps(u: Array, count: int, centre: float, side: float) -> Outputs:
    inside = (slice(1, -1),) * u.ndim
    u = u.copy()
    for _ in range(count):
        sides = sum(np.roll(u, step, axis) for axis in range(u.ndim) for step in (-1, 1))
        u[inside] = (centre * u + side * sides)[inside]
    return [u]


def jacobi_2d(a: Array, tsteps: int) -> Outputs:
    return sweeps(a, 2 * (tsteps - 1), 0.2, 0.2)


def heat_3d(a: Array, tsteps: int) -> Outputs:
    return sweeps(a, 2 * (tsteps - 1), 0.25, 0.125)


def seidel_2d(a: Array, tsteps: int, n: int) -> Outputs:
    u = a.copy()
    for _, i, j in np.ndindex(tsteps - 1, n - 2, n - 2):
        u[i + 1, j + 1] = u[i : i + 3, j : j + 3].mean()
    return [u]


def vadv(stage: Array, u: Array, wcon: Array, pos: Array, tens: Array, dtr: float, nk: int) -> Outputs:
    w = (wcon[1:] + wcon[:-1])[..., None] / 8
    across = np.roll(w, -1, 2) * np.eye(nk, k=1) - w * np.eye(nk, k=-1)
    flow = across - across.sum(-1, keepdims=True) * np.eye(nk)
    rhs = (dtr * pos + tens + stage)[..., None] - flow @ u[..., None]
    return [dtr * (np.linalg.solve(dtr * np.eye(nk) + flow, rhs)[..., 0] - pos)]


def hdiff(coeff: Array, f: Array) -> Outputs:
    lap = 4 * f - sum(np.roll(f, step, axis) for axis in (0, 1) for step in (-1, 1))
    total = np.zeros_like(f)
    for axis in (0, 1):
        flux = np.roll(lap, -1, axis) - lap
        flux *= flux * (np.roll(f, -1, axis) - f) <= 0
        total += flux - np.roll(flux, 1, axis)
    return [f[2:-2, 2:-2] - coeff * total[2:-2, 2:-2]]


def flow_step(u: Array, v: Array, p: Array, nit: int, rho: float, nu: float, walls: Callable[..., Array]) -> Outputs:
    """One step of Navier and Stokes, as if periodic; `walls` mends the pressure, and the caller the velocity."""
    ny, nx = u.shape
    h = 2 / (ny - 1), 2 / (nx - 1)
    dt = 0.1 / ((nx - 1) * (ny - 1))

    def slope(f: Array, axis: int) -> Array:
        return (np.roll(f, -1, axis) - np.roll(f, 1, axis)) / (2 * h[axis])

    def laplacian(f: Array) -> Array:
        return sum((np.roll(f, -1, axis) - 2 * f + np.roll(f, 1, axis)) / h[axis] ** 2 for axis in (0, 1))

    def moved(f: Array, axis: int) -> Array:
        carried = u * (f - np.roll(f, 1, 1)) / h[1] + v * (f - np.roll(f, 1, 0)) / h[0]
        return f + dt * (nu * laplacian(f) - carried - slope(p, axis) / rho)

    shear = slope(u, 1) ** 2 + 2 * slope(u, 0) * slope(v, 1) + slope(v, 0) ** 2
    b = rho * ((slope(u, 1) + slope(v, 0)) / dt - shear)
    for _ in range(nit):
        p = walls(p + (laplacian(p) - b) / (2 / h[0] ** 2 + 2 / h[1] ** 2))
    return [moved(u, 1), moved(v, 0), p]


def cavity_flow(ny: int, nx: int, nt: int, nit: int, rho: float, nu: float) -> Outputs:
    def walls(p: Array) -> Array:
        return np.pad(np.pad(p[1:-1, 1:-1], [(1, 0), (1, 1)], "edge"), [(0, 1), (0, 0)])

    u, v, p = np.zeros((3, ny, nx))
    for _ in range(nt):
        u, v, p = flow_step(u, v, p, nit, rho, nu, walls)
        u, v = np.pad(u[1:-1, 1:-1], 1), np.pad(v[1:-1, 1:-1], 1)
        u[-1] = 1
    return [u, v, p]


def nbody(pos: Array, vel: Array, n: int, nt: int, dt: float, softening: float, g: float) -> Outputs:
    mass = 20 / n

    def pull(pos: Array) -> Array:
        d = pos - pos[:, None]
        return g * mass * (d / ((d * d).sum(2, keepdims=True) + softening**2) ** 1.5).sum(1)

    vel = vel - vel.mean(0)
    i, j = np.triu_indices(n, 1)
    kinetic, potential = [], []
    for _ in range(nt):
        vel = vel + dt / 2 * pull(pos)
        pos = pos + dt * vel
        vel = vel + dt / 2 * pull(pos)
        kinetic.append(mass / 2 * (vel * vel).sum())
        potential.append(-g * mass**2 * (1 / np.linalg.norm(pos[i] - pos[j], axis=1)).sum())
    return [np.array(kinetic), np.array(potential)]


def azimint_naive(x: Array, radius: Array, npt: int) -> Outputs:
    ring = np.digitize(radius, radius.max() * np.arange(1, npt + 1) / npt)
    return [np.bincount(ring, x)[:npt] / np.bincount(ring)[:npt]]


def draw_spmv(random: Any, m: int, n: int, nnz: int) -> Values:
    return {
        "jitter": random.integers(0, 3, m + 1, np.uint32),
        "col": random.integers(0, n, nnz, np.uint32),
        "val": random.random(nnz),
        "x": random.random(n),
    }


def spmv(jitter: Array, col: Array, val: Array, x: Array, m: int, nnz: int) -> Outputs:
    start = np.minimum(2 * np.arange(m + 1) + jitter, nnz)
    return [np.diff(np.append(0, np.cumsum(val * x[col]))[start])]


def stockham_fft(xr: Array, xi: Array) -> Outputs:
    y = np.fft.fft(xr + 1j * xi)
    return [y.real, y.imag]


def softmax(x: Array) -> Outputs:
    weight = np.exp(x.astype(float) - x.max(-1, keepdims=True))
    return [weight / weight.sum(-1, keepdims=True)]


def mlp(x: Array, w1: Array, b1: Array, w2: Array, b2: Array, w3: Array, b3: Array) -> Outputs:
    return softmax(((x.astype(float) @ w1 + b1).clip(0) @ w2 + b2).clip(0) @ w3 + b3)


def convolve(x: Array, weights: Array) -> Array:
    windows = np.lib.stride_tricks.sliding_window_view(x.astype(float), weights.shape[:2], (1, 2))
    return np.einsum("bijcpq,pqco->bijo", windows, weights)


def conv2d_bias(x: Array, weights: Array, bias: Array) -> Outputs:
    return [convolve(x, weights) + bias]


def resnet(x: Array, k1: Array, k2: Array, k3: Array) -> Outputs:
    def normal(y: Array) -> Array:
        return (y - y.mean(0)) / np.sqrt(y.std(0) + 1e-5)

    y = normal(np.pad(x.astype(float) @ k1, [(0, 0), (1, 1), (1, 1), (0, 0)])).clip(0)
    return [(normal(normal(convolve(y, k2)).clip(0) @ k3) + x).clip(0)]


def contour_integral(hr: Array, hi: Array, zr: Array, zi: Array, yr: Array, yi: Array) -> Outputs:
    h = hr + 1j * hi
    z = (zr + 1j * zi)[:, None, None]
    x = np.linalg.solve(z * h[0] + h[1] + h[2] / z, (yr + 1j * yi)[None]) * np.where(abs(z) < 1, -1, 1)
    return [part(terms.sum(0)) for terms in (x, z * x) for part in (np.real, np.imag)]
