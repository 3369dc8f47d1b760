description: The samples lie along the last axis.
include: [std/linalg]
params: {n: 1000000, d: 50, passes: 8}
inputs:
  x: {type: f64, shape: [d, n], sample: [-1, 1]}
  label: {type: u8, shape: [n], sample: [0, 2]}
steps:
  - {map: 0.0, shape: d, into: beta}
  - repeat: passes
    steps:
      - {reduce: 'x * beta[:, nil]', axis: 0, into: z}
      - {map: 1 / (1 + exp(-z)), into: p}
      - {reduce: 'x * (label - p)', axis: 1, into: gradient}
      - {reduce: 'x[a, i] * x[b, i] * p[i] * (1 - p[i])', shape: [d, d, n], index: [a, b, i], axis: 2, into: hessian}
      - {call: 'solve(hessian, gradient)', into: change}
      - {map: beta + change, into: beta}
outputs: [beta]
