# Rows as tuples, tuples as axes, and what else a block does within one element.
- name: to_a nests above rank 1, and takes slices and whole arrays
  spec: |
    inputs:
      m: {shape: [n, 2, 2], data: [[[1, 2], [3, 4]], [[5, 6], [7, 9]]]}
      w: {shape: [3], data: [1, 10, 100]}
    steps:
      - {map: 't = m[i, :, :].to_a; t[0][0] * t[1][1] - t[0][1] * t[1][0]', shape: n, index: i, into: determinant}
      - {map: 'm[n - 1 - i, ::-1, 0].to_a.dot(w[1:].to_a) + w.to_a.sum', shape: n, index: i, into: weighed}
    outputs: [determinant, weighed]
  expect: {determinant: [-2, 3], weighed: [681, 241]}
- name: the subscripts of to_a are checked
  spec: |
    inputs: {m: {shape: [n, 2], data: [[1, 2], [3, 4]]}}
    steps: [{map: 'm[2 * i, :].to_a.sum', shape: n, index: i, into: y}]
    outputs: [y]
  error: [out of range, "[1]"]
- name: to_a needs known sizes
  spec: |
    inputs: {m: {shape: [n, k], data: [[1, 2], [3, 4]]}}
    steps: [{map: 'm[i, :].to_a.sum', shape: n, index: i, into: y}]
    outputs: [y]
  error: [to_a, compiler knows, axis 0]
- name: stack joins the fields, and nested tuples give further axes
  spec: |
    steps:
      - {map: '[[i, 0.5], [true ? 2 : 3, -i], [7, 8]]', shape: 2, index: i, stack: true, into: y}
      - {map: '[1, 2, 300]', stack: true, type: i16, into: lone}
    outputs: [y, lone]
  expect: {y: [[[0, 0.5], [2, 0], [7, 8]], [[1, 0.5], [2, -1], [7, 8]]], lone: [1, 2, 300]}
- name: a stack is read by later steps, and replaced in a loop
  spec: |
    inputs: {p: {shape: [n, 2], data: [[0, 1], [2, 1]]}}
    steps:
      - repeat: 10
        steps: [{map: 'a, b = p[i, :].to_a; [b, a + b]', shape: n, index: i, stack: true, into: p}]
      - {reduce: p, axis: 1, into: total}
    outputs: [p, total]
  expect: {p: [[55, 89], [123, 199]], total: [144, 322]}
- name: a stack that reads other rows sees their old values
  spec: |
    inputs: {p: {shape: [n, 2], data: [[1, 2], [3, 4], [5, 6]]}}
    steps:
      - repeat: 2
        steps: [{map: 'a, b = p[(i + 1) % n, :].to_a; [b, 10 * a]', shape: n, index: i, stack: true, into: p}]
    outputs: [p]
  expect: {p: [[50, 60], [10, 20], [30, 40]]}
- name: a stack may go onto a part of an array
  spec: |
    inputs: {p: {shape: [3, 3], data: [[1, 2, 3], [4, 5, 6], [7, 8, 9]]}}
    steps: [{map: '[p[i + 1, 2], p[i + 1, 1]]', shape: 2, index: i, stack: true, into: 'p[1:, 1:]'}]
    outputs: [p]
  expect: {p: [[1, 2, 3], [4, 6, 5], [7, 9, 8]]}
- name: a fault in a stack names the position of its block
  spec: |
    steps: [{map: '[i, 6 / (2 - i)]', shape: 4, index: i, stack: true, into: y}]
    outputs: [y]
  error: [division by zero, "[2]"]
- name: stack needs a tuple
  spec: |
    steps: [{map: i, shape: 2, index: i, stack: true, into: y}]
    outputs: [y]
  error: [stack, tuple of numbers]
- name: stack needs rows of one length
  spec: |
    steps: [{map: '[[i, 1], [2]]', shape: 2, index: i, stack: true, into: y}]
    outputs: [y]
  error: [stack, one length]
- name: a stacked scatter takes a filter, another operator and cells of two axes
  spec: |
    inputs: {ends: {shape: [e, 2], data: [[0, 1], [1, 2], [2, 0], [99, 99]]}}
    steps:
      - scatter: '[1, 1, -1, -1] * (k + 1)'
        at: 'a, b = ends[k, :].to_a; [[a, a], [b, b], [a, b], [b, a]]'
        where: 'ends[k, 0] < 3'
        stack: true
        shape: e
        index: k
        bins: [3, 3]
        into: laplacian
      - {scatter: '[k, k]', at: 'ends[k, :].to_a', op: max, init: 0, stack: true, shape: e - 1, index: k, bins: 3, into: last}
    outputs: [laplacian, last]
  expect: {laplacian: [[4, -1, -3], [-1, 3, -2], [-3, -2, 5]], last: [2, 1, 2]}
- name: a stacked scatter onto an array that it reads sees the old values
  spec: |
    inputs: {x: {data: [1, 10, 100]}}
    steps: [{scatter: '[x[k + 1], x[k]]', at: '[k, k + 1]', stack: true, shape: 2, index: k, onto: x, into: x}]
    outputs: [x]
  expect: {x: [11, 111, 110]}
