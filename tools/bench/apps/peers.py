"""The work of each spec in JAX and PyTorch, and in cuSPARSE or the plain kernels of kernels/ through CuPy."""

import functools
import itertools
from pathlib import Path
from typing import Any

import numpy as np

from apps.models import (
    DIRECTIONS,
    INFLOW,
    LEVELS,
    SECOND_DERIVATIVE,
    WEIGHTS,
    conjugate_gradient_step,
    equilibrium,
    medium,
    ricker,
    solid_cells,
    split_steps,
)
from catalog import Array, Values
from frameworks import CuPy, Function, Jax, Torch, peer, shifts_of

Outputs = list[Array]
KERNELS = Path(__file__).resolve().parent / "kernels"
BLOCK = 256


def launch(kernel: Function, threads: int, *arguments: Any) -> None:
    kernel((-(-threads // BLOCK),), (BLOCK,), arguments)


@peer("jax", of="lbm3d")
def lbm_in_jax(on: Jax, n: int, steps: int, tau: float, g: float) -> Outputs:
    xp = on.xp
    directions = DIRECTIONS.tolist()
    components = DIRECTIONS.T.tolist()
    solid = solid_cells(xp, n)

    def dot(constants: list[int], values: Any) -> Array:
        return sum(c * value for c, value in zip(constants, values, strict=True) if c)

    def balanced(rho: Array, u: Any) -> Outputs:
        square = 1.5 * sum(a * a for a in u)
        cus = [3 * dot(c, u) for c in directions]
        return [w * rho * (1 + cu + 0.5 * cu * cu - square) for w, cu in zip(WEIGHTS.tolist(), cus, strict=True)]

    def step(f: Outputs) -> Outputs:
        s = [xp.roll(part, c, (0, 1, 2)) for part, c in zip(f, directions, strict=True)]
        rho = sum(s)
        uz, uy, ux = (dot(c, s) / rho for c in components)
        parts = zip(s, s[::-1], balanced(rho, [uz, uy, ux + tau * g]), strict=True)
        return [xp.where(solid, opposite, own + (aim - own) * (1 / tau)) for own, opposite, aim in parts]

    f = on.repeat(steps, step, balanced(xp.ones(solid.shape), [0, 0, INFLOW]))
    return [dot(components[-1], f) / sum(f)]


def lbm_by_hand_needs(on: CuPy, n: int) -> Values:
    return on.kernels(KERNELS / "lbm3d.cu", "step", SIDE=n) | {
        "solid": on.array(solid_cells(np, n)),
        "first": on.array(equilibrium(1, np.array([0, 0, INFLOW])).astype(np.float32)),
        "cx": on.array(DIRECTIONS[:, -1].astype(np.float32)),
    }


@peer("cupy", of="lbm3d", prepare=lbm_by_hand_needs)
def lbm_by_hand(
    on: CuPy, step: Function, solid: Array, first: Array, cx: Array, steps: int, tau: float, g: float
) -> Outputs:
    f = on.xp.empty((len(first), solid.size), "float32")
    f[:] = first[:, None]
    out = on.xp.empty_like(f)
    for _ in range(steps):
        launch(step, solid.size, f, out, solid, np.float32(1 / tau), np.float32(tau * g))
        f, out = out, f
    return [(cx @ f / (on.xp.ones_like(cx) @ f)).reshape(solid.shape)]


@peer("jax")
def multigrid(on: Jax, f0: Array, steps: int) -> Outputs:
    def sides(u: Array) -> Array:
        at = on.around(u)
        return at(-1, 0) + at(1, 0) + at(0, -1) + at(0, 1)

    def smooth(u: Array, f: Array, count: int) -> Array:
        for _ in range(count):
            u = on.lax.optimization_barrier(0.2 * (u + sides(u) + f))
        return u

    def cycle(u: Array, f: Array, level: int) -> Array:
        if level == LEVELS - 1:
            return smooth(u, f, 8)
        u = smooth(u, f, 2)
        r = f - 4 * u + sides(u)
        r = r[1::2] + 0.5 * (r[:-2:2] + r[2::2])
        r = r[:, 1::2] + 0.5 * (r[:, :-2:2] + r[:, 2::2])
        e = on.pad(cycle(on.xp.zeros_like(r), r, level + 1), 1).repeat(2, 0).repeat(2, 1)
        return smooth(u + 0.25 * (e[1:-2, 1:-2] + e[2:-1, 1:-2] + e[1:-2, 2:-1] + e[2:-1, 2:-1]), f, 2)

    return [on.repeat(steps, lambda u: cycle(u, f0, 0), on.xp.zeros_like(f0))]


def conjugate_gradients(on: Any, multiply: Function, b: Array, steps: int) -> Outputs:
    return [on.repeat(steps, functools.partial(conjugate_gradient_step, multiply), (0 * b, b, b, b @ b))[0]]


@peer("jax", of="cg_csr")
def cg_in_jax(on: Jax, ptr: Array, col: Array, val: Array, b: Array, n: int, steps: int) -> Outputs:
    row = on.xp.cumsum(on.xp.zeros(len(col), "int32").at[ptr[1:-1]].add(1), dtype="int32")

    def multiply(p: Array) -> Array:
        return on.jax.ops.segment_sum(val * p[col], row, n, indices_are_sorted=True)

    return conjugate_gradients(on, multiply, b, steps)


@peer("cupy", of="cg_csr", prepare=lambda on, ptr, col, val, n: {"matrix": on.sparse(val, col, ptr, (n, n))})
def cg_in_cusparse(on: CuPy, matrix: Any, b: Array, steps: int) -> Outputs:
    return conjugate_gradients(on, matrix.dot, b, steps)


@peer("jax", of="pic")
def pic_in_jax(on: Jax, x: Array, y: Array, vx: Array, vy: Array, n: int, g: int, steps: int, dt: float) -> Outputs:
    xp = on.xp

    def step(state: Any) -> Any:
        x, y, vx, vy, _ = state
        i, j, fy, fx = y.astype("int32"), x.astype("int32"), y - xp.floor(y), x - xp.floor(x)
        corners = itertools.product(enumerate([1 - fy, fy]), enumerate([1 - fx, fx]))
        nodes = [((i + a) % g * g + (j + b) % g, wy * wx) for (a, wy), (b, wx) in corners]
        rho = xp.zeros(g * g)
        for node, weight in nodes:
            rho = rho.at[node].add(weight * (g * g / n))
        rho = rho.reshape(g, g)
        ex, ey = (0.5 * (xp.roll(rho, 1, axis) - xp.roll(rho, -1, axis)).ravel() for axis in (1, 0))
        vx = vx + dt * sum(weight * ex[node] for node, weight in nodes)
        vy = vy + dt * sum(weight * ey[node] for node, weight in nodes)
        return (x + dt * vx) % g, (y + dt * vy) % g, vx, vy, rho

    return [on.repeat(steps, step, (x, y, vx, vy, xp.zeros((g, g))))[-1]]


def pic_by_hand_needs(on: CuPy, n: int, g: int) -> Values:
    return {"kernels": on.kernels(KERNELS / "pic.cu", "deposit", "field", "push", PARTICLES=n, SIDE=g)}


@peer("cupy", of="pic", prepare=pic_by_hand_needs)
def pic_by_hand(
    on: CuPy, kernels: Values, x: Array, y: Array, vx: Array, vy: Array, g: int, steps: int, dt: float
) -> Outputs:
    x, y, vx, vy = (a.copy() for a in (x, y, vx, vy))
    e = on.xp.empty((g, g, 2), "float32")
    for _ in range(steps):
        rho = on.xp.zeros((g, g), "float32")
        launch(kernels["deposit"], len(x), x, y, rho)
        launch(kernels["field"], g * g, rho, e)
        launch(kernels["push"], len(x), x, y, vx, vy, e, np.float32(dt))
    return [rho]


@peer("jax", of="wave3d")
def wave_in_jax(on: Jax, n: int, layer: int, steps: int) -> Outputs:
    c2, damp = on.lax.optimization_barrier(medium(on.xp, n, layer))  # stored, as a model read from a file would be

    def step(state: Any, t: Array) -> Any:
        u, old = state
        at = on.around(u, 4)
        lap = 3 * SECOND_DERIVATIVE[0] * u
        for k, weight in list(enumerate(SECOND_DERIVATIVE))[1:]:
            lap += weight * sum(at(d, 0, 0) + at(0, d, 0) + at(0, 0, d) for d in (k, -k))
        new = (2 * u - (1 - damp) * old + c2 * lap) / (1 + damp)
        new = new.at[layer + 2, n // 2, n // 2].add(ricker(on.xp, t))
        return (new, u), new[layer + 4, n // 2]

    return [on.lax.scan(step, (on.xp.zeros((n, n, n)),) * 2, on.arange(steps), unroll=on.unroll)[1]]


def wave_by_hand_needs(on: CuPy, n: int, layer: int) -> Values:
    c2, damp = medium(on.xp, n, layer)
    source = ((layer + 2) * n + n // 2) * n + n // 2
    return on.kernels(KERNELS / "wave3d.cu", "step", SIDE=n, SOURCE=source) | {"c2": c2, "damp": damp}


@peer("cupy", of="wave3d", prepare=wave_by_hand_needs)
def wave_by_hand(on: CuPy, step: Function, c2: Array, damp: Array, n: int, layer: int, steps: int) -> Outputs:
    u, old = on.xp.zeros_like(c2), on.xp.zeros_like(c2)
    traces = on.xp.empty((steps, n), "float32")
    for t in range(steps):
        step((n // 32, n // 16, n // 32), (32, 16), (u, old, c2, damp, np.float32(ricker(np, t))))
        u, old = old, u
        traces[t] = u[layer + 4, n // 2]
    return [traces]


@peer("jax compile")
def harris(on: Any, image: Array) -> Outputs:
    def around(a: Array, reach: int) -> Function:
        if on.kind == "torch":
            return shifts_of(on.nn.pad(a[None], (reach,) * 4, "replicate")[0], reach)
        return shifts_of(on.xp.pad(a, reach, "edge"), reach)

    def blur(a: Array) -> Array:
        for y, x in (0, 1), (1, 0):
            at = around(a, 2)
            a = (at(-2 * y, -2 * x) + at(2 * y, 2 * x) + 4 * (at(y, x) + at(-y, -x)) + 6 * a) * 0.0625
        return a

    smooth = blur(image * (1 / 255))
    at = around(smooth, 1)
    gx = at(-1, 1) + 2 * at(0, 1) + at(1, 1) - at(-1, -1) - 2 * at(0, -1) - at(1, -1)
    gy = at(1, -1) + 2 * at(1, 0) + at(1, 1) - at(-1, -1) - 2 * at(-1, 0) - at(-1, 1)
    xx, yy, xy = blur(gx * gx), blur(gy * gy), blur(gx * gy)
    response = xx * yy - xy * xy - 0.04 * (xx + yy) ** 2
    at = around(response, 1)
    top = functools.reduce(on.xp.maximum, [at(y, x) for y in (-1, 0, 1) for x in (-1, 0, 1) if y or x])
    return [on.xp.where(response >= top, response, 0), blur(smooth[::2, ::2])[::2, ::2] + 0]


def harris_by_hand_needs(on: CuPy, rows: int) -> Values:
    return on.kernels(KERNELS / "harris.cu", "corners", "quarter", SIDE=rows)


@peer("cupy", of="harris", prepare=harris_by_hand_needs)
def harris_by_hand(on: CuPy, corners: Function, quarter: Function, image: Array, rows: int) -> Outputs:
    out, half, small = (on.xp.empty((rows // k, rows // k), "float32") for k in (1, 2, 4))
    corners((rows // 32, rows // 32), (BLOCK,), (image, out, half))
    launch(quarter, small.size, half, small)
    return [out, small]


@peer("jax")
def spectral(on: Jax, n: int, steps: int, dt: float) -> Outputs:
    first, step = split_steps(on.xp, n, dt)
    return [on.repeat(steps, step, first).imag]


@peer("jax", of="knn")
def knn_in_jax(on: Jax, query: Array, point: Array, k: int) -> Outputs:
    near, which = on.lax.top_k(2 * (query @ point.T) - (point**2).sum(1), k)
    return [(query**2).sum(1)[:, None] - near, which]


@peer("torch", of="knn")
def knn_in_torch(on: Torch, query: Array, point: Array, k: int) -> Outputs:
    near, which = on.xp.addmm((point**2).sum(1), query, point.T, alpha=-2).topk(k, largest=False)
    return [near + (query**2).sum(1)[:, None], which]


@peer("jax torch")
def attention(on: Any, q: Array, k: Array, v: Array, dims: int) -> Outputs:
    if on.kind == "torch":
        return [on.nn.scaled_dot_product_attention(q[None], k[None], v[None])[0]]
    return [on.jax.nn.softmax(q @ k.transpose(0, 2, 1) / dims**0.5) @ v]
