description: Logistic regression, by Newton's method.
include: [std/linalg]
params: {n: 1000000, d: 50, passes: 8}
inputs:
  x: {type: f64, shape: [n, d], sample: [-1, 1]}
  label: {type: u8, shape: [n], sample: [0, 2]}
steps:
  - {map: 0.0, shape: d, into: beta}
  - repeat: passes
    steps:
      - {reduce: x * beta, axis: 1, into: z}
      - {map: 1 / (1 + exp(-z)), into: p}
      - {reduce: 'x * (label[:, nil] - p[:, nil])', axis: 0, into: gradient}
      - {reduce: 'x[i, a] * x[i, b] * p[i] * (1 - p[i])', shape: [n, d, d], index: [i, a, b], axis: 0, into: hessian}
      - {call: 'solve(hessian, gradient)', into: change}
      - {map: beta + change, into: beta}
outputs: [beta]
