# What tiles must not change in a contraction: its faults, and how far a sum in f32 may drift.
- name: an operand faults at its last element
  spec: |
    steps:
      - {map: 'i == 66 && k == 44 ? 45 : k', shape: [67, 45], index: [i, k], keep: true, into: place}
      - {map: f32(i + k), shape: [67, 45], index: [i, k], keep: true, into: a}
      - {reduce: 'a[i, place[i, k]] * a[j, k]', shape: [67, 67, 45], index: [i, j, k], axis: 2, into: c}
    outputs: [c]
  error: ["45", out of range]

- name: the body faults for one row and one column
  spec: |
    steps:
      - {map: 'i + k', shape: [67, 45], index: [i, k], keep: true, into: a}
      - {reduce: 'a[i, k] / (a[i, k] + a[j, k] - 220)', shape: [67, 67, 45], index: [i, j, k], axis: 2, into: c}
    outputs: [c]
  error: [zero]

- name: the finish faults
  spec: |
    steps:
      - {map: 1.0, shape: [67, 45], keep: true, into: a}
      - {reduce: 'a[:, nil, :] * a', axis: 2, into: c}
      - {map: 'i64(c) / (i + j - 132)', index: [i, j], into: c}
    outputs: [c]
  error: [zero]

- name: padding divides by no zero
  spec: |
    steps:
      - {map: 1 + (i + k) % 2, shape: [67, 45], index: [i, k], keep: true, into: a}
      - {reduce: '4 / (a[:, nil, :] * a)', axis: 2, into: c}
      - {reduce: c, into: total}
    outputs: [total]
  expect: {"total": 454623}

- name: a mask keeps a read in range
  spec: |
    steps:
      - {map: 1.0, shape: [67, 45], keep: true, into: a}
      - reduce: a[i, k] * a[j, k + 1]
        where: k < 44
        shape: [67, 67, 45]
        index: [i, j, k]
        axis: 2
        into: c
      - {reduce: c == 44, into: right}
    outputs: [right]
  expect: {"right": 4489}

- name: runs of f32 end before they round, since 4,096 terms of 4,095 just fit
  spec: |
    accumulate: f32
    steps:
      - {map: 63, shape: [130, 9001], type: f16, keep: true, into: a}
      - {map: 65, shape: [130, 9001], type: f16, keep: true, into: b}
      - {reduce: 'f32(a[:, nil, :]) * f32(b)', axis: 2, into: c}
      - {reduce: c == f32(9001 * 4095), into: right}
    outputs: [right]
  expect: {"right": 16900}
- name: a divisor of 0 makes each term infinite, and not only their sum
  spec: |
    params: {n: 48, divisor: 0.0}
    steps:
      - {map: 'i < 10 && k == 5 ? -1.0 : 1.0', shape: [n, n], index: [i, k], keep: true, into: a}
      - {map: 2.0, shape: [n, n], keep: true, into: b}
      - {reduce: 'a[i, k] * b[k, j] / divisor', shape: [n, n, n], index: [i, j, k], axis: 2, into: c}
      - {reduce: c.nan?, into: undefined}
      - {reduce: c == INFINITY, into: infinite}
    outputs: [undefined, infinite]
  expect: {undefined: 480, infinite: 1824}
- name: so does that of one row, and an infinite factor of one column
  spec: |
    params: {n: 48}
    steps:
      - {map: 'i < 10 && k == 5 ? -1.0 : 1.0', shape: [n, n], index: [i, k], keep: true, into: a}
      - {map: 2.0, shape: [n, n], keep: true, into: b}
      - {map: 'i == 3 || i == 20 ? -0.0 : 4.0', shape: n, index: i, keep: true, into: mass}
      - {reduce: 'a[i, k] * b[k, j] / mass[i]', shape: [n, n, n], index: [i, j, k], axis: 2, into: c}
      - {reduce: 'a[i, k] * b[k, j] * (1 / mass[j])', shape: [n, n, n], index: [i, j, k], axis: 2, into: d}
      - {reduce: '[c.nan?, c == -INFINITY, c == 24, d.nan?, d == -INFINITY, d == 24]', into: counts}
    outputs: [counts]
  expect: {counts: [48, 48, 1776, 20, 76, 1748]}
