inputs:
  x: {type: f32, data: [0, 2]}
  k: {type: i32, data: [0, 2]}
steps:
  - map: "[x > 1 ? -0.0 : -1.0, k > 1 ? -1.0 : -0.0, x > 1 ? 1.0 : -0.0]"
    into: y
outputs: [y]
