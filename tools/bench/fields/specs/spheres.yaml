description: A picture of spheres in sunlight, with shadows, by tracing a ray through each pixel.
params: {height: 1080, width: 1920, count: 128, radius: 0.08}
inputs:
  centre: {type: f32, shape: [count, 3], sample: [-1, 1]}
  colour: {type: f32, shape: [count, 3]}
constants:
  eye: [0.0, 0.0, -3.0]
  sun: [0.48, 0.6, -0.64]
functions: |
  def distance(origin, direction, s)
    offset = centre[s, :].to_a - origin
    along = offset.dot(direction)
    square = along ** 2 - offset.dot(offset) + radius ** 2
    square > 0 && along > 0 ? along - sqrt(square) : INFINITY
  end
steps:
  - map: |
      d = [(j - width / 2.0) / height, (i - height / 2.0) / height, 1.0]
      d / sqrt(d.dot(d))
    shape: [height, width]
    index: [i, j]
    into: ray
  - {map: 'distance(eye, ray[i, j], s)', shape: [height, width, count], index: [i, j, s], into: t}
  - {reduce: t, op: argmin, axis: 2, into: nearest}
  - {reduce: t, op: min, axis: 2, into: depth}
  - {map: 'eye + ray * min(depth, 100)', into: point}
  - reduce: s != nearest[i, j] && distance(point[i, j], sun, s) < INFINITY
    shape: [height, width, count]
    index: [i, j, s]
    axis: 2
    op: any
    into: shaded
  - map: |
      normal = (point - centre[nearest, :].to_a) / radius
      light = 0.1 + (shaded ? 0 : max(normal.dot(sun), 0))
      colour[nearest, :].to_a * (depth < INFINITY ? light : 0)
    stack: true
    into: picture
outputs: [picture]
