# fft. The expected values are NumPy's.

- name: transforms of odd shapes
  spec: |
    inputs:
      g: {type: f64, data: [[1.0, 2.0, 4.0, 3.0, 7.0], [0.0, 5.0, 1.0, 1.0, 2.0], [3.0, 3.0, 8.0, 0.0, 6.0]]}
    steps:
      - {fft: g, into: rows}
      - {fft: g, axis: 0, inverse: true, into: columns}
      - {fft: g, axis: [0, 1], real: true, into: half}
      - {fft: half, axis: [0, 1], real: true, inverse: true, length: 5, into: back}
    outputs: [rows, columns, half, back]
  expect: {"rows": [[[17.0, 0.0], [-1.88196601125, 4.167497329183], [-4.11803398875, 3.889982777758], [-4.11803398875, -3.889982777758], [-1.88196601125, -4.167497329183]], [[9.0, 0.0], [0.5450849718747, -2.853169548885], [-5.045084971875, -1.763355756877], [-5.045084971875, 1.763355756877], [0.5450849718747, 2.853169548885]], [[20.0, 0.0], [-0.6909830056251, -1.849112469454], [-1.809016994375, 9.371807887239], [-1.809016994375, -9.371807887239], [-0.6909830056251, 1.849112469454]]], "columns": [[[1.333333333333, 0.0], [3.333333333333, 0.0], [4.333333333333, 0.0], [1.333333333333, 0.0], [5.0, 0.0]], [[-0.1666666666667, -0.8660254037844], [-0.6666666666667, 0.5773502691896], [-0.1666666666667, -2.020725942164], [0.8333333333333, 0.2886751345948], [1.0, -1.154700538379]], [[-0.1666666666667, 0.8660254037844], [-0.6666666666667, -0.5773502691896], [-0.1666666666667, 2.020725942164], [0.8333333333333, -0.2886751345948], [1.0, 1.154700538379]]], "half": [[[46.0, 0.0], [-2.027864045, -0.5347846891565], [-10.972135955, 11.49843490812]], [[2.5, 9.526279441629], [-2.678555932012, 5.448172069034], [-10.33431759673, 2.888273789465]], [[2.5, -9.526279441629], [-0.939478056738, 7.589104607672], [8.952351585476, -2.716760364311]]], "back": [[1.0, 2.0, 4.0, 3.0, 7.0], [0.0, 5.0, 1.0, 1.0, 2.0], [3.0, 3.0, 8.0, 0.0, 6.0]]}
  tolerance: 1.0e-10

- name: a transform of length 65536
  spec: |
    steps:
      - {fft: 'complex(f64(i * i % 13), i % 5)', shape: 65536, index: i, into: f}
      - {reduce: f.abs * (i % 3 + 1), index: i, into: check}
      - {map: 'f[5041]', into: peak}
    outputs: [check, peak]
  expect: {"check": 8863256.725749, "peak": [-107088.7662335, -94869.23305864]}
  tolerance: 1.0e-08

- name: a transform of length 10007
  spec: |
    steps:
      - {fft: 'complex(f64(i * i % 13), i % 5)', shape: 10007, index: i, into: f}
      - {reduce: f.abs * (i % 3 + 1), index: i, into: check}
      - {map: 'f[9237]', into: peak}
    outputs: [check, peak]
  expect: {"check": 1187221.928859, "peak": [-16355.04689315, -14489.65073858]}
  tolerance: 1.0e-08

- name: a filter between two transforms is one kernel, which may store both
  spec: |
    inputs: {x: {type: f64, data: [1, 2, 4, 3, 7, 5, 9]}}
    steps:
      - {fft: x + 1i, into: f}
      - {fft: f * (k + 1), index: k, inverse: true, into: y}
      - {map: y.abs + f.abs, into: both}
    outputs: [f, both]
  expect: {"f": [[31.0, 7.0], [-3.15398926418, 8.18328324593], [-3.32155206605, 3.26328571628], [-5.52445866976, 6.15506634008], [-5.52445866976, -6.15506634008], [-3.32155206605, -3.26328571628], [-3.15398926418, -8.18328324593]], "both": [44.8853748964, 15.5564229863, 9.35149270007, 14.8081122595, 25.0207081698, 11.9505962724, 34.271561653]}
  tolerance: 1.0e-10
  kernels: 1

