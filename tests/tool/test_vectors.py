"""The CPU's vector forms of extremes, selects, exp, short rows, loops of maps and sums of bytes, against NumPy."""

import numpy as np

from harness import ToolTest

RANDOM = np.random.default_rng(11)


def awkward_rows(kind, length):
    """Rows of either sign and of both, with each special value alone, in a pair, and filling the row."""
    plain = RANDOM.normal(size=length)
    rows = [plain, abs(plain), -abs(plain), np.sort(plain), np.round(plain)]
    for special in (np.nan, -np.nan, np.inf, -np.inf, 0.0, -0.0):
        rows.append(np.full(length, special))
        for row in rows[:3]:
            rows.append(row.copy())
            rows[-1][RANDOM.integers(length, size=2)] = special
    return np.array(rows, kind)


class Vectors(ToolTest):
    def result(self, *steps, threads=3, **arrays):
        inputs = ", ".join(f"{name}: {{}}" for name in arrays)
        spec = self.spec(f"inputs: {{{inputs}}}\nsteps: [{', '.join(steps)}]\noutputs: [y]\n")
        self.call("run", spec, "--device", "cpu", "--threads", threads, "--out", "y=y.npy", *self.given(**arrays))
        return np.load(self.folder / "y.npy")

    def test_extremes_of_floats(self):
        for kind, length in (("f4", 1301), ("f8", 1301), ("f4", 70001)):
            x = awkward_rows(kind, length)
            for op in ("min", "max", "argmin", "argmax"):
                got = self.result(f"{{reduce: x, op: {op}, axis: 1, into: y}}", x=x)
                np.testing.assert_array_equal(got, getattr(x, op)(1))

    def test_loops_that_positions_leave_at_different_turns(self):
        block = (
            "n, steps, top, odd = x, 0, f32(x), false\\nwhile n != 1\\nbreak if steps == 60 + i % 3\\n"
            "n = n.even? ? n / 2 : 3 * n + 1\\nsteps += 1\\ntop = max(top, f32(n))\\nodd = !odd\\nend\\n"
            "sum = i32(0)\\nfor k in 1..20\\nsum = 3 * sum % 101 + i32(steps)\\nend\\n"
            "while top > 10\\ntop /= 2\\nend\\ntop + sum + (odd ? 1000 : 0)"
        )

        def expected(n, i):
            steps, top, total = 0, n, 0
            while n != 1 and steps != 60 + i % 3:
                n = 3 * n + 1 if n % 2 else n // 2
                steps, top = steps + 1, max(top, n)
            for _ in range(20):
                total = 3 * total % 101 + steps
            while top > 10:
                top /= 2
            return top + total + 1000 * (steps % 2)

        for kind, length in (("i4", 31), ("i4", 1001), ("i8", 1001)):
            x = RANDOM.integers(1, 1000, length).astype(kind)
            got = self.result(f'{{map: "{block}", index: i, into: y}}', x=x)
            np.testing.assert_allclose(got, [expected(int(n), i) for i, n in enumerate(x)], rtol=1e-6)

    def test_negative_zero_is_below_zero(self):
        x = np.zeros((4, 100), "f4")
        x[1], x[2, 50], x[3, 1:] = -0.0, -0.0, -0.0
        for op, signs in (("min", [0, 1, 1, 1]), ("max", [0, 1, 0, 0])):
            got = self.result(f"{{reduce: x, op: {op}, axis: 1, into: y}}", x=x)
            np.testing.assert_array_equal(np.signbit(got), signs)

    def test_positions_of_integers(self):
        for kind in ("i1", "u1", "i4", "u8"):
            limits = np.iinfo(kind)
            x = RANDOM.integers(limits.min, limits.max, (4, 3000), kind, endpoint=True)
            x[0], x[1] = limits.min, limits.max
            for op in ("argmin", "argmax"):
                got = self.result(f"{{reduce: x, op: {op}, axis: 1, into: y}}", x=x)
                np.testing.assert_array_equal(got, getattr(x, op)(1))

    def test_a_position_of_the_identity_after_skipped_ones(self):
        x = np.where(np.arange(3000) < 2000, 1, -np.inf).astype("f4")
        self.assertEqual(self.result("{reduce: x, op: argmax, where: x < 0, into: y}", x=x), 2000)

    def test_running_extremes(self):
        for kind, length in (("f4", 300001), ("f8", 513), ("f4", 3)):
            x = RANDOM.normal(size=length).cumsum().astype(kind)
            x[-length // 9] = np.nan
            for op, fold in (("min", np.minimum), ("max", np.maximum)):
                for threads in (1, 3):
                    got = self.result(f"{{scan: x, op: {op}, into: y}}", threads=threads, x=x)
                    np.testing.assert_array_equal(got, fold.accumulate(x))

    def test_select_leaves_the_next_part_alone(self):
        x = RANDOM.normal(size=500001).astype("f4")
        np.testing.assert_array_equal(self.result("{select: 2 * x, where: x > 1, into: y}", x=x), 2 * x[x > 1])

    def test_exp_is_within_one_unit(self):
        bits = np.arange(0, 1 << 32, 1021).astype("u4")
        x = np.concatenate([bits.view("f4"), np.array([np.inf, -np.inf, 88.72283, 88.72284, -103.97, -103.98], "f4")])
        got = self.result("{map: exp(x), into: y}", x=x)
        with np.errstate(all="ignore"):
            exact = np.exp(x.astype("f8"))
            rounded = exact.astype("f4")
        finite = np.isfinite(rounded)
        np.testing.assert_array_equal(got[~finite], rounded[~finite])
        self.assertLess((abs(got[finite] - exact[finite]) / np.spacing(rounded[finite]).astype("f8")).max(), 1)

    def test_short_last_axes(self):
        got = self.result(
            "{map: 1000 * i + 100 * j + 10 * k + l, shape: [70, 900, 3, 2], index: [i, j, k, l], into: y}"
        )
        np.testing.assert_array_equal(got, np.tensordot([1000, 100, 10, 1], np.indices((70, 900, 3, 2)), 1))

    def test_sums_of_bytes_do_not_wrap(self):
        a, b = RANDOM.integers(256, size=(2, 5000), dtype="u1")
        got = self.result("{map: 'a + b + a > 300 ? a + b : -1', into: y}", a=a, b=b)
        total = a.astype("i4") + b
        np.testing.assert_array_equal(got, np.where(total + a > 300, total, -1))

    def test_a_loop_of_maps_in_lockstep(self):
        x = RANDOM.integers(-999, 999, (7, 1301), "i4")
        steps = """
          {map: '[x, 0.5 * f64(x), x > 0]', into: [a, b, c]},
          {repeat: 1030, counter: r, steps: [
            {if: r % 3 == 0,
             steps: [{map: 'c ? (a + i32(j)) % 1009 : a - i32(i)', index: [i, j], into: a}],
             else: [{repeat: r % 3, steps: [{map: '[i32(b) % 77, f64(a) + 0.25, !c]', into: [a, b, c]}]}]}]},
          {map: 'c ? a : b', into: y}"""
        a, b, c = x, 0.5 * x, x > 0
        i, j = np.indices(x.shape)
        for r in range(1030):
            a = a if r % 3 else np.where(c, (a + j) % 1009, a - i)
            for _ in range(r % 3):
                a, b, c = b.astype("i4") % 77, a + 0.25, ~c
        np.testing.assert_array_equal(self.result(steps, x=x), np.where(c, a, b))
        self.assertEqual(len(self.json("explain", "spec.yaml", "--device", "cpu", *self.given(x=x))["kernels"]), 3)

    def test_an_interior_that_is_just_short_of_whole_vectors(self):
        x = RANDOM.integers(99, size=(9, 128), dtype="i4")
        stencil = "{stencil: 'x[0, -1] + x[1, 1]', over: x, border: {pad: 0}, into: y}"
        expected = np.pad(x, 1)[1:-1, :-2] + np.pad(x, 1)[2:, 2:]
        np.testing.assert_array_equal(self.result(stencil, x=x), expected)
        for op in ("sum", "max"):
            got = self.result(stencil, f"{{reduce: f32(y), op: {op}, axis: 1, into: y}}", x=x)
            np.testing.assert_array_equal(got, getattr(expected, op)(1))
