"""CSV files as people and spreadsheets save them."""

import csv
import os
import subprocess
import zipfile

import numpy as np

from harness import ToolTest

CLEAN = "x,y\n1.5,-2\n3,4.25\n1000,0.125\n"
TABLE = [[1.5, -2], [3, 4.25], [1000, 0.125]]
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
FORMS = {
    "a byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "UTF-16, big-endian": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.strip(),
    "semicolons and decimal commas": EUROPEAN,
    "semicolons and decimal points": CLEAN.replace(",", ";"),
    "thousands": EUROPEAN.replace("1000", "1.000,0"),
    "Excel's hint": "sep=;\n" + EUROPEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "quotes": '"x","y"\n"1.5","-2"\n"3","4.25"\n"1,000.0","0.125"\n',
    "quoted decimal commas": 'x,y\n"1,5",-2\n3,"4,25"\n1000,"0,125"\n',
    "spaces": CLEAN.replace(",", " ,  ").replace("\n", " \n "),
    "only spaces": "# " + CLEAN.replace(",", "   "),
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n,\n"),
    "separators at the ends": CLEAN.replace("\n", ",\n"),
    "a title": "Results; for 2024\n" + CLEAN,
    "a title in a spreadsheet": "Results,\nYear,2024\n,\n" + CLEAN,
    "another letter case": CLEAN.upper(),
    "a true minus": CLEAN.replace("-", "\u2212"),
}
TYPES = "types: {P: {y: f64, x: f64}, Car: {at: P, top_speed: u8 | nil}, Boat: {top_speed: u8, afloat: bool}}\n"


