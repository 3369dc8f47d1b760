description: >
  Solves Poisson's equation for a source and a sink by conjugate gradients. The matrix is never formed: it is the
  stencil.
float: f64
params: {rows: 150, cols: 200, tolerance: 1.0e-8}
functions: |
  def spot(row, col, across, down)
    exp(-200 * ((row.to_f / rows - down) ** 2 + (col.to_f / cols - across) ** 2))
  end
steps:
  - map: spot(row, col, 0.3, 0.4) - spot(row, col, 0.7, 0.6)
    shape: [rows, cols]
    index: [row, col]
    into: b
  - {map: [0.0, b, b], into: [x, r, p]}
  - {reduce: r * r, into: rr}
  - while: sqrt(rr) > tolerance
    counter: passes
    collect: {squared_residuals: rr}
    steps:
      - stencil: 4 * p - p[-1, 0] - p[1, 0] - p[0, -1] - p[0, 1]
        over: p
        border: {pad: 0}
        into: q
      - {reduce: p * q, into: pq}
      - {map: [x + rr / pq * p, r - rr / pq * q], into: [x, r]}
      - {reduce: r * r, into: next_rr}
      - {map: r + next_rr / rr * p, into: p}
      - {map: next_rr, into: rr}
outputs: {b: , x: {colormap: diverging}, passes: , squared_residuals: }
