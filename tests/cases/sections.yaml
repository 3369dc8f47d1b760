- name: 37 passes on an odd grid
  spec: |
    steps:
      - map: (i * 203 + j) * 31 % 17
        shape: [301, 203]
        index: [i, j]
        type: i32
        into: u
      - repeat: 37
        steps:
          - stencil: (u + u[-1, 0] + u[1, 0] + 2 * u[0, -1] + 3 * u[0, 1]) % 1009
            over: u
            border: wrap
            into: u
      - reduce: u * (i + 3 * j + 1)
        index: [i, j]
        into: y
    outputs: [y]
  expect: {"y": 15502888172}

- name: a loop of maps is one kernel
  spec: |
    inputs:
      x: {type: i64, data: [1, 2]}
    steps:
      - repeat: 100
        counter: r
        steps:
          - map: x + r
            into: x
    outputs: [x]
  expect: {"x": [4951, 4952]}
  kernels: 1

- name: a loop driven by a reduce
  spec: |
    inputs:
      x: {type: i32, data: [1, 2, 3]}
    steps:
      - reduce: x
        into: total
      - while: total < 100
        counter: passes
        steps:
          - map: 2 * x
            into: x
          - reduce: x
            into: total
    outputs: [x, passes]
  expect: {"x": [32, 64, 96], "passes": 5}

- name: zero passes
  spec: |
    inputs:
      x: {type: i32, data: [1, 2]}
    steps:
      - repeat: 0
        counter: r
        steps:
          - map: x + 1
            into: x
    outputs: [x, r]
  expect: {"x": [1, 2], "r": 0}

- name: branches in a loop
  spec: |
    inputs:
      x: {type: i64, data: [1, 2]}
    steps:
      - repeat: 5
        counter: r
        steps:
          - if: r.even?
            steps:
              - map: x * 2
                into: x
            else:
              - map: x + 1
                into: x
    outputs: [x]
  expect: {"x": [14, 22]}

- name: an array that shrinks each pass
  spec: |
    steps:
      - map: i + 2
        shape: 28
        index: i
        into: x
      - repeat: 4
        counter: r
        steps:
          - select: x
            where: x == r + 2 || x % (r + 2) != 0
            into: x
    outputs: [x]
  expect: {"x": [2, 3, 5, 7, 11, 13, 17, 19, 23, 29]}

- name: a loop may not change a type
  spec: |
    inputs:
      x: {type: u8, data: [1]}
    steps:
      - repeat: 3
        steps:
          - map: x + 1
            into: x
    outputs: [x]
  error: ["u8", "i32"]

- name: a history of passes
  spec: |
    inputs:
      x: {type: i32, data: [1, 2]}
    steps:
      - repeat: 9
        until: total > 20
        collect: {totals: total, frames: x}
        steps:
          - map: 2 * x
            into: x
          - reduce: x
            into: total
    outputs: [totals, frames]
  expect: {"totals": [6, 12, 24], "frames": [[2, 4], [4, 8], [8, 16]]}

- name: the counter counts finished passes
  spec: |
    steps:
      - {map: 0, into: t}
      - repeat: 9
        counter: r
        until: r == 3
        collect: {seen: t, after: r}
        steps: [{map: 10 * r, into: t}]
      - {map: i, shape: r, index: i, into: y}
    outputs: [seen, after, r, y]
  expect: {seen: [0, 10, 20], after: [1, 2, 3], r: 3, y: [0, 1, 2]}

- name: a loop of maps may be the last step of one that collects
  spec: |
    inputs: {u: {data: [1, 2, 3]}}
    steps:
      - repeat: 2
        collect: {frames: u}
        steps:
          - {scan: u, into: u}
          - {repeat: 5, steps: [{map: u + 1, into: u}]}
    outputs: [frames]
  expect: {frames: [[6, 8, 11], [11, 19, 30]]}

- name: a negative count is none, and a count is read once
  spec: |
    steps:
      - {map: 2, into: k}
      - {repeat: -k, counter: a, steps: [{map: k + 100, into: k}]}
      - {repeat: k, counter: b, steps: [{map: k + 1, into: k}]}
    outputs: [a, b, k]
  expect: {a: 0, b: 2, k: 4}

