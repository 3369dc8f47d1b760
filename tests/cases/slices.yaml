# Views, updates of parts, and concat.
- name: slices count from either end, step and are clipped
  spec: |
    inputs:
      x: {data: [0, 1, 4, 9, 16, 25, 36, 49, 64, 81]}
      m: {data: [[0, 1, 2, 3], [4, 5, 6, 7], [8, 9, 10, 11]]}
    steps:
      - {map: 'x[1:] - x[:-1]', into: a}
      - {map: 'x[::-3]', into: b}
      - {map: 'x[7:99]', into: c}
      - {map: 'x[6:2]', into: d}
      - {map: 'x[-99:-7:2]', into: e}
      - {map: 'm[1, :] + m[2, ::-1]', into: f}
      - {map: '[size(m[:, 1:], 1), size(x[::4]), rank(m[0, :])]', into: g}
      - {map: 'x[99:-99:-4]', into: h}
    outputs: [a, b, c, d, e, f, g, h]
  expect: {a: [1, 3, 5, 7, 9, 11, 13, 15, 17], b: [81, 36, 9, 0], c: [49, 64, 81], d: [], e: [0, 4], f: [15, 15, 15, 15], g: [3, 3, 1], h: [81, 25, 1]}
- name: bounds and steps may be as far off as their types allow
  spec: |
    params: {low: -9223372036854775808, high: 9223372036854775807, huge: {type: u64, value: 18446744073709551615}}
    inputs: {x: {data: [0, 1, 4, 9, 16, 25, 36, 49, 64, 81]}}
    steps:
      - {map: 'x[low:high:high]', into: a}
      - {map: 'x[high:low:low]', into: b}
      - {map: 'x[8:huge]', into: c}
      - {map: 'x[high:low]', into: d}
    outputs: [a, b, c, d]
  expect: {a: [0], b: [81], c: [64, 81], d: []}
- name: bounds may come from arrays and from locals
  spec: |
    inputs:
      x: {data: [0, 1, 4, 9, 16, 25, 36, 49, 64, 81]}
      m: {data: [[0, 1, 2, 3], [4, 5, 6, 7], [8, 9, 10, 11]]}
    steps:
      - {reduce: x < 10, into: count}
      - {map: 'x[count:count + 2]', into: a}
      - {map: 'half = size(x) / 2; x[half:] - x[:half]', into: b}
      - {map: 's = 0; for k in 0...3 do s += m[k, :] end; s', into: c}
    outputs: [a, b, c]
  expect: {a: [16, 25], b: [25, 35, 45, 55, 65], c: [12, 15, 18, 21]}
- name: new axes broadcast, and views fuse
  spec: |
    inputs: {m: {data: [[0, 1, 2, 3], [4, 5, 6, 7], [8, 9, 10, 11]]}}
    steps: [{reduce: 'm[:, nil, :] * m[nil, :, :]', axis: 2, into: gram}]
    outputs: [gram]
  expect: {gram: [[14, 38, 62], [38, 126, 214], [62, 214, 366]]}
  kernels: 1
- name: a colon belongs to an open question mark first
  spec: |
    inputs: {x: {data: [0, 1, 4, 9, 16, 25, 36, 49, 64, 81]}}
    steps: [{map: 'x[:3] > 0 ? x[1:4] : x[true ? 2 : 0:5]', into: y}]
    outputs: [y]
  expect: {y: [4, 4, 9]}
- name: a further bracket picks a field
  spec: |
    inputs: {x: {data: [0, 1, 4, 9, 16, 25, 36, 49, 64, 81]}}
    steps: [{map: '[x, -x]', into: t}, {map: 't[1:3][1] * Math::PI > -5', into: y}]
    outputs: [y]
  expect: {y: [true, false]}
