# Reduces in segments, scans in reverse and in sequence, and the first few of a sort.
- name: segments, some empty
  spec: |
    inputs:
      x: {data: [0, 1, 4, 9, 16, 25, 36, 49, 64, 81]}
      m: {data: [[0, 1, 2, 3], [4, 5, 6, 7], [8, 9, 10, 11]]}
      starts: {type: i32, data: [1, 1, 4, 4, 5, 10]}
    steps:
      - {reduce: x, segments: starts, into: sums}
      - {reduce: x, segments: starts, op: max, init: -1, into: tops}
      - {reduce: x, segments: 'starts[3:]', op: argmax, into: places}
      - {reduce: m, segments: 'x[:2]', into: rows}
    outputs: [sums, tops, places, rows]
  expect: {"sums": [0, 14, 0, 16, 255], "tops": [-1, 9, -1, 16, 81], "places": [4, 9], "rows": [[0, 1, 2, 3]]}

- name: segments may not fall
  spec: |
    inputs:
      x: {data: [0, 1, 4, 9, 16, 25, 36, 49, 64, 81]}
      m: {data: [[0, 1, 2, 3], [4, 5, 6, 7], [8, 9, 10, 11]]}
      starts: {data: [0, 5, 3]}
    steps:
      - {reduce: x, segments: starts, into: y}
    outputs: [y]
  error: ["segments", "fall"]

- name: very uneven segments
  spec: |
    steps:
      - {map: 'r == 0 ? 0 : min(300000, 200000 + r * r / 40)', shape: 2501, index: r, into: starts}
      - {reduce: i % 7, shape: 300000, index: i, segments: starts, into: sums}
      - {reduce: sums * (r + 1), index: r, into: check}
    outputs: [check]
  expect: {"check": 400754299}

- name: reverse and sequential scans
  spec: |
    inputs:
      x: {data: [0, 1, 4, 9, 16, 25, 36, 49, 64, 81]}
      m: {data: [[0, 1, 2, 3], [4, 5, 6, 7], [8, 9, 10, 11]]}
    functions: |
      def digits(a, b)
        10 * a + b
      end
      def advance(state, value)
        [state[1], state[0] - 2 * state[1] + value]
      end
    steps:
      - {scan: m, axis: 0, reverse: true, exclusive: true, into: below}
      - {scan: 'm[0, :]', op: digits, sequential: true, reverse: true, init: 7, into: number}
      - {scan: m, op: advance, sequential: true, init: '[0, 1]', into: states}
    outputs: [below, number, states]
  expect: {"below": [[12, 14, 16, 18], [8, 9, 10, 11], [0, 0, 0, 0]], "number": [73210, 7321, 732, 73], "states": [[[1, -2], [-2, 6], [6, -12], [-12, 33]], [[1, 2], [2, 2], [2, 4], [4, 1]], [[1, 6], [6, -2], [-2, 20], [20, -31]]]}

- name: the first few of a sort are stable
  spec: |
    inputs:
      x: {data: [0, 1, 4, 9, 16, 25, 36, 49, 64, 81]}
      m: {data: [[0, 1, 2, 3], [4, 5, 6, 7], [8, 9, 10, 11]]}
    steps:
      - {sort: j, by: (31 * i + 7919 * j) % 1009, shape: [3, 50000], index: [i, j], first: 4, into: best}
      - {sort: 'x[:3]', descending: true, first: 8, into: all}
    outputs: [best, all]
  expect: {"best": [[0, 1009, 2018, 3027], [508, 1517, 2526, 3535], [7, 1016, 2025, 3034]], "all": [4, 1, 0]}

- name: segments take every operator, a filter and further axes
  spec: |
    inputs:
      x: {data: [3, 1, 4, 1, 5, 9, 2, 6]}
      starts: {type: u8, data: [1, 3, 3, 7]}
    functions: |
      def digits(a, b)
        [a[0] * b[1] + b[0], a[1] * b[1]]
      end
    steps:
      - {reduce: x, segments: starts, op: mean, into: means}
      - {reduce: x, segments: starts, where: x > 1, op: product, into: products}
      - {reduce: [x, 10], segments: starts, op: digits, init: [7, 1], into: [numbers, powers]}
      - {reduce: 'x[i] * (j - 1)', shape: [8, 3], index: [i, j], segments: 'starts[1:] - [0, 1, 0][1]', into: table}
      - {reduce: 'x[i] * (j - 1)', shape: [8, 3], index: [i, j], segments: 'starts[::3]', op: argmin, into: places}
    outputs: [means, products, numbers, table, places]
  expect:
    means: [2.5, nan, 4.25]
    products: [4, 1, 90]
    numbers: [714, 7, 71592]
    table: [[0, 0, 0], [-19, 0, 19]]
    places: [[5, 1, 1]]

