"""Holds each spec in ir-specs against NumPy, and checks the specs of the benchmark."""

import shutil

import numpy as np
from PIL import Image

from harness import ROOT, ToolTest

RANDOM = np.random.default_rng(7)
RINGS = np.array(Image.open(ROOT / "ir-specs/rings.png")).astype(float)


def settings(**values):
    return [word for name, value in values.items() for word in ("--set", f"{name}={value}")]


def neighbours(padded):
    return padded[:-2, 1:-1] + padded[2:, 1:-1] + padded[1:-1, :-2] + padded[1:-1, 2:]


class Examples(ToolTest):
    def example(self, name, *flags, **arrays):
        spec = ROOT / "ir-specs" / f"{name}.yaml"
        self.call("run", spec)
        return {key: np.array(value) for key, value in self.json("run", spec, *flags, *self.given(**arrays)).items()}

    def test_each_has_a_test(self):
        for spec in (ROOT / "ir-specs").glob("*.yaml"):
            self.assertTrue(hasattr(self, f"test_{spec.stem}"), spec)

    def test_mandelbrot(self):
        c = (3.2 * np.arange(80) / 80 - 2.2) + 1j * (2.4 * np.arange(60)[:, None] / 60 - 1.2)
        z, counts = 0 * c, np.zeros(c.shape)
        for _ in range(64):
            counts += abs(z) <= 2
            z = np.where(abs(z) <= 2, z * z + c, z)
        got = self.example("mandelbrot", "--set", "rows=60", "--set", "cols=80")["counts"]
        self.assertLess((got != counts).mean(), 0.002)

    def test_spectrogram(self):
        t = np.arange(64 * 7 + 256) / 8000
        signal = np.sin(2 * np.pi * (200 * t + 900 * t * t)) + 0.3 * np.sin(2 * np.pi * 2500 * t + 60 * np.sin(9 * t))
        frames = np.lib.stride_tricks.sliding_window_view(signal, 256)[::64]
        window = np.sin(np.pi * np.arange(256) / 256) ** 2
        decibels = 10 * np.log10(abs(np.fft.rfft(frames * window)) ** 2 + 1e-4)
        got = self.example("spectrogram", *settings(frames=8))["picture"]
        np.testing.assert_allclose(10 ** (got / 20), 10 ** (decibels.T[::-1] / 20), atol=0.005)

    def test_kuramoto_sivashinsky(self):
        x = 2 * np.pi * np.arange(256) / 256
        wave = 2 * np.pi * np.arange(129) / 150
        growth = 0.05 * (wave**2 - wave**4)
        gain = 0.05 * np.divide(np.expm1(growth), growth, out=np.ones(129), where=growth != 0)
        u, history = np.cos(x) * (1 + np.sin(x)) + 0.2 * np.sin(7 * x + 1), []
        for _ in range(5):
            for _ in range(16):
                u = np.fft.irfft(np.exp(growth) * np.fft.rfft(u) - 0.5j * wave * gain * np.fft.rfft(u * u))
            history.append(u)
        got = self.example("kuramoto_sivashinsky", *settings(frames=5))["picture"]
        np.testing.assert_allclose(got, np.transpose(history), atol=1e-10)

    def test_softmax(self):
        x = RANDOM.normal(size=(9, 333)).astype("f4")
        np.testing.assert_allclose(self.example("softmax", x=x)["y"], np.exp(x) / np.exp(x).sum(1)[:, None], 1e-5)

    def test_monte_carlo(self):
        got = self.example("monte_carlo")
        self.assertAlmostEqual(got["standard_error"], np.sqrt(np.pi * (4 - np.pi) / 4e6), delta=1e-5)
        self.assertAlmostEqual(got["estimate"], np.pi, delta=4 * got["standard_error"])

    def test_histogram(self):
        x = RANDOM.normal(5, 4, 9999).astype("f4")
        np.testing.assert_array_equal(self.example("histogram", x=x)["counts"], np.histogram(x, 5, (0, 10))[0])

    def test_top_k(self):
        x = RANDOM.integers(50, size=(4, 700)).astype("f4")
        got, order = self.example("top_k", "--set", "k=20", x=x), np.argsort(-x, kind="stable")[:, :20]
        np.testing.assert_array_equal(got["columns"], order)
        np.testing.assert_array_equal(got["values"], np.take_along_axis(x, order, 1))

    def test_recurrence(self):
        x = RANDOM.random(99999).astype("f4")
        expected = np.convolve(x, 0.25 * 0.75 ** np.arange(99))[: x.size]
        np.testing.assert_allclose(self.example("recurrence", x=x)["y"], expected, 1e-5)

    def test_heat(self):
        row, col = np.indices((20, 30))
        u = (((row == 0) & (col > 15)) | ((col == 0) & (row > 10))).astype(float)
        got = self.example("heat", *settings(rows=20, cols=30, tolerance=1e-3))
        changes = []
        for _ in range(got["passes"]):
            inner = (neighbours(np.pad(u, 1)) / 4)[1:-1, 1:-1]
            changes.append(abs(inner - u[1:-1, 1:-1]).max())
            u[1:-1, 1:-1] = inner
        np.testing.assert_allclose(got["u"], u, atol=1e-6)
        self.assertTrue(changes[-1] < 1e-3 <= changes[-2])

    def test_life(self):
        alive = self.example("life", *settings(generations=0))["alive"]
        for _ in range(100):
            total = sum(np.roll(alive, (i, j), (0, 1)) for i in (-1, 0, 1) for j in (-1, 0, 1))
            alive = (total == 3) | ((total == 4) & alive)
        self.assertTrue(alive.any())
        np.testing.assert_array_equal(self.example("life")["alive"], alive)

    def test_gray_scott(self):
        spec = shutil.copy(ROOT / "ir-specs/gray_scott.yaml", self.folder)  # since it writes beside itself
        v = np.array(self.json("run", spec, *settings(passes=0))["v"])
        u, frames = 1 - 2 * v, []
        for _ in range(60):
            du = 0.2 * (neighbours(np.pad(u, 1, "wrap")) - 4 * u) - u * v * v + 0.037 * (1 - u)
            dv = 0.1 * (neighbours(np.pad(v, 1, "wrap")) - 4 * v) + u * v * v - 0.097 * v
            u, v = u + du, v + dv
            frames.append(v)
        np.testing.assert_allclose(self.json("run", spec, *settings(passes=60, gap=25))["v"], v, atol=1e-5)
        pictures = sorted(self.folder.glob("*.png"))
        self.assertEqual([picture.stem for picture in pictures], [f"gray_scott_{t:04}" for t in (0, 25, 50)])
        brightness = np.array(Image.open(pictures[2]).convert("L"))
        self.assertGreater(np.corrcoef(brightness.ravel(), frames[49].ravel())[0, 1], 0.95)

    def test_seismic(self):
        z, x = np.indices((41, 61))
        layers = np.select([z / 41 < 0.2 + 0.1 * x / 61, z / 41 < 0.62], [1800, 2500], 3400)
        courant = np.where(np.hypot(2.5 * (z / 41 - 0.5), 1.5 * (x / 61 - 0.68)) < 0.2, 4200, layers) * 0.0012 / 10
        damping = 0.4 * courant * ((12 - np.minimum.reduce([x, 60 - x, 40 - z])).clip(0) / 13) ** 2
        u, old, lines = 0.0 * z, 0.0 * z, []
        for time in 0.0012 * np.arange(240):
            padded = np.pad(u, 2)
            far = padded[:-4, 2:-2] + padded[4:, 2:-2] + padded[2:-2, :-4] + padded[2:-2, 4:]
            curvature = 4 / 3 * neighbours(np.pad(u, 1)) - far / 12 - 5 * u
            u, old = (2 * u - (1 - damping) * old + courant**2 * curvature) / (1 + damping), u
            phase = (np.pi * (14 * time - 1.2)) ** 2
            u[3, 30] += (1 - 2 * phase) * np.exp(-phase)
            lines.append(time * u[3, 12:-12])
        got = self.example("seismic", *settings(depth=41, width=61, sponge=12, passes=240))
        np.testing.assert_allclose(got["u"], u, atol=1e-3)
        np.testing.assert_allclose(got["traces"], lines[::6], atol=1e-4)
        self.assertGreater(abs(got["traces"]).max(), 0.1)

    def test_blur(self):
        bell = np.exp(-0.5 * (np.arange(-6, 7) / 2) ** 2)
        expected = np.pad(RINGS, ((6, 6), (6, 6), (0, 0)), "symmetric")
        for axis in (0, 1):
            expected = np.apply_along_axis(np.convolve, axis, expected, bell / bell.sum(), "valid")
        np.testing.assert_allclose(self.example("blur")["blurred"], expected, atol=0.501)

    def test_median(self):
        got = self.example("median")
        self.assertAlmostEqual((got["noisy"] != RINGS).mean(), 0.2, delta=0.01)
        padded = np.pad(got["noisy"], ((2, 2), (2, 2), (0, 0)), "symmetric")
        windows = np.lib.stride_tricks.sliding_window_view(padded, (5, 5), (0, 1))
        np.testing.assert_array_equal(got["cleaned"], np.median(windows, (3, 4)))

    def test_alignment(self):
        got = self.example("alignment", *settings(mutants=9, length=40))
        table = np.add.outer(np.arange(40), np.arange(41))[:, :, None].repeat(9, 2)
        for i, j in np.ndindex(39, 40):
            changed = table[i, j] + (got["mutant"][:, i] != got["original"][j])
            table[i + 1, j + 1] = np.min([changed, table[i, j + 1] + 1, table[i + 1, j] + 1], 0)
        np.testing.assert_array_equal(got["distance"], table[-1, -1])
        self.assertEqual(got["nearest"], table[-1, -1].argmin())

    def test_finite_elements(self):
        got = self.example("finite_elements")
        share, stiffness = np.zeros(36), np.zeros((36, 36))
        for nodes in got["mesh"]:
            corners = np.c_[np.ones(3), got["points"][nodes]]
            area, slopes = abs(np.linalg.det(corners)) / 2, np.linalg.inv(corners)[1:]
            share[nodes] += area / 3
            stiffness[np.ix_(nodes, nodes)] += area * slopes.T @ slopes
        self.assertAlmostEqual(share.sum(), 5 / 12 * ((11 / 6) ** 2 - 1), delta=0.005)
        np.testing.assert_allclose(got["share"], share, 1e-5)
        np.testing.assert_allclose(got["stiffness"], stiffness, atol=1e-5)

    def test_sharpen(self):
        edge = 4 * RINGS - neighbours(np.pad(RINGS, ((1, 1), (1, 1), (0, 0)), "edge"))
        np.testing.assert_array_equal(self.example("sharpen")["sharp"], (RINGS + 1.5 * edge + 0.5).clip(0, 255) // 1)

    def test_blend(self):
        right = RANDOM.integers(256, size=RINGS.shape).astype("u1")
        share = (np.arange(RINGS.shape[1])[:, None] + 0.5) / RINGS.shape[1]
        expected = (1 - share) * RINGS + share * (255 - right)
        np.testing.assert_allclose(self.example("blend", right=right)["blended"], expected, atol=0.501)

    def test_k_means(self):
        got = self.example("k_means", *settings(count=500))
        points = got["x"] + 1j * got["y"]
        centres, clusters = points[:5], [None]
        while len(clusters) < 3 or (clusters[-1] != clusters[-2]).any():
            clusters.append(abs(points[:, None] - centres).argmin(1))
            centres = np.array([points[clusters[-1] == c].mean() for c in range(5)])
        np.testing.assert_array_equal(got["cluster"], clusters[-1])
        np.testing.assert_allclose(got["cx"] + 1j * got["cy"], centres, 1e-6)
        self.assertEqual(got["passes"], len(clusters) - 1)

    def test_conjugate_gradient(self):
        got = self.example("conjugate_gradient")
        np.testing.assert_allclose(4 * got["x"] - neighbours(np.pad(got["x"], 1)), got["b"], atol=1e-8)
        self.assertEqual(got["squared_residuals"].shape, (got["passes"],))
        self.assertGreater(abs(got["b"]).max(), 0.9)

    def test_multigrid(self):
        got = self.example("multigrid", *settings(levels=5))
        np.testing.assert_allclose(4 * got["u"] - neighbours(np.pad(got["u"], 1)), got["f"], atol=1e-9)
        self.assertGreater(abs(got["f"]).max(), 0.4)
        self.assertLess(got["cycles"], 15)  # smoothing alone takes a thousand

    def test_sparse_cg(self):
        half = RANDOM.normal(size=(300, 300)) * (RANDOM.random((300, 300)) < 0.3 / np.arange(1, 301) ** 0.5)
        matrix, b = half @ half.T + np.eye(300), RANDOM.normal(size=300)
        rows, columns = matrix.nonzero()
        starts = np.searchsorted(rows, np.arange(301))
        got = self.example("sparse_cg", starts=starts, columns=columns, values=matrix[rows, columns], b=b)
        np.testing.assert_allclose(got["x"], np.linalg.solve(matrix, b), atol=1e-9)

    def test_tridiagonal(self):
        lower, upper, right = RANDOM.random(99), RANDOM.random(99), RANDOM.normal(size=(5, 99))
        matrix = np.diag(lower[1:], -1) + 3 * np.eye(99) + np.diag(upper[:-1], 1)
        got = self.example("tridiagonal", lower=lower, diagonal=matrix.diagonal(), upper=upper, right=right)
        np.testing.assert_allclose(got["x"], np.linalg.solve(matrix, right.T).T, atol=1e-12)

    def test_lattice_boltzmann(self):
        moves = np.indices((3, 3)).reshape(2, 9).T - 1
        weights = 4.0 ** (2 - (moves**2).sum(1)) / 36

        def equilibrium(density, flow):
            along = 3 * flow @ moves.T
            return weights * density * (1 + along + along**2 / 2 - 1.5 * (flow**2).sum(-1, keepdims=True))

        row, col = np.indices((27, 40))
        solid = (np.hypot(row - 0.47 * 27, col - 8) < 3)[..., None]
        inflow = equilibrium(1, np.array([0, 0.1]))
        fluid = np.tile(inflow, (27, 40, 1))
        for _ in range(50):
            padded = np.concatenate([np.tile(inflow, (27, 1, 1)), fluid], 1)
            cell = np.stack([np.roll(padded[..., k], moves[k], (0, 1))[:, 1:] for k in range(9)], -1)
            density = cell.sum(-1, keepdims=True)
            relaxed = cell + (equilibrium(density, cell @ moves / density) - cell) / (6 * 0.1 * 3 / 120 + 0.5)
            fluid = np.where(solid, cell[..., ::-1], relaxed)
        flow = np.where(solid, 0, fluid @ moves / fluid.sum(-1, keepdims=True))
        got = self.example("lattice_boltzmann", *settings(rows=27, cols=40, passes=50))
        np.testing.assert_allclose(np.stack([got["down"], got["across"]], -1), flow, atol=1e-5)

    def test_n_body(self):
        start = self.example("n_body", *settings(bodies=50, passes=0))
        place, speed = start["x"] + 1j * start["y"], start["vx"] + 1j * start["vy"]
        for _ in range(20):
            apart = place - place[:, None]
            speed = speed + 0.01 * (apart / (abs(apart) ** 2 + 0.05**2) ** 1.5).mean(1)
            place = place + 0.01 * speed
        got = self.example("n_body", *settings(bodies=50, passes=20))
        np.testing.assert_allclose(got["x"] + 1j * got["y"], place, atol=1e-4)

    def test_traffic(self):
        """tests/api/records_test.c holds each agent against a simulation in C."""
        got = self.example("traffic", *settings(agents=999))
        speeds = [agent["speed"] for agent in got["agent"] if agent["class"] == "Car"]
        self.assertAlmostEqual(got["mean_speed"], np.mean(speeds), places=5)
        self.assertEqual(got["picture"].sum(), 999)

    def test_the_benchmark_specs_check(self):
        for spec in ROOT.glob("tools/bench/**/specs/*"):
            self.assertIn("output", self.call("check", spec))
