description: How many steps each point of the plane takes to escape from the Mandelbrot set.
params: {rows: 900, cols: 1200, limit: 64}
steps:
  - map: |
      cx, cy = 3.2 * col / cols - 2.2, 2.4 * row / rows - 1.2
      x, y, count = 0.0, 0.0, i32(0)
      while count < limit && x * x + y * y <= 4
        x, y = x * x - y * y + cx, 2 * x * y + cy
        count += 1
      end
      count
    shape: [rows, cols]
    index: [row, col]
    into: counts
outputs: [counts]
