- name: an inclusive for up to the largest i64 still counts
  spec: |
    steps:
      - map: for k in 0..9223372036854775807 do break if k * k >= i end; k
        shape: 5
        index: i
        into: y
    outputs: [y]
  expect: {"y": [0, 1, 2, 2, 2]}

- name: an inclusive for up to the largest i64 compiles without a break
  spec: |
    steps:
      - map: s = 0; for k in 9223372036854775806..9223372036854775807 do s += 1 end; s
        into: y
    outputs: [y]
  expect: {"y": 2}

- name: ranges do not change the type that a for leaves
  spec: |
    inputs:
      x: {data: [0, 1, 2]}
    steps:
      - {map: 'best = 0.0; for k in 0..i do best = k end; best / 4', shape: 3, index: i, into: a}
      - {map: 'best = 0.0; for k in 0..x do best = k end; best / 4', into: b}
    outputs: [a, b]
  expect: {"a": [0, 0.25, 0.5], "b": [0, 0.25, 0.5]}

- name: ranges end at the limits of i64, whether those are constants, params or elements
  spec: |
    params: {top: 9223372036854775807, bottom: -9223372036854775808, known: {value: 9223372036854775807, const: true}}
    inputs: {x: {type: i64, data: [9223372036854775807]}}
    functions: |
      def through(a, b) n = 0; for k in a..b do n += 1 + k % 2 * 10 end; n end
      def below(a, b) n = 0; for k in a...b do n += 1 + k % 2 * 10 end; n end
    steps:
      - map: '[through(top - 2, top), through(known - 2, known), through(x - 2, x), through(top, top), below(top - 2, top),
          below(known, known), through(bottom, bottom + 2), below(bottom, bottom + 2), below(0, bottom), through(top, bottom),
          below(-9223372036854775808, -9223372036854775808), through(-9223372036854775808, -9223372036854775808)]'
        into: y
    outputs: [y]
  expect: {"y": [[23, 23, 23, 11, 12, 0, 13, 12, 0, 0, 0, 1]]}

- name: a range over all of i64 starts at its start
  spec: |
    steps:
      - map: n = 0; for k in -9223372036854775808..9223372036854775807 do n += 1; break if n > i end; k
        shape: 2
        index: i
        into: y
    outputs: [y]
  expect: {"y": [-9223372036854775808, -9223372036854775807]}

- name: a fault ends a loop up to the largest i64
  spec: |
    params: {z: 0}
    steps: [{map: s = 0; for k in 0..9223372036854775807 do s += 1 / z end; s, into: y}]
    outputs: [y]
  error: ["division by zero"]

- name: ranges of u64 make their passes beyond the largest i64
  spec: |
    inputs: {top: {type: u64, data: [18446744073709551615]}}
    functions: |
      def passes(a, b) n = 0; for k in a..b do n += 1; break if n == 9 end; n end
    steps:
      - map: '[passes(0, top), passes(-1, top), passes(top - 2, top), passes(top, 5), passes(top, top - 1),
          passes(9223372036854775806, 9223372036854775809), passes(u32(4294967294), u32(4294967295))]'
        into: y
      - {map: for k in top - 2...top do end; u64(k), into: last}
    outputs: [y, last]
  expect: {"y": [[9, 9, 3, 0, 0, 4, 2]], "last": [18446744073709551614]}

- name: const does not change the type that a for leaves
  spec: |
    params: {n: 3, m: {value: 3, const: true}}
    functions: |
      def quarter(n) t = 0.5; for k in 0...n do t = k end; t / 4 end
      def narrow(n) t = i64(1); for k in 0...n do t = i32(2147483647) end; t + 1 end
      def inner(n) t = [0.5, 1]; for j in 0...n do for k in 0...n do t[0] = k end end; t[0] / 4 end
    steps: [{map: '[quarter(n), quarter(m), narrow(n), narrow(m), inner(n), inner(m)]', into: y}]
    outputs: [y]
  expect: {"y": [0.5, 0.5, 2147483648, 2147483648, 0.5, 0.5]}

- name: a local that a loop is the first to set is no union if the bounds show a pass
  spec: |
    steps:
      - {map: 0, into: y}
      - repeat: 1
        steps: [{map: for j in 0...3 do for k in 0..j do t = j * k end end; t, into: y}]
    outputs: [y]
  expect: {"y": 4}

- name: a weak local that a loop adds a constant 0 to becomes i64 all the same
  spec: |
    params: {p: 0, q: {value: 0, const: true}}
    functions: |
      def beyond(step) t = 1; for k in 0...3 do t += step if k.odd? end; t + i32(2147483647) end
    steps: [{map: '[beyond(p), beyond(q)]', into: y}]
    outputs: [y]
  expect: {"y": [2147483648, 2147483648]}

- name: a subscript that can have only one value is still computed
  spec: |
    steps:
      - {map: '[[1, 0.5][i] / 2, [1, 0.5][j % 1] / 2, [1, 0.5][0] / 2]', shape: [1, 1], index: [i, j], into: y}
      - {map: 't = [1, 3]; t[i] = 0.5; t[1] / 2', shape: 1, index: i, into: z}
    outputs: [y, z]
  expect: {"y": [[[0.5, 0.5, 0]]], "z": [1.5]}

- name: a weak local that takes a u64 is one
  spec: |
    inputs: {x: {type: u64, data: 6148914691236517205}}
    steps: [{map: s = 0; for k in 0...3 do s += x end; s, into: y}]
    outputs: [y]
  expect: {"y": 18446744073709551615}

- name: a weak local that only counts is i64, also where it is compared with a u64
  spec: |
    inputs: {x: {type: u64, data: 5}}
    steps: [{map: s = 0; while s < x do s += 1 end; s, into: y}]
    outputs: [y]
  error: ["i64 meets u64", "cast"]

- name: a loop that may escape stops at its limit, whatever is left of a batch of passes
  spec: |
    inputs: {limit: {type: i32, data: [-2147483648, -1, 0, 1, 3, 4, 5, 7, 8, 9, 2147483647]}}
    steps:
      - {map: 'n, x = i32(0), 1.0; while n < limit && x < 1000 do n += 1; x *= 2 end; n', into: below}
      - {map: 'n, x = i32(0), 1.0; until limit < n || x > 1000 do n += 1; x *= 2 end; n', into: through}
      - {map: 'x = 1.0; for k in 0...limit do x *= 2; break if x > 1000 end; x', into: doubled}
    outputs: [below, through, doubled]
  expect:
    below: [0, 0, 0, 1, 3, 4, 5, 7, 8, 9, 10]
    through: [0, 0, 1, 2, 4, 5, 6, 8, 9, 10, 10]
    doubled: [1, 1, 1, 2, 8, 16, 32, 128, 256, 512, 1024]
