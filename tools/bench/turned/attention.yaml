description: The heads come after the positions.
inputs:
  q: {type: f32, shape: [n, heads, dims]}
  k: {type: f32, shape: [n, heads, dims]}
  v: {type: f32, shape: [n, heads, dims]}
steps:
  - {reduce: 'q[i, h, d] * k[j, h, d] / sqrt(dims)', shape: [heads, n, n, dims], index: [h, i, j, d], axis: 3, into: s}
  - {reduce: s, op: max, axis: 2, keepdims: true, into: top}
  - {map: exp(s - top), into: e}
  - {reduce: e, axis: 2, keepdims: true, into: total}
  - {map: e / total, into: p}
  - {reduce: 'p[h, i, j] * v[j, h, d]', shape: [n, heads, n, dims], index: [i, h, j, d], axis: 2, into: out}
outputs: [out]
