description: The channels come before the pixels.
params: {n: 8, h: 256, w: 256, cin: 3, cout: 16, k: 20}
inputs:
  x: {type: f32, shape: [n, cin, h, w]}
  weights: {type: f32, shape: [cout, cin, k, k]}
  bias: {type: f32, shape: [cout]}
steps:
  - reduce: x[b, c, i + p, j + q] * weights[o, c, p, q]
    shape: [n, cout, h - k + 1, w - k + 1, cin, k, k]
    index: [b, o, i, j, c, p, q]
    axis: [4, 5, 6]
    into: y
  - {map: 'y + bias[:, nil, nil]', into: out}
outputs: [out]
