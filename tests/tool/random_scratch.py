"""Random blocks that write, copy, swap and pass scratch arrays, each as Ruby and as Python with the same meaning."""

import random

ARRAYS = ["a", "b", "c"]
NUMBERS = ["x", "y"]
MODULUS = 1009
ROWS = 3

FUNCTIONS = """
def bumped(t, k)
  t[k] += 1
  t
end
def peek(t, k)
  t[k] = 7
  t[0] + t[t.size - 1]
end
"""


def bumped(t, k):
    return [*t[:k], t[k] + 1, *t[k + 1 :]]


def peek(t, k):
    t = [*t[:k], 7, *t[k + 1 :]]
    return t[0] + t[-1]


class Block:
    """With `fixed`, every subscript is a constant once the loops are written out."""

    def __init__(self, seed, length, fixed=False):
        self.random, self.length, self.fixed = random.Random(seed), length, fixed
        self.ruby, self.python, self.counters, self.loops = [], [], [], 0
        for fill, name in enumerate(ARRAYS):
            self.say(f"{name} = Array.new(n, {fill})", f"{name} = [{fill}] * n")
        self.say(f"g = Array.new({ROWS}, Array.new(n, 5))", f"g = [[5] * n for _ in range({ROWS})]")
        self.say("x, y = i, 3 * i + 1")
        for _ in range(6):
            self.statement(0)
        self.say("total = x + y")
        self.say("for k in 0...n", "for k in range(n):")
        self.say("total = (31 * total + a[k] + 3 * b[k] + 7 * c[k] + g[0][k] + 5 * g[2][k]) % 1000003", depth=1)
        self.ruby += ["end", "total"]

    def say(self, ruby, python=None, depth=0):
        self.ruby.append("  " * depth + ruby)
        self.python.append("  " * depth + (python or ruby))

    def pick(self, options):
        return self.random.choice(options)

    def subscript(self, size="n", length=None):
        if self.random.random() < 0.25:
            return str(self.random.randrange(length or self.length))
        terms = self.counters + ([] if self.fixed else [*NUMBERS, "i"])
        return f"({self.pick(terms or ['1'])} * {self.random.randrange(1, 5)} + {self.random.randrange(9)}) % {size}"

    def row(self):
        return f"g[{self.subscript(ROWS, ROWS)}]"

    def element(self):
        return f"{self.row() if self.random.random() < 0.2 else self.pick(ARRAYS)}[{self.subscript()}]"

    def number(self):
        called = f"peek({self.pick(ARRAYS)}, {self.subscript()})"
        terms = [self.pick([self.element(), self.element(), *NUMBERS, called]) for _ in range(2)]
        return f"({terms[0]} * {self.random.randrange(1, 4)} + {terms[1]} + 1) % {MODULUS}"

    def condition(self):
        return f"{self.number()} % {self.pick([2, 3])} == 0"

    def simple(self):
        one, other = self.random.sample(ARRAYS, 2)
        condition, row, at, fill = self.condition(), self.row(), self.subscript(), self.random.randrange(9)
        whole = self.pick(["sum", "min", "max"])
        best = self.pick(["min", "max"])
        return self.pick(
            [
                *[(f"{self.element()} = {self.number()}",)] * 6,
                (f"{self.pick(NUMBERS)} = {self.number()}",),
                (f"{one} = {other}", f"{one} = {other}[:]"),
                (f"{one}, {other} = {other}, {one}",),
                (f"{one} = Array.new(n, {fill})", f"{one} = [{fill}] * n"),
                (f"{one} = {condition} ? {one} : {other}", f"{one} = {one} if {condition} else {other}[:]"),
                (f"{self.pick(ARRAYS)} = bumped({other}, {at})",),
                (f"{one} = {row}", f"{one} = {row}[:]"),
                (f"{row} = {one}", f"{row} = {one}[:]"),
                (f"x = {one}.{whole} % {MODULUS}", f"x = {whole}({one}) % {MODULUS}"),
                (f"y = {one}.arg{best}", f"y = {one}.index({best}({one}))"),
                (f"{one} = {other}.sort", f"{one} = sorted({other})"),
            ]
        )

    def nested(self, ruby, python, depth):
        self.say(ruby, python, depth)
        for _ in range(self.random.randrange(1, 4)):
            self.statement(depth + 1)

    def loop(self, depth):
        counter, count = f"k{self.loops}", self.random.randrange(2, 5)
        self.loops += 1
        last = str(count) if self.fixed else f"{count} + i % 2"
        ruby, python = self.pick(
            [
                (f"0...{last}", f"range({last})"),
                (f"({last}).downto(1)", f"range({last}, 0, -1)"),
                (f"(1..{last}).step(2)", f"range(1, {last} + 1, 2)"),
            ]
        )
        self.counters.append(counter)
        self.nested(f"for {counter} in {ruby}", f"for {counter} in {python}:", depth)
        self.counters.pop()

    def statement(self, depth):
        kind = self.random.random() if depth < 3 else 1
        if kind < 0.2:
            self.loop(depth)
        elif kind < 0.35:
            condition = self.condition()
            self.nested(f"if {condition}", f"if {condition}:", depth)
            if self.random.random() < 0.5:
                self.nested("else", "else:", depth)
        elif kind < 0.42 and self.counters:
            condition, (ruby, python) = self.condition(), self.pick([("break", "break"), ("next", "continue")])
            self.say(f"{ruby} if {condition}", f"if {condition}: {python}", depth)
            return
        else:
            self.say(*self.simple(), depth=depth)
            return
        self.ruby.append("  " * depth + "end")

    def model(self, position):
        names = {"i": position, "n": self.length, "bumped": bumped, "peek": peek}
        exec("\n".join(self.python), names)
        return names["total"]


class BlockInStep(Block):
    """Its loops and subscripts are the same at every position, so that a CPU can run many in lockstep."""

    def __init__(self, seed, length):
        self.varies = False
        super().__init__(seed, length, fixed=True)

    def simple(self):
        if self.varies:
            return (f"{self.pick([self.element(), *NUMBERS])} = {self.element()} + {self.pick(NUMBERS)} % 7",)
        while True:
            statement = super().simple()
            if "sort" not in statement[0] and "?" not in statement[0]:
                return statement

    def statement(self, depth):
        kind, varied = self.random.random() if depth < 3 else 1, self.varies
        if kind < 0.25 and not varied:
            counter = f"k{self.loops}"
            self.loops += 1
            self.counters.append(counter)
            self.nested(f"for {counter} in 0...n / 4", f"for {counter} in range(n // 4):", depth)
            self.counters.pop()
        elif kind < 0.45:
            tested = self.pick([self.element(), "x", *self.counters])
            self.varies = varied or tested not in self.counters
            self.nested(f"if {tested} % 2 == 0", f"if {tested} % 2 == 0:", depth)
            self.varies = varied
        else:
            self.say(*self.simple(), depth=depth)
            return
        self.ruby.append("  " * depth + "end")
