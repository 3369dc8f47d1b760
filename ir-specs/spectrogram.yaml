description: The spectrogram of a rising tone and a warbling one. Time runs to the right, and frequency upwards.
params: {frames: 240, width: 256, hop: 64, rate: 8000.0}
steps:
  - map: |
      t = i / rate
      sin(2 * PI * (200 * t + 900 * t * t)) + 0.3 * sin(2 * PI * 2500 * t + 60 * sin(9 * t))
    shape: hop * (frames - 1) + width
    index: i
    into: signal
  - {map: sin(PI * j / width) ** 2, shape: width, index: j, into: window}
  - {fft: 'signal[hop * frame + j] * window', shape: [frames, width], index: [frame, j], real: true, into: spectrum}
  - {map: 10 * log10(spectrum.abs2 + 0.0001), into: decibels}
  - {map: 'decibels[frame, width / 2 - row]', shape: [width / 2 + 1, frames], index: [row, frame], into: picture}
outputs: [picture]
