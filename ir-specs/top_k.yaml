description: The k largest values of each row, and the columns that they came from.
params: {k: 2}
inputs:
  x: {type: f32, shape: [rows, cols], data: [[3, 9, 1, 9], [5, 2, 8, 4]]}
steps:
  - sort: [x, col]
    index: [row, col]
    by: x
    descending: true
    first: k
    into: [values, columns]
outputs: [values, columns]
