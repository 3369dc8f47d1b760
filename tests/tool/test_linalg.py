"""std/linalg against NumPy's LAPACK, at sizes around the edges of its blocks."""

import numpy as np

from harness import GPU, ToolTest, needs_gpu

# Its sizes are known only to a run, so that all of one type and rank share their code through the cache.
SPEC = """
include: [std/linalg]
inputs: {general: , definite: , lower: , upper: , b: }
steps: [%s]
outputs: [%s]
"""
CALLS = {
    "cholesky": "{call: cholesky(definite), into: cholesky}",
    "unpivoted": "{call: lu_unpivoted(definite), into: unpivoted}",
    "factors, order": "{call: lu(general), into: [factors, order]}",
    "solved": "{call: 'solve(general, b)', into: solved}",
    "by_lower": "{call: 'solve_lower(lower, b)', into: by_lower}",
    "by_upper": "{call: 'solve_upper(upper, b)', into: by_upper}",
}


def adjoint(a):
    return a.conj().swapaxes(-1, -2)


def residual(left, right, product):
    """The largest of a batch, each in units of its own terms."""
    left = left.astype(np.result_type(left, np.longdouble))
    error = abs(left @ right - product).max((-1, -2))
    return (error / (abs(left).sum(-1).max(-1) * abs(right).max((-1, -2)))).max()


def triangles(factors):
    return np.tril(factors, -1) + np.eye(factors.shape[-1]), np.triu(factors)


def eliminate(a, pivots):
    """LAPACK's unblocked LU, which NumPy does not offer."""
    f, order = a.copy(), np.arange(len(a))
    for k in range(len(a)):
        best = k + pivots * np.argmax(abs(f[k:, k].real) + abs(f[k:, k].imag))
        f[[k, best]], order[[k, best]] = f[[best, k]], order[[best, k]]
        f[k + 1 :, k] /= f[k, k]
        f[k + 1 :, k + 1 :] -= np.outer(f[k + 1 :, k], f[k, k + 1 :])
    return f, order


class Problem:
    """Matrices whose singular values fall evenly from 1 to 1 / `condition`."""

    def __init__(self, n, dtype=np.float64, condition=1e3, batch=(), sides=()):
        random = np.random.default_rng(n)

        def draw(*shape):
            parts = random.normal(size=(2, *batch, *shape))
            return parts[0] + 1j * parts[1] if np.issubdtype(dtype, np.complexfloating) else parts[0]

        u, v = (np.linalg.qr(draw(n, n))[0] for _ in range(2))
        scaled = u * np.geomspace(1, 1 / condition, n)
        definite = scaled @ adjoint(u)
        self.general = (scaled @ v).astype(dtype)
        self.definite = ((definite + adjoint(definite)) / 2).astype(dtype)
        self.upper = np.linalg.qr(self.general, "r")
        self.lower = adjoint(self.upper)
        # A solution of ordinary size is what shows up a solver that multiplies by inverses.
        x = draw(n, *sides or [1])
        self.b = (self.general @ x).astype(dtype).reshape(*batch, n, *sides)
        self.floor = np.finfo(dtype).eps / 4

    def inputs(self):
        unread = np.triu(np.full(self.general.shape, np.nan, self.general.real.dtype), 1)
        triangular = {"lower": self.lower + unread, "upper": self.upper + adjoint(unread)}
        return {"general": self.general, "definite": self.definite, "b": self.b} | triangular


