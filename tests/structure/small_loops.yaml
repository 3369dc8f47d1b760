# Loops and stretches in one block or one cluster. See tests/tool/test_structure.py.
- name: a tiny loop stays in the shared memory of one block, and needs no barrier between a map and its fold
  spec: &normalising
    params: {n: 500}
    inputs: {x: {type: f32, shape: [n]}}
    steps: [{repeat: 100, steps: [{reduce: x, op: max, into: top}, {map: x / top + 1, into: x}]}]
    outputs: [x]
  gpu: {loops: [cooperative], forms: [shares, shares], grid: 1, ptx: {barrier\.cluster: 0, 'ld\.global\.[bf]32': 1}}
- name: a small one is dealt to a cluster, where only the fold reads other blocks' memory
  spec: *normalising
  set: {n: 20000}
  gpu: {forms: [shares, shares], grid: 16, ptx: {mapa: 1, fence\.acq_rel\.cluster: 1, red\.release: 0}}
- name: a larger one takes the grid, with one barrier in a pass and one to poll
  spec: *normalising
  set: {n: 1000000}
  gpu: {forms: [one sweep, one sweep], ptx: {barrier\.cluster: 0, red\.release: 2}}
- name: updates of edges are made by the blocks that hold them, and need no fence for the cluster but the poll's
  spec:
    inputs: {u: {type: f64, shape: [100, 100]}}
    steps:
      - repeat: 100
        steps:
          - {stencil: "(u[-1, 0] + u[1, 0] + u[0, -1] + u[0, 1]) / 4", over: u, border: clamp, into: u}
          - {reduce: u, op: max, into: top}
          - {map: "u[:, 1] / top", into: "u[:, 0]"}
          - {map: "u[50, 50] + 1", into: "u[50, 50]"}
    outputs: [u]
  gpu: {loops: [cooperative], grid: 16, ptx: {fence\.acq_rel\.cluster: 1}}
- name: a small scan needs no look-back
  spec:
    inputs: {x: {type: f32, shape: [20000]}}
    steps: [{repeat: 100, steps: [{scan: x / 20000, into: x}]}]
    outputs: [x]
  gpu: {forms: [shares], grid: 16}
- name: short arrays that every block reads are mirrored, so each is fetched from the cluster once
  workload: npbench/nbody
  gpu: {emitted: {'^mirror\d*:': 2}, local_bytes: 0}
- name: the levels of a multigrid cycle share their code
  workload: apps/multigrid
  set: {n: 4095}
  gpu: {ptx: {'\.entry stretch': 1, '^\.func stretch\S+\($': 3..8}}
- name: a short loop in a long pass is a stretch, which the host does not wait for
  spec: &short_loop
    params: {n: 1000}
    inputs: {x: {type: f32, shape: [n]}, big: {type: f32, shape: [67108864]}}
    steps:
      - repeat: 100
        steps:
          - {repeat: 2, steps: [{reduce: x, op: max, into: top}, {map: x / top + 1, into: x}]}
          - {map: "big + x[0]", into: big}
    outputs: [big]
  gpu: {loops: [host], forms: [shares, shares, tiles], ptx: {'\.entry stretch': 1}}
- name: or if it is too large for that, is launched from the host
  spec: *short_loop
  set: {n: 300000}
  gpu: {loops: [host, host]}
- name: no block makes an atomic of 64-bit integers on another's shared memory
  spec:
    inputs: {x: {type: f64, shape: [1105]}}
    steps: [{repeat: 50, steps: [{scatter: 'exp(sin(x)) / 3', at: i % 9, index: i, op: max, onto: x, into: x}]}]
    outputs: [x]
  gpu: {loops: [cooperative], ptx: {mapa: 0}}
- name: like stretches share their code
  spec:
    inputs: {x: {type: f32, shape: [64]}}
    procedures:
      centre:
        takes: [x]
        steps: [{reduce: x, op: mean, into: t}, {map: x - t, into: x}]
        gives: x
      again:
        takes: [x, times]
        steps:
          - {call: centre(x), into: x}
          - {if: times > 1, steps: [{call: 'again(x, times - 1)', into: x}]}
        gives: x
    steps: [&fifty {call: 'again(x, 50)', into: x}, *fifty, *fifty, *fifty, *fifty, *fifty]
    outputs: [x]
  gpu: {stretches: [block, block, block, block, block], ptx: {'\.entry': ..3}}
- name: the blocks of a loop's kernel take all lines of a sequential scan at once
  workload: npbench/adi
  gpu: {emitted: {'icmp ult i32 %\d+, [48]\n.*%has_line': 4}}
- name: a loop whose every position reads the pivot's row does not crowd one block of a cluster
  spec:
    params: {n: 300}
    inputs: {f: {type: f64, shape: [n, n]}}
    steps:
      - repeat: n - 1
        counter: k
        steps:
          - {map: 'f[i, k] / f[k, k]', shape: n, index: i, into: l}
          - {map: 'i <= k || j < k ? f : j == k ? l[i] : f - l[i] * f[k, j]', index: [i, j], into: f}
    outputs: [f]
  gpu: {loops: [trips]}
