description: >
  Solves a batch of tridiagonal systems by Thomas's algorithm: one sweep along each row eliminates, and one back
  substitutes. Row k says lower[k] x[k - 1] + diagonal[k] x[k] + upper[k] x[k + 1] = right[k].
inputs:
  lower: {type: f64, shape: [n], data: [0, -1, -1, -1]}
  diagonal: {type: f64, shape: [n], data: [2, 2, 2, 2]}
  upper: {type: f64, shape: [n], data: [-1, -1, -1, 0]}
  right: {type: f64, shape: [systems, n], data: [[1, 0, 0, 1], [0, 0, 0, 5]]}
functions: |
  def eliminate(above, row)
    a, b, c, d = row
    [c, d - a * above[1]] / (b - a * above[0])
  end
  def substitute(below, row)
    row[1] - row[0] * below
  end
steps:
  - {scan: [lower, diagonal, upper, right], op: eliminate, sequential: true, init: [0, 0], into: reduced}
  - {scan: reduced, op: substitute, sequential: true, reverse: true, init: 0, into: x}
outputs: [x]
