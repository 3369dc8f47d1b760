# state.npz is this spec's checkpoint in format version 1. Neither file may change.
types: {Cell: {mass: i64, age: i32}}
params: {passes: 4}
steps:
  - {map: 'Cell.new(1 + i, 0)', shape: 3, index: i, into: p}
  - {map: i, shape: 9, index: i, into: rest}
  - repeat: passes
    counter: t
    collect: {sums: total}
    checkpoint: {file: state.npz, every: 2}
    steps:
      - print: at {t}
      - {map: 'Cell.new(2 * p.mass - i, p.age + 1)', index: i, into: p}
      - {reduce: p.mass, into: total}
      - {select: rest, where: rest > t, into: rest}
outputs: [p, sums, rest]
