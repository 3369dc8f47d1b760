"""Peers that are written once for NumPy, JAX and PyTorch. In NumPy they are their programs' models."""

import math
from typing import Any

from catalog import Array
from frameworks import peer

Outputs = list[Array]


@peer("numpy jax unrolled")
def binomial(on: Any, spot: Array, strike: Array, sigma: Array, levels: int, rate: float) -> Outputs:
    """Every level keeps the width of the last, so that one loop serves all."""
    xp = on.xp
    move = sigma * math.sqrt(1 / levels)
    up = (math.exp(rate / levels) - xp.exp(-move)) / (xp.exp(move) - xp.exp(-move))
    j = on.arange(levels + 1)[:, None]

    def payoff(level: Array) -> Array:
        return strike - spot * xp.exp(move * (2 * j - level))

    def step(t: Array, value: Array) -> Array:
        held = math.exp(-rate / levels) * (up * xp.roll(value, -1, 0) + (1 - up) * value)
        return xp.maximum(held, payoff(levels - 1 - t))

    return [on.loop(levels, step, payoff(levels).clip(0))[0]]


@peer("numpy jax compile")
def kmers(on: Any, bases: Array, length: int, k: int) -> Outputs:
    word = sum(on.cast(bases[:, p : length - k + 1 + p], "int32") << 2 * p for p in range(k))
    words = on.xp.reshape(word, (-1,))
    counts = on.totals(4**k, words, on.xp.ones_like(words))
    return [counts, on.totals(64, counts.clip(0, 63), on.xp.ones_like(counts))]


@peer("numpy jax compile")
def lomb_scargle(on: Any, time: Array, flux: Array, n: int, frequencies: int) -> Outputs:
    xp = on.xp
    phase = 0.001 * (on.arange(frequencies)[:, None] + 1) * time
    phase = phase - xp.arctan2(xp.sin(2 * phase).sum(1), xp.cos(2 * phase).sum(1))[:, None] / 2
    y = flux - flux.mean()
    cc = (xp.cos(phase) ** 2).sum(1)
    return [((y * xp.cos(phase)).sum(1) ** 2 / cc + (y * xp.sin(phase)).sum(1) ** 2 / (n - cc)) / 2]


