# Rows that a streamed or shared run reads of another array. These matter when the cases run so.
- name: the last row of an empty array is not fetched for a step with no positions
  spec: |
    params: {n: 0}
    steps:
      - {map: i + j, shape: [n, 5], index: [i, j], keep: true, into: a}
      - {map: i, shape: n, index: i, keep: true, into: b}
      - {reduce: 'a[0:0:-1, ::-1]', into: none}
      - {reduce: 'b[::-1] + a[-1:, 0]', into: nothing}
    outputs: [none, nothing]
  expect: {none: 0, nothing: 0}
