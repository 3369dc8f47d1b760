# The passes between effects run as if there were none.
- name: the passes between frames make trips
  spec:
    inputs: {u: {type: f32, shape: [4096, 4096]}}
    steps:
      - repeat: 10000
        counter: t
        checkpoint: {file: state.npz, every: 5000}
        steps:
          - {write: u, file: 'u{t}.npy', every: 1000}
          - {stencil: '(u[-1, 0] + u[1, 0] + u[0, -1] + u[0, 1]) / 4', over: u, border: clamp, into: u}
    outputs: [u]
  gpu: {loops: [host, trips]}
- name: or are one map, and what only a line needs is not computed in them
  spec:
    inputs: {x: {type: f32, shape: [100000]}}
    steps:
      - repeat: 10000
        steps:
          - {map: 3.7 * x * (1 - x), into: x}
          - {reduce: x, into: total}
          - {print: 'total {total}', every: 1000}
    outputs: [x]
  gpu: {loops: [host], plan: {'^kernel reduce': 1, '^enter section': 1}}
- name: or are one cooperative kernel
  spec:
    inputs: {x: {type: f32, shape: [1000]}}
    steps:
      - repeat: 10000
        steps:
          - {print: hello, every: 1000}
          - {reduce: x * x, into: total}
          - {map: x / sqrt(total) + 1, into: x}
    outputs: [x]
  gpu: {loops: [host, cooperative]}