- name: while is tested before the first pass, and until after it
  spec: |
    steps:
      - {map: 5, into: k}
      - {while: k < 0, counter: a, collect: {none: k}, steps: [{map: k + 1, into: k}]}
      - {repeat: 7, until: 'true', counter: b, steps: [{map: k + 1, into: k}]}
    outputs: [a, b, k, none]
  expect: {a: 0, b: 1, k: 6, none: []}

- name: names swap without copies
  spec: |
    inputs: {a: {data: [1, 2]}, b: {data: [3, 4]}}
    steps:
      - repeat: 3
        steps:
          - {map: [b, a], into: [a, b]}
          - {stencil: 'a + a[1]', over: a, border: wrap, into: a}
    outputs: [a, b]
  expect: {a: [14, 14], b: [3, 3]}

- name: a tuple is carried field by field
  spec: |
    steps:
      - {map: '[0, 1]', into: pair}
      - repeat: 10
        steps: [{map: 'a, b = pair; [b, a + b]', into: pair}]
    outputs: [pair]
  expect: {pair: [55, 89]}
  kernels: 1

- name: nested loops of maps with branches and a reduce are one kernel
  spec: |
    inputs: {x: {data: [1, 2]}}
    steps:
      - {map: 0, into: t}
      - repeat: 3
        counter: r
        steps:
          - repeat: r + 1
            steps:
              - {map: t + 1, into: t}
              - {if: t.odd?, steps: [{map: x + t, into: x}]}
      - {reduce: x, into: y}
    outputs: [y]
  expect: {y: 21}
  kernels: 2

- name: a name that a loop binds first
  spec: |
    params: {passes: 2}
    inputs: {x: {data: [1, 2]}}
    steps: [{repeat: passes, counter: r, steps: [{map: x + r, into: y}]}]
    outputs: [y]
  expect: {y: [2, 3]}

- name: a name that a loop binds first is a fault after no passes
  spec: |
    inputs: {x: {data: [1, 2]}}
    steps: [{repeat: 0, steps: [{map: x + 1, into: y}]}]
    outputs: [y]
  error: ["case.yaml:2:", "'y'", "no passes"]

- name: the same, of a reduce that a later step reads
  spec: |
    inputs: {x: {data: [1, 2]}}
    steps:
      - {repeat: 0, steps: [{reduce: x, into: t}]}
      - {map: x + t, into: y}
    outputs: [y]
  error: ["'t'", "no passes"]

- name: and no fault if it is not used
  spec: |
    inputs: {x: {data: [1, 2]}}
    steps:
      - {repeat: 0, counter: r, steps: [{reduce: x, into: t}]}
      - {if: r > 0, steps: [{map: x + t, into: x}]}
    outputs: [x]
  expect: {x: [1, 2]}

- name: a name cannot be used in a loop before it is bound
  spec: |
    steps:
      - {repeat: 2, steps: [{map: t + 1, into: t}]}
    outputs: [t]
  error: ["case.yaml:2:", "'t'", "first bound"]

- name: a name from one arm
  spec: |
    steps:
      - {if: 'true', steps: [{map: 1, into: t}]}
    outputs: [t]
  error: ["'t'", "only one arm"]

- name: arms may differ in size
  spec: |
    inputs: {x: {data: [1, 2, 3]}}
    steps:
      - if: x[0] > 1
        steps: [{map: x, into: y}]
        else: [{select: x, where: x > 1, into: y}]
      - {map: y * size(y), into: z}
    outputs: [z]
  expect: {z: [4, 6]}

- name: arms may not differ in type
  spec: |
    steps:
      - {if: 'true', steps: [{map: 1, into: t}], else: [{map: 1.5, into: t}]}
    outputs: [t]
  error: ["'t'", "i64", "f32"]

- name: a loop may not change a rank
  spec: |
    inputs: {x: {data: [1, 2]}}
    steps: [{repeat: 2, steps: [{reduce: x, into: x}]}]
    outputs: [x]
  error: ["rank 1", "rank 0"]

