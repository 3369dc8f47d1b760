description: A slice of a CT scan from its sinogram, by a ramp filter and back projection.
params: {angles: 720, detectors: 1536, n: 1024}
inputs:
  sinogram: {type: f32, shape: [angles, detectors]}
steps:
  - {fft: sinogram, real: true, into: waves}
  - {fft: waves * k / detectors, index: [a, k], real: true, inverse: true, length: detectors, into: filtered}
  - reduce: |
      theta = PI * a / angles
      s = (x - n / 2.0) * cos(theta) + (y - n / 2.0) * sin(theta) + detectors / 2.0
      left = floor(s).to_i
      filtered[a, left] * (left + 1 - s) + filtered[a, left + 1] * (s - left)
    shape: [n, n, angles]
    index: [y, x, a]
    axis: 2
    into: image
outputs: [image]
