# Scratch arrays. Random blocks are in tests/tool/test_scratch.py.
- name: elements have the join of all that is stored
  spec: |
    params: {n: 20}
    steps:
      - {map: 'a = Array.new(n, 0); a[i] = 0.5; a[i + 1] = 2; a.sum', shape: 2, index: i, into: wide}
      - {map: 'a = Array.new(n, u8(200)); a[i] = 250; a.sum', shape: 2, index: i, into: narrow}
      - {map: 'a = Array.new(n, false); a[i] = true; a[1]', shape: 2, index: i, into: flags}
    outputs: [wide, narrow, flags]
  expect: {wide: [2.5, 2.5], narrow: [4050, 4050], flags: [false, true]}
- name: elements may be nil, tuples, records and complex numbers
  spec: |
    types: {P: {x: i32, y: f32}}
    params: {n: 10}
    steps:
      - {map: 'a = Array.new(n, nil); a[i] = 7; a[1].nil? ? -1 : a[1]', shape: 3, index: i, into: optional}
      - {map: 'a = Array.new(n, [1, 2.5]); a[i][0] = 9; a[1][0] * a[2][1]', shape: 3, index: i, into: pairs}
      - {map: 'a = Array.new(n, P.new(1, 2)); a[i] = P.new(5, 0.5); a[2].x + a[2].y', shape: 3, index: i, into: records}
      - {map: 'a = Array.new(n, 1.0); a[i] = complex(3, 4); a[0].abs', shape: 3, index: i, into: lengths}
    outputs: [optional, pairs, records, lengths]
  expect: {optional: [-1, 7, -1], pairs: [2.5, 22.5, 2.5], records: [3, 3, 5.5], lengths: [5, 1, 1]}
- name: a table of two axes gives the paths through a grid
  spec: |
    params: {rows: 9, columns: 7}
    steps:
      - map: |
          paths = Array.new(rows, Array.new(columns, 1))
          for r in 1...rows
            for c in 1...columns do paths[r][c] = paths[r - 1][c] + paths[r][c - 1] end
          end
          paths[rows - 1][i]
        shape: columns
        index: i
        into: y
    outputs: [y]
  expect: {y: [1, 9, 45, 165, 495, 1287, 3003]}
- name: a column past the end of a row does not reach the next row
  spec: |
    params: {n: 9}
    steps: [{map: 'a = Array.new(n, Array.new(n, 0)); a[0][i] = 1; a[1][0]', shape: 10, index: i, into: y}]
    outputs: [y]
  error: [out of range, "[9]"]
- name: a count may be read from an array, or be the result of a step
  spec: |
    inputs: {lengths: {data: [2, 30, 4]}}
    steps:
      - {reduce: lengths, op: max, into: most}
      - {map: 'a = Array.new(most, 1); a[lengths - 1] = 0; 100 * a.argmin + a.size', into: y}
      - {map: 'Array.new(lengths[2] + 1, i).sum', shape: 2, index: i, into: z}
    outputs: [y, z]
  expect: {y: [130, 2930, 330], z: [0, 5]}
- name: a count may grow with the passes of a loop of steps
  spec: |
    steps:
      - {map: 0 * i, shape: 3, index: i, into: y}
      - repeat: 4
        counter: t
        steps: [{map: 'a = Array.new(100 * t + 3, 1); a[i] = 0; y + a.sum', index: i, into: y}]
    outputs: [y]
  expect: {y: [608, 608, 608]}
- name: a count cannot differ between positions
  spec: |
    steps: [{map: 'Array.new(i + 1, 0).sum', shape: 3, index: i, into: y}]
    outputs: [y]
  error: [the same at every position, the largest]
- name: a count beyond 2^20 is a fault
  spec: |
    params: {n: 1048577}
    steps: [{map: 'a = Array.new(n, 0); a[i] = 1; a[1]', shape: 3, index: i, into: y}]
    outputs: [y]
  error: [count of Array.new, 2^20, "1048577"]
- name: so is a negative count
  spec: |
    params: {n: -1}
    steps: [{map: 'a = Array.new(n, 0); a.size + i', shape: 3, index: i, into: y}]
    outputs: [y]
  error: [count of Array.new, "-1"]
- name: but only where control gets to it
  spec: |
    params: {n: -1}
    steps: [{map: 'n > 0 ? Array.new(n, i).sum : i', shape: 3, index: i, into: y}]
    outputs: [y]
  expect: {y: [0, 1, 2]}
- name: the longest array works
  spec: |
    steps: [{map: 'a = Array.new(2 ** 20, u8(0)); a[i << 19] = 3; a[524288]', shape: 2, index: i, into: y}]
    outputs: [y]
  expect: {y: [0, 3]}
- name: an empty array has a sum
  spec: |
    params: {n: 0}
    steps: [{map: 'a = Array.new(n, 5); a.sum + a.size + a.sort.size + i', shape: 2, index: i, into: y}]
    outputs: [y]
  expect: {y: [0, 1]}
- name: and no least element
  spec: |
    params: {n: 0}
    steps: [{map: 'Array.new(n, i).min', shape: 2, index: i, into: y}]
    outputs: [y]
  error: [out of range 0...0]
- name: a long array is no step's value
  spec: |
    params: {n: 3}
    steps: [{map: 'Array.new(n, i)', shape: 2, index: i, into: y}]
    outputs: [y]
  error: [scratch array, local only]
- name: a long array has no arithmetic
  spec: |
    steps: [{map: '(2 * Array.new(2000, i)).sum', shape: 2, index: i, into: y}]
    outputs: [y]
  error: [scratch array, local only]
