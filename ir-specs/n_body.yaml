description: A turning disc of equal masses under their own gravity, by the semi-implicit Euler method.
params: {bodies: 600, passes: 300, dt: 0.01, softening: 0.05, side: 200}
steps:
  - map: |
      radius, angle = sqrt(rand(1, i)), 2 * PI * rand(2, i)
      [radius * cos(angle), radius * sin(angle), -0.9 * radius * sin(angle), 0.9 * radius * cos(angle)]
    shape: bodies
    index: i
    into: [x, y, vx, vy]
  - repeat: passes
    collect: {trail_x: x, trail_y: y}
    steps:
      - reduce: |
          dx, dy = x - x[:, nil], y - y[:, nil]
          [dx, dy] * rsqrt(dx * dx + dy * dy + softening * softening) ** 3 / bodies
        axis: 1
        into: [ax, ay]
      - {map: [vx + dt * ax, vy + dt * ay], into: [vx, vy]}
      - {map: [x + dt * vx, y + dt * vy], into: [x, y]}
  - scatter: f32(pass)
    index: [pass, body]
    at: [i64(side * (trail_y + 1.5) / 3), i64(side * (trail_x + 1.5) / 3)]
    where: max(abs(trail_x), abs(trail_y)) < 1.49 && pass > passes - 40
    bins: [side, side]
    op: max
    init: passes - 50
    into: picture
outputs: [x, y, vx, vy, picture]
