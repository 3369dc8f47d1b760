- name: a row that is reduced and reused is one kernel
  spec: |
    inputs:
      x: {type: f32, data: [[1, 2, 3], [4, 5, 9]]}
    steps:
      - {reduce: x, op: max, axis: 1, keepdims: true, into: top}
      - {map: exp(x - top), into: w}
      - {reduce: w, axis: 1, keepdims: true, into: total}
      - {map: w / total, into: y}
    outputs: [y, top]
  expect: {"y": [[0.09003057317038046, 0.24472847105479767, 0.6652409557748219], [0.006573263185309082, 0.0178679818703045, 0.9755587549443864]], "top": [[3], [9]]}
  kernels: 1
  tolerance: 1e-06

- name: a map of row results stays in the kernel
  spec: |
    inputs:
      x: {type: f32, data: [[1, 2, 3], [4, 5, 9]]}
    steps:
      - {reduce: x, op: mean, axis: 1, keepdims: true, into: m}
      - {map: sqrt(m + 2), into: s}
      - {map: x * s, into: y}
    outputs: [y]
  expect: {"y": [[2, 4, 6], [11.313708498984761, 14.142135623730951, 25.455844122715714]]}
  kernels: 1
  tolerance: 1e-06

- name: rows too long for the chip get another plan
  spec: |
    params: {n: 30000}
    steps:
      - {map: i + j % 3, shape: [2, n], index: [i, j], into: a}
      - {reduce: a, op: max, axis: 1, keepdims: true, into: top}
      - {reduce: top - a, axis: 1, into: y}
    outputs: [y]
  expect: {"y": [30000, 30000]}

- name: siblings of inputs without declared shapes
  spec: |
    inputs: {a: {data: [1, 2]}, b: {data: [3, 4]}}
    steps:
      - {map: a + b, into: s}
      - {map: b - a, into: d}
      - {reduce: b, op: min, into: m}
      - {reduce: a, into: t}
    outputs: [s, d, m, t]
  expect: {"s": [4, 6], "d": [2, 2], "m": 3, "t": 3}
  kernels: 1

- name: a transposed map is never stored
  spec: |
    inputs:
      x: {type: f32, data: [[1, 2, 3], [4, 5, 9]]}
    steps:
      - {map: exp(x) * 0 + x, into: t}
      - {map: 't[j, i]', shape: ['size(x, 1)', 'size(x, 0)'], index: [i, j], into: y}
    outputs: [y]
  expect: {"y": [[1, 4], [2, 5], [3, 9]]}
  kernels: 1

- name: a fault in a fused map has its own position
  spec: |
    inputs:
      x: {type: f32, data: [[1, 2, 3], [4, 5, 9]]}
    steps:
      - {map: 6 / i32(x - 5), into: t}
      - {reshape: t, shape: -1, into: r}
      - {reduce: r, into: y}
    outputs: [y]
  error: ["step 't'", "position [1, 1]"]

- name: a scan and a reduce along the same axis
  spec: |
    inputs:
      x: {type: f32, data: [[1, 2, 3], [4, 5, 9]]}
    steps:
      - {scan: x, axis: 0, into: s}
      - {reduce: s, axis: 0, into: y}
      - {reduce: s, op: argmax, into: w}
    outputs: [y, w]
  expect: {"y": [6, 9, 15], "w": 5}
  kernels: 1

- name: a scan and a reduce of empty rows
  spec: |
    params: {n: 0}
    steps:
      - {scan: 1, shape: [2, n], into: s}
      - {reduce: s, axis: 1, init: 7, into: y}
      - {reduce: s, into: t}
    outputs: [y, t]
  expect: {"y": [7, 7], "t": 0}

- name: a scan of a scan
  spec: |
    functions: def last(a, b) b end
    steps:
      - {scan: 1, shape: 40000, into: a}
      - {scan: a, into: b}
      - {reduce: b, op: last, into: y}
    outputs: [y]
  expect: {"y": 800020000}
  kernels: 1

- name: a map into a select, and its size after
  spec: |
    inputs:
      x: {type: f32, data: [[1, 2, 3], [4, 5, 9]]}
    steps:
      - {map: x * x, into: s}
      - {select: [s, at], index: at, where: s > 10, into: [y, where]}
      - {reduce: y, op: mean, into: m}
    outputs: [y, where, m]
  expect: {"y": [16, 25, 81], "where": [[1, 0], [1, 1], [1, 2]], "m": 40.666666666666664}
  kernels: 2
  tolerance: 1e-06

- name: selected arrays of different sizes do not broadcast
  spec: |
    inputs:
      x: {type: f32, data: [[1, 2, 3], [4, 5, 9]]}
    steps:
      - {select: x, where: x > 1, into: a}
      - {select: x, where: x > 2, into: b}
      - {map: a + b, into: y}
    outputs: [y]
  error: ["broadcast"]