- name: what lies outside all segments is not computed
  spec: |
    inputs: {x: {data: [0, 2, 3, 0]}, starts: {data: [1, 2, 3]}}
    steps: [{reduce: 6 / x, segments: starts, into: y}]
    outputs: [y]
  expect: {y: [3, 2]}

- name: one start makes no pieces, and an empty axis only empty ones
  spec: |
    inputs: {x: {data: [1, 2]}, starts: {data: [0, 0, 0]}}
    steps:
      - {reduce: x, segments: 'starts[:1]', into: none}
      - {reduce: 'x[:0]', segments: starts, init: 4, into: empty}
    outputs: [none, empty]
  expect: {none: [], empty: [4, 4]}

- name: segments may not leave the axis
  spec: |
    inputs: {x: {data: [1, 2, 3]}, starts: {data: [0, 2, 4]}}
    steps: [{reduce: x, segments: starts, into: y}]
    outputs: [y]
  error: [segments, leave, "4 is outside 0..3", "position [2]"]

- name: segments may not start below 0
  spec: |
    inputs: {x: {data: [1, 2, 3]}, starts: {data: [-1, 2]}}
    steps: [{reduce: x, segments: starts, into: y}]
    outputs: [y]
  error: [segments, "-1 is outside"]

- name: an empty piece has no maximum
  spec: |
    inputs: {x: {data: [1, 2, 3]}, starts: {data: [0, 2, 2, 3]}}
    steps: [{reduce: x, segments: starts, op: max, into: y}]
    outputs: [y]
  error: [nothing to fold, init]

- name: segments need a start
  spec: |
    inputs: {x: {data: [1, 2, 3]}}
    steps: [{reduce: x, segments: 'x[:0]', into: y}]
    outputs: [y]
  error: [segments, empty]

- name: segments take no axis
  spec: |
    inputs: {x: {data: [1, 2, 3]}}
    steps: [{reduce: x, segments: x, axis: 0, into: y}]
    outputs: [y]
  error: [segments, "'axis'"]

- name: segments are integers
  spec: |
    inputs: {x: {data: [0.0, 2.0]}}
    steps: [{reduce: x, segments: x, into: y}]
    outputs: [y]
  error: [segments, integers, f32]

- name: segments have rank 1
  spec: |
    inputs: {x: {data: [[0, 1]]}}
    steps: [{reduce: x, segments: x, into: y}]
    outputs: [y]
  error: [segments, rank 2]

- name: a sparse product is fed back in a loop
  spec: |
    params: {n: 3}
    inputs:
      starts: {type: i32, shape: [n + 1], data: [0, 2, 2, 5]}
      col: {data: [1, 2, 0, 1, 2]}
      v: {shape: [n], data: [1, 2, 3]}
    steps:
      - repeat: 3
        steps:
          - {reduce: 'v[col]', segments: starts, into: product}
          - {map: product + 1, into: v}
    outputs: [v]
  expect: {v: [17, 1, 26]}

- name: a fold too wide for shared memory has segments too
  spec: |
    steps:
      - {map: r * r, shape: 40, index: r, into: starts}
      - {reduce: 'Array.new(24, i)', shape: 2000, index: i, segments: starts, launch: {block: 256}, into: sums}
      - {reduce: sums.sum, into: total}
    outputs: [total]
  expect: {total: 27743040}

