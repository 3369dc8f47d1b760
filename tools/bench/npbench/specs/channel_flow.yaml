description: Flow along a periodic channel, until its sum changes by less than a thousandth in a step.
float: f64
params: {ny: 101, nx: 101, nit: 50, rho: 1.0, nu: 0.1, force: 1.0}
constants:
  dx: 2.0 / (nx - 1)
  dy: 2.0 / (ny - 1)
  dt: 0.1 / ((nx - 1) * (ny - 1))
functions: |
  def moved(&f, u, v)
    f - u * (dt / dx) * (f - f[0, -1]) - v * (dt / dy) * (f - f[-1, 0]) +
      nu * (dt / dx ** 2 * (f[0, 1] - 2 * f + f[0, -1]) + dt / dy ** 2 * (f[1, 0] - 2 * f + f[-1, 0]))
  end
steps:
  - {map: [0.0, 0.0, 1.0], shape: [ny, nx], into: [u, v, p]}
  - {map: [1.0, 0.0], into: [change, total]}
  - while: change > 0.001
    counter: count
    steps:
      - stencil: |
          ux, uy = (u[0, 1] - u[0, -1]) / (2 * dx), (u[1, 0] - u[-1, 0]) / (2 * dy)
          vx, vy = (v[0, 1] - v[0, -1]) / (2 * dx), (v[1, 0] - v[-1, 0]) / (2 * dy)
          rho * ((ux + vy) / dt - ux * ux - 2 * uy * vx - vy * vy)
        over: [u, v]
        border: [{result: 0}, wrap]
        into: b
      - repeat: nit
        steps:
          - stencil: |
              ((p[0, 1] + p[0, -1]) * dy ** 2 + (p[1, 0] + p[-1, 0]) * dx ** 2 - dx ** 2 * dy ** 2 * b) /
                (2 * (dx ** 2 + dy ** 2))
            over: p
            border: [keep, wrap]
            into: p
          - {map: ['p[1, :]', 'p[ny - 2, :]'], into: ['p[0, :]', 'p[ny - 1, :]']}
      - stencil:
          - moved(u, u, v) - dt / (2 * rho * dx) * (p[0, 1] - p[0, -1]) + force * dt
          - moved(v, u, v) - dt / (2 * rho * dy) * (p[1, 0] - p[-1, 0])
        over: [u, v, p]
        border: [{result: '[0.0, 0.0]'}, wrap]
        into: [u, v]
      - {reduce: u, into: now}
      - {map: [(now - total) / now, now], into: [change, total]}
outputs: [u, p, count]
