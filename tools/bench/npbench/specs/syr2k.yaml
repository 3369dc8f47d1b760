description: The lower triangle of C becomes that of alpha (A B' + B A') + beta C.
params: {m: 1000, n: 1200, alpha: 1.5, beta: 1.2}
inputs:
  a: {type: f64, shape: [n, m]}
  b: {type: f64, shape: [n, m]}
  c: {type: f64, shape: [n, n]}
steps:
  - reduce: a[i, k] * b[j, k] + b[i, k] * a[j, k]
    where: j <= i
    shape: [n, n, m]
    index: [i, j, k]
    axis: 2
    into: both
  - {map: 'j <= i ? alpha * both + beta * c : c', index: [i, j], into: out}
outputs: [out]
