- name: border pad
  spec: |
    inputs:
      u: {type: i32, data: [[0, 7, 1, 8, 2], [9, 3, 10, 4, 11], [5, 12, 6, 0, 7], [1, 8, 2, 9, 3]]}
    steps:
      - stencil: u + 2 * u[-1, 0] + 3 * u[0][-1] + 5 * u[1, 1]
        over: u
        border: {pad: 9}
        into: y
    outputs: [y]
  expect: {"y": [[60, 75, 60, 84, 89], [96, 74, 21, 85, 72], [90, 43, 107, 41, 74], [83, 80, 83, 60, 89]]}

- name: border clamp
  spec: |
    inputs:
      u: {type: i32, data: [[0, 7, 1, 8, 2], [9, 3, 10, 4, 11], [5, 12, 6, 0, 7], [1, 8, 2, 9, 3]]}
    steps:
      - stencil: u + 2 * u[-1, 0] + 3 * u[0][-1] + 5 * u[1, 1]
        over: u
        border: clamp
        into: y
    outputs: [y]
  expect: {"y": [[15, 71, 44, 82, 85], [96, 74, 21, 85, 62], [78, 43, 107, 41, 44], [54, 45, 83, 30, 59]]}

- name: border wrap
  spec: |
    inputs:
      u: {type: i32, data: [[0, 7, 1, 8, 2], [9, 3, 10, 4, 11], [5, 12, 6, 0, 7], [1, 8, 2, 9, 3]]}
    steps:
      - stencil: u + 2 * u[-1, 0] + 3 * u[0][-1] + 5 * u[1, 1]
        over: u
        border: wrap
        into: y
    outputs: [y]
  expect: {"y": [[23, 73, 46, 84, 77], [102, 74, 21, 85, 52], [84, 43, 107, 41, 34], [55, 40, 78, 25, 44]]}

- name: border reflect
  spec: |
    inputs:
      u: {type: i32, data: [[0, 7, 1, 8, 2], [9, 3, 10, 4, 11], [5, 12, 6, 0, 7], [1, 8, 2, 9, 3]]}
    steps:
      - stencil: u + 2 * u[-1, 0] + 3 * u[0][-1] + 5 * u[1, 1]
        over: u
        border: reflect
        into: y
    outputs: [y]
  expect: {"y": [[15, 71, 44, 82, 85], [96, 74, 21, 85, 62], [78, 43, 107, 41, 44], [54, 45, 83, 30, 59]]}

- name: border mirror
  spec: |
    inputs:
      u: {type: i32, data: [[0, 7, 1, 8, 2], [9, 3, 10, 4, 11], [5, 12, 6, 0, 7], [1, 8, 2, 9, 3]]}
    steps:
      - stencil: u + 2 * u[-1, 0] + 3 * u[0][-1] + 5 * u[1, 1]
        over: u
        border: mirror
        into: y
    outputs: [y]
  expect: {"y": [[54, 63, 62, 74, 68], [78, 74, 21, 85, 27], [99, 43, 107, 41, 74], [95, 65, 38, 50, 44]]}

- name: border result and keep
  spec: |
    inputs:
      u: {type: i32, data: [1, 2, 3, 4]}
    steps:
      - stencil: u[-1] + u + u[1]
        over: u
        border: {result: 99}
        into: a
      - stencil: u + u[1]
        over: u
        border: keep
        into: b
    outputs: [a, b]
  expect: {"a": [99, 6, 9, 99], "b": [3, 5, 7, 4]}

- name: a window wider than the array
  spec: |
    inputs:
      u: {type: i32, data: [1, 2]}
    steps:
      - stencil: t = 0; for k in -3..3; t += u[k]; end; t
        over: u
        offsets: {distance: 3}
        border: wrap
        into: y
    outputs: [y]
  expect: {"y": [11, 10]}

- name: a computed offset outside the neighbourhood
  spec: |
    inputs:
      u: {type: i32, data: [[1, 2], [3, 4]]}
    steps:
      - stencil: u[u % 2, 1]
        over: u
        offsets: {distance: 1, directions: 1}
        border: clamp
        into: y
    outputs: [y]
  error: ["case.yaml:4:", "offset"]

- name: a border per axis
  spec: |
    inputs:
      u: {type: i32, data: [[1, 2, 3], [4, 5, 6]]}
    steps:
      - stencil: 10 * u[1, 0] + u[0, 1]
        over: u
        border: [{pad: 0}, wrap]
        into: y
    outputs: [y]
  expect: {"y": [[42, 53, 61], [5, 6, 4]]}

- name: two arrays keep their centres
  spec: |
    inputs:
      u: {type: u8, data: [1, 2, 4, 8]}
    steps:
      - {map: 0.5 * u, into: v}
      - {stencil: '[u[1] + v[-1], v]', over: [u, v], border: keep, into: y}
    outputs: [y]
  expect: {"y": [[1, 0.5], [4.5, 1], [9, 2], [8, 4]]}
  kernels: 1

- name: a reduce fuses behind a stencil
  spec: |
    inputs:
      u: {type: u8, data: [1, 2, 4, 8]}
    steps:
      - {stencil: 'u[1] - u', over: u, border: clamp, into: d}
      - {reduce: d, op: max, into: y}
    outputs: [y]
  expect: {"y": 4}
  kernels: 1

- name: listed offsets make the border
  spec: |
    inputs:
      u: {type: u8, data: [1, 2, 4, 8]}
    steps:
      - {stencil: 'u[u / 2]', over: u, offsets: [1, 2], border: {result: 0}, into: y}
    outputs: [y]
  expect: {"y": [1, 4, 0, 0]}

- name: a constant offset outside the neighbourhood
  spec: |
    inputs:
      u: {type: u8, data: [1, 2, 4, 8]}
    steps:
      - {stencil: 'u[2]', over: u, offsets: {distance: 1}, border: wrap, into: y}
    outputs: [y]
  error: ["offset [2]"]

- name: a computed offset needs offsets
  spec: |
    inputs:
      u: {type: u8, data: [1, 2, 4, 8]}
    steps:
      - {stencil: 'u[u]', over: u, border: wrap, into: y}
    outputs: [y]
  error: ["computed", "offsets"]

- name: a border is required
  spec: |
    inputs:
      u: {type: u8, data: [1, 2, 4, 8]}
    steps:
      - {stencil: u, over: u, into: y}
    outputs: [y]
  error: ["border"]

- name: a misspelt border
  spec: |
    inputs:
      u: {type: u8, data: [1, 2, 4, 8]}
    steps:
      - {stencil: u, over: u, border: warp, into: y}
    outputs: [y]
  error: ["'wrap'"]

- name: padding has to fit the array
  spec: |
    inputs:
      u: {type: u8, data: [1, 2, 4, 8]}
    steps:
      - {stencil: 'u[1]', over: u, border: {pad: -1}, into: y}
    outputs: [y]
  error: ["-1", "u8"]
