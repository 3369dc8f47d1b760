description: The periodogram of a star's brightness, from observations at uneven times.
params: {n: 4000, frequencies: 50000}
inputs:
  time: {type: f64, shape: [n], sample: [0, 100]}
  flux: {type: f64, shape: [n]}
steps:
  - {reduce: flux, op: mean, into: mean}
  - {map: 0.001 * (f + 1), shape: frequencies, index: f, into: omega}
  - {map: 'omega[:, nil] * time', into: phase}
  - {reduce: [sin(2 * phase), cos(2 * phase)], axis: 1, keepdims: true, into: [s2, c2]}
  - {map: 'phase - atan2(s2, c2) / 2', into: phase}
  - {reduce: (flux - mean) * cos(phase), axis: 1, into: yc}
  - {reduce: (flux - mean) * sin(phase), axis: 1, into: ys}
  - {reduce: cos(phase) ** 2, axis: 1, into: cc}
  - {map: (yc ** 2 / cc + ys ** 2 / (n - cc)) / 2, into: power}
outputs: [power]
