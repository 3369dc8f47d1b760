# Scatters with `onto`, and with `op: set`.
- name: each cell starts as the array's, which stays as it was
  spec: |
    inputs:
      a: {type: i32, data: [0, 1, 4, 9]}
      place: {data: [1, 3, 1]}
    steps:
      - {scatter: 10 * (k + 1), at: place, index: k, onto: a, into: b}
      - {map: b - a, into: change}
    outputs: [a, b, change]
  expect: {"a": [0, 1, 4, 9], "b": [0, 41, 4, 29], "change": [0, 40, 0, 20]}

- name: set replaces cells, onto an array or onto init
  spec: |
    inputs: {m: {data: [[0, 1, 2], [3, 4, 5]]}}
    steps:
      - {scatter: -5 - k, at: '[k, 2 * k]', shape: 2, index: k, op: set, onto: m, into: a}
      - {scatter: k + 0.5, at: 2 * k, where: k != 1, shape: 3, index: k, op: set, bins: 5, init: -1, into: b}
    outputs: [a, b]
  expect: {"a": [[-5, 1, 2], [3, 4, -6]], "b": [0.5, -1.0, -1.0, -1.0, 2.5]}

- name: of several values that are set, one stays
  spec: |
    steps:
      - {scatter: 100 + k, at: k % 2, shape: 1000, index: k, op: set, bins: 3, init: 0, into: a}
      - {map: 'k < 2 ? a >= 100 && a < 1100 && a % 2 == k : a == 0', index: k, into: y}
    outputs: [y]
  expect: {"y": [true, true, true]}

- name: a union that is set comes whole from one value
  spec: |
    steps:
      - {map: 'k == 0 ? nil : 1', shape: 3, index: k, into: a}
      - {scatter: 'k.even? ? nil : 7', at: 1, shape: 1000, index: k, op: set, onto: a, into: a}
      - {scatter: 5, at: 0, shape: 1, op: set, onto: a, into: a}
      - {map: 'k == 1 ? a.nil? || a == 7 : a == [5, 0, 1][k]', index: k, into: y}
    outputs: [y]
  expect: {"y": [true, true, true]}

- name: records are set, and tuples take an operator for each field
  spec: |
    types: {Point: {x: f32, y: i32}}
    steps:
      - {map: 'Point.new(k, k)', shape: 3, index: k, into: points}
      - {scatter: 'Point.new(0.5, 9)', at: 1, op: set, onto: points, into: points}
      - {map: [points.x, points.y], into: [x, y]}
      - {map: '[k, k, k]', shape: 3, index: k, into: t}
      - {scatter: '[k, k, 8]', at: k / 2, shape: 4, index: k, op: [sum, max, set], onto: t, into: [sums, tops, marks]}
    outputs: [x, y, sums, tops, marks]
  expect: {"x": [0.0, 0.5, 2.0], "y": [0, 9, 2], "sums": [1, 6, 2], "tops": [1, 3, 2], "marks": [8, 8, 2]}

- name: any and all onto bools
  spec: |
    inputs: {a: {data: [true, false, true, false]}}
    steps:
      - {scatter: k == 1, at: k, shape: 3, index: k, op: any, onto: a, into: some}
      - {scatter: k == 0, at: k, shape: 3, index: k, op: all, onto: a, into: every}
    outputs: [some, every]
  expect: {"some": [true, true, true, false], "every": [true, false, false, false]}

- name: a sum onto f32 does not drift, with few values, some or many
  spec: |
    steps:
      - {map: 16777216.0, shape: 100000, into: a}
      - {scatter: 1, at: 5, shape: 20, onto: a, into: a}
      - {scatter: 1, at: 6, shape: 1000, onto: a, into: a}
      - {scatter: 1, at: 7, shape: 100000, onto: a, into: a}
      - {map: 'a[4:9] - 16777216', into: y}
    outputs: [y]
  expect: {"y": [0.0, 20.0, 1000.0, 100000.0, 0.0]}

- name: a cell that gets no value keeps its sign of zero, and its NaN
  spec: |
    steps:
      - {map: '[-0.0, NAN, 1.0][k]', shape: 3, index: k, into: a}
      - {scatter: 1.0, at: 2, shape: 300, onto: a, into: b}
      - {scatter: 'k == 0 ? NAN : 0.0', at: 1 + k % 2, shape: 300, index: k, op: max, onto: a, into: c}
      - {map: '[1 / b[0] < 0, b[1].nan?, b[2] == 301, 1 / c[0] < 0, c[1].nan?, c[2] == 1][k]', shape: 6, index: k, into: y}
    outputs: [y]
  expect: {"y": [true, true, true, true, true, true]}

- name: the result has the array's type, whose floats a weak value takes
  spec: |
    float: f32
    inputs:
      bytes: {type: u8, data: [250, 1]}
      doubles: {type: f64, data: [0, 0]}
    steps:
      - {scatter: 4, at: 0, shape: 2, onto: bytes, into: a}
      - {scatter: 0.1 * (k + 1), at: k, shape: 2, index: k, onto: doubles, into: b}
      - {scatter: 2.75, type: i32, at: 1, onto: doubles, into: c}
      - {map: b == f64(0.1) * (k + 1), index: k, into: exact}
    outputs: [a, exact, c]
  expect: {"a": [2, 1], "exact": [true, true], "c": [0.0, 2.0]}

