- name: a reference is read by offset if the stencil is over its array, and otherwise by position
  spec: |
    inputs:
      u: {data: [1, 4, 9, 16]}
      w: {data: [5, 7]}
    functions: |
      def slope(&v) v[1] - v[0] end
      def curve(&v) slope(v) - (v - v[-1]) end
    steps:
      - {stencil: '[curve(u), slope(w), u.slope]', over: u, border: {result: 0}, into: y}
    outputs: [y]
  expect: {y: [[0, 0, 0], [2, 2, 5], [2, 2, 7], [0, 0, 0]]}

- name: passing an array does not name it bare, but the function may
  spec: |
    inputs:
      x: {data: [1, 2, 3]}
      m: {data: [[1, 2], [3, 4]]}
    functions: |
      def total(&v)
        sum = 0
        for k in 0...size(v)
          sum += v[k]
        end
        sum
      end
      def share(&v) 60 * v / total(v) end
    steps:
      - {map: total(x), into: a}
      - {map: m + total(x), into: b}
      - {map: share(x), into: c}
    outputs: [a, b, c]
  expect: {a: 6, b: [[7, 8], [9, 10]], c: [10, 20, 30]}

- name: a bare reference has to broadcast
  spec: |
    inputs: {x: {data: [1, 2, 3]}}
    functions: def twice(&v) 2 * v end
    steps: [{map: twice(x), shape: 5, into: y}]
    outputs: [y]
  error: [broadcast, "'v'"]

- name: a view is passed as an array of its own, and can be sliced again
  spec: |
    inputs: {m: {data: [[0, 1, 4, 9], [16, 25, 36, 49], [64, 81, 100, 121]]}}
    functions: |
      def ends(&v) [v[0], v[size(v) - 1], rank(v)] end
      def steps(&v) v[1:] - v[:-1] end
      def top(&v) ends(v[0, ::-1]) end
    steps:
      - {map: 'ends(m[::-1, 1])', into: a}
      - {map: 'steps(m[1, ::-1])', into: b}
      - {map: 'top(m[1:, 1::2])', into: c}
      - {map: 'total = 0; for k in 0...3 do total += ends(m[k, :2])[1] end; total', into: d}
    outputs: [a, b, c, d]
  expect: {a: [81, 1, 1], b: [-13, -11, -9], c: [49, 25, 1], d: 107}

- name: a subscript is checked against the view
  spec: |
    inputs: {x: {data: [1, 2, 3]}}
    functions: def third(&v) v[2] end
    steps: [{map: 'third(x[:2])', into: y}]
    outputs: [y]
  error: [subscript 2, "0...2"]

- name: a reference hides an array of its name, and starts a local as its element
  spec: |
    inputs:
      u: {data: [1, 2]}
      v: {data: [10, 20]}
    functions: |
      def bumped(&u, by)
        u += by
        u + u[0] + v[1]
      end
    steps: [{map: 'bumped(v, u)', into: y}]
    outputs: [y]
  expect: {y: [41, 52]}

- name: a reference to unions is narrowed
  spec: |
    inputs: {x: {type: i32 | nil, data: [1, null, 3]}}
    functions: |
      def or_zero(&v) v.nil? ? 0 : v + 1 end
    steps: [{map: or_zero(x), into: y}]
    outputs: [y]
  expect: {y: [2, 0, 4]}

- name: methods take references
  spec: |
    types: {Cell: {at: i64}}
    inputs: {x: {data: [5, 6, 7]}}
    functions: |
      class Cell
        def read(&v) v[at] end
        def doubled(&v) 2 * read(v) end
        def self.last(&v) new(size(v) - 1) end
      end
    steps: [{map: 'Cell.last(x).doubled(x)', into: y}]
    outputs: [y]
  expect: {y: 14}

- name: a procedure hands its arrays to functions so
  spec: |
    inputs: {u: {data: [[0, 0, 0], [0, 8, 0], [0, 0, 0]]}}
    functions: |
      def laplacian(&u)
        u[-1, 0] + u[1, 0] + u[0, -1] + u[0, 1] - 4 * u
      end
    procedures:
      smooth:
        takes: {v: [rows, cols], count: []}
        steps:
          - repeat: count
            steps:
              - {stencil: v + laplacian(v) / 8, over: v, border: {pad: 0}, into: v}
        gives: v
    steps: [{call: 'smooth(u, 1)', into: y}]
    outputs: [y]
  expect: {y: [[0, 1, 0], [1, 4, 1], [0, 1, 0]]}

- name: a function passes an array as it sees it, with no position
  spec: |
    inputs: {u: {data: [1, 4, 9]}}
    functions: |
      def second(&v) v[1] end
      def of_u() second(u) end
    steps: [{stencil: '[of_u, second(u)]', over: u, border: clamp, into: y}]
    outputs: [y]
  expect: {y: [[4, 4], [4, 9], [4, 9]]}

- name: a reference takes no value
  spec: |
    inputs: {u: {data: [1, 4, 9]}}
    functions: def head(&v) v[0] end
    steps: [{map: head(u + 1), into: y}]
    outputs: [y]
  error: ["'&v' of 'head' takes an array"]

- name: nor a local
  spec: |
    inputs: {u: {data: [1, 4, 9]}}
    functions: def head(&v) v[0] end
    steps: [{map: 'u = 3; head(u)', into: y}]
    outputs: [y]
  error: [is a local]

- name: a function with a reference does not call itself
  spec: |
    inputs: {u: {data: [1, 4, 9]}}
    functions: def deep(&v) deep(v[1:]) end
    steps: [{map: deep(u), into: y}]
    outputs: [y]
  error: [recursion]

- name: a field comes before a function of its name
  spec: |
    types: {Point: {head: i32}}
    inputs: {p: {type: Point, data: [{head: 5}, {head: 6}]}}
    functions: def head(&v) v[0].head end
    steps: [{map: '[p.head, head(p)]', into: y}]
    outputs: [y]
  expect: {y: [[5, 5], [6, 5]]}

- name: the mark belongs to the parameter
  spec: |
    inputs: {u: {data: [1, 4, 9]}}
    functions: def head(&v) v[0] end
    steps: [{map: head(&u), into: y}]
    outputs: [y]
  error: [by its name alone]
