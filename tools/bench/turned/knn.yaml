description: The points lie along the last axis.
params: {k: 16}
inputs:
  query: {type: f32, shape: [dims, m]}
  point: {type: f32, shape: [dims, n]}
steps:
  - reduce: (query[d, i] - point[d, j]) ** 2
    shape: [m, n, dims]
    index: [i, j, d]
    axis: 2
    accumulate: f32
    into: dist
  - {sort: [dist, i32(j)], index: [i, j], by: dist, first: k, into: [nearest, which]}
outputs: [nearest, which]
