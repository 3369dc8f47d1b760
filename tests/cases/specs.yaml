- name: inputs and params as outputs
  spec: |
    params: {k: 0.5, on: true}
    inputs: {x: {shape: [n], data: [1, 2]}}
    steps:
      - {map: 1, into: one}
    outputs: [x, k, n, on]
  expect: {"x": [1, 2], "k": 0.5, "n": 2, "on": true}

- name: a size from an expression is checked
  spec: |
    inputs:
      a: {shape: [n], data: [1, 2, 3]}
      b: {shape: [n + 1], data: [1, 2, 3]}
    steps:
      - {map: a, into: y}
    outputs: [y]
  error: ["'b'", "size 3", "4"]

- name: inputs that share a size must agree
  spec: |
    inputs:
      a: {shape: [n], data: [1, 2, 3]}
      b: {shape: [n], data: [1, 2]}
    steps:
      - {map: a, into: y}
    outputs: [y]
  error: ["'n'", "agree"]

- name: data overrides the default of a size
  spec: |
    params: {n: 9}
    inputs: {a: {shape: [n], data: [1, 2]}}
    steps:
      - {map: n, into: y}
    outputs: [y]
  expect: {"y": 2}

- name: data must agree with a size that was set
  spec: |
    inputs: {a: {shape: [n], data: [1, 2]}}
    steps:
      - {map: n, into: y}
    outputs: [y]
  error: ["set to 3"]
  set: {"n": 3}

- name: a setting keeps the type of its param
  spec: |
    params: {k: 1}
    steps:
      - {map: k, into: y}
    outputs: [y]
  error: ["2.5", "i64"]
  set: {"k": 2.5}

- name: a const param is a constant
  spec: |
    params: {k: {value: 2, const: true}}
    steps:
      - {map: 'Array.new(k, 1)', into: y}
    outputs: [y]
  expect: {"y": [1, 1, 1]}
  set: {"k": 3}

- name: a size from a reduce
  spec: |
    inputs:
      x: {type: f32, data: [[1, 2, 3], [4, 5, 9]]}
    steps:
      - {reduce: x > 2, into: count}
      - {map: i, shape: count + 1, index: i, into: y}
    outputs: [y]
  expect: {"y": [0, 1, 2, 3, 4]}

- name: a negative size
  spec: |
    params: {k: -1}
    steps:
      - {map: 1, shape: k, into: y}
    outputs: [y]
  error: ["negative", "-1"]

- name: a shape whose product overflows
  spec: |
    params: {k: 4000000000}
    steps:
      - {map: 1, shape: [k, k, k], into: y}
    outputs: [y]
  error: ["limit"]

- name: a reshape that does not divide
  spec: |
    inputs:
      x: {type: f32, data: [[1, 2, 3], [4, 5, 9]]}
    steps:
      - {reshape: x, shape: [4, -1], into: y}
    outputs: [y]
  error: ["reshape", "6"]

- name: zip needs one shape
  spec: |
    inputs:
      x: {type: f32, data: [[1, 2, 3], [4, 5, 9]]}
    steps:
      - {reshape: x, shape: [3, 2], into: t}
      - {zip: [x, t], into: y}
    outputs: [y]
  error: ["one shape"]

- name: a step that nothing needs is not run
  spec: |
    inputs:
      x: {type: f32, data: [[1, 2, 3], [4, 5, 9]]}
    steps:
      - {map: 1 / i32(x - x), into: bad}
      - {map: x, into: y}
    outputs: [y]
  expect: {"y": [[1, 2, 3], [4, 5, 9]]}
  kernels: 1

- name: data that does not fit its type
  spec: |
    inputs: {a: {type: u8, data: [1, 256]}}
    steps:
      - {map: a, into: y}
    outputs: [y]
  error: ["case.yaml:1:34", "256", "u8"]

- name: ragged data
  spec: |
    inputs: {a: {data: [[1, 2], [3], [4, 5, 6]]}}
    steps:
      - {map: a, into: y}
    outputs: [y]
  error: ["ragged"]

- name: an unknown key
  spec: |
    inputs:
      x: {type: f32, data: [[1, 2, 3], [4, 5, 9]]}
    steps:
      - {map: x, inot: y}
    outputs: [y]
  error: ["'inot'", "'into'"]

- name: a repeated key
  spec: |
    inputs:
      x: {type: f32, data: [[1, 2, 3], [4, 5, 9]]}
    steps:
      - {map: x, into: y, into: z}
    outputs: [y]
  error: ["repeated"]

- name: a key that the verb lacks
  spec: |
    inputs:
      x: {type: f32, data: [[1, 2, 3], [4, 5, 9]]}
    steps:
      - {map: x, op: max, into: y}
    outputs: [y]
  error: ["takes no 'op'"]

- name: a later format version
  spec: |
    ikra: 2
    steps:
      - {map: 1, into: y}
    outputs: [y]
  error: ["version 2"]

- name: a param cannot be rebound
  spec: |
    params: {k: 1}
    steps:
      - {map: 1, into: k}
    outputs: [k]
  error: ["rebound"]

- name: an index may not take a name that is in use
  spec: |
    inputs:
      x: {type: f32, data: [[1, 2, 3], [4, 5, 9]]}
    steps:
      - {map: x, index: [x, j], into: y}
    outputs: [y]
  error: ["index", "'x'"]

- name: a comma inside braces gets a hint
  spec: |
    inputs:
      x: {type: f32, data: [[1, 2, 3], [4, 5, 9]]}
    steps:
      - {map: min(x, 1), into: y}
    outputs: [y]
  error: ["quote"]

- name: a comma inside a list of blocks gets a hint
  spec: |
    inputs:
      x: {type: f32, data: [[1, 2, 3], [4, 5, 9]]}
    steps:
      - {map: [min(x, 1), x], into: y}
    outputs: [y]
  error: ["quote"]

- name: a place inside a quoted block
  spec: |
    inputs:
      x: {type: f32, data: [[1, 2, 3], [4, 5, 9]]}
    steps:
      - {map: "1 +  nope", into: y}
    outputs: [y]
  error: ["case.yaml:4:17"]

- name: anchors and merge keys
  spec: |
    inputs:
      x: {type: f32, data: [[1, 2, 3], [4, 5, 9]]}
    steps:
      - &twice {map: 2 * x, into: x}
      - {<<: *twice, into: y}
    outputs: [y]
  expect: {"y": [[4, 8, 12], [16, 20, 36]]}

- name: launch hints change no result
  spec: |
    inputs:
      x: {type: f32, data: [[1, 2, 3], [4, 5, 9]]}
    steps:
      - {map: x + 1, launch: {block: 5, grid: 1}, into: t}
      - {reduce: t * i, shape: [999, 2, 3], index: [i, j, k], launch: {block: 96, grid: 3}, into: y}
    outputs: [y]
  expect: {"y": 14955030}

- name: an assert always runs
  spec: |
    inputs:
      x: {type: f32, data: [[1, 2, 3], [4, 5, 9]]}
    steps:
      - {assert: x < 9, message: too hot}
    outputs: [x]
  error: ["too hot", "position [1, 2]"]

- name: an assert that holds
  spec: |
    inputs:
      x: {type: f32, data: [[1, 2, 3], [4, 5, 9]]}
    steps:
      - {assert: x < 10}
      - {reduce: x, into: y}
    outputs: [y]
  expect: {"y": 24}
  kernels: 1
