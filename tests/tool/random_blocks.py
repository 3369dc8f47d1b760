"""The types and the blocks of generated programs; see generator.py. A type is a name, a tuple of types or a Union."""

from typing import NamedTuple

SIGNED, UNSIGNED = ["i8", "i16", "i32", "i64"], ["u8", "u16", "u32", "u64"]
INTEGERS, FLOATS = SIGNED + UNSIGNED, ["f16", "bf16", "f32", "f64"]
NUMBERS = INTEGERS + FLOATS
SCALARS = ["bool", *NUMBERS]
WIDE = ["i32", "i64", "u32", "u64", "f32", "f64"]  # Arithmetic keeps these types.
HALVES = ["f16", "bf16"]
COMPLEX = {"c64": "f32", "c128": "f64"}  # With their parts. Only random_complex.py draws these.
MOST_ELEMENTS = 5000
LIMITS = [-(2**63), 2**31, 2**32, 2**63, 2**64]  # Ranges begin and end around these.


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


def is_known(shape):
    return all(axis.size is not None for axis in shape)


def own_axes(name, sizes):
    """The shape of an array that shares no size with another."""
    return tuple(Axis(f"size({name}, {place})", size) for place, size in enumerate(sizes))


def broadcasts(shape, domain):
    pairs = zip(reversed(shape), reversed(domain), strict=False)
    return len(shape) <= len(domain) and all(axis in (other, ONE) for axis, other in pairs)


class Blocks:
    """Writes expressions of a wanted type over the names that a step can read."""

    def __init__(self, program, domain=(), index=(), hidden=()):
        self.program, self.pick, self.chance = program, program.pick, program.chance
        self.domain = tuple(domain)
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
        if kind in COMPLEX:
            return f"complex({part(COMPLEX[kind])}, {part(COMPLEX[kind])})"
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
        if given in COMPLEX:
            return self.convert(f"({text}).{self.pick(['real', 'imag', 'abs', 'abs2'])}", COMPLEX[given], kind)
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
        if self.domain and self.chance(0.25) and (view := self.program.view_for(name, self.domain)):
            return self.convert(self.passed(view), array.type, kind)
        if (name, array.type) in self.leaves and (not array.shape or self.chance(0.7)):
            return self.convert(self.passed(name) if array.shape else name, array.type, kind)
        places = [f"{self.leaf('i64')} % size({name}, {axis})" for axis in range(len(array.shape))]
        text = self.convert(f"{name}[{', '.join(places)}]", array.type, kind)
        return text if is_filled(array.shape) else f"(size({name}) > 0 ? {text} : {self.constant(kind)})"

    def passed(self, array):
        """The current element of an array or a view, perhaps through a function that takes it by reference."""
        return self.program.by_reference(array, "u") if self.chance(0.1) else array

    def constant_loop(self, kind, *values):
        """Walks a tuple, with a guard or an inner loop."""
        i, j, t = (self.program.name(letter) for letter in "ijt")
        count = len(values)
        step = f"{t}[{i}] = {kind}({t}[{i}] - {t}[({j} + 1) % {count}] * 2)"
        guard = f"{self.pick(['next', 'break'])} if {self.pick([f'{i} == 1', self.leaf('bool')])}"
        body = self.pick([f"for {j} in 0..{i} do {step} end", f"{j} = {i}; {guard}; {step}"])
        self.program.covered.add("constant_loop")
        return f"begin {t} = [{', '.join(values)}]; for {i} in 0...{count} do {body} end; {t}[{self.pick([0, 2])}] end"

    def by_a_param(self, kind, a):
        divisor = f"({kind}(p) + 0.75)" if kind in FLOATS else f"({kind}(p) | 1)"
        self.program.covered.add("by_a_param")
        return f"{kind}({self.pick([f'{a} / {divisor}', f'{a} % {divisor}', f'remainder({a}, {divisor})'])})"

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

    def mix_complex(self, kind, a, b):
        """Only by what needs no math library, whose last bits differ."""
        real, k, t = self.leaf(self.pick([COMPLEX[kind], "i32", "f16"])), self.program.name("k"), self.program.name("t")
        forms = [f"({a} {sign} {other})" for sign in "+-*/" for other in (b, b, real)]
        forms += [f"({a}.conj * 2i - {b})", f"(sqrt({a}) + {b})", f"({a} ** ({self.leaf('i64')} % 7 - 2))"]
        forms += [f"({self.leaf('bool')} ? {a} : {real})", f"({a} == {b} || {a}.nan? ? 1i : {a} ** 2)"]
        forms += [f"{kind}({a} * {self.leaf(self.pick(list(COMPLEX)))})", f"[{a}, {b}, 1][{self.leaf('i64')} % 3]"]
        forms += [f"begin {t} = {a}; for {k} in 0...({self.leaf('i64')} % 4) do {t} = {t} * 1i + {b} end; {t} end"]
        return self.pick(forms)

    def mix(self, kind, a, depth=0):
        """Combines `a` with further values of its type."""
        b = self.value(kind, depth)
        if kind in list(COMPLEX):
            return self.mix_complex(kind, a, b)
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
        if self.chance(0.06):
            return self.constant_loop(kind, a, b, c)
        if self.chance(0.06):
            return self.by_a_param(kind, a)
        other = self.pick(UNSIGNED + FLOATS if kind == "u64" else [name for name in NUMBERS if name != "u64"])
        if self.chance(0.15):
            return f"{kind}({a} {self.pick('+-*')} {self.leaf(other)})"
        return self.pick(forms) if kind in WIDE else f"{kind}({self.pick(forms)})"
