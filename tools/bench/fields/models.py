"""What each spec should give, in NumPy and SciPy."""

import numpy as np
import scipy.special
import scipy.stats

from catalog import Array

Outputs = list[Array]


def smith_waterman(read: Array, ref: Array, match: int, mismatch: int, open: int, extend: int) -> Outputs:
    (pairs, m), n = read.shape, ref.shape[1]
    h = np.zeros((m + 1, n + 1, pairs), int)
    e, f = h - 10**6, h - 10**6
    for i in range(1, m + 1):
        for j in range(1, n + 1):
            e[i, j] = np.maximum(e[i, j - 1] - extend, h[i, j - 1] - open)
            f[i, j] = np.maximum(f[i - 1, j] - extend, h[i - 1, j] - open)
            paired = h[i - 1, j - 1] + np.where(read[:, i - 1] == ref[:, j - 1], match, mismatch)
            h[i, j] = np.max([paired, e[i, j], f[i, j]], 0).clip(0)
    return [h.max((0, 1))]


def gmm_em(x: Array, k: int, d: int, passes: int) -> Outputs:
    x = x.astype(float)
    weight = np.full(k, 1 / k)
    mu = x[:k]
    cov = np.array([0.25 * np.eye(d)] * k)
    for _ in range(passes):
        densities = [scipy.stats.multivariate_normal(mu[c], cov[c]).logpdf(x) for c in range(k)]
        logp = np.stack(densities, 1) + np.log(weight)
        resp = scipy.special.softmax(logp, 1)
        weight = resp.mean(0)
        mu = resp.T @ x / resp.sum(0)[:, None]
        cov = np.array([np.cov(x.T, aweights=r, bias=True) + 1e-6 * np.eye(d) for r in resp.T])
    return [weight, mu, cov, scipy.special.logsumexp(logp, 1).mean()]


def viterbi(start: Array, trans: Array, emit: Array, obs: Array) -> Outputs:
    delta = start + emit[obs[:, 0]]
    backs = []
    for seen in obs.T[1:]:
        candidates = delta[:, :, None] + trans
        backs.append(candidates.argmax(1))
        delta = candidates.max(1) + emit[seen]
    path = [delta.argmax(1)]
    for back in backs[::-1]:
        path.append(back[np.arange(len(obs)), path[-1]])
    return [delta.max(1), np.stack(path[::-1], 1)]
