"""Seeded, well-typed programs that never fault, and whose results have the same bits on every device.

`python3 generator.py SEED` prints one.
"""

import itertools
import json
import math
import random
import sys

from random_blocks import (
    FLOATS,
    INTEGERS,
    MOST_ELEMENTS,
    NUMBERS,
    ONE,
    SCALARS,
    SIGNED,
    WIDE,
    Array,
    Axis,
    Blocks,
    Union,
    is_filled,
    own_axes,
)
from random_procedures import Procedures
from random_updates import Updates

VERBS = ["map", "zip", "reshape", "stencil", "reduce", "scan", "select", "scatter", "sort", "assert", "concat", "call"]
BORDERS = ["result", "keep", "pad", "clamp", "wrap", "reflect", "mirror"]
MOST_INLINE = 120
FUNCTIONS = """\
  def first(a, b) a end
  def last(a, b) b end
  def add(a, b) a + b end
  def compose(a, b) [a[0] * b[0], a[1] * b[0] + b[1]] end
  def drift(state, x) state * 3 - x end
  def tally(state, x) [state[0] + 1, state[1] / 2 + x * state[0]] end
  class Car
    def weight
      f64(@speed) + f64(@id)
    end
  end
  class Bus
    def weight
      @lead.weight * f64(@load)
    end
  end
"""


def spelling(kind):
    if isinstance(kind, Union):
        return " | ".join(kind)
    return [spelling(field) for field in kind] if isinstance(kind, tuple) else kind


def listing(steps, indent):
    lines = []
    for step in steps:
        for place, (key, value) in enumerate(step.items()):
            start = f"{indent}{'  ' if place else '- '}{key}:"
            nests = key in ("steps", "else")
            lines += [start, *listing(value, indent + "    ")] if nests else [f"{start} {json.dumps(value)}"]
    return lines


