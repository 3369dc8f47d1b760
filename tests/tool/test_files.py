import json
import struct
import zlib

import numpy as np
from PIL import Image

from harness import ToolTest

COPY = "inputs: {x: }\nsteps: [{map: x, into: y}]\noutputs: [y]"


def png_of(*chunks):
    """Each is a name, its bytes, and perhaps a wrong checksum."""
    packed = b"\x89PNG\r\n\x1a\n"
    for name, content, *wrong in (*chunks, (b"IEND", b"")):
        checksum = wrong[0] if wrong else zlib.crc32(name + content)
        packed += struct.pack(">I", len(content)) + name + content + struct.pack(">I", checksum)
    return packed


class Npy(ToolTest):
    def copied(self, array, spec=COPY):
        self.call("run", self.spec(spec), *self.given(x=array), "--out", "y=y.NPY")
        return np.load(self.folder / "y.NPY")

    def test_every_type_order_and_rank(self):
        base = np.arange(24).reshape(2, 3, 4)
        arrays = [base.astype(code) for code in ("?", "i1", ">i2", "i4", "i8", "u1", "u2", ">u4", "u8", "f4", ">f8")]
        for array in [*arrays, np.asfortranarray(base), np.float32(2.5), np.zeros((0, 3))]:
            result = self.copied(array)
            np.testing.assert_array_equal(result, array)
            self.assertEqual((result.dtype, result.shape), (array.dtype.newbyteorder("<"), array.shape))

    def test_versions(self):
        for version in (1, 2, 3):
            with open(self.folder / "x.npy", "wb") as file:
                np.lib.format.write_array(file, np.arange(3), (version, 0))
            self.assertEqual(self.json("run", self.spec(COPY), "--in", "x=x.npy"), {"y": [0, 1, 2]})

    def test_types_as_other_writers_spell_them(self):
        names = ["bool", *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64))]
        spellings = [*"?bhiqBHIQfde", ">d", *names, "float16", "float32", "float64"]
        fields = ", ".join(f"(u'f{i}', '{spelling}')" for i, spelling in enumerate(spellings))
        header = f"{{'descr': [{fields}], 'fortran_order': False, 'shape': (1,)}}\n".encode()
        data = np.ones(1, ",".join(spellings)).tobytes()
        (self.folder / "x.npy").write_bytes(
            np.lib.format.magic(1, 0) + len(header).to_bytes(2, "little") + header + data
        )
        self.call("run", self.spec(COPY), "--in", "x=x.npy", "--out", "y=y.npy")
        got, expected = np.load(self.folder / "y.npy"), np.load(self.folder / "x.npy")
        self.assertEqual((got.dtype, got.tolist()), (expected.dtype.newbyteorder("<"), expected.tolist()))

    def test_records_are_tuples(self):
        layout = np.dtype([("a", "u1"), ("b", ">f8"), ("c", "i2", (2,))], align=True)
        result = self.copied(np.array([(1, 2.5, (3, 4)), (5, 6.5, (7, 8))], layout))
        self.assertEqual(result.tolist(), [(1, 2.5, (3, 4)), (5, 6.5, (7, 8))])

    def test_large_fields_that_are_ignored_shift_no_others(self):
        spec = "types: {R: {m: f64}}\n" + COPY.replace("x: ", "x: {type: R}", 1)
        for ignored in ("S2000000", "U500000", "V2000000", ("S3", (700000,)), ("S2000000", (2,))):
            array = np.zeros(2, [("blob", ignored), ("m", "f8")])
            array["m"] = [1.5, 2.5]
            self.assertEqual(self.copied(array, spec)["m"].tolist(), [1.5, 2.5])
        self.call("run", "spec.yaml", *self.given(x=np.zeros(1, [("blob", "S20000000"), ("m", "f8")])), status=1)
        self.assertIn("limit of 16 MiB", self.err)

    def test_fields_are_picked(self):
        self.given(x=np.array([(1, b"no", 2.5)], [("a", "i4"), ("note", "S2"), ("m", "f8")]), plain=np.arange(2))
        self.assertEqual(self.json("run", self.spec(COPY), "--in", "x=x.npy:m"), {"y": [2.5]})
        self.assertEqual(self.json("run", "spec.yaml", "--in", "x=x.npy:m,a"), {"y": [[2.5, 1]]})
        for path, words in (
            ("x.npy:b", "no field 'b'; pick one as FILE:field, of: a, note, m"),
            ("plain.npy:a", "not a structured"),
        ):
            self.call("run", "spec.yaml", "--in", f"x={path}", status=1)
            self.assertIn(words, self.err)

    def test_two_raw_bytes_are_bf16_where_that_is_declared(self):
        raw = np.array([0x3F80, 0xC000], "<u2").view("V2")
        self.assertEqual(self.copied(raw, COPY.replace("x: ", "x: {type: bf16}", 1)).tolist(), [1, -2])
        self.call("run", self.spec(COPY), "--in", "x=x.npy", status=1)
        self.assertIn("V2'; if they are bfloat16", self.err)

    def test_data_is_converted_to_its_declared_type(self):
        spec = COPY.replace("x: ", "x: {type: u8}", 1)
        self.assertEqual(self.copied(np.array([1.0, 255.0]), spec).dtype, np.uint8)
        self.call("run", "spec.yaml", *self.given(x=np.array([1, 256])), status=1)
        self.assertIn("256 (element 1) does not fit u8", self.err)

    def test_bad_files_are_refused(self):
        self.given(x=np.arange(100))
        good = (self.folder / "x.npy").read_bytes()
        huge = good.replace(b"(100,), }         ", b"(100000000000,), }")
        for content, words in (
            (good[:-1], "cut short"),
            (huge, "cut short"),
            (b"", "not a .npy"),
            (good.replace(b"<i8", b"<m8"), "'<m8'"),
            (good.replace(b"(", b"["), "damaged"),
            (good.replace(b"\n", b"\r\n"), "line ends were changed"),
        ):
            (self.folder / "x.npy").write_bytes(content)
            self.call("run", self.spec(COPY), "--in", "x=x.npy", status=1)
            self.assertIn(words, self.err)

    def test_paths_in_a_spec_are_relative_to_it(self):
        (self.folder / "sub").mkdir()
        text = "inputs: {x: {type: i32, shape: [n], file: x.npy}}\noutputs: {x: {file: y.npy}, n: }"
        self.call("check", self.spec(text, "sub/spec.yaml"))
        self.call("run", "sub/spec.yaml", status=1)
        self.assertIn("cannot read sub/x.npy", self.err)
        np.save(self.folder / "sub/x.npy", [4, 5])
        self.assertEqual(self.json("run", "sub/spec.yaml"), {"n": 2})
        self.assertEqual(np.load(self.folder / "sub/y.npy").tolist(), [4, 5])

    def test_a_fault_writes_nothing(self):
        flags = self.given(x=np.array([1, 0]))
        self.call("run", self.spec(COPY.replace("map: x", "map: 1 / x")), *flags, "--out", "y=x.npy", status=1)
        self.assertEqual(np.load(self.folder / "x.npy").tolist(), [1, 0])
        self.call("run", "spec.yaml", *flags, "--out", "y=missing/y.npy", status=3)


