"""Reading costs no more than the job needs, and input past a limit is refused quickly, in little memory."""

import ctypes
import gzip
import json
import os
import resource
import subprocess
import time
import unittest

import numpy as np

from harness import ToolTest
from test_hdf5 import LIBRARY
from test_limits import IS_SANITIZED


class Costs(ToolTest):
    def cost(self, *words, status=0):
        """Seconds of processor time, and MiB of memory beyond what this process passed on."""
        with self.start(*words, stdout=subprocess.DEVNULL) as process:
            self.err = process.stderr.read()
            _, ending, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(ending)
        self.assertEqual(process.returncode, status, self.err)
        inherited = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        return usage.ru_utime + usage.ru_stime, (usage.ru_maxrss - inherited) / 1024

    def assert_linear(self, make, count):
        def seconds(count):
            spec = make(count)
            return self.cost("check", self.spec(json.dumps(spec | {"outputs": list(spec["inputs"])})))[0]

        self.assertLess(seconds(10 * count), 25 * max(seconds(count), 0.04))

    def test_a_table_serves_many_inputs(self):
        def columns(count):
            names = [f"x{k}" for k in range(count)]
            (self.folder / "t.csv").write_text(",".join(names) + "\n" + (",".join(["1.5"] * count) + "\n") * 1000)
            return {"inputs": {name: {"type": "f32", "shape": ["n"], "file": "t.csv"} for name in names}}

        self.assert_linear(columns, 80)

    def test_an_archive_serves_many_inputs(self):
        def members(count):
            np.savez(self.folder / "a.npz", **{f"x{k}": k for k in range(count)})
            return {"inputs": {f"x{k}": {"file": "a.npz"} for k in range(count)}}

        self.assert_linear(members, 200)

    def test_many_records_and_labels(self):
        def records(count):
            types = {f"R{k}": {"a": "f32"} for k in range(count)}
            return {"types": types, "inputs": {"x": {"data": [{"class": f"R{count - 1}", "a": 1}] * count}}}

        def labels(count):
            words = [f"word{k}" for k in range(count)]
            (self.folder / "t.csv").write_text("\n".join(words))
            return {"inputs": {"x": {"labels": words, "data": words}, "y": {"labels": words, "file": "t.csv"}}}

        self.assert_linear(records, 1000)
        self.assert_linear(labels, 4000)

    @unittest.skipUnless(LIBRARY.exists() and not IS_SANITIZED, "it needs a libikra.so that Python can load")
    def test_an_open_table_is_read_again_once_it_has_changed(self):
        library, builder, path = ctypes.CDLL(str(LIBRARY)), ctypes.c_void_p(), self.folder / "t.csv"
        library.ikra_builder_parse(None, b"inputs: {x: {type: u8}}", ctypes.byref(builder), None)
        self.addCleanup(library.ikra_builder_free, builder)
        for pause in (0, 0, 0, 0.05):
            for number, status in ((100, 0), (300, 1)):
                path.write_text(f"a,b\n{number},0\n")
                time.sleep(pause)
                self.assertEqual(library.ikra_builder_input_file(builder, b"x", bytes(path) + b":a", None), status)

    def test_a_pipe_serves_several_inputs(self):
        os.symlink("/dev/stdin", self.folder / "t.csv")
        spec = self.spec(
            "inputs: {a: {file: 't.csv:a'}, b: {file: 't.csv:b'}, all: {file: t.csv}}\noutputs: [a, b, all]"
        )
        process = self.start("run", spec, "--json", stdin=subprocess.PIPE)
        got = json.loads(process.communicate('a,b\n1,"2"\n\n# a note\n3,4\n')[0])
        self.assertEqual(got, {"a": [1, 3], "b": [2, 4], "all": [[1, 2], [3, 4]]})

    @unittest.skipIf(IS_SANITIZED, "the sanitizers keep what is freed")
    def test_a_table_that_expands_past_the_limit(self):
        (self.folder / "t.csv.gz").write_bytes(gzip.compress(b"0,0\n" * 2**22) * 1024)  # 16 GiB
        seconds, mebibytes = self.cost("check", self.spec("inputs: {x: {file: t.csv.gz}}\noutputs: [x]"), status=1)
        self.assertIn("limit of 256 MiB", self.err)
        self.assertLess(seconds, 5)
        self.assertLess(mebibytes, 400)

    @unittest.skipIf(IS_SANITIZED, "the sanitizers keep what is freed")
    def test_too_many_inline_values(self):
        spec = self.spec("inputs: {x: {data: [" + "0," * 2**24 + "0]}}\noutputs: [x]")
        _, mebibytes = self.cost("check", spec, status=1)
        self.assertIn("over the limit of 16777216 values", self.err)
        self.assertLess(mebibytes, 200)
