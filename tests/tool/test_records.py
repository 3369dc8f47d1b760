"""Records, unions and half floats in .npy files, against NumPy."""

import numpy as np

from harness import SIMULATED, ToolTest, needs_simulator

TYPES = """
types:
  Car: {speed: f32, wheels: u8, at: [i16, i16]}
  Boat: {speed: f32, wheels: bool}
  Slot: {holds: Boat | nil}
"""
CAR = [("speed", "<f4"), ("wheels", "u1"), ("at", [("f0", "<i2"), ("f1", "<i2")])]


class Records(ToolTest):
    def passed_through(self, declaration, array, **how):
        spec = self.spec(TYPES + f"inputs: {{x: {declaration}}}\noutputs: [x]")
        self.call("run", spec, *self.given(x=array), "--out", "x=out.npy", **how)
        return None if how else np.load(self.folder / "out.npy")

    def test_fields_are_taken_by_name_and_converted(self):
        given = np.zeros((2, 3), [("extra", "f8"), ("at", ">i8", 2), ("wheels", "i4"), ("speed", ">f8")], order="F")
        given["speed"], given["wheels"], given["at"] = np.arange(6).reshape(2, 3), 4, [7, -8]
        got = self.passed_through("{type: Car}", given)
        self.assertEqual(got.dtype, np.dtype(CAR))
        np.testing.assert_array_equal(got["speed"], given["speed"])
        self.assertEqual(got[1, 2].tolist(), (5, 4, (7, -8)))

    def test_fields_named_as_a_record_are_that_record(self):
        spec = self.spec(TYPES + "inputs: {x: }\noutputs: [x]")
        got = self.json("run", spec, *self.given(x=np.array([(True, 2)], [("wheels", "?"), ("speed", "f4")])))
        self.assertEqual(got["x"], [{"class": "Boat", "speed": 2, "wheels": True}])

    def test_fields_of_other_types_may_be_left_out(self):
        given = np.zeros(2, [("name", "U9"), (("Speed", "speed"), "f4"), ("z", "c16", 3), ("wheels", "?")])
        given["speed"], given["wheels"] = [1, 2], [False, True]
        self.assertEqual(self.passed_through("{type: Boat | nil}", given).tolist(), [(b"Boat", 1, 0), (b"Boat", 2, 1)])
        self.passed_through("{}", given, status=1)
        self.assertIn("U9", self.err)

    def test_raw_bytes_with_a_shape_are_skipped(self):
        given = np.zeros(2, [("speed", "f4"), ("spare", "V3", (2, 2)), ("wheels", "?")])
        given["speed"], given["wheels"] = [1, 2], [False, True]
        self.assertEqual(self.passed_through("{type: Boat}", given).tolist(), [(1, 0), (2, 1)])

    def test_a_missing_field_is_named(self):
        self.passed_through("{type: Car}", np.zeros(2, CAR[:2]), status=1)
        self.assertIn("'at' of Car", self.err)

    def test_a_union_is_written_with_its_class_and_read_back(self):
        data = [
            {"class": "Car", "speed": 1, "wheels": 4, "at": [2, 3]},
            {"class": "Boat", "speed": 5, "wheels": True},
            None,
            7,
            {"class": "Slot", "holds": None},
            {"class": "Slot", "holds": {"class": "Boat", "speed": 6, "wheels": False}},
        ]
        spec = self.spec(TYPES + f"inputs: {{x: {{data: {data}}}}}\noutputs: [x]".replace("None", "null"))
        self.call("run", spec, "--out", "x=out.npy")
        got = np.load(self.folder / "out.npy")
        self.assertEqual(got["class"].tolist(), [b"Car", b"Boat", b"nil", b"i64", b"Slot", b"Slot"])
        self.assertEqual(got["speed"].tolist(), [1, 5, 0, 0, 0, 0])
        self.assertEqual(got["Car.wheels"].tolist(), [4, 0, 0, 0, 0, 0])
        self.assertEqual(got["value"].tolist(), [0, 0, 0, 7, 0, 0])
        self.assertEqual(self.json("run", spec, "--in", "x=out.npy")["x"], data)

    def test_classes_may_be_unicode_text(self):
        given = np.array([("nil", 300), ("i64", 2)], [("class", ">U5"), ("value", "i8")])
        self.assertEqual(self.passed_through("{type: u8 | nil}", given).tolist(), [(b"nil", 0), (b"u8", 2)])

    def test_an_unknown_class_is_named(self):
        given = np.array([("Boat", 1, 0), ("Plane", 2, 0)], [("class", "S8"), ("speed", "f4"), ("wheels", "?")])
        for declaration in ("{type: Boat | nil}", "{type: Boat}", "{}"):
            self.passed_through(declaration, given, status=1)
            self.assertIn("Plane", self.err)

    def test_nil_alone_is_only_a_class(self):
        self.call("run", self.spec("steps: [{map: nil, shape: 2, into: x}]\noutputs: [x]"), "--out", "x=nil.npy")
        self.assertEqual(self.passed_through("{}", np.load(self.folder / "nil.npy")).tolist(), [(b"nil",)] * 2)


class Halves(ToolTest):
    SPEC = """
inputs: {h: , x: }
steps:
  - {map: f32(h), into: widened}
  - {map: f16(x), into: narrowed}
  - {map: bf16(f32(x)), into: brain}
outputs: [widened, narrowed, brain]
"""

    def check(self, env):
        every = np.arange(1 << 16, dtype="u2").view("f2")
        steps = np.sort(every[np.isfinite(every)]).astype("f8")
        middles = (steps[1:] + steps[:-1]) / 2
        x = np.concatenate([middles, np.nextafter(middles, np.inf), np.nextafter(middles, -np.inf), [7e4, -np.inf]])
        outputs = [word for name in ("widened", "narrowed", "brain") for word in ("--out", f"{name}={name}.npy")]
        self.call("run", self.spec(self.SPEC), *self.given(h=every, x=x), *outputs, env=env)
        bits = x.astype("f4").view("u4")
        with np.errstate(over="ignore"):
            expected = {
                "widened": every.astype("f4"),
                "narrowed": x.astype("f2"),
                "brain": ((bits + 0x7FFF + (bits >> 16 & 1)) >> 16 << 16).view("f4"),
            }
        for name, array in expected.items():
            np.testing.assert_array_equal(np.load(self.folder / f"{name}.npy"), array, strict=True)

    def test_every_half_and_every_tie_on_the_cpu(self):
        self.check(None)

    @needs_simulator
    def test_every_half_and_every_tie_on_the_simulated_gpu(self):
        self.check(SIMULATED)
