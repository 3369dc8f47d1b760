description: x1 + A y1, and x2 + A' y2.
params: {n: 16000}
inputs:
  a: {type: f64, shape: [n, n]}
  x: {type: f64, shape: [2, n]}
  y: {type: f64, shape: [2, n]}
steps:
  - {reduce: 'a * y[0, :]', axis: 1, into: along}
  - {reduce: 'a * y[1, :, nil]', axis: 0, into: down}
  - {map: ['x[0, :] + along', 'x[1, :] + down'], into: [x1, x2]}
outputs: [x1, x2]
