description: The softmax of each row. The four steps become one kernel, which reads each row once.
inputs:
  x: {type: f32, shape: [rows, cols], data: [[1, 2, 3], [1000, 1000, 1000]]}
steps:
  - {reduce: x, op: max, axis: 1, keepdims: true, into: top}
  - {map: exp(x - top), into: weight}
  - {reduce: weight, axis: 1, keepdims: true, into: total}
  - {map: weight / total, into: y}
outputs: [y]
