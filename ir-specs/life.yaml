description: Conway's Game of Life on a torus, from a random soup.
params: {rows: 150, cols: 200, generations: 100, seed: 1}
steps:
  - map: rand(seed, row * cols + col) < 0.3
    shape: [rows, cols]
    index: [row, col]
    into: alive
  - repeat: generations
    steps:
      - stencil: |
          total = 0
          for i in -1..1
            for j in -1..1
              total += alive[i, j]
            end
          end
          total == 3 || (total == 4 && alive)
        over: alive
        border: wrap
        into: alive
outputs: [alive]
