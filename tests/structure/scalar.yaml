# What becomes of a block. See tests/tool/test_structure.py.
- name: a subscript that ranges show to be inside has no check
  spec:
    inputs: {x: {type: f32, shape: [n, m]}, table: {type: f32, shape: [256]}, key: {type: u8, shape: [n, m]}}
    steps: [{map: "x[i, j] + table[key] + table[j % 256]", index: [i, j], into: y}]
    outputs: [y]
  set: &large {n: 2000, m: 3000}
  gpu: {checks: 0, can_fault: false}
- name: one that they do not keeps its check
  spec:
    inputs: {table: {type: f32, shape: [m]}, key: {type: i32, shape: [n]}}
    steps: [{map: "table[key]", into: y}]
    outputs: [y]
  set: *large
  gpu: {checks: 1, can_fault: true}
- name: a check that is the same everywhere is made by the host
  spec:
    params: {k: 3}
    inputs: {table: {type: f32, shape: [m]}, x: {type: f32, shape: [n]}}
    steps: [{map: "x * table[k]", into: y}]
    outputs: [y]
  set: *large
  gpu: {checks: 1, can_fault: false}
- name: what is the same everywhere is computed by the host
  spec:
    params: {a: 2.0, b: 3.0}
    inputs: {x: {type: f32, shape: [n]}}
    steps: [{map: x * exp(a / b), into: y}]
    outputs: [y]
  set: {n: 1000000}
  gpu: {ptx: {\b(ex2|div|rcp)\.: 0}}
- name: indices come without a division, and in 32 bits
  spec:
    params: {n: 2000, m: 3000}
    steps: [{map: f32(i) + f32(j), shape: [n, m], index: [i, j], into: y}]
    outputs: [y]
  gpu: {divisions: 0, index_bits: 32}
- name: a domain of 2^31 positions or more takes the general version
  spec:
    params: {n: 65536, m: 65536}
    steps: [{map: u8(i + j), shape: [n, m], index: [i, j], into: y}]
    outputs: [y]
  gpu: {index_bits: 64}
- name: dividing by a param is multiplying
  spec:
    params: {k: 7, n: 1000000}
    steps: [{map: i / k + i % k, shape: n, index: i, type: i32, into: y}]
    outputs: [y]
  gpu: {divisions: 0}
- name: also for integers of any sign and width
  spec:
    params: {k: 7, big: {type: u64, value: 7}}
    inputs: {a: {type: i64, shape: [n]}, b: {type: i32, shape: [n]}, c: {type: u64, shape: [n]}}
    steps: [{map: "[a / k, a % k, a.remainder(k), b / k, b % size(a), c / big, c % big]", into: y}]
    outputs: [y]
  set: {n: 1000000}
  gpu: {divisions: 0}
  cpu: {llvm: {'\b[su](div|rem)\b': 0}}
- name: a remainder that is a subscript is found in 32 bits, its divisor being taken for a size
  spec:
    params: {m: 100}
    inputs: {table: {type: f32, shape: [256]}, key: {type: i64, shape: [1048576]}}
    steps: [{map: "table[key % m]", into: y}]
    outputs: [y]
  gpu: {divisions: 0, ptx: {'(mul|mad)\.lo\.[su]64': 0}}
- name: a stencil wraps without a branch or a division
  spec:
    inputs: {x: {type: f32, shape: [n, m]}}
    steps: [{stencil: "x[-1, 2] + x[3, -1]", over: x, border: [wrap, reflect], into: y}]
    outputs: [y]
  set: *large
  gpu: {ir: {scope: 0}}
- name: the remainder of a float by a param is a multiply-add, unless the quotient is huge
  spec:
    params: {period: 7.5}
    inputs: {x: {type: f32, shape: [1048576]}}
    steps: [{map: x % period, into: y}]
    outputs: [y]
  gpu: {emitted: {llvm\.floor: 1.., llvm\.fma: 1..}}
- name: equal values are computed once
  spec:
    inputs: &vector {x: {type: f32, shape: [1048576]}}
    steps: [{map: sin(x) + 1, into: a}, {map: sin(x) * a, into: y}]
    outputs: [y]
  gpu: {ir: {= sin\.: 1, = load: 1}}