class Linalg(ToolTest):
    def results(self, inputs, names, device="cpu", status=0):
        outputs = ", ".join(names)
        spec = self.spec(SPEC % (", ".join(CALLS[name] for name in names), outputs))
        saved = [word for name in outputs.split(", ") for word in ("--out", f"{name}=out.npz")]
        env = GPU if device == "cuda" else None
        self.call("run", spec, "--device", device, *self.given(**inputs), *saved, env=env, status=status)
        return {} if status else dict(np.load(self.folder / "out.npz"))

    def compare(self, problem, ours, lapacks):
        self.assertLessEqual(ours, 10 * max(lapacks, problem.floor))

    def check_cholesky(self, p, got):
        factor, lapacks = got["cholesky"], np.linalg.cholesky(p.definite)
        np.testing.assert_array_equal(np.triu(factor, 1), 0)
        np.testing.assert_array_equal(factor.diagonal(0, -2, -1).imag, 0)
        self.compare(p, *(residual(x, adjoint(x), p.definite) for x in (factor, lapacks)))

    def check_factors(self, p, matrices, factors, orders):
        for at in np.ndindex(matrices.shape[:-2]):
            a = matrices[at]
            plain, plain_order = eliminate(a, orders is not None)
            order = plain_order if orders is None else orders[at]
            self.assertEqual(sorted(order), list(range(len(a))))
            np.testing.assert_array_equal(order[: len(a) // 2], plain_order[: len(a) // 2])  # later ones may be noise
            self.compare(p, residual(*triangles(factors[at]), a[order]), residual(*triangles(plain), a[plain_order]))

    def check_solution(self, p, a, x, backwards=False):
        """LAPACK finds no pivots in an upper triangle, and a lower one is that backwards."""
        self.assertEqual(x.shape, p.b.shape)
        b = p.b.reshape(*a.shape[:-1], -1)
        x = x.reshape(b.shape)
        if backwards:
            a, b, x = a[..., ::-1, ::-1], b[..., ::-1, :], x[..., ::-1, :]
        self.compare(p, residual(a, x, b), residual(a, np.linalg.solve(a, b), b))

    def check(self, p, names=tuple(CALLS), device="cpu"):
        got = self.results(p.inputs(), names, device)
        checks = {
            "cholesky": lambda: self.check_cholesky(p, got),
            "unpivoted": lambda: self.check_factors(p, p.definite, got["unpivoted"], None),
            "factors": lambda: self.check_factors(p, p.general, got["factors"], got["order"]),
            "solved": lambda: self.check_solution(p, p.general, got["solved"]),
            "by_lower": lambda: self.check_solution(p, p.lower, got["by_lower"], backwards=True),
            "by_upper": lambda: self.check_solution(p, p.upper, got["by_upper"]),
        }
        for name in checks.keys() & got.keys():
            with self.subTest(name, shape=p.general.shape):
                self.assertEqual(got[name].dtype, p.general.dtype)
                checks[name]()

    def test_sizes_around_the_edges_of_blocks(self):
        """The odd cases are here too, to share the code."""
        for n in (1, 31, 32, 33, 64, 65, 128, 129):
            self.check(Problem(n, condition=1e13 if n % 2 else 10))
        self.check(Problem(257, condition=1e13))  # whose passes are enough to be tiled alike

        empty = np.zeros((0, 0))
        got = self.results(dict.fromkeys(("general", "definite", "lower", "upper"), empty) | {"b": np.zeros(0)}, CALLS)
        self.assertEqual([x.shape for x in got.values()], [(0, 0)] * 3 + [(0,)] * 4)

        ties = Problem(3).inputs() | {"general": np.array([[0.0, 1, 1], [-2, 0, 2], [2, 1, 0]])}
        self.assertEqual(list(self.results(ties, CALLS)["order"]), [1, 0, 2])

        for name, says in (("definite", "not positive definite"), ("general", "singular"), ("upper", "singular")):
            inputs = Problem(65).inputs()
            inputs[name][:, 50] = 0
            if name == "definite":
                inputs[name][50, 50] = -1
            self.results(inputs, CALLS, status=1)
            self.assertIn(says, self.err)

    def test_complex_batches_with_many_sides(self):
        self.check(Problem(70, np.complex128, 1e12, batch=(3,), sides=(7,)), ["cholesky", "solved"])

    @needs_gpu
    def test_a_contraction_updates_in_place_only_what_it_does_not_read(self):
        spec = self.spec("""
inputs: {a: {type: f64, shape: [n, n]}}
steps:
  - {map: a + 1, into: a}
  - {reduce: 'a[20:, :20, nil] * a[:20, 20:]', axis: 1, into: product}
  - {map: 'a[20:, 20:] - product', into: 'a[20:, 20:]'}
  - {reduce: 'a[50:, 40:, nil] * a[40:, 50:]', axis: 1, into: 'a[50:, 50:]'}
outputs: [a]
""")
        a = np.random.default_rng(1).integers(-3, 3, (131, 131)).astype(float)
        given = self.given(a=a)
        a += 1
        a[20:, 20:] -= a[20:, :20] @ a[:20, 20:]
        a[50:, 50:] = a[50:, 40:] @ a[40:, 50:]
        for device in ("cpu", "cuda"):
            np.testing.assert_array_equal(self.json("run", spec, *given, "--device", device, env=GPU)["a"], a)
        kernels = self.json("explain", spec, *given, "--arch", "sm_90")["kernels"]
        self.assertEqual([bool(kernel["updates"]) for kernel in kernels], [False, True, False, True])

    @needs_gpu
    def test_on_a_gpu(self):
        self.check(Problem(65, condition=1e13), device="cuda")
        self.check(Problem(40, np.complex64, batch=(2,), sides=(5,)), ["solved"], "cuda")

    @needs_gpu
    def test_one_tiling_serves_all_passes_on_a_gpu(self):
        self.check(Problem(260), ["cholesky"], "cuda")
