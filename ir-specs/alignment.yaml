description: The edit distance from a sequence to each of its mutants, and the nearest of them.
params: {mutants: 1000, length: 120}
steps:
  - {map: 'u8(4 * rand(1, k))', shape: length, index: k, into: original}
  # A mutant leaves out one letter, and has some others changed.
  - map: |
      from = k < length * rand(2, m) ? k : k + 1
      rand(3, m * length + k) < 0.1 ? u8(4 * rand(4, m * length + k)) : original[from]
    shape: [mutants, length - 1]
    index: [m, k]
    keep: true
    into: mutant
  # One row of the table is enough: `diagonal` keeps the cell that has just been overwritten.
  - map: |
      row = Array.new(length + 1, i32(0))
      for j in 0..length do row[j] = i32(j) end
      for i in 0...length - 1
        diagonal, row[0] = row[0], i32(i + 1)
        for j in 1..length
          changed = diagonal + (mutant[m, i] == original[j - 1] ? 0 : 1)
          diagonal = row[j]
          row[j] = min(changed, row[j] + 1, row[j - 1] + 1)
        end
      end
      row[length]
    shape: mutants
    index: m
    into: distance
  - {reduce: distance, op: argmin, into: nearest}
outputs: [original, mutant, distance, nearest]
