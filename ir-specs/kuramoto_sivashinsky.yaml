description: >
  The chaos of a flame front, u_t = -u u_x - u_xx - u_xxxx, on a ring. The linear terms are solved exactly for each wave,
  and the square is taken in space. Time runs to the right.
float: f64
params: {n: 256, frames: 320, length: 150.0, dt: 0.05}
steps:
  - map: |
      x = 2 * PI * i / n
      cos(x) * (1 + sin(x)) + 0.2 * sin(7 * x + 1)
    shape: n
    index: i
    into: u
  - {fft: u, real: true, into: waves}
  - map: |
      number = 2 * PI * k / length
      growth = dt * (number ** 2 - number ** 4)
      [exp(growth), -0.5i * number * dt * (growth == 0 ? 1.0 : expm1(growth) / growth)]
    shape: size(waves, 0)
    index: k
    into: [decay, transport]
  - repeat: frames
    collect: {history: u}
    steps:
      - repeat: 16
        steps:
          - {fft: u * u, real: true, into: squares}
          - {map: decay * waves + transport * squares, into: waves}
          - {fft: waves, real: true, inverse: true, length: n, into: u}
  - {map: 'history[frame, i]', shape: [n, frames], index: [i, frame], into: picture}
outputs:
  picture: {colormap: diverging}
