# What is made of subscripts, views and updates. See tests/tool/test_structure.py.
- name: a shifted read has no check, and loads vectors
  spec:
    inputs: &grid {a: {type: f32, shape: [n, m]}}
    steps: [{map: "a[i + 1, j] - a[i, j]", shape: [n - 1, m], index: [i, j], into: y}]
    outputs: [y]
  set: &large {n: 2048, m: 2048}
  gpu: {checks: 0, can_fault: false, loads: {16: 2}, stores: {16: 1}, divisions: 0, index_bits: 32}
  cpu: {checks: 0, vector_instructions: 1..}
- name: the same read by slices is the same code
  spec: {inputs: *grid, steps: [{map: "a[1:, :] - a[:-1, :]", into: y}], outputs: [y]}
  set: *large
  gpu: {kernels: 1, checks: 0, loads: {16: 2}, stores: {16: 1}, divisions: 0, index_bits: 32}
  cpu: {vector_instructions: 1..}
- name: runs that are not aligned are loaded one to a lane
  spec: {inputs: *grid, steps: [{map: "a[:, 1:] - a[:, :-1]", into: y}], outputs: [y]}
  set: *large
  gpu: {loads: {16: 0}, stores: {16: 0}, items: 4}
- name: a row that is broadcast or gathered loads vectors, and a column one element for each
  spec:
    inputs: {a: {type: f32, shape: [n, m]}, row: {type: i32, shape: [n]}}
    steps: [{map: "a[row[i], j] * a[0, j]", shape: [n, m], index: [i, j], into: y}]
    outputs: [y]
  set: *large
  gpu: {loads: {16: 2, 4: 4}}
- name: guards and strides rule checks out
  spec:
    params: {n: 1000000}
    inputs: {x: {type: f32, shape: [n]}}
    steps:
      - {map: "(i > 0 ? x[i - 1] : 0) + (i != n - 1 && x > 0 ? x[i + 1] : 0) + x[n - 1 - i]", index: i, into: y}
      - {map: "x[2 * i] + x[2 * i + 1]", shape: n / 2, index: i, into: z}
    outputs: [y, z]
  gpu: {checks: 0}
- name: the host checks a subscript for all positions, through a loop too
  spec:
    params: {n: 1000000, stride: 2, taps: 50}
    inputs: {x: {type: f32, shape: [4000000]}}
    steps: [{map: "s = 0.0; for k in 0...taps do s += x[stride * i + k] end; s", shape: n, index: i, into: y}]
    outputs: [y]
  gpu: {checks: 1, can_fault: false}
- name: a search that may stop early keeps its check, and its 32-bit indices
  spec:
    inputs: {x: {type: f32, shape: [1000]}}
    steps: [{map: "at = 0; for k in 0...5000 do at = k; break if x[i + k] > 0 end; at", shape: 900, index: i, into: y}]
    outputs: [y]
  gpu: {can_fault: true, ptx: {"div\\.[su]64": 0}}
- name: a costly map is not stored for a slice that reads each element once
  spec: {inputs: *grid, steps: [{map: sin(a), into: b}, {map: "b[::2, 1:]", into: y}], outputs: [y]}
  gpu: {kernels: 1}
- name: a view that a procedure takes is not copied, even for a loop or without fusion
  spec:
    inputs: *grid
    procedures:
      powers: {takes: [v], steps: [{map: 1.0, into: s}, {repeat: 9, steps: [{reduce: s * v, into: s}]}], gives: s}
    steps: [{call: "powers(a[1:, ::2])", into: y}]
    outputs: [y]
  set: *large
  flags: [--no-fuse]
  gpu: {bytes: ..16778240}
- name: concat fuses with what reads it
  spec: {inputs: *grid, steps: [{concat: [a, "a[:5, :]"], into: b}, {reduce: b, into: y}], outputs: [y]}
  gpu: {kernels: 1}

