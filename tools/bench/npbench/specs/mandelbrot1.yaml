description: The last pass in which each point is within the horizon, by passes over the whole plane.
float: f64
params: {xn: 1000, yn: 1000, maxiter: 200, horizon: 2.0}
steps:
  - {map: 'complex(-2.25 + 3.0 * j / (xn - 1), -1.25 + 2.5 * i / (yn - 1))', shape: [yn, xn], index: [i, j], into: c}
  - {map: [0 * c, 0], into: [z, last]}
  - repeat: maxiter
    counter: t
    steps:
      - {map: 'abs(z) < horizon ? [z * z + c, t] : [z, last]', into: [z, last]}
  - {map: 'last == maxiter - 1 ? 0 : last', into: out}
outputs: [out]
