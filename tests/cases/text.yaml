- name: a comment does not swallow the line that YAML folds into it
  spec: |
    inputs: {x: {data: [1, 2]}}
    steps:
      - map: >
          y = x * 2  # doubled
          y + 100
        into: y
    outputs: [y]
  error: ["5:7", "folds", "'|'"]

- name: nor in quotes, after a second comment
  spec: |
    inputs: {x: {data: [1, 2]}}
    steps:
      - reduce: x
        where: 'x > 0  # positive
          # and also
          && x < 2'
        into: y
    outputs: [y]
  error: ["6:7", "'|'"]

- name: nor in a plain value
  spec: |
    steps:
      - map: 1#one
          + 2
        into: y
    outputs: [y]
  error: ["'|'"]

- name: nor in functions
  spec: |
    functions: >
      def f(v); v * 2 # doubled
      + 1; end
    steps: [{map: f(1), into: y}]
    outputs: [y]
  error: ["'|'"]

- name: a folded comment that swallows nothing is allowed, and so is any message
  spec: |
    description: >
      Run #1,
      again.
    inputs: {x: {data: [1, 2]}}
    steps:
      - map: >
          y = x * 2  # doubled

          y +
          100  # shifted,
          # and no more
        into: y
      - map: "x  # as it \
          is\n"
        into: z
      - assert: x > 0
        message: >
          sample #1
          is negative
    outputs: [y, z]
  expect: {"y": [102, 104], "z": [1, 2]}

- name: inline data that its type would make infinite
  spec: |
    inputs: {x: {type: f16, data: [1, 70000]}}
    outputs: [x]
  error: ["70000", "does not fit f16"]

- name: inline data that no type holds
  spec: |
    inputs: {x: {data: [1e999]}}
    outputs: [x]
  error: ["1e999", "does not fit f64"]

- name: a repeated key in a large map
  spec: |
    params: {a: 1, b: 1, c: 1, d: 1, e: 1, f: 1, g: 1, h: 1, i: 1, j: 1, k: 1, l: 1, m: 1, n: 1, o: 1, p: 1, q: 1, r: 1, q: 2}
    outputs: [a]
  error: ["'q' is repeated"]
