- name: procedures have their own names and sizes, and are generic
  spec: |
    params: {n: 100}
    constants: {half: n / 2, weights: [1, 2, 1]}
    inputs:
      u: {data: [1, 2, 3, 4]}
      v: {type: f64, data: [0.5, 1.5]}
    procedures:
      moments:
        takes: {u: [n], scale: []}
        steps:
          - {map: u * scale, into: u}
          - {reduce: u, into: total}
          - {map: 'n + half + weights[1]', into: count}
        gives: [total, count]
    steps:
      - {map: 7, into: total}
      - {call: 'moments(u[1:], 10)', into: [a, b]}
      - {call: 'moments(v, total)', into: [c, d]}
    outputs: [u, total, a, b, c, d]
  expect: {"u": [1, 2, 3, 4], "total": 7, "a": 90, "b": 55, "c": 14.0, "d": 54}

- name: calls fuse
  spec: |
    inputs: {x: {data: [1, 2, 3]}}
    procedures:
      twice: {takes: [a], steps: [{map: 2 * a, into: b}], gives: b}
    steps:
      - {call: twice(x), into: y}
      - {call: twice(y), into: y}
      - {reduce: y, into: y}
    outputs: [y]
  expect: {"y": 24}
  kernels: 1

- name: a procedure calls itself down a pyramid
  spec: |
    params: {levels: {type: i64, value: 3, const: true}}
    procedures:
      pyramid:
        takes: {u: [n], level: []}
        steps:
          - if: level > 0
            steps:
              - {map: 'u[::2] + u[1::2]', into: coarse}
              - {call: 'pyramid(coarse, level - 1)', into: coarse}
              - {map: 'u + coarse[i / 2]', index: i, into: u}
        gives: u
    steps:
      - {map: i, shape: 16, index: i, into: u}
      - {call: 'pyramid(u, levels)', into: u}
    outputs: [u]
  expect: {"u": [35, 36, 41, 42, 63, 64, 69, 70, 155, 156, 161, 162, 183, 184, 189, 190]}

- name: endless recursion is refused
  spec: |
    procedures:
      forever: {takes: [a], steps: [{call: forever(a), into: a}], gives: a}
    steps: [{call: forever(1), into: y}]
    outputs: [y]
  error: ["forever", "64"]

- name: a fault in a procedure names the call
  spec: |
    inputs:
      x: {data: [0, 1, 4, 9, 16, 25, 36, 49, 64, 81]}
      m: {data: [[0, 1, 2, 3], [4, 5, 6, 7], [8, 9, 10, 11]]}
    procedures:
      invert: {takes: [a], steps: [{map: 100 / a, into: b}], gives: b}
    steps:
      - {call: invert(x), into: y}
    outputs: [y]
  error: ["division by zero", "invert", "case.yaml:7"]

- name: a weak argument stays weak, and a typed one keeps its type
  spec: |
    params: {tenth: 0.1}
    inputs:
      x: {type: f64, data: [1, 3]}
      p: {type: u8, data: [1, 200]}
    float: f32
    procedures:
      scaled: {takes: [a, s], steps: [{map: a * s, into: a}], gives: a}
      passed_on: {takes: [a, s], steps: [{call: 'scaled(a, 2 * s)', into: a}], gives: a}
    steps:
      - {call: 'scaled(x, 0.1)', into: literal}
      - {call: 'passed_on(x, tenth / 2)', into: param}
      - {call: 'scaled(x, f32(0.1))', into: typed}
      - {call: 'scaled(x, p[0] > 0 ? 0.1 : 0.2)', into: chosen}
    outputs: [literal, param, typed, chosen]
  expect:
    literal: [0.1, 0.30000000000000004]
    param: [0.1, 0.30000000000000004]
    typed: [0.10000000149011612, 0.30000000447034836]
    chosen: [0.1, 0.30000000000000004]

