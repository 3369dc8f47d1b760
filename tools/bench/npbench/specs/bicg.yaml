description: The two products of a step of biconjugate gradients, r A and A p.
params: {m: 18000, n: 22000}
inputs:
  a: {type: f64, shape: [n, m]}
  p: {type: f64, shape: [m]}
  r: {type: f64, shape: [n]}
steps:
  - {reduce: 'r[:, nil] * a', axis: 0, into: s}
  - {reduce: a * p, axis: 1, into: q}
outputs: [s, q]
