"""The inputs of the applications, and what each should give, in NumPy and SciPy."""

import itertools
from typing import Any

import numpy as np
import scipy.ndimage as ndi
import scipy.sparse as sparse

from catalog import Array, Values

Outputs = list[Array]

DIRECTIONS = np.array([c for c in itertools.product((-1, 0, 1), repeat=3) if sum(map(abs, c)) < 3])
WEIGHTS = np.array([12, 2, 1])[abs(DIRECTIONS).sum(1)] / 36
INFLOW = 0.05
SECOND_DERIVATIVE = [-205 / 72, 1.6, -0.2, 8 / 315, -1 / 560]  # from the centre outwards
LEVELS = 11


def normal(random: Any, *shape: int) -> Array:
    return random.standard_normal(shape, np.float32)


def solid_cells(xp: Any, n: int) -> Array:
    z, y, x = xp.ogrid[:n, :n, :n]
    return (y == 0) | (y == n - 1) | ((x - n // 4) ** 2 + (y - n // 2) ** 2 + (z - n // 2) ** 2 < (n // 8) ** 2)


def equilibrium(rho: Array, u: Array) -> Array:
    cu = 3 * u @ DIRECTIONS.T
    return WEIGHTS * rho * (1 + cu + 0.5 * cu * cu - 1.5 * (u * u).sum(-1, keepdims=True))


def lbm3d(n: int, steps: int, tau: float, g: float) -> Outputs:
    solid = solid_cells(np, n)[..., None]
    along = np.array([0, 0, 1])
    f = equilibrium(np.ones(solid.shape), INFLOW * along)
    for _ in range(steps):
        s = np.stack([np.roll(f[..., k], c, (0, 1, 2)) for k, c in enumerate(DIRECTIONS)], -1)
        rho = s.sum(-1, keepdims=True)
        f = np.where(solid, s[..., ::-1], s + (equilibrium(rho, s @ DIRECTIONS / rho + tau * g * along) - s) / tau)
    return [f @ DIRECTIONS[:, -1] / f.sum(-1)]


def draw_multigrid(random: Any, n: int) -> Values:
    return {"f0": normal(random, n, n) / np.float32(n)}


def multigrid(f0: Array, steps: int) -> Outputs:
    cross = np.array([[0, 1, 0], [1, 0, 1], [0, 1, 0]])
    tent = np.outer([0.5, 1, 0.5], [0.5, 1, 0.5])

    def spread(a: Array, weights: Array) -> Array:
        return ndi.convolve(a, weights, mode="constant")

    def smooth(u: Array, f: Array, count: int) -> Array:
        for _ in range(count):
            u = 0.2 * (u + spread(u, cross) + f)
        return u

    def cycle(u: Array, f: Array, level: int) -> Array:
        if level == LEVELS - 1:
            return smooth(u, f, 8)
        u = smooth(u, f, 2)
        coarse = spread(f - 4 * u + spread(u, cross), tent)[1::2, 1::2]
        error = np.zeros_like(u)
        error[1::2, 1::2] = cycle(0 * coarse, coarse, level + 1)
        return smooth(u + spread(error, tent), f, 2)

    u = np.zeros(f0.shape)
    for _ in range(steps):
        u = cycle(u, f0, 0)
    return [u]


def draw_cg_csr(random: Any, n: int) -> Values:
    """A shifted graph Laplacian. Its rows have 17 entries on average, and at full size about 30,000 at most."""
    edges = 8 * n
    hubs = random.permutation(n)[(n * random.random(edges) ** 2.5).astype(int)]
    graph = sparse.csr_matrix((random.random(edges), (hubs, random.integers(0, n, edges))), (n, n))
    graph = graph + graph.T
    degree = np.asarray(graph.sum(1)).ravel()
    scale = sparse.diags((degree + 1) ** -0.5)
    a = (scale @ (sparse.diags(degree + 0.1) - graph) @ scale).tocsr().sorted_indices()
    return {
        "ptr": a.indptr.astype(np.int32),
        "col": a.indices.astype(np.int32),
        "val": a.data,
        "b": random.standard_normal(n),
    }


def conjugate_gradient_step(multiply: Any, state: Any) -> Any:
    x, r, p, rr = state
    q = multiply(p)
    alpha = rr / (p @ q)
    r = r - alpha * q
    next_rr = r @ r
    return x + alpha * p, r, r + next_rr / rr * p, next_rr


def cg_csr(ptr: Array, col: Array, val: Array, b: Array, steps: int) -> Outputs:
    a = sparse.csr_matrix((val, col, ptr))
    state = 0 * b, b, b, b @ b
    for _ in range(steps):
        state = conjugate_gradient_step(a.dot, state)
    return [state[0]]


def draw_pic(random: Any, n: int, g: int) -> Values:
    x, y = g * random.random((2, n), np.float32)
    return {"x": x, "y": y, "vx": normal(random, n), "vy": normal(random, n)}


def pic(x: Array, y: Array, vx: Array, vy: Array, n: int, g: int, steps: int, dt: float) -> Outputs:
    for _ in range(steps):
        i, j, fy, fx = y.astype(int), x.astype(int), y % 1, x % 1
        corners = itertools.product(enumerate([1 - fy, fy]), enumerate([1 - fx, fx]))
        nodes = [(((i + a) % g, (j + b) % g), wy * wx) for (a, wy), (b, wx) in corners]
        rho = np.zeros((g, g))
        for node, weight in nodes:
            np.add.at(rho, node, weight * g * g / n)
        ex, ey = (0.5 * (np.roll(rho, 1, axis) - np.roll(rho, -1, axis)) for axis in (1, 0))
        vx = vx + dt * sum(weight * ex[node] for node, weight in nodes)
        vy = vy + dt * sum(weight * ey[node] for node, weight in nodes)
        x, y = (x + dt * vx) % g, (y + dt * vy) % g
    return [rho]


def medium(xp: Any, n: int, layer: int) -> Outputs:
    """The square of the speed, and the damping, in every cell."""
    indices = xp.ogrid[:n, :n, :n]
    depths = [xp.maximum(xp.maximum(layer - i, i - (n - 1 - layer)), 0) / layer for i in indices]
    damp = 0.1 * sum(depth.astype("float32") ** 2 for depth in depths)
    return [xp.where(indices[0] < n // 2, 0.09, 0.16).astype("float32") + 0 * damp, damp]


def ricker(xp: Any, t: Any) -> Any:
    a = (np.pi * 0.04 * (t - 25)) ** 2
    return (1 - 2 * a) * xp.exp(-a)


def wave3d(n: int, layer: int, steps: int) -> Outputs:
    c2, damp = medium(np, n, layer)
    weights = SECOND_DERIVATIVE[:0:-1] + SECOND_DERIVATIVE
    u, old = np.zeros((2, n, n, n))
    traces = []
    for t in range(steps):
        lap = sum(ndi.convolve1d(u, weights, axis, mode="constant") for axis in range(3))
        u, old = (2 * u - (1 - damp) * old + c2 * lap) / (1 + damp), u
        u[layer + 2, n // 2, n // 2] += ricker(np, t)
        traces.append(u[layer + 4, n // 2].copy())
    return [np.array(traces)]


def harris(image: Array) -> Outputs:
    bell = np.array([1, 4, 6, 4, 1]) / 16

    def blur(a: Array) -> Array:
        return ndi.convolve(a, np.outer(bell, bell), mode="nearest")

    smooth = blur(image / 255)
    gx, gy = (ndi.sobel(smooth, axis, mode="nearest") for axis in (1, 0))
    xx, yy, xy = blur(gx * gx), blur(gy * gy), blur(gx * gy)
    response = xx * yy - xy * xy - 0.04 * (xx + yy) ** 2
    is_peak = response >= ndi.maximum_filter(response, 3, mode="nearest")
    return [np.where(is_peak, response, 0), blur(smooth[::2, ::2])[::2, ::2]]


def split_steps(xp: Any, n: int, dt: float) -> Any:
    """The first state of the Schroedinger equation, and a function that gives the next."""
    t = xp.arange(n) / n
    k = 2 * np.pi * xp.fft.fftfreq(n, 40 / n)
    turn = xp.exp(-0.5j * dt * (k[:, None] ** 2 + k**2))

    def step(z: Array) -> Array:
        return xp.fft.ifft2(xp.fft.fft2(z * xp.exp(1j * dt * abs(z) ** 2)) * turn)

    return xp.exp(-100 * ((t - 0.4) ** 2 + (t[:, None] - 0.5) ** 2)) + 0j, step


def spectral(n: int, steps: int, dt: float) -> Outputs:
    z, step = split_steps(np, n, dt)
    for _ in range(steps):
        z = step(z)
    return [z.imag]


def draw_knn(random: Any, m: int, n: int, dims: int) -> Values:
    return {"query": normal(random, m, dims), "point": normal(random, n, dims)}


def knn(query: Array, point: Array, k: int) -> Outputs:
    distance = ((query[:, None] - point) ** 2).sum(-1)
    return [np.sort(distance)[:, :k], np.argsort(distance)[:, :k]]


def draw_attention(random: Any, heads: int, n: int, dims: int) -> Values:
    return {name: normal(random, heads, n, dims) for name in "qkv"}


def attention(q: Array, k: Array, v: Array, dims: int) -> Outputs:
    score = q @ k.transpose(0, 2, 1) / dims**0.5
    weight = np.exp(score - score.max(-1, keepdims=True))
    return [weight / weight.sum(-1, keepdims=True) @ v]
