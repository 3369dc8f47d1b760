description: Waves in a closed basin, by the shallow-water equations on a staggered grid.
params: {n: 2048, steps: 200, dt: 0.02, g: 9.81}
inputs:
  depth: {type: f32, shape: [n, n], sample: [9, 10]}
  eta: {type: f32, shape: [n, n], sample: [0, 0.1]}
steps:
  - {map: 0.0, shape: [n, n + 1], into: u}
  - {map: 0.0, shape: [n + 1, n], into: v}
  - {map: u, into: fx}
  - {map: v, into: fy}
  - repeat: steps
    collect: {volume: total}
    steps:
      - {map: 'u[:, 1:-1] - g * dt * (eta[:, 1:] - eta[:, :-1])', into: 'u[:, 1:-1]'}
      - {map: 'v[1:-1, :] - g * dt * (eta[1:, :] - eta[:-1, :])', into: 'v[1:-1, :]'}
      - {map: depth + eta, into: h}
      - {map: 'u[:, 1:-1] * (h[:, :-1] + h[:, 1:]) / 2', into: 'fx[:, 1:-1]'}
      - {map: 'v[1:-1, :] * (h[:-1, :] + h[1:, :]) / 2', into: 'fy[1:-1, :]'}
      - {map: 'eta - dt * (fx[:, 1:] - fx[:, :-1] + fy[1:, :] - fy[:-1, :])', into: eta}
      - {reduce: eta, into: total}
outputs: [eta, volume]