- name: an arm that is not taken does not fault
  spec: |
    params: {k: 0}
    inputs: {x: {data: [1, 2]}}
    steps:
      - if: k != 0
        steps:
          - {repeat: 6 / k, steps: [{map: x / k, into: x}]}
          - {assert: x < 0}
    outputs: [x]
  expect: {x: [1, 2]}

- name: a fault ends an endless loop
  spec: |
    steps:
      - {map: i, shape: 3000, index: i, into: x}
      - while: 'true'
        steps:
          - {map: 'x == 0 ? 0 : x + (x >= 2999 ? 1 : 0)', into: x}
          - {assert: x < 3010, message: too far}
    outputs: [x]
  error: ["too far", "[2999]"]

- name: a fault in a late pass of a stencil
  spec: |
    steps:
      - {map: 'i == 50 && j == 7 ? 1 : 0', shape: [90, 80], index: [i, j], into: u}
      - repeat: 30
        steps:
          - {stencil: 'u[-1, 0] + 0 / (i == 70 ? 1 - u : 1)', over: u, border: {pad: 0}, index: [i, j], into: u}
    outputs: [u]
  error: ["division by zero", "[70, 7]"]

- name: stale cells neither fault nor spin
  spec: |
    steps:
      - {map: i + j, shape: [300, 200], index: [i, j], into: u}
      - repeat: 12
        counter: r
        steps:
          - stencil: |
              k = u[1, 0] + u[0, 1] - 2 * u
              k += 2 while k != 2
              u + k / (u - i - j == 2 * r ? 1 : 0)
            over: u
            border: {result: 0}
            index: [i, j]
            into: v
          - {map: 'i < 299 && j < 199 ? v : u + 2', index: [i, j], into: u}
      - {reduce: u - i - j, index: [i, j], into: y}
    outputs: [y]
  expect: {y: 1440000}

- name: computed offsets in a loop
  spec: |
    steps:
      - {map: (7 * i + 3 * j) % 5, shape: [70, 90], index: [i, j], type: u8, into: u}
      - repeat: 6
        steps:
          - {stencil: 'u[u % 3 - 1, u / 3 * 2]', over: u, offsets: {distance: [1, 2]}, border: mirror, into: u}
      - {reduce: u * (i + 2 * j), index: [i, j], into: y}
    outputs: [y]
  expect: {y: 1464840}

- name: a glider crosses a torus
  spec: |
    steps:
      - {map: '(i == 0 && j == 1) || (i == 1 && j == 2) || (i == 2 && j < 3)', shape: [9, 9], index: [i, j], into: start}
      - {map: start, into: alive}
      - repeat: 36
        steps:
          - stencil: n = 0; for i in -1..1; for j in -1..1; n += alive[i, j]; end; end; n == 3 || (n == 4 && alive)
            over: alive
            offsets: {distance: 1}
            border: wrap
            into: alive
      - {reduce: [alive == start, alive], into: y}
    outputs: [y]
  expect: {y: [81, 5]}

- name: an array that grows with the counter
  spec: |
    steps:
      - {map: 1, shape: 1, into: row}
      - repeat: 4
        counter: r
        steps:
          - {map: '(i > 0 ? row[i - 1] : 0) + (i <= r ? row[i] : 0)', shape: r + 2, index: i, into: row}
    outputs: [row]
  expect: {row: [1, 4, 6, 4, 1]}

- name: a history of a shape that changes
  spec: |
    inputs: {x: {data: [1, 2, 3]}}
    steps:
      - repeat: 3
        counter: r
        collect: {all: x}
        steps: [{select: x, where: x > r, into: x}]
    outputs: [all]
  error: ["case.yaml:5:", "shape", "3 becoming 2"]

- name: a history of a shape that could change
  spec: |
    inputs: {x: {data: [1, 2, 3]}}
    steps:
      - repeat: 2
        collect: {all: x}
        steps: [{select: 2 * x, where: x > 1, into: x}]
    outputs: [all]
  expect: {all: [[4, 6], [8, 12]]}

