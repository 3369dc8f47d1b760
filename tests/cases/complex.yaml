- name: complex arithmetic
  spec: |
    inputs:
      z: {type: c128, data: [[1, 2], [-0.5, 0.25], [3, -4]]}
    steps:
      - {map: (z * z + 2i) / (z.conj - 3), into: a}
      - {map: '[z.abs, z.arg, z.abs2, z.real - z.imag]', into: b}
      - {map: exp(z) + log(z) * sqrt(z), into: c}
      - {reduce: z, op: product, into: d}
    outputs: [a, b, c, d]
  expect: {"a": [[-0.75, -2.25], [-0.08883248730964, -0.493654822335], [-5.5, 1.75]], "b": [[2.2360679775, 1.107148717794, 5.0, -1.0], [0.5590169943749, 2.677945044589, 0.3125, -0.75], [5.0, -0.9272952180016, 25.0, 7.0]], "c": [[-0.9779725489885, 4.512672512111], [-1.460897379344, 0.1868795699186], [-10.8372024746, 11.73675611463]], "d": [-6.0, 1.75]}
  tolerance: 1.0e-11

- name: large parts do not overflow
  spec: |
    inputs: {z: {type: c64, data: [[3.0e+30, 4.0e+30]]}}
    steps: [{map: '[z.abs / 1.0e30, (z / z.conj).real]', into: y}]
    outputs: [y]
  expect: {"y": [[5.0, -0.28]]}
  tolerance: 1.0e-05

- name: complex numbers have no order
  spec: |
    inputs:
      z: {type: c128, data: [[1, 2], [-0.5, 0.25], [3, -4]]}
    steps:
      - {reduce: z, op: max, into: y}
    outputs: [y]
  error: ["c128", "order"]
