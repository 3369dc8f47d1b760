# Contractions inside contractions. See tests/tool/test_structure.py.
- name: attention stores no scores
  workload: apps/attention
  set: {heads: 16, n: 2048, dims: 64}
  gpu: {forms: [nested products], bytes: 33554432, local_bytes: 0, barriers: 2}
- name: nor does it need wide indices for more scores than 2^31
  workload: apps/attention
  set: {heads: 16, n: 16384, dims: 128}
  gpu: {forms: [nested products], ptx: {'min\.u64': 0}, local_bytes: 0}
- name: too few rows to fill the GPU are left to separate products, which can split their depth
  workload: apps/attention
  set: {heads: 1, n: 512, dims: 64}
  gpu: {kernels: 3}
- name: a factor of a row waits for the sum, which leaves a plain product
  spec:
    inputs: {w: {type: f32, shape: [100000, 32]}, x: {type: f32, shape: [100000, 8]}, mass: {type: f32, shape: [32]}}
    steps: [{reduce: 'w[i, c] * x[i, a] / mass[c]', shape: [100000, 32, 8], index: [i, c, a], axis: 0, into: mean}]
    outputs: [mean]
  gpu: {forms: [matrix units], grid: 400.., shuffles: 1..}