- name: histories nest
  spec: |
    steps:
      - {map: 0, into: t}
      - repeat: 2
        collect: {rows: row}
        steps: [{repeat: 3, collect: {row: t}, steps: [{map: t + 1, into: t}]}]
    outputs: [rows]
  expect: {rows: [[1, 2, 3], [4, 5, 6]]}

- name: a loop that nothing needs is not run
  spec: |
    steps:
      - {map: 1, into: t}
      - {while: 'true', steps: [{map: t + 1, into: spare}]}
    outputs: [t]
  expect: {t: 1}

- name: a counter cannot be rebound in its loop
  spec: |
    steps: [{repeat: 2, counter: r, steps: [{map: 1, into: r}]}]
    outputs: [r]
  error: ["'r'", "rebound"]

- name: a condition is a bool of rank 0
  spec: |
    inputs: {x: {data: [1, 2]}}
    steps: [{while: x > 0, steps: [{map: x - 1, into: x}]}]
    outputs: [x]
  error: ["rank 0", "'x'"]

- name: a count is an integer
  spec: |
    steps: [{repeat: 2.5, steps: [{map: 1, into: t}]}]
    outputs: [t]
  error: ["count", "integer"]

- name: a loop has no result of its own
  spec: |
    steps: [{repeat: 2, into: t, steps: [{map: 1, into: t}]}]
    outputs: [t]
  error: ["'repeat' takes no 'into'"]

- name: rows, columns and bins in one loop
  spec: |
    inputs: {a: {data: [[1, 2, 3], [4, 5, 6]]}}
    steps:
      - repeat: 2
        steps:
          - {reduce: a, axis: 1, op: max, keepdims: true, into: top}
          - {map: top - a + 1, into: a}
          - {reduce: a, axis: 0, into: sums}
          - {scan: a + sums, axis: 0, into: a}
          - {scatter: u8(1), at: 0, bins: 1, into: one}
          - {map: a + one, into: a}
    outputs: [a]
  expect: {a: [[4, 16, 28], [7, 34, 61]]}

- name: loops over empty arrays
  spec: |
    steps:
      - {map: 1, shape: [0, 5], into: u}
      - {repeat: 3, steps: [{stencil: 'u[1, 0]', over: u, border: wrap, into: u}]}
      - repeat: 2
        collect: {frames: u, totals: t}
        steps: [{scan: u, into: u}, {reduce: u, into: t}]
    outputs: [u, frames, totals]
  expect: {u: [], frames: [[], []], totals: [0, 0]}

- name: loops whose kernels need their general version
  spec: |
    params: {k: -1}
    steps:
      - {map: i + j, shape: [200, 150], index: [i, j], into: u}
      - {repeat: 9, steps: [{stencil: 'u[1, -1] % 1000 / k', over: u, border: wrap, into: u}]}
      - {repeat: 2, steps: [{reduce: u, op: min, into: t}, {map: (u - t) % 1000 / k, into: u}]}
      - {reduce: u * (i + 1), index: [i, j], into: y}
    outputs: [y]
  expect: {y: -598822500}

- name: a loop with more arguments than a launch takes
  spec: |
    inputs: {x: {data: [1, 2, 3]}}
    steps:
      - repeat: 2
        steps:
          - &top {reduce: x, op: max, into: t}
          - &add {map: (x + t) % 1009, into: x}
          - {repeat: 1, steps: &five [*top, *add, *top, *add, *top, *add, *top, *add, *top, *add]}
          - {repeat: 1, steps: *five}
          - {repeat: 1, steps: *five}
          - {repeat: 1, steps: *five}
          - {repeat: 1, steps: *five}
          - {repeat: 1, steps: *five}
          - {repeat: 1, steps: *five}
    outputs: [x]
  expect: {x: [282, 283, 284]}

- name: a float sum and a fold in order end a loop
  spec: |
    functions: |
      def later(a, b)
        b
      end
    steps:
      - {map: f32(i % 4), shape: 6000, index: i, into: x}
      - repeat: 9
        counter: r
        until: total > 20000 && last > 0
        steps:
          - {map: x + 0.5, into: x}
          - {reduce: x, into: total}
          - {reduce: x, op: later, into: last}
    outputs: [r, total, last]
  expect: {r: 4, total: 21000, last: 5}

