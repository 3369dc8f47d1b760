description: >
  A seismic shot. A pulse goes off just under the surface, and echoes from two layers and a body of salt. A line of
  receivers records it. The sides and the bottom absorb what reaches them, and the surface reflects it.
params: {depth: 160, width: 240, passes: 960, sponge: 24}
constants:
  spacing: 10.0 # metres
  dt: 0.0012 # seconds
  frequency: 14.0 # hertz
functions: |
  def speed(down, across)
    return 4200.0 if hypot(2.5 * (down - 0.5), 1.5 * (across - 0.68)) < 0.2
    down < 0.2 + 0.1 * across ? 1800.0 : down < 0.62 ? 2500.0 : 3400.0
  end
  def ricker(time)
    phase = (PI * (frequency * time - 1.2)) ** 2
    (1 - 2 * phase) * exp(-phase)
  end
steps:
  - map: |
      inside = max(sponge - [x, width - 1 - x, depth - 1 - z].min, 0) / (sponge + 1.0)
      courant = speed(z.to_f / depth, x.to_f / width) * dt / spacing
      [0.0, 0.0, courant ** 2, 0.4 * courant * inside ** 2]
    shape: [depth, width]
    index: [z, x]
    into: [u, old, stiffness, damping]
  - repeat: passes
    counter: t
    collect: {recorded: line}
    steps:
      - stencil: |
          near = u[-1, 0] + u[1, 0] + u[0, -1] + u[0, 1]
          far = u[-2, 0] + u[2, 0] + u[0, -2] + u[0, 2]
          curvature = (16 * near - far) / 12 - 5 * u
          [(2 * u - (1 - damping) * old + stiffness * curvature) / (1 + damping), u]
        over: u
        border: {pad: 0}
        into: [u, old]
      - {map: 'u[3, width / 2] + ricker(t * dt)', into: 'u[3, width / 2]'}
      - {map: 'u[3, sponge:width - sponge]', into: line}
  # Every sixth sample, with a gain that makes up for the spreading of late echoes.
  - {map: 'recorded[::6, :] * (6 * k * dt)', index: [k, receiver], into: traces}
outputs:
  u: {colormap: diverging}
  traces: {colormap: gray, range: [-0.25, 0.25]}