- name: the values and the cells read the old array throughout
  spec: |
    steps:
      - {map: (k + 1) % 3000, shape: 3000, index: k, into: a}
      - {scatter: 'a[a[k]]', at: 'a[k]', shape: 3000, index: k, op: set, onto: a, into: same}
      - {scatter: 'same[k]', at: 'same[k]', shape: 300, index: k, onto: same, into: b}
      - {scatter: 'b[k]', at: k + 1, shape: 2999, index: k, op: set, onto: b, into: b}
      - {map: 'b[:4]', into: y}
    outputs: [y]
  expect: {"y": [1, 1, 3, 5]}

- name: so does a function that folds
  spec: |
    functions: |
      def plus(x, y)
        x + y + a[0]
      end
    steps:
      - {map: 100, shape: 4, into: a}
      - {scatter: 1, at: k, shape: 4, index: k, op: plus, onto: a, into: b}
    outputs: [b]
  expect: {"b": [201, 201, 201, 201]}

- name: a user's set hides ours
  spec: |
    functions: 'def set(x, y) x + y end'
    inputs: {a: {data: [1, 2]}}
    steps:
      - {scatter: 5, at: 1, shape: 2, op: set, onto: a, into: b}
      - {reduce: a, op: set, into: c}
    outputs: [b, c]
  expect: {"b": [1, 12], "c": 3}

- name: onto a view, a single cell, and with nothing to scatter
  spec: |
    inputs: {a: {data: [1, 2, 3, 4]}}
    steps:
      - {scatter: 10, at: 0, onto: 'a[::-2]', into: b}
      - {map: 5, shape: 1, into: one}
      - repeat: 3
        counter: t
        steps:
          - {scatter: t, at: 0, shape: 4, onto: one, into: one}
      - {scatter: 9, at: 0, shape: 4, op: set, onto: one, into: nine}
      - {select: a, where: a > 9, into: none}
      - {scatter: none, at: none, op: max, onto: a, into: c}
    outputs: [b, one, nine, c]
  expect: {"b": [14, 2], "one": [17], "nine": [9], "c": [1, 2, 3, 4]}

- name: a count of values that only the device knows
  spec: |
    steps:
      - {map: 0.0, shape: 5000, into: a}
      - repeat: 3
        counter: t
        steps:
          - {select: k, where: k % (t + 2) == 0, shape: 12, index: k, into: chosen}
          - {scatter: 0.5, at: chosen / 2, onto: a, into: a}
          - {scatter: 2, at: chosen / 2, op: product, onto: a, into: a}
      - {map: 'a[:7]', into: y}
    outputs: [y]
  expect: {"y": [7.0, 3.0, 3.0, 3.0, 7.0, 1.0, 0.0]}

- name: a cell outside the array is a fault
  spec: |
    inputs: {a: {data: [1, 2]}}
    steps: [{scatter: 1, at: k, shape: 3, index: k, op: set, onto: a, into: b}]
    outputs: [b]
  error: ["'at' is 2", "0...2"]

- name: so is a value that the array cannot hold
  spec: |
    inputs: {a: {type: u8, data: [1, 2]}, v: {data: [3, 300]}}
    steps: [{scatter: v, at: 0, op: max, onto: a, into: b}]
    outputs: [b]
  error: ["300", "u8"]

- name: onto takes no bins
  spec: |
    inputs: {a: {data: [1, 2]}}
    steps: [{scatter: 1, at: 0, onto: a, bins: 2, into: b}]
    outputs: [b]
  error: ["'onto' stands for 'bins'"]

- name: onto takes no init
  spec: |
    inputs: {a: {data: [1, 2]}}
    steps: [{scatter: 1, at: 0, onto: a, init: 2, into: b}]
    outputs: [b]
  error: ["'onto' stands for 'init'"]

- name: onto takes no mean
  spec: |
    inputs: {a: {data: [1, 2]}}
    steps: [{scatter: 1, at: 0, onto: a, op: mean, into: b}]
    outputs: [b]
  error: ["'mean' takes no 'onto'"]

- name: onto needs a subscript for each axis
  spec: |
    inputs: {a: {data: [1, 2]}}
    steps: [{scatter: 1, at: [0, 0], onto: a, into: b}]
    outputs: [b]
  error: ["'onto' has rank 1"]

- name: onto needs an array
  spec: |
    inputs: {a: {data: [1, 2]}}
    steps: [{scatter: 1, at: 0, onto: c, into: b}]
    outputs: [b]
  error: ["'c'"]

- name: a scatter needs bins or onto
  spec: |
    inputs: {a: {data: [1, 2]}}
    steps: [{scatter: 1, at: 0, into: b}]
    outputs: [b]
  error: ["'bins'", "'onto'"]

- name: set needs onto or init
  spec: |
    inputs: {a: {data: [1, 2]}}
    steps: [{scatter: 1, at: 0, bins: 2, op: set, into: b}]
    outputs: [b]
  error: ["'set' needs 'init' or 'onto'"]

- name: only a scatter has set
  spec: |
    inputs: {a: {data: [1, 2]}}
    steps: [{reduce: a, op: set, into: b}]
    outputs: [b]
  error: ["'reduce' has no operator 'set'"]

- name: an array of nils has nothing to set
  spec: |
    steps:
      - {map: nil, shape: 3, into: a}
      - {scatter: nil, at: k, shape: 2, index: k, op: set, onto: a, into: a}
    outputs: [a]
  expect: {"a": [null, null, null]}