- name: a plain subscript faults only where its view is read
  spec: |
    inputs: {m: {data: [[0, 1, 2, 3], [4, 5, 6, 7], [8, 9, 10, 11]]}}
    steps: [{repeat: 3, counter: k, steps: [{map: 'm[k, :] + (k > 0 ? m[k - 1, :] : 0)', into: 'm[k, :]'}]}]
    outputs: [m]
  expect: {m: [[0, 1, 2, 3], [4, 6, 8, 10], [12, 15, 18, 21]]}
- name: a read of an empty slice is a fault, and goes nowhere
  spec: |
    params: {far: 1000000000000}
    inputs: {x: {data: [0, 1, 4, 9, 16, 25, 36, 49, 64, 81]}}
    steps: [{map: 'x[far:]', into: none}, {map: 'none[x]', into: y}]
    outputs: [y]
  error: [out of range 0...0]
- name: a shifted subscript that leaves the array is still a fault
  spec: |
    params: {n: 10}
    inputs: {x: {data: [0, 1, 4, 9, 16, 25, 36, 49, 64, 81]}}
    steps: [{map: 'x[i + 1]', shape: n, index: i, into: y}]
    outputs: [y]
  error: [subscript 10 is out of range 0...10, '[9]']
- name: a guard that is one short is still a fault
  spec: |
    params: {n: 6}
    steps:
      - {map: i, shape: n, index: i, into: x}
      - {map: 'i < n - 1 ? x[i + 2] : 0', shape: n, index: i, into: y}
    outputs: [y]
  error: [subscript 6 is out of range]
- name: views of different sizes do not broadcast
  spec: |
    inputs: {x: {data: [0, 1, 4, 9, 16, 25, 36, 49, 64, 81]}}
    steps: [{map: 'x[1:] + x[2:]', into: y}]
    outputs: [y]
  error: [broadcast, 'x[2:]']
- name: a sliced axis never stretches
  spec: |
    inputs: {m: {data: [[0, 1, 2, 3], [4, 5, 6, 7], [8, 9, 10, 11]]}}
    steps: [{map: 'm + m[:, :1]', into: y}]
    outputs: [y]
  error: [broadcast]
- name: a bound may not depend on an index
  spec: |
    inputs: {x: {data: [0, 1, 4, 9, 16, 25, 36, 49, 64, 81]}}
    steps: [{map: 'x[i:]', shape: 3, index: i, into: y}]
    outputs: [y]
  error: [slice, position]
- name: a bound may not depend on an element
  spec: |
    inputs:
      x: {data: [0, 1, 4, 9, 16, 25, 36, 49, 64, 81]}
      m: {data: [[0, 1, 2, 3], [4, 5, 6, 7], [8, 9, 10, 11]]}
    steps: [{map: 'm[x, :]', into: y}]
    outputs: [y]
  error: [slice, position]
- name: a bound may not use a loop's variable
  spec: |
    inputs: {x: {data: [0, 1, 4, 9, 16, 25, 36, 49, 64, 81]}}
    steps: [{map: 's = 0; for k in 0...2 do s += x[k:k + 3] end; s', into: y}]
    outputs: [y]
  error: [local 'k', by index]
- name: a step of 0 is an error
  spec: |
    inputs: {x: {data: [0, 1, 4, 9, 16, 25, 36, 49, 64, 81]}}
    steps: [{map: 'x[::0]', into: y}]
    outputs: [y]
  error: [step, cannot be 0]
- name: a step that turns out to be 0 is a fault
  spec: |
    inputs: {x: {data: [0, 1, 4, 9, 16, 25, 36, 49, 64, 81]}}
    steps: [{map: 'x[::x[0]]', into: y}]
    outputs: [y]
  error: [step, cannot be 0]
- name: a negative plain subscript is a fault
  spec: |
    inputs: {m: {data: [[0, 1, 2, 3], [4, 5, 6, 7], [8, 9, 10, 11]]}}
    steps: [{map: 'm[-1, :]', into: y}]
    outputs: [y]
  error: [subscript -1 is out of range]
