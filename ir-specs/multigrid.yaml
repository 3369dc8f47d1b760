description: Solves Poisson's equation by V-cycles, on a grid of 2^levels - 1 points a side whose edge is held at 0.
float: f64
params: {levels: {value: 7, const: true}, tolerance: 1.0e-9}
constants: {side: 2 ** levels - 1}
functions: |
  def laplacian(&u) u[-1, 0] + u[1, 0] + u[0, -1] + u[0, 1] - 4 * u end
  def tent(&r) r + (r[-1, 0] + r[1, 0] + r[0, -1] + r[0, 1]) / 2 + (r[-1, -1] + r[-1, 1] + r[1, -1] + r[1, 1]) / 4 end
procedures:
  smooth:
    takes: {u: [n, n], f: [n, n]}
    steps:
      - repeat: 2
        steps: [{stencil: u + 0.2 * (laplacian(u) + f), over: u, border: {pad: 0}, into: u}]
    gives: u
  cycle:
    takes: {u: [n, n], f: [n, n], level: []}
    steps:
      - {call: 'smooth(u, f)', into: u}
      - if: level > 1
        steps:
          - {stencil: laplacian(u) + f, over: u, border: {pad: 0}, into: r}
          - {stencil: tent(r), over: r, border: {pad: 0}, into: r}
          - {map: [0.0, 'r[1::2, 1::2]'], into: [e, coarse]}
          - {call: 'cycle(e, coarse, level - 1)', into: e}
          - {map: 0.0, shape: [n, n], into: r}
          - {map: e, into: 'r[1::2, 1::2]'}
          - {stencil: u + tent(r), over: r, border: {pad: 0}, into: u}
      - {call: 'smooth(u, f)', into: u}
    gives: u
steps:
  - {map: [0.0, 'rand(1, i * side + j) - 0.5'], shape: [side, side], index: [i, j], into: [u, f]}
  - repeat: 50
    counter: cycles
    until: residual < tolerance
    steps:
      - {call: 'cycle(u, f, levels)', into: u}
      - {stencil: laplacian(u) + f, over: u, border: {pad: 0}, into: r}
      - {reduce: abs(r), op: max, into: residual}
outputs: {f: , u: {colormap: diverging}, cycles: }
