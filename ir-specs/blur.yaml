description: A Gaussian blur, down the columns and then along the rows.
params: {sigma: 2.0, radius: 6}
inputs:
  image: {type: u8, shape: [rows, cols, channels], file: rings.png}
steps:
  - map: exp(-0.5 * ((k - radius) / sigma) ** 2)
    shape: 2 * radius + 1
    index: k
    into: bell
  - reduce: bell
    into: area
  - stencil: t = 0.0; for k in -radius..radius; t += bell[k + radius] * image[k, 0, 0]; end; t / area
    over: image
    offsets: {distance: [radius, 0, 0]}
    border: reflect
    into: half
  - stencil: t = 0.0; for k in -radius..radius; t += bell[k + radius] * half[0, k, 0]; end; u8(t / area + 0.5)
    over: half
    offsets: {distance: [0, radius, 0]}
    border: reflect
    into: blurred
outputs: [blurred]
