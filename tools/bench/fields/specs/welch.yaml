description: Channels go through a decimating FIR filter, and then Welch's method gives their spectra.
params: {channels: 64, samples: 1048576, taps: 64, window: 1024}
inputs:
  signal: {type: f32, shape: [channels, samples], sample: [-1, 1]}
  fir: {type: f32, shape: [taps], sample: [-1, 1]}
steps:
  - reduce: signal[c, 2 * i + k] * fir[k]
    shape: [channels, (samples - taps) / 2 + 1, taps]
    index: [c, i, k]
    axis: 2
    into: slow
  - fft: slow[c, s * (window / 2) + i] * (0.5 - 0.5 * cos(2 * PI * i / window))
    shape: [channels, 'size(slow, 1) / (window / 2) - 1', window]
    index: [c, s, i]
    real: true
    into: waves
  - {reduce: abs(waves) ** 2, op: mean, axis: 1, into: power}
outputs: [power]
