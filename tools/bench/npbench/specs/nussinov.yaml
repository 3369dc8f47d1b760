description: The most pairs of bases in each stretch of a strand of RNA, a diagonal of the table at a time.
params: {n: 500}
inputs:
  bases: {type: i32, shape: [n], sample: [0, 4]}
steps:
  - {map: i32(0), shape: [n, n], into: table}
  - repeat: n - 1
    counter: done
    steps:
      - reduce: table[i, i + k] + table[i + k + 1, i + done + 1]
        shape: [n - done - 1, done + 1]
        index: [i, k]
        axis: 1
        op: max
        into: split
      - scatter: 'max(split, table[i + 1, i + done] + (done > 0 && bases[i] + bases[i + done + 1] == 3 ? 1 : 0))'
        index: i
        at: [i, i + done + 1]
        op: set
        onto: table
        into: table
outputs: [table]
