description: How often each word of k bases occurs in a set of reads, and how many words occur so often.
params: {reads: 1000000, length: 100, k: 11}
inputs:
  bases: {type: u8, shape: [reads, length], sample: [0, 4]}
steps:
  - reduce: i64(bases[r, i + p]) << 2 * p
    shape: [reads, length - k + 1, k]
    index: [r, i, p]
    axis: 2
    into: word
  - {scatter: 1, at: word, bins: 4 ** k, into: counts}
  - {scatter: 1, at: 'min(counts, 63)', bins: 64, into: spectrum}
outputs: [counts, spectrum]
