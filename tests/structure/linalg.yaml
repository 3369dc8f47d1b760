# What blocked algorithms need. Their workloads are in workloads.yaml.
- name: a batch of one searches for its pivots on the chip, and its back substitution is left to the host
  spec: |
    include: [std/linalg]
    params: {n: 2000}
    inputs: {a: {type: f64, shape: [n, n]}, b: {type: f64, shape: [n]}}
    steps: [{call: 'solve(a, b)', into: x}]
    outputs: [x]
  gpu: {loops: [host, trips, host], stretches: [cluster, block], copies: 0}

- name: a view with fewer axes of size 1 than its reader divides nothing
  spec: |
    procedures:
      total:
        takes: {a: [rows, cols]}
        steps: [{reduce: 'a[i, j]', shape: [1, rows, 1, cols], index: [p, i, q, j], axis: 3, into: a}]
        gives: a
    inputs: {m: {type: f64, shape: [n, n]}}
    steps: [{call: 'total(m[1:, 1:])', into: y}]
    outputs: [y]
  cpu: {ir: {'= (div|mod)\.': 0}}

- name: the arm of a branch that the params do not take is not compiled
  spec: |
    params: {sorts: false}
    inputs: {x: {type: f32, shape: [5000]}}
    steps: [{if: sorts, steps: [{sort: x, into: x}], else: [{map: -x, into: x}]}]
    outputs: [x]
  gpu: {kernels: 1}

- name: a trailing update is made in place by its contraction
  spec: |
    params: {n: 2000}
    inputs: {a: {type: f64, shape: [n, n]}}
    procedures:
      trailing:
        takes: [a, k, e]
        steps:
          - {reduce: 'a[e:, k:e, nil] * a[k:e, e:]', axis: 1, into: product}
          - {map: 'a[e:, e:] - product', into: 'a[e:, e:]'}
        gives: a
    steps:
      - {map: -a, into: a}
      - {repeat: n / 64, counter: b, steps: [{call: 'trailing(a, 64 * b, 64 * b + 64)', into: a}]}
    outputs: [a]
  gpu: {forms: [tiles, matrix units], copies: 0, ptx: {cp\.async\.cg: 1..}}
  cpu: {kernels: 2, copies: 0}
