"""The views and the updates of generated programs; see generator.py."""

import math

from random_blocks import FLOATS, INTEGERS, MOST_ELEMENTS, NUMBERS, Axis, Blocks, is_filled, is_known, own_axes

STEPS = [1, 1, 1, 1, -1, 2, -2, 3]


class Updates:
    """A part of Program."""

    def bound(self, axis, place):
        """One of the ways to say a place from 0 to below the size of an axis."""
        back = axis.size - place
        return self.pick([str(place), str(place), str(-back), f"{axis.text} - {back}", self.axis(place).text])

    def slice_of_length(self, axis, length):
        if not length:
            return self.pick([":0", "3:1", f"{axis.text}:", "0:0:-1"])
        step = self.pick([step for step in STEPS if abs(step) * (length - 1) < axis.size])
        span = abs(step) * (length - 1)
        low = self.pick([0, axis.size - 1 - span, self.random.randrange(axis.size - span)])
        first, stop = (low, low + span + 1) if step > 0 else (low + span, low - 1)
        is_at_end = first == (0 if step > 0 else axis.size - 1)
        start = "" if is_at_end and self.chance(0.7) else self.bound(axis, first)
        end = self.bound(axis, stop) if 0 <= stop < axis.size else self.pick(["", "", str(99999 * step)])
        return f"{start}:{end}" + (f":{step}" if step != 1 else "")

    def plain_integer(self):
        """Of rank 0 and without locals, which a part's subscripts cannot set."""
        text = self.pick([*self.counters * 3, Blocks(self).leaf("i64")])
        return "5" if "begin" in text else text

    def plain_subscript(self, axis):
        if self.chance(0.5):
            return str(self.random.randrange(axis.size))
        return f"{self.plain_integer()} % {axis.text}"

    def subscripts_for(self, shape, domain, new_axes):
        """Of a view whose sizes are the domain's, or None."""
        subscripts, left = [], list(shape)
        for wanted in domain:
            while left and left[0].size and left[0].size < wanted.size:
                subscripts.append(self.plain_subscript(left.pop(0)))
            if left and left[0].size >= wanted.size and not (new_axes and self.chance(0.1)):
                subscripts.append(self.slice_of_length(left.pop(0), wanted.size))
            elif new_axes:
                subscripts.append("nil")
            else:
                return None
        return subscripts + [self.plain_subscript(axis) for axis in left] if is_filled(left) else None

    def view_for(self, name, domain):
        """A view of the array that broadcasts to the domain, or None."""
        shape = self.arrays[name].shape
        domain = domain[self.pick([0, 0, 0, len(domain) - 1]) :]
        subscripts = shape and is_known(shape + domain) and self.subscripts_for(shape, domain, new_axes=True)
        if not subscripts:
            return None
        self.covered |= {"view", *("new axis" for subscript in subscripts if subscript == "nil")}
        return f"{name}[{', '.join(subscripts)}]"

    def computed_slice(self):
        """Only a run tells its length."""

        def number():
            return f"{self.plain_integer()} % 9 - {self.pick([0, 0, 4])}"

        step = self.pick(["", "", "", ":-1", ":2", f":({number()}) | 1"])
        self.covered.add("computed slice")
        return self.pick([f"({number()}):", f":({number()})", f"({number()}):({number()})"]) + step

    def part(self, name):
        """Any view without new axes, and its sizes."""
        subscripts, sizes = [], []
        for axis in self.arrays[name].shape:
            if axis.size and self.chance(0.3):
                subscripts.append(self.plain_subscript(axis))
            elif axis.size is None or self.chance(0.2):
                subscripts.append(self.pick([self.computed_slice(), "1:", ":", "::2"]))
                sizes.append(None)
            else:
                lengths = [axis.size, axis.size - 1, axis.size - 2, axis.size // 2, 1]
                sizes.append(min(max(self.pick(lengths), 0), axis.size))
                subscripts.append(self.slice_of_length(axis, sizes[-1]))
        return f"{name}[{', '.join(subscripts)}]", sizes

    def over_part(self, name, part, sizes):
        """The keys and the blocks of a step whose domain is a part's."""
        index = [f"at{axis}" for axis in range(len(sizes))]
        blocks = Blocks(self, [Axis("?", size) for size in sizes], index)
        blocks.leaves += [(part, self.arrays[name].type)] * 3
        self.used.add(name)
        return {"index": index} if index else {}, blocks

    def slice(self, name):
        """A map that takes its domain from a view."""
        part, sizes = self.part(name)
        kind, into = self.result_type(name), self.name("v")
        keys, blocks = self.over_part(name, part, sizes)
        text = blocks.mix(kind, blocks.convert(part, self.arrays[name].type, kind), 1)
        first = {"map": f"{self.name('e')} = {part}; {text}"}  # so that it is named, whatever the rest reads
        return self.emit(first | keys | self.widened(kind), kind, own_axes(into, sizes), into)

    def update(self, name):
        kind, shape = self.arrays[name]
        if self.chance(0.15):
            self.emit({"map": name}, kind, shape)  # another name for the old elements
        part, sizes = self.part(name)
        keys, blocks = self.over_part(name, part, sizes)
        step = {"map": self.block(blocks, self.pick([name, name, self.subject()]), kind), "into": part} | keys
        other = None not in sizes and is_known(shape) and self.subscripts_for(shape, blocks.domain, new_axes=False)
        if other and self.chance(0.3):
            other = f"{name}[{', '.join(other)}]"
            step |= {"map": [self.pick([other, step["map"]]), part], "into": [part, other]}
            self.covered.add("two parts")
        elif kind in NUMBERS and self.chance(0.15):
            keys, blocks = self.domain(shape)
            step = {"reduce": self.block(blocks, name, kind), "op": "max", "init": 1, "into": part} | keys
        self.steps.append(step)
        self.covered.add("part")
        return self.bind(name, kind, shape)

    def concat(self, name):
        kind, shape = self.arrays[name]
        place = self.random.randrange(len(shape))
        along = shape[place]
        pieces, lengths = [], []
        for _ in range(self.pick([1, 2, 2, 3])):
            length = self.pick([0, 1, 2, along.size or 0])
            if self.chance(0.4):
                pieces.append(self.map(name, kind, (*shape[:place], self.axis(length), *shape[place + 1 :])))
            else:
                length = None if along.size is None else min(length, along.size)
                cut = self.computed_slice() if length is None else self.slice_of_length(along, length)
                view = f"{name}[{', '.join(cut if axis == place else ':' for axis in range(len(shape)))}]"
                pieces.append(name if length == along.size and self.chance(0.5) else view)
            lengths.append(length)
        self.used |= {name, *pieces}
        into = self.name("v")
        joined = own_axes(into, [None if None in lengths else sum(lengths)] * len(shape))[place]
        step = {"concat": pieces, "axis": self.pick([place, place - len(shape)])}
        return self.emit(step, kind, (*shape[:place], joined, *shape[place + 1 :]), into)

    def cells(self, blocks, shape):
        """An `at`, and a number that only the cell decides. Where there is no cell, `where` is false."""
        places = [f"({blocks.value('i64')} % {self.pick([axis.text, f'min({axis.text}, 3)'])})" for axis in shape]
        keys = {"at": places if len(places) > 1 else places[0]} | self.sometimes("where", blocks)
        if not is_filled(shape):
            keys["where"] = " && ".join([*(f"{axis.text} > 0" for axis in shape), f"({keys.get('where', 'true')})"])
        return keys, f"({' * 7 + '.join(places)})"

    def scatter_onto(self, name, values=None):
        """By an operator that suits the array as it is."""
        kind, shape = self.arrays[name]
        values = values or self.subject()
        keys, blocks = self.domain(self.arrays[values].shape)
        more, cell = self.cells(blocks, shape)
        ops = ["set"] + ["min", "max"] * (kind in NUMBERS) + ["sum", "sum", "product", "bit_xor"] * (kind in INTEGERS)
        op = self.pick(ops)
        text = blocks.convert(cell, "i64", kind) if op == "set" else self.block(blocks, values, kind)
        self.covered.add(f"op {op}")
        return self.emit({"scatter": text, "op": op, "onto": name} | keys | more, kind, shape, name)

    def onto(self, name):
        """Onto a new array that suits the operator. There are few cells for a value, or many."""
        shape = tuple(map(self.axis, self.pick([[1], [7], [2, 5], [1500], [MOST_ELEMENTS], [70, 70]])))
        if math.prod(axis.size for axis in shape) > 4096 and self.chance(0.6):
            name = self.map(name, shape=(self.axis(self.pick([40, 300, 900])),))
        if self.chance(0.3):
            return self.scatter_onto(self.map(name, shape=shape), name)
        keys, blocks = self.domain(self.arrays[name].shape)
        keys |= self.cells(blocks, shape)[0]
        step, kind = self.fold("scatter", name, blocks, False, has_mean=False)
        step.pop("init", None)
        cells, blocks = self.domain(shape)
        first = blocks.value(kind)
        is_rounded = step["op"] == "sum" and kind in FLOATS
        array = self.emit({"map": f"{kind}(i64({first}) % 8)" if is_rounded else first} | cells, kind, shape)
        self.used.add(array)
        return self.emit(step | keys | {"onto": array}, kind, shape, self.pick([array, array, None]))