- name: a reverse scan keeps what it met earlier on the left, and restarts on its way
  spec: |
    inputs: {x: {data: [1, 2, 0, 3, 4]}, f: {data: [2.0, 9.0, 1.0, 5.0, 3.0]}}
    functions: |
      def digits(a, b)
        [a[0] * b[1] + b[0], a[1] * b[1]]
      end
    steps:
      - {scan: [x, 10], op: digits, reverse: true, into: [numbers, powers]}
      - {scan: x, reverse: true, restart: x == 0, init: 100, into: sums}
      - {scan: f, op: max, reverse: true, into: tops}
      - {reduce: [numbers % 10, 10], op: digits, into: [again, power]}
    outputs: [numbers, sums, tops, again]
  expect: {numbers: [43021, 4302, 430, 43, 4], sums: [103, 102, 100, 107, 104], tops: [9, 9, 5, 5, 3], again: 12034}

- name: the state of a sequential scan has the type of a local in a loop
  spec: |
    inputs: {x: {type: i32, data: [200, 100, 3]}}
    functions: |
      def plus(s, v)
        s + v
      end
      def halve(s, v)
        s / 2.0 + v
      end
      def count(s, v)
        s + 100
      end
      def first_small(s, v)
        s.nil? && v < 150 ? v : s
      end
    steps:
      - {scan: x * 10000000, op: plus, sequential: true, init: 0, into: narrow}
      - {scan: x * 10000000, op: plus, sequential: true, init: 0, type: i64, into: wide}
      - {scan: x, op: halve, sequential: true, init: 1, into: halves}
      - {scan: x, op: count, sequential: true, init: 0, exclusive: true, into: counts}
      - {scan: x, op: first_small, sequential: true, init: nil, into: found}
    outputs: [narrow, wide, halves, counts, found]
  expect:
    narrow: [2000000000, -1294967296, -1264967296]
    wide: [2000000000, 3000000000, 3030000000]
    halves: [200.5, 200.25, 103.125]
    counts: [0, 100, 200]
    found: [null, 100, 100]

- name: a sequential scan takes built-in operators, and feeds other scans and folds of its rows
  spec: |
    inputs: {m: {data: [[1, 2, 3], [4, 5, 6]]}, table: {data: [2, 0, 1]}}
    functions: |
      def follow(s, v)
        table[(s + v) % 3]
      end
    steps:
      - {scan: m, op: follow, sequential: true, init: 'table[0]', into: states}
      - {scan: states, op: max, sequential: true, into: tops}
      - {scan: tops, into: sums}
      - {reduce: sums, axis: 1, into: totals}
    outputs: [states, sums, totals]
  expect: {states: [[2, 0, 2], [2, 0, 2]], sums: [[2, 4, 6], [2, 4, 6]], totals: [12, 12]}
  kernels: 1

- name: a fault in a sequential scan is reported
  spec: |
    inputs: {x: {data: [3, 2, 7]}}
    functions: |
      def divide(s, v)
        v / s
      end
    steps: [{scan: x, op: divide, sequential: true, init: 1, into: y}]
    outputs: [y]
  error: [division by zero]

- name: a sequential scan by a function needs init
  spec: |
    inputs: {x: {data: [3, 2, 7]}}
    functions: |
      def f(s, v)
        v - s
      end
    steps: [{scan: x, op: f, sequential: true, into: y}]
    outputs: [y]
  error: [sequential, init]

- name: a sequential scan takes no list of functions
  spec: |
    inputs: {x: {data: [3, 2, 7]}}
    functions: |
      def f(s, v)
        v - s
      end
    steps: [{scan: [x, x], op: [f, sum], sequential: true, init: 0, into: y}]
    outputs: [y]
  error: [sequential, one function]

- name: sequential and reverse scans run in loops
  spec: |
    inputs: {m: {data: [[1, 2, 3], [4, 5, 6]]}}
    functions: |
      def less_last(s, v)
        v - s
      end
    steps:
      - repeat: 2
        counter: t
        steps:
          - {scan: m, op: less_last, sequential: true, init: t, into: m}
          - {scan: m, reverse: true, axis: 0, into: m}
    outputs: [m]
  expect: {m: [[7, -4, 16], [3, -2, 7]]}
  gpu: {loops: [cooperative]}

- name: a state too wide to be staged is stepped from memory
  spec: |
    functions: |
      def shift(s, v)
        for k in 0...63 do s[k] = s[k + 1] end
        s[63] = v
        s
      end
    steps:
      - {scan: 100 * i + j, shape: [2, 70], index: [i, j], op: shift, sequential: true, init: 'Array.new(64, 0)',
         launch: {block: 128}, into: windows}
      - {map: 'windows[i, 69].sum', shape: 2, index: i, into: sums}
    outputs: [sums]
  expect: {sums: [2400, 8800]}
  gpu: {forms: [column scan, tiles]}

