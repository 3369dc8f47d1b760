description: The pairs lie along the last axis.
params:
  pairs: 65536
  m: {value: 150, const: true}
  n: 256
  match: 2
  mismatch: -3
  open: 5
  extend: 2
inputs:
  read: {type: u8, shape: [m, pairs], sample: [0, 4]}
  ref: {type: u8, shape: [n, pairs], sample: [0, 4]}
steps:
  - map: |
      h = Array.new(m, i32(0))
      e = Array.new(m, i32(0))
      best = i32(0)
      for j in 0...n
        diag, up, f = i32(0), i32(0), i32(0)
        for i in 0...m
          e[i] = max(e[i] - extend, h[i] - open)
          f = max(f - extend, up - open)
          up = max(0, diag + (read[i, p] == ref[j, p] ? match : mismatch), e[i], f)
          diag = h[i]
          h[i] = up
          best = max(best, up)
        end
      end
      best
    shape: [pairs]
    index: p
    into: score
outputs: [score]
