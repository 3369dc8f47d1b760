"""Loops of stencils of many ranks, types, radii and sizes, which the cost model of trips is held against."""

import itertools
from dataclasses import dataclass

INDICES = ["z", "y", "x"]
PRIMES = [1299709, 104729, 7919]


@dataclass(frozen=True)
class Loop:
    kind: str
    shape: tuple[int, ...]
    type: str
    steps: str  # of a pass
    arrays: str = "u"  # that it starts from
    keys: str = ""  # of the loop, beside its steps

    @property
    def name(self) -> str:
        return f"{self.kind}, {self.type}, {' x '.join(map(str, self.shape))}"

    @property
    def is_tested(self) -> bool:
        return "until" in self.keys

    def spec(self, passes: int) -> str:
        indices = INDICES[-len(self.shape) :]
        noise = " + ".join(f"{index} * {prime}" for index, prime in zip(indices, PRIMES, strict=False))
        scale = "* 0.0009" if self.type.startswith("f") else "% 2"
        starts = "".join(
            f"  - {{map: '({noise} + {k}) % 1009 {scale}', shape: {list(self.shape)}, index: {indices}, "
            f"type: {self.type}, into: {name}}}\n"
            for k, name in enumerate(self.arrays.split())
        )
        return (
            f"params: {{passes: {passes}}}\nfloat: {'f64' if self.type == 'f64' else 'f32'}\nsteps:\n{starts}"
            f"  - {{repeat: passes, counter: t, {self.keys}steps: [{self.steps}]}}\noutputs: [u]\n"
        )


def offsets(rank: int, radius: int, *, is_box: bool) -> list[list[int]]:
    steps = itertools.product(range(-radius, radius + 1), repeat=rank)
    return [list(offset) for offset in steps if is_box or sum(step != 0 for step in offset) <= 1]


def weighted(rank: int, radius: int, *, is_box: bool = False, array: str = "u") -> str:
    taps = offsets(rank, radius, is_box=is_box)
    return " + ".join(f"{0.98 / len(taps) + k * 1e-6:.6f} * {array}{tap}" for k, tap in enumerate(taps))


def stencil(block: str, border: str, over: str = "u", into: str = "u") -> str:
    return f"{{stencil: '{block}', over: {over}, border: {border}, into: {into}}}"


def star(shape: tuple[int, ...], kind: str, radius: int, border: str = "keep") -> Loop:
    return Loop(f"star of radius {radius}", shape, kind, stencil(weighted(len(shape), radius), border))


def box(shape: tuple[int, ...], kind: str, radius: int, border: str = "keep") -> Loop:
    return Loop(f"box of radius {radius}", shape, kind, stencil(weighted(len(shape), radius, is_box=True), border))


def wave(shape: tuple[int, ...], kind: str, radius: int) -> Loop:
    block = f"[2 * u - old + 0.1 * c * ({weighted(len(shape), radius)} - u), u]"
    return Loop(f"waves of radius {radius}", shape, kind, stencil(block, "{pad: 0}", into="[u, old]"), "u old c")


def damped(shape: tuple[int, ...], kind: str, radius: int) -> Loop:
    block = f"[(2 * u - (1 - d) * old + 0.1 * c * ({weighted(len(shape), radius)} - u)) / (1 + d), u]"
    steps = stencil(block, "{pad: 0}", into="[u, old]")
    return Loop(f"damped waves of radius {radius}", shape, kind, steps, "u old c d")


def poisson(shape: tuple[int, ...], kind: str, *, tested: bool = False) -> Loop:
    block = f"{weighted(len(shape), 1)} + f"
    if not tested:
        return Loop("Poisson", shape, kind, stencil(block, "{pad: 0}"), "u f")
    steps = stencil(block, "{pad: 0}", into="v") + ", {reduce: abs(v - u), op: max, into: change}, {map: v, into: u}"
    return Loop("Poisson, tested", shape, kind, steps, "u f", "until: change < 0, ")


def reaction(shape: tuple[int, ...], kind: str) -> Loop:
    u, v = (weighted(len(shape), 1, array=name) for name in "uv")
    block = f"[{u} - 0.01 * u * v * v, {v} + 0.01 * u * v * v]"
    return Loop("two fields", shape, kind, stencil(block, "wrap", "[u, v]", "[u, v]"), "u v")


