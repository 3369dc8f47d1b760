description: Down the columns.
params: {n: 64, h: 16, sm: 512}
inputs:
  x: {type: f32, shape: [n, h, sm, sm]}
steps:
  - {reduce: x, op: max, axis: 2, keepdims: true, into: top}
  - {map: exp(x - top), into: weight}
  - {reduce: weight, axis: 2, keepdims: true, into: total}
  - {map: weight / total, into: out}
outputs: [out]