- name: a result in place of what a later result reads
  spec: |
    inputs: {m: {data: [[1, 2, 3], [4, 5, 6]]}}
    steps:
      - {reduce: m, axis: 0, into: c}
      - {map: i, index: i, shape: size(c), into: p}
      - {map: c * 3, into: q}
    outputs: [p, q]
  expect: {p: [0, 1, 2], q: [15, 21, 27]}

- name: the same, after a loop
  spec: |
    inputs: {a: {data: [1, 2, 3], shape: [n]}}
    steps:
      - {map: a * 10, into: c}
      - {repeat: 1, steps: [{stencil: "a[1] + c", over: a, border: wrap, into: a}]}
      - {map: a + 1, into: p}
      - {map: c * 3, into: q}
    outputs: [p, q]
  expect: {p: [13, 24, 32], q: [30, 60, 90]}

- name: only the length of a history is used
  spec: |
    steps:
      - {map: 1, into: x}
      - {repeat: 4, collect: {h: x}, steps: [{map: x * 2, into: x}]}
      - {map: "size(h)", into: n}
      - {map: i, index: i, shape: "size(h)", into: m}
    outputs: [n, m, x]
  expect: {n: 4, m: [0, 1, 2, 3], x: 16}

- name: the same, in an outer loop
  spec: |
    steps:
      - {map: 1, into: x}
      - {map: 0, into: t}
      - {repeat: 3, counter: r, steps: [{repeat: r, collect: {h: x}, steps: [{map: x * 2, into: x}]}, {map: t + size(h), into: t}]}
    outputs: [t, x]
  expect: {t: 3, x: 8}

- name: the same, in a reshape and a condition
  spec: |
    inputs: {a: {data: [1, 2, 3]}}
    steps:
      - {map: 1, into: x}
      - {repeat: 3, collect: {h: x}, steps: [{map: x * 2, into: x}]}
      - {reshape: a, shape: [size(h), 1], into: z}
      - {if: size(h) == 3, steps: [{map: x + 1, into: x}]}
    outputs: [z, x]
  expect: {z: [[1], [2], [3]], x: 9}

- name: a count above every i64
  spec: |
    steps:
      - {map: 0, into: s}
      - {repeat: 18446744073709551615, until: s > 3, steps: [{map: s + 1, into: s}]}
    outputs: [s]
  expect: {s: 4}

- name: a fault at a later position ends a long loop
  spec: |
    inputs: {b: {data: [1000000000000000, 5]}}
    steps:
      - {repeat: 1000000000000, steps: [{map: b - 1, into: b}, {assert: b > 0}]}
    outputs: [b]
  error: ["assertion failed", "position [1]"]

- name: so does one in another domain
  spec: |
    inputs: {a: {data: [1, 2, 3]}, b: {data: [1, 2]}}
    steps:
      - {repeat: 1000000000000, steps: [{map: b * 3 + 1, into: b}, {map: a + 1, into: a}, {assert: a < 70}]}
    outputs: [b]
  error: ["assertion failed"]

- name: so does one in a scalar that no array needs
  spec: |
    inputs: {a: {data: [1, 2, 3]}}
    steps:
      - {map: 1, into: t}
      - {repeat: 1000000000000, counter: r, steps: [{map: a * 3 + 1, into: a}, {map: t + 10/(5 - r), into: t}]}
    outputs: [a, t]
  error: ["division by zero", "'t'"]

- name: so does one in loops that are long only together
  spec: |
    inputs: {b: {data: [1000000000000000, 5]}}
    steps:
      - {repeat: 10000000, steps: [{repeat: 10000000, steps: [{map: b - 1, into: b}, {assert: b > 0}]}]}
    outputs: [b]
  error: ["assertion failed", "position [1]"]

