description: >
  Flow past a cylinder by the lattice Boltzmann method, which sheds a street of vortices. Each cell holds how much fluid
  moves in each of nine directions. A pass pulls those from the neighbours, and relaxes them towards their equilibrium.
params: {rows: 80, cols: 240, passes: 4000, speed: 0.1, reynolds: 120.0}
constants:
  moves: [[-1, -1], [-1, 0], [-1, 1], [0, -1], [0, 0], [0, 1], [1, -1], [1, 0], [1, 1]]
  weights: '[1, 4, 1, 4, 16, 4, 1, 4, 1] / 36.0'
  radius: rows / 9.0
  relaxation: 1 / (6 * speed * radius / reynolds + 0.5)
functions: |
  def equilibrium(density, flow)
    cell = weights
    for k in 0...9
      along = 3 * (moves[k] * flow).sum
      cell[k] = weights[k] * density * (1 + along + along * along / 2 - 1.5 * (flow * flow).sum)
    end
    cell
  end
  def flow_of(cell)
    momentum = [0, 0]
    for k in 0...9 do momentum += moves[k] * cell[k] end
    momentum / cell.sum
  end
  def bounced(cell)
    back = cell
    for k in 0...9 do back[k] = cell[8 - k] end
    back
  end
steps:
  - map: ['equilibrium(1, [0, speed])', 'hypot(row - 0.47 * rows, col - 0.2 * cols) < radius']
    shape: [rows, cols]
    index: [row, col]
    into: [fluid, solid]
  - repeat: passes
    steps:
      - stencil: |
          cell = fluid
          for k in 0...9 do cell[k] = fluid[-moves[k][0], -moves[k][1]][k] end
          solid ? bounced(cell) : cell + relaxation * (equilibrium(cell.sum, flow_of(cell)) - cell)
        over: fluid
        border: [wrap, {pad: 'equilibrium(1, [0, speed])'}]
        into: fluid
  - {map: 'solid ? [0, 0] : flow_of(fluid)', into: [down, across]}
  - stencil: (down[0, 1] - down[0, -1] - across[1, 0] + across[-1, 0]) / 2
    over: [down, across]
    border: [wrap, clamp]
    into: vorticity
outputs: {down: , across: , vorticity: {colormap: diverging, range: [-0.02, 0.02]}}
