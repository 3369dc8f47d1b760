"""Generated programs in which most arrays hold complex numbers; see generator.py.

`python3 random_complex.py SEED` prints one.
"""

import sys

from generator import Program
from random_blocks import COMPLEX, SCALARS, Union


class ComplexProgram(Program):
    def draw(self):
        kind = self.pick(list(COMPLEX))
        self.params["q"] = {"type": kind, "value": self.datum(kind, finite=True), "const": self.chance(0.3)}
        self.scalars.append(("q", kind))
        self.records["Bus"]["wave"] = self.pick(list(COMPLEX))
        super().draw()

    def type(self):
        kind = self.pick(list(COMPLEX))
        others = [(kind, self.pick(SCALARS)), Union([kind, "nil"]), Union([kind, "Car"]), "Bus", super().type()]
        return kind if self.chance(0.7) else self.pick(others)

    def datum(self, kind, finite=False):
        if kind in list(COMPLEX):
            return [self.datum(COMPLEX[kind], finite) for _ in range(2)]
        return super().datum(kind, finite)

    def whole_parts(self, text, kind):
        """A number with small whole parts, whose sums and products are exact."""
        part, held = COMPLEX[kind], self.name("t")
        return f"begin {held} = {text}; complex({part}(i64({held}.real) % 5 - 2), {part}(i64({held}.imag) % 3)) end"

    def fold(self, verb, name, blocks, may_be_empty, has_mean=True):
        if self.chance(0.3):
            return super().fold(verb, name, blocks, may_be_empty, has_mean)
        kind, op = self.pick(list(COMPLEX)), self.pick(["sum", "sum", "product", "add"] + ["mean"] * has_mean)
        text = self.whole_parts(self.block(blocks, name, kind), kind)
        step = {verb: text, "op": op} | ({"init": "3 - 2i"} if op == "add" or op == "sum" and self.chance(0.3) else {})
        if op == "product":  # Of units. The sign of a zero depends on the order, until `init` leaves no part zero.
            step |= {verb: f"{kind}({text}.real > 0 ? 1i : -1)", "init": "3 - 2i"}
        self.covered.add(f"complex {op}")
        return step, kind

    def contraction(self, name):
        rows, columns, terms = (self.axis(self.pick(sizes)) for sizes in ([17, 64, 70], [33, 65], [0, 37, 70]))
        kind, reads = self.pick(list(COMPLEX)), []
        for side in (rows, "i"), (columns, "j"):
            axes = self.random.sample([side, (terms, "k")], 2)
            shape = [axis for axis, _ in axes]
            keys, blocks = self.domain(shape)
            small = self.whole_parts(f"{self.block(blocks, name, kind)} + {kind}(complex(at0 * at1, at1))", kind)
            matrix = self.emit({"map": small, "keep": not self.counters and self.chance(0.5)} | keys, kind, shape)
            self.used.add(matrix)
            reads.append(f"{matrix}[{', '.join(index for _, index in axes)}]{self.pick(['', '', '.conj'])}")
        block = f"{reads[0]} * {reads[1]}{self.pick(['', '', '', '.real', ' * 2i', ' * k'])}"
        axes = self.random.sample([(rows, "i"), (columns, "j"), (terms, "k")], 3)
        index = [index for _, index in axes]
        step = {"reduce": block, "init": "3 + 1i", "shape": [axis.text for axis, _ in axes], "index": index}
        step |= {"axis": index.index("k")} | ({"where": self.pick(["j <= i", "k < i"])} if self.chance(0.25) else {})
        self.covered.add("complex contraction")
        return self.emit(step, kind, [axis for axis, index in axes if index != "k"])


if __name__ == "__main__":
    print(ComplexProgram(int(sys.argv[1])).text, end="")