- name: a short one is a tuple again
  spec: |
    steps: [{map: 'a = Array.new(8, 1); a[3 * i] = 4; 2 * a', shape: 2, index: i, stack: true, into: y}]
    outputs: [y]
  expect: {y: [[8, 2, 2, 2, 2, 2, 2, 2], [2, 2, 2, 8, 2, 2, 2, 2]]}
- name: NaN is the least and the greatest, and is sorted last
  spec: |
    params: {n: 5}
    steps:
      - map: |
          a = Array.new(n, 2.0)
          a[i], a[4] = NAN, -1
          s = a.sort
          [a.min.nan?, a.max.nan?, a.argmin == i, a.argmax == i, s[0] == -1, s[3] == 2, s[4].nan?]
        shape: 2
        index: i
        stack: true
        into: y
    outputs: [y]
  expect: {y: [[true, true, true, true, true, true, true], [true, true, true, true, true, true, true]]}
- name: a stencil counts its neighbours in a histogram
  spec: |
    inputs: {x: {type: u8, data: [[3, 3, 9, 9], [3, 7, 9, 200], [7, 7, 200, 200]]}}
    steps:
      - stencil: |
          counts = Array.new(256, 0)
          for r in -1..1
            for c in -1..1 do counts[x[r, c]] += 1 end
          end
          counts.argmax
        over: x
        border: clamp
        into: mode
    outputs: [mode]
  expect: {mode: [[3, 3, 9, 9], [3, 3, 9, 200], [7, 7, 200, 200]]}
- name: a loop of stencils may have one
  spec: |
    params: {n: 12}
    inputs: {x: {data: [0, 0, 0, 5, 0, 0, 0, 0]}}
    steps:
      - repeat: 2
        steps:
          - stencil: 'a = Array.new(n, 0); a[x[-1]] += 1; a[x[1]] += 1; a[5] > 0 ? 5 : 0'
            over: x
            border: {pad: 0}
            into: x
    outputs: [x]
  expect: {x: [0, 5, 0, 5, 0, 5, 0, 0]}
- name: every verb's block may have one
  spec: |
    params: {n: 6}
    functions: |
      def spot(k)
        a = Array.new(n, 1)
        a[k % n] = 3
        a.argmax
      end
    steps:
      - {reduce: spot(i), shape: 3000, index: i, into: total}
      - {reduce: spot(i + j), shape: [2, 900], index: [i, j], axis: 1, into: rows}
      - {reduce: spot(i + j), shape: [901, 2], index: [i, j], axis: 0, into: columns}
      - {scan: spot(i), shape: 8, index: i, into: running}
      - {scatter: 1, at: spot(i), shape: 601, index: i, bins: 6, into: counts}
      - {select: i, where: spot(i) == 5, shape: 20, index: i, into: chosen}
      - {sort: i, by: spot(i), shape: 8, index: i, into: order}
      - {fft: spot(i), shape: 2, index: i, into: waves}
      - {map: waves.real, into: terms}
    outputs: [total, rows, columns, running, counts, chosen, order, terms]
  expect: {total: 7500, rows: [2250, 2250], columns: [2250, 2251], running: [0, 1, 3, 6, 10, 15, 15, 16],
           counts: [101, 100, 100, 100, 100, 100], chosen: [5, 11, 17], order: [0, 6, 1, 7, 2, 3, 4, 5], terms: [1, -1]}
- name: a function gets a copy, and may give one back
  spec: |
    params: {n: 40}
    functions: |
      def marked(a, k)
        a[k] = 100
        a
      end
    steps:
      - {map: 'a = Array.new(n, 1); b = marked(a, i); [a.sum, b.sum, b.argmax]', shape: 2, index: i, stack: true, into: y}
    outputs: [y]
  expect: {y: [[40, 139, 0], [40, 139, 1]]}
- name: an operator has no long array
  spec: |
    params: {n: 3}
    inputs: {x: {data: [1, 2]}}
    functions: def add(a, b) Array.new(n, a)[1] + b end
    steps: [{reduce: x, op: add, init: 0, into: y}]
    outputs: [y]
  error: [Array.new needs a constant count]
- name: among many positions that run together, a fault names its own
  spec: |
    params: {n: 9}
    steps:
      - map: 'a = Array.new(n, i); for k in 1...n do a[k] = a[k - 1] + 7 / (i - 700 - k) end; a.max'
        shape: 702
        index: i
        into: y
    outputs: [y]
  error: [division by zero, "[701]"]
- name: a subscript that is wrong at all of them is a fault too
  spec: |
    params: {n: 9}
    steps: [{map: 'a = Array.new(n, i); for k in 0...n do a[k * k] += 1 end; a.max', shape: 700, index: i, into: y}]
    outputs: [y]
  error: [subscript 9 is out of range]
- name: a map behind a matrix product may have a scratch array
  spec: |
    params: {n: 1100}
    steps:
      - {map: i32((i + j) % 3), shape: [70, 70], index: [i, j], keep: true, into: a}
      - {reduce: 'a[i, k] * a[k, j]', shape: [70, 70, 70], index: [i, j, k], axis: 2, into: c}
      - {map: 't = Array.new(n, c); t[c % n] = 0; t[(c + 1) % n] + t[c % n]', into: y}
      - {reduce: y, into: total}
    outputs: [total]
  expect: {total: 342907}
- name: a fold of nothing may have arrays that are too large for the chip
  spec: |
    params: {n: 0}
    steps: [{reduce: 't = Array.new(4000, i); t[i % 4000] = 1; t[i * i % 4000]', shape: n, index: i, into: total}]
    outputs: [total]
  expect: {total: 0}
