description: The correlation of each pair of columns.
params: {m: 1200, n: 1400}
inputs:
  x: {type: f64, shape: [n, m]}
steps:
  - {reduce: x, op: mean, axis: 0, into: mean}
  - {reduce: (x - mean) ** 2, op: mean, axis: 0, into: variance}
  - {map: '(x - mean) / (sqrt(n) * (sqrt(variance) <= 0.1 ? 1.0 : sqrt(variance)))', into: z}
  - {reduce: 'z[k, i] * z[k, j]', shape: [m, m, n], index: [i, j, k], axis: 2, into: out}
  - {map: 'i == j ? 1.0 : out', index: [i, j], into: out}
outputs: [out]