- name: an unbound name in an arm that is not taken
  spec: |
    inputs: {a: {data: [1, 2, 3]}}
    params: {n: 0}
    steps:
      - {repeat: n, steps: [{map: a + 1, into: b}]}
      - if: n > 0
        steps: [{map: b * 2, into: c}]
        else: [{map: a, into: c}]
    outputs: [c]
  expect: {c: [1, 2, 3]}

- name: an unbound name that a later pass binds
  spec: |
    inputs: {a: {data: [1, 2, 3]}}
    steps:
      - repeat: 3
        counter: i
        steps:
        - {repeat: i, steps: [{map: a + i, into: b}]}
    outputs: [b]
  expect: {b: [3, 4, 5]}

- name: an unbound name that a later loop binds
  spec: |
    inputs: {a: {data: [1, 2, 3]}}
    steps:
      - {repeat: 0, steps: [{map: a + 1, into: t}, {map: t * 2, into: a}]}
      - {repeat: 2, steps: [{stencil: "a[1]", over: a, border: wrap, into: t}, {map: t * 2, into: a}]}
    outputs: [a, t]
  expect: {a: [12, 4, 8], t: [6, 2, 4]}

- name: an unbound name that is only kept
  spec: |
    inputs: {a: {data: [1, 2]}}
    steps:
      - {if: "a[0] > 0", steps: [{map: a + 1, into: t, keep: true}, {map: t * 2, into: a}]}
      - {repeat: 0, steps: [{map: a + 1, into: q, keep: true}, {map: q * 2, into: a}]}
    outputs: [a]
  expect: {a: [4, 6]}

- name: a selected size that is wrong only in an arm not taken
  spec: |
    inputs: {a: {data: [1, 2, 3, 4]}, b: {data: [1, 2, 3, 4]}}
    steps:
      - {select: a, where: a > 2, into: s}
      - {repeat: 2, steps: [{if: size(s) == size(b), steps: [{map: b + s, into: b}], else: [{map: b + 1, into: b}]}]}
    outputs: [b]
  expect: {b: [3, 4, 5, 6]}

- name: the same, with a reduce in the loop
  spec: |
    inputs: {a: {data: [1, 2, 3, 4]}, b: {data: [1, 2, 3, 4]}}
    steps:
      - {select: a, where: a > 2, into: s}
      - {repeat: 2, steps: [{reduce: b, into: t}, {if: t < 0, steps: [{map: b + s, into: b}], else: [{map: b + t, into: b}]}]}
    outputs: [b]
  expect: {b: [61, 62, 63, 64]}

- name: the same, in a loop of no passes
  spec: |
    inputs: {a: {data: [1, 2, 3, 4]}, b: {data: [1, 2, 3, 4]}}
    steps:
      - {select: a, where: a > 2, into: s}
      - {repeat: 0, steps: [{map: b + s, into: b}]}
      - {map: b * 2, into: c}
    outputs: [c, s]
  expect: {c: [2, 4, 6, 8], s: [3, 4]}

- name: the same, in a branch that nothing needs
  spec: |
    inputs: {a: {data: [1, 2, 3]}, c: {data: [10, 20, 30]}}
    steps:
      - {select: a, where: a > 1, into: s}
      - {if: size(s) == 3, steps: [{map: a + s, into: c}]}
    outputs: [s]
  expect: {s: [2, 3]}

- name: but it is an error in a loop that runs
  spec: |
    inputs: {a: {data: [1, 2, 3]}}
    params: {n: 2}
    steps:
      - {select: a, where: a > 1, into: s}
      - {repeat: n, steps: [{map: a + s, into: a}]}
    outputs: [a]
  error: ["do not broadcast", "'s'"]

- name: a selected size outlives the loop that computes it
  spec: |
    inputs: {a: {data: [1, 2, 3]}}
    params: {n: 2}
    steps:
      - {select: a, where: a > 1, into: s}
      - {repeat: n, steps: [{map: 1, shape: size(s) - 1, into: q}]}
      - {map: size(q), into: z}
    outputs: [z]
  expect: {z: 1}

