description: Sharpens a picture by adding to each pixel how far it stands out from its neighbours.
params: {amount: 1.5}
inputs:
  image: {type: u8, shape: [rows, cols, channels], file: rings.png}
steps:
  - stencil: |
      edge = 4 * image - image[-1, 0, 0] - image[1, 0, 0] - image[0, -1, 0] - image[0, 1, 0]
      u8(image + amount * edge + 0.5) # a cast from a float saturates
    over: image
    border: clamp
    into: sharp
outputs: [sharp]