- name: an argument is read where the call stands, whatever the procedure calls its own
  spec: |
    params: {a: 5, b: 7}
    inputs: {x: {data: [1, 2, 3]}}
    procedures:
      difference: {takes: [a, b], steps: [{map: a - b, into: x}], gives: x}
    steps:
      - {call: 'difference(b, a)', into: swapped}
      - {call: 'difference(x[2] * a, x)', into: mixed}
    outputs: [swapped, mixed, x]
  expect: {swapped: 2, mixed: [14, 13, 12], x: [1, 2, 3]}

- name: a constant argument is a constant inside
  spec: |
    inputs: {u: {data: [1, 2, 4, 8]}}
    procedures:
      shifted:
        takes: [u, by, weights]
        steps:
          - {stencil: 'u[by] * weights[0] + Array.new(by, 1).sum * weights.size', over: u, border: wrap, into: u}
        gives: u
    steps:
      - {call: 'shifted(u, 1 + 1, [10, 0.5, 0])', into: y}
    outputs: [y]
  expect: {y: [46, 86, 16, 26]}

- name: any argument may be bound again, in loops and branches too
  spec: |
    params: {flag: true}
    procedures:
      count_down:
        takes: {k: [], total: [], other: []}
        steps:
          - while: k > 0
            steps:
              - {map: total + k, into: total}
              - {map: k - 1, into: k}
          - if: flag
            steps: [{map: other * 2, into: other}]
        gives: [k, total, other]
    steps:
      - {call: 'count_down(4, 100, 3)', into: [k, total, other]}
    outputs: [k, total, other]
  expect: {k: 0, total: 110, other: 6}

- name: an argument of rank 0 serves as an array
  spec: |
    procedures:
      as_arrays:
        takes: [a, b]
        steps:
          - {zip: [a, b], into: pair}
          - {reshape: a, shape: [1, 1], into: cell}
          - {map: '[rank(a), size(b)]', into: measures}
          - {concat: ['a[nil]', 'b[nil]'], into: b}
        gives: [pair, cell, measures, b]
    steps:
      - {call: 'as_arrays(3, 0.5)', into: [pair, cell, measures, b]}
    outputs: [pair, cell, measures, b]
  expect: {pair: [3, 0.5], cell: [[3]], measures: [0, 1], b: [3.0, 0.5]}

- name: sizes come from arguments that are counters, params and elements
  spec: |
    params: {n: 2}
    inputs: {x: {data: [3, 1]}}
    procedures:
      triangle:
        takes: [count]
        steps: [{reduce: i + 1, shape: count, index: i, into: total}]
        gives: total
    steps:
      - {call: triangle(n + 2), into: a}
      - {call: 'triangle(x[0])', into: b}
      - repeat: 4
        counter: k
        collect: {c: each}
        steps: [{call: triangle(k), into: each}]
    outputs: [a, b, c]
  expect: {a: 10, b: 6, c: [0, 1, 3, 6]}

- name: a procedure's arrays, indices and counters hide the spec's params and constants
  spec: |
    params: {i: 100, k: 200, h: 300, t: 400}
    constants: {c: 500}
    procedures:
      hiding:
        steps:
          - {map: h + c + i, shape: 2, index: i, into: h}
          - repeat: 3
            counter: k
            steps:
              - {map: h + k, into: t}
              - {map: t, into: h}
          - {map: h + i, into: c}
        gives: c
    steps:
      - {call: hiding, into: y}
      - {call: hiding(), into: z}
      - {map: i + k + h + t + c, into: all}
    outputs: [y, z, all]
  expect: {y: [903, 904], z: [903, 904], all: 1500}

- name: a name that one arm binds does not fall back on the param that it hid
  spec: |
    params: {h: 1}
    procedures:
      p: {steps: [{if: h > 0, steps: [{map: 5, into: h}]}, {map: h, into: y}], gives: y}
    steps: [{call: p(), into: y}]
    outputs: [y]
  error: ["'h'", only one arm]

- name: nor does one that a loop binds later
  spec: |
    params: {h: 1}
    procedures:
      p: {steps: [{repeat: 3, steps: [{map: h + 1, into: h}]}], gives: h}
    steps: [{call: p(), into: y}]
    outputs: [y]
  error: ["'h'", before the loop]

