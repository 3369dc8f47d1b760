description: Counts values in equal bins between two limits, passing over those outside.
params: {low: 0.0, high: 10.0, bins: 5}
inputs:
  x: {type: f32, shape: [n], data: [0.5, 1, 2.5, 3, 3.5, 7, 9.9, 12, -1], sample: [0, 10]}
steps:
  - scatter: 1
    where: x >= low && x < high
    at: min(i32((x - low) / (high - low) * bins), bins - 1)
    bins: bins
    into: counts
outputs: [counts]