def staggered(shape: tuple[int, ...], kind: str) -> Loop:
    rank = len(shape)
    units = [[int(axis == along) for axis in range(rank)] for along in range(rank)]
    fluxes = [f"q{along}" for along in range(rank)]
    pushed = ", ".join(f"{q} - 0.3 * (u{unit} - u)" for q, unit in zip(fluxes, units, strict=True))
    drained = " + ".join(f"{q} - {q}{[-step for step in unit]}" for q, unit in zip(fluxes, units, strict=True))
    listed = f"[{', '.join(fluxes)}]"
    steps = [stencil(f"[{pushed}]", "{pad: 0}", into=listed), stencil(f"u - 0.3 * ({drained})", "{pad: 0}", listed)]
    return Loop("staggered", shape, kind, ", ".join(steps), " ".join(["u", *fluxes]))


def majority(shape: tuple[int, ...]) -> Loop:
    taps = offsets(len(shape), 1, is_box=True)
    block = f"u8({' + '.join(f'u{tap}' for tap in taps)} > {len(taps) // 2} ? 1 : 0)"
    return Loop("majority", shape, "u8", stencil(block, "wrap"))


def with_faces(shape: tuple[int, ...], kind: str) -> Loop:
    rest = ", :" * (len(shape) - 1)
    copies = f"{{map: 'u[1{rest}]', into: 'u[0{rest}]'}}, {{map: 'sin(0.1 * t)', into: 'u[-1:{rest}]'}}"
    return Loop("star with faces", shape, kind, f"{stencil(weighted(len(shape), 1), 'keep')}, {copies}")


LOOPS = [
    star((1 << 25,), "f32", 1),
    star((1 << 22,), "f64", 4, "wrap"),
    star((6000, 6000), "f32", 1, "clamp"),
    star((1500, 1500), "f32", 1),
    star((4001, 3999), "f64", 1, "{pad: 0}"),
    star((600, 20000), "f64", 2),
    star((5000, 5000), "f32", 4, "{pad: 0}"),
    star((100000, 200), "f32", 2, "mirror"),
    box((6000, 6000), "f32", 1),
    box((3000, 3000), "f64", 1, "wrap"),
    box((4000, 4000), "f32", 2, "clamp"),
    box((2000, 2000), "f64", 3),
    wave((3000, 5000), "f32", 1),
    wave((4000, 4000), "f32", 4),
    wave((1000, 1000), "f64", 2),
    damped((3000, 3000), "f32", 2),
    poisson((4095, 4095), "f32"),
    poisson((4000, 4000), "f64", tested=True),
    poisson((1024, 1024), "f32", tested=True),
    reaction((4096, 4096), "f32"),
    staggered((3000, 3000), "f64"),
    majority((8000, 8000)),
    with_faces((5000, 5000), "f32"),
    star((400, 400, 400), "f32", 1, "{pad: 0}"),
    star((320, 320, 320), "f64", 1),
    star((100, 100, 100), "f32", 1),
    star((160, 160, 160), "f64", 1, "wrap"),
    star((301, 303, 305), "f32", 1, "clamp"),
    star((64, 800, 800), "f32", 2),
    star((2000, 128, 128), "f64", 2, "{pad: 0}"),
    star((384, 384, 384), "f32", 3),
    star((256, 256, 256), "f64", 4),
    box((384, 384, 384), "f32", 1, "{pad: 0}"),
    box((300, 300, 300), "f64", 1),
    box((128, 128, 128), "f32", 1, "wrap"),
    box((256, 256, 256), "f32", 2),
    wave((320, 320, 320), "f32", 1),
    wave((256, 256, 256), "f64", 2),
    wave((400, 400, 400), "f32", 4),
    damped((384, 384, 384), "f32", 4),
    poisson((256, 256, 256), "f64"),
    poisson((320, 320, 320), "f32", tested=True),
    reaction((256, 256, 256), "f32"),
    staggered((256, 256, 256), "f32"),
    majority((384, 384, 384)),
    with_faces((320, 320, 320), "f32"),
]
