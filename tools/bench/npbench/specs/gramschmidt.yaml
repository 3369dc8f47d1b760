description: Q and R by the modified method of Gram and Schmidt.
params: {m: 240, n: 200}
inputs:
  a: {type: f64, shape: [m, n]}
steps:
  - {map: a, into: q}
  - {map: 0.0, shape: [n, n], into: r}
  - repeat: n
    counter: k
    steps:
      - {reduce: 'q[:, k] ** 2', into: square}
      - {map: sqrt(square), into: 'r[k, k]'}
      - {map: 'q[:, k] / r[k, k]', into: 'q[:, k]'}
      - {reduce: 'q[:, k, nil] * q[:, k + 1:]', axis: 0, into: 'r[k, k + 1:]'}
      - {map: 'q[:, k + 1:] - q[:, k, nil] * r[k, k + 1:]', into: 'q[:, k + 1:]'}
outputs: [q, r]