- name: a procedure sees none of its caller's arrays
  spec: |
    inputs: {x: {data: [1, 2]}}
    procedures:
      p: {steps: [{map: x + 1, into: y}], gives: y}
    steps: [{call: p(), into: y}]
    outputs: [y]
  error: ["unknown name 'x'", pass it as an argument, "case.yaml:4:10: note: in 'p'"]

- name: nor its counters
  spec: |
    procedures:
      p: {steps: [{map: k, into: y}], gives: y}
    steps: [{repeat: 2, counter: k, steps: [{call: p(), into: y}]}]
    outputs: [y]
  error: ["unknown name 'k'"]

- name: a procedure's names end with it
  spec: |
    procedures:
      p: {takes: {a: [n]}, steps: [{map: a, into: inner}], gives: inner}
    steps:
      - {map: 1, shape: 2, into: x}
      - {call: p(x), into: y}
      - {map: inner, into: y}
    outputs: [y]
  error: ["unknown name 'inner'"]

- name: a function sees the spec's params, and not the procedure's names that hide them
  spec: |
    params: {n: 100}
    functions: |
      def spec_size() n end
    procedures:
      p: {takes: {a: [n]}, steps: [{map: '[n, spec_size]', into: both}], gives: both}
    steps:
      - {map: 1, shape: 2, into: x}
      - {call: p(x), into: [own, outer]}
    outputs: [own, outer]
  expect: {own: 2, outer: 100}

- name: a function that a procedure calls sees no arrays
  spec: |
    inputs: {a: {data: [1, 2]}}
    functions: |
      def head() a[0] end
    procedures:
      p: {takes: [a], steps: [{map: head, into: y}], gives: y}
    steps: [{call: p(a), into: y}]
    outputs: [y]
  error: ["unknown name 'a'", a function sees no names of a procedure]

- name: a size of a procedure's cannot be bound again
  spec: |
    inputs: {a: {data: [1, 2]}}
    procedures:
      p: {takes: {a: [n]}, steps: [{map: 1, into: n}], gives: n}
    steps: [{call: p(a), into: y}]
    outputs: [y]
  error: ["'n'", cannot be rebound]

- name: shapes have numbers and expressions, and an argument with no shape takes any
  spec: |
    inputs:
      edges: {data: [0, 1, 3, 6]}
      cells: {data: [[1, 1], [2, 2], [3, 3]]}
    procedures:
      weigh:
        takes: {edges: [n + 1], cells: [n, 2], any: }
        steps: [{reduce: '(edges[1:] - edges[:-1]) * cells[:, 0] + rank(any)', into: total}]
        gives: total
    steps:
      - {call: 'weigh(edges, cells, 0)', into: a}
      - {call: 'weigh(edges, cells, cells)', into: b}
    outputs: [a, b]
  expect: {a: 14, b: 20}

- name: a size is checked at its other uses
  spec: |
    inputs:
      x: {data: [1, 2, 3]}
      y: {data: [1, 2]}
    procedures:
      head: {takes: {a: [n], b: [n]}, steps: [{map: 'a[0]', into: c}], gives: c}
      outer: {takes: [a, b], steps: [{call: 'head(a, b)', into: c}], gives: c}
    steps:
      - {call: 'outer(x, y)', into: z}
    outputs: [z]
  error: ["'b'", is 3, has 2, "case.yaml:6:35: note: in 'head'", "case.yaml:8:6: note: in 'outer'"]

- name: so is one that the device finds
  spec: |
    inputs: {x: {data: [1, 2, 3]}}
    procedures:
      pair: {takes: {a: [n], b: [n]}, steps: [{map: 'b[n - 1]', into: c}], gives: c}
    steps:
      - {select: x, where: x > 1, into: some}
      - {call: 'pair(x, some)', into: z}
    outputs: [z]
  error: ["'b'", is 3, has 2]

