description: Maxwell's equations in a plane, driven along one edge.
params: {tmax: 500, nx: 1000, ny: 1200}
inputs:
  ex: {type: f64, shape: [nx, ny]}
  ey: {type: f64, shape: [nx, ny]}
  hz: {type: f64, shape: [nx, ny]}
  drive: {type: f64, shape: [tmax]}
steps:
  - repeat: tmax
    counter: t
    steps:
      - {map: 'drive[t]', into: 'ey[0, :]'}
      - {map: 'ey[1:, :] - 0.5 * (hz[1:, :] - hz[:-1, :])', into: 'ey[1:, :]'}
      - {map: 'ex[:, 1:] - 0.5 * (hz[:, 1:] - hz[:, :-1])', into: 'ex[:, 1:]'}
      - map: hz[:-1, :-1] - 0.7 * (ex[:-1, 1:] - ex[:-1, :-1] + ey[1:, :-1] - ey[:-1, :-1])
        into: hz[:-1, :-1]
outputs: [ex, ey, hz]