@peer("numpy jax compile", has_loops=True)
def lennard_jones(
    on: Any, jitter: Array, side: int, n: int, steps: int, dt: float, spacing: float, cutoff: float
) -> Outputs:
    box = side * spacing

    def step(state: Any) -> Any:
        pos, vel = state
        d = [x[:, None] - x for x in pos]
        d = [x - box * on.xp.round(x / box) for x in d]
        r2 = d[0] ** 2 + d[1] ** 2 + d[2] ** 2
        inverse = 1 / on.xp.where((r2 > 0) & (r2 < cutoff**2), r2, math.inf)
        strength = 24 * (2 * inverse**7 - inverse**4)
        vel = vel + dt * on.xp.stack([(strength * x).sum(1) for x in d])
        return pos + dt * vel, vel

    pos = spacing * on.xp.stack([on.arange(n) // side**c % side for c in range(3)]) + jitter.T
    return [x.T for x in on.repeat(steps, step, (pos, 0 * pos))]


@peer("numpy jax compile")
def backprojection(on: Any, sinogram: Array, angles: int, detectors: int, n: int) -> Outputs:
    xp = on.xp
    filtered = xp.fft.irfft(xp.fft.rfft(sinogram) * (on.arange(detectors // 2 + 1) / detectors), detectors)
    a, y, x = on.grid(angles, n, n)
    theta = math.pi * a / angles
    s = (x - n / 2) * xp.cos(theta) + (y - n / 2) * xp.sin(theta) + detectors / 2
    left = on.cast(s, "int32")
    return [(filtered[a, left] * (left + 1 - s) + filtered[a, left + 1] * (s - left)).sum(0)]


@peer("numpy jax torch")
def pagerank(on: Any, source: Array, target: Array, nodes: int, passes: int, damping: float) -> Outputs:
    degree = on.totals(nodes, source, on.xp.ones_like(source))

    def step(score: Array) -> Array:
        inflow = on.totals(nodes, target, (score / degree.clip(1))[source])
        return (1 - damping) / nodes + damping * (inflow + (score * (degree == 0)).sum() / nodes)

    return [on.repeat(passes, step, 0 * degree + 1 / nodes)]


@peer("numpy jax compile")
def welch(on: Any, signal: Array, fir: Array, channels: int, samples: int, taps: int, window: int) -> Outputs:
    xp = on.xp
    slow: Array = sum(signal[:, k : samples - taps + k + 1 : 2] * fir[k] for k in range(taps))
    hop = window // 2
    halves = slow[:, : slow.shape[1] // hop * hop].reshape(channels, -1, hop)
    hann = 0.5 - 0.5 * xp.cos(2 * math.pi * on.arange(window) / window)
    waves = xp.fft.rfft(xp.concatenate([halves[:, :-1], halves[:, 1:]], 2) * hann)
    return [(waves.real**2 + waves.imag**2).mean(1)]


@peer("numpy jax torch")
def logistic(on: Any, x: Array, label: Array, passes: int) -> Outputs:
    def step(beta: Array) -> Array:
        p = 1 / (1 + on.xp.exp(-(x @ beta)))
        return beta + on.xp.linalg.solve((x * (p * (1 - p))[:, None]).T @ x, (label - p) @ x)

    return [on.repeat(passes, step, 0 * x[0])]


@peer("numpy jax compile", has_loops=True)
def shallow_water(on: Any, depth: Array, eta: Array, n: int, steps: int, dt: float, g: float) -> Outputs:
    """Each cell has the velocities on its low sides, of which those at the walls stay 0."""

    def step(state: Any, _: Array) -> Any:
        eta, u, v = state
        i, j = on.grid(n, n)
        level, h = on.around(eta), on.around(depth + eta)
        u = on.xp.where(j > 0, u - g * dt * (eta - level(0, -1)), u)
        v = on.xp.where(i > 0, v - g * dt * (eta - level(-1, 0)), v)
        fx, fy = u * (h(0, -1) + h(0, 0)) / 2, v * (h(-1, 0) + h(0, 0)) / 2
        eta = eta - dt * (on.around(fx)(0, 1) - fx + on.around(fy)(1, 0) - fy)
        return (eta, u, v), eta.sum()

    state, volume = on.scan(on.compile_pass(step), (eta, 0 * eta, 0 * eta), on.arange(steps))
    return [state[0], volume]


@peer("numpy jax compile", has_loops=True)
def yee(on: Any, epsilon: Array, ez: Array, steps: int, courant: float) -> Outputs:
    def curl(field: Any, way: int) -> Outputs:
        def slope(part: int, axis: int) -> Array:
            return way * (on.around(field[part])(*(way * (a == axis) for a in range(3))) - field[part])

        return [slope(2, 1) - slope(1, 2), slope(0, 2) - slope(2, 0), slope(1, 0) - slope(0, 1)]

    def step(state: Any) -> Any:
        e, h = state
        h = [part - courant * turn for part, turn in zip(h, curl(e, 1), strict=True)]
        return [part + courant / epsilon * turn for part, turn in zip(e, curl(h, -1), strict=True)], h

    return [on.repeat(steps, step, ([0 * ez, 0 * ez, ez], [0 * ez for _ in range(3)]))[0][2]]


@peer("numpy jax compile", has_loops=True)
def sinkhorn(on: Any, x: Array, y: Array, n: int, m: int, passes: int, blur: float) -> Outputs:
    xp = on.xp
    cost = ((x[:, None] - y) ** 2).sum(2)

    def softest(scores: Array, axis: int, count: int) -> Array:
        top = xp.amax(scores, axis=axis, keepdims=True)
        return -top - blur * xp.log(count * xp.exp((scores - top) / blur).sum(axis=axis, keepdims=True))

    def step(state: Any) -> Any:
        f = softest(state[1] - cost, 1, n)
        return f, softest(f - cost, 0, m)

    f, g = on.repeat(passes, step, (0 * cost[:, :1], 0 * cost[:1]))
    return [g[0], (xp.exp((f + g - cost) / blur) * cost).sum()]


@peer("numpy jax compile")
def spheres(on: Any, centre: Array, colour: Array, height: int, width: int, count: int, radius: float) -> Outputs:
    xp = on.xp
    eye, sun = [0, 0, -3], [0.48, 0.6, -0.64]

    def dot(a: Any, b: Any) -> Array:
        return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]

    def distance(origin: Any, direction: Any) -> Array:
        offset = [centre[:, c] - origin[c] for c in range(3)]
        along = dot(offset, direction)
        square = along**2 - dot(offset, offset) + radius**2
        return xp.where((square > 0) & (along > 0), along - xp.sqrt(abs(square)), math.inf)

    i, j, s = on.grid(height, width, count)
    d = [(j - width / 2) / height, (i - height / 2) / height, 1.0]
    ray = [part / xp.sqrt(dot(d, d)) for part in d]
    t = distance(eye, ray)
    nearest, depth = t.argmin(2), xp.amin(t, 2)[..., None]
    point = [eye[c] + ray[c] * depth.clip(None, 100) for c in range(3)]
    shaded = ((s != nearest[..., None]) & (distance(point, sun) < math.inf)).any(2)[..., None]
    normal = [(point[c] - centre[nearest, c][..., None]) / radius for c in range(3)]
    return [colour[nearest] * xp.where(depth < math.inf, 0.1 + ~shaded * dot(normal, sun).clip(0), 0.0)]


@peer("numpy jax compile")
def sales(
    on: Any, region: Array, status: Array, day: Array, customer: Array, price: Array, discount: Array, customers: int
) -> Outputs:
    """With so few groups, a masked sum for each is quicker than atomics."""
    paid = price * (1 - discount)
    groups = [(3 * region + status == group) & (day < 2400) for group in range(15)]

    def sums(values: Any) -> Array:
        return on.xp.stack([on.xp.where(inside, values, 0.0).sum() for inside in groups]).reshape(5, 3)

    return [sums(paid), sums(discount) / sums(1.0), on.xp.argsort(-on.totals(customers, customer, paid))[:10]]