- name: nothing selected
  spec: |
    inputs:
      x: {type: f32, data: [[1, 2, 3], [4, 5, 9]]}
    steps:
      - {select: x, where: x > 99, into: a}
      - {sort: a, into: s}
      - {scan: s, into: y}
      - {reduce: y, into: t}
    outputs: [y, t]
  expect: {"y": [], "t": 0}

- name: a histogram of a map is one kernel
  spec: |
    inputs:
      x: {type: f32, data: [[1, 2, 3], [4, 5, 9]]}
    steps:
      - {map: i32(x) % 2, into: k}
      - {scatter: 1, at: k, bins: 2, into: y}
    outputs: [y]
  expect: {"y": [2, 4]}
  kernels: 1

- name: bins of rank 2, and a fold of tuples
  spec: |
    inputs:
      x: {type: f32, data: [[1, 2, 3], [4, 5, 9]]}
    steps:
      - {scatter: [x, x], op: [sum, mean], at: '[i, j % 2]', index: [i, j], bins: [2, 2], into: y}
    outputs: [y]
  expect: {"y": [[[4, 2], [2, 2]], [[13, 6.5], [5, 5]]]}

- name: a bin out of range is a fault
  spec: |
    inputs:
      x: {type: f32, data: [[1, 2, 3], [4, 5, 9]]}
    steps:
      - {scatter: 1, at: i32(x), bins: 9, into: y}
    outputs: [y]
  error: ["9", "bins", "position [1, 2]"]

- name: an empty bin needs init
  spec: |
    inputs:
      x: {type: f32, data: [[1, 2, 3], [4, 5, 9]]}
    steps:
      - {scatter: x, op: min, at: 0, bins: 2, into: y}
    outputs: [y]
  error: ["init"]

- name: a reduce with nothing where true is empty
  spec: |
    inputs:
      x: {type: f32, data: [[1, 2, 3], [4, 5, 9]]}
    steps:
      - {reduce: x, op: min, where: x > 3, axis: 1, into: y}
    outputs: [y]
  error: ["empty"]

- name: skipped positions count for argmin
  spec: |
    inputs:
      x: {type: f32, data: [[1, 2, 3], [4, 5, 9]]}
    steps:
      - {reduce: x, op: argmin, where: x > 3, type: u8, into: y}
    outputs: [y]
  expect: {"y": 3}

- name: a function must keep the type of the fold
  spec: |
    inputs:
      x: {type: f32, data: [[1, 2, 3], [4, 5, 9]]}
    functions: def half(a, b) (a + b) * 0.5 end
    steps:
      - {reduce: i32(x), op: half, into: y}
    outputs: [y]
  error: ["f32", "i32", "promote"]

- name: a function reads an array and a param
  spec: |
    inputs:
      x: {type: f32, data: [[1, 2, 3], [4, 5, 9]]}
    params: {row: 1}
    functions: |
      def better(a, b) x[row, b] > x[row, a] ? b : a end
    steps:
      - {reduce: i, shape: 3, index: i, op: better, into: y}
    outputs: [y]
  expect: {"y": 2}

- name: init from another step
  spec: |
    inputs:
      x: {type: f32, data: [[1, 2, 3], [4, 5, 9]]}
    steps:
      - {reduce: x, op: min, into: low}
      - {scan: x, exclusive: true, init: 10 * low, into: y}
    outputs: [y]
  expect: {"y": [[10, 11, 13], [10, 14, 19]]}

- name: a linear recurrence
  spec: |
    functions: |
      def compose(f, g) [f[0] * g[0], f[1] * g[0] + g[1]] end
    steps:
      - {scan: [2, i], shape: 4, index: i, op: compose, into: [scale, y]}
    outputs: [y]
  expect: {"y": [0, 1, 4, 11]}

- name: a float scan does not drift
  spec: |
    inputs:
      x: {type: f32, data: [[1, 2, 3], [4, 5, 9]]}
    steps:
      - {scan: 1.0, shape: 20000000, into: s}
      - {reduce: s, op: max, into: y}
    outputs: [y]
  expect: {"y": 20000000}

- name: zeros are equal keys
  spec: |
    inputs: {a: {type: f64, data: [0.0, -0.0, 0.0, -1]}}
    steps:
      - {sort: i, index: i, by: a, into: y}
    outputs: [y]
  expect: {"y": [3, 0, 1, 2]}

- name: a fault in a sort key
  spec: |
    inputs:
      x: {type: f32, data: [[1, 2, 3], [4, 5, 9]]}
    steps:
      - {sort: 5 / (i - 700), shape: 1000, index: i, into: y}
    outputs: [y]
  error: ["zero", "position [700]"]

- name: scans down long columns, into both kinds of reduce
  spec: |
    steps:
      - {scan: 1, shape: [300, 20], axis: 0, into: a}
      - {scan: a, axis: 0, into: b}
      - {reduce: b, axis: 0, op: max, into: last}
      - {reduce: b, into: y}
      - {reduce: last, into: z}
    outputs: [y, z]
  expect: {"y": 90902000, "z": 903000}
  kernels: 2