- name: wrong sizes in a call that is not reached are no error
  spec: |
    params: {go: false}
    inputs:
      x: {data: [1, 2, 3]}
      y: {data: [1, 2]}
    procedures:
      add: {takes: {a: [n], b: [n]}, steps: [{map: a + b, into: c}], gives: c}
    steps:
      - if: go
        steps: [{call: 'add(x, y)', into: x}]
    outputs: [x]
  expect: {x: [1, 2, 3]}

- name: an argument of the wrong rank
  spec: |
    inputs: {x: {data: [1, 2, 3]}}
    procedures:
      p: {takes: {a: []}, gives: a}
    steps: [{call: p(x), into: z}]
    outputs: [z]
  error: ["'p' takes 'a' of rank 0", has rank 1, "case.yaml:4"]

- name: too few arguments
  spec: |
    procedures:
      p: {takes: [a, b], gives: a}
    steps: [{call: p(1), into: z}]
    outputs: [z]
  error: ["'p' takes 2 arguments, not 1"]

- name: an argument does not compute with elements
  spec: |
    inputs: {x: {data: [1, 2, 3]}}
    procedures:
      p: {takes: [a], gives: a}
    steps: [{call: p(x + 1), into: z}]
    outputs: [z]
  error: [a step of its own]

- name: into has a name for each array that is given
  spec: |
    procedures:
      p: {takes: [a, b], gives: [a, b]}
    steps: [{call: 'p(1, 2)', into: z}]
    outputs: [z]
  error: [gives 2 arrays, has 1 name]

- name: a list under into unpacks the tuples that are given
  spec: |
    procedures:
      p: {takes: a, steps: [{map: '[a, -a]', into: pair}], gives: pair}
    steps:
      - call: |
          p( # a comment, with a comma
            2)
        into: [y, z]
    outputs: [y, z]
  expect: {y: 2, z: -2}

- name: a procedure may give nothing
  spec: |
    inputs: {x: {data: [1, -2]}}
    procedures:
      check: {takes: [a], steps: [{assert: a > 0, message: not positive}]}
    steps: [{call: check(x)}]
  error: [not positive, "[1]", "case.yaml:4:10: note: in 'check'"]

- name: what is given has to be bound
  spec: |
    procedures:
      p: {steps: [{map: 1, into: result}], gives: resutl}
    steps: [{call: p(), into: z}]
    outputs: [z]
  error: ["did you mean 'result'"]

- name: an unknown procedure
  spec: |
    procedures:
      smooth: {takes: [a], gives: a}
    steps: [{call: smoth(1), into: z}]
    outputs: [z]
  error: ["unknown procedure 'smoth'", "'smooth'"]

- name: a procedure is no function
  spec: |
    procedures:
      p: {takes: [a], gives: a}
    steps: [{map: p(1), into: z}]
    outputs: [z]
  error: [is a procedure, "call:"]

- name: and cannot share a function's name
  spec: |
    functions: def p(a) a end
    procedures:
      p: {takes: [a], gives: a}
    steps: [{map: 1, into: z}]
    outputs: [z]
  error: [defined twice, "case.yaml:1:16", "case.yaml:3:3"]

- name: a fault in a function names every call on the way
  spec: |
    inputs: {x: {data: [1, 0]}}
    functions: |
      def inverse(a) 100 / a end
    procedures:
      inner: {takes: [a], steps: [{map: inverse(a), into: b}], gives: b}
      outer: {takes: [a], steps: [{call: inner(a), into: b}], gives: b}
    steps:
      - {call: 'outer(x[:1])', into: fine}
      - repeat: 2
        steps: [{call: outer(x), into: y}]
    outputs: [fine, y]
  error: ["case.yaml:3:", division by zero, "'inner/b'", "case.yaml:6:32: note: in 'inner'", "case.yaml:10:14: note: in 'outer'"]

- name: the arm of a constant that is not taken is not checked, and the other binds what it likes
  spec: |
    params: {wide: {value: true, const: true}}
    constants: {narrow: not wide}
    inputs: {x: {data: [1, 2]}}
    procedures:
      p:
        takes: [a]
        steps:
          - if: narrow || rank(a) != 1
            steps: [{map: 'no_such_name', into: a}]
            else:
              - {map: 'a[:, nil] * 0.5', into: a}
              - {map: 3, into: only_here}
        gives: [a, only_here]
    steps: [{call: p(x), into: [y, z]}]
    outputs: [y, z]
  expect: {y: [[0.5], [1.0]], z: 3}