- name: the first few may be counted by an array or a counter
  spec: |
    inputs: {x: {data: [5, 3, 8, 3, 1]}, k: {data: 2}}
    steps:
      - {sort: i, index: i, by: x, first: k + 1, into: order}
      - {map: 0, into: total}
      - repeat: 4
        counter: t
        steps:
          - {sort: x, descending: true, first: t, into: tops}
          - {reduce: tops, init: total, into: total}
    outputs: [order, total]
  expect: {order: [4, 1, 3], total: 37}

- name: the first few are found in a loop on the device
  spec: |
    steps:
      - {map: (i * 37 + j * 11) % 101, shape: [2, 101], index: [i, j], into: x}
      - repeat: 3
        steps:
          - {sort: x, first: 2, into: least}
          - {map: 'x <= least[i, 1] ? x + 1000 : x', index: [i, j], into: x}
      - {sort: x, first: 3, into: least}
    outputs: [least]
  expect: {least: [[6, 7, 8], [6, 7, 8]]}
  gpu: {loops: [cooperative]}

- name: many of the first are selected by radix
  spec: |
    steps:
      - {sort: j, by: (7919 * j + i) % 5000 / 2 - 100.0, shape: [2, 5000], index: [i, j], first: 301, into: order}
      - {map: (7919 * order + i) % 5000 / 2, index: [i, j], into: keys}
      - {reduce: keys == j / 2, index: [i, j], op: all, into: sorted}
      - {reduce: 'order[:, :-1:2] < order[:, 1::2]', op: all, into: stable}
    outputs: [sorted, stable]
  expect: {sorted: true, stable: true}

- name: first cannot be negative
  spec: |
    inputs: {x: {data: [5, 3]}, k: {data: -2}}
    steps: [{sort: x, first: k, into: y}]
    outputs: [y]
  error: [first, negative, "-2"]

- name: folds and sorts of views go into parts, in calls and in loops
  spec: |
    inputs: {m: {data: [[1, 2, 3], [4, 5, 6], [9, 8, 7]]}, s: {data: [0, 1, 3]}}
    functions: |
      def f(a, v) v - a end
    procedures:
      p:
        takes: [x, starts, k]
        steps:
          - {reduce: x, segments: starts, into: y}
          - {sort: y, first: k, descending: true, into: y}
          - {scan: y, op: f, sequential: true, init: k, into: y}
        gives: y
    steps:
      - {map: m * 1, into: a}
      - {scan: 'a[1:, :]', op: f, sequential: true, init: 0, reverse: true, into: 'a[1:, :]'}
      - {map: m * 1, into: b}
      - {reduce: b, segments: s, into: 'b[1:, :]'}
      - {map: m * 1, into: c}
      - {sort: c, first: 2, descending: true, into: 'c[:, 1:]'}
      - {call: 'p(m[:, 0], s[:], 1)', into: d}
      - {map: m * 1, into: e}
      - repeat: 3
        counter: t
        steps:
          - {scan: 'e[t, :]', op: f, sequential: true, init: 'e[0, 0]', into: 'e[t, :]'}
      - {map: m * 1, into: g}
      - repeat: 2
        counter: t
        steps:
          - {scan: 'g[t:, t:]', reverse: true, into: 'g[t:, t:]'}
          - {reduce: 'g[t:, 0]', segments: 'min(s, 3 - t)', into: 'g[0, :2]'}
    outputs: [a, b, c, d, e, g]
  expect:
    a: [[1, 2, 3], [5, -1, 6], [8, 1, 7]]
    b: [[1, 2, 3], [1, 2, 3], [13, 13, 13]]
    c: [[1, 3, 2], [4, 6, 5], [9, 9, 8]]
    d: [12]
    e: [[0, 2, 1], [4, 1, 5], [9, -1, 8]]
    g: [[15, 24, 3], [15, 17, 6], [24, 22, 7]]

