"""The work of each spec in JAX or PyTorch. Where the catalog states a baseline, these only check our result."""

from typing import Any

from catalog import Array
from frameworks import Jax, peer
from probes.models import BOX_TAPS, SOURCES, STAR_TAPS, Taps

Outputs = list[Array]


@peer("jax unrolled")
def row_update(on: Jax, n: int, steps: int) -> Outputs:
    def step(t: Array, a: Array) -> Array:
        return a.at[t + 1].set(0.5 * (a[t] + on.xp.roll(a[t], -1)) + 1)

    return [on.loop(steps, step, on.xp.ones((n, n)))]


def sides(on: Jax, u: Array) -> Array:
    at = on.around(u)
    return at(-1, 0) + at(1, 0) + at(0, -1) + at(0, 1)


def wave_step(on: Jax, u: Array, old: Array) -> Array:
    return 2 * u - old + 0.2 * (sides(on, u) - 4 * u)


@peer("jax unrolled")
def wave2d_sources(on: Jax, n: int, steps: int) -> Outputs:
    k = on.arange(SOURCES)
    place = 9 + k, (k + 1) * n // (SOURCES + 2)

    def step(t: Array, state: Any) -> Any:
        return wave_step(on, *state).at[place].add(on.xp.sin(0.1 * t + k)), state[0]

    return [on.loop(steps, step, (on.xp.zeros((n, n)),) * 2)[0]]


@peer("jax unrolled")
def wave2d_receiver(on: Jax, n: int, steps: int) -> Outputs:
    def step(state: Any, t: Array) -> Any:
        u = wave_step(on, *state).at[9, n // 2].add(on.xp.sin(0.1 * t))
        return (u, state[0]), u[20, n // 2]

    (u, _), trace = on.lax.scan(step, (on.xp.zeros((n, n)),) * 2, on.arange(steps), unroll=on.unroll)
    return [u, trace]


@peer("jax")
def jacobi_large(on: Jax, f: Array, passes: int, tolerance: float) -> Outputs:
    def step(state: Any) -> Any:
        u, done, _ = state
        v = 0.25 * (sides(on, u) + f)
        return v, done + 1, abs(v - u).max()

    def goes_on(state: Any) -> Array:
        return (state[1] < passes) & (state[2] >= tolerance)

    return list(on.lax.while_loop(goes_on, step, (0 * f, 0, on.xp.float32("inf")))[:2])


def weighted_passes(on: Jax, u: Array, taps: Taps, passes: int) -> Outputs:
    def step(u: Array) -> Array:
        at = on.around(u)
        return on.xp.where(on.interior(u), sum(weight * at(*offset) for offset, weight in taps.items()), u)

    return [on.repeat(passes, step, u)]


@peer("jax")
def star3d(on: Jax, u: Array, passes: int) -> Outputs:
    return weighted_passes(on, u, STAR_TAPS, passes)


@peer("jax")
def box3d(on: Jax, u: Array, passes: int) -> Outputs:
    return weighted_passes(on, u, BOX_TAPS, passes)


@peer("jax torch", of="product_f16")
@peer("jax torch", of="product_f32")
@peer("jax torch", of="product_f64")
def product(a: Array, b: Array) -> Outputs:
    return [a @ b]


@peer("jax")
def min_plus(on: Jax, a: Array, b: Array) -> Outputs:
    return [on.lax.map(lambda row: (row[:, None] + b).min(0), a)]


@peer("torch")
def argmax_u8(x: Array) -> Outputs:
    return [x.argmax()]
