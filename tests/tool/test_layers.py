"""Includes point only downward, as docs/architecture.md draws them."""

import re
import unittest

from harness import ROOT

LAYERS = {
    "support": "",
    "llvm_setup": "",
    "types": "",
    "launch": "",
    "ranks": "ikra",
    "io": "types",
    "scalar": "types",
    "block": "types scalar",
    "graph": "types io scalar block",
    "spec": "graph io",
    "plan": "types scalar graph",
    "schedule": "types scalar plan launch",
    "codegen": "types scalar plan schedule launch llvm_setup",
    "device": "launch llvm_setup",
    "compile": "graph plan schedule launch codegen device ranks",
    "exec": "types io scalar spec plan schedule launch device compile",
    "report": "graph plan schedule exec",
    "api": "types block graph spec launch compile exec io report ikra",
}
SEE_LLVM = ("lib/codegen/", "lib/device/cpu/", "lib/llvm_setup/")


def includes(folder):
    for path in (ROOT / folder).rglob("*.[ch]"):
        for name in re.findall(r'#include [<"]([\w-]+)/', path.read_text()):
            if name not in ("sys", "linux"):
                yield path.relative_to(ROOT), name


class Layers(unittest.TestCase):
    def test_the_library(self):
        for path, name in includes("lib"):
            layer = path.parts[1]
            if name.startswith("llvm") and name != "llvm_setup":
                self.assertTrue(str(path).startswith(SEE_LLVM), path)
            else:
                self.assertIn(name, [layer, "support", *LAYERS[layer].split()], path)

    def test_only_two_layers_name_a_form(self):
        sources = (ROOT / "lib").rglob("*.[ch]")
        layers = {path.relative_to(ROOT).parts[1] for path in sources if re.search(r"\bFORM_[A-Z]", path.read_text())}
        self.assertEqual(layers, {"schedule", "codegen"})

    def test_the_tools_use_only_public_headers(self):
        self.assertEqual({name for _, name in includes("tools")}, {"ikra"})
