"""Where a table is in its file: the rules of docs/tables.md, and the key `table`."""

import gzip
import json
from dataclasses import dataclass, field

from harness import ToolTest

NAN = "nan"
GRID = [[1.5, 2.5, 3.5], [4.5, 5.5, 6.5]]
ROWS = "1.5,2.5,3.5\n4.5,5.5,6.5\n"
PAIRS = [[1, 2], [3, 4]]
VECTOR = {"shape": ["n"]}
TYPES = {"P": {"y": "f64", "x": "f64"}, "Odd": {"nan": "f64"}, "Flower": {"petal_width": "f64"}}
POINTS = [{"class": "P", "y": 2, "x": 1}, {"class": "P", "y": 4, "x": 3}]
SETTINGS = "".join(f"Setting {i},{i}\n" for i in range(100))


@dataclass
class File:
    text: str | bytes
    expected: object  # its elements, or some words of its refusal
    name: str = ".csv"  # the extension, and any part
    declared: dict = field(default_factory=dict)
    table: dict = field(default_factory=dict)

    def stating(self, expected, **table):
        return File(self.text, expected, self.name, self.declared, table)


def settled(file, **ways):
    """A file that is refused, and what it gives under each of some statements of one key."""
    ((key, outcomes),) = ways.items()
    return [file, *(file.stating(expected, **{key: value}) for value, expected in outcomes.items())]


