# Segments, scans in reverse and in sequence, and the first few of a sort. See tests/tool/test_structure.py.
- name: segments take one launch, with the maps that make their operands and their starts
  spec:
    inputs: &sparse {x: {type: f32, shape: [16777216]}, starts: {type: i32, shape: [100001]}}
    steps: [{map: x * x, into: squares}, {reduce: squares, segments: starts - 1, into: y}]
    outputs: [y]
  gpu: {forms: [merge path], grid: 132..2112, local_bytes: 0}
  cpu: {forms: [merge path], vector_instructions: 1..}
- name: folds of the same segments share a kernel
  spec:
    inputs: *sparse
    steps: [{reduce: x, segments: starts, into: sums}, {reduce: x, op: argmax, segments: starts, into: tops}]
    outputs: [sums, tops]
  gpu: {forms: [merge path]}
- name: a view of starts is not copied
  spec: {inputs: *sparse, steps: [{reduce: x, segments: "starts[1::2]", into: y}], outputs: [y]}
  gpu: {forms: [merge path]}
- name: a sparse product that is fed back keeps its size, and so stays on the device
  spec:
    inputs: {v: {type: f32, shape: [n]}, starts: {type: i32, shape: [n + 1]}, col: {type: i32, shape: [4096]}}
    params: {n: 1024}
    steps: [{repeat: 10, steps: [{reduce: "v[col]", segments: starts, into: v}]}]
    outputs: [v]
  gpu: {loops: [cooperative], forms: [merge path]}
- name: a scan in reverse keeps its vectors, whatever its length
  spec:
    inputs: {x: {type: i32, shape: [16777215]}}
    steps: [{scan: x, type: i32, reverse: true, into: y}, {map: y - x, into: z}]
    outputs: [z]
  gpu: {forms: [look-back scan], loads: {16: 4..}, stores: {16: 4..}}
- name: sequential rows are turned around on the chip, and stepped in vectors on a CPU
  spec:
    inputs: {x: {type: f32, shape: [65536, 256]}}
    functions: &smooth "def smooth(s, v)\n 0.9 * s + v\nend"
    steps: [{scan: x, op: smooth, sequential: true, init: 0.0, into: y}, {map: y - x, into: z}]
    outputs: [z]
  gpu: {forms: [lines], items: 16, shuffles: 0, divisions: 0, local_bytes: 0}
  cpu: {forms: [lines], llvm: {'call <\d+ x float> @llvm\.fma|fmul <\d+ x float>': 1..}}
- name: many sequential columns have a thread each
  spec:
    inputs: {x: {type: f32, shape: [256, 65536]}}
    functions: *smooth
    steps: &down [{scan: x, op: smooth, sequential: true, axis: 0, init: 0.0, into: y}]
    outputs: [y]
  gpu: {forms: [column scan], items: 8.., barriers: 0}
  cpu: {forms: [column scan]}
- name: few sequential columns have other threads to load for them
  spec: {inputs: {x: {type: f32, shape: [65536, 256]}}, functions: *smooth, steps: *down, outputs: [y]}
  gpu: {forms: [lines], grid: 32}
- name: wide folds along many rows take a thread a row
  spec:
    inputs: {x: {type: "[f64, f64]", shape: [65536, 160]}}
    functions: &compose "def compose(f, g)\n [f[0] * g[0], f[1] * g[0] + g[1]]\nend"
    steps: &composed [{scan: x, op: compose, into: y}]
    outputs: [y]
  gpu: {forms: [lines], local_bytes: 0}
- name: one long row of wide folds is cut into lines
  spec: {inputs: {x: {type: "[f64, f64]", shape: [16777216]}}, functions: *compose, steps: *composed, outputs: [y]}
  gpu: {forms: [lines], grid: 132..}
- name: a few of the first take one read, and nothing as large as the rows is stored
  spec:
    inputs: &rows {x: {type: f32, shape: [256, 65536]}}
    steps: [{map: exp(x) * sin(x), into: score}, {sort: [score, j], index: [i, j], by: score, first: 16, into: y}]
    outputs: [y]
  gpu: {forms: [shortlist], bytes: ..70000000, barriers: 0, loads: {16: 1..}}
  cpu: {forms: [shortlist], bytes: ..70000000}
- name: many of the first are selected, and only those are sorted
  spec: {inputs: *rows, steps: [{sort: x, first: 4096, into: y}], outputs: [y]}
  gpu: {bytes: ..85000000}
  cpu: {bytes: ..85000000}
- name: many short rows keep their few in a thread's registers
  spec:
    inputs: {x: {type: f32, shape: [65536, 64]}}
    steps: [{sort: [x, j], index: [i, j], by: x, descending: true, first: 6, into: y}]
    outputs: [y]
  gpu: {forms: [shortlists in registers], ptx: {\.shared: 0}, loads: {16: 2..}, local_bytes: 0}
- name: a tile is summed in f32 if that is allowed
  spec: {inputs: *rows, steps: [{reduce: x, axis: 1, into: y}], outputs: [y]}
  flags: [--accumulate, f32]
  gpu: {ptx: {'^\s*add\S*\.f32': 15.., cvt\.f64\.f32: ..2}}
- name: narrow elements are folded sixteen bytes at a time, whatever the result's type
  spec:
    inputs: {x: {type: u8, shape: [4096, 65536]}}
    steps: [{reduce: x, axis: 0, into: sums}]
    outputs: [sums]
  gpu: {forms: [columns], loads: {16: 4.., 4: 0, 2: 0}, local_bytes: 0}
- name: lanes lie along the axis that is contiguous, whatever the spelling
  spec:
    inputs: {x: {type: f32, shape: [4096, 8192]}}
    steps:
      - {map: "x[k, i] ** 2", shape: [8192, 4096], index: [i, k], into: squares}
      - {reduce: squares, axis: 1, into: down}
      - {reduce: "x[i, k]", op: argmax, shape: [8192, 4000], index: [k, i], axis: 0, into: along}
    outputs: [down, along]
  gpu: {forms: [columns, rows], loads: {16: 8..}}
  cpu: {forms: [columns, rows]}
- name: long rows that read the same vectors take a lane each
  spec:
    inputs: {x: {type: f32, shape: [65536]}, at: {type: f32, shape: [1024]}}
    steps: [{reduce: "abs(at[:, nil] - x)", axis: 1, into: y}]
    outputs: [y]
  gpu: {forms: [columns]}
- name: a matrix that is folded both ways is read once
  spec:
    inputs: &matrix {a: {type: f64, shape: [4096, 16384]}}
    steps: &both_ways [{reduce: a, axis: 0, into: columns}, {reduce: a, axis: 1, op: max, into: rows}]
    outputs: [columns, rows]
  gpu: {forms: [rows and columns], local_bytes: 0}
  cpu: {forms: [rows and columns]}
- name: the totals of columns lie in scratch where shared memory is small
  spec: {inputs: *matrix, steps: *both_ways, outputs: [columns, rows]}
  flags: [--arch, sm_86]
  gpu: {forms: [rows and far columns]}
- name: a kept axis that is contiguous takes the lanes, and the results are put in order afterwards
  spec:
    inputs: {x: {type: f32, shape: [256, 256, 512]}}
    steps: [{reduce: "x[k, j, i]", shape: [512, 256, 256], index: [i, j, k], axis: 2, into: y}]
    outputs: [y]
  gpu: {forms: [columns, tiles], loads: {16: 4..}}
