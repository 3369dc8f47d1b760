description: (A B) (C D). Each size is half of NPBench's paper size.
include: [std/linalg]
params: {ni: 1600, nj: 1800, nk: 2000, nl: 2200, nm: 2400}
inputs:
  a: {type: f64, shape: [ni, nk]}
  b: {type: f64, shape: [nk, nj]}
  c: {type: f64, shape: [nj, nm]}
  d: {type: f64, shape: [nm, nl]}
steps:
  - {call: 'matmul(a, b)', into: ab}
  - {call: 'matmul(c, d)', into: cd}
  - {call: 'matmul(ab, cd)', into: out}
outputs: [out]
