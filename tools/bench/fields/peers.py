"""The work of each spec in JAX and PyTorch."""

import math
from typing import Any

from catalog import Array, Values
from frameworks import Jax, Torch, peer

Outputs = list[Array]
NO_LETTER = 255


def next_diagonal(xp: Any, state: Any, read: Array, window: Array, costs: tuple[int, ...]) -> Any:
    """One anti-diagonal of every pair, as [m, pairs] of int16. Padding never matches, so no mask is needed."""
    last, before, e, f, best = state
    match, mismatch, opening, extending = costs

    def down(a: Array) -> Array:
        return xp.concatenate([xp.zeros_like(a[:1]), a[:-1]])

    e = xp.maximum(e - extending, last - opening)
    f = down(xp.maximum(f - extending, last - opening))
    paired = xp.where(read == window, down(before) + match, down(before) + mismatch)
    h = xp.maximum(paired, xp.maximum(e, f)).clip(0)
    return h, last, e, f, xp.maximum(best, xp.amax(h, 0))


@peer("jax", of="smith_waterman")
def align_in_jax(on: Jax, read: Array, ref: Array, match: int, mismatch: int, open: int, extend: int) -> Outputs:
    (pairs, m), n = read.shape, ref.shape[1]
    padded = on.xp.pad(ref.T[::-1], [(m - 1, m - 1), (0, 0)], constant_values=NO_LETTER)
    zero = on.xp.zeros((m, pairs), "int16")

    def step(t: Array, state: Any) -> Any:
        window = on.lax.dynamic_slice_in_dim(padded, m + n - 2 - t, m)
        return next_diagonal(on.xp, state, read.T, window, (match, mismatch, open, extend))

    return [on.loop(m + n - 1, step, (zero, zero, zero, zero, zero[0]))[-1]]


@peer("torch compile", of="smith_waterman", has_loops=True)
def align_in_torch(on: Torch, read: Array, ref: Array, match: int, mismatch: int, open: int, extend: int) -> Outputs:
    (pairs, m), n = read.shape, ref.shape[1]
    columns = read.T.contiguous()
    padded = on.nn.pad(ref.flip(1), (m - 1, m - 1), value=NO_LETTER).T.contiguous()
    step = on.compile_pass(next_diagonal)
    state = tuple(read.new_zeros(shape, dtype=on.xp.int16) for shape in [(m, pairs)] * 4 + [(pairs,)])
    for t in reversed(range(m + n - 1)):
        state = step(on.xp, state, columns, padded[t : t + m], (match, mismatch, open, extend))
    return [state[-1]]


def inverse_factors(on: Any, cov: Array, eye: Array) -> Any:
    """The Cholesky factors, and the inverse of each."""
    if on.kind == "jax":
        factor = on.xp.linalg.cholesky(cov)
        return factor, on.jax.scipy.linalg.solve_triangular(factor, eye, lower=True)
    factor = on.xp.linalg.cholesky_ex(cov)[0]
    return factor, on.xp.linalg.solve_triangular(factor, eye, upper=False).contiguous()


def identities(on: Any, k: int, d: int) -> Values:
    i, j = on.grid(d, d)
    return {"eye": on.xp.broadcast_to(1.0 * (i == j), (k, d, d))}


@peer("jax torch", prepare=identities)
def gmm_em(on: Any, x: Array, eye: Array, n: int, k: int, d: int, passes: int) -> Outputs:
    """The heavy parts are three matrix products."""
    xp = on.xp

    def step(state: Any) -> Any:
        weight, mu, cov, _ = state
        factor, white = inverse_factors(on, cov, eye)
        bias = xp.log(weight) - xp.log(xp.diagonal(factor, 0, 1, 2)).sum(1) - d / 2 * math.log(2 * math.pi)
        z = (x @ white.reshape(k * d, d).T).reshape(n, k, d) - (white * mu[:, None]).sum(2)
        logp = bias - (z * z).sum(2) / 2
        top = xp.amax(logp, 1)[:, None]
        norm = top + xp.log(xp.exp(logp - top).sum(1))[:, None]
        resp = xp.exp(logp - norm)
        mass = resp.sum(0)
        mu = resp.T @ x / mass[:, None]
        second = (resp.T @ (x[:, :, None] * x[:, None]).reshape(n, d * d)).reshape(k, d, d) / mass[:, None, None]
        return mass / n, mu, second - mu[:, :, None] * mu[:, None] + 1e-6 * eye, norm.mean()

    return list(on.repeat(passes, step, (eye[:, 0, 0] / k, x[:k], 0.25 * eye, 0 * x[0, 0])))


@peer("jax", of="viterbi")
def viterbi_in_jax(on: Jax, start: Array, trans: Array, emit: Array, obs: Array) -> Outputs:
    def forward(delta: Array, seen: Array) -> Any:
        candidates = delta[:, :, None] + trans
        return candidates.max(1) + emit[seen], on.lax.argmax(candidates, 1, "int32").astype("uint8")

    def backward(state: Array, back: Array) -> Any:
        return (on.xp.take_along_axis(back, state[:, None].astype("int32"), 1)[:, 0],) * 2

    delta, backs = on.lax.scan(forward, start + emit[obs[:, 0]], obs.T[1:], unroll=4)
    last = delta.argmax(1).astype("uint8")
    _, path = on.lax.scan(backward, last, backs, reverse=True, unroll=4)
    return [delta.max(1), on.xp.concatenate([path, last[None]]).T]


def viterbi_pass(delta: Array, trans: Array, emit: Array, seen: Array) -> Any:
    top, source = (delta[:, :, None] + trans).max(1)
    return top + emit[seen], source.byte()


@peer("torch compile", of="viterbi", has_loops=True)
def viterbi_in_torch(on: Torch, start: Array, trans: Array, emit: Array, obs: Array) -> Outputs:
    seen = obs.T.contiguous().long()
    step = on.compile_pass(viterbi_pass)
    delta = start + emit[seen[0]]
    backs = []
    for symbols in seen[1:]:
        delta, back = step(delta, trans, emit, symbols)
        backs.append(back)
    score, last = delta.max(1)
    path = [last[:, None]]
    for back in backs[::-1]:
        path.append(back.gather(1, path[-1]).long())
    return [score, on.xp.cat(path[::-1], 1).byte()]
