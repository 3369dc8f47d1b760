description: A matrix, plus the sum of the hyperbolic tangents of its diagonal.
params: {n: 12500}
inputs:
  a: {type: f64, shape: [n, n]}
steps:
  - {reduce: 'tanh(a[i, i])', shape: n, index: i, into: trace}
  - {map: a + trace, into: out}
outputs: [out]
