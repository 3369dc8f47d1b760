description: The levels come first.
params: {ni: 256, nj: 256, nk: 160}
inputs:
  coeff: {type: f64, shape: [nk, ni, nj]}
  f: {type: f64, shape: [nk, ni + 4, nj + 4]}
functions: |
  def limited(flux, slope)
    flux * slope > 0 ? 0.0 : flux
  end
steps:
  - stencil: 4 * f - (f[0, 1, 0] + f[0, -1, 0] + f[0, 0, 1] + f[0, 0, -1])
    over: f
    border: {result: 0}
    into: lap
  - stencil: ['limited(lap[0, 1, 0] - lap, f[0, 1, 0] - f)', 'limited(lap[0, 0, 1] - lap, f[0, 0, 1] - f)']
    over: [lap, f]
    border: clamp
    into: [fx, fy]
  - map: |
      x, y = i + 2, j + 2
      f[k, x, y] - coeff * (fx[k, x, y] - fx[k, x - 1, y] + fy[k, x, y] - fy[k, x, y - 1])
    index: [k, i, j]
    into: out
outputs: [out]