- name: sums in f32 do not drift
  spec: |
    accumulate: f32
    steps:
      - {reduce: 1.0, shape: 20000000, into: total}
    outputs: [total]
  expect: {total: 20000000.0}

- name: sums in f32 go with any other fold
  spec: |
    steps:
      - {map: f16(i + j), shape: [40, 64], index: [i, j], keep: true, into: x}
      - {reduce: [x, x, f64(x) + 1e-9], op: [mean, max, sum], axis: 0, accumulate: f32, into: [means, tops, fine]}
      - {reduce: f32(x), axis: 1, keepdims: true, where: x < 50, accumulate: f32, into: rows}
      - {reduce: x + rows, axis: 1, into: again}
      - {map: ['means[3]', 'tops[3]', 'round((fine[3] - 900) * 1e9)', 'again[0]'], into: [a, b, c, d]}
    outputs: [a, b, c, d]
  expect: {a: 22.5, b: 42, c: 40, d: 80416}

- name: a step's accumulate overrides the spec's
  spec: |
    accumulate: f32
    steps:
      - {map: 'i % 64 == 0 ? 1e8 : i % 64 == 3 ? -1e8 : 1.0', shape: 65536, index: i, keep: true, into: x}
      - {reduce: x, accumulate: f64, into: total}
    outputs: [total]
  expect: {total: 63488}

- name: accumulate is f32 or f64
  spec: |
    accumulate: f16
    steps: [{map: 1, into: y}]
    outputs: [y]
  error: [accumulate, f32 or f64]

- name: the first best of narrow elements is found, even if it is the least that they can be
  spec: |
    steps:
      - {map: 'i == 70001 || i == 90000 ? 201 : i * 7 % 200', shape: 100000, index: i, type: u8, keep: true, into: x}
      - {reduce: x, op: argmax, into: top}
      - {reduce: u8(x / 255), op: argmax, where: x == 201, into: zero}
      - {reduce: 'i == 555 ? f16(NAN) : f16(x)', index: i, op: argmin, into: nan}
    outputs: [top, zero, nan]
  expect: {top: 70001, zero: 70001, nan: 555}

- name: the totals of columns are not mistaken for those of rows
  spec: |
    steps:
      - {map: (i + 2 * j) % 5, shape: [300, 300], index: [i, j], keep: true, into: a}
      - {reduce: a, axis: 1, op: max, into: tops}
      - {reduce: a * j, index: [i, j], axis: 0, into: columns}
      - {reduce: 'a + columns[i] + tops[i]', index: [i, j], axis: 1, into: rows}
      - {map: 'rows[7]', into: y}
    outputs: [y]
  expect: {y: 1261800}

- name: a matrix is folded both ways in a loop on the device
  spec: |
    steps:
      - {map: 'i % 3 == j ? 1 : 0', shape: [300, 3], index: [i, j], keep: true, into: a}
      - {map: j + 1, shape: 3, index: j, into: x}
      - repeat: 2
        steps:
          - {reduce: a * x, axis: 1, keepdims: true, into: ax}
          - {reduce: a * ax, axis: 0, into: x}
    outputs: [x]
  expect: {x: [10000, 20000, 30000]}
  gpu: {loops: [cooperative]}

- name: a reduce is the same whichever axis its array is contiguous in
  spec: |
    steps:
      - {map: 100 * k + 10 * j + i, shape: [4, 3, 2], index: [k, j, i], keep: true, into: a}
      - {reduce: 'a[k, j, i]', shape: [2, 3, 4], index: [i, j, k], axis: 2, into: over_k}
      - {reduce: ['a[k, j, i]', '-a[k, j, i]'], op: [max, argmin], shape: [2, 3, 4], index: [i, j, k], axis: 1,
         keepdims: true, into: [tops, places]}
      - {reduce: 'a[k, j, i]', shape: [2, 3, 4], index: [i, j, k], axis: [0, 1], into: over_ij}
      - {reduce: 'a[k, j, i] % 7', op: argmax, shape: [2, 3, 4], index: [i, j, k], into: first}
    outputs: [over_k, tops, over_ij, first]
  expect:
    over_k: [[600, 640, 680], [604, 644, 684]]
    tops: [[[20, 120, 220, 320]], [[21, 121, 221, 321]]]
    over_ij: [63, 663, 1263, 1863]
    first: 3
