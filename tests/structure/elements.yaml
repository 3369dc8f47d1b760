# Work within one element. See tests/tool/test_structure.py.
- name: an alignment has its two rows in shared memory, with no copy and no check in its inner loop
  workload: fields/smith_waterman
  gpu: {scratch_bytes: 1200..1216, scratch_in: [shared memory], local_bytes: 0, can_fault: false}
  cpu: {scratch_bytes: 1200..1216, llvm: {'smax\.v16i32': 1..}}
- name: a map with a scratch array does not share the kernel of a fold
  spec:
    params: {n: 50}
    inputs: {x: {type: u8, shape: [1000]}}
    steps: [{map: 'a = Array.new(n, 0); a[x % n] = 1; a.argmax', into: y}, {reduce: y, into: total}]
    outputs: [total]
  gpu: {kernels: 2}
- name: a loop up to a count that is a param needs no check of its subscripts
  spec:
    params: {n: 90}
    steps: [{map: 'a = Array.new(n, i); for k in 1...n do a[k] += a[k - 1] end; a.max', shape: 700, index: i, into: y}]
    outputs: [y]
  gpu: {can_fault: false}
- name: rows too long for the chip lie in device memory, for no more threads than a gibibyte has room for
  workload: fields/smith_waterman
  set: {m: 20000, pairs: 100000}
  gpu: {scratch_in: [device memory], block: 32, grid: ..209}
- name: a scratch array whose subscripts become constants lies in registers
  spec:
    inputs: {x: {type: f32, shape: [1000, 16]}}
    steps:
      - map: |
          t = Array.new(16, 0.0)
          for k in 1...16 do t[k] = t[k - 1] + x[i, k] end
          t.max
        shape: 1000
        index: i
        into: y
    outputs: [y]
  gpu: {scratch_bytes: 0, local_bytes: 0}
- name: a swap of two rows, and a write in a function, copy nothing
  spec:
    params: {n: 100}
    inputs: {x: {type: i32, shape: [1000]}}
    functions: |
      def bumped(t, k)
        t[k] += 1
        t
      end
    steps:
      - map: |
          a, b = Array.new(n, x), Array.new(n, x + 1)
          for k in 0...n do a, b = b, bumped(a, k) end
          a.max
        into: y
    outputs: [y]
  gpu: {scratch_bytes: 800}
- name: a median is minima and maxima, without those that it does not need
  spec:
    inputs: {x: {type: i32, shape: [1000, 25]}}
    steps: [{map: 'x[i, :].to_a.sort[12]', shape: 1000, index: i, into: y}]
    outputs: [y]
  gpu: {ir: {'= (min|max)\.': 150..210, '= select': 0}} # the whole order takes 280
- name: a stack runs its block once, and stores nothing else
  spec:
    inputs: {x: {type: f32, shape: [100000]}}
    steps: [{map: 's = sin(x); [s, 2 * s, 3 * s]', stack: true, into: y}]
    outputs: [y]
  gpu: {kernels: 1, bytes: 1600000..1601000, ir: {'= sin\.': 1}}
- name: so does a stacked scatter
  spec:
    inputs: {x: {type: f32, shape: [100000]}, at: {type: i32, shape: [100000, 3]}}
    steps: [{scatter: 's = sin(x); [s, 2 * s, 3 * s]', at: 'at[i, :].to_a', index: i, bins: 50000, stack: true, into: y}]
    outputs: [y]
  gpu: {bytes: ..2300000, ir: {'= sin\.': 1}}
- name: loops over a tuple that is read from an array are written out, and the density of a mixture is computed once
  workload: fields/gmm_em
  gpu: {ir: {'= exp\.': 1, 'writes #\d+: white': 36}, local_bytes: 0}
- name: costly rows stay on the chip if they are short
  spec: &costly
    params: {n: 10000, k: 1000}
    inputs: {x: {type: f32, shape: [n]}, c: {type: f32, shape: [k]}}
    functions: def costly(v) sin(v) + tan(v) + erf(v) + lgamma(v) + atan(v) + cos(v) + gamma(v) + asinh(v) end
    steps:
      - map: costly(costly(x[i] - c[j]))
        shape: [n, k]
        index: [i, j]
        into: pairs
      - {reduce: pairs, op: max, axis: 1, keepdims: true, into: top}
      - {reduce: exp(pairs - top), axis: 1, into: total}
    outputs: [total]
  gpu: {forms: [resident rows], items: 4}
- name: few costly pairs are stored for a second kernel
  spec: *costly
  set: {n: 1000, k: 20000}
  gpu: {kernels: 2, bytes: 80000000..81000000}
- name: many are computed again
  spec: *costly
  set: {k: 20000}
  gpu: {kernels: 2, bytes: ..1000000}
- name: the forward pass and the backtrack of a batch are a launch each, with no barrier across the GPU
  workload: fields/viterbi
  gpu: {crews: [batch], ptx: {'barrier\.cluster|red\.release': 0}, local_bytes: 0}
- name: a batch of large products is left to contractions
  workload: fields/viterbi
  set: {batch: 100000, len: 10}
  gpu: {plan: {'contraction': 1..}}
- name: rows that a batch folds and then uses again do not stop it
  spec:
    inputs: {p: {type: f32, shape: [5000, 16]}, t: {type: f32, shape: [16, 16]}}
    steps:
      - repeat: 100
        steps:
          - {reduce: 'p[b, i] * t[i, j]', shape: [5000, 16, 16], index: [b, i, j], axis: 1, into: q}
          - {reduce: q, axis: 1, keepdims: true, into: total}
          - {map: q / total, into: p}
    outputs: [p]
  gpu: {crews: [batch]}
- name: a costly body along short rows keeps few columns in a thread
  spec:
    inputs: {x: {type: f64, shape: [1000000, 8]}, w: {type: f64, shape: [32, 8, 8]}}
    steps:
      - map: |
          q = 0.0
          for a in 0...8
            z = 0.0
            for b in 0..a
              z += w[c, a, b] * x[i, b]
            end
            q += z * z
          end
          exp(-q)
        shape: [1000000, 32]
        index: [i, c]
        into: p
      - {reduce: p, axis: 1, keepdims: true, into: norm}
      - {reduce: p / norm, axis: 0, into: mass}
    outputs: [mass]
  gpu: {forms: [rows and columns], items: 2, local_bytes: 0}