- name: a part that reads only itself and what it leaves alone is updated with nothing stored
  spec:
    params: &side {n: 1024}
    steps:
      - &start {map: 1.0 * i, shape: [n, n], index: [i, j], into: a}
      - {map: "a[1::2, :] + a[:-1:2, :]", into: "a[1::2, :]"}
      - {map: "a[1, :]", into: "a[0, :]"}
      - {map: "a[:, n - 2]", into: "a[:, n - 1]"}
    outputs: [a]
  gpu: {kernels: 4, bytes: 4194304, plan: {"taking over": 3}, stores: {16: 3}}
  cpu: {kernels: 4, bytes: 4194304}
- name: a part that races with itself stores its value, and not the array
  spec: {params: *side, steps: [*start, {map: "a[0, ::-1]", into: "a[0, :]"}], outputs: [a]}
  gpu: {kernels: 3, bytes: 4198400, plan: {"taking over": 1}}
- name: a racing part that is nearly all of the array is one map
  spec:
    inputs: *grid
    steps: [{map: "a[2:, 1:-1] + a[:-2, 1:-1] + a[1:-1, 2:] + a[1:-1, :-2]", into: "a[1:-1, 1:-1]"}]
    outputs: [a]
  gpu: {kernels: 1, plan: {"taking over|copy of": 0}}
- name: two rows are swapped by one kernel
  spec:
    params: {n: 1024, p: 5, q: 9}
    steps: [*start, {map: ["a[q, :]", "a[p, :]"], into: ["a[p, :]", "a[q, :]"]}]
    outputs: [a]
  gpu: {kernels: 2, bytes: 4194304}
- name: a row that is read after an update is stored before it
  spec:
    params: *side
    steps: [*start, {map: "a[0, :] * 2", into: row}, {map: 0, into: "a[0, :]"}, {map: row, into: "a[1, :]"}]
    outputs: [a]
  gpu: {bytes: 4198400, plan: {"copy of": 0}}
- name: an update in a branch in a loop is in place
  spec:
    params: *side
    steps:
      - *start
      - {repeat: n, counter: k, steps: [{if: k % 3 == 0, steps: [{map: 0, into: "a[k, :]"}], else: [{repeat: 2, steps: [{map: "a[:, k] + 1", into: "a[:, k]"}]}]}]}
    outputs: [a]
  gpu: {loops: [cooperative], plan: {"taking over": 2, "copy of": 0}}
- name: parts that follow the counter, and a fold of one, stay on the device
  spec:
    inputs: {l: {type: f64, shape: [n, n]}, b: {type: f64, shape: [n]}}
    steps:
      - repeat: n
        counter: k
        steps:
          - {reduce: "l[n - 1 - k, n - k:] * b[n - k:]", into: known}
          - {map: "(b[n - 1 - k] - known) / l[n - 1 - k, n - 1 - k]", into: "b[n - 1 - k]"}
    outputs: [b]
  set: {n: 1000}
  gpu: {loops: [cooperative], checks: 0}
- name: small parts that shrink stay on the device
  spec: &elimination
    inputs: {a: {type: f64, shape: [n, n]}}
    steps:
      - repeat: n
        counter: k
        steps:
          - {map: "a[k + 1:, k] / a[k, k]", into: "a[k + 1:, k]"}
          - {map: "a[k + 1:, k + 1:] - a[k + 1:, k, nil] * a[k, k + 1:]", into: "a[k + 1:, k + 1:]"}
    outputs: [a]
  set: {n: 400}
  gpu: {loops: [cooperative]}
- name: large parts that shrink get launches of their own
  spec: *elimination
  set: {n: 2000}
  gpu: {loops: [host]}
- name: a loop that reads rows and columns makes four passes in a trip
  spec:
    inputs: {d: {type: f32, shape: [n, n]}}
    steps: [{repeat: n, counter: k, steps: [{map: "d[k, :]", into: row}, {map: "max(d, d[:, k, nil] * row)", into: d}]}]
    outputs: [d]
  set: {n: 1024}
  gpu: {loops: [trips], passes_per_trip: 4, stores: {16: 1}}
  cpu: {loops: [trips], passes_per_trip: 4}