- name: a recursion may end on a size that is a constant
  spec: |
    procedures:
      halve:
        takes: {u: [n]}
        steps:
          - if: n > 1
            steps:
              - {map: 'u[::2] + u[1::2]', into: u}
              - {call: halve(u), into: u}
        gives: u
    steps:
      - {map: i, shape: 16, index: i, into: u}
      - {call: halve(u), into: u}
    outputs: [u]
  expect: {u: [120]}

- name: procedures may call each other, twice over and in loops
  spec: |
    procedures:
      ping:
        takes: [x, level]
        steps:
          - {map: x + 1, into: x}
          - if: level > 0
            steps:
              - repeat: 2
                steps: [{call: 'pong(x, level - 1)', into: x}]
        gives: x
      pong:
        takes: [x, level]
        steps:
          - {call: 'ping(x, level)', into: x}
          - {call: 'ping(x, 0)', into: x}
        gives: x
    steps: [{call: 'ping(0, 3)', into: y}]
    outputs: [y]
  expect: {y: 29}

- name: calls nest 64 deep
  spec: &deep |
    params: {depth: {value: 64, const: true}}
    procedures:
      down:
        takes: [x, level]
        steps:
          - if: level > 1
            steps: [{call: 'down(x, level - 1)', into: x}]
          - {map: x + 1, into: x}
        gives: x
    steps: [{call: 'down(0, depth)', into: y}]
    outputs: [y]
  expect: {y: 64}

- name: and no deeper
  spec: *deep
  set: {depth: 65}
  error: [limit of 64, called here 63 times, "case.yaml:10:10"]

- name: a param that is not const ends no recursion
  spec: |
    params: {depth: 2}
    constants: {levels: depth + 1}
    procedures:
      down:
        takes: [x, level]
        steps: [{if: level > 0, steps: [{call: 'down(x, level - 1)', into: x}]}]
        gives: x
    steps: [{call: 'down(0, levels)', into: y}]
    outputs: [y]
  error: [down, const params]

- name: a size may change in the loops of each call
  spec: |
    inputs:
      x: {data: [1, 2, 3, 4]}
      one: {data: [10]}
    procedures:
      apply:
        takes: [a, shrinks]
        steps:
          - repeat: 2
            steps:
              - if: shrinks
                steps: [{map: 'a[1:]', into: a}]
                else: [{map: a + 1, into: a}]
        gives: a
    steps:
      - {call: 'apply(x, true)', into: short}
      - {call: 'apply(one, false)', into: one}
      - {map: short + one, into: y}
    outputs: [y]
  expect: {y: [15, 16]}

- name: what a procedure keeps does not take its caller's name
  spec: |
    procedures:
      p: {takes: [a], steps: [{map: a + 1, into: t, keep: true}, {map: 2 * t, into: a}], gives: a}
    steps:
      - {map: 50, into: t, keep: true}
      - {call: p(1), into: y, keep: true}
      - repeat: 2
        steps: [{call: p(y), into: z}]
    outputs: [z]
  expect: {t: 50, y: 4, p/t: 2, z: 10}

- name: views as arguments are not copied
  spec: |
    inputs: {m: {data: [[1, 2, 3], [4, 5, 6]]}}
    procedures:
      dot: {takes: {a: [n], b: [n]}, steps: [{reduce: a * b, into: c}], gives: c}
    steps: [{call: 'dot(m[0, 1:], m[:, 2])', into: y}]
    outputs: [y]
  expect: {y: 24}
  kernels: 1

- name: a slice does not stretch inside a procedure either
  spec: |
    procedures:
      add: {takes: [a, b], steps: [{map: a + b, into: c}], gives: c}
    steps:
      - {map: 1, shape: [2, 3], into: m}
      - {call: 'add(m, m[:, 0, nil])', into: fine}
      - {call: 'add(m, m[:, :1])', into: y}
    outputs: [y]
  error: [broadcast, "case.yaml:6"]

