- name: constants are made of params, sizes, functions and earlier constants
  spec: |
    params: {scale: 3}
    constants:
      cells: n * scale
      twice: double(cells)
      moves: [[0, 1], [-1, twice]]
      on: scale > 2
    functions: |
      def double(a) 2 * a end
    inputs: {x: {shape: [n], data: [1, 2]}}
    steps:
      - {map: 'on ? x + moves[1][1] : 0', into: y}
      - {map: 'moves[i][0]', shape: cells / 3, index: i, into: z}
      - repeat: cells
        steps: [{map: x + 1, into: x}]
    outputs: [y, z, x, twice, moves]
  set: {scale: 4}
  expect: {y: [17, 18], z: [0, -1], x: [9, 10], twice: 16, moves: [[0, 1], [-1, 16]]}

- name: a constant is weak if its block is
  spec: |
    float: f32
    params: {rate: 0.2}
    constants: {tenth: rate / 2, typed: f32(0.1), weights: [0.1, 1]}
    inputs: {x: {type: f64, data: 3}}
    steps:
      - {map: '[x * tenth, x * typed, x * weights[0]]', into: y}
    outputs: [y]
  expect: {y: [0.30000000000000004, 0.30000000447034836, 0.30000000000000004]}

- name: a known constant is one wherever that is needed, through choices, functions and loops
  spec: |
    params: {wide: {value: true, const: true}}
    constants:
      reach: 'wide ? 2 : 1'
      bits: halvings(9)
    functions: |
      def halvings(a)
        count = 0
        while a > 1
          a /= 2
          count += 1
        end
        count
      end
    inputs: {u: {data: [1, 2, 4, 8]}}
    steps:
      - {stencil: 'u[reach] + u[bits]', over: u, border: wrap, into: y}
      - {map: '[Array.new(bits, 1).size, [0.5, true, 7][reach]]', into: z}
    outputs: [y, z]
  expect: {y: [12, 9, 3, 6], z: [3, 7]}

- name: one that is made of a param is not
  spec: |
    params: {wide: 1}
    constants: {reach: wide + 1}
    inputs: {u: {data: [1, 2, 4, 8]}}
    steps: [{stencil: 'u[reach]', over: u, border: wrap, into: y}]
    outputs: [y]
  error: [offsets]

- name: a constant that never ends costs nothing unless it is used
  spec: |
    constants:
      endless: |
        k = 1
        k = 3 - k while k > 0
        k
    steps: [{map: 1, into: y}]
    outputs: [y]
  expect: {y: 1}

- name: constants that double do not take exponential time
  spec: |
    params: {c0: 1}
    constants: {c1: c0 + c0, c2: c1 + c1, c3: c2 + c2, c4: c3 + c3, c5: c4 + c4, c6: c5 + c5, c7: c6 + c6, c8: c7 + c7,
                c9: c8 + c8, d0: c9 + c9, d1: d0 + d0, d2: d1 + d1, d3: d2 + d2, d4: d3 + d3, d5: d4 + d4, d6: d5 + d5,
                d7: d6 + d6, d8: d7 + d7, d9: d8 + d8, e0: d9 + d9, e1: e0 + e0, e2: e1 + e1, e3: e2 + e2, e4: e3 + e3}
    outputs: [e4]
  expect: {e4: 16777216}

- name: a constant in the shape of an input is checked
  spec: |
    constants: {q: 3}
    inputs: {x: {shape: [q], data: [1, 2]}}
    outputs: [x]
  error: ["'x'", "3"]

- name: constants serve as init, borders, bins and bounds, and start locals
  spec: |
    constants: {start: 10, bins: 2}
    inputs: {x: {data: [1, 2, 3]}}
    steps:
      - {reduce: x, init: start, into: a}
      - {stencil: 'x[1]', over: x, border: {pad: start}, into: b}
      - {scatter: x, at: x % bins, bins: bins, into: c}
      - {map: 'start += x[bins:]; start', into: d}
    outputs: [a, b, c, d]
  expect: {a: 16, b: [2, 3, 10], c: [2, 4], d: [13]}

- name: a constant may be a record
  spec: |
    types: {Point: {x: i32, y: i32}}
    constants: {corner: 'Point.new(3, 4)'}
    steps: [{map: corner.x * corner.y, into: y}]
    outputs: [y]
  expect: {y: 12}

- name: a bare number keeps its digits as an output
  spec: |
    constants: {start: 1700000001.5}
    outputs: [start]
  expect: {start: 1700000001.5}

- name: a constant uses only earlier ones
  spec: |
    constants: {a: b + 1, b: 2}
    outputs: [a]
  error: ["'b'", come before]

- name: and no array
  spec: |
    inputs: {x: {data: [1, 2]}}
    constants: {a: 'x[0]'}
    outputs: [a]
  error: ["'x'", cannot use an array]

- name: a constant cannot be bound again
  spec: |
    constants: {a: 1}
    steps: [{map: 2, into: a}]
    outputs: [a]
  error: [is a constant]

- name: nor have the name of a param
  spec: |
    params: {a: 1}
    constants: {a: 1}
    outputs: [a]
  error: [defined twice, "case.yaml:1:10", "case.yaml:2:13"]

- name: a fraction is not lost in a constant
  spec: |
    constants: {third: 1 / 3}
    steps: [{map: third * 1.5, into: y}]
    outputs: [y]
  error: [1.0 / 3]

- name: a fault in a constant names it
  spec: |
    params: {n: 0}
    constants: {share: 10 / n}
    steps: [{map: share + i, shape: 3, index: i, into: y}]
    outputs: [y]
  error: [division by zero, "case.yaml:2", share]

- name: a constant does not take the name of a record
  spec: |
    types: {A: {x: i32}}
    constants: {A: 1}
    outputs: [A]
  error: [defined twice]