class Layouts(ToolTest):
    def write(self, number, file):
        path = f"t{number}{file.name}"
        content = file.text if isinstance(file.text, bytes) else file.text.encode()
        (self.folder / path.split(":")[0]).write_bytes(content)
        return file.declared | {"file": path, "table": file.table}

    def run_spec(self, inputs, status=0):
        spec = self.spec(json.dumps({"types": TYPES, "float": "f64", "inputs": inputs, "outputs": list(inputs)}))
        return self.call("run", spec, "--json", "--device", "cpu", status=status)

    def check(self, *files):
        """Those that are read share one run."""
        inputs = {f"x{number}": self.write(number, file) for number, file in enumerate(files)}
        cases = dict(zip(inputs, files, strict=True))
        for name, file in cases.items():
            if isinstance(file.expected, str):
                with self.subTest(file.text):
                    self.run_spec({name: inputs.pop(name)}, status=1)
                    self.assertIn(file.expected, self.err.partition("\n")[0])
        for name, got in json.loads(self.run_spec(inputs)).items():
            with self.subTest(cases[name].text):
                self.assertEqual(got, cases[name].expected)

    def test_separators(self):
        self.check(
            File('id,note,score\n1,"a; b",2.5\n2,"c; d",3.5\n', [2.5, 3.5], ".csv:score"),
            File("id,tags,score\n1,3;4;5,2.5\n2,6;7;8,3.5\n", [2.5, 3.5], ".csv:score"),
            File("a b;c;1,5\nd e;f;2,5\n", [1.5, 2.5], ".csv:2"),
            File("name;list;v\nA;1,2,3,4;5\nB;1,2,3,4;6\n", [5, 6], ".csv:v"),
            File("Run 1\t5\t6\nRun 2\t7\t8\n", [5, 7], ".txt:1"),
            File("5 Jan 2024 12:00,2.5\n6 Jan 2024 12:00,3.5\n", [2.5, 3.5], ".csv:1"),
            File("1,5 2,5 3,5\n4,5 5,5 6,5\n", GRID, ".dat"),
            File("A 1,5 2,5\nB 3,5 4,5\n", [2.5, 4.5], ".dat:2"),
            File(",t\nrow 0,-1.5\nrow 1,2.5\nrow 2,416.5\n", [-1.5, 2.5, 416.5]),
            File("1,\t2\n3,\t4\n", PAIRS),
            File("   1    2  \n   3\t 4\n", PAIRS, ".dat"),
            File("| a | b |\n|---|---|\n| 1 | 2 |\n| 3 | 4 |\n", PAIRS, ".txt"),
            File(ROWS.replace(",", " "), GRID, ".tsv"),
            File("a,b\n1,2\n3,4\n", PAIRS, ".tsv"),
            File('"sep=;"\n1;2\n3;4\n', PAIRS),
            File("1::2\n3::4\n", PAIRS, table={"separator": "::"}),
            File("1\u00a72\n3\u00a74\n", PAIRS, table={"separator": "\u00a7"}),
            File("1\t2\n3\t4\n", PAIRS, table={"separator": "\\t"}),
            File("1.5,2\n3.5,4\n5;6\n", "row"),
            File("1;2\n3;4\n", "is not a number", table={"separator": ",", "header": False}),
        )

    def test_one_column_or_two(self):
        self.check(
            *settled(File("0,10\n1,25\n2,7\n", "decimal commas", declared=VECTOR), index={True: [10, 25, 7]}),
            File("0,10\n1,25\n2,7\n", [0.1, 1.25, 2.7], table={"decimal": ","}),
            File("7,10\n3,25\n5,7\n", "{index: true}", declared=VECTOR),
            File("1,5\n1,25\n2,5\n", [1.5, 1.25, 2.5], declared=VECTOR),
            File("1,5\n2\n3,25\n", [1.5, 2, 3.25], declared=VECTOR),
            File("price\n1,5\n2,25\n3,5\n", [1.5, 2.25, 3.5], declared=VECTOR),
            File("price\n1,5\n2,25\n3,5\n", [1.5, 2.25, 3.5], ".csv:price"),
            File("price\n1,5\n2,25\n3,5\n", [1.5, 2.25, 3.5], ".tsv"),
            File("n\n12\n1 234\n5\n", [12, 1234, 5]),
            File("1,2\n3\n4\n", "this row has 1 cells"),
            File("100 200\n300 400\n", [[100, 200], [300, 400]], ".txt"),
            *settled(
                File("100 200\n300 400\n", "spaces between thousands", ".tsv"),
                separator={" ": [[100, 200], [300, 400]], "\t": [100200, 300400]},
            ),
        )

    def test_titles(self):
        self.check(
            File("Results\n" + ROWS, GRID),
            File("Results,,\n,,\n" + ROWS, GRID),
            File(",Results,\n" + ROWS, GRID),
            File("Results, final\n" + ROWS, GRID),
            File("Simulation results\n" + ROWS.replace(",", " "), GRID, ".txt"),
            File("Results for the year, by region, in tonnes\nx,y\n1,2\n3,4\n", PAIRS),
            File("Body mass\n\nkg\n1\n2\n", [1, 2]),
            File('Report\n""\nmass\n1\n2\n', [1, 2]),
            File("```csv\nx,y\n1,2\n3,4\n```\n", PAIRS),
            *settled(File("name,v\nA,1\nB,2\nTotal,3\r\n,\n", "a sum", ".csv:v"), index={True: [1, 2, 3]}),
            File("name,v\nA,1\nB,2\n# Total,3\n", [1, 2], ".csv:v"),
            File("Run 7 of the day\n\nA 1\nB 2\n", [1, 2], ".txt:1"),
            File("S1,1\nS2,2\nS3,3\n7,4\n", [1, 2, 3, 4], ".csv:1"),
            File("2\nx,y\n1,2\n3,4\n", PAIRS),
            File("dt,0.01\n" + ROWS, GRID),
            File("Device,X7\nGain,2\nx,y\n1,2\n3,4\n", PAIRS),
            File(SETTINGS + "u,v,w\n" + ROWS, GRID),
            File(SETTINGS.replace(",", ": ") + "u,v,w\n" + ROWS, GRID),
            File("Year,2024\nname,v\nA,1\nB,2\n", [1, 2], ".csv:v"),
            File("Year,2024\n\nname,v\nA,1\nB,2\n", [1, 2], ".csv:1"),
            File("A,1\nB,oops\nC,3\n", "'oops' is not a number", ".csv:1"),
            File("name,a,b\nA,1,2\n\nname,a,b\nB,3,4\n", "'a' is not a number", ".csv:1"),
            *settled(File("2 3\n" + ROWS.replace(",", " "), "skip", ".dat"), skip={1: GRID}),
            *settled(File("Year,2024\n1,2\n3,4\n", "may be a title, a header or data"), skip={1: PAIRS}),
            *settled(File("A,\nB,3\nC,4\n", "title", ".csv:1"), skip={0: [NAN, 3, 4], 1: [3, 4]}),
            File("A,\nB,3\nC,4\n", [NAN, 3, 4], ".csv:1", table={"header": False}),
            File("1,2\n", "'skip' is 5, but it has only 1 rows", table={"skip": 5}),
            File("Results\n" + ROWS, "row 1", table={"skip": 0}),
        )

    def test_headers_of_words(self):
        self.check(
            File("Si,Na,NA,None,inf,true\n1,2,3,4,5,6\n", [[1, 2, 3, 4, 5, 6]]),
            File("Sample,Na\nA,1.5\nB,2.5\n", [1.5, 2.5], ".csv:1"),
            File("Na\n1.5\n2.5\n", [1.5, 2.5]),
            File("A,NA\nB,NA\n", [NAN, NAN], ".csv:1"),
            File("x\nNA\n", [NAN]),
            File("NA\n1.5\n", [NAN, 1.5]),
            File("region,NA\nA,1.5\n", [1.5], ".csv:NA"),
            File("id,true\nA,1.5\n", [1.5], ".csv:1"),
            File("nan\n1.5\n", [{"class": "Odd", "nan": 1.5}], declared={"type": "Odd"}),
            File('"Petal.Width"\n1.5\n', [{"class": "Flower", "petal_width": 1.5}], declared={"type": "Flower"}),
            File("400nm,500nm\n1,2\n3,4\n", PAIRS),
            File("stat,25%,50%\nA,1,2\nB,3,4\n", PAIRS, table={"index": True}),
            File('"id","2020","2021"\n"A",1,2\n"B",3,4\n', PAIRS, table={"index": True}),
            File("x,,z\n" + ROWS, GRID),
            File("<0.1\n2\n3\n", "may be a header, or data that is not a number"),
            File("#DIV/0!\n2\n", "may be a header"),
            File("\u20ac5\n6\n", "may be a header"),
            File("1.5m\n", "may be a header"),
            File("?,?\n1,2\n", "may be a header"),
            File("x,y\n1,2\n", "'x' is not a number", table={"header": False}),
            File("x,y,z\n1,2\n", "this row has 2 cells"),
            *settled(File("time,1,2\n" + ROWS, "a header", ".csv:1"), header={True: [2.5, 5.5]}),
            File("time,1,2\n" + ROWS, [1.5, 4.5], ".csv:time"),
        )

    def test_headers_of_numbers(self):
        self.check(
            *settled(File("0,1,2\n" + ROWS, "header"), header={True: GRID, False: [[0, 1, 2], *GRID]}),
            File("0,1\n10,20\n30,40\n", "header"),
            File("0\t1\n10\t20\n", "row 1 ('0 1') may be data"),
            File("0\n1.0\n2.0\n", "header"),
            File("0,1\na,1.5\nb,2.5\n", "header", ".csv:1"),
            File("0,1,2\n1.5,,3.5\n", "header"),
            File("0\nTrue\nFalse\n", "header"),
            File("key,0\nA,3\nB,1\n", "header", ".csv:1"),
            File("A,0\nB,3\nC,0\n", [0, 3, 0], ".csv:1"),
            File("2019,2020\n1,2\n3,4\n", "header"),
            File("400,410,450\n" + ROWS, "header"),
            File('"1","2"\n3,4\n', "header"),
            File("country,2020,2021\nA,1,2\nB,3,4\n", "header", ".csv:1"),
            File("country,2020,2021\nA,1,2\nB,3,4\n", [2, 4], ".csv:2021"),
            File(",0,1\n0,1,2\n1,3,4\n", PAIRS),
            File(",0\n0,1.5\n1,2.5\n", [1.5, 2.5]),
            File(",2020,2021\nA,1,2\nB,3,4\n", PAIRS),
            File(",10,20\n0,1,2\n1,3,4\n", "header"),
            File("0,1,2\n3,4,5\n", [[0, 1, 2], [3, 4, 5]]),
            File("0,1\n0.5,2\n1,3\n", [[0, 1], [0.5, 2], [1, 3]]),
            File("0\n0.25\n0.5\n", [0, 0.25, 0.5]),
            File("0\n5\n3\n", [0, 5, 3]),
            File("1,2\n3.5,4.5\n", [[1, 2], [3.5, 4.5]]),
            File(",5\n7,6\n", [[NAN, 5], [7, 6]]),
            File("Title\n7,8,9\n" + ROWS, GRID, table={"header": True}),
        )

    def test_rows_under_the_header(self):
        self.check(
            File("time,speed\ns,m/s\n1,2\n3,4\n", PAIRS),
            File("x,y\nmm,mm\n1,2\n3,4\n", POINTS, declared={"type": "P"}),
            File("x,y\n[furlong],\n1,2\n3,4\n", [2, 4], ".csv:y"),
            File("name,mass\n,kg\nA,1\nB,2\n", [1, 2], ".csv:mass"),
            File("T\n\u00b0C\n1\n2\n", [1, 2]),
            File("x,y\nn.d.,n.d.\n1,2\n", "row 2, column 1 (x): 'n.d.' is not a number"),
            File("x,y\n<0.1,2\nn.d.,n.d.\n1,2\n", "row 2"),
            *settled(File("t,n\ns,1\n0,2\n", "may hold units", ".csv:n"), header={True: [1, 2]}),
            File("t,n\nticks,\n0,2\n", "may hold units", ".csv:n"),
            File("t,n\noops,1\n0,2\n", [1, 2], ".csv:n"),
            File("x\n(5)\n1\n", "row 2"),
            *settled(File("Channel,A\nx,y\n1,2\n3,4\n", PAIRS), header={True: "(Channel)"}),
            File("x,y\nticks,items\n1,2\n3,4\n", POINTS, declared={"type": "P"}),
            *settled(File("Results\nmass\n1\n2\n", "skip"), skip={1: [1, 2]}),
            File("Channel,A\nx,y\n1,2\n3,4\n", [2, 4], ".csv:y"),
            File("Channel,A\nx,y\n1,2\n3,4\n", POINTS, declared={"type": "P"}),
            *settled(File("x,y\n-,-\n1,2\n3,4\n", "units"), skip={2: PAIRS}),
        )

    def test_names_of_rows(self):
        self.check(
            *settled(File(",a,b\n0,1,2\n1,3,4\n", PAIRS), index={False: [[0, 1, 2], [1, 3, 4]]}),
            File(",a,b\n0,1,2\n1,3,4\n", [1, 3], ".csv:1"),
            File(",a\n2024-01-01,1\n2024-01-02,2\n", [1, 2], declared=VECTOR),
            File("a\n1\n", "only one column", table={"index": True}),
            File(",,a,b\nA,0,1,2\nA,1,3,4\n", PAIRS),
            File('"","a","b"\n"1",1,2\n"2",3,4\n', PAIRS),
            File('"a" "b"\n"1" 1 2\n"2" 3 4\n', PAIRS, ".txt"),
            File('"x"\n"1" 1.5\n"2" 2.5\n', [1.5, 2.5], ".txt"),
            File("x\ty\ngene1\t1\t2\ngene2\t3\t4\n", POINTS, ".tsv", {"type": "P"}),
            *settled(File("a b\n1 1 2\n2 3 4\n", "{index: true}", ".txt"), index={True: PAIRS}),
            File("t,x\n0,5,7\n1,6,8\n", "{index: true}", ".csv:x"),
            *settled(File('"1" 1 2\n"2" 3 4\n', "index", ".txt"), index={True: PAIRS}),
            *settled(File("name,a,b\nA,1,2\nB,3,4\n", "{index: true}"), index={True: PAIRS}),
        )

    def test_comments(self):
        self.check(
            File("# dt = 0.01\n1 2\n# halfway; 3, 4\n3 4\n# end\n", PAIRS, ".txt"),
            File("# made by solver\n# x y\n1 2\n3 4\n", POINTS, ".txt", {"type": "P"}),
            File("# x y\n1,2\n3,4\n", [2, 4], ".csv:y"),
            File("#x,y\n1,2\n#5,6\n  # note\n3,4\n", [2, 4], ".csv:y"),
            File("# x,y\n1,2\n3,4\n", PAIRS, table={"header": True}),
            File("#,a\n1,2\n3,4\n", PAIRS),
            File("# a,b\nx,y\n1,2\n3,4\n", [2, 4], ".csv:y"),
            File("#N/A,4\n1,2\n#N/A,#N/A\n", [[NAN, 4], [1, 2], [NAN, NAN]]),
            File("x\n1\n#N/A\n#TODO\n2\n", [1, NAN, 2]),
            File("x,y\n1,2\n#DIV/0!,4\n", "'#DIV/0!' is not a number"),
            File("x,y\n1,2\n#NV,4\n", "'#NV' is not a number"),
            File("colour,n\nred,1\n#ff0000,2\n# blue,9\ngreen,3\n", [1, 2, 3], ".csv:n"),
            File("id,n\n#1,5\n#2,6\n", [5, 6], ".csv:n"),
            File("#1,5\n#2,6\n", [5, 6], ".csv:1"),
            File("# my data\n,0\n0,1.5\n1,2.5\n", [1.5, 2.5]),
            File("# x y\n", []),
        )

    def test_empty_cells_rows_and_columns(self):
        nilable = {"type": "i8 | nil"}
        self.check(
            File("x,y\n1,\n,4\n", [[1, NAN], [NAN, 4]]),
            File("x,y\n,\n1,2\n,\n3,4\n,\n,\n# end\n", [[NAN, NAN], [1, 2], [NAN, NAN], [3, 4]]),
            File("x,y\n1,2\n,\n3,4\n", [[1, 2], [None, None], [3, 4]], declared=nilable),
            File("x,y\n1,2\n,\n3,4\n", "row 3, column 1 (x): the row is empty", declared={"type": "i8"}),
            File("x,y\n1,2\n\n  \n3,4\n", PAIRS, declared=nilable),
            File('t\n""\n1\n\n""\n', [NAN, 1, NAN]),
            File(",,,\n,x,,y,\n,1,,2,\n,3,,4,\n", PAIRS),
            File(",1,,2,\n,3,,4,\n", [2, 4], ".csv:3"),
            File(",1,,2,\n,3,,4,\n", "wholly empty", ".csv:2"),
            File("x,y\n1,\n3,\n", [[1, NAN], [3, NAN]]),
            File("1,\n" * 3000 + "1,2\n", [[1, NAN]] * 3000 + [[1, 2]]),
            *settled(File(",\n1,2\n", "its first row is empty"), skip={1: [[1, 2]], 0: [[NAN, NAN], [1, 2]]}),
        )

    def test_spellings_of_numbers(self):
        self.check(
            File("12.5%\n50 %\n-0.1%\n", [0.125, 0.5, -0.001]),
            File("1.0D+03 +2\n.5 5.\n", [[1000, 2], [0.5, 5]], ".dat"),
            File("1e-999\n", [0]),
            File("x\n1e999\n", "'1e999' does not fit f64"),
            File("1\n1e39\n", "'1e39' does not fit f32", declared={"type": "f32"}),
            File("1\n2\n70000\n", "'70000' does not fit f16", declared={"type": "f16"}),
            File('n\n"1,234"\n"1,212,500"\n', [1234, 1212500]),
            File('n,v\n"1,234",0.5\n', [1234], ".csv:n"),
            File('n,v\n"1,234",7\n' + "1,2\n" * 2000 + "1,2.5\n", [[1234, 7]] + [[1, 2]] * 2000 + [[1, 2.5]]),
            File("a\tb\n1,234\t0,5\n", [1.234], ".tsv:a"),
            File("a;b\n1,234;5\n", [[1.234, 5]]),
            File("a;b\n1.234;1.234,5\n", [[1234, 1234.5]]),
            File("a;b\n1.234;0.5\n", [[1.234, 0.5]]),
            File("a;b;c\n1.234;0,5;2.1\n", "between thousands", ".csv:a"),
            File("a\tb\n1.234\t0,5\n", "between thousands", ".tsv:a"),
            *settled(File("a;b\n1.234;5\n", "decimal"), decimal={".": [[1.234, 5]], ",": [[1234, 5]]}),
            *settled(File('a,b\n"1,234",5\n', "decimal"), decimal={",": [[1.234, 5]], ".": [[1234, 5]]}),
            File("1;2.5\n", "no number with a decimal comma", table={"decimal": ","}),
        )

    def test_picked_columns(self):
        text = 'x,"a,b",y,a,b\n1,0,2,5,6\n3,9,4,7,8\n'
        self.check(
            File(text, PAIRS, ".csv:x,y"),
            File(text, [0, 9], ".csv:a,b"),
            File(text, [[6, 1], [8, 3]], ".csv:b, 0"),
            File(text, PAIRS, table={"columns": ["x", 2]}),
            File(text, [2, 4], ".csv:y", table={"columns": ["x"]}),
            File(text, PAIRS, declared={"type": ["u8", "f32"]}, table={"columns": ["x", "y"]}),
            File(text, POINTS, ".csv:x,y", {"type": "P"}),
            File(text.replace("x", "u").replace("y", "v"), POINTS, ".csv:v,u", {"type": "P"}),
            File(text, "it is asked for 1 column, but P needs 2", ".csv:a", {"type": "P"}),
            File(text, "no column 'z' in its header (x, a,b, y, a, b)", ".csv:x,z"),
            File("f0,amp\n1,2\n3,4\n", PAIRS, declared={"type": ["u8", "u8"]}),
        )

    def test_encodings(self):
        latin = "Höhe,p,Ort\n1,2,Köln\n".encode("latin-1")
        self.check(
            File(latin, [2], ".csv:p"),
            File(latin, "is not UTF-8 text", ".csv:Ort"),
            *settled(File(latin, "encoding", ".csv:Höhe"), encoding={"latin-1": [1], "cp1252": [1]}),
            File("x,y\n1,2\n3,4\n".encode("utf-32"), PAIRS),
            File("x,y\n1,2\n".encode("utf-16") + b"\x00\xd8" + ",4\n".encode("utf-16-le"), [2, 4], ".csv:y"),
            *settled(File("1,2\n3,4\n".encode("utf-16-le"), "UTF-16"), encoding={"utf-16-le": PAIRS}),
            File("1,2\n3,4\n".encode("utf-16-be"), "UTF-16"),
            File(b"1\n", "unknown encoding 'klingon'", table={"encoding": "klingon"}),
        )

    def test_compressed_tables(self):
        packed = gzip.compress(b"x\ty\n1\t2\n")
        self.check(
            File(packed + gzip.compress(b"3\t4\n"), PAIRS, ".TSV.GZ"),
            File(packed, [2], ".gz:y"),
            File(packed[:-6], "damaged or cut short", ".csv.gz"),
            File(packed[:-8] + bytes(4) + packed[-4:], "damaged", ".csv.gz"),
            File(packed, "the formats are", ".npy.gz"),
        )

    def test_the_key_is_checked(self):
        for table, words in (
            ("{headers: true}", "did you mean 'header'"),
            ("{header: maybe}", "true or false"),
            ("{skip: -1}", "negative"),
            ("{separator: comma}", "'separator' must be"),
            ("{decimal: , skip: 1}", "'decimal' needs a value, in quotes"),
            ("{decimal: ';'}", "'.' or ','"),
            ("{columns: []}", "one or more"),
        ):
            self.call("check", self.spec(f"inputs: {{x: {{data: 1, table: {table}}}}}\noutputs: [x]"), status=1)
            self.assertIn(words, self.err)
