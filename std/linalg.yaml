# The procedures whose names start with _ are private. They work on batches, and a lone matrix is a batch of one.
#
# All go through a matrix in blocks, and look left: one product takes from a block all that the finished ones contribute
# to it. That is nearly all of the arithmetic, and Cholesky's needs only the lower triangle. What is left is a loop over
# the columns of each block. Its arrays have the same sizes for all blocks, so that a GPU can keep them on the chip.
#
#         0      k        e         n
#         +------+--------+---------+
#         |            done         |     the corner is eliminated, a column in each pass;
#       k +      +--------+---------+     each row below it, and each column to its right, is then found
#         |      | corner |  right  |     by substitution, within one element
#       e +      +--------+---------+
#         |      | below  | not yet |
#       n +------+--------+---------+
#
# Nothing is inverted, so the errors are those of plain elimination. Pivots are checked once, at the end.
description: Products, factorisations and solvers, for real and complex matrices and for batches of them.

constants:
  _block: 32
  _long_block: 128 # for few right-hand sides, whose launches take longer than their arithmetic
  _few_sides: 4

functions: |
  # Integers become f64 as in NumPy, whatever the default float.
  def _float(x)
    x.is_a?(Integer) ? f64(x) : x * 1.0
  end

  # `other` gives only its type, and is never read.
  def _promoted(x, &other)
    true ? _float(x) : _float(other[0, 0, 0])
  end

  def _as_precise(x, &other)
    true ? _float(x) : real(_float(other[0, 0, 0]))
  end

  # What LAPACK compares pivots by.
  def _weight(x)
    abs(real(x)) + abs(imag(x))
  end

  # An element of Cholesky's factor from that of L D, so far below the diagonal.
  def _scaled(x, pivot, depth)
    root = sqrt(real(pivot))
    depth > 0 ? x / root : depth == 0 ? root : 0
  end

  # Of the fewest pieces, which then need the least padding.
  def _even_width(n, longest)
    _pieces(n, _pieces(n, longest))
  end

  def _pieces(n, longest)
    div(n + longest - 1, longest)
  end