- name: a view needs every axis
  spec: |
    inputs: {m: {data: [[0, 1, 2, 3], [4, 5, 6, 7], [8, 9, 10, 11]]}}
    steps: [{map: 'm[1:]', into: y}]
    outputs: [y]
  error: [needs 2 subscripts]
- name: a view has one bracket
  spec: |
    inputs: {m: {data: [[0, 1, 2, 3], [4, 5, 6, 7], [8, 9, 10, 11]]}}
    steps: [{map: 'm[0][1:]', into: y}]
    outputs: [y]
  error: [one bracket]
- name: a range is no slice
  spec: |
    inputs: {x: {data: [0, 1, 4, 9, 16, 25, 36, 49, 64, 81]}}
    steps: [{map: 'x[1..3]', into: y}]
    outputs: [y]
  error: ['start:stop']
- name: what a stencil is over cannot be sliced
  spec: |
    inputs: {x: {data: [0, 1, 4, 9, 16, 25, 36, 49, 64, 81]}}
    steps: [{stencil: 'x[:]', over: x, border: wrap, into: y}]
    outputs: [y]
  error: [offsets, sliced]
- name: an update reads the old array, and other names keep it
  spec: |
    inputs:
      x: {data: [0, 1, 4, 9, 16, 25, 36, 49, 64, 81]}
      m: {data: [[0, 1, 2, 3], [4, 5, 6, 7], [8, 9, 10, 11]]}
    steps:
      - {map: x, into: old}
      - {map: 'x[:-1]', into: 'x[1:]'}
      - {map: m, into: b}
      - {map: -1, into: 'b[:, 0]'}
      - {map: 99, into: 'b[2, 3]'}
      - {reduce: 'm[:, 1:]', axis: 0, into: 'b[0, 1:]'}
    outputs: [x, old, b, m]
  expect: {x: [0, 0, 1, 4, 9, 16, 25, 36, 49, 64], old: [0, 1, 4, 9, 16, 25, 36, 49, 64, 81], b: [[-1, 15, 18, 21], [-1, 5, 6, 7], [-1, 9, 10, 99]], m: [[0, 1, 2, 3], [4, 5, 6, 7], [8, 9, 10, 11]]}
- name: an update that reverses a long array does not race with itself
  spec: |
    params: {n: 100001}
    steps:
      - {map: i, shape: n, index: i, into: x}
      - repeat: 3
        steps:
          - {map: 'x[::-1] + 1', into: 'x[:]'}
          - {map: 'x[n / 2:0:-1]', into: 'x[1:n / 2 + 1]'}
          - {map: 'x[n / 2:0:-1]', into: 'x[1:n / 2 + 1]'}
      - {reduce: x != n - 1 - i + 3, index: i, into: wrong}
    outputs: [wrong]
  expect: {wrong: 0}
- name: an update keeps the element type
  spec: |
    inputs: {p: {type: u8, data: [1, 2, 3]}}
    steps: [{map: 'p[1:] * 100', into: 'p[1:]'}]
    outputs: [p]
  error: [u8, '300']
- name: an update that faults in place names the first culprit that it read
  spec: |
    params: {n: 3000}
    steps:
      - {map: 'i == 2000 ? 200 : 100', shape: n, index: i, type: u8, into: p}
      - {repeat: 2, steps: [{map: 'p[1000:] + 100', into: 'p[1000:]'}]}
    outputs: [p]
  error: ['300', '[1000]']
- name: a literal goes into an array of f64 unrounded
  spec: |
    steps: [{map: 0, shape: 3, type: f64, into: x}, {map: [0.1, 1 / 3.0], into: ['x[0]', 'x[1]']}]
    outputs: [x]
  expect: {x: [0.1, 0.3333333333333333, 0.0]}
