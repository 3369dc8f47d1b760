description: Heat in a square by alternating directions, each a tridiagonal solve along every line.
float: f64
params: {tsteps: 100, n: 200}
inputs:
  start: {type: f64, shape: [n, n]}
constants:
  a: -1.0 * n * n / tsteps
  d: a / 2
functions: |
  def eliminate(last, line)
    side, rhs = line
    scale = 1 / (side * last[0] + 1 - 2 * side)
    [-side * scale, (rhs - side * last[1]) * scale]
  end
  def substitute(x, line)
    line[0] * x + line[1]
  end
steps:
  - {map: start, into: u}
  - {map: 1.0, shape: [n, n], into: v}
  - repeat: tsteps
    steps:
      - scan: [a, '(1 + 2 * d) * u[1:-1, 1:-1] - d * (u[1:-1, :-2] + u[1:-1, 2:])']
        axis: 0
        op: eliminate
        sequential: true
        init: [0.0, 1.0]
        into: [p, q]
      - {scan: [p, q], axis: 0, op: substitute, sequential: true, reverse: true, init: 1.0, into: 'v[1:-1, 1:-1]'}
      - scan: [d, '(1 + 2 * a) * v[1:-1, 1:-1] - a * (v[:-2, 1:-1] + v[2:, 1:-1])']
        op: eliminate
        sequential: true
        init: [0.0, 1.0]
        into: [p, q]
      - {scan: [p, q], op: substitute, sequential: true, reverse: true, init: 1.0, into: 'u[1:-1, 1:-1]'}
      - {map: 1.0, into: 'u[1:-1, ::n - 1]'}
outputs: [u]