- name: what follows a real transform runs only for the terms that it keeps
  spec: |
    inputs: {x: {type: f64, data: [1, 2, 4, 3, 7, 5, 9]}}
    steps:
      - {fft: x, real: true, into: f}
      - {assert: k == 0 || f.imag > 0, index: k}
      - {map: 'if k.odd? then f.abs * x[k + 3] else f.real end', index: k, into: y}
    outputs: [y]
  expect: {"y": [31.0, 61.3903483874, -3.32155206605, 74.4363036752]}
  tolerance: 1.0e-10
  kernels: 1

- name: a fault after a real transform names its term
  spec: |
    inputs: {x: {type: f64, data: [1, 2, 4, 3, 7, 5, 9]}}
    steps:
      - {fft: x, real: true, into: f}
      - {assert: k != 2 || f.abs < 0, index: k, message: too loud}
    outputs: [f]
  error: ["too loud", "[2]"]

- name: a real inverse pads or cuts its terms, and takes the ends as real
  spec: |
    inputs: {z: {type: c128, data: [[1, 5], [2, -1], [3, 2]]}}
    steps:
      - {fft: z, real: true, inverse: true, into: usual}
      - {fft: z, real: true, inverse: true, length: 9, into: padded}
      - {fft: z, real: true, inverse: true, length: 1, into: cut}
    outputs: [usual, padded, cut]
  expect: {"usual": [2.0, 0.0, 0.0, -1.0], "padded": [1.22222222222, 0.2724901162, -0.371336453481, 0.132905824745, 0.565854100108, -0.157521616647, -1.02179471363, -0.505010882974, 0.862191403461], "cut": [1.0]}
  tolerance: 1.0e-10

- name: integers take the default float, and a type decides
  spec: |
    inputs: {x: {type: i32, data: [16777217, 0]}}
    steps:
      - {fft: x, into: usual}
      - {fft: x, type: c128, into: wide}
      - {map: [usual.real, wide.real], into: [a, b]}
    outputs: [a, b]
  expect: {"a": [16777216.0, 16777216.0], "b": [16777217.0, 16777217.0]}
  tolerance: 1.0e-10

- name: a length that only the device finds
  spec: |
    inputs: {x: {type: f64, data: [1, 2, 4, 3, 7, 5, 9]}}
    steps:
      - {select: x, where: x > 2, into: some}
      - {fft: some, real: true, into: f}
      - {map: f.abs, into: y}
    outputs: [y]
  expect: {"y": [28.0, 4.95256136206, 5.78551086379]}
  tolerance: 1.0e-10

- name: a length that changes in a loop
  spec: |
    inputs: {x: {type: f64, data: [1, 2, 4, 3, 7, 5, 9]}}
    steps:
      - repeat: 2
        steps: [{fft: x, real: true, into: f}, {map: f.abs, into: x}]
    outputs: [x]
  expect: {"x": [52.6971159061, 26.3483664852, 18.6156155501]}
  tolerance: 1.0e-10

- name: a prime length in a loop, and in a branch
  spec: |
    params: {passes: 5}
    steps:
      - {map: 'complex(f64(i * 3 % 7), 0)', shape: 37, index: i, into: u}
      - repeat: passes
        counter: t
        steps:
          - if: t.even?
            steps: [{fft: u, into: f}, {fft: f * 0.5 ** (k % 3), index: k, inverse: true, into: u}]
          - {fft: (u + 1) / 6, into: u}
      - {map: 'u[1:4]', into: y}
    outputs: [y]
  expect: {"y": [[0.910011574074, -0.0306403672146], [0.314712336034, -0.00415266847439], [1.2918595679, -0.235435951878]]}
  tolerance: 1.0e-10

