description: Fades from one picture at the left to the negative of another at the right.
inputs:
  left: {type: u8, shape: [rows, cols, channels], file: rings.png}
  right: {type: u8, shape: [rows, cols, channels], file: rings.png}
steps:
  - map: share = (col + 0.5) / cols; u8((1 - share) * left + share * (255 - right) + 0.5)
    index: [row, col, channel]
    into: blended
outputs: [blended]