- name: a shape that is wrong only for the sizes of the first pass
  spec: |
    steps:
      - {map: 0, shape: 0, into: acc}
      - repeat: 3
        steps:
        - {if: size(acc) > 0, steps: [{map: "acc[i + 1] - acc[i]", index: i, shape: size(acc) - 1, into: d}, {assert: d == 1}]}
        - {map: i, index: i, shape: size(acc) + 2, into: acc}
    outputs: [acc]
  expect: {acc: [0, 1, 2, 3, 4, 5]}

- name: the same, of a subscript
  spec: |
    steps:
      - {map: 0, shape: 0, into: acc}
      - {map: 0, into: t}
      - {repeat: 3, steps: [{if: size(acc) > 0, steps: [{map: "t + [5, 7][size(acc) - 1]", into: t}]}, {map: i, index: i, shape: size(acc) + 1, into: acc}]}
    outputs: [t]
  expect: {t: 12}

- name: the same, of a loop that makes none
  spec: |
    steps:
      - {map: 7, shape: 1, into: x}
      - while: size(x) > 1
        steps: [{reshape: x, shape: [-1, 2], into: b}, {reduce: b, axis: 1, into: x}]
    outputs: [x]
  expect: {x: [7]}

- name: a branch guards a division in a shape
  spec: |
    params: {k: 0}
    inputs: {a: {data: [1, 2, 3, 4], shape: [n]}}
    steps:
      - if: k > 0
        steps: [{map: "a[i * k]", index: i, shape: n / k, into: a}]
    outputs: [a]
  expect: {a: [1, 2, 3, 4]}

- name: a branch guards a negative size
  spec: |
    inputs: {a: {data: [], type: i64, shape: [n]}}
    steps:
      - if: n > 0
        steps: [{map: "a[i + 1] - a[i]", index: i, shape: n - 1, into: a}]
    outputs: [a]
  expect: {a: []}

- name: a branch guards a reshape
  spec: |
    inputs: {a: {data: [1, 2, 3], shape: [n]}}
    steps:
      - if: n % 2 == 0
        steps: [{reshape: a, shape: [-1, 2], into: b}, {reduce: b, axis: 1, into: a}]
    outputs: [a]
  expect: {a: [1, 2, 3]}

- name: a branch guards a broadcast
  spec: |
    inputs: {a: {data: [1, 2, 3]}, b: {data: [1, 2]}, c: {data: [10, 20, 30]}}
    steps:
      - {if: size(a) == size(b), steps: [{map: b + a, into: a}], else: [{map: a + c, into: a}]}
    outputs: [a]
  expect: {a: [11, 22, 33]}

- name: so does a count
  spec: |
    inputs: {a: {data: [1, 2, 3]}, b: {data: [1, 2]}}
    params: {n: 0}
    steps:
      - {repeat: n, steps: [{map: b + a, into: a}]}
    outputs: [a]
  expect: {a: [1, 2, 3]}

- name: what an arm shows of sizes does not hold after it
  spec: |
    inputs: {a: {data: [1, 2, 3]}, b: {data: [1, 2]}}
    steps:
      - {if: size(a) == size(b), steps: [{map: b + a, into: a}]}
      - {map: a + b, into: z}
    outputs: [z]
  error: ["case.yaml:4:", "do not broadcast"]

- name: wrong sizes in an arm that no pass takes
  spec: |
    inputs: {a: {data: [1, 2, 3]}, b: {data: [1, 2]}}
    steps:
      - {repeat: 2, counter: r, steps: [{if: r == 2, steps: [{map: b + a, into: a}]}, {map: a + 1, into: a}]}
    outputs: [a]
  expect: {a: [3, 4, 5]}

- name: and in one that the last pass takes
  spec: |
    inputs: {a: {data: [1, 2, 3]}, b: {data: [1, 2]}}
    steps:
      - {repeat: 3, counter: r, steps: [{if: r == 2, steps: [{map: b + a, into: a}]}, {map: a + 1, into: a}]}
    outputs: [a]
  error: ["case.yaml:3:", "do not broadcast"]

