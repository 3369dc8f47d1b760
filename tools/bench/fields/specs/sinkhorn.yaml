description: The cost of moving one cloud of points onto another, by Sinkhorn's method in logarithms.
params: {n: 8192, m: 6000, dims: 3, passes: 30, blur: 0.05}
inputs:
  x: {type: f32, shape: [n, dims]}
  y: {type: f32, shape: [m, dims]}
steps:
  - {reduce: '(x[:, nil, :] - y) ** 2', axis: 2, into: cost}
  - {map: 0.0, shape: m, into: g}
  - repeat: passes
    steps:
      - {reduce: (g - cost) / blur, op: logaddexp, axis: 1, keepdims: true, into: f}
      - {map: -blur * (f + log(n)), into: f}
      - {reduce: (f - cost) / blur, op: logaddexp, axis: 0, into: g}
      - {map: -blur * (g + log(m)), into: g}
  - {reduce: exp((f + g - cost) / blur) * cost, into: total}
outputs: [g, total]
