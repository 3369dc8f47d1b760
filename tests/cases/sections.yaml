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

- name: loops whose kernels need their general form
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
