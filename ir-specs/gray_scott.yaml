description: Two chemicals that react and diffuse. It writes the frames of a film as it runs, beside this file.
params: {side: 160, passes: 1801, gap: 450, feed: 0.037, kill: 0.06}
functions: |
  def laplacian(&u) u[-1, 0] + u[1, 0] + u[0, -1] + u[0, 1] - 4 * u end
steps:
  - map: 'rand(7, row / 8 * side + col / 8) < 0.02 ? [0.5, 0.25] : [1.0, 0.0]'
    shape: [side, side]
    index: [row, col]
    into: [u, v]
  - repeat: passes
    counter: t
    steps:
      - {write: v, file: 'gray_scott_{t:4}.png', range: [0, 0.42], every: gap}
      - stencil: |
          reaction = u * v * v
          du = 0.2 * laplacian(u) - reaction + feed * (1 - u)
          dv = 0.1 * laplacian(v) + reaction - (feed + kill) * v
          [u + du, v + dv]
        over: [u, v]
        border: wrap
        into: [u, v]
outputs: [v]
