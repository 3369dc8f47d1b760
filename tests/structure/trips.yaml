# Trips and chains. `plan` and `ir` are as a GPU has them.
- name: a loop of rank 3 streams several passes deep, with one barrier a plane
  spec:
    inputs: &cube {u: {type: f32, shape: [512, 512, 512]}}
    steps:
      - repeat: 48
        steps:
          - &star
            stencil: 0.4 * u + 0.1 * (u[-1, 0, 0] + u[1, 0, 0] + u[0, -1, 0] + u[0, 1, 0] + u[0, 0, -1] + u[0, 0, 1])
            over: u
            border: {pad: 0}
            into: u
    outputs: [u]
  # One in each step of the turn that is midway, and one in the other copy.
  gpu: {forms: [streamed planes], passes_per_trip: 3..6, barriers: 2..4, index_bits: 32, local_bytes: 0}
- name: a box looks around in each plane once
  spec:
    inputs: *cube
    steps:
      - stencil: |
          total = 0.0
          for z in -1..1
            for y in -1..1
              for x in -1..1
                total += u[z, y, x]
              end
            end
          end
          total
        over: u
        border: keep
        into: u
    outputs: [u]
  gpu: {forms: [streamed planes], ir: {'stage \d+: map': 3}}
- name: a stream of one pass hands the old array on
  workload: apps/wave3d
  gpu: {passes_per_trip: 1, forms: [tiles, streamed planes]}
- name: a trip divides no zero, which would take the slow path
  workload: apps/wave3d
  gpu: {emitted: {'freeze float': 4..}}
- name: tiles that load their rings have a copy of the steps for the interior, and hardly spill
  workload: apps/wave3d
  gpu: {emitted: {'^interior\d*:': 1}, local_bytes: ..32}
- name: a stream that is short of registers does not hold its queues twice
  spec:
    inputs: {u: {type: f64, shape: [3000, 3000]}}
    steps:
      - {map: [u, -u], into: [p, q]}
      - repeat: 48
        steps:
          - {stencil: '[p - 0.3 * (u[1, 0] - u), q - 0.3 * (u[0, 1] - u)]', over: u, border: {pad: 0}, into: [p, q]}
          - {stencil: 'u - 0.3 * (p - p[-1, 0] + q - q[0, -1])', over: [p, q], border: {pad: 0}, into: u}
    outputs: [u]
  flags: [--passes-per-trip, "12"]
  gpu: {forms: [tiles, streamed planes], local_bytes: ..64}
- name: a crowded stream is unrolled, or has fewer passes, rather than spill
  spec:
    inputs: {u: {type: f32, shape: &sides [320, 320, 320]}, old: {type: f32, shape: *sides}, c: {type: f32, shape: *sides}}
    steps:
      - repeat: 48
        steps:
          - stencil: |
              around = u[1, 0, 0] + u[-1, 0, 0] + u[0, 1, 0] + u[0, -1, 0] + u[0, 0, 1] + u[0, 0, -1]
              [2 * u - old + c * (around - 6 * u), u]
            over: u
            border: {pad: 0}
            into: [u, old]
    outputs: [u]
  gpu: {local_bytes: ..64}
- name: a stream's depth leaves no passes over for a small gain
  workload: heat3d
  gpu: {passes_per_trip: 5}
- name: a chain of rank 3 streams small patches, with two blocks on a multiprocessor
  workload: npbench/hdiff
  gpu: {forms: [streamed planes], items: 2, grid: 200..264, ptx: {'bar\.sync': 8}}
- name: a whole tile of one word a cell stores by the indices that it loaded by
  workload: heat2d
  gpu: {llvm: {'^kept\d*\.i:': 16, '^kept\d*\.i:.*\n(?:  .*\n)*?  %offset': 0}}
- name: a stencil that is written with slices runs in trips
  spec:
    inputs: &grid {u: {type: f32, shape: [n, m]}}
    steps:
      - repeat: 100
        steps: [{map: '(u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2]) / 4', into: 'u[1:-1, 1:-1]'}]
    outputs: [u]
  set: &large {n: 4096, m: 4096}
  gpu: {loops: [trips], passes_per_trip: 6.., ir: {'axis [12]: reach 1,': 2}}
