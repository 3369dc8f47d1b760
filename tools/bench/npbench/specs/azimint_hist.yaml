description: The mean of the data in each ring, by histograms.
params: {n: 1000000, npt: 1000}
inputs:
  x: {type: f64, shape: [n]}
  radius: {type: f64, shape: [n]}
steps:
  - {reduce: [radius, radius], op: [min, max], into: [low, high]}
  - {scatter: x, at: 'min(i64((radius - low) / (high - low) * npt), npt - 1)', bins: npt, op: mean, into: out}
outputs: [out]