- name: a stacked scatter needs a cell for each field
  spec: |
    steps: [{scatter: '[1, 2, 3]', at: '[k, k]', stack: true, shape: 2, index: k, bins: 2, into: y}]
    outputs: [y]
  error: [3 fields, not 2]
- name: ranges with steps end as in Ruby, also near the ends of i64
  spec: |
    params: {by: 3, top: 9223372036854775807}
    steps:
      - map: |
          a, b, c, d = 0, 0, 0, 0
          for k in (0...3 * i).step(by) do a += 1 end
          for k in (0..3 * i).step(by) do b += 1 end
          for k in (top - i..top).step(2) do c += 1 end
          for k in (i - top - 1).downto(-top - 1) do d += 1 end
          [a, b, c, d]
        shape: 3
        index: i
        stack: true
        into: y
    outputs: [y]
  expect: {y: [[0, 1, 1, 1], [1, 2, 1, 2], [2, 3, 2, 3]]}
- name: a step of zero is a fault
  spec: |
    steps: [{map: 't = 0; for k in (0...4).step(1 - i) do t += k end; t', shape: 2, index: i, into: y}]
    outputs: [y]
  error: [must be positive, "[1]"]
- name: a negative step is told how to count down
  spec: |
    steps: [{map: 't = 0; for k in (4..0).step(-1) do t += k end; t', into: y}]
    outputs: [y]
  error: [downto]
- name: a tuple's sort keeps signed zeros and infinities, and puts NaN last
  spec: |
    inputs: {x: {shape: [1, 6], type: f32, data: [[.nan, 2, .inf, -0.0, -.inf, -3]]}}
    steps:
      - {map: 's = x[i, :].to_a.sort; [s[0] == -INFINITY, s[1] == -3, 1 / s[2] < 0, s[4] == INFINITY, s[5].nan?]',
         shape: 1, index: i, stack: true, into: y}
    outputs: [y]
  expect: {y: [[true, true, true, true, true]]}
- name: a long tuple is sorted by a loop
  spec: |
    steps:
      - map: |
          t = Array.new(211, 0)
          for k in 0...211 do t[k] = (k * (i + 2) + 5) % 211 end
          s = (t + 1).sort
          [s[0], s[100], s[210]]
        shape: 2
        index: i
        stack: true
        into: y
    outputs: [y]
  expect: {y: [[1, 101, 211], [1, 101, 211]]}
- name: sort takes any axis, with by, descending and first
  spec: |
    inputs: {x: {data: [[[3, 1], [2, 9]], [[1, 5], [7, 0]], [[2, 2], [4, 4]]]}}
    steps:
      - {sort: x, axis: 0, into: down}
      - {sort: x, axis: -2, descending: true, into: middle}
      - {sort: i, by: x, index: [i, j, k], axis: 0, first: 1, into: least}
    outputs: [down, middle, least]
  expect: {down: [[[1, 1], [2, 0]], [[2, 2], [4, 4]], [[3, 5], [7, 9]]],
           middle: [[[3, 9], [2, 1]], [[7, 5], [1, 0]], [[4, 4], [2, 2]]], least: [[[1, 0], [0, 1]]]}
- name: sort refuses an axis that is not there
  spec: |
    inputs: {x: {data: [1, 2]}}
    steps: [{sort: x, axis: 1, into: y}]
    outputs: [y]
  error: [axis]
- name: logaddexp scans and scatters, and starts from minus infinity
  spec: |
    inputs: {x: {type: f64, data: [-.inf, -.inf, 0, 0, 800]}}
    steps:
      - {scan: x, op: logaddexp, into: running}
      - {scatter: x, at: i / 2, index: i, op: logaddexp, bins: 4, into: cells}
      - {map: 'logaddexp(INFINITY + x[4], INFINITY)', into: top}
    outputs: [running, cells, top]
  expect: {running: ["-inf", "-inf", 0, 0.6931471805599453, 800], cells: ["-inf", 0.6931471805599453, 800, "-inf"], top: "inf"}
  tolerance: 1.0e-14
- name: sign keeps the type, and passes NaN on
  spec: |
    inputs: {x: {type: f32, data: [-2.5, 0, 7, .nan]}, k: {type: i8, data: [-128, 0, 5]}, u: {type: u32, data: [0, 4000000000]}}
    steps: [{map: sign(x), into: a}, {map: k.sign, into: b}, {map: u.sign, into: c}]
    outputs: [a, b, c]
  expect: {a: [-1, 0, 1, "nan"], b: [-1, 0, 1], c: [0, 1]}
- name: erfinv at and beyond the ends of its range
  spec: |
    inputs: {x: {type: f64, data: [-1, 1, 1.5, -0.0, .nan]}}
    steps: [{map: erfinv(x), into: wide}, {map: erfinv(f32(x)), into: narrow}]
    outputs: [wide, narrow]
  expect: {wide: ["-inf", "inf", "nan", -0.0, "nan"], narrow: ["-inf", "inf", "nan", -0.0, "nan"]}