- name: so does one that is written with indices
  spec:
    inputs: *grid
    steps:
      - repeat: 100
        steps: [{map: '(u[min(i + 1, n - 1), j] + u[max(i - 1, 0), j] + u[i, (j + 1) % m]) / 3', shape: [n, m], index: [i, j], into: u}]
    outputs: [u]
  set: *large
  gpu: {loops: [trips], ir: {wraps: 1}}
- name: copies to the faces widen no halo
  spec:
    inputs: *grid
    steps:
      - repeat: 100
        steps:
          - &smooth {stencil: '(u[-1, 0] + u[1, 0] + u[0, -1] + u[0, 1]) / 4', over: u, border: keep, into: u}
          - {map: 'u[1, :]', into: 'u[0, :]'}
          - {map: 'u[n - 2, :]', into: 'u[n - 1, :]'}
          - {map: 'u[:, 1]', into: 'u[:, 0]'}
          - {map: 'u[:, m - 2]', into: 'u[:, m - 1]'}
    outputs: [u]
  set: *large
  gpu: {loops: [trips], ir: {'axis [12]: reach 1,': 2}}
- name: a source's sine is computed once a pass, and its test is gone from the interior
  workload: probes/wave2d_receiver
  gpu: {loops: [trips], passes_per_trip: 6.., ir: {'= sin.*\n  yield.*\n zone': 1, 'interior:\n(  %.*\n)*?  %.* = (eq|select).*\n(  .*\n)* (stage|sink)': 0}}
- name: listed sources and receivers are visited within a trip
  spec:
    inputs: {u: {type: f32, shape: [n, m]}, ys: {type: i32, shape: [100]}, xs: {type: i32, shape: [100]}}
    steps:
      - repeat: 100
        counter: t
        collect: {traces: heard}
        steps:
          - *smooth
          - {scatter: sin(0.1 * t), at: '[ys, xs]', onto: u, into: u}
          - {map: 'u[xs, ys]', into: heard}
    outputs: [traces]
  set: *large
  gpu: {loops: [trips], ir: {'stage \d+: scatter': 1, 'stage \d+: gather': 1}}
- name: a test of convergence is folded within a trip
  workload: probes/jacobi_large
  gpu: {loops: [trips], passes_per_trip: 4.., ir: {'stage \d+: fold': 1, and may stop: 1}}
- name: a sum of floats is folded within a trip
  spec: &summed
    inputs: *grid
    steps: [{repeat: 100, collect: {energies: energy}, steps: [*smooth, {reduce: u * u, into: energy}]}]
    outputs: [energies]
  set: *large
  gpu: {loops: [trips]}
- name: but not under strict math, since tiles would group it differently
  spec: *summed
  set: *large
  flags: [--math, strict, --passes-per-trip, "4"]
  gpu: {loops: [host], passes_per_trip: 1}
- name: under which a fold that does not round stays in the trip
  workload: probes/jacobi_large
  flags: [--math, strict]
  gpu: {loops: [trips]}
- name: a scalar that the loop carries stays in registers
  spec:
    inputs: *grid
    steps:
      - {map: 0.0, into: time}
      - {repeat: 100, steps: [{map: time + 0.01, into: time}, *smooth, {map: cos(time), into: 'u[0, :]'}]}
    outputs: [u]
  set: *large
  gpu: {loops: [trips], ir: {with 1 scalars: 1}}
- name: a chain of stencils is one kernel, which stores only its end
  workload: npbench/hdiff
  gpu: {kernels: 1, bytes: ..260000000}
- name: a chain takes in the subsampling behind it
  workload: apps/harris
  set: {rows: 8192, cols: 8192}
  gpu: {kernels: 2, bytes: ..500000000}
- name: a fold behind a stencil is a chain
  spec: &folded
    inputs: *grid
    steps: [*smooth, {reduce: u * u, into: energy}]
    outputs: [energy]
  set: *large
  gpu: {kernels: 1, ir: {'stage \d+: fold': 1}}
- name: but not over an array that the cache holds
  spec: *folded
  set: {n: 300, m: 300}
  gpu: {ir: {'stage \d+:': 0}}
- name: a single stencil of rank 2 stays a map
  spec: {inputs: *grid, steps: [*smooth], outputs: [u]}
  set: *large
  gpu: {forms: [tiles]}
- name: a short loop of stencils is written out, into one chain with the stencil after it
  spec: {inputs: *grid, steps: [{repeat: 2, steps: [*smooth]}, *smooth], outputs: [u]}
  set: *large
  gpu: {loops: [], kernels: 1}
