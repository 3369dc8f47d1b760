"""Seeded properties: we read back what we write, and what pandas, NumPy and Python's csv write."""

import csv
import json
import math
import random

import numpy as np
import pandas

from harness import ToolTest
from test_hdf5 import needs_hdf5

INTEGERS = {f"{kind}{bits}": np.iinfo(f"{kind}{bits // 8}") for kind in "iu" for bits in (8, 16, 32, 64)}
FLOATS = {"f16": 4, "bf16": 37, "f32": 37, "f64": 307}  # with a power of ten that each holds
SCALARS = ["bool", *INTEGERS, *FLOATS]
NAMES = ["x", "y", "Na", "NA", "inf", "nan", "true", "None", "e1", "f0", "value", "X", "m", "s", "a_b", "sep"]


class Maker:
    """Draws types, as a spec writes them and as trees, and data of them."""

    def __init__(self, seed):
        self.random, self.records = random.Random(seed), {}

    def record(self, depth):
        fields = {name: self.type(depth + 1) for name in self.random.sample(NAMES, self.random.randint(1, 3))}
        name = f"R{len(self.records)}"
        self.records[name] = {field: self.text(kind) for field, kind in fields.items()}
        return ("record", name, fields)

    def type(self, depth=0):
        draw = self.random
        scalar = ("scalar", draw.choice(SCALARS))
        kind = draw.choice(["scalar", "scalar", "optional", "tuple", "record", "union"][: 3 if depth > 1 else 6])
        if kind == "optional":
            return ("union", [scalar, ("nil",)])
        if kind == "tuple":
            return ("tuple", [self.type(depth + 1) for _ in range(draw.randint(1, 3))])
        if kind == "union":
            members = [self.record(depth + 1), self.record(depth + 1), ("scalar", "i16"), ("scalar", "bool"), ("nil",)]
            return ("union", draw.sample(members, draw.randint(2, 3)))
        return self.record(depth) if kind == "record" else scalar

    def text(self, kind):
        if kind[0] == "tuple":
            return f"[{', '.join(map(self.text, kind[1]))}]"
        return " | ".join(map(self.text, kind[1])) if kind[0] == "union" else kind[:2][-1]

    def number(self, name, style):
        draw = self.random
        if name == "bool":
            return draw.random() < 0.5
        if style == "small":
            return draw.randint(0, 2)
        if name in INTEGERS:
            low, high = int(INTEGERS[name].min), int(INTEGERS[name].max)
            return draw.choice([low, high, draw.randint(low, high), min(draw.randint(0, 2030), high)])
        wide = draw.uniform(-1, 1) * 10.0 ** draw.randint(-FLOATS[name], FLOATS[name])
        return draw.choice([wide, wide, round(draw.uniform(1, 99), 3), -0.0, 1.0, "nan", "-inf"])

    def value(self, kind, style):
        if kind[0] == "union":
            return self.value(self.random.choice(kind[1]), style)
        if kind[0] == "tuple":
            return [self.value(field, style) for field in kind[1]]
        if kind[0] == "record":
            return {"class": kind[1]} | {name: self.value(field, style) for name, field in kind[2].items()}
        return self.number(kind[1], style) if kind[0] == "scalar" else None

    def array(self, kind, shape):
        style = self.random.choice(["small", "any"])

        def nested(sizes):
            return [nested(sizes[1:]) for _ in range(sizes[0])] if sizes else self.value(kind, style)

        data = nested(shape)
        while data is None:  # which a spec takes for no data
            data = nested(shape)
        return {"type": self.text(kind), "shape": shape, "data": data}


def is_one_cell(kind):
    return kind[0] == "scalar" or (kind[0] == "union" and all(member[0] != "record" for member in kind[1]))


class OurOwn(ToolTest):
    def check(self, maker, inputs, extensions):
        def run(inputs, outputs):
            spec = self.spec(json.dumps({"types": maker.records, "inputs": inputs, "outputs": outputs}))
            return self.json("run", spec, "--device", "cpu")

        files = {name: name + maker.random.choice(extensions) for name in inputs}
        expected = run(inputs, list(inputs))
        run(inputs, {name: {"file": file} for name, file in files.items()})
        declared = {
            name: {"type": it["type"], "shape": it["shape"], "file": files[name]} for name, it in inputs.items()
        }
        for name, got in run(declared, list(inputs)).items():
            self.assertEqual(repr(got), repr(expected[name]), (files[name], inputs[name]["type"]))

    def arrays(self, maker, count, most_rank):
        for number in range(count):
            kind = maker.type()
            rank = maker.random.randint(0, most_rank(kind))
            yield f"x{number}", maker.array(kind, [maker.random.choice([0, 1, 2, 2, 3, 3, 5]) for _ in range(rank)])

    def test_tables(self):
        maker = Maker(1)
        inputs = dict(self.arrays(maker, 400, lambda kind: 1 + is_one_cell(kind)))
        small = ("scalar", "i16")
        for number in range(450):  # small integers are what a header of numbers looks like
            kind = maker.random.choice([small, ("union", [small, ("nil",)]), ("union", [small, ("scalar", "bool")])])
            inputs[f"y{number}"] = maker.array(kind, [maker.random.randint(1, 3), maker.random.randint(1, 3)])
        self.check(maker, inputs, [".csv", ".csv", ".tsv", ".txt", ".dat", ".csv.gz"])

    def test_binary_files(self):
        maker = Maker(2)
        self.check(maker, dict(self.arrays(maker, 300, lambda _: 3)), [".npy", ".npz", ".bin"])

    @needs_hdf5
    def test_hdf5(self):
        maker = Maker(3)
        self.check(maker, dict(self.arrays(maker, 200, lambda _: 3)), [".h5"])

    def test_pictures(self):
        maker = Maker(4)
        shapes = [[2, 3], [1, 1], *([3, 2, channels] for channels in (1, 2, 3, 4))]
        arrays = [maker.array(("scalar", name), shape) for name in ("bool", "u8", "u16") for shape in shapes]
        self.check(maker, {f"x{number}": array for number, array in enumerate(arrays)}, [".png"])

    def test_floats_have_the_fewest_digits(self):
        draw = np.random.default_rng(5)
        hard = {"f2": [], "f4": [1e-45, 8.589973e9, 1e6, 16777216], "f8": [5e-324, 9e15, 1e23, 2.0**-44]}
        for code, values in hard.items():
            drawn = np.frombuffer(draw.bytes(3000 * int(code[1])), code)
            array = np.concatenate([drawn[np.isfinite(drawn)], np.array(values, code)])
            self.call("run", self.spec("inputs: {x: }\noutputs: [x]"), *self.given(x=array), "--out", "x=x.csv")
            texts = (self.folder / "x.csv").read_text().split()
            np.testing.assert_array_equal(np.array(list(map(float, texts))).astype(code), array)
            for text, value in zip(texts, array, strict=True):
                fewest = np.format_float_scientific(value, unique=True)
                digits = [it.partition("e")[0].replace(".", "").strip("-0") for it in (text, fewest)]
                self.assertEqual(*map(len, digits), (text, fewest))


