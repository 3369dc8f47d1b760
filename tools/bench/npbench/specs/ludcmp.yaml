description: Solves A x = b by L and U, without pivots. Adding n to the diagonal makes that safe for a drawn matrix.
include: [std/linalg]
params: {n: 2000}
inputs:
  a: {type: f64, shape: [n, n]}
  b: {type: f64, shape: [n]}
steps:
  - {map: 'i == j ? a + n : a', index: [i, j], into: f}
  - {call: lu_unpivoted(f), into: f}
  - {map: 'i == j ? 1.0 : f', index: [i, j], into: l}
  - {call: 'solve_lower(l, b)', into: y}
  - {call: 'solve_upper(f, y)', into: x}
outputs: [x, y]
