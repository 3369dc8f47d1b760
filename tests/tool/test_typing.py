"""Specs as people type them, and the schema that editors check them with."""

import json
import re
import resource
import signal
import subprocess

import jsonschema
import numpy as np
import yaml

from harness import ROOT, TOOL, ToolTest

SCHEMA = json.loads((ROOT / "ir-specs/schema.json").read_text())
PLAIN = """\
inputs:
  x: {type: i32, data: [1, 2]}
  n: {type: i32, data: [3, 4]}
steps:
  - map: |
      t = x * n
      t + 1
    into: y
outputs: [y]
"""
MERGED = PLAIN.replace("x: {", "x: &like {").replace("n: {type: i32,", "n: {<<: *like,")


class Typing(ToolTest):
    def test_every_form_means_the_same(self):
        as_json = json.dumps(yaml.load(PLAIN, yaml.BaseLoader), indent="\t")
        for text in ("\ufeff" + PLAIN, PLAIN.replace("\n", "\r\n"), MERGED, "---\n" + PLAIN + "...\n", as_json):
            self.assertEqual(self.json("run", self.spec(text)), {"y": [4, 9]})

    def test_aliases_cannot_multiply_without_end(self):
        block = "1"
        for level in range(22):
            block = f"[&a{level} {block}, *a{level}]"
        self.call("check", self.spec(f"steps: [{{map: {block}, into: y}}]"), status=1)
        self.assertIn("aliases repeat more values than the limit", self.err)

    def test_traps_get_a_hint(self):
        for step, hint in [
            ("\t- map: 1", "not tabs"),
            ("  - map: true ? 1 : 2\n    into: y", "quote it"),
            ("  - map: !true\n    into: y", "quote the block"),
            ("  - {map: max(1, 2), into: y}", "quote any block"),
            ("  - map: 1\n    into: y\n    reduce: y", "is a '-' missing"),
        ]:
            self.call("check", self.spec(f"steps:\n{step}\noutputs: [y]"), status=1)
            self.assertIn(hint, self.err)


class Schema(ToolTest):
    def test_every_example_and_case_fits(self):
        specs = [
            path.read_text() for folder in ("ir-specs", "tools/bench/specs") for path in (ROOT / folder).glob("*.yaml")
        ]
        for path in (ROOT / "tests/cases").glob("*.yaml"):
            specs += [case["spec"] for case in yaml.load(path.read_text(), yaml.CBaseLoader) if "expect" in case]
        validator = jsonschema.Draft7Validator(SCHEMA)
        validator.check_schema(SCHEMA)
        for spec in specs:
            validator.validate(yaml.load(spec, yaml.CSafeLoader))

    def test_mistakes_do_not(self):
        for step in ("{map: 1}", "{mapp: 1, into: y}", "{map: 1, into: y, op: sum}", "{select: 1, into: y}"):
            self.assertFalse(jsonschema.Draft7Validator(SCHEMA).is_valid(yaml.safe_load(f"steps: [{step}]")))

    def test_it_has_every_verb_and_key(self):
        source = (ROOT / "lib/graph/draft.c").read_text()
        names = re.findall(r'"(\w+)"', "".join(re.findall(r"(?s)(?:VERB|KEY)_NAMES\[.*?};", source)[:2]))
        step = SCHEMA["definitions"]["step"]
        self.assertEqual(set(step["properties"]), set(names))


class Safety(ToolTest):
    def test_a_full_disk_leaves_the_old_file(self):
        def fill_up_early():
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

        spec = self.spec("steps: [{map: f32(i), shape: [99, 99], index: [i, j], into: y}]\noutputs: [y]")
        for name in ("y.npy", "y.npz", "y.csv", "y.bin"):
            (self.folder / name).write_text("old")
            words = [TOOL, "run", spec, "--no-cache", "--device", "cpu", "--out", f"y={name}"]
            done = subprocess.run(words, cwd=self.folder, preexec_fn=fill_up_early, capture_output=True)
            self.assertEqual((done.returncode, (self.folder / name).read_text()), (3, "old"), done.stderr)
        self.assertEqual(list(self.folder.glob("*.part")), [])

    def test_an_output_may_replace_its_input(self):
        spec = self.spec("inputs: {x: }\nsteps: [{map: x + 1, into: y}]\noutputs: [y]")
        self.call("run", spec, *self.given(x=np.arange(3)), "--out", "y=x.npy")
        self.assertEqual(np.load(self.folder / "x.npy").tolist(), [1, 2, 3])

    def test_a_bad_path_is_found_before_the_work(self):
        spec = self.spec("steps: [{map: 1, into: y}, {assert: y == 2, message: ran}]\noutputs: [y]")
        (self.folder / "folder.npy").mkdir()
        for path, status in (("nowhere/y.npy", 3), ("folder.npy", 3), ("spec.yaml/y.npy", 3), ("y.xls", 1)):
            self.call("run", spec, "--out", f"y={path}", status=status)
            self.assertIn("cannot write", self.err)