class Others(ToolTest):
    """Each writer gives the numbers that its file holds, and what has to be stated about it."""

    def setUp(self):
        super().setUp()
        self.random, self.numbers = random.Random(6), np.random.default_rng(6)

    def grid(self, has_gaps):
        shape = (self.random.randint(2, 7), self.random.randint(1, 4))
        values = self.numbers.normal(size=shape) * 10.0 ** self.random.randint(-2, 4)
        if self.random.random() < 0.3:
            return np.round(values * 100).astype(int) * 2 + 7  # odd, so that no row counts
        if has_gaps:
            values[1:-1][self.numbers.random(shape)[1:-1] < 0.3] = math.nan
        return values

    def names(self, count):
        return ["time", *self.random.sample(["a b", "Na", "inf", "x,y", 'w"', "é", "T (K)", "u;v", "NA"], count - 1)]

    def check(self, write):
        inputs, expected = {}, {}
        for number in range(250):
            name = f"x{number}"
            file = name + self.random.choice([".csv", ".txt"])
            expected[name], table = write(self.folder / file)
            inputs[name] = {"type": "f64", "shape": list(expected[name].shape), "file": file, "table": table}
        spec = self.spec(json.dumps({"inputs": inputs, "outputs": list(inputs)}))
        for name, got in self.json("run", spec, "--device", "cpu").items():
            text = (self.folder / inputs[name]["file"]).read_bytes()
            np.testing.assert_array_equal(np.array(got, float), expected[name], repr(text))

    def test_pandas(self):
        def write(path):
            values, draw = self.grid(has_gaps=True), self.random
            rows, columns = values.shape
            index = draw.choice([None, [f"row {i}" for i in range(rows)], pandas.date_range("2024", periods=rows)])
            options = {"sep": draw.choice(",,;\t|"), "index": draw.random() < 0.6, "header": draw.random() < 0.8}
            options["quoting"] = draw.choice([csv.QUOTE_MINIMAL] * 3 + [csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC])
            options["na_rep"] = draw.choice(["", "", "NA", "NaN"])
            options["decimal"] = draw.choice(".,") if options["sep"] == ";" else "."
            options["encoding"] = draw.choice(["utf-8", "utf-8", "utf-8-sig", "utf-16"])
            pandas.DataFrame(values, index, self.names(columns)).to_csv(path, **options)
            if options["header"]:
                return values, {}
            return values, {"index": True} if options["index"] else {"decimal": options["decimal"]}

        self.check(write)

    def test_savetxt(self):
        def write(path):
            values, draw = self.grid(has_gaps=True), self.random
            form, separator = draw.choice(["%.18e", "%g", "%.4f", "%12.5f", "%+.3e"]), draw.choice("  ,\t;")
            names = separator.join(f"c{i}" for i in range(values.shape[1]))
            header, comments = draw.choice([("", "# "), (names, "# "), (names, ""), ("dt = 0.1\nrun 2, of 3", "# ")])
            footer = draw.choice(["", "the end"]) if comments else ""
            np.savetxt(path, values, form, separator, draw.choice(["\n", "\r\n"]), header, footer, comments)
            return np.vectorize(lambda value: float(form % value))(values), {}

        self.check(write)

    def test_the_csv_module(self):
        def write(path):
            values, draw = self.grid(has_gaps=True), self.random
            rows = [[None if math.isnan(value) else value for value in row] for row in values.tolist()]
            quoting = draw.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC])
            with open(path, "w", newline="", encoding="utf-8") as file:
                writer = csv.writer(file, draw.choice(["excel", "excel-tab", "unix"]), quoting=quoting)
                writer.writerows([self.names(values.shape[1])] * draw.randint(0, 1) + rows)
            return values, {}

        self.check(write)


class EarlierReleases(ToolTest):
    def test_integers_that_look_like_numbered_columns_open_once_the_header_is_denied(self):
        (self.folder / "sums.csv").write_text("0,1,2\n1,2,3\n")  # i + j, as 0.1.0 wrote it
        self.call("run", self.spec("{inputs: {x: {file: sums.csv}}, outputs: [x]}"), status=1)
        self.assertIn("header", self.err)
        spec = self.spec("{inputs: {x: {file: sums.csv, table: {header: false}}}, outputs: [x]}")
        self.assertEqual(self.json("run", spec)["x"], [[0, 1, 2], [1, 2, 3]])
