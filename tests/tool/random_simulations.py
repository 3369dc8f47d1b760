"""Generated simulations: loops of stencils with what people put around them, and chains of stencils; see generator.py.

Their cells have any type and their blocks any operation, but most keep to what can run in trips.
`python3 random_simulations.py SEED` prints one.
"""

import math
import sys

from generator import BORDERS, Program
from random_blocks import INTEGERS, NUMBERS, Array, Axis, Blocks, own_axes

MOST_CELLS = 12000
SIZES = {1: [1, 3, 67, 1031, 4099], 2: [1, 2, 5, 13, 33, 64, 67, 132, 257], 3: [1, 2, 5, 9, 13, 16, 35, 70]}
LONGEST_LOOP = 11


class Simulation(Program):
    def draw(self):
        self.fields = []  # the arrays that steps replace, and so only read nearby
        self.grid = self.grid_shape()
        self.is_periodic = [self.chance(0.15) for _ in self.grid]
        self.radius = self.pick([1, 1, 1, 2, 2, 3, 4])
        self.wavelet = self.new_source((Axis(str(LONGEST_LOOP), LONGEST_LOOP),), "f32")
        self.listed = self.new_source((self.axis(self.pick([1, 5, 40])),), "i32")
        if self.chance(0.4):
            self.new_source(self.pick([self.grid, self.grid, self.grid[-1:]]), self.pick(NUMBERS))
        kind = self.pick(["f32", "f32", "f64", self.pick(INTEGERS), self.type()])
        self.fields = [self.new_source(self.grid, kind) for _ in range(self.pick([1, 2]))]
        self.used |= set(self.arrays) - set(self.fields)
        if self.chance(0.7):
            self.time_loop()
        else:
            self.chain()

    def grid_shape(self):
        while True:
            rank = self.pick([1, 2, 2, 2, 3, 3, 3])
            sizes = self.random.choices(SIZES[rank], k=rank)
            if math.prod(sizes) <= MOST_CELLS:
                return tuple(map(self.axis, sizes))

    def new_source(self, shape, kind):
        self.source(shape, kind)
        return list(self.arrays)[-1]

    def domain(self, shape, hidden=()):
        keys, blocks = super().domain(shape, hidden)
        if self.chance(0.95):
            blocks.gathered = {name: array for name, array in blocks.gathered.items() if name not in self.fields}
        return keys, blocks

    def block(self, blocks, name, kind):
        given = self.arrays[name].type
        if (name, given) not in blocks.leaves:
            return super().block(blocks, name, kind)
        self.used.add(name)
        return blocks.mix(kind, blocks.convert(name, given, kind))

    # --- Steps over the whole grid

    def neighbourhood(self, rank):
        reach = [self.pick([self.radius] * 4 + [0]) for _ in range(rank)]
        if self.chance(0.5):
            return [[self.random.randint(-most, most) for most in reach] for _ in range(4)]
        sides = self.pick([(-1, 1), (-1, 1), (-1,), (1,)])
        return [[side * reach[axis] * (a == axis) for a in range(rank)] for axis in range(rank) for side in sides]

    def blend(self, blocks, reads, kind):
        """A value of type `kind` that depends on each read, which is a text and its type."""
        if kind in NUMBERS:
            terms = [f"{weight} * {blocks.convert(*read, kind)}" for weight, read in enumerate(reads, 1)]
            text = f"{kind}(({' + '.join(terms)}) / {len(terms) ** 2 // 2 + 1})"
        else:
            digest = " + ".join(blocks.convert(*read, "u8") for read in reads)
            text = f"(({digest}).odd? ? {blocks.convert(*reads[0], kind)} : {blocks.convert(*reads[-1], kind)})"
        return blocks.mix(kind, text) if self.chance(0.4) else text

    def with_source(self, blocks, index, text, kind):
        if not self.counters or self.chance(0.6):
            return text
        at = " && ".join(
            f"{name} == {self.pick([0, 1, 4, f'{axis.text} / 2'])}"
            for name, axis in zip(index, blocks.domain, strict=True)
        )
        self.covered.add("source")
        return f"({at} ? {blocks.convert(f'{self.wavelet}[{self.counters[0]}]', 'f32', kind)} : {text})"

    def borders(self, blocks, kind, allowed, rank):
        values = {"result": blocks.constant(kind), "pad": blocks.constant(kind)}
        others = [border for border in allowed if border != "wrap"]
        names = ["wrap" if self.is_periodic[axis] else self.pick(others) for axis in range(rank)]
        self.covered |= {f"border {name}" for name in names}
        return [{name: values[name]} if name in values else name for name in names]

    def by_offsets(self, name, into):
        kind, shape = self.arrays[name]
        alike = [other for other in self.fields if other != name and self.arrays[other] == self.arrays[name]]
        over = [name, *alike[: self.pick([0, 1, 1])]]
        keys, blocks = self.domain(shape, hidden=over)
        keys.pop("shape")
        reads = [(f"{self.pick(over)}[{', '.join(map(str, cell))}]", kind) for cell in self.neighbourhood(len(shape))]
        text = self.with_source(blocks, keys["index"], self.blend(blocks, [(name, kind), *reads], kind), kind)
        keys["border"] = self.borders(blocks, kind, BORDERS if len(over) == 1 else BORDERS[2:], len(shape))
        self.used |= set(over)
        step = {"stencil": text, "over": over if len(over) > 1 else name} | keys
        if len(over) == 1 or into != name or self.widened(kind) or self.chance(0.4):
            return self.emit(step | self.widened(kind), kind, shape, into)
        self.steps.append(step | {"stencil": [text, name], "into": over})
        self.covered.add("leapfrog")
        return self.bind(name, kind, shape)

    def by_indices(self, name, into):
        kind, shape = self.arrays[name]
        keys, blocks = self.domain(shape)

        def subscript(axis, step):
            moved, size = f"at{axis} + {step}", shape[axis].text
            inside = f"max({moved}, 0)" if step < 0 else f"min({moved}, {size} - 1)"
            return f"at{axis}" if not step else f"({moved}) % {size}" if self.is_periodic[axis] else inside

        cells = [", ".join(subscript(*move) for move in enumerate(cell)) for cell in self.neighbourhood(len(shape))]
        text = self.blend(blocks, [(f"{name}[{cell}]", kind) for cell in cells], kind)
        self.used.add(name)
        self.covered.add("by indices")
        step = {"map": self.with_source(blocks, keys["index"], text, kind)}
        return self.emit(step | keys | self.widened(kind), kind, shape, into)

    def interior(self, name):
        """A block of slices, the part of the array that it stands for, and the sizes of that."""
        kind, shape = self.arrays[name]
        cells = [[0] * len(shape), *self.neighbourhood(len(shape))]
        ends = [(min(steps), max(steps)) for steps in zip(*cells, strict=True)]

        def view(cell):
            cuts = (f"{step - low or ''}:{step - high or ''}" for step, (low, high) in zip(cell, ends, strict=True))
            return f"{name}[{', '.join(cuts)}]"

        self.used.add(name)
        views = "; ".join(f"e{number} = {view(cell)}" for number, cell in enumerate(cells))
        text = self.blend(Blocks(self), [(f"e{number}", kind) for number in range(len(cells))], kind)
        sizes = [max(axis.size - high + low, 0) for axis, (low, high) in zip(shape, ends, strict=True)]
        return f"{views}; {text}", view(cells[0]), sizes

    def by_slices(self, name):
        text, part, _ = self.interior(name)
        self.steps.append({"map": text, "into": part})
        self.covered.add("by slices")
        return self.bind(name, *self.arrays[name])

    def advance(self, name, into):
        if into == name and self.chance(0.2):
            return self.by_slices(name)
        return self.pick([self.by_offsets] * 4 + [self.by_indices])(name, into)

    # --- Points, rows and faces

    def thin_part(self):
        thin = self.random.randrange(len(self.grid))
        subscripts = []
        for place, axis in enumerate(self.grid):
            cuts = ["0", "0", f"{axis.text} - 1", f"{axis.text} / 2", ":1", "-1:", f"{self.counters[0]} % {axis.text}"]
            subscripts.append(self.pick(cuts if place == thin or self.chance(0.3) else [":", ":", "1:-1"]))
        return subscripts

    def set_edge(self, name):
        kind, part = self.arrays[name].type, self.thin_part()
        beside = list(part)
        for place, axis in enumerate(self.grid):
            inward = {"0": "1", f"{axis.text} - 1": f"{axis.text} - 2", ":1": "1:2", "-1:": "-2:-1"}
            beside[place] = inward.get(part[place], part[place]) if axis.size > 1 else part[place]
        blocks, read = Blocks(self), f"{name}[{', '.join(beside)}]"
        blocks.gathered = {}
        text = self.pick([read, read, blocks.mix(kind, read), blocks.constant(kind), blocks.leaf(kind)])
        self.steps.append({"map": text, "into": f"{name}[{', '.join(part)}]"})
        self.covered.add("edge")

    def cells(self, blocks, shape):
        """Mostly the same ones in each pass."""
        if self.chance(0.2):
            return super().cells(blocks, shape)
        places = [f"(({self.listed} * {place + 2}) % {axis.text})" for place, axis in enumerate(shape)]
        return {"at": places if len(places) > 1 else places[0]}, f"({' * 7 + '.join(places)})"

    def inject(self, name):
        self.scatter_onto(name, self.listed)

    def observe(self, name):
        """Gives the name of a cell, a row, listed cells or a fold."""
        kind = self.arrays[name].type
        way = self.pick(["seen part", "seen cells", "seen fold"])
        self.covered.add(way)
        if way == "seen fold":
            return self.measure(name)
        if way == "seen part":
            step = {"map": f"{name}[{', '.join(self.thin_part())}]"}
        else:
            at = (f"({self.listed} * {2 * place + 1}) % {axis.text}" for place, axis in enumerate(self.grid))
            step = {"map": f"{name}[{', '.join(at)}]"}
        into = self.name("o")
        self.steps.append(step | self.widened(kind) | {"into": into})
        return into

    def measure(self, name):
        keys, blocks = self.domain(self.arrays[name].shape)
        step, kind = self.fold("reduce", name, blocks, True)
        return self.emit(step | keys, kind, ())

    # --- Wholes

    def one_pass(self, loop, clock):
        first = self.fields[0]
        if self.chance(0.3):
            fresh = self.advance(first, None)
            self.fields.append(fresh)
            change = self.measure(fresh)
            self.emit({"map": fresh}, *self.arrays[first], first)
            self.fields.remove(fresh)
            del self.arrays[fresh]
            # The counter makes it likely to hold in a pass that is neither the first nor the last.
            digest = Blocks(self).convert(change, self.arrays.pop(change).type, "u8")
            loop["until"] = f"({digest} + {loop['counter']}) % 7 == 0"
        else:
            self.advance(first, first)
        for _ in range(self.pick([0, 1, 1, 2, 3])):
            name = self.pick(self.fields)
            action = self.pick(["advance", "set_edge", "set_edge", "update", "inject", "observe", "observe", "tick"])
            if action == "advance":
                self.advance(name, name)
            elif action == "tick":
                self.emit({"map": f"f32({clock} + 0.1)"}, "f32", (), clock)
                self.covered.add("clock")
            elif action == "observe":
                seen = self.observe(name)
                loop.setdefault("collect", {})[self.name("h")] = seen
                if self.chance(0.9):  # or else later steps may depend on a fold
                    self.arrays.pop(seen, None)
            else:
                getattr(self, action)(name)

    def time_loop(self):
        clock = self.emit({"map": "f32(0.5)"}, "f32", ())
        counter = self.name("r")
        loop = {"repeat": self.pick([1, 2, 5, 7, 8, LONGEST_LOOP]), "counter": counter}
        known, outer, self.steps = list(self.arrays), self.steps, []
        self.counters.append(counter)
        self.one_pass(loop, clock)
        self.counters.pop()
        self.steps = [*outer, loop | {"steps": self.steps}]
        self.arrays = {name: self.arrays[name] for name in known}
        self.arrays |= dict.fromkeys([counter, *loop.get("collect", [])], Array("i64", ()))
        self.used -= {self.fields[0]}
        self.covered |= set(loop)

    def shrink(self, name):
        text, _, sizes = self.interior(name)
        kind, into = self.arrays[name].type, self.name("v")
        self.covered.add("shrinking")
        return self.emit({"map": text} | self.widened(kind), kind, own_axes(into, sizes), into)

    def subsample(self, name):
        kind, shape = self.arrays[name]
        into = self.name("v")
        self.used.add(name)
        self.covered.add("subsampling")
        step = {"map": f"{name}[{', '.join('::2' for _ in shape)}]"}
        return self.emit(step, kind, own_axes(into, [(axis.size + 1) // 2 for axis in shape]), into)

    def chain(self):
        latest = self.fields[0]
        for _ in range(self.pick([2, 2, 3, 4])):
            if self.chance(0.25):
                latest = self.pick([self.shrink, self.shrink, self.subsample])(latest)
            else:
                latest = self.advance(latest, self.pick([None, latest]))
            self.fields.append(latest)
        if self.chance(0.3):
            self.measure(latest)
            self.covered.add("folded chain")


if __name__ == "__main__":
    print(Simulation(int(sys.argv[1])).text, end="")
