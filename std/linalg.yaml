description: Linear algebra on matrices of floats or integers.
procedures:
  transpose:
    description: The matrix with its rows as columns.
    takes: {a: [rows, cols]}
    steps:
      - {map: 'a[i, j]', shape: [cols, rows], index: [j, i], into: a}
    gives: a

  matmul:
    description: The product of a matrix with a matrix or a vector.
    takes: {a: [rows, inner], b: }
    steps:
      - if: rank(b) == 1
        steps:
          - {call: 'matrix_times_vector(a, b)', into: product}
        else:
          - {call: 'matrix_times_matrix(a, b)', into: product}
    gives: product

  matrix_times_vector:
    takes: {a: [rows, inner], b: [inner]}
    steps:
      - {reduce: a * b, axis: 1, into: product}
    gives: product

  matrix_times_matrix:
    takes: {a: [rows, inner], b: [inner, cols]}
    steps:
      - {reduce: 'a[i, k] * b[k, j]', shape: [rows, cols, inner], index: [i, j, k], axis: 2, into: product}
    gives: product
