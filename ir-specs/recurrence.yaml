description: >
  A moving average, y[i] = (1 - rate) y[i - 1] + rate x[i], as a parallel scan. Each element is the line
  y -> slope y + offset, and the scan composes the lines in order.
params: {rate: 0.25}
inputs:
  x: {type: f32, shape: [n], data: [8, 8, 8, 0, 0]}
functions: |
  def compose(first, second)
    [first[0] * second[0], first[1] * second[0] + second[1]]
  end
steps:
  - scan: [1 - rate, rate * x]
    op: compose
    into: [slope, y]
outputs: [y]
