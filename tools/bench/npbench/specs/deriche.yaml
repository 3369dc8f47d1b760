description: Deriche's recursive smoothing, forwards and backwards along each axis.
params: {w: 7680, h: 4320, alpha: 0.25}
inputs:
  image: {type: f64, shape: [w, h]}
constants:
  e: exp(-alpha)
  k: (1 - e) ** 2 / (1 + alpha * e - exp(2 * alpha))
functions: |
  # The state is the last two results, and the last inputs.
  def causal(state, x)
    y1, y2, x1 = state
    [k * x + k * e * (alpha - 1) * x1 + 2 ** -alpha * y1 - e * e * y2, y1, x]
  end
  def anticausal(state, x)
    y1, y2, x1, x2 = state
    [k * e * (alpha + 1) * x1 - k * e * e * x2 + 2 ** -alpha * y1 - e * e * y2, y1, x, x1]
  end
steps:
  - {scan: image, op: causal, sequential: true, init: [0.0, 0.0, 0.0], into: ahead}
  - {scan: image, op: anticausal, sequential: true, reverse: true, init: [0.0, 0.0, 0.0, 0.0], into: behind}
  - {map: '(ahead)[0] + (behind)[0]', into: rows}
  - {scan: rows, axis: 0, op: causal, sequential: true, init: [0.0, 0.0, 0.0], into: ahead}
  - {scan: rows, axis: 0, op: anticausal, sequential: true, reverse: true, init: [0.0, 0.0, 0.0, 0.0], into: behind}
  - {map: '(ahead)[0] + (behind)[0]', into: out}
outputs: [out]
