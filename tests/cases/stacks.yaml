# Maps with `stack`.
- name: a tuple is laid along a new last axis, and nested ones along further axes
  spec: |
    inputs: {x: {type: i32, data: [1, 2, 3, 4, 5]}, m: {data: [[1, 2], [3, 4], [5, 6]]}}
    steps:
      - {map: '[x, x * x, 0.5]', stack: true, into: flat}
      - {map: '[[m, -m], [i, j]]', index: [i, j], stack: true, into: nested}
      - {map: [1, 2], stack: true, into: listed}
      - {map: '[x]', stack: true, type: u8, into: lone}
      - {map: '[x[:0], 1]', stack: true, into: empty}
      - {map: '[x, x * 1i]', stack: true, into: z}
      - {reduce: flat, axis: 1, into: totals}
    outputs: [flat, nested, listed, lone, empty, z, totals]
  expect:
    flat: [[1, 1, 0.5], [2, 4, 0.5], [3, 9, 0.5], [4, 16, 0.5], [5, 25, 0.5]]
    nested:
      - [[[1, -1], [0, 0]], [[2, -2], [0, 1]]]
      - [[[3, -3], [1, 0]], [[4, -4], [1, 1]]]
      - [[[5, -5], [2, 0]], [[6, -6], [2, 1]]]
    listed: [1, 2]
    lone: [[1], [2], [3], [4], [5]]
    empty: []
    z: [[[1, 0], [0, 1]], [[2, 0], [0, 2]], [[3, 0], [0, 3]], [[4, 0], [0, 4]], [[5, 0], [0, 5]]]
    totals: [2.5, 6.5, 12.5, 20.5, 30.5]

- name: a stack runs in loops, and goes into parts
  spec: |
    inputs: {pairs: {data: [[0, 1], [2, 1], [1, 1]]}}
    steps:
      - repeat: 10
        steps:
          - {map: '[pairs[:, 1], pairs[:, 0] + pairs[:, 1]]', stack: true, into: pairs}
      - {map: '[pairs[1:, 1], pairs[1:, 0]]', stack: true, into: 'pairs[1:, :]'}
    outputs: [pairs]
  expect: {pairs: [[55, 89], [199, 123], [144, 89]]}

- name: a stack beside a stencil in a loop
  spec: |
    inputs: {u: {data: [[1, 0], [0, 0], [0, 2], [0, 0]]}}
    steps:
      - repeat: 3
        steps:
          - {stencil: 'u[-1, 0]', over: u, border: wrap, into: u}
          - {map: '[u[:, 1], u[:, 0]]', stack: true, into: u}
    outputs: [u]
  expect: {u: [[0, 0], [2, 0], [0, 0], [0, 1]]}

- name: a stack needs a tuple
  spec: "{steps: [{map: 1, stack: true, into: y}], outputs: [y]}"
  error: [stack, tuple of numbers]

- name: a stack is not ragged
  spec: "{steps: [{map: '[[1, 2], [3]]', stack: true, into: y}], outputs: [y]}"
  error: [stack, of one length]

- name: a stack's numbers have one type
  spec: "{steps: [{map: '[1, true]', stack: true, into: y}], outputs: [y]}"
  error: [bool]

- name: a stack's type is that of one number
  spec: "{steps: [{map: [1, 2], stack: true, type: [i32, i32], into: y}], outputs: [y]}"
  error: [stack, one number]

- name: a stack keeps to the highest rank
  spec: "{steps: [{map: '[[1]]', shape: [1, 1, 1, 1, 1, 1, 1], stack: true, into: y}], outputs: [y]}"
  error: [stack, limit of 8]

- name: a number that does not fit a stack's type is a fault
  spec: "{inputs: {x: {data: [1, 300]}}, steps: [{map: [0, x], stack: true, type: u8, into: y}], outputs: [y]}"
  error: ["300", u8]
