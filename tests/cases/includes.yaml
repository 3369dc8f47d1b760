- name: includes nest, and are read once
  spec: |
    include: [parts/operators.yaml, parts/base.yaml]
    inputs: {u: {data: [1, 4, 9, 16]}}
    steps:
      - {stencil: slope(u), over: u, border: wrap, into: a}
      - {map: slope(u), shape: 1, into: b}
      - {call: doubled(u), into: c}
    outputs: [a, b, c]
  files:
    parts/base.yaml: |
      constants: {two: 2}
    parts/operators.yaml: |
      include: [base.yaml]
      functions: |
        def slope(&v)
          two * (v[1] - v[0])
        end
      procedures:
        doubled: {takes: [v], steps: [{map: two * v, into: v}], gives: v}
  expect: {"a": [6, 10, 14, -30], "b": [6], "c": [2, 8, 18, 32]}

- name: types and methods are included, and an included function calls the spec's methods
  spec: |
    include: shapes.yaml
    types: {Square: {side: i32, corner: Point}}
    inputs: {p: {type: Point, data: {x: 1, y: 2}}}
    functions: |
      class Square
        def area() side * side end
      end
    steps: [{map: 'doubled_area(Square.new(3, p)) + p.norm', into: y}]
    outputs: [y]
  files:
    shapes.yaml: |
      ikra: 1
      description: Points.
      types: {Point: {x: i32, y: i32}}
      functions: |
        class Point
          def norm() x + y end
        end
        def doubled_area(shape) 2 * shape.area end
  expect: {y: 21}

- name: an included file does not see the spec's functions, so its built-ins stay
  spec: |
    include: [a.yaml]
    functions: def abs(x) 100 end
    steps: [{map: '[distance(1, 4), abs(1)]', into: y}]
    outputs: [y]
  files:
    a.yaml: "functions: def distance(a, b) abs(a - b) end"
  expect: {y: [3, 100]}

- name: nor its params
  spec: |
    include: [a.yaml]
    params: {n: 3}
    steps: [{call: p(), into: y}]
    outputs: [y]
  files:
    a.yaml: "procedures: {p: {steps: [{map: n, into: y}], gives: y}}"
  error: ["a.yaml:1:32", "unknown name 'n'", sees only, "case.yaml:3"]

- name: nor its arrays
  spec: |
    include: [a.yaml]
    inputs: {x: {data: [1]}}
    steps: [{map: head, into: y}]
    outputs: [y]
  files:
    a.yaml: "functions: def head() x[0] end"
  error: ["unknown name 'x'", sees only]

- name: nor the constants of a file that is included beside it
  spec: &beside |
    include: [a.yaml, b.yaml]
    steps: [{call: p(), into: y}]
    outputs: [y]
  files:
    a.yaml: "constants: {one: 1}"
    b.yaml: "constants: {two: one + 1}"
  error: ["unknown name 'one'", sees only]

- name: nor its procedures
  spec: *beside
  files:
    a.yaml: "procedures: {q: {takes: a, gives: a}}"
    b.yaml: "procedures: {p: {steps: [{call: q(1), into: y}], gives: y}}"
  error: ["unknown procedure 'q'", sees only]

- name: nor its functions
  spec: *beside
  files:
    a.yaml: "functions: def f(a) a end"
    b.yaml: "constants: {two: f(2)}"
  error: ["unknown function 'f'", sees only]

- name: nor its types
  spec: *beside
  files:
    a.yaml: "types: {A: {x: i32}}"
    b.yaml: "types: {B: {a: A}}"
  error: ["unknown type 'A'", sees only]

- name: what a file includes is included too, by whatever path
  spec: *beside
  files:
    parts/base.yaml: "constants: {one: 1}"
    a.yaml: "{include: parts/base.yaml, constants: {two: one + 1}}"
    b.yaml: "{include: [./parts/../a.yaml], procedures: {p: {steps: [{map: one + two, into: y}], gives: y}}}"
  expect: {y: 3}

- name: two definitions of one name show both
  spec: *beside
  files:
    a.yaml: "constants: {f: 1}"
    b.yaml: "functions: def f(a) a end"
  error: ["'f' is defined twice", "a.yaml:1:13", "b.yaml:1:16"]

- name: so do two records
  spec: *beside
  files:
    a.yaml: "types: {A: {x: i32}}"
    b.yaml: "types: {A: {x: i32}}"
  error: ["'A' is defined twice", "a.yaml:1:9", "b.yaml:1:9"]

- name: a missing file names the chain that led to it
  spec: *beside
  files:
    a.yaml: "include: parts/first.yaml"
    parts/first.yaml: "include: gone.yaml"
  error: [parts/gone.yaml, No such file, "first.yaml:1:10", "a.yaml:1:10: note: included here", "case.yaml:1:11: note"]

- name: so does a circle
  spec: *beside
  files:
    a.yaml: "include: b.yaml"
    b.yaml: "include: a.yaml"
  error: ["circular: a.yaml includes b.yaml, which includes a.yaml", "case.yaml:1:11"]

- name: and bad YAML
  spec: *beside
  files:
    a.yaml: "constants: {a: [1}"
  error: ["a.yaml:1:", not valid YAML, "case.yaml:1:11: note"]

- name: an included file has only definitions
  spec: *beside
  files:
    a.yaml: "params: {n: 1}"
  error: ["an included file has no 'params'"]

- name: a folder is not included
  spec: "include: parts"
  files:
    parts/a.yaml: "{}"
  error: [not a plain file]

- name: std is built in
  spec: |
    include: [std/linalg]
    inputs:
      a: {type: f64, data: [[1, 2, 3], [4, 5, 6]]}
      v: {type: f32, data: [1, 0, -1]}
    steps:
      - {call: transpose(a), into: t}
      - {call: 'matmul(a, t)', into: gram}
      - {call: 'matmul(a, v)', into: av}
      - {call: 'matmul(a[:, :0], t[:0, :])', into: zeros}
    outputs: [t, gram, av, zeros]
  expect: {t: [[1, 4], [2, 5], [3, 6]], gram: [[14, 32], [32, 77]], av: [-2, -2], zeros: [[0, 0], [0, 0]]}

- name: matmul checks the inner size
  spec: |
    include: [std/linalg]
    inputs: {a: {data: [[1, 2, 3], [4, 5, 6]]}}
    steps: [{call: 'matmul(a, a)', into: y}]
    outputs: [y]
  error: [inner, is 3, has 2, "case.yaml:3:10: note: in 'matmul'"]

- name: a user's name hides one from std, but only from the files that see it
  spec: |
    include: [a.yaml, std/linalg]
    inputs: {m: {data: [[1, 2], [3, 4]]}}
    procedures:
      transpose: {takes: a, steps: [{map: -a, into: a}], gives: a}
      _matrix_times_matrix: {takes: [a, b], gives: a}
    steps:
      - {call: transpose(m), into: own}
      - {call: flip(m), into: theirs}
      - {call: 'matmul(m, m)', into: matmul}
    outputs: [own, theirs, matmul]
  files:
    a.yaml: "{include: std/linalg, procedures: {flip: {takes: a, steps: [{call: transpose(a), into: a}], gives: a}}}"
  expect: {own: [[-1, -2], [-3, -4]], theirs: [[1, 3], [2, 4]], matmul: [[7, 10], [15, 22]]}

- name: an unknown file of std
  spec: "include: std/lineal"
  error: [std/linalg]
