description: Three-point means, with fixed ends.
params: {tsteps: 4000, n: 32000}
inputs:
  a: {type: f64, shape: [n]}
steps:
  - {map: a, into: u}
  - repeat: 2 * (tsteps - 1)
    steps:
      - {map: '0.33333 * (u[:-2] + u[1:-1] + u[2:])', into: 'u[1:-1]'}
outputs: [u]