- name: parts of different shapes share a value, and a list may mix parts with names
  spec: |
    inputs:
      x: {data: [0, 1, 4, 9, 16, 25, 36, 49, 64, 81]}
      m: {data: [[0, 1, 2, 3], [4, 5, 6, 7], [8, 9, 10, 11]]}
    steps: [{map: [-1, -2, 'x[3]'], into: ['m[0, :]', 'm[:, 0]', third]}]
    outputs: [m, third]
  expect: {m: [[-2, -1, -1, -1], [-2, 5, 6, 7], [-2, 9, 10, 11]], third: 9}
- name: the subscripts of a part read the old array
  spec: |
    inputs:
      x: {data: [0, 1, 4, 9, 16, 25, 36, 49, 64, 81]}
      m: {data: [[0, 1, 2, 3], [4, 5, 6, 7], [8, 9, 10, 11]]}
    steps:
      - {map: 7 + j, index: j, into: 'm[m[0, 1], :]'}
      - {map: [2, 5], into: ['x[1]', 'x[x[1] + 2]']}
      - {map: 2, into: 'm[m[0, 0], :]'}
    outputs: [m, x]
  expect: {m: [[2, 2, 2, 2], [7, 8, 9, 10], [8, 9, 10, 11]], x: [0, 2, 4, 5, 16, 25, 36, 49, 64, 81]}
- name: updates of records, of a selection and of a reshaped array
  spec: |
    types: {Car: {speed: i32, lane: u8}}
    inputs:
      x: {data: [0, 1, 4, 9, 16, 25, 36, 49, 64, 81]}
      m: {data: [[0, 1, 2, 3], [4, 5, 6, 7], [8, 9, 10, 11]]}
    steps:
      - {map: 'x[:3] > 0 ? Car.new(i32(x[:3]), 1) : nil', into: cars}
      - {map: [nil, 'Car.new(7, 2)'], into: ['cars[1]', 'cars[0]']}
      - {map: 'cars.nil? ? -1 : cars.speed', into: speeds}
      - {select: x, where: x % 2 == 1, into: odd}
      - {map: 0, into: 'odd[-2:]'}
      - {reshape: m, shape: [2, 6], into: wide}
      - {map: 0, into: 'wide[:, 3]'}
    outputs: [speeds, odd, wide]
  expect: {speeds: [7, -1, 4], odd: [1, 9, 25, 0, 0], wide: [[0, 1, 2, 0, 4, 5], [6, 7, 8, 0, 10, 11]]}
- name: LU in place, over parts that shrink to nothing
  spec: |
    inputs: {a: {type: f64, shape: [n, n], data: [[4.0, 1.0, 2.0, 0.5], [1.0, 5.0, 1.0, 2.0], [2.0, 1.0, 6.0, 1.0], [3.0, 2.0, 1.0, 7.0]]}}
    steps:
      - repeat: n
        counter: k
        steps:
          - {map: 'a[k + 1:, k] / a[k, k]', into: 'a[k + 1:, k]'}
          - {map: 'a[k + 1:, k + 1:] - a[k + 1:, k, nil] * a[k, k + 1:]', into: 'a[k + 1:, k + 1:]'}
    outputs: [a]
  expect: {a: [[4.0, 1.0, 2.0, 0.5], [0.25, 4.75, 0.5, 1.875], [0.5, 0.1052631578947, 4.947368421053, 0.5526315789474], [0.75, 0.2631578947368, -0.1276595744681, 6.202127659574]]}
  tolerance: 1.0e-10
  gpu: {kernels: 2, loops: [cooperative], checks: 0, plan: {taking over: 2}}
- name: a fault in a part that shrinks has the position within the part
  spec: |
    params: {n: 6}
    steps:
      - {map: 'i == 4 && j == 5 ? 3 : 9', shape: [n, n], index: [i, j], into: a}
      - repeat: n
        counter: k
        steps:
          - {map: 'a[k:, k:] - 1 + 0 * (1 / a[k:, k:])', into: 'a[k:, k:]'}
    outputs: [a]
  error: [division by zero, '[1, 2]']
