"""Seeded, well-typed programs that never fault, and whose results have the same bits on every device.

`python3 generator.py SEED` prints one. A type is a name, a tuple of types or a Union.
"""

import itertools
import json
import math
import random
import sys
from typing import NamedTuple

SIGNED, UNSIGNED = ["i8", "i16", "i32", "i64"], ["u8", "u16", "u32", "u64"]
INTEGERS, FLOATS = SIGNED + UNSIGNED, ["f16", "bf16", "f32", "f64"]
NUMBERS = INTEGERS + FLOATS
SCALARS = ["bool", *NUMBERS]
WIDE = ["i32", "i64", "u32", "u64", "f32", "f64"]  # Arithmetic keeps these types.
VERBS = ["map", "zip", "reshape", "stencil", "reduce", "scan", "select", "scatter", "sort", "assert"]
BORDERS = ["result", "keep", "pad", "clamp", "wrap", "reflect", "mirror"]
HALVES = ["f16", "bf16"]
MOST_ELEMENTS, MOST_INLINE = 5000, 120
LIMITS = [-(2**63), 2**31, 2**32, 2**63, 2**64]  # Ranges begin and end around these.
FUNCTIONS = """\
  def first(a, b) a end
  def last(a, b) b end
  def add(a, b) a + b end
  def compose(a, b) [a[0] * b[0], a[1] * b[0] + b[1]] end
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


class Union(list):
    pass


class Axis(NamedTuple):
    text: str
    size: int | None = None  # None if only a run tells.


class Array(NamedTuple):
    type: object
    shape: tuple


ONE = Axis("1", 1)


def is_filled(shape):
    return all(axis.size for axis in shape)


def broadcasts(shape, domain):
    pairs = zip(reversed(shape), reversed(domain), strict=False)
    return len(shape) <= len(domain) and all(axis in (other, ONE) for axis, other in pairs)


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


class Blocks:
    """Writes expressions of a wanted type over the names that a step can read."""

    def __init__(self, program, domain=(), index=(), hidden=()):
        self.program, self.pick, self.chance = program, program.pick, program.chance
        arrays = {name: array for name, array in program.arrays.items() if name not in hidden}
        self.gathered = {name: array for name, array in arrays.items() if array.shape}
        self.leaves = [(name, array.type) for name, array in arrays.items() if broadcasts(array.shape, domain)]
        self.leaves += [(name, "i64") for name in index] + self.pick([[], program.scalars])
        self.leaves += [(name, "i64") for name in program.counters]

    def constant(self, kind):
        if isinstance(kind, Union):
            return self.constant(self.pick(kind))
        if kind in NUMBERS:
            text = str(self.program.datum(kind))
            return f"{kind}({({'nan': 'NAN', 'inf': 'INFINITY', '-inf': '-INFINITY'}).get(text, text)})"
        return self.pick(["true", "false"]) if kind == "bool" else self.assemble(kind, self.constant)

    def assemble(self, kind, part):
        if kind == "nil":
            return "nil"
        if isinstance(kind, Union):
            text = part(kind[0])
            for member in kind[1:]:
                text = f"({part('bool')} ? {part(member)} : {text})"
            return text
        if isinstance(kind, tuple):
            return f"[{', '.join(map(part, kind))}]"
        return f"{kind}.new({', '.join(map(part, self.program.records[kind].values()))})"

    def convert(self, text, given, kind):
        """A value of type `kind` that depends on `text`, whose type is `given`."""
        if given == kind:
            return text
        if kind not in SCALARS:
            return self.assemble(kind, lambda part: self.convert(text, given, part))
        if given == "nil":
            return self.convert(f"({text}).nil?", "bool", kind)
        if isinstance(given, Union):
            if sorted(given) == ["Bus", "Car"]:
                return self.convert(f"({text}).weight", "f64", kind)
            held, member = self.program.name("u"), self.pick(given)
            test = f"{held}.nil?" if member == "nil" else f"{held}.is_a?({member})"
            return f"begin {held} = {text}; {test} ? {self.convert(held, member, kind)} : {self.constant(kind)} end"
        if isinstance(given, tuple):
            place = self.pick(range(len(given)))
            return self.convert(f"({text})[{place}]", given[place], kind)
        if given in self.program.records:
            field, held = self.pick([*self.program.records[given].items(), ("weight", "f64")])
            return self.convert(f"({text}).{field}", held, kind)
        if kind == "bool":
            return self.pick([f"({text} > {self.pick([0, 1, 3])})", f"(i64({text}) % 3 != 1)"])
        return f"{kind}({text})"

    def leaf(self, kind):
        if self.gathered and self.chance(0.12):
            return self.read(self.pick(list(self.gathered)), kind)
        if not self.leaves or self.chance(0.15):
            return self.constant(kind)
        return self.convert(*self.pick(self.leaves), kind)

    def read(self, name, kind):
        array = self.program.arrays[name]
        if (name, array.type) in self.leaves and (not array.shape or self.chance(0.7)):
            return self.convert(name, array.type, kind)
        places = [f"{self.leaf('i64')} % size({name}, {axis})" for axis in range(len(array.shape))]
        text = self.convert(f"{name}[{', '.join(places)}]", array.type, kind)
        return text if is_filled(array.shape) else f"(size({name}) > 0 ? {text} : {self.constant(kind)})"

    def value(self, kind, depth=1):
        if depth <= 0 or self.chance(0.15):
            return self.leaf(kind)
        if kind not in SCALARS and self.chance(0.7):
            return self.assemble(kind, lambda part: self.value(part, depth - 1))
        return self.mix(kind, self.value(kind, depth - 1), depth - 1)

    def corner(self, kind):
        """A number, of any type, by one of the ways that are easily got wrong."""
        ways = [self.range_at_a_limit, self.retyped_local, self.half_of_a_choice, self.half_near_a_tie]
        way = self.pick([*ways, self.signed_zero] if kind in FLOATS else ways)
        self.program.covered.add(way.__name__)
        return way()

    def range_at_a_limit(self):
        limit, k, t = self.pick(LIMITS), self.program.name("k"), self.program.name("t")
        kind = "u64" if limit == 2**64 else "i64"
        few = f"{kind}({self.pick([self.leaf('i64'), '2'])} % 3)"
        first, last = (limit, f"({limit} + {few})") if limit < 0 else (f"({limit - 1} - {few})", limit - 1)
        if self.chance(0.3) and limit > 0:
            loop = f"for {k} in 0..{last} do {t} += 1; break if {k} >= {self.leaf('i64')} % 7 end"
        else:
            loop = f"for {k} in {first}{self.pick(['..', '...'])}{last} do {t} += 1 + {k} % 5 end"
        return f"begin {t} = 0; {loop}; {t} end"

    def retyped_local(self):
        before, inside = (self.pick([name for name in NUMBERS if name != "u64"]) for _ in range(2))
        k, t = self.program.name("k"), self.program.name("t")
        start = self.pick([self.leaf(before), "0", "0.5"])
        bounds = self.pick(["0..2", f"0..({self.leaf('i64')} % 3)", f"0...({self.leaf('i64')} % 3)"])
        return f"begin {t} = {start}; for {k} in {bounds} do {t} = {self.leaf(inside)} end; {t} / 4 end"

    def half_of_a_choice(self):
        test = self.leaf("bool")
        choices = [f"-({test} ? 1.0 : -1.0)", f"1 - 2 * i64({test})", f"({test} ? -0.5 : 0.5) * 2"]
        choices += [f"copysign(f64(1.5), {self.leaf('f64')})", f"({test} ? 1 : -1) * {self.leaf('f64')}"]
        return f"{self.pick([*HALVES, 'f32'])}({self.pick(choices)})"

    def half_near_a_tie(self):
        shift = self.pick([3, 30, 54])
        tie = (257 + 2 * self.program.random.randrange(100)) << shift
        half = f"{self.pick(HALVES)}({self.pick([1, -1]) * tie} + {self.leaf('i64')} % 3 - 1)"
        return f"(i64({half}) >> {shift})"

    def signed_zero(self):
        return f"({self.leaf('bool')} ? -0.0 : {self.pick(['0.0', '-0.0', '1.0'])})"

    def mix(self, kind, a, depth=0):
        """Combines `a` with further values of its type."""
        b = self.value(kind, depth)
        if self.chance(0.12) or kind not in SCALARS:
            return f"({self.value('bool', depth)} ? {a} : {b})"
        if kind in NUMBERS and self.chance(0.2):
            return f"{kind}({a} + {kind}({self.corner(kind)}))"
        if kind == "bool" and self.chance(0.15):
            integer, real = self.leaf(self.pick(INTEGERS)), self.pick([self.leaf(self.pick(FLOATS)), "16777216.5"])
            return f"({a} ^ ({integer} {self.pick(['==', '!=', '<', '<=', '>', '>='])} {real}))"
        if kind == "bool":
            other = self.program.type()
            signs = ["==", "!=", "<", "<=", ">", ">="] if other in NUMBERS else ["==", "!="]
            test = self.pick([b, f"({self.leaf(other)} {self.pick(signs)} {self.leaf(other)})"])
            return f"({a} {self.pick(['&&', '||', '^', '^', '==', '!='])} {self.pick(['', '!'])}{test})"
        c, k, t = self.leaf(kind), self.program.name("k"), self.program.name("t")
        forms = [f"({a} {sign} {b})" for sign in "++-*"]
        forms += [f"min({a}, {b})", f"max({a}, {b})", f"({a}).clamp({b}, {c})", f"(({a}).abs - {b})"]
        forms += [f"[{a}, {b}, {c}][{self.leaf('i64')} % 3]", f"({a} * 3 + 1)"]
        forms += [f"begin {t} = {a}; for {k} in 0...({self.leaf('i64')} % 4) do {t} = {kind}({t} + {b}) end; {t} end"]
        if kind in FLOATS:
            rounded = self.pick(["floor", "ceil", "trunc", "round", "rint", "abs.sqrt"])
            forms += [f"({a} / {b})", f"({a} % {b})", f"fma({a}, {b}, {c})", f"(({a}).{rounded} + {b})"]
            forms += [f"div({a}, {b})", f"({a} * {self.signed_zero()})"]
        else:
            forms += [f"({a} {sign} {b})" for sign in "&|^"] + [f"({a} {sign} ({b} | 1))" for sign in "/%"]
            forms += [f"({a} {self.pick(['<<', '>>'])} (i32({b}) % 70 - 2))", f"({a} {self.pick('/%')} 7)"]
            forms += [f"(~{a} + {kind}(({b}).{self.pick(['popcount', 'bit_length'])}))"]
        other = self.pick(UNSIGNED + FLOATS if kind == "u64" else [name for name in NUMBERS if name != "u64"])
        if self.chance(0.15):
            return f"{kind}({a} {self.pick('+-*')} {self.leaf(other)})"
        return self.pick(forms) if kind in WIDE else f"{kind}({self.pick(forms)})"


class Program:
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
        shape = self.shape()
        self.source(shape)
        if self.chance(0.5):
            self.source(self.pick([shape, shape, shape[1:], tuple(self.pick([axis, ONE]) for axis in shape)]))
        for _ in range(self.pick([2, 3, 3, 4])):
            self.step(depth=0)
        outputs = [name for name in self.arrays if name not in self.used or self.chance(0.15)]
        head = {"float": self.pick(["f32", "f64"]), "types": self.records, "params": self.params, "inputs": self.inputs}
        lines = [f"{key}: {json.dumps(value)}" for key, value in head.items()]
        lines += ["functions: |", FUNCTIONS + "steps:", *listing(self.steps, "  ")]
        self.text = "\n".join([*lines, f"outputs: {json.dumps(outputs or list(self.arrays)[-1:])}", ""])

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

    def source(self, shape):
        kind, sizes = self.type(), [axis.size for axis in shape]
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
        return blocks.mix(kind, text, self.pick([0, 0, 1])) if self.chance(0.7) else text

    def subject(self, ranked=False):
        names = [name for name, array in self.arrays.items() if array.shape or not ranked]
        if not names:
            return self.map(self.subject(), shape=(self.axis(self.pick([0, 1, 5, 37])),))
        return names[-1] if self.chance(0.6) else self.pick(names)

    def result_type(self, name):
        return self.arrays[name].type if self.chance(0.4) else self.type()

    def step(self, depth):
        verbs = [*VERBS, "map", "stencil", "stencil", "reduce"] + ["loop", "loop", "branch"] * (depth < 2)
        if not depth and self.chance(0.05):
            return self.guarded_fault(self.subject(ranked=True))
        verb = self.pick(verbs)
        name = self.subject(ranked=verb in ("stencil", "scan", "sort") or verb == "reduce" and self.chance(0.9))
        if verb in ("loop", "branch"):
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
        blocks.leaves += [(read, given) for read in [*reads[1:] * 3, name]]
        text = blocks.mix(kind, blocks.convert(reads[0], given, kind), 1)
        values = {"result": blocks.constant(kind), "pad": blocks.constant(given)}
        border = [{border: values[border]} if border in values else border for border in borders]
        keys["border"] = border if len(border) > 1 else border[0]
        self.covered |= {f"border {border}" for border in borders}
        self.used.add(name)
        return self.emit({"stencil": text, "over": name} | keys | self.widened(kind), kind, shape, into)

    def fold(self, verb, name, blocks, may_be_empty):
        """A step whose result does not depend on how its fold is bracketed, and the type of that result."""
        ops = ["sum", "sum", "product", "min", "max", "any", "all", "bit_and", "bit_or", "bit_xor", "add"]
        ops += ["mean"] * (verb != "scan") + ["first", "last", "compose"] * (verb != "scatter")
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

    def scan(self, name):
        shape = self.arrays[name].shape
        keys, blocks = self.domain(shape)
        keys |= {"axis": self.random.randrange(-1, len(shape)), "exclusive": self.chance(0.4)}
        step, kind = self.fold("scan", name, blocks, keys["exclusive"])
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
        return self.emit(step | keys | self.widened(kind), kind, shape)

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
