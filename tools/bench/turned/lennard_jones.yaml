description: The atoms lie along the last axis.
params: {side: 16, n: 4096, steps: 20, dt: 0.002, spacing: 1.2, cutoff: 2.5}
inputs:
  jitter: {type: f32, shape: [3, n], sample: [-0.05, 0.05]}
steps:
  - {map: spacing * (i / side ** c % side) + jitter, index: [c, i], into: pos}
  - {map: 0.0, shape: [3, n], into: vel}
  - repeat: steps
    steps:
      - {map: 'pos[:, :, nil] - pos[:, nil, :]', into: d}
      - {map: d - side * spacing * rint(d / (side * spacing)), into: d}
      - {reduce: d * d, axis: 0, keepdims: true, into: r2}
      - {map: 'r2 > 0 && r2 < cutoff ** 2 ? 24 * (2 / r2 ** 7 - 1 / r2 ** 4) : 0', into: strength}
      - {reduce: strength * d, axis: 2, into: force}
      - {map: vel + dt * force, into: vel}
      - {map: pos + dt * vel, into: pos}
outputs: [pos, vel]