- name: a view may be updated, reshaped, kept and given back as it is
  spec: |
    inputs: {x: {data: [1, 2, 3, 4, 5]}}
    procedures:
      use:
        takes: [a]
        steps:
          - {reshape: a, shape: [2, 2], into: square}
          - {map: a, into: b}
          - repeat: 2
            steps: [{map: 'b[1] + b[0]', into: 'b[0]'}]
        gives: [a, square, b]
      zero_first: {takes: [a], steps: [{map: 0, into: 'a[0]'}], gives: a}
    steps:
      - {call: 'use(x[:0:-1])', into: [same, square, updated], keep: true}
      - {call: 'zero_first(x[1::2])', into: 'x[1::2]'}
    outputs: [same, square, updated, x]
  expect: {same: [5, 4, 3, 2], square: [[5, 4], [3, 2]], updated: [13, 4, 3, 2], x: [1, 0, 3, 4, 5]}

- name: all that is given is stored at once, in parts too
  spec: |
    inputs: {m: {data: [[1, 2], [3, 4], [5, 6]]}}
    procedures:
      swap: {takes: [a, b, k], gives: [k, b, a]}
    steps:
      - {map: 0, into: k}
      - {call: 'swap(m[k, :], m[2, :], 1)', into: [k, 'm[k, :]', 'm[2, :]']}
    outputs: [m, k]
  expect: {m: [[5, 6], [3, 4], [1, 2]], k: 1}

- name: a name is not repeated under into
  spec: |
    procedures:
      both: {takes: [a], gives: [a, a]}
    steps: [{call: both(1), into: [y, y]}]
    outputs: [y]
  error: [repeated]

- name: an axis may be a constant argument
  spec: |
    inputs: {m: {data: [[1, 2], [3, 4]]}}
    procedures:
      total: {takes: [a, along], steps: [{reduce: a, axis: along, into: a}], gives: a}
    steps:
      - {call: 'total(m, 0)', into: down}
      - {call: 'total(m, rank(m) - 1)', into: across}
    outputs: [down, across]
  expect: {down: [4, 6], across: [3, 7]}

- name: zip and reshape take views
  spec: |
    inputs: {x: {data: [1, 2, 3, 4, 5]}}
    steps:
      - {zip: ['x[1:]', 'x[:-1]'], into: pairs}
      - {reshape: 'x[:0:-1]', shape: [2, -1], into: square}
    outputs: [pairs, square]
  expect: {pairs: [[2, 1], [3, 2], [4, 3], [5, 4]], square: [[5, 4], [3, 2]]}

- name: a stencil is not over one
  spec: |
    inputs: {x: {data: [1, 2, 3, 4, 5]}}
    steps: [{stencil: 'x[1]', over: 'x[1:]', border: wrap, into: y}]
    outputs: [y]
  error: ["'over' takes names"]

- name: arguments of rank 0 cost no kernel, in a loop either
  spec: |
    params: {rate: 2}
    inputs: {x: {data: [1, 2, 3]}}
    procedures:
      affine: {takes: [a, slope, offset, unused], steps: [{map: slope * a + offset, into: a}], gives: a}
    steps:
      - repeat: 3
        counter: k
        steps: [{call: 'affine(x, rate, k + 1, nil)', into: x}]
    outputs: [x]
  expect: {x: [19, 27, 35]}
  kernels: 1

- name: an arm that is not taken binds nothing, in a loop either
  spec: |
    float: f32
    constants: {gain: 1}
    inputs: {x: {type: f64, data: 0}}
    procedures:
      advance:
        takes: [x, dt, adapts]
        steps:
          - repeat: 1
            steps:
              - {map: x + gain * dt, into: x}
              - if: adapts
                steps:
                  - {map: dt / 2, into: dt}
                  - {if: no_such_name, steps: [{map: 2, into: gain}]}
        gives: x
    steps: [{call: 'advance(x, 0.1, false)', into: y}]
    outputs: [y]
  expect: {y: 0.1}