- name: a part outside the array is a fault
  spec: |
    params: {k: 3}
    inputs: {m: {data: [[0, 1, 2, 3], [4, 5, 6, 7], [8, 9, 10, 11]]}}
    steps: [{map: 0, into: 'm[k, :]'}]
    outputs: [m]
  error: [subscript 3 is out of range 0...3]
- name: a result has to broadcast to its part
  spec: |
    inputs:
      x: {data: [0, 1, 4, 9, 16, 25, 36, 49, 64, 81]}
      m: {data: [[0, 1, 2, 3], [4, 5, 6, 7], [8, 9, 10, 11]]}
    steps: [{scan: x, into: 'm[0, :]'}]
    outputs: [m]
  error: [broadcast, 'm[0, :]']
- name: a part is of an array that exists
  spec: |
    inputs: {m: {data: [[0, 1, 2, 3], [4, 5, 6, 7], [8, 9, 10, 11]]}}
    steps: [{map: 0, into: 'mm[0, :]'}]
    outputs: [m]
  error: ['''mm'' is not an array']
- name: a list cannot have an array and a part of it
  spec: |
    inputs: {x: {data: [0, 1, 4, 9, 16, 25, 36, 49, 64, 81]}}
    steps: [{map: [x, x], into: [x, 'x[:]']}]
    outputs: [x]
  error: [repeated]
- name: concat joins arrays and views, and their types
  spec: |
    inputs:
      x: {data: [0, 1, 4, 9, 16, 25, 36, 49, 64, 81]}
      m: {data: [[0, 1, 2, 3], [4, 5, 6, 7], [8, 9, 10, 11]]}
    steps:
      - {map: 0.5 + k, shape: 2, index: k, into: halves}
      - {concat: [m, 'm[:, :1]'], axis: -1, into: wide}
      - {concat: ['x[8:]', 'x[:0]', halves, 'm[1, ::2]', 'x[1, nil]'], into: long}
    outputs: [wide, long]
  expect: {wide: [[0, 1, 2, 3, 0], [4, 5, 6, 7, 4], [8, 9, 10, 11, 8]], long: [64.0, 81.0, 0.5, 1.5, 4.0, 6.0, 1.0]}
- name: an array grows by concat in a loop
  spec: |
    steps:
      - {map: 1, shape: 2, into: f}
      - repeat: 5
        steps:
          - {reduce: 'f[-2:]', keepdims: true, into: next_one}
          - {concat: [f, next_one], into: f}
    outputs: [f]
  expect: {f: [1, 1, 2, 3, 5, 8, 13]}
- name: concat needs the other sizes to agree
  spec: |
    inputs: {m: {data: [[0, 1, 2, 3], [4, 5, 6, 7], [8, 9, 10, 11]]}}
    steps: [{concat: [m, 'm[:, 1:]'], into: y}]
    outputs: [y]
  error: [concat, axis 1]
- name: concat needs one rank
  spec: |
    inputs:
      x: {data: [0, 1, 4, 9, 16, 25, 36, 49, 64, 81]}
      m: {data: [[0, 1, 2, 3], [4, 5, 6, 7], [8, 9, 10, 11]]}
    steps: [{concat: [m, x], into: y}]
    outputs: [y]
  error: [concat, rank]
- name: concat takes no arithmetic
  spec: |
    inputs: {x: {data: [0, 1, 4, 9, 16, 25, 36, 49, 64, 81]}}
    steps: [{concat: [x, x + 1], into: y}]
    outputs: [y]
  error: [concat, map]
- name: updates at constant subscripts of a constant shape
  spec: |
    steps:
      - {map: 0, shape: [8, 3, 2], type: i32, keep: true, into: x}
      - {map: 7, into: 'x[7, 1, 1]'}
      - {map: 5, into: 'x[2, 2, :]'}
      - {reduce: x, axis: [1, 2], into: rows}
    outputs: [rows]
  expect: {rows: [0, 0, 10, 0, 0, 0, 0, 7]}
