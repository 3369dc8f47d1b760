description: Clipped integers, weighted and added.
params: {m: 12500, n: 12500, a: 4, b: 3, c: 9}
inputs:
  x: {type: i64, shape: [m, n], sample: [0, 1000]}
  y: {type: i64, shape: [m, n], sample: [0, 1000]}
steps:
  - {map: 'clamp(x, 2, 10) * a + y * b + c', into: out}
outputs: [out]
