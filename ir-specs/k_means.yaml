description: Lloyd's k-means on points in the unit square, until no point changes its cluster.
params: {count: 20000, k: 5, side: 200}
functions: |
  def coordinate(point, axis)
    0.15 + 0.7 * rand(5, point % k, axis) + 0.06 * randn(1, point, axis)
  end
steps:
  - map: ['coordinate(i, 0)', 'coordinate(i, 1)']
    shape: count
    index: i
    into: [x, y]
  - map: ['x[:k]', 'y[:k]']
    into: [cx, cy]
  - map: -1
    shape: count
    into: cluster
  - repeat: 100
    counter: passes
    until: moved == 0
    steps:
      - reduce: (x[:, nil] - cx) ** 2 + (y[:, nil] - cy) ** 2
        op: argmin
        axis: 1
        into: nearest
      - reduce: nearest != cluster
        into: moved
      - map: nearest
        into: cluster
      - scatter: [x, y]
        at: cluster
        bins: k
        op: mean
        into: [cx, cy]
  - scatter: f32(cluster + 2)
    at: [i64(side * y), i64(side * x)]
    where: min(x, y) >= 0 && max(x, y) < 1
    bins: [side, side]
    op: max
    init: 0
    into: picture
outputs: [x, y, cx, cy, cluster, passes, picture]