class Tables(ToolTest):
    def read(self, text, declaration="{}", name="t.csv", status=0):
        (self.folder / name.split(":")[0]).write_bytes(text if isinstance(text, bytes) else text.encode())
        spec = self.spec(TYPES + f"float: f64\ninputs: {{v: {declaration}}}\noutputs: [v]")
        if status:
            self.call("run", spec, "--in", f"v={name}", status=status)
            return self.err
        return self.json("run", spec, "--in", f"v={name}")["v"]

    def test_a_quote_in_a_name_is_doubled(self):
        with open(self.folder / "sizes.csv", "w", newline="") as file:
            csv.writer(file).writerows([["count", 'width 5"'], [1, 2], [3, 4]])
        self.assertEqual(self.read((self.folder / "sizes.csv").read_bytes(), name='t.csv:width 5"'), [2, 4])

    def test_every_form_is_the_clean_file(self):
        for form, text in FORMS.items():
            with self.subTest(form):
                self.assertEqual(self.read(text), TABLE)
                self.assertEqual(self.read(text, "{type: P}"), [{"class": "P", "x": x, "y": y} for x, y in TABLE])

    def test_plain_rows_mix_with_others(self):
        rows = "1,2\n3,4\r\n5,6.5\n-7e1,.25\n 8,9\n\n1E+2,-0.5e-1\n10,11,\n12,13"
        self.assertEqual(self.read(rows), [[float(cell) for cell in row.split(",")[:2]] for row in rows.split()])
        for last, declaration, words in (
            ("5,300", "{type: u8}", "row 53, column 2: '300' does not fit u8"),
            ("5,6e", "{}", "row 53, column 2: '6e' is not a number"),
            ("5,6,7", "{}", "row 53, column 3: this row has 3 cells"),
            ('5,6.5\n7,"8,5"', "{}", "row 53, column 2: '6.5' has a decimal point"),
        ):
            self.assertIn(words, self.read("1,2\n" * 52 + last + "\n", declaration, status=1))

    def test_ranks_and_columns(self):
        self.assertEqual(self.read("1\n2\n"), [1, 2])
        self.assertEqual(self.read("1\n2\n", "{shape: [n, 1]}"), [[1], [2]])
        self.assertEqual(self.read("1,2,3\n", "{shape: [n]}"), [1, 2, 3])
        self.assertEqual(self.read("7\n", "{shape: []}"), 7)
        self.assertEqual(self.read("x,y\n", "{type: P}"), [])
        self.assertEqual(self.read("name,v\nAda,1\nBo,2\n", "{shape: [n]}"), [1, 2])
        self.assertEqual(self.read("1,5\n2,25\n", "{shape: [n]}"), [1.5, 2.25])
        self.assertEqual(self.read(CLEAN, "{type: [f32, f64]}"), TABLE)
        for column in ("y", "Y", "1"):
            self.assertEqual(self.read(CLEAN, name=f"t.CSV:{column}"), [-2, 4.25, 0.125])

    def test_types_follow_the_cells(self):
        self.assertEqual(repr(self.read("9007199254740993\n1\n")), "[9007199254740993, 1]")
        self.assertEqual(self.read("1\n18446744073709551615\n"), [1, 2**64 - 1])
        self.assertEqual(repr(self.read("TRUE\nfalse\n")), "[True, False]")
        self.assertEqual(self.read("1,NA\nNaN,-inf\n"), [[1, "nan"], ["nan", "-inf"]])
        self.assertEqual(self.read("v\n1\n\nNA\n4\n\n", "{type: i8 | nil}"), [1, None, None, 4])
        self.assertEqual(self.read("no\nYes\nno\n", "{type: u8, labels: [no, yes]}"), [0, 1, 0])

    def test_floats_are_rounded_as_python_does(self):
        random = np.random.default_rng(3)
        values = (random.normal(size=20000) * 10.0 ** random.integers(-25, 25, 20000)).tolist()
        texts = [form % value for value in values for form in ("%r", "%.18e", "%.6f")] + ["9007199254740993.0"]
        self.assertEqual(self.read("\n".join(texts)), list(map(float, texts)))

    def test_a_doubt_names_its_row_and_column(self):
        for text, declaration, words in [
            ("x,y\n1,2\n3,\n", "{type: i32}", "row 3, column 2 (y): the cell is empty"),
            ("x,y\n1,2\n3,four\n", "{}", "row 3, column 2 (y): 'four' is not a number"),
            ("x\none\n2\n", "{}", "row 2, column 1 (x): 'one'"),
            ("1,2\n3,4\n5\n", "{}", "row 3, column 2: this row has 1 cells"),
            ("1,300\n", "{type: u8}", "row 1, column 2: '300' does not fit u8"),
            ('1,"1,234"\n', "{}", "row 1, column 2: the comma of '1,234' may be"),
            ("1,5;1.234\n", "{}", "row 1, column 2: '1.234' has a decimal point"),
            ("price\n1,5\n2,25\n", "{}", "row 2, column 1: there are two columns under one name"),
            ("X,X,y\n1,2,3\n", "{type: P}", "column 2 (X): column 1 has the same name"),
            ("", "{}", "it is empty"),
            ("x,z\n1,2\n", "{type: P}", "no column 'y'"),
            ("class,x,y\nQ,1,2\n", "{type: P | nil}", "row 2, column 1 (class): 'Q' is no member"),
        ]:
            self.assertIn(words, self.read(text, declaration, status=1))

    def test_unions_of_records_are_read_and_written(self):
        text = "Class,at.x,at.y,Top Speed,afloat\nCar,1.0,2.0,,\nBoat,,,30,true\nnil,,,,\n"
        expected = [
            {"class": "Car", "at": {"class": "P", "y": 2, "x": 1}, "top_speed": None},
            {"class": "Boat", "top_speed": 30, "afloat": True},
            None,
        ]
        self.assertEqual(self.read(text, "{type: Car | Boat | nil}"), expected)
        self.call("run", "spec.yaml", "--in", "v=t.csv", "--out", "v=t.csv")
        rows = list(csv.DictReader((self.folder / "t.csv").read_text().splitlines()))
        self.assertEqual(rows[1], {"class": "Boat", "top_speed": "30", "afloat": "true", "at.y": "", "at.x": ""})
        self.assertEqual(self.json("run", "spec.yaml", "--in", "v=t.csv")["v"], expected)

    def test_numbers_are_written_for_numpy(self):
        table = np.random.default_rng(1).normal(size=(5, 3))
        spec = self.spec("inputs: {v: }\noutputs: [v]")
        for name, separator, array in (("o.csv", ",", table), ("o.tsv", "\t", table.astype("f4"))):
            self.call("run", spec, *self.given(v=array), "--out", f"v={name}")
            np.testing.assert_array_equal(np.loadtxt(self.folder / name, array.dtype, delimiter=separator), array)
        self.call("run", spec, *self.given(v=np.zeros((1, 1, 1))), "--out", "v=o.csv", status=1)
        self.assertEqual(np.loadtxt(self.folder / "o.csv", delimiter=",").shape, (5, 3))

    def test_nils_survive_being_written(self):
        spec = self.spec("inputs: {v: {type: i8 | nil, data: [null, 1, null]}}\noutputs: [v]")
        self.call("run", spec, "--out", "v=o.csv")
        self.assertEqual(self.json("run", spec, "--in", "v=o.csv")["v"], [None, 1, None])


