description: Maxwell's equations in a metal box that is full of a dielectric, on Yee's grid.
params: {n: 256, steps: 50, courant: 0.5}
inputs:
  epsilon: {type: f32, shape: [n, n, n], sample: [1, 4]}
  ez: {type: f32, shape: [n, n, n], sample: [-1, 1]}
steps:
  - {map: [0.0, 0.0, 0.0, 0.0, 0.0], shape: [n, n, n], into: [ex, ey, hx, hy, hz]}
  - repeat: steps
    steps:
      - stencil:
          - hx - courant * (ez[0, 1, 0] - ez - ey[0, 0, 1] + ey)
          - hy - courant * (ex[0, 0, 1] - ex - ez[1, 0, 0] + ez)
          - hz - courant * (ey[1, 0, 0] - ey - ex[0, 1, 0] + ex)
        over: [ex, ey, ez]
        border: {pad: 0}
        into: [hx, hy, hz]
      - stencil:
          - ex + courant / epsilon * (hz - hz[0, -1, 0] - hy + hy[0, 0, -1])
          - ey + courant / epsilon * (hx - hx[0, 0, -1] - hz + hz[-1, 0, 0])
          - ez + courant / epsilon * (hy - hy[-1, 0, 0] - hx + hx[0, -1, 0])
        over: [hx, hy, hz]
        border: {pad: 0}
        into: [ex, ey, ez]
outputs: [ez]
