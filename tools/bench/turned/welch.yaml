description: The channels lie along the last axis.
params: {channels: 64, samples: 1048576, taps: 64, window: 1024}
inputs:
  signal: {type: f32, shape: [samples, channels], sample: [-1, 1]}
  fir: {type: f32, shape: [taps], sample: [-1, 1]}
steps:
  - reduce: signal[2 * i + k, c] * fir[k]
    shape: [(samples - taps) / 2 + 1, channels, taps]
    index: [i, c, k]
    axis: 2
    into: slow
  - fft: slow[s * (window / 2) + i, c] * (0.5 - 0.5 * cos(2 * PI * i / window))
    shape: ['size(slow, 0) / (window / 2) - 1', window, channels]
    index: [s, i, c]
    axis: 1
    real: true
    into: waves
  - {reduce: abs(waves) ** 2, op: mean, axis: 0, into: power}
outputs: [power]
