params: {rows: 8191, cols: 8193, passes: 100}
inputs:
  u: {type: f32, shape: [rows, cols]}
  v: {type: f32, shape: [rows, cols], sample: [0, 0.25]}
steps:
  - repeat: passes
    steps:
      - stencil: |
          reaction = u * v * v
          [u + 0.16 * (u[-1, 0] + u[1, 0] + u[0, -1] + u[0, 1] - 4 * u) - reaction + 0.035 * (1 - u),
           v + 0.08 * (v[-1, 0] + v[1, 0] + v[0, -1] + v[0, 1] - 4 * v) + reaction - 0.1 * v]
        over: [u, v]
        border: wrap
        into: [u, v]
outputs: [u, v]
