"""Facts about a spec's plan and generated code, which a case can state. Each is found only if it is asked for."""

import json
import os
import re
import subprocess
from collections import Counter
from functools import cached_property

PTXAS = os.environ.get("IKRA_TEST_PTXAS")
LISTINGS = {"graph": "graph", "plan": "plan", "ir": "ir", "emitted": "llvm", "llvm": "llvm-opt", "ptx": "ptx"}
VECTOR_ARITHMETIC = r"= (?:f?add|f?sub|f?mul|select|(?:tail )?call)\b[^\n(]*<\d+ x (?:i\d+|float|double)>"


class Facts:
    """`describe` runs a command of the tool on the spec, for one target, and returns what it prints."""

    def __init__(self, describe):
        self.describe = describe
        self.listings = {}

    def count(self, listing, pattern):
        return len(self.find(listing, pattern))

    def find(self, listing, pattern):
        if listing not in self.listings:
            self.listings[listing] = self.describe("dump", "--emit", LISTINGS[listing])
        return re.findall(pattern, self.listings[listing], re.MULTILINE)

    # --- The plan

    @cached_property
    def explanation(self):
        return json.loads(self.describe("explain", "--json"))

    def of_kernels(self, key):
        return [kernel[key] for kernel in self.explanation["kernels"]]

    def forms(self):
        return self.of_kernels("schedule")

    def kernels(self):
        return len(self.forms())

    def scratch_bytes(self):
        return max(self.of_kernels("scratch_bytes"))

    def scratch_in(self):
        return [home for home in self.of_kernels("scratch_in") if home]

    def in_place(self):
        return sum(field is not None for field in self.of_kernels("in_place_of"))

    def bytes(self):
        """The most that is allocated at once, inputs included."""
        return self.explanation["peak_bytes"]

    def loops(self):
        """How each runs. One that has become a map is not listed."""
        return [loop["runs_as"] for loop in self.explanation["loops"]]

    def stretches(self):
        """What each runs on."""
        return [stretch["runs_on"] for stretch in self.explanation["stretches"]]

    def copies(self):
        """The updates that are not in place."""
        return sum(update["copied"] is not None for updates in self.of_kernels("updates") for update in updates)

    def crews(self):
        return [loop.get("runs_on") for loop in self.explanation["loops"]]

    def passes_per_trip(self):
        return self.explanation["loops"][0]["passes_per_trip"]

    def block(self):
        return self.of_kernels("block")[-1]

    def items(self):
        return self.of_kernels("items")[-1]

    def grid(self):
        return self.of_kernels("grid")[-1]

    def tasks(self):
        return self.of_kernels("tasks")[-1]

    def checks(self):
        """Those that ranges have not removed."""
        return self.count("ir", r"= check\.")

    # --- A GPU's code

    def accesses(self, opcode):
        found = self.find("ptx", rf"\b{opcode}\.global(?:\.nc)?(?:\.v(\d))?\.[a-z](\d+)")
        return Counter(int(lanes or 1) * int(bits) // 8 for lanes, bits in found)

    def loads(self):
        """How many there are of each width in bytes. Thin tiles have theirs too."""
        return self.accesses("ld")

    def stores(self):
        return self.accesses("st")

    def can_fault(self):
        return self.count("ptx", r"\batom\S*\.or\.b32") > 0

    def divisions(self):
        """Of integers."""
        return self.count("ptx", r"\b(?:div|rem)\.[su]\d+")

    def barriers(self):
        return self.count("ptx", r"\b(?:bar|barrier)(?:\.cta)?\.sync\b")

    def shuffles(self):
        return self.count("ptx", r"\bshfl\.")

    def index_bits(self):
        return 64 if self.count("ptx", r"\b(?:setp\.\w+|div|rem|min)\.[sub]64") else 32

    def local_bytes(self):
        """The most that a kernel has on its stack, spills included."""
        command = [PTXAS, "-v", "--gpu-name", "sm_90", "--output-file", os.devnull, "-"]
        report = subprocess.run(command, input=self.describe("dump"), text=True, capture_output=True, check=True)
        return max(int(count) for count in re.findall(r"(\d+) bytes stack frame", report.stderr))

    # --- A CPU's

    def vector_instructions(self):
        return self.count("llvm", VECTOR_ARITHMETIC)
