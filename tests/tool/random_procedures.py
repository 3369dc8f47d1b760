"""The constants, the references and the procedures of generated programs; see generator.py."""

from random_blocks import SCALARS, Array, Axis, Blocks, own_axes


class Procedures:
    """A part of Program."""

    def define_constant(self):
        arrays, self.arrays = self.arrays, {}
        blocks = Blocks(self)
        blocks.leaves += self.scalars
        kinds = self.random.choices(SCALARS, k=self.pick([1, 1, 3]))
        texts = [blocks.value(kind) for kind in kinds]
        name = self.name("c")
        self.constants[name] = texts if len(kinds) > 1 else texts[0]
        self.scalars.append((name, tuple(kinds) if len(kinds) > 1 else kinds[0]))
        self.arrays = arrays
        self.covered.add("constant")

    def by_reference(self, array, body):
        """A call of a new function, whose body knows the array as `u`."""
        function = self.name("f")
        self.functions.append(f"def {function}(&u) {body} end")
        self.covered.add("reference")
        return f"{function}({array})"

    def argument(self, name):
        """The array or a view of it, and the shape of that, in which a view's axes have no text."""
        shape = self.arrays[name].shape
        if not shape or self.chance(0.7):
            return name, shape
        part, sizes = self.part(name)
        return part, tuple(Axis(None, size) for size in sizes)

    def recursion(self, procedure, own, number, depth):
        """Steps that call their own procedure, with a constant that counts down."""
        left = self.name("d")
        again = {"call": f"{procedure}({own}, {number} + 1, {left} - 1)", "into": own}
        self.steps.append({"if": f"{left} > 0", "steps": [*self.body(own, depth + 1), again]})
        self.covered.add("recursion")
        return left

    def call(self, name, depth):
        procedure, own, number, into = (self.name(letter) for letter in "pabv")
        argument, shape = self.argument(name)
        arguments = [argument, Blocks(self).leaf("i64")]
        sizes = [Axis(self.name("m"), axis.size) for axis in shape]
        takes = {own: [axis.text for axis in sizes], number: []}

        outer = self.arrays, self.counters, self.steps
        self.arrays = {number: Array("i64", ()), own: Array(self.arrays[name].type, tuple(sizes))}
        self.counters, self.steps = [], []
        result = own
        if self.chance(0.3):
            takes[self.recursion(procedure, own, number, depth)] = []
            arguments.append(str(self.pick([0, 1, 2])))
        else:
            for _ in range(self.pick([1, 1, 2])):
                result = self.step(depth)
        kind, inner = self.arrays[result]
        self.procedures[procedure] = {"takes": takes, "gives": result, "steps": self.steps}
        self.arrays, self.counters, self.steps = outer

        given = {size: axis for size, axis in zip(sizes, shape, strict=True) if axis.text}
        fresh = own_axes(into, [axis.size for axis in inner])
        self.used.add(name)
        step = {"call": f"{procedure}({', '.join(arguments)})"}
        return self.emit(step, kind, [given.get(axis, new) for axis, new in zip(inner, fresh, strict=True)], into)