class Png(ToolTest):
    def picture(self, array, options="", name="x.png"):
        self.call(
            "run", self.spec(f"inputs: {{x: }}\noutputs: {{x: {{file: '{name}', {options}}}}}"), *self.given(x=array)
        )
        return np.array(Image.open(self.folder / name.replace("{}", "10")))

    def read(self, name="x.PNG", status=0):
        self.call("run", self.spec(COPY), "--in", f"x={name}", "--out", "y=y.npy", status=status)
        return None if status else np.load(self.folder / "y.npy")

    def test_pictures_are_read_as_their_pixels(self):
        random = np.random.default_rng(2)
        for shape, code in (((5, 7), "u1"), ((5, 7), "u2"), ((5, 7, 2), "u1"), ((5, 7, 3), "u1"), ((5, 7, 4), "u1")):
            pixels = random.integers(np.iinfo(code).max, size=shape).astype(code)
            Image.fromarray(pixels).save(self.folder / "x.PNG")
            self.assertEqual(self.read().dtype, pixels.dtype)
            np.testing.assert_array_equal(self.read(), pixels)
        for mode, plain in (("P", "RGB"), ("1", "L")):
            picture = Image.fromarray(pixels[..., :3]).convert(mode)
            picture.save(self.folder / "x.PNG")
            np.testing.assert_array_equal(self.read(), np.array(picture.convert(plain)))

    def test_a_damaged_picture_is_refused(self):
        Image.new("L", (50, 50)).save(self.folder / "x.png")
        whole = (self.folder / "x.png").read_bytes()
        for damaged, words in ((whole[:-20], "ends too soon"), (b"GIF89a" + whole, "Not a PNG"), (b"", "ends")):
            (self.folder / "x.png").write_bytes(damaged)
            self.read("x.png", status=1)
            self.assertIn(words, self.err)

    def test_damage_that_libpng_only_warns_of_is_refused(self):
        header = (b"IHDR", struct.pack(">IIBBBBB", 2, 1, 8, 3, 0, 0, 0))
        palette, rows = (b"PLTE", bytes([9, 8, 7, 6, 5, 4])), zlib.compress(b"\0\0\1")
        for chunks, words in (
            ([(b"IDAT", zlib.compress(b"\0\0\2"))], "pixel [0, 1] has the index 2"),
            ([(b"IDAT", rows[:-4]), (b"IDAT", bytes(4))], "IDAT"),
            ([(b"IDAT", zlib.compress(b"\0\0\1\0\1\1"))], "IDAT"),
            ([(b"tRNS", b"\x80", 0), (b"IDAT", rows)], "tRNS: CRC"),
            ([(b"tRNS", b"\x80\x80\x80"), (b"IDAT", rows)], "tRNS"),
            ([(b"IDAT", rows), (b"tRNS", b"\x80")], "tRNS"),
        ):
            (self.folder / "x.png").write_bytes(png_of(header, palette, *chunks))
            self.read("x.png", status=1)
            self.assertIn(words, self.err)
        harmless = [(b"tEXt", b"a\0b", 0), (b"tRNS", b"\x80"), (b"IDAT", rows)]
        (self.folder / "x.png").write_bytes(png_of(header, palette, *harmless))
        self.assertEqual(self.read("x.png").tolist(), [[[9, 8, 7, 128], [6, 5, 4, 255]]])

    def test_rank_2_takes_the_indices_of_a_palette(self):
        spec = self.spec(COPY.replace("x: ", "x: {shape: [h, w]}", 1))
        picture = Image.fromarray(np.array([[0, 1], [2, 1]], "u1"))
        picture.putpalette([0, 0, 0, 128, 0, 0, 0, 128, 0])
        picture.save(self.folder / "x.png")
        self.assertEqual(self.json("run", spec, "--in", "x=x.png"), {"y": [[0, 1], [2, 1]]})
        picture.putpalette([0, 0, 0, 90, 90, 90, 200, 200, 200])
        picture.save(self.folder / "x.png")
        self.call("run", spec, "--in", "x=x.png", status=1)
        self.assertIn("palette is of grays", self.err)

    def test_a_picture_past_the_limit_is_refused(self):
        Image.new("1", (1000001, 1)).save(self.folder / "x.png")
        self.read("x.png", status=1)
        self.assertIn("limit of 1000000 pixels a side", self.err)

    def test_pixels_are_written_as_they_are(self):
        random = np.random.default_rng(1)
        for shape, code in (((5, 7), "u1"), ((5, 7), "u2"), ((5, 7, 2), "u1"), ((5, 7, 3), "u1"), ((5, 7, 4), "u1")):
            pixels = random.integers(np.iinfo(code).max, size=shape, dtype=code)
            np.testing.assert_array_equal(self.picture(pixels), pixels)
        self.assertEqual(self.picture(np.array([[True, False]])).tolist(), [[255, 0]])

    def test_other_types_are_scaled(self):
        values = np.array([[10, 12, 20, np.inf]])
        self.assertEqual(self.picture(values, "colormap: gray").tolist(), [[0, 51, 255, 255]])
        self.assertEqual(self.picture(values, "colormap: gray, range: [0, 15]").tolist(), [[170, 204, 255, 255]])

    def test_colour_ramps(self):
        ramp = np.linspace(0, 1, 17)[None]
        self.assertTrue((np.diff(self.picture(ramp)[0] @ [0.21, 0.72, 0.07]) > 0).all())
        low, middle, high = self.picture(2 * ramp - 1, "colormap: diverging")[0, ::8].astype(int)
        self.assertTrue(low[2] > low[0] + 80 and high[0] > high[2] + 80 and middle.min() > 235)

    def test_frames_share_a_scale(self):
        frames = np.arange(16.0).reshape(16, 1, 1)
        self.assertEqual(self.picture(frames, "colormap: gray", "f{}.png").tolist(), [[170]])
        self.assertTrue((self.folder / "f00.png").exists())

    def test_a_vector_is_no_picture(self):
        self.call("run", self.spec(COPY), *self.given(x=np.arange(3)), "--out", "y=y.png", status=1)
        self.assertEqual(list(self.folder.glob("y.png*")), [])


class Specs(ToolTest):
    def test_a_pasted_spec_is_refused_with_the_cause(self):
        for text, words in (
            (f"```yaml\n{COPY}\n```\n", "1:1: .* remove the ``` lines"),
            ('{\n  // a note\n  "outputs": []\n}', "3:.* a comment starts with #"),
            ("inputs:\n  x:\n    type:\u00a0f32\n    data: [1]\n", "3:10: .* no-break space"),
            ("inputs: {x: {type: \uff4632}}\noutputs: [x]", "1:20: .* ASCII letters"),
        ):
            (self.folder / "spec.yaml").write_bytes(text.encode())
            self.call("check", "spec.yaml", status=1)
            self.assertRegex(self.err, words)

    def test_a_spec_may_be_utf_16_or_escaped_json(self):
        name = "\U0001d465 \\ud835\\udc65.npy"
        np.save(self.folder / name, [7])
        spec = {"inputs": {"x": {"file": name}}, "outputs": ["x"]}
        for content in (json.dumps(spec).encode(), json.dumps(spec, ensure_ascii=False).encode("utf-16")):
            (self.folder / "spec.json").write_bytes(content)
            self.assertEqual(self.json("run", "spec.json"), {"x": [7]})
