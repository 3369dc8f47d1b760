# For each workload of tools/bench, the plan and the code that make it fast. See tests/tool/test_structure.py.
- workload: triad
  gpu: {forms: [tiles], loads: {16: 2, 4: 2}, stores: {16: 1, 4: 1}, index_bits: 32, can_fault: false, local_bytes: 0}
  cpu: {vector_instructions: 1..}
- workload: black_scholes
  gpu: {forms: [tiles], loads: {16: 3}, stores: {16: 2}, index_bits: 32, ptx: {\.f64: 0}, local_bytes: 0}
- workload: sum
  gpu: {forms: [rows], block: 1024, items: 32, loads: {16: 8..}, local_bytes: 0}
- workload: dot
  gpu: {forms: [rows], bytes: 2147483652, loads: {16: 16..}, local_bytes: 0}
- workload: mandelbrot
  gpu: {forms: [tiles], items: 1, divisions: 0, index_bits: 32, ptx: {\.f64: 0, 'add\.s32\s+%r\d+, %r\d+, 4;': 1..}, local_bytes: 0}
  cpu: {vector_instructions: 1..}
- workload: argmax
  gpu: {forms: [rows], loads: {16: 4..}, local_bytes: 0}
- workload: column_sum
  gpu: {forms: [columns], loads: {16: 4..}, local_bytes: 0}
- workload: softmax
  gpu: {forms: [resident rows], loads: {16: 4, 4: 0}, stores: {16: 4}, bytes: 2147483648, local_bytes: 0}
  cpu: {forms: [resident rows]}
- workload: scan
  gpu: {forms: [look-back scan], loads: {16: 8}, stores: {16: 8}, ptx: {cp\.async\.bulk\.prefetch: 1}, local_bytes: 0}
- workload: select
  gpu: {forms: [look-back scan], block: 128, items: 32, ptx: {vote\.sync\.ballot: 16.., 'st\.global\.[bu]64': ..2}, plan: {rationed: 1}, local_bytes: 0}
- workload: histogram
  gpu: {forms: [private bins], loads: {16: 2..}, ptx: {(atom|red)\.shared\S*64: 0}, local_bytes: 0}
- workload: sort
  gpu:
    forms: [private bins, look-back scan, radix partition, radix partition, radix partition, radix partition]
    block: 512
    items: 14
    ptx: {minnctapersm 2: 2..}
    local_bytes: 0
- workload: drawdown
  gpu: {forms: [look-back scan], bytes: 1073741828, stores: {16: 0}, grid: ..528, local_bytes: 0}
- workload: heat2d
  gpu: {loops: [trips], passes_per_trip: 8.., loads: {16: 16, 4: 0}, barriers: 2, index_bits: 32, local_bytes: 0}
- workload: heat3d
  gpu: {loops: [trips], passes_per_trip: 2.., barriers: 2..4, index_bits: 32, local_bytes: 0}
- workload: life
  # Sums of rows are shared between the cells above and below, so a cell takes fewer than its eight additions.
  gpu: {loops: [trips], passes_per_trip: 4.., ptx: {\badd\.s(16|32): ..900}, local_bytes: 0}
- workload: jacobi
  gpu: {loops: [trips], passes_per_trip: 8.., local_bytes: 0}
- workload: iterative_map
  gpu: {loops: [], kernels: 1, divisions: ..1, local_bytes: 0}
- workload: branching_map
  gpu: {loops: [], kernels: 1, divisions: 0, local_bytes: 0}
- workload: iterative_stencil
  gpu: {loops: [host], checks: 0, ir: {'^ interior:': 1..}, index_bits: 32, local_bytes: 0}
- workload: himeno
  gpu: {loops: [cooperative], forms: [tiles, one sweep], local_bytes: 0}
- workload: gray_scott
  gpu: {loops: [trips], passes_per_trip: 4.., barriers: 2..4, local_bytes: 0}
- workload: wave
  gpu: {loops: [trips], passes_per_trip: 4.., local_bytes: 0}
- workload: probes/row_update
  gpu: {loops: [cooperative], forms: [tiles, one sweep], bytes: 67108864}
- workload: probes/wave2d_sources
  gpu: {loops: [trips], passes_per_trip: 6.., plan: {zeroed: 0}}
- workload: apps/cg_csr
  set: {n: 1048576, nnz: 17800000}
  gpu: {forms: [rows, merge path, rows, rows, tiles]}
- workload: npbench/spmv
  # Rows of two elements need no balancing, so a loop for each beats `segments`.
  gpu: {kernels: 1}
- workload: npbench/vadv
  gpu: {forms: [lines, lines], local_bytes: ..16}
- workload: apps/lbm3d
  # A cell reads each direction once, and wraps without dividing.
  gpu: {graph: {\bloop\b: 0, neighbour: 19}, checks: 0, divisions: 0, local_bytes: 0}
- workload: apps/pic
  set: {n: 16777216}
  # No particle divides. A tile of the field's chain does, to find its place.
  gpu: {graph: {\bloop\b: 0}, divisions: ..4, local_bytes: ..16}
- workload: npbench/floyd_warshall
  gpu: {loops: [trips]}
- workload: npbench/cholesky
  # The substitution is written out, with no selects of its tuple left.
  gpu: {loops: [host], stretches: [block], copies: 0, kernels: 10, graph: {\bloop\b: 0}, local_bytes: ..16}
- workload: npbench/lu
  gpu: {loops: [host], stretches: [block], copies: 0, kernels: 11}
- workload: npbench/trisolv
  gpu: {loops: [host], stretches: [block], copies: 0, kernels: 8}
- workload: npbench/contour_integral
  gpu: {loops: [host, cooperative, trips, host, trips], copies: 0}