class Program(Updates, Procedures):
    """`text` is the spec, and `covered` names the verbs, keys, borders, types and shapes in it."""

    def __init__(self, seed):
        self.random, self.count = random.Random(seed), itertools.count()
        self.pick, self.covered = self.random.choice, set()
        self.records = {
            "Car": {"speed": self.pick(FLOATS), "id": self.pick(INTEGERS)},
            "Bus": {"load": self.pick(SCALARS), "lead": "Car"},
        }
        kind = self.pick(SCALARS)
        self.params = {"p": {"type": kind, "value": self.datum(kind, finite=True), "const": self.chance(0.3)}}
        self.scalars, self.counters = [("p", kind)], []
        self.inputs, self.arrays, self.steps, self.used = {}, {}, [], set()
        self.constants, self.functions, self.procedures = {}, [], {}
        self.draw()
        outputs = [name for name in self.arrays if name not in self.used or self.chance(0.15)]
        head = {"float": self.pick(["f32", "f64"]), "types": self.records, "params": self.params, "inputs": self.inputs}
        head |= {"constants": self.constants} if self.constants else {}
        lines = [f"{key}: {json.dumps(value)}" for key, value in head.items()]
        lines += ["functions: |", *FUNCTIONS.splitlines(), *(f"  {function}" for function in self.functions)]
        lines += ["procedures:"] if self.procedures else []
        for name, procedure in self.procedures.items():
            lines += [f"  {name}:", *(f"    {key}: {json.dumps(procedure[key])}" for key in ("takes", "gives"))]
            lines += ["    steps:", *listing(procedure["steps"], "      ")]
        lines += ["steps:", *listing(self.steps, "  ")]
        self.text = "\n".join([*lines, f"outputs: {json.dumps(outputs or list(self.arrays)[-1:])}", ""])

    def draw(self):
        shape = self.shape()
        self.source(shape)
        for _ in range(self.pick([0, 0, 1, 2])):
            self.define_constant()
        if self.chance(0.5):
            self.source(self.pick([shape, shape, shape[1:], tuple(self.pick([axis, ONE]) for axis in shape)]))
        for _ in range(self.pick([2, 3, 3, 4])):
            self.step(depth=0)

    def chance(self, odds):
        return self.random.random() < odds

    def name(self, letter):
        return f"{letter}_{next(self.count)}"

    def type(self):
        if self.chance(0.65):
            return self.pick(SCALARS)
        members = self.random.sample([self.pick(NUMBERS), "Car", "Bus", "bool", "nil"], self.pick([2, 2, 3]))
        unions = [Union(members), Union([self.pick(NUMBERS), "nil"]), Union(["Car", "Bus"])]
        pair, triple = (tuple(self.random.choices(SCALARS, k=count)) for count in (2, 3))
        return self.pick([pair, pair, triple, (self.pick([pair, "Car"]), "u8"), "Car", "Bus", "nil", *unions])

    def datum(self, kind, finite=False):
        if isinstance(kind, Union):
            return self.datum(self.pick(kind))
        if isinstance(kind, tuple):
            return [self.datum(field) for field in kind]
        if kind in self.records:
            return {"class": kind} | {name: self.datum(field) for name, field in self.records[kind].items()}
        if kind in FLOATS:
            edges = [0.0, -0.0, 0.1, 1e-7, 2.5, 60000.0] + ([] if finite else ["nan", "inf", "-inf"])
            return self.pick(edges) if self.chance(0.15) else self.random.randrange(-200, 200) / 8
        if kind in INTEGERS:
            span = 1 << int(kind[1:])
            low = -span // 2 if kind in SIGNED else 0
            edges = [low, low + span - 1, self.random.randrange(low, low + span)]
            return self.pick(edges) if self.chance(0.2) else self.random.randrange(max(low, -9), 20)
        return self.chance(0.5) if kind == "bool" else None

    def axis(self, size):
        if self.chance(0.3):
            return Axis(str(size), size)
        name = self.name("n")
        self.params[name] = {"type": "i64", "value": size}
        return Axis(name, size)

    def shape(self):
        while True:
            rank = self.pick([0, 1, 1, 1, 2, 2, 2, 2, 3, 3])
            sizes = self.random.choices([0, 1, 1, 2, 2, 3, 3, 4, 5, 7, 8, 13, 33, 67, 257, 1031, 4099], k=rank)
            if math.prod(size or 1 for size in sizes) <= MOST_ELEMENTS:
                return tuple(map(self.axis, sizes))

    def bind(self, name, kind, shape):
        self.arrays[name] = Array(kind, tuple(shape))
        self.used.discard(name)
        family = "union" if isinstance(kind, Union) else "tuple" if isinstance(kind, tuple) else kind
        self.covered |= {"record" if family in self.records else family, f"rank {len(shape)}"}
        self.covered |= {"empty" for axis in shape if axis.size == 0}
        return name

    def emit(self, step, kind, shape, into=None):
        into = into or self.name("v")
        self.steps.append(step | {"into": into})
        self.covered |= set(step)
        return self.bind(into, kind, shape)

    def source(self, shape, kind=None):
        kind, sizes = kind or self.type(), [axis.size for axis in shape]
        nested = isinstance(kind, tuple) and any(field not in SCALARS for field in kind)

        def data(sizes):
            return [data(sizes[1:]) for _ in range(sizes[0])] if sizes else self.datum(kind)

        if 0 < math.prod(sizes) <= MOST_INLINE and not nested and (sizes or kind in SCALARS):
            name = self.bind(self.name("x"), kind, shape)
            self.inputs[name] = {"type": spelling(kind), "shape": [axis.text for axis in shape], "data": data(sizes)}
            return
        keys, blocks = self.domain(shape)
        place = " + ".join(f"{name} * {5003**axis}" for axis, name in enumerate(keys.get("index", []))) or "0"

        def noise(part):
            bits = f"rand_bits({self.random.randrange(99)}, {place})"
            if part not in SCALARS:
                return blocks.assemble(part, noise)
            number = f"(f32(i8({bits})) / 8)" if part in FLOATS else self.pick([f"i32({bits})", f"({bits} % 23)"])
            return f"({bits}).odd?" if part == "bool" else f"{part}({number})"

        self.emit({"map": noise(kind)} | keys | self.widened(kind) | {"keep": self.chance(0.5)}, kind, shape)

    def domain(self, shape, hidden=()):
        index = [f"at{axis}" for axis in range(len(shape))]
        keys = {"shape": [axis.text for axis in shape], "index": index} if shape else {}
        return keys, Blocks(self, shape, index, hidden)

    def widened(self, kind):
        """The type of a union's value may lack members, since a test on a name narrows it."""
        return {"type": spelling(kind)} if isinstance(kind, Union) else {}

    def block(self, blocks, name, kind):
        self.used.add(name)
        text = blocks.read(name, kind)
        text = blocks.mix(kind, text, self.pick([0, 0, 1])) if self.chance(0.7) else text
        return self.through_scratch(blocks, kind, text) if kind in NUMBERS and self.chance(0.08) else text

    def through_scratch(self, blocks, kind, text):
        """The longest is too long for shared memory."""
        t, count = self.name("t"), self.axis(self.pick([3, 40, 1100])).text
        first, second = (f"{blocks.leaf('i64')} % {count}" for _ in range(2))
        self.covered.add("scratch")
        writes = f"{t}[{first}] = {text}; {t}[{second}] = {kind}({t}[{second}] + {t}[0])"
        return f"begin {t} = Array.new({count}, {kind}(1)); {writes}; {kind}({t}[{first}] - {t}[{second}] / 2) end"

    def subject(self, ranked=False):
        names = [name for name, array in self.arrays.items() if array.shape or not ranked]
        if not names:
            return self.map(self.subject(), shape=(self.axis(self.pick([0, 1, 5, 37])),))
        return names[-1] if self.chance(0.6) else self.pick(names)

    def result_type(self, name):
        return self.arrays[name].type if self.chance(0.4) else self.type()

    def step(self, depth):
        verbs = [*VERBS, "map", "stencil", "stencil", "reduce", "scan", "slice", "update", "update", "onto", "segments"]
        verbs += ["contraction"] * 2
        verbs = verbs + ["loop", "loop", "loop", "branch"] if depth < 2 else [verb for verb in verbs if verb != "call"]
        if not depth and self.chance(0.05):
            return self.guarded_fault(self.subject(ranked=True))
        verb = self.pick(verbs)
        needs_axes = verb in ("stencil", "scan", "sort", "concat", "slice", "update", "segments")
        name = self.subject(ranked=needs_axes or verb == "reduce" and self.chance(0.9))
        if verb in ("loop", "branch", "call"):
            return getattr(self, verb)(name, depth + 1)
        return getattr(self, "check" if verb == "assert" else verb)(name)

    def map(self, name, kind=None, shape=None, into=None):
        kind = kind or self.result_type(name)
        if shape is None:
            shape = self.arrays[name].shape
            shape = shape[::-1] if self.chance(0.15) else shape
        keys, blocks = self.domain(shape)
        return self.emit({"map": self.block(blocks, name, kind)} | keys | self.widened(kind), kind, shape, into)

    def zip(self, name):
        shape = self.arrays[name].shape
        names = [name, self.pick([other for other, array in self.arrays.items() if array.shape == shape])]
        self.used |= set(names)
        return self.emit({"zip": names}, tuple(self.arrays[name].type for name in names), shape)

    def reshape(self, name):
        kind, shape = self.arrays[name]
        sizes = [axis.size for axis in shape]
        flat = Axis(f"size({name})", None if None in sizes else math.prod(sizes))
        shape = self.pick([(flat,), (ONE, flat), (flat, ONE), shape[::-1] or (ONE,)])
        self.used.add(name)
        return self.emit({"reshape": name, "shape": [-1 if a == flat else a.text for a in shape]}, kind, shape)

    def stencil(self, name, into=None):
        given, shape = self.arrays[name]
        borders = self.random.choices(BORDERS, k=self.pick([1, 1, len(shape)]))
        kind = given if into or "keep" in borders else self.result_type(name)
        keys, blocks = self.domain(shape, hidden=[name])
        keys.pop("shape")
        reach = self.pick([1, 1, 2, 5])
        cells = [[str(self.random.randint(-reach, reach)) for _ in shape] for _ in range(self.pick([2, 3]))]
        if reach == 1 and self.chance(0.3):
            keys["offsets"] = {"distance": 1}
            cells[0][0] = f"{blocks.leaf('i64')} % 3 - 1"
        reads = [f"{name}[{', '.join(cell)}]" for cell in cells]
        if self.chance(0.2):
            reads[-1] = self.by_reference(name, f"u[{', '.join(cells[-1])}]")
        first = blocks.convert(reads[0], given, kind)
        if kind in NUMBERS and "offsets" not in keys and self.chance(0.3):
            first = self.loop_over_offsets(blocks, name, kind, cells)
        blocks.leaves += [(read, given) for read in [*reads[1:] * 3, name]]
        text = blocks.mix(kind, first, 1)
        values = {"result": blocks.constant(kind), "pad": blocks.constant(given)}
        border = [{border: values[border]} if border in values else border for border in borders]
        keys["border"] = border if len(border) > 1 else border[0]
        self.covered |= {f"border {border}" for border in borders}
        self.used.add(name)
        return self.emit({"stencil": text, "over": name} | keys | self.widened(kind), kind, shape, into)

    def loop_over_offsets(self, blocks, name, kind, cells):
        k, t, moves = self.name("k"), self.name("t"), self.name("c")
        self.constants[moves] = [[int(step) for step in cell] for cell in cells]
        steps = ", ".join(f"{moves}[{k}][{axis}]" for axis in range(len(cells[0])))
        read = blocks.convert(f"{name}[{steps}]", self.arrays[name].type, kind)
        guard = self.pick(["", f"next if {k} == 0; ", f"break if {blocks.leaf('bool')}; "])
        self.covered.add("loop_over_offsets")
        return (
            f"begin {t} = {kind}(1); for {k} in 0...{len(cells)} do {guard}{t} = {kind}({t} * 2 + {read}) end; {t} end"
        )

    def fold(self, verb, name, blocks, may_be_empty, has_mean=True):
        """A step whose result does not depend on how its fold is bracketed, and the type of that result."""
        ops = ["sum", "sum", "product", "min", "max", "any", "all", "bit_and", "bit_or", "bit_xor", "add"]
        ops += ["mean"] * has_mean + ["first", "last", "compose"] * (verb != "scatter")
        op = self.pick(ops + ["argmin", "argmax"] * (verb == "reduce" and not may_be_empty))
        kinds = {"any": ["bool"], "all": ["bool"], "add": WIDE[:4], "compose": [("i32", "i32"), ("u64", "u64")]}
        kinds |= dict.fromkeys(["first", "last"], [self.result_type(name)])
        kind = self.pick(kinds.get(op, INTEGERS if op.startswith("bit") else NUMBERS))
        text, result, init = self.block(blocks, name, kind), kind, blocks.constant(kind)
        if op == "mean" or op == "sum" and kind in FLOATS:
            text, init = f"{kind}(i64({text}) % 8)", "3"
            if kind in FLOATS and self.chance(0.4):
                text, init = f"{kind}({text} * {blocks.signed_zero()})", "-0.0"
        elif op == "product":
            text, init = f"{kind}({text} > 1 ? -1 : 1)" if kind in FLOATS else f"{kind}({text} | 1)", "3"
        elif op in ("min", "max") and kind in FLOATS:
            text, init = self.pick([text, f"{kind}({text} * {blocks.signed_zero()})"]), "3"
        step = {verb: text, "op": op} | self.widened(kind)
        if op.startswith("arg"):
            result = "i64"
        elif op == "mean":
            result = step["type"] = self.pick(["f32", "f64"])
        elif op in ("sum", "product") and kind in INTEGERS:
            result = "u64" if kind == "u64" else "i64"
            if self.chance(0.3):
                result = step["type"] = kind
        needs_init = may_be_empty and op in ("min", "max", "add", "first", "last", "compose")
        if op not in ("mean", "argmin", "argmax") and (needs_init or self.chance(0.3)):
            step["init"] = init
        if op == "add":
            step["commutative"] = self.chance(0.5)
        self.covered.add(f"op {op}")
        return step, result

    def sometimes(self, key, blocks):
        return {key: blocks.value("bool")} if self.chance(0.3) else {}

    def reduce(self, name):
        shape = self.arrays[name].shape
        keys, blocks = self.domain(shape)
        axes = range(len(shape))
        if shape and self.chance(0.7):
            axes = keys["axis"] = sorted(self.random.sample(axes, self.pick([1, self.random.randint(1, len(shape))])))
        keys |= self.sometimes("where", blocks) | {"keepdims": self.chance(0.4)}
        step, kind = self.fold("reduce", name, blocks, "where" in keys or not is_filled(shape[a] for a in axes))
        left = [ONE if a in axes else axis for a, axis in enumerate(shape) if keys["keepdims"] or a not in axes]
        result = self.emit(step | keys, kind, left)
        if keys["keepdims"] and self.chance(0.6):  # Rows that are folded and used again have kernels of their own.
            return self.map(result, shape=shape)
        return result

    def segments(self, name):
        shape = self.arrays[name].shape
        count = self.pick([1, 2, 3, 6, 40, 300] if len(shape) == 1 else [1, 2, 3, 6])
        keys, blocks = self.domain((self.axis(count),))
        longest = self.pick([2, 5, 2 * (shape[0].size or 0) // count + 2])
        filled = self.pick(["true", blocks.leaf("bool")])
        lengths = f"{blocks.value('i64')} % {longest} * i64({filled})"
        starts, kind = self.name("s"), self.pick(["i32", "i64", "u16", "u64"])
        self.steps.append({"scan": lengths, "exclusive": self.chance(0.7), "into": starts} | keys)
        self.steps.append({"map": f"min({starts}, {shape[0].text})", "type": kind, "into": starts})
        stride = self.pick([1, 1, 1, 2])
        keys, blocks = self.domain(shape)
        keys |= {"segments": starts if stride == 1 else f"{starts}[::{stride}]"} | self.sometimes("where", blocks)
        step, kind = self.fold("reduce", name, blocks, True)
        into = self.name("v")
        return self.emit(step | keys, kind, own_axes(into, [(count - 1) // stride]) + shape[1:], into)

    def contraction(self, name):
        """Folds a row of one new matrix with a column of another. Each may be a map that is fused into its loads."""
        rows, columns, terms = (self.axis(self.pick(sizes)) for sizes in ([1, 17, 64, 70], [9, 33, 65], [0, 5, 16, 37]))
        kind = self.pick(["f16", "bf16", "f32", "f32", "f64", "f64", "i32", "u8"])
        reads = []
        for side in (rows, "i"), (columns, "j"):
            axes = self.random.sample([side, (terms, "k")], 2)
            shape = [axis for axis, _ in axes]
            keys, blocks = self.domain(shape)
            small = f"{kind}((i64({self.block(blocks, name, kind)}) % 5 + at0 * at1 + at1) % 5)"
            matrix = self.emit({"map": small, "keep": not self.counters and self.chance(0.5)} | keys, kind, shape)
            self.used.add(matrix)
            reads.append(f"{matrix}[{', '.join(index for _, index in axes)}]")
        x, y = reads
        block, op = self.pick([(f"{x} * {y}", "sum")] * 3 + [(f"({x} - {y}) ** 2", "sum"), (f"{x} + {y}", "min")])
        axes = self.random.sample([(rows, "i"), (columns, "j"), (terms, "k")], 3)
        index = [index for _, index in axes]
        step = {"reduce": block, "op": op, "init": 3, "shape": [axis.text for axis, _ in axes], "index": index}
        step |= {"axis": index.index("k")} | ({"where": self.pick(["j <= i", "k < i"])} if self.chance(0.25) else {})
        widened = "f64" if kind == "f64" else "f32" if kind in FLOATS else "i64" if op == "sum" else "i32"
        self.covered.add("contraction")
        return self.emit(step, widened, [axis for axis, index in axes if index != "k"])

    def recurrence(self, name, blocks):
        """A fold that only one order of its steps gives, and the type of its state."""
        kind, op = self.pick(WIDE), self.pick(["drift", "tally"])
        state = kind if op == "drift" else (kind, kind)
        step = {"scan": self.block(blocks, name, kind), "op": op, "init": blocks.constant(state), "sequential": True}
        return step, state

    def scan(self, name):
        shape = self.arrays[name].shape
        keys, blocks = self.domain(shape)
        keys |= {"axis": self.random.randrange(-1, len(shape)), "exclusive": self.chance(0.4)}
        keys |= {"reverse": True} if self.chance(0.35) else {}
        if self.chance(0.3):
            step, kind = self.recurrence(name, blocks)
        else:
            step, kind = self.fold("scan", name, blocks, keys["exclusive"], has_mean=False)
        return self.emit(step | keys | self.sometimes("restart", blocks), kind, shape)

    def select(self, name, into=None):
        kind = self.arrays[into].type if into else self.result_type(name)
        keys, blocks = self.domain(self.arrays[name].shape)
        step = {"select": self.block(blocks, name, kind), "where": self.block(blocks, name, "bool")}
        into = into or self.name("v")
        return self.emit(step | keys | self.widened(kind), kind, [Axis(f"size({into})")], into)

    def scatter(self, name):
        keys, blocks = self.domain(self.arrays[name].shape)
        bins = [self.axis(size) for size in self.pick([[1], [3], [7], [300], [2, 5], [3, 1, 2]])]
        at = [f"{blocks.value('i64')} % {axis.text}" for axis in bins]
        keys |= {"bins": [axis.text for axis in bins], "at": at if len(at) > 1 else at[0]}
        step, kind = self.fold("scatter", name, blocks, True)
        return self.emit(step | keys | self.sometimes("where", blocks), kind, bins)

    def sort(self, name):
        kind, shape = self.result_type(name), self.arrays[name].shape
        keys, blocks = self.domain(shape)
        if kind not in SCALARS or self.chance(0.5):
            keys["by"] = self.block(blocks, name, self.pick(SCALARS))
        step = {"sort": self.block(blocks, name, kind), "descending": self.chance(0.5)}
        into = self.name("v")
        if self.chance(0.4):
            count = self.pick([0, 1, 2, 5, 16, 70, 5000])
            step["first"] = self.pick([count, self.axis(count).text, f"{Blocks(self).value('i64')} % 6"])
            is_sure = "%" not in str(step["first"]) and shape[-1].size is not None
            shape = shape[:-1] + own_axes(into, [min(count, shape[-1].size) if is_sure else None] * len(shape))[-1:]
        return self.emit(step | keys | self.widened(kind), kind, shape, into)

    def check(self, name):
        keys, blocks = self.domain(self.arrays[name].shape)
        self.steps.append({"assert": f"({blocks.read(name, 'u8')} & {blocks.value('u8')}) < 256"} | keys)
        self.covered.add("assert")
        return name

    def body(self, name, depth, shrinks=False):
        """Steps that end by binding `name` again, to its own type. The other names in them go out of sight."""
        outer, self.steps = self.steps, []
        known, (kind, shape) = list(self.arrays), self.arrays[name]
        self.arrays[name] = self.arrays.pop(name)  # The latest name is the likeliest to be read.
        if shape and not shrinks and self.chance(0.3):
            self.stencil(name, into=name)
        elif shape and self.chance(0.4):
            for _ in range(self.pick([1, 1, 2])):
                self.pick([self.update, self.update, self.scatter_onto])(name)
        else:
            latest = name
            for _ in range(self.pick([0, 1, 1, 2] if depth < 2 else [0, 1])):
                latest = self.step(depth)
            self.map(latest, kind, shape, into=name)
        if shrinks:
            self.select(name, into=name)
        self.arrays = {other: array for other, array in self.arrays.items() if other in known}
        steps, self.steps = self.steps, outer
        return steps

    def condition(self, name):
        return Blocks(self).read(name, "bool") if self.chance(0.6) else Blocks(self).value("bool")

    def loop(self, name, depth):
        shrinks = self.chance(0.15)
        name = self.select(name) if shrinks else name  # Nothing else may share the size that changes.
        counter, count = self.name("r"), self.pick([0, 1, 2, 3, 3, 5, 9] if depth < 2 else [0, 2, 3])
        step = {"repeat": self.pick([count, count, f"{Blocks(self).value('i64')} % 4"]), "counter": counter}
        self.counters.append(counter)
        if self.chance(0.3):
            step = {"while": f"{counter} < {count} && ({counter} < 1 || {self.condition(name)})", "counter": counter}
        elif self.chance(0.35):
            step["until"] = self.condition(name)
        step["steps"] = self.body(name, depth, shrinks)
        self.counters.pop()
        self.steps.append(step)
        kind, shape = self.arrays[name]
        self.arrays = {counter: Array("i64", ())} | self.arrays
        if not shrinks and len(shape) < 3 and self.chance(0.3):
            history = self.name("h")
            step["collect"] = {history: name}
            self.bind(history, kind, [Axis(f"size({history}, {axis})") for axis in range(len(shape) + 1)])
        self.covered |= set(step)
        return name

    def guarded_fault(self, name):
        """A loop of stencils with a fault in a branch that only the stale cells of a trip could take."""
        shape = self.arrays[name].shape
        keys, _ = self.domain(shape)
        zero, axis = self.name("z"), self.random.randrange(len(shape))
        self.params[zero] = {"type": "i64", "value": 0}
        ramp = self.emit({"map": f"3 * at{axis} + 1"} | keys, "i64", shape)
        after, before = (", ".join(step if a == axis else "0" for a in range(len(shape))) for step in ("1", "-1"))
        fault = self.pick([f"{ramp} / {zero}", f"[{ramp}, 1][{zero} - 1]", f"{ramp} ** ({zero} - 1)", f"7 % {zero}"])
        block = f"{ramp}[{after}] - {ramp}[{before}] == 6 ? {ramp} : {fault}"
        outer, self.steps = self.steps, []
        self.emit({"stencil": block, "over": ramp, "border": "keep"}, "i64", shape, ramp)
        if self.chance(0.5):
            self.stencil(name, into=name)
        self.steps = [*outer, {"repeat": self.pick([2, 4, 9]), "steps": self.steps}]
        self.covered.add("guarded_fault")
        return ramp

    def branch(self, name, depth):
        step = {"if": self.condition(name), "steps": self.body(name, depth)}
        if self.chance(0.5):
            step["else"] = self.body(name, depth)
        self.steps.append(step)
        self.covered |= set(step)
        return name


if __name__ == "__main__":
    print(Program(int(sys.argv[1])).text, end="")
