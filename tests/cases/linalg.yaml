# std/linalg on matrices of less than a block. tests/tool/test_linalg.py has larger ones.
- name: the library factors and solves
  spec: |
    include: [std/linalg]
    params: {n: 99}
    inputs:
      m: {type: f64, data: [[0.0, 2.0, 1.0], [4.0, 1.0, 3.0], [2.0, 5.0, 9.0]]}
      b: {type: f64, data: [1, 2, 3]}
    steps:
      - {call: transpose(m), into: t}
      - {call: 'matmul(m, t)', into: s}
      - {call: cholesky(s), into: l}
      - {call: lu(m), into: [factors, order]}
      - {call: 'solve(m, b)', into: x}
      - {call: 'solve_lower(s, m)', into: y}
    outputs: [l, factors, order, x, y]
  expect: {"l": [[2.2360679775, 0.0, 0.0], [2.2360679775, 4.582575694956, 0.0], [8.497058314499, 4.582575694956, 4.098780306384]], "factors": [[4.0, 1.0, 3.0], [0.5, 4.5, 7.5], [0.0, 0.4444444444444, -2.333333333333]], "order": [1, 2, 0], "x": [0.4047619047619, 0.5238095238095, -0.04761904761905], "y": [[0.0, 0.4, 0.2], [0.1538461538462, -0.03846153846154, 0.07692307692308], [-0.03776223776224, -0.00965034965035, 0.0193006993007]]}
  tolerance: 1.0e-10

- name: a singular matrix is a fault
  spec: |
    include: [std/linalg]
    inputs:
      m: {type: f64, data: [[1, 2], [2, 4]]}
    steps: [{call: 'solve(m, m)', into: x}]
    outputs: [x]
  error: ["singular"]

- name: integer matrices are factored in f64, and multiplied as integers
  spec: |
    include: [std/linalg]
    inputs: {m: {type: i8, data: [[9, 3], [3, 2]]}, b: {type: f32, data: [1, 0]}}
    steps:
      - {call: cholesky(m), into: l}
      - {call: 'solve_upper(m, b)', into: x}
      - {call: 'matmul(m, m)', into: square}
      - {map: '[l.is_a?(f64), x.is_a?(f64), square.is_a?(i64)]', into: [a, c, d]}
      - {reduce: a && c && d, op: all, into: typed}
    outputs: [l, x, square, typed]
  expect: {l: [[3, 0], [1, 1]], x: [0.1111111111111111, 0], square: [[90, 33], [33, 13]], typed: true}
  tolerance: 1.0e-15

- name: a batch is one more first axis
  spec: |
    include: [std/linalg]
    inputs:
      m: {type: f64, data: [[[1, 2], [4, 4]], [[2, 0], [1, 4]]]}
      v: {type: f64, data: [[1, 2], [3, 4]]}
    steps:
      - {call: transpose(m), into: t}
      - {call: 'matmul(m, v)', into: x}
      - {call: 'matmul(m, t)', into: gram}
    outputs: [t, x, gram]
  expect: {t: [[[1, 4], [2, 4]], [[2, 1], [0, 4]]], x: [[5, 12], [6, 19]], gram: [[[5, 12], [12, 32]], [[4, 2], [2, 17]]]}

- name: Cholesky's factor of a complex matrix conjugates, and a real triangle takes a complex side
  spec: |
    include: [std/linalg]
    inputs:
      h: {type: c64, data: [[[4, 0], [.nan, .nan]], [[2, 2], [11, 0]]]}
      t: {type: f32, data: [[2, .nan], [1, 4]]}
    steps:
      - {call: cholesky(h), into: l}
      - {call: 'solve_lower(t, l[:, 0])', into: x}
    outputs: [l, x]
  expect: {l: [[[2, 0], [0, 0]], [[1, 1], [3, 0]]], x: [[1, 0], [0, 0.25]]}

- name: a zero pivot is a fault without pivoting, though the matrix has an inverse
  spec: |
    include: [std/linalg]
    inputs: {m: {type: f64, data: [[0, 1], [1, 0]]}}
    steps: [{call: lu_unpivoted(m), into: f}]
    outputs: [f]
  error: [singular, a pivot is 0, "in 'lu_unpivoted', called here"]

- name: a singular triangle is a fault that names its place in the batch
  spec: |
    include: [std/linalg]
    inputs: {m: {type: f64, data: [[[1, 1], [1, 1]], [[1, 1], [1, 1]], [[1, 1], [1, 0]]]}}
    steps: [{call: 'solve_lower(m, m)', into: x}]
    outputs: [x]
  error: [singular, "position [2, 1]"]

- name: a matrix that is only semidefinite has no Cholesky factor
  spec: |
    include: [std/linalg]
    inputs: {m: {type: f64, data: [[1, 1], [1, 1]]}}
    steps: [{call: cholesky(m), into: l}]
    outputs: [l]
  error: [not positive definite, "case.yaml:3:10: note: in 'cholesky'"]

- name: a matrix to factor is square
  spec: |
    include: [std/linalg]
    inputs: {m: {data: [[1, 2, 3], [4, 5, 6]]}}
    steps: [{call: lu(m), into: [f, order]}]
    outputs: [f]
  error: ["'lu' takes 'a'", square, axis 1, is 2, has 3]

- name: a vector is no matrix
  spec: |
    include: [std/linalg]
    inputs: {v: {data: [1, 2]}}
    steps: [{call: cholesky(v), into: l}]
    outputs: [l]
  error: [of rank 2, has rank 1]

- name: a right-hand side has a row for each of the matrix's
  spec: |
    include: [std/linalg]
    inputs: {m: {data: [[1, 2], [3, 4]]}, b: {data: [1, 2, 3]}}
    steps: [{call: 'solve(m, b)', into: x}]
    outputs: [x]
  error: ["'b'", axis 0, is 2, has 3]

- name: batches have one length
  spec: |
    include: [std/linalg]
    inputs: {m: {data: [[[1]], [[2]]]}, b: {data: [[[1]]]}}
    steps: [{call: 'solve(m, b)', into: x}]
    outputs: [x]
  error: [batch, is 2, has 1]

- name: the library's private names are free for users
  spec: |
    include: [std/linalg]
    constants: {_block: 1}
    functions: def _float(x) 0 end
    procedures: {_lu_unpivoted: {takes: a, gives: a}}
    inputs: {m: {type: f64, data: [[1, 2], [4, 4]]}}
    steps:
      - {call: lu_unpivoted(m), into: f}
      - {call: _lu_unpivoted(f), into: f}
      - {map: f + _float(m) + _block, into: f}
    outputs: [f]
  expect: {f: [[2, 3], [5, -3]]}

- name: users cannot call the library's private procedures
  spec: "{include: std/linalg, inputs: {m: {data: [[1]]}}, steps: [{call: _batch(m), into: b}], outputs: [b]}"
  error: ["unknown procedure '_batch'", to itself]

- name: nor name its private constants
  spec: "{include: std/linalg, steps: [{map: _block, into: b}], outputs: [b]}"
  error: ["unknown name '_block'", to itself]

- name: nor its private functions
  spec: "{include: std/linalg, steps: [{map: _float(1), into: b}], outputs: [b]}"
  error: ["unknown function '_float'", to itself]
