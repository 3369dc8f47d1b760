# First spellings that the planner rewrites. See tests/tool/test_structure.py.
- name: the coordinates of pairs of bodies are neither stored nor shared among lanes
  workload: fields/lennard_jones
  gpu: {forms: [tiles, rows, tiles], local_bytes: 0, plan: {side by side: 1..}}
- name: a short window is folded by a thread, in the kernel of what reads it
  workload: fields/kmers
  gpu: {forms: [shared bins, private bins]}
- name: a long window is a loop in each thread
  spec:
    params: {k: 9}
    inputs: {x: {type: f32, shape: [2048, 2048]}, w: {type: f32, shape: [k, k]}}
    steps:
      - {reduce: "x[i + p, j + q] * w[p, q]", shape: [2049 - k, 2049 - k, k, k], index: [i, j, p, q], axis: [2, 3], into: y}
    outputs: [y]
  gpu: {forms: [tiles], shuffles: 0, divisions: 0}
- name: the statistics of a sliding window are loops in each thread
  spec:
    inputs: {x: {type: f32, shape: [1000000]}}
    steps:
      - {map: "x[i + j]", shape: [999941, 60], index: [i, j], into: window}
      - {reduce: window, op: mean, axis: 1, keepdims: true, into: mean}
      - {reduce: (window - mean) ** 2, op: mean, axis: 1, into: variance}
    outputs: [variance]
  gpu: {shuffles: 0, plan: {resident: 0}}
- name: the two sums of a weighted mean share one loop, which finds each weight once
  spec:
    inputs: {x: {type: f32, shape: [1000000]}}
    steps:
      - {map: "x[i + j]", shape: [999901, 100], index: [i, j], into: window}
      - {map: "exp(-(window - x[i + 50]) ** 2) * cos(window)", index: [i, j], into: weight}
      - {reduce: weight * window, axis: 1, into: top}
      - {reduce: weight, axis: 1, into: bottom}
      - {map: top / bottom, into: y}
    outputs: [y]
  gpu: {forms: [tiles], shuffles: 0, ir: {'= exp\b': 1}}
- name: where all of many results go through the same few terms, each has a thread
  workload: fields/spheres
  gpu: {shuffles: 0, local_bytes: 0}
- name: the coordinates of a force from a list of neighbours share each term's strength
  spec:
    inputs: {x: {type: f32, shape: [100000, 3]}, near: {type: i32, shape: [100000, 64]}}
    steps:
      - {map: "x[near[i, j], c] - x[i, c]", shape: [100000, 64, 3], index: [i, j, c], into: d}
      - {reduce: d * d, axis: 2, keepdims: true, into: r2}
      - {reduce: d * r2 ** -7, axis: 1, into: force}
    outputs: [force]
  gpu: {plan: {side by side: 1..}}
- name: a root stays behind the test that keeps negative numbers from it
  spec:
    inputs: {x: {type: f32, shape: []}}
    steps: [{map: "x > 0 ? sqrt(x) : 0", into: y}]
    outputs: [y]
  gpu: {ptx: {'selp\.[bf]32': 0, 'sqrt\.rn': 1..}}
- name: small constant powers are products and roots
  spec:
    inputs: {x: {type: f32, shape: [4096]}}
    steps: [{map: x ** 7 + x ** -12 + x ** 1.5 + x ** -0.5 + x ** 0.3, into: y}]
    outputs: [y]
  gpu: {graph: {'\bpow\b': 1}}
- name: products of tiny matrices fuse with one another
  spec:
    inputs: {a: {type: f32, shape: [100000, 3, 3]}, v: {type: f32, shape: [100000, 3]}}
    steps:
      - {reduce: "a * v[:, nil, :]", axis: 2, into: av}
      - {reduce: av * v, axis: 1, into: square}
      - {map: sqrt(square), into: y}
    outputs: [y]
  gpu: {forms: [tiles]}
- name: tiny rows that are used again stay on the chip
  spec:
    inputs: {x: {type: f32, shape: [1000000, 3]}}
    steps: [{reduce: x, axis: 1, keepdims: true, into: total}, {map: x / total, into: y}]
    outputs: [y]
  gpu: {forms: [resident rows]}
- name: a sum of two products takes the matrix units
  workload: npbench/syr2k
  gpu: {forms: [matrix units], local_bytes: 0}
- name: so does a product that is masked along its depth
  workload: npbench/trmm
  gpu: {forms: [matrix units, tiles], local_bytes: 0}
- name: and one whose weight comes last
  spec:
    inputs: {x: {type: f32, shape: [100000, 64]}, w: {type: f32, shape: [100000]}}
    steps: [{reduce: "x[k, i] * x[k, j] * w[k]", shape: [100000, 64, 64], index: [k, i, j], axis: 0, into: y}]
    outputs: [y]
  gpu: {forms: [matrix units], local_bytes: 0}
- name: and a convolution whose padding is a where
  spec:
    inputs: {x: {type: f32, shape: [64, 4096]}, w: {type: f32, shape: [64, 64, 3]}}
    steps:
      - reduce: x[k, i + p - 1] * w[f, k, p]
        where: i + p >= 1 && i + p <= 4096
        shape: [64, 4096, 64, 3]
        index: [f, i, k, p]
        axis: [2, 3]
        into: y
    outputs: [y]
  gpu: {forms: [matrix units, tiles], local_bytes: 0}
  cpu: {forms: [packed blocks, tiles]}
- name: distances widen their operands, and not each difference
  spec:
    inputs: {x: {type: f32, shape: [4096, 32]}}
    steps: [{reduce: "(x[:, nil, :] - x) ** 2", axis: 2, into: y}]
    outputs: [y]
  gpu: {forms: [register tiles], ir: {sub.f32: 0, sub.f64: 1..}, local_bytes: 0}
- name: a staggered grid, on which no array is the longest along every axis, takes trips
  workload: fields/shallow_water
  gpu: {loops: [trips]}
- name: a map that keeps most of an array touches only the rest
  spec:
    inputs: {a: {type: f64, shape: [2000, 2000]}}
    steps:
      - repeat: 2000
        counter: k
        steps:
          - {map: "a[i, k] / a[k, k]", shape: 2000, index: i, into: column}
          - {map: "i <= k || j < k ? a : a - column[i] * a[k, j]", index: [i, j], into: a}
    outputs: [a]
  gpu: {ir: {'position.i64': 2, 'if %\d+ \{\s+%\d+ = load': 1..}, loads: {16: 0}}
- name: in a cluster, neighbouring threads take neighbouring columns of a fold
  workload: npbench/gramschmidt
  gpu: {loops: [cooperative], crews: [cluster], barriers: 10}
- name: two arrays that are read at one loaded subscript are combined first
  workload: fields/pagerank
  gpu: {ir: {'writes #\d+: inflow \(table\)': 1}}
- name: many rows with a costly body are scanned a thread to a row
  spec:
    steps: [{scan: "randn(1, 256 * p + t)", shape: [100000, 250], index: [p, t], into: walk}, {map: exp(walk), into: y}]
    outputs: [y]
  gpu: {forms: [lines], local_bytes: 0}
- name: the loops of a few threads have several loads in flight
  spec:
    params: {n: 4096}
    inputs: {x: {type: f32, shape: [n]}}
    steps: [{map: "s = 0.0; for j in 0...n do s += rsqrt((x[j] - x) ** 2 + 1) end; s", into: y}]
    outputs: [y]
  gpu: {loads: {4: 9..}}
- name: long rows that a costly body computes are not kept in registers
  workload: fields/lomb_scargle
  gpu: {forms: [rows, rows, rows, tiles]}