procedures:
  transpose:
    description: The matrix with its rows as columns.
    takes: [a]
    steps:
      - if: rank(a) == 3
        steps:
          - {map: 'a[p, i, j]', shape: ['size(a, 0)', 'size(a, 2)', 'size(a, 1)'], index: [p, j, i], into: a}
        else:
          - {call: _transpose(a), into: a}
    gives: a

  matmul:
    description: The product of a matrix with a matrix or a vector.
    takes: [a, b]
    steps:
      - if: rank(a) == 3
        steps:
          - {call: '_columns(a, b)', into: columns}
          - {call: '_product(a, columns)', into: product}
          - {call: '_shaped_as(product, a, b)', into: product}
        else:
          - if: rank(b) == 1
            steps: [{call: '_matrix_times_vector(a, b)', into: product}]
            else: [{call: '_matrix_times_matrix(a, b)', into: product}]
    gives: product

  cholesky:
    description: The lower factor, with zeros above. It reads only the lower triangle.
    takes: [a]
    steps:
      - {call: _batch(a), into: l}
      - {call: _cholesky(l), into: l}
      - {call: '_shaped_as(l, a, a)', into: l}
    gives: l

  lu_unpivoted:
    description: U, and below it L without its diagonal of ones.
    takes: [a]
    steps:
      - {call: _batch(a), into: factors}
      - {call: _lu_unpivoted(factors), into: factors}
      - {call: '_shaped_as(factors, a, a)', into: factors}
    gives: factors

  lu:
    description: The same by partial pivoting, where row i of L U is row order[i] of the matrix.
    takes: [a]
    steps:
      - {call: _batch(a), into: factors}
      - {call: _lu(factors), into: [factors, order]}
      - {call: '_shaped_as(factors, a, a)', into: factors}
      - if: rank(a) == 2
        steps: [{reshape: order, shape: 'size(a, 0)', into: order}]
    gives: [factors, order]

  solve_lower:
    description: The x of l x = b, for a vector or a matrix b. It reads only the lower triangle.
    takes: [l, b]
    steps:
      - {call: '_solve_by_triangle(l, b, false)', into: x}
    gives: x

  solve_upper:
    description: The x of u x = b, for a vector or a matrix b. It reads only the upper triangle.
    takes: [u, b]
    steps:
      - {call: '_solve_by_triangle(u, b, true)', into: x}
    gives: x

  solve:
    description: The x of a x = b, for a vector or a matrix b.
    takes: [a, b]
    steps:
      - {call: _batch(a), into: factors}
      - {call: '_columns(a, b)', into: x}
      - {call: '_solve(factors, x)', into: x}
      - {call: '_shaped_as(x, a, b)', into: x}
    gives: x

  # --- Shapes. A reshape costs nothing.

  _batch:
    takes: [a]
    steps:
      - if: rank(a) == 3
        steps: [{call: _square_matrices(a)}]
        else: [{call: _square_matrix(a), into: a}]
    gives: a

  _square_matrices:
    takes: {a: [batch, rows, rows]}
    steps: []

  _square_matrix:
    takes: {a: [rows, rows]}
    steps: [{reshape: a, shape: [1, rows, rows], into: a}]
    gives: a

  _columns:
    description: What goes on the right of `a`, as a batch of matrices.
    takes: [a, b]
    steps:
      - if: rank(a) == 3
        steps:
          - if: rank(b) == 2
            steps: [{call: '_matrices_and_vectors(a, b)', into: b}]
        else:
          - if: rank(b) == 1
            steps: [{call: '_matrix_and_vector(a, b)', into: b}]
            else: [{call: '_matrix_and_matrix(a, b)', into: b}]
    gives: b

  _matrices_and_vectors:
    takes: {a: [batch, rows, n], b: [batch, n]}
    steps: [{reshape: b, shape: [batch, n, 1], into: b}]
    gives: b

  _matrix_and_vector:
    takes: {a: [rows, n], b: [n]}
    steps: [{reshape: b, shape: [1, n, 1], into: b}]
    gives: b

  _matrix_and_matrix:
    takes: {a: [rows, n], b: [n, cols]}
    steps: [{reshape: b, shape: [1, n, cols], into: b}]
    gives: b

  _shaped_as:
    description: A batch of matrices without the axes that `_batch(a)` and `_columns(a, b)` have added.
    takes: {x: [batch, rows, cols], a: , b: }
    steps:
      - if: rank(a) == 2
        steps:
          - if: rank(b) == 1
            steps: [{reshape: x, shape: rows, into: x}]
            else: [{reshape: x, shape: [rows, cols], into: x}]
        else:
          - if: rank(b) == 2
            steps: [{reshape: x, shape: [batch, rows], into: x}]
    gives: x

  # --- Products

  _transpose:
    takes: {a: [rows, cols]}
    steps:
      - {map: 'a[i, j]', shape: [cols, rows], index: [j, i], into: a}
    gives: a

  _matrix_times_vector:
    takes: {a: [rows, inner], b: [inner]}
    steps:
      - {reduce: a * b, axis: 1, into: product}
    gives: product

  _matrix_times_matrix:
    takes: {a: [rows, inner], b: [inner, cols]}
    steps:
      - {reduce: 'a[i, k] * b[k, j]', shape: [rows, cols, inner], index: [i, j, k], axis: 2, into: product}
    gives: product

  _product:
    takes: {a: [batch, rows, inner], b: [batch, inner, cols]}
    steps:
      - reduce: a[p, i, k] * b[p, k, j]
        shape: [batch, rows, cols, inner]
        index: [p, i, j, k]
        axis: 3
        into: product
    gives: product

  _less_product:
    takes: [c, a, b]
    steps:
      - {call: '_product(a, b)', into: product}
      - {map: c - product, into: rest}
    gives: rest

  # --- What factorisations and solvers share

  _padded:
    takes: {a: [batch, rows, cols], height: [], width: []}
    steps:
      - {map: 'i < rows && j < cols ? a[p, i, j] : 0', shape: [batch, height, width], index: [p, i, j], into: a}
    gives: a

  _corner:
    description: The top of a block of columns. The last one may be narrow, and is padded with the identity.
    takes: {columns: [batch, rows, cols]}
    steps:
      - map: 'i < rows && j < cols ? columns[p, i, j] : i == j ? 1 : 0'
        shape: [batch, _block, _block]
        index: [p, i, j]
        into: corner
    gives: corner

  _substitute:
    description: >
      Along each row below the corner, every number in turn has its multiples added to those after it. A narrow block
      has no such rows.
    takes: {multiples: [batch, _block, _block], columns: [batch, rows, cols]}
    steps:
      - map: |
          x = Array.new(_block, columns[p, _block + row, 0])
          for j in 1..._block
            x[j] = columns[p, _block + row, j]
          end
          for j in 0..._block
            known = x[j]
            for i in j + 1..._block
              x[i] += multiples[p, j, i] * known
            end
          end
          x
        shape: [batch, 'size(columns[:, _block:, :], 1)']
        index: [p, row]
        stack: true
        launch: {block: 32} # which spreads the few rows over a GPU
        into: below
    gives: below

  _sweep:
    description: Down the columns of `y`, or up them, every number in turn has its multiples added to those after it.
    takes: {multiples: [batch, n, n], y: [batch, n, cols], goes_up: []}
    steps:
      - repeat: n
        counter: pass
        steps:
          - map: |
              j = goes_up ? n - 1 - pass : pass
              sum = y + multiples[p, j, i] * y[p, j, col]
              (goes_up ? i < j : i > j) ? sum : y
            index: [p, i, col]
            into: y
    gives: y

  _check_pivots:
    takes: {a: [batch, n, cols]}
    steps:
      - {assert: 'a[p, i, i] != 0', shape: [batch, n], index: [p, i], message: 'the matrix is singular: a pivot is 0'}

  # --- Cholesky

  _cholesky:
    takes: {a: [batch, n, n]}
    steps:
      - {map: 'j <= i ? _float(a) : 0', index: [p, i, j], into: l}
      - if: n <= _block
        steps:
          - {call: _eliminate_hermitian(l), into: t}
          - {map: '_scaled(t[p, j, i], t[p, j, j], i - j)', shape: [batch, n, n], index: [p, i, j], into: l}
        else:
          - repeat: _pieces(n, _block)
            counter: pass
            steps: [{call: '_cholesky_block(l, pass * _block, (pass + 1) * _block)', into: l}]
      - assert: real(l[p, i, i]) > 0
        shape: [batch, n]
        index: [p, i]
        message: the matrix is not positive definite
    gives: l

  _eliminate_hermitian:
    description: >
      Gives the columns of L D as rows, which is how each pass reads them. The matrix is L D L*, where L has a diagonal
      of ones.
    takes: {a: [batch, n, n]}
    steps:
      - {call: transpose(a), into: t}
      - repeat: n
        counter: k
        steps:
          - {map: 'conj(t[p, k, j] / real(t[p, k, k]))', shape: [batch, n], index: [p, j], into: multiples}
          - map: |
              rest = t - multiples[p, j] * t[p, k, i]
              j > k && i >= j ? rest : t
            index: [p, j, i]
            into: t
    gives: t

  _cholesky_block:
    takes: {l: [batch, n, n], k: [], e: []}
    steps:
      - {reduce: 'l[:, k:, nil, :k] * conj(l[:, nil, k:e, :k])', axis: 3, into: product}
      - {map: 'l[:, k:, k:e] - product', into: columns}
      - {call: _corner(columns), into: corner}
      - {call: _eliminate_hermitian(corner), into: t}
      - {map: '-conj(t / real(t[p, j, j]))', index: [p, j, i], into: multiples}
      - {call: '_substitute(multiples, columns)', into: below}
      - map: '_scaled(i < _block ? t[p, j, i] : below[p, i - _block, j], t[p, j, j], i - j)'
        index: [p, i, j]
        into: l[:, k:, k:e]
    gives: l

  # --- LU without pivots

  _lu_unpivoted:
    takes: {a: [batch, n, n]}
    steps:
      - if: n <= _block
        steps:
          - {map: _float(a), into: f}
          - {call: _eliminate(f), into: f}
          - {map: 'i > j ? f / f[p, j, j] : f', index: [p, i, j], into: f}
        else:
          - map: '_float(side == 0 ? a[p, i, j] : a[p, j, i])'
            shape: [batch, 2, n, n]
            index: [p, side, i, j]
            into: sides
          - repeat: _pieces(n, _block)
            counter: pass
            steps: [{call: '_unpivoted_block(sides, pass * _block, (pass + 1) * _block)', into: sides}]
          - {map: 'i > j ? sides[p, 0, i, j] : sides[p, 1, j, i]', shape: [batch, n, n], index: [p, i, j], into: f}
      - call: _check_pivots(f)
    gives: f

  _eliminate:
    description: Leaves U, and below it the columns of L times their pivots.
    takes: {a: [batch, n, n]}
    steps:
      - repeat: n
        counter: k
        steps:
          - {map: 'a[p, i, k] / a[p, k, k]', shape: [batch, n], index: [p, i], into: multiples}
          - map: |
              rest = a - multiples[p, i] * a[p, k, j]
              i > k && j > k ? rest : a
            index: [p, i, j]
            into: a
    gives: a

  _unpivoted_block:
    description: Side 0 holds L, and side 1 the transpose of U, so that each step serves both.
    takes: {f: [batch, 2, n, n], k: [], e: []}
    steps:
      - {reduce: 'f[:, :, k:, nil, :k] * f[:, ::-1, nil, k:e, :k]', axis: 4, into: product}
      - {map: 'f[:, :, k:, k:e] - product', into: columns}
      - {call: '_corner(columns[:, 0, :, :])', into: corner}
      - {call: _eliminate(corner), into: corner}
      - map: '-(side == 0 ? corner[p, j, i] : corner[p, i, j]) / corner[p, j, j]'
        shape: [batch, 2, _block, _block]
        index: [p, side, j, i]
        into: multiples
      - {call: '_substitute_sides(multiples, columns)', into: below}
      - map: |
          x = i >= _block ? below[2 * p + side, i - _block, j] : side == 0 ? corner[p, i, j] : corner[p, j, i]
          side == 0 ? x / corner[p, j, j] : x
        index: [p, side, i, j]
        into: f[:, :, k:, k:e]
    gives: f

  _substitute_sides:
    takes: {multiples: , columns: [batch, 2, rows, cols]}
    steps:
      - {reshape: multiples, shape: [2 * batch, _block, _block], into: multiples}
      - {reshape: columns, shape: [2 * batch, rows, cols], into: columns}
      - {call: '_substitute(multiples, columns)', into: below}
    gives: below

  # --- LU with pivots

  _lu:
    description: Any columns beyond the first n take part in the elimination, and give no pivots.
    takes: {a: [batch, n, cols]}
    steps:
      - {map: _float(a), into: f}
      - if: n <= _block
        steps:
          - {call: transpose(f), into: f}
          - {call: '_eliminate_pivoting(f, 0, n)', into: [f, order]}
          - {call: transpose(f), into: f}
        else:
          - {map: i, shape: [batch, n], index: [p, i], into: order}
          - repeat: _pieces(n, _block)
            counter: pass
            steps: [{call: '_pivoted_block(f, order, pass * _block, min((pass + 1) * _block, n))', into: [f, order]}]
      - call: _check_pivots(f)
    gives: [f, order]

  _eliminate_pivoting:
    description: >
      Factors the columns that start at `first`, each of which lies along the last axis here. It also gives the row
      that each row has come from.
    takes: {panel: [batch, width, n], first: [], count: []}
    steps:
      - {map: i, shape: [batch, 1, n], index: [p, j, i], into: source}
      - repeat: count # a pass for the last row changes nothing
        counter: c
        steps:
          - {call: '_pivot(panel, source, c, min(first + c, n - 1))', into: [panel, source]}
      - {reshape: source, shape: [batch, n], into: source}
    gives: [panel, source]

  _pivot:
    description: Swaps the best row for column c with row k, and eliminates below that.
    takes: {panel: [batch, width, n], source: [batch, 1, n], c: [], k: []}
    steps:
      - {reduce: 'i < k ? -1 : _weight(panel[:, c, :])', index: [p, i], axis: 1, op: argmax, into: best}
      - map: |
          from = i == k ? best[p] : i == best[p] ? k : i
          [source[p, 0, from], panel[p, c, from] / (k < n - 1 ? panel[p, c, best[p]] : 1)]
        shape: [batch, 1, n]
        index: [p, j, i]
        into: [source, multiples]
      - map: |
          top, old_top = panel[p, j, best[p]], panel[p, j, k]
          x = i == k ? top : i == best[p] ? old_top : panel
          i <= k || j < c ? x : j == c ? multiples : x - multiples * top
        index: [p, j, i]
        into: panel
    gives: [panel, source]

  _pivoted_block:
    takes: {f: [batch, n, cols], order: [batch, n], k: [], e: []}
    steps:
      - {call: '_less_product(f[:, k:, k:e], f[:, k:, :k], f[:, :k, k:e])', into: columns}
      - map: 'i >= k && j < size(columns, 2) ? columns[p, i - k, j] : 0'
        shape: [batch, _block, n]
        index: [p, j, i]
        into: panel
      - {call: '_eliminate_pivoting(panel, k, _block)', into: [panel, source]}
      - {map: 'order[p, source]', index: [p, i], into: order}
      # The only rows to have changed are the corner's, and those that these have come from.
      - map: |
          row = min(k + c, n - 1)
          side == 0 ? row : source[p, row]
        shape: [batch, 2, _block]
        index: [p, side, c]
        into: moved
      - scatter: f[p, source[p, moved[p, side, c]], j]
        at: [p, 'moved[p, side, c]', j]
        shape: [batch, 2, _block, cols]
        index: [p, side, c, j]
        op: set
        onto: f
        into: f
      - {map: 'panel[p, j, k + i]', index: [p, i, j], into: 'f[:, k:, k:e]'}
      - {call: '_rows_of_u(f, panel, k, e)', into: f}
    gives: [f, order]

  _rows_of_u:
    description: Finishes what lies to the right of the corner.
    takes: {f: [batch, n, cols], panel: , k: [], e: []}
    steps:
      - {call: '_less_product(f[:, k:e, e:], f[:, k:e, :k], f[:, :k, e:])', into: rest}
      - {call: '_padded(rest, _block, cols)', into: rows}
      - {map: '-panel[p, j, min(k + i, n - 1)]', shape: [batch, _block, _block], index: [p, j, i], into: multiples}
      - {call: '_sweep(multiples, rows, false)', into: rows}
      - {map: 'rows[p, i, j]', index: [p, i, j], into: 'f[:, k:e, e:]'}
    gives: f

  # --- Solvers

  _solve:
    description: The right-hand sides are eliminated with the matrix, as further columns of it.
    takes: {a: [batch, n, n], b: [batch, n, cols]}
    steps:
      - map: 'j < n ? _float(a[p, i, j]) : _float(b[p, i, j - n])'
        shape: [batch, n, n + cols]
        index: [p, i, j]
        into: f
      - {call: _lu(f), into: [f, order]}
      - {map: 'f[p, i, n + j]', shape: [batch, n, cols], index: [p, i, j], into: x}
      - {call: '_solve_triangular(f[:, :, :n], x, true)', into: x}
    gives: x

  _solve_by_triangle:
    takes: [t, b, is_upper]
    steps:
      - {call: _batch(t), into: triangle}
      - {call: '_columns(t, b)', into: x}
      - call: _check_pivots(triangle)
      - {call: '_solve_triangular(triangle, x, is_upper)', into: x}
      - {call: '_shaped_as(x, t, b)', into: x}
    gives: x

  _solve_triangular:
    takes: {t: [batch, n, n], b: [batch, n, cols], is_upper: []}
    steps:
      - {map: '_promoted(b, t)', into: x}
      - if: n <= _block
        steps:
          - {map: '-_as_precise(t[p, i, j], x) / t[p, j, j]', shape: [batch, n, n], index: [p, j, i], into: multiples}
          - {call: '_sweep(multiples, x, is_upper)', into: x}
          - {map: 'x / t[p, i, i]', index: [p, i, j], into: x}
        else:
          - call: '_corners(t, x, _even_width(n, batch * cols <= _few_sides ? _long_block : _block), is_upper)'
            into: corners
          - repeat: size(corners, 0)
            counter: pass
            steps:
              - call: '_solve_block(t, corners, x, is_upper ? size(corners, 0) - 1 - pass : pass, is_upper)'
                into: x
    gives: x

  _corners:
    description: >
      The triangles along the diagonal, as the multiples of each unknown that go to the others. They are found all at
      once, which takes the divisions out of the chain from one unknown to the next.
    takes: {t: [batch, n, n], x: , width: [], is_upper: []}
    steps:
      - map: |
          row, col = block * width + i, block * width + j
          if row < n && col < n && (is_upper ? i < j : i > j)
            _as_precise(t[p, row, col], x) / t[p, col, col]
          else
            0
          end
        shape: ['_pieces(n, width)', batch, width, width]
        index: [block, p, j, i]
        into: corners
    gives: corners

  _solve_block:
    takes: {t: , corners: [blocks, batch, width, width], x: , block: [], is_upper: []}
    steps:
      - call: '_solve_rows(t, corners[block, :, :, :], x, block * width, (block + 1) * width, is_upper)'
        into: x
    gives: x

  _solve_rows:
    takes: {t: , corner: [batch, width, width], x: [batch, n, cols], k: [], e: [], is_upper: []}
    steps:
      - if: is_upper
        steps: [{call: '_less_product(x[:, k:e, :], t[:, k:e, e:], x[:, e:, :])', into: rest}]
        else: [{call: '_less_product(x[:, k:e, :], t[:, k:e, :k], x[:, :k, :])', into: rest}]
      - {map: -corner, into: multiples} # a copy, which a GPU makes on the chip
      - {call: '_padded(rest, width, cols)', into: y}
      - {call: '_sweep(multiples, y, is_upper)', into: y}
      - {map: 'y[p, i, j] / t[p, k + i, k + i]', index: [p, i, j], into: 'x[:, k:e, :]'}
    gives: x
