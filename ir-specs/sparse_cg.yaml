description: >
  Solves A x = b by conjugate gradients, for a symmetric, positive definite matrix in compressed rows. The entries of
  row r are those from starts[r] up to starts[r + 1], as in the indptr, indices and data of SciPy's CSR format.
params: {tolerance: 1.0e-10}
inputs:
  starts: {type: i32, shape: [n + 1], data: [0, 2, 5, 8, 10]}
  columns: {type: i32, shape: [entries], data: [0, 1, 0, 1, 2, 1, 2, 3, 2, 3]}
  values: {type: f64, shape: [entries], data: [2, -1, -1, 2, -1, -1, 2, -1, -1, 2]}
  b: {type: f64, shape: [n], data: [0, 0, 0, 5]}
steps:
  - {map: [0.0, b, b], into: [x, r, p]}
  - {reduce: r * r, into: rr}
  - while: sqrt(rr) > tolerance && passes < 10 * n
    counter: passes
    steps:
      - {reduce: 'values * p[columns]', segments: starts, into: q}
      - {reduce: p * q, into: pq}
      - {map: [x + rr / pq * p, r - rr / pq * q], into: [x, r]}
      - {reduce: r * r, into: next_rr}
      - {map: r + next_rr / rr * p, into: p}
      - {map: next_rr, into: rr}
outputs: [x, passes]
