description: The self-energies of electrons that scatter off phonons, as sums of products of small complex matrices.
params: {nkz: 4, ne: 10, nqz: 4, nw: 3, n3d: 3, na: 20, nb: 4, norb: 4}
inputs:
  neighbour: {type: i32, shape: [na, nb], sample: [0, na]}
  dh: {type: c128, shape: [na, nb, n3d, norb, norb]}
  g: {type: c128, shape: [nkz, ne, na, norb, norb]}
  d: {type: c128, shape: [nqz, nw, na, nb, n3d, n3d]}
steps:
  - reduce: g[k, e, neighbour[a, b], x, z] * dh[a, b, i, z, y]
    shape: [nkz, ne, na, nb, n3d, norb, norb, norb]
    index: [k, e, a, b, i, x, y, z]
    axis: 7
    into: left
  - reduce: dh[a, b, j, x, y] * d[q, w, a, b, i, j]
    shape: [nw, na, nb, n3d, norb, norb, nqz, n3d]
    index: [w, a, b, i, x, y, q, j]
    axis: [6, 7]
    into: right
  - reduce: |
      total = 0 * right[0, a, b, i, 0, y]
      for z in 0...norb do total += left[k, e - w, a, b, i, x, z] * right[w, a, b, i, z, y] end
      total
    where: w <= e
    shape: [nkz, ne, na, norb, norb, nw, nb, n3d]
    index: [k, e, a, x, y, w, b, i]
    axis: [5, 6, 7]
    into: sigma
  - {map: [sigma.real, sigma.imag], into: [re, im]}
outputs: [re, im]
