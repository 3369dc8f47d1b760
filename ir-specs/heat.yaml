description: Heat spreading through a plate from two hot stretches of its edge, until it settles.
params: {rows: 150, cols: 200, tolerance: 1.0e-5}
steps:
  - map: '(row == 0 && col > cols / 2) || (col == 0 && row > rows / 2) ? 1.0 : 0.0'
    shape: [rows, cols]
    index: [row, col]
    into: u
  - repeat: 100_000
    counter: passes
    until: change < tolerance
    steps:
      - stencil: 0.25 * (u[-1, 0] + u[1, 0] + u[0, -1] + u[0, 1])
        over: u
        border: keep
        into: v
      - reduce: abs(v - u)
        op: max
        into: change
      - map: v
        into: u
outputs: [u, passes]