- name: a constant param is folded
  spec:
    params: {mode: {value: 0, const: true}}
    inputs: *vector
    steps: [{map: "mode == 1 ? sin(x) : x + 1", into: y}]
    outputs: [y]
  gpu: {ir: {sin: 0}}
- name: a multiply and an add fuse
  spec: &multiply_add {inputs: *vector, steps: [{map: x * x + 1, into: y}], outputs: [y]}
  gpu: {ptx: {fma\.rn: 5, (mul|add)\S*\.f32: 0}}
- name: but not under strict math
  spec: *multiply_add
  flags: [--math, strict]
  gpu: {ptx: {fma\.rn: 0}}
- name: a loop over neighbours is written out
  spec:
    inputs: *vector
    steps:
      - stencil: "sum = 0.0; for k in -2..2 do sum += x[k] end; sum"
        over: x
        offsets: {distance: 2}
        border: clamp
        into: y
    outputs: [y]
  gpu: {checks: 0, ir: {\bloop\b: 0}}
- name: it needs no offsets
  spec:
    inputs: &grid {x: {type: f32, shape: [4096, 4096]}}
    steps:
      - {stencil: "s = 0.0; for i in -7..7 do for j in -7..7 do s += x[i, j] end end; s", over: x, border: keep, into: y}
    outputs: [y]
  gpu: {checks: 0, graph: {\bloop\b: 0, neighbour: 225}}
- name: of a very large neighbourhood only a row is written out, and still nothing is checked
  spec:
    inputs: *grid
    steps:
      - {stencil: "s = 0.0; for i in -16...16 do for j in -16...16 do s += x[i, j] end end; s", over: x, border: keep, into: y}
    outputs: [y]
  gpu: {checks: 0, graph: {\bloop\b: 1, neighbour: 32}}
- name: of a neighbouring tuple, each pass reads only the field that it picks
  spec:
    inputs: {f: {type: [f32, f32, f32], shape: [1048576]}}
    steps: [{stencil: "s = f; for k in 0...3 do s[k] = f[[1, -1, 2][k]][k] end; s", over: f, border: wrap, into: y}]
    outputs: [y]
  gpu: {graph: {\bloop\b: 0, select: 0, neighbour: 3}}
- name: a loop that walks a tuple leaves no choice among its fields
  spec:
    inputs: *vector
    steps:
      - map: |
          t = Array.new(64, x)
          n = 0
          for i in 0...8
            for j in 0..i
              t[8 * i + j] = t[n] * x + 1
              n += 1
            end
          end
          t.sum
        into: y
    outputs: [y]
  gpu: {graph: {\bloop\b: 0, select: 0, check: 0}}
- name: a short loop is written out, and the host makes its checks
  spec:
    inputs: {x: {type: f32, shape: [n]}, w: {type: f32, shape: [m]}}
    steps: [{map: "s = 0.0; for k in 0...6 do s = s * x + w[k] end; s", into: y}]
    outputs: [y]
  set: *large
  gpu: {can_fault: false, graph: {\bloop\b: 0}}
- name: a long loop that would gain nothing stays one, around a short one that does
  spec:
    inputs: *vector
    steps: [{map: "t = [x, x, x]; for i in 0...500 do for k in 0...3 do t[k] += t[2 - k] end end; t.sum", into: y}]
    outputs: [y]
  gpu: {graph: {\bloop\b: 1, select: 0}}
- name: so does one that is too large, and with it those that needed its counter
  spec:
    inputs: *vector
    steps:
      - map: "t = Array.new(1024, x); for i in 0...32 do for j in 0...32 do t[32 * i + j] += sin(x * i) end end; t.sum"
        into: y
    outputs: [y]
  gpu: {graph: {\bloop\b: 2}}
- name: only the fields of a record that are used are loaded
  spec:
    types: {Body: {a: f32, b: f32, c: f32, d: f32}}
    inputs: {p: {type: Body, shape: [1048576]}}
    steps: [{map: p.a + p.c, into: y}]
    outputs: [y]
  gpu: {loads: {16: 2, 4: 2}}
