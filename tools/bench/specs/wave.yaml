params: {rows: 8191, cols: 8193, passes: 100}
inputs:
  u: {type: f64, shape: [rows, cols]}
  before: {type: f64, shape: [rows, cols]}
steps:
  - repeat: passes
    steps:
      - stencil: |
          near = u[-1, 0] + u[1, 0] + u[0, -1] + u[0, 1]
          far = u[-2, 0] + u[2, 0] + u[0, -2] + u[0, 2]
          [2 * u - before + 0.02 * (16 * near - far - 60 * u), u]
        over: u
        border: {pad: 0}
        into: [u, before]
outputs: [u, before]
