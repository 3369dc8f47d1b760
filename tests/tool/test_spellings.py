"""Reduces and loops that the planner rewrites once they are large enough, against NumPy. Their plans are held in
tests/structure/spellings.yaml."""

import itertools

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from harness import DEVICES, GPU, NO_DRIVER, ToolTest, needs_gpu

RANDOM = np.random.default_rng(41)
TINY = """
inputs: {x: {type: f32, shape: [n, d]}, c: {type: f32, shape: [k, d]}}
functions: "def digits(a, b)\\n [a[0] * b[1] + b[0], a[1] * b[1]]\\nend"
steps:
  - {reduce: '(x[:, nil, :] - c) ** 2', axis: 2, into: distance}
  - {reduce: distance, op: argmin, axis: 1, into: nearest}
  - {reduce: x, where: x > 0, op: mean, axis: 1, keepdims: true, into: mean}
  - {reduce: '[i64(10 * abs(x)), 10]', op: digits, axis: 1, into: [number, base]}
  - {reduce: -0.0 * abs(x), axis: 1, into: zero}
  - {reduce: x, accumulate: f32, init: 5, axis: 1, into: rough}
outputs: [nearest, mean, number, zero, rough]
"""
FORCES = """
inputs: {p: {type: f64, shape: [n, 3]}}
steps:
  - {map: 'p - p[:, nil, :]', into: d}
  - {reduce: d * d, axis: 2, keepdims: true, into: r2}
  - {reduce: d / (r2 + 1), axis: 1, into: force}
  - {reduce: 'p[j, c] * r2[i, j, 0]', shape: [3, n, n], index: [c, i, j], axis: 2, op: argmax, into: far}
outputs: [force, far]
"""
WINDOWS = """
inputs: {x: {type: i32, shape: [h, w]}, weights: {type: i32, shape: [7, k]}}
steps:
  - reduce: x[i + p, j + q] * weights[p, q]
    shape: [h - 6, w - k + 1, 7, k]
    index: [i, j, p, q]
    axis: [2, 3]
    into: y
  - {reduce: 'x[i, min(j + q, w - 1)]', shape: [h, w, 40], index: [i, j, q], axis: 2, op: argmax, into: top}
outputs: [y, top]
"""
SIBLINGS = """
inputs: {x: {type: f64, shape: [n]}, knots: {type: f64, shape: [k]}}
steps:
  - {map: 'x[i + j]', shape: [n - 33, 34], index: [i, j], into: window}
  - {reduce: window, op: mean, axis: 1, keepdims: true, into: mean}
  - {reduce: window, op: argmax, axis: 1, into: top}
  - {reduce: (window - mean) ** 2, op: mean, axis: 1, into: variance}
  - {map: '1 / (1 + (x[:, nil] - knots) ** 2)', into: weight}
  - {reduce: weight, axis: 1, init: 2, into: total}
  - {map: weight * knots, into: weighted}
  - {reduce: weighted, where: knots > 0.5, op: mean, axis: 1, into: part}
outputs: [mean, top, variance, total, part]
"""
GATHER = """
inputs: {table: {data: [1, 2, 3]}, at: {type: i32, shape: [n, 3]}}
steps: [{reduce: 'table[at]', axis: 1, into: y}]
outputs: [y]
"""
PRODUCTS = """
inputs: {a: {type: f64, shape: [n, n]}, b: {type: f64, shape: [n, n]}, w: {type: f64, shape: [n]}}
steps:
%s
outputs: [%s]
"""
PRODUCT = "  - {reduce: '%s', shape: [n, n, n], index: [i, j, k], axis: 2, into: %s}"
PADDED = """
inputs: {x: {type: f32, shape: [c, n]}, w: {type: f32, shape: [o, c, 3]}, label: {type: i32, shape: [c]}}
steps:
  - reduce: x[k, i + p - 1] * w[f, k, p]
    where: i + p >= 1 && i + p <= n
    shape: [o, n, c, 3]
    index: [f, i, k, p]
    axis: [2, 3]
    into: y
  - {reduce: 'x[k, i]', where: 'label[k] == g', shape: [40, n, c], index: [g, i, k], axis: 2, into: groups}
  - {reduce: '(x[k, i] - w[f, k, 0]) ** 2', shape: [o, n, c], index: [f, i, k], axis: 2, into: distance}
outputs: [y, groups, distance]
"""
SPARSE = """
inputs: {a: {type: f32, shape: [1025, 1024]}}
steps:
  - repeat: 3
    counter: t
    steps:
      - {map: 'a[i, 300 * (t + 1)]', shape: 1025, index: i, into: column}
      - {map: '%s', index: [i, j], into: a}
outputs: [a]
"""
COLUMNS = """
inputs: {q: {type: f64, shape: [m, n]}}
steps:
  - repeat: 5
    counter: k
    steps:
      - {reduce: ['q[:, k, nil] * q', q], op: [sum, max], axis: 0, into: [dots, tops]}
      - {map: 'q - 0.01 * dots * sin(q[:, k, nil]) + tops', into: q}
outputs: [q]
"""
EDGES = """
inputs: {score: {type: f32, shape: [n]}, degree: {type: i32, shape: [n]}, source: {type: i32, shape: [edges]}}
steps: [{reduce: '2 * score[source] / degree[source] + score[source]', into: total}]
outputs: [total]
"""
WALKS = """
inputs: {x: {type: f64, shape: [paths, steps]}}
steps:
  - {scan: sin(x) * cos(2 * x) + tan(x), into: walk}
  - {reduce: exp(walk), op: mean, axis: 1, into: mean}
  - {map: 's = 0.0; for t in 0...p % steps do s += x[p, t] end; s', shape: paths, index: p, into: part}
outputs: [mean, part]
"""
SHRINKING = """
steps:
  - {map: 1.0, shape: [64, 513], into: x}
  - {repeat: 512, steps: [{map: 'x[:, 1:] + x[:, :-1] / 2', into: x}]}
outputs: [x]
"""
STAGGERED = """
inputs: {eta: {type: f64, shape: [m, n]}, depth: {type: f64, shape: [m, n]}}
steps:
  - {map: 0.0, shape: [m, n + 1], into: u}
  - {map: 0.0, shape: [m + 1, n], into: v}
  - repeat: 7
    collect: {volume: total}
    steps:
      - {map: depth + eta, into: h}
      - {map: 'u[:, 1:-1] - 0.1 * (h[:, 1:] - h[:, :-1])', into: 'u[:, 1:-1]'}
      - {map: 'v[1:-1, :] - 0.1 * (h[1:, :] - h[:-1, :])', into: 'v[1:-1, :]'}
      - {map: 'eta - (u[:, 1:] - u[:, :-1] + v[1:, :] - v[:-1, :])', into: eta}
      - {reduce: eta * eta, into: total}
outputs: [eta, u, v, volume]
"""


