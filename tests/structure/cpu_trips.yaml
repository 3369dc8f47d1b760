# Trips on a CPU. See tests/tool/test_structure.py.
- name: a loop over a large grid runs in trips, whose vectors test no overlap, and whose results pass the cache
  spec:
    inputs: {u: {type: f32, shape: [8192, 8192]}}
    steps:
      - {map: u, into: old}
      - repeat: 100
        steps:
          - stencil: ['2 * u - old + 0.2 * (u[-1, 0] + u[1, 0] + u[0, -1] + u[0, 1] - 4 * u)', u]
            over: u
            border: {pad: 0}
            into: [u, old]
    outputs: [u]
  cpu:
    loops: [trips]
    passes_per_trip: 8..
    llvm: {'fadd <32 x float>': 3.., 'icmp \w+ ptr %staged': 0, 'store .* !nontemporal': 2}
- workload: heat3d
  cpu: {loops: [trips], forms: [planes in the cache], passes_per_trip: 4.., tasks: 4}
- name: so does one with a test of convergence
  spec:
    inputs: {u: {type: f32, shape: [8192, 8192]}}
    steps:
      - repeat: 100
        until: change < 1e-6
        steps:
          - {stencil: '(u[-1, 0] + u[1, 0] + u[0, -1] + u[0, 1]) / 4', over: u, border: keep, into: v}
          - {reduce: abs(v - u), op: max, into: change}
          - {map: v, into: u}
    outputs: [u]
  cpu: {loops: [trips], llvm: {'llvm\.maximum\.v32f32': 1..}}
- name: but not if that sums floats, whose bits would follow the tiles
  spec:
    inputs: {u: {type: f32, shape: [8192, 8192]}}
    steps:
      - repeat: 100
        until: change < 1e-6
        steps:
          - {stencil: '(u[-1, 0] + u[1, 0] + u[0, -1] + u[0, 1]) / 4', over: u, border: keep, into: v}
          - {reduce: abs(v - u), into: change}
          - {map: v, into: u}
    outputs: [u]
  cpu: {loops: [host]}
- name: a grid that fits the cache takes a pass at a time
  workload: heat2d
  set: {rows: 256, cols: 256}
  cpu: {loops: [host]}
- name: and so does one whose rows are too short for vectors
  workload: heat2d
  set: {rows: 8000000, cols: 8}
  cpu: {loops: [host]}
