description: A picture with specks of black and white, and a median filter that takes them out.
params: {radius: {value: 2, const: true}, specks: 0.2}
inputs:
  image: {type: u8, shape: [rows, cols, channels], file: rings.png}
steps:
  - map: |
      chance = rand(1, row * cols + col)
      chance < specks / 2 ? 0 : chance < specks ? 255 : image
    index: [row, col, channel]
    into: noisy
  - stencil: |
      side = 2 * radius + 1
      window = Array.new(side * side, u8(0))
      for r in -radius..radius
        for c in -radius..radius do window[(r + radius) * side + c + radius] = noisy[r, c, 0] end
      end
      window.sort[window.size / 2]
    over: noisy
    border: reflect
    into: cleaned
outputs: [noisy, cleaned]