- name: guarded sizes that agree do not split a loop
  spec: |
    inputs: {a: {data: [1, 2, 3]}, c: {data: [10, 20, 30]}}
    params: {n: 2}
    steps:
      - {repeat: n, counter: r, steps: [{if: r == 1, steps: [{map: c + a, into: a}]}, {map: c + a, into: a}]}
    outputs: [a]
  expect: {a: [31, 62, 93]}
  kernels: 1

- name: a history named as the counter
  spec: |
    inputs: {a: {data: [1, 2]}}
    steps:
      - {repeat: 2, counter: r, collect: {r: a}, steps: [{map: a + 1, into: a}]}
    outputs: [r]
  error: ["'r' counts the passes"]

- name: a pad above the type of the elements
  spec: |
    inputs: {a: {data: [1, 2, 3], type: u8}}
    steps: [{stencil: "a[1] * 1.0", over: a, border: {pad: 300.0}, into: b}]
    outputs: [b]
  error: ["the pad 300", "does not fit u8"]

- name: a pad with a fraction, over integers
  spec: |
    inputs: {a: {data: [1, 2, 3]}}
    steps: [{stencil: "a[1]", over: a, border: {pad: 2.5}, into: b}]
    outputs: [b]
  error: ["the pad 2.5", "does not fit i64"]

- name: a computed pad is a fault where it is read
  spec: |
    inputs: {a: {data: [1, 2, 3], type: u8}}
    params: {p: -1}
    steps: [{stencil: "a[1]", over: a, border: {pad: p}, into: b}]
    outputs: [b]
  error: ["-1 does not fit u8", "position [2]"]

- name: the same, of a float in a loop
  spec: |
    inputs: {a: {data: [1, 2, 3], type: u8}}
    params: {p: 2.5}
    steps: [{repeat: 4, steps: [{stencil: "a[1]", over: a, border: {pad: p}, into: a}]}]
    outputs: [a]
  error: ["2.5 does not fit u8", "position [2]"]

- name: a float pad that is a whole number
  spec: |
    inputs: {a: {data: [1, 2, 3], type: u8}}
    params: {p: 2.0}
    steps: [{repeat: 2, steps: [{stencil: "a[1]", over: a, border: {pad: p}, into: a}]}]
    outputs: [a]
  expect: {a: [3, 2, 2]}

- name: an infinite pad is the extreme of an integer type
  spec: |
    inputs: {x: {type: i8, data: [-5, -7]}}
    steps: [{stencil: 'x[-1]', over: x, border: {pad: -INFINITY}, into: y}]
    outputs: [y]
  expect: {"y": [-128, -5]}

- name: a stale cell of a trip does not fault in a branch that no true cell takes
  spec: |
    params: {k: 0}
    steps:
      - {map: i, shape: 100, index: i, into: u}
      - repeat: 4
        steps:
          - {stencil: 'u[1] - u[-1] == 2 ? u : u / k', over: u, border: keep, into: u}
      - {reduce: u, into: s}
    outputs: [s]
  expect: {"s": 4950}

- name: nor does it fault behind an early return, or in a subscript
  spec: |
    params: {k: -1}
    steps:
      - {map: 2 * j, shape: [40, 70], index: [i, j], into: u}
      - repeat: 6
        steps:
          - {stencil: 'return u if u[0, 1] - u[0, -1] == 4; [u, 1][k]', over: u, border: keep, into: u}
      - {reduce: u, into: s}
    outputs: [s]
  expect: {"s": 193200}

- name: a history of no passes has the sizes known from the start, and 0 for those that a pass would find
  spec: |
    params: {n: 0, m: 3}
    steps:
      - {map: i, shape: m, index: i, into: x}
      - repeat: n
        collect: {xs: x, chosen: z, ws: w}
        steps:
          - {map: x + 1, into: x}
          - {select: x, where: x > 0, into: z}
          - {map: 1, shape: [m + 1, 2], into: w}
      - {map: '[size(xs, 0), size(xs, 1), size(chosen, 0), size(chosen, 1), size(ws, 1), size(ws, 2)]', into: sizes}
    outputs: [sizes]
  expect: {"sizes": [0, 3, 0, 0, 4, 2]}