- name: a long axis among as many as there can be
  spec: |
    steps:
      - {map: f64(i * i % 11), shape: 16800, index: i, into: flat}
      - {reshape: flat, shape: [2, 1, 2, 1, 1, 2100, 1, 2], into: x}
      - {fft: x, axis: [-1, 5], real: true, into: f}
      - {map: 'f[1, 0, 1, 0, 0, 382, 0, :]', into: y}
    outputs: [y]
  expect: {"y": [[2873.10894366, -1852.68380427], [-548.358865324, -846.532577134]]}
  tolerance: 1.0e-9

- name: views go in, and the result replaces a part
  spec: |
    steps:
      - {map: f64((3 * i + j) ** 2), shape: [4, 3], index: [i, j], into: g}
      - {fft: 'g[1:3, :]', real: true, into: f}
      - {fft: f / (k + 1), index: [r, k], real: true, inverse: true, length: 3, into: 'g[1:3, :]'}
      - {map: g + 1, into: g}
    outputs: [g]
  expect: {"g": [[1.0, 2.0, 5.0], [13.8333333333, 17.3333333333, 21.8333333333], [43.8333333333, 50.3333333333, 57.8333333333], [82.0, 101.0, 122.0]]}
  tolerance: 1.0e-10

- name: no lines give no terms, and one value is its own transform
  spec: |
    steps:
      - {fft: 1.0, shape: [0, 5], into: none}
      - {fft: 'complex(i, 2)', shape: [2, 1], index: [i, j], into: same}
    outputs: [none, same]
  expect: {"none": [], "same": [[[0, 2]], [[1, 2]]]}

- name: a length of 0 is refused
  spec: |
    {inputs: {x: {type: f64, data: [1, 2]}}, steps: [{fft: 1.0, shape: [2, 0], into: y}], outputs: [y]}
  error: ["axis 1", "is 0"]

- name: a real transform of complex numbers is refused
  spec: |
    {inputs: {x: {type: f64, data: [1, 2]}}, steps: [{fft: x * 1i, real: true, into: y}], outputs: [y]}
  error: ["real numbers", "c128"]

- name: a transform of tuples is refused
  spec: |
    {inputs: {x: {type: f64, data: [1, 2]}}, steps: [{fft: [x, x], into: y}], outputs: [y]}
  error: ["takes numbers", "complex(re, im)"]

- name: a transform of one number is refused
  spec: |
    {inputs: {x: {type: f64, data: [1, 2]}}, steps: [{fft: 1.0, into: y}], outputs: [y]}
  error: ["rank 0"]

- name: an axis that is named twice is refused
  spec: |
    {inputs: {x: {type: f64, data: [1, 2]}}, steps: [{fft: x, axis: [0, -1], into: y}], outputs: [y]}
  error: ["axis 0", "twice"]

- name: a length for a forward transform is refused
  spec: |
    {inputs: {x: {type: f64, data: [1, 2]}}, steps: [{fft: x, length: 4, into: y}], outputs: [y]}
  error: ["'length'", "'shape'"]

- name: a real inverse of one term is refused
  spec: |
    {inputs: {x: {type: f64, data: [1, 2]}}, steps: [{fft: 'x[:1]', real: true, inverse: true, into: y}], outputs: [y]}
  error: ["default of 'length'", "is 0"]

- name: a real type for a complex result is refused
  spec: |
    {inputs: {x: {type: f64, data: [1, 2]}}, steps: [{fft: x, type: f32, into: y}], outputs: [y]}
  error: ["c64 or c128", "f32"]

- name: a length past the limit is refused
  spec: |
    {inputs: {x: {type: f64, data: [1, 2]}}, steps: [{fft: 1.0, shape: 2 ** 31 + 1, into: y}], outputs: [y]}
  error: ["2^31", "2147483649"]

- name: a length of 0 that only the device finds
  spec: |
    inputs: {x: {type: f64, data: [1, 2, 4, 3, 7, 5, 9]}}
    steps: [{select: x, where: x > 9, into: none}, {fft: none, into: y}]
    outputs: [y]
  error: ["axis 0", "is 0"]