class Spellings(ToolTest):
    def results(self, spec, outputs, *flags, device="cuda", **arrays):
        files = [f"--out={name}={name}-out.npy" for name in outputs]
        self.call(
            "run", self.spec(spec), "--device", device, *self.given(**arrays), *files, *flags, env=DEVICES[device]
        )
        return [np.load(self.folder / f"{name}-out.npy") for name in outputs]

    @needs_gpu
    def test_tiny_folds(self):
        names = ["nearest", "mean", "number", "zero", "rough"]
        for dims in (1, 3):
            x, c = RANDOM.uniform(-1, 1, (4099, dims)).astype("f4"), RANDOM.random((4, dims)).astype("f4")
            nearest, mean, number, zero, rough = self.results(TINY, names, x=x, c=c)
            np.testing.assert_array_equal(nearest, ((x[:, None] - c) ** 2).sum(2).argmin(1))
            with np.errstate(invalid="ignore"):
                np.testing.assert_allclose(mean[:, 0], x.clip(0).sum(1) / (x > 0).sum(1), 1e-6)
            np.testing.assert_array_equal(number, (10 * abs(x)).astype(int) @ 10 ** np.arange(dims)[::-1])
            self.assertFalse(np.signbit(zero).any())
            np.testing.assert_allclose(rough, 5 + x.sum(1), 1e-6)

    @needs_gpu
    def test_a_short_axis_beside_a_long_fold(self):
        p = RANDOM.random((83, 3))
        d = p - p[:, None]
        r2 = (d * d).sum(2, keepdims=True)
        force, far = self.results(FORCES, ["force", "far"], p=p)
        np.testing.assert_allclose(force, (d / (r2 + 1)).sum(1), 1e-11)
        np.testing.assert_array_equal(far, (p * r2).argmax(1).T)

    @needs_gpu
    def test_windows(self):
        x, weights = RANDOM.integers(-99, 99, (371, 367), "i4"), RANDOM.integers(-9, 9, (7, 6), "i4")
        y, top = self.results(WINDOWS, ["y", "top"], x=x, weights=weights)
        np.testing.assert_array_equal(y, np.einsum("ijpq,pq", sliding_window_view(x, weights.shape), weights))
        np.testing.assert_array_equal(top, sliding_window_view(np.pad(x, [(0, 0), (0, 39)], "edge"), 40, 1).argmax(2))

    @needs_gpu
    def test_folds_that_share_a_map(self):
        x, knots = RANDOM.random(2**17 + 40), RANDOM.random(37)
        window, weight = sliding_window_view(x, 34), 1 / (1 + (x[:, None] - knots) ** 2)
        expected = {
            "mean": window.mean(1, keepdims=True),
            "top": window.argmax(1),
            "variance": window.var(1),
            "total": 2 + weight.sum(1),
            "part": (weight * knots)[:, knots > 0.5].mean(1),
        }
        for name, found in zip(expected, self.results(SIBLINGS, list(expected), x=x, knots=knots), strict=True):
            np.testing.assert_allclose(found, expected[name], 1e-12, err_msg=name)

    def test_constant_powers_are_as_exact_as_pow(self):
        exponents = [5, 7, 12, 31, 32, -1, -2, -3, -6, -13, -32, 0.5, 1.5, 2.5, 4.5, 31.5, -0.5, -1.5, -2.5, -31.5]
        block = ", ".join(f"x ** {exponent}" for exponent in exponents)
        spec = f"inputs: {{x: {{}}}}\nsteps: [{{map: '[{block}]', stack: true, into: y}}]\noutputs: [y]"
        for dtype, device in itertools.product((np.float32, np.float64), DEVICES):
            limits = np.finfo(dtype)
            scales = np.repeat([1, 1 / 2, 1 / 7, 1 / 13, 1 / 32], 400)
            sizes = np.exp2(RANDOM.uniform(limits.minexp - limits.nmant, limits.maxexp - 1, scales.size) * scales)
            sizes = np.concatenate([sizes, [0, 1, np.inf, np.nan, limits.max, limits.smallest_subnormal]])
            x = np.concatenate([sizes, -sizes]).astype(dtype)
            (found,) = self.results(spec, ["y"], device=device, x=x)
            with np.errstate(all="ignore"):
                expected = np.power(x[:, None].astype(np.longdouble), np.array(exponents, np.longdouble)).astype(dtype)
            is_number = ~np.isnan(expected)
            np.testing.assert_array_equal(~np.isnan(found), is_number)
            np.testing.assert_array_equal(np.signbit(found[is_number]), np.signbit(expected[is_number]))
            np.testing.assert_array_max_ulp(found[is_number], expected[is_number], 4)

    @needs_gpu
    def test_a_fault_in_a_tiny_fold_names_its_position(self):
        at = np.zeros((5000, 3), "i4")
        at[4321, 2] = 7
        self.call("run", self.spec(GATHER), "--device", "cuda", *self.given(at=at), env=GPU, status=1)
        self.assertIn("at position [4321, 2]", self.err)

    def products(self, blocks, **arrays):
        names = [f"y{number}" for number in range(len(blocks))]
        spec = PRODUCTS % ("\n".join(PRODUCT % pair for pair in zip(blocks, names, strict=True)), ", ".join(names))
        return [self.results(spec, names, device=device, **arrays) for device in DEVICES]

    def test_products_of_several_factors_and_terms(self):
        a, b, w = RANDOM.random((43, 43)), RANDOM.random((43, 43)), RANDOM.uniform(1, 2, 43)
        expected = {
            "a[i, k] * b[k, j] * w[k] * (1 - w[k])": a * w * (1 - w) @ b,
            "a[i, k] * b[k, j] / w[k] * w[j] / w[i]": a / w @ b * w / w[:, None],
            "a[i, k] * b[j, k] + b[i, k] * a[j, k]": a @ b.T + b @ a.T,
            "k <= i ? a[i, k] * b[k, j] : b[k, j] * a[k, i]": (np.tril(a) + np.tril(a, -1).T) @ b,
        }
        for results in self.products(expected, a=a, b=b, w=w):
            for got, wanted in zip(results, expected.values(), strict=True):
                np.testing.assert_allclose(got, wanted, 1e-12)

    def test_a_mask_along_the_depth_hides_what_is_not_finite(self):
        a, b = RANDOM.random((2, 163, 163))
        b[5, 7], b[100, 9], a[3, 50] = np.inf, np.nan, np.nan
        k, i = np.ogrid[:163, :163]
        with np.errstate(invalid="ignore"):
            expected = np.where((k > i)[..., None], a[..., None] * b[:, None], 0).sum(0)
        self.assertTrue(np.isfinite(expected[100:]).all())
        for (got,) in self.products(["k <= i ? 0.0 : a[k, i] * b[k, j]"], a=a, b=b, w=a[0]):
            np.testing.assert_allclose(got, expected, 1e-12)

    def test_padding_groups_and_distances(self):
        x, w = RANDOM.random((200, 530), "f4"), RANDOM.random((14, 200, 3), "f4")
        label = RANDOM.integers(0, 40, 200, "i4")
        w[3, 7, 0] = x[9, 100] = np.inf
        y = np.einsum("kip,fkp->fi", sliding_window_view(x, 3, 1).astype(float), w)
        first = np.einsum("kp,fkp->f", x[:, :2].astype(float), w[..., 1:])
        groups = [x[label == group].sum(0, float) for group in range(40)]
        distance = ((x - w[..., :1].astype(float)) ** 2).sum(1)
        for device in DEVICES:
            got = self.results(PADDED, ["y", "groups", "distance"], device=device, x=x, w=w, label=label)
            for pair in (got[0][:, 1:-1], y), (got[0][:, 0], first), (got[1], groups), (got[2], distance):
                np.testing.assert_allclose(*pair, 1e-6)

    @needs_gpu
    def test_maps_that_keep_most_of_an_array(self):
        start = RANDOM.random((1025, 1024), "f4")
        i, j = np.ogrid[:1025, :1024]
        rules = {
            "k = 300 * (t + 1); i <= k || j < k ? a : a - column[i] * a[k, j]": (
                "in place",
                lambda a, k: np.where((i <= k) | (j < k), a, a - a[:, k, None] * a[k]),
            ),
            "i == 300 * (t + 1) ? a + a[i - 1, j] : a": ("in place", lambda a, k: a + (i == k) * np.roll(a, 1, 0)),
            "i > 300 * (t + 1) + 100 ? a + a[i - 1, j] : a": (
                "apart",
                lambda a, k: a + (i > k + 100) * np.roll(a, 1, 0),
            ),
        }
        for block, (way, rule) in rules.items():
            plan = self.json("explain", self.spec(SPARSE % block), "--arch", "sm_90", "--passes-per-trip=1")
            self.assertEqual(any(kernel["updates"] for kernel in plan["kernels"]), way == "in place", block)
            (got,) = self.results(SPARSE % block, ["a"], a=start)
            np.testing.assert_allclose(got, rule(rule(rule(start, 300), 600), 900), 1e-5, 1e-5)

    @needs_gpu
    def test_folds_down_the_columns_of_an_array_in_a_cluster(self):
        start = q = RANDOM.random((83, 41))
        for k in range(5):
            q = q - 0.01 * (q[:, k] @ q) * np.sin(q[:, k, None]) + q.max(0)
        np.testing.assert_allclose(self.results(COLUMNS, ["q"], q=start)[0], q, 1e-6)

    def test_gathers_at_one_subscript(self):
        score, degree = RANDOM.random(1000, "f4"), RANDOM.integers(1, 9, 1000, "i4")
        degree[999] = 0
        source = RANDOM.integers(0, 999, 2**22, "i4")
        (total,) = self.results(EDGES, ["total"], device="cpu", score=score, degree=degree, source=source)
        np.testing.assert_allclose(total, (2 * score[source] / degree[source] + score[source]).sum(), 1e-6)
        source[77] = 1000
        self.call("run", self.spec(EDGES), *self.given(score=score, degree=degree, source=source), status=1)
        self.assertIn("at position [77]", self.err)

    @needs_gpu
    def test_many_short_walks(self):
        x = RANDOM.uniform(-0.5, 0.5, (8200, 13))
        mean, part = self.results(WALKS, ["mean", "part"], x=x)
        np.testing.assert_allclose(mean, np.exp((np.sin(x) * np.cos(2 * x) + np.tan(x)).cumsum(1)).mean(1), 1e-12)
        np.testing.assert_allclose(part, (x * (np.arange(13) < np.arange(8200)[:, None] % 13)).sum(1), 1e-12, 1e-14)

    def test_a_sine_and_a_cosine_reduce_their_angle_once(self):
        def reductions(block):
            spec = f"inputs: {{x: {{type: f32, shape: []}}}}\nsteps: [{{map: {block}, into: y}}]\noutputs: [y]"
            return self.call("dump", self.spec(spec), env=NO_DRIVER | {"IKRA_LIBDEVICE": "none"}).count("call.uni")

        self.assertEqual(reductions("sin(x) * cos(x)"), reductions("sin(x)"))
        self.assertGreater(reductions("sin(x) * cos(2 * x)"), reductions("sin(x)"))

    def test_an_array_that_shrinks_in_each_pass_takes_few_buffers(self):
        first_bytes = 64 * 513 * 4
        self.assertLess(self.json("bench", self.spec(SHRINKING), "--device", "cpu")["peak_bytes"], 10 * first_bytes)

    def test_a_staggered_grid(self):
        eta, depth = RANDOM.random((2, 70, 67))
        level, u, v, volume = eta, np.zeros((70, 68)), np.zeros((71, 67)), []
        for _ in range(7):
            u[:, 1:-1] -= 0.1 * np.diff(depth + level, axis=1)
            v[1:-1] -= 0.1 * np.diff(depth + level, axis=0)
            level = level - np.diff(u, axis=1) - np.diff(v, axis=0)
            volume.append((level * level).sum())
        for device in DEVICES:
            names = ["eta", "u", "v", "volume"]
            results = self.results(STAGGERED, names, "--passes-per-trip=3", device=device, eta=eta, depth=depth)
            for got, wanted in zip(results, [level, u, v, volume], strict=True):
                np.testing.assert_allclose(got, wanted, 1e-10, 1e-12)
