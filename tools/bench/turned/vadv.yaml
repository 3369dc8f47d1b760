description: The levels come first.
params: {ni: 256, nj: 256, nk: 160, dtr: 0.15}
inputs:
  stage: {type: f64, shape: [nk, ni, nj]}
  u: {type: f64, shape: [nk, ni, nj]}
  wcon: {type: f64, shape: [nk, ni + 1, nj]}
  pos: {type: f64, shape: [nk, ni, nj]}
  tens: {type: f64, shape: [nk, ni, nj]}
functions: |
  def eliminate(last, level)
    below, above, rhs = level
    scale = 1 / (dtr - below - above - below * last[0])
    [above * scale, (rhs - below * last[1]) * scale]
  end
  def substitute(x, level)
    level[1] - level[0] * x
  end
steps:
  - map:
      - 'k > 0 ? -0.125 * (wcon[k, i + 1, j] + wcon[k, i, j]) : 0.0'
      - 'k < nk - 1 ? 0.125 * (wcon[k + 1, i + 1, j] + wcon[k + 1, i, j]) : 0.0'
    shape: [nk, ni, nj]
    index: [k, i, j]
    into: [below, above]
  - stencil: dtr * pos + tens + stage - below * (u[-1, 0, 0] - u) - above * (u[1, 0, 0] - u)
    over: u
    border: clamp
    into: rhs
  - {scan: [below, above, rhs], op: eliminate, sequential: true, axis: 0, init: [0.0, 0.0], into: [c, d]}
  - {scan: [c, d], op: substitute, sequential: true, axis: 0, reverse: true, init: 0.0, into: solved}
  - {map: dtr * (solved - pos), into: out}
outputs: [out]
