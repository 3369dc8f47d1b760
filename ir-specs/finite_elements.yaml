description: The stiffness matrix of Laplace's equation on a bent mesh of triangles, and the area around each node.
params: {side: 6}
functions: |
  # Each edge, turned by a right angle, is the slope of the hat function at the corner opposite, times twice the area.
  def edges(corners)
    a, b, c = corners
    [c - b, a - c, b - a]
  end
  def area(edges)
    abs(edges[0][0] * edges[1][1] - edges[0][1] * edges[1][0]) / 2
  end
  def corners_of(&mesh, &points, e)
    a, b, c = mesh[e, :].to_a
    [points[a, :].to_a, points[b, :].to_a, points[c, :].to_a]
  end
steps:
  - map: |
      radius, angle = 1 + (node / side).fdiv(side), (node % side).fdiv(side)
      radius * [cos(angle), sin(angle)]
    shape: side * side
    index: node
    stack: true
    into: points
  # Two triangles for each square.
  - map: |
      first = e / 2 / (side - 1) * side + e / 2 % (side - 1)
      [first, e.even? ? first + 1 : first + side, first + side + 1]
    shape: 2 * (side - 1) ** 2
    index: e
    stack: true
    into: mesh
  - scatter: Array.new(3, area(edges(corners_of(mesh, points, e))) / 3)
    at: mesh[e, :].to_a
    shape: size(mesh, 0)
    index: e
    stack: true
    bins: side * side
    into: share
  - scatter: |
      edge = edges(corners_of(mesh, points, e))
      edge[corner].dot(edge[other]) / (4 * area(edge))
    at: '[mesh[e, corner], mesh[e, other]]'
    shape: ['size(mesh, 0)', 3, 3]
    index: [e, corner, other]
    bins: [side * side, side * side]
    into: stiffness
outputs: [points, mesh, share, stiffness]