class Archives(ToolTest):
    SPEC = "inputs: {a: , b: }\noutputs: [a, b]"

    def test_members_are_picked(self):
        a, b = np.arange(70000).reshape(7, -1), np.float32([1.5])
        for save in (np.savez, np.savez_compressed):
            save(self.folder / "two.npz", b=b, a=a)
            save(self.folder / "one.npz", a)
            for first, second, expected in (("two.npz", "two.npz", b), ("one.npz", "two.npz:a", a)):
                got = self.json("run", self.spec(self.SPEC), "--in", f"a={first}", "--in", f"b={second}")
                self.assertEqual(got, {"a": a.tolist(), "b": expected.tolist()})
        self.call("run", "spec.yaml", "--in", "a=two.npz:c", status=1)
        self.assertIn("of: b, a", self.err)

    def test_the_last_member_of_a_name_is_read(self):
        np.savez(self.folder / "a.npz", a=[1], b=[2])
        archive = zipfile.ZipFile(self.folder / "a.npz", "a")
        with archive, self.assertWarns(UserWarning), archive.open("a.npy", "w") as member:
            np.save(member, [3])
        with np.load(self.folder / "a.npz") as expected:
            got = self.json("run", self.spec(self.SPEC), "--in", "a=a.npz", "--in", "b=a.npz")
            self.assertEqual(got, {name: expected[name].tolist() for name in "ab"})

    def test_outputs_share_an_archive(self):
        a, b = np.arange(12.0).reshape(3, 4), np.zeros(0, "u1")
        self.call("run", self.spec(self.SPEC), *self.given(a=a, b=b), "--out", "a=o.npz", "--out", "b=o.npz")
        with np.load(self.folder / "o.npz") as got:
            self.assertIsNone(got.zip.testzip())
            np.testing.assert_array_equal(got["a"], a, strict=True)
            np.testing.assert_array_equal(got["b"], b, strict=True)
        self.assertEqual(self.json("run", "spec.yaml", "--in", "a=o.npz", "--in", "b=o.npz")["a"], a.tolist())

    def test_a_pipe_is_refused_by_name(self):
        os.symlink("/dev/stdin", self.folder / "a.npz")
        process = self.start("run", self.spec(self.SPEC), "--in", "a=a.npz", stdin=subprocess.PIPE)
        self.assertIn("it is a pipe", process.communicate("")[1])

    def test_damage_is_noticed(self):
        np.savez(self.folder / "a.npz", np.zeros(1000))
        whole = (self.folder / "a.npz").read_bytes()
        for damaged, words in ((whole[:999] + b"x" + whole[1000:], "checksum"), (whole[:-30], "cut short")):
            (self.folder / "a.npz").write_bytes(damaged)
            self.call("run", self.spec(self.SPEC), "--in", "a=a.npz", status=1)
            self.assertIn(words, self.err)


class RawFiles(ToolTest):
    def test_the_length_gives_one_size(self):
        array = np.array([(i, i / 2) for i in range(6)], "<i2,<f4").reshape(3, 2)
        array.tofile(self.folder / "a.bin")
        spec = self.spec("inputs: {a: {type: [i16, f32], shape: [n, m]}}\noutputs: [a]")
        self.assertEqual(self.json("run", spec, "--in", "a=a.bin", "--set", "m=2")["a"][2], [[4, 2], [5, 2.5]])
        self.call("run", spec, "--in", "a=a.bin", "--set", "n=3", "--out", "a=o.bin")
        self.assertEqual((self.folder / "o.bin").read_bytes(), array.tobytes())
        for flags, words in (([], "size of axis 1"), (["--set", "m=4"], "36 bytes")):
            self.call("run", spec, "--in", "a=a.bin", *flags, status=1)
            self.assertIn(words, self.err)
