# Which steps share a kernel, and what is stored. See tests/tool/test_structure.py.
- name: a chain of maps is one kernel, and stores only its result
  spec:
    inputs: &vector {x: {type: f32, shape: [1048576]}}
    steps: [{map: x + 1, into: a}, {map: a * a, into: b}, {map: b - a, into: y}]
    outputs: [y]
  gpu: {kernels: 1, bytes: 8388608}
  cpu: {kernels: 1, bytes: 8388608}
- name: without fusion each step is a kernel, and takes over the memory that it reads last
  spec: {inputs: *vector, steps: [{map: x + 1, into: a}, {map: a * a, into: b}, {map: b - 1, into: y}], outputs: [y]}
  flags: [--no-fuse]
  gpu: {kernels: 3, in_place: 2, bytes: 8388608}
- name: a buffer is released after its last use
  spec:
    inputs: *vector
    steps:
      - {stencil: "x[-1] + x[1]", over: x, border: clamp, into: a}
      - {stencil: "a[-1] + a[1]", over: a, border: clamp, into: b}
      - {stencil: "b[-1] + b[1]", over: b, border: clamp, into: c}
      - {stencil: "c[-1] + c[1]", over: c, border: clamp, into: y}
    outputs: [y]
  flags: [--passes-per-trip, "1"]
  gpu: {kernels: 4, bytes: 12582912}
- name: a step that nothing needs is not run
  spec: {inputs: *vector, steps: [{sort: x, into: unused}, {map: x + 1, into: y}], outputs: [y]}
  gpu: {kernels: 1}
- name: a field that nothing needs is neither computed nor stored
  spec:
    inputs: *vector
    steps: [{map: "[x + 1, cos(x)]", into: pair}, {map: "a, b = pair; a", into: y}]
    outputs: [y]
  gpu: {kernels: 1, bytes: 8388608, ir: {cos: 0}}
- name: zip and reshape are views
  spec:
    inputs: *vector
    steps: [{reshape: x, shape: [1024, 1024], into: a}, {zip: [a, a], into: z}, {map: "p, q = z; p * q", into: y}]
    outputs: [y]
  gpu: {kernels: 1, bytes: 8388608}
- name: a map fuses into the reduce that it feeds
  spec: {inputs: *vector, steps: [{map: x * x, into: a}, {reduce: a, into: y}], outputs: [y]}
  gpu: {forms: [rows], bytes: 4194308}
- name: a map fuses into a scan
  spec: {inputs: *vector, steps: [{map: x * x, into: a}, {scan: a, into: y}], outputs: [y]}
  gpu: {forms: [look-back scan], bytes: 8388608}
- name: a map fuses into a select
  spec: {inputs: *vector, steps: [{map: x * x, into: a}, {select: a, where: a > 1, into: y}], outputs: [y]}
  gpu: {forms: [look-back scan]}
- name: a map fuses into a scatter
  spec:
    inputs: *vector
    steps: [{map: i32(x) & 63, into: a}, {scatter: 1, at: a, bins: 64, into: y}]
    outputs: [y]
  gpu: {forms: [private bins], bytes: ..4196000}
- name: reduces over the same axes share a kernel, and their loads
  spec:
    inputs: &table {x: {type: f32, shape: [1024, 1024]}}
    steps: [{reduce: x, axis: 1, into: total}, {reduce: x, op: max, axis: 1, into: top}]
    outputs: [total, top]
  gpu: {forms: [rows], ir: {= load: 1}}
- name: a scan and its reduce along the same axis are one kernel
  spec: {inputs: *table, steps: [{scan: x, into: a}, {reduce: a, op: max, axis: 1, into: y}], outputs: [y]}
  gpu: {forms: [look-back scan], bytes: 4198400}
- name: rows that are used again stay on the chip
  spec:
    inputs: *table
    steps: [{reduce: x, op: mean, axis: 1, keepdims: true, into: m}, {map: x - m, into: y}]
    outputs: [y]
  gpu: {forms: [resident rows]}
  cpu: {forms: [resident rows]}
- name: rows too long for that are read twice
  spec:
    inputs: {x: {type: f32, shape: [64, 16385]}}
    steps: [{reduce: x, op: mean, axis: 1, keepdims: true, into: m}, {map: x - m, into: y}]
    outputs: [y]
  gpu: {forms: [rows, tiles]}
- name: a cheap map is computed again where it is gathered
  spec:
    inputs: *vector
    steps: [{map: x + 1, into: a}, {map: "a[i * 7 % 1048576] + a[i / 2]", shape: 1048576, index: i, into: y}]
    outputs: [y]
  gpu: {kernels: 1}
- name: a costly map is stored before it is gathered
  spec:
    inputs: *vector
    steps: [{map: sin(x), into: a}, {map: "a[i * 7 % 1048576] + a[i / 2]", shape: 1048576, index: i, into: y}]
    outputs: [y]
  gpu: {kernels: 2}
- name: a costly map that is only transposed is not stored
  spec:
    inputs: *table
    steps: [{map: sin(x), into: a}, {map: "a[j, i]", shape: [1024, 1024], index: [i, j], into: y}]
    outputs: [y]
  gpu: {kernels: 1}
- name: a map that feeds a stencil is computed for each neighbour if that is cheaper than storing it
  spec:
    inputs: *vector
    steps: [{map: exp(x), into: a}, {stencil: "a[-1] + a[1]", over: a, border: clamp, into: y}]
    outputs: [y]
  gpu: {kernels: 1}
- name: a costly map that two kernels read is computed once
  spec:
    inputs: *table
    steps: [{map: sin(x), into: a}, {reduce: a, axis: 0, into: down}, {reduce: a, axis: 1, into: across}]
    outputs: [down, across]
  gpu: {ir: {= sin\.: 1}}
- name: all pairs of smaller arrays are never stored
  spec:
    inputs: {x: {type: f32, shape: [32768]}}
    steps:
      - {map: "sin(x[i] * x[j])", shape: [32768, 32768], index: [i, j], into: a}
      - {reduce: a, axis: 0, into: down}
      - {reduce: a, axis: 1, into: across}
    outputs: [down, across]
  gpu: {kernels: 2, bytes: 393216}
- name: a large select gets no room until its count is known
  spec: {inputs: {x: {type: f32, shape: [67108864]}}, steps: [{select: x, where: x > 0.9, into: y}], outputs: [y]}
  gpu: {plan: {rationed: 1}, bytes: 268435464}
- name: a guarded check that passes leaves nothing behind
  spec:
    params: {k: 1}
    inputs: {a: {type: f32, shape: [n]}, b: {type: f32, shape: [m]}}
    steps: [{map: a, into: y}, {if: k > 0, steps: [{map: a + b, into: y}]}]
    outputs: [y]
  set: {n: 100, m: 100}
  gpu: {graph: {with verdict: 1}, plan: {^premise: 1.., '^  compute': 0}}
- name: short rows are sorted by counting
  spec: {inputs: {x: {type: f32, shape: [4096, 64]}}, steps: [{sort: x, into: y}], outputs: [y]}
  gpu: {forms: [tiles]}
  cpu: {forms: [tiles]}
- name: rows in between are merged
  spec: {inputs: {x: {type: f32, shape: [4096, 128]}}, steps: [{sort: x, into: y}], outputs: [y]}
  gpu: {forms: [tiles, tiles, tiles, tiles]}
- name: a key of few bits takes few passes
  spec:
    inputs: {x: {type: i32, shape: [1048576]}}
    steps: [{sort: x, by: x & 4095, into: y}]
    outputs: [y]
  gpu: {forms: [private bins, look-back scan, radix partition, radix partition]}
  cpu: {forms: [private bins, look-back scan, radix partition, radix partition]}
- name: a histogram for each picture of a batch is private
  spec:
    inputs: {x: {type: u8, shape: [n, h, w]}}
    steps: [{scatter: 1, at: '[i, x]', index: [i, r, c], bins: [n, 256], where: x > 0, into: counts}]
    outputs: [counts]
  set: {n: 1000, h: 200, w: 300}
  gpu: {forms: [private bins by rows]}
- name: so are the digits of many long rows
  spec: {inputs: {x: {type: f32, shape: [4099, 8191]}}, steps: [{sort: x, into: y}], outputs: [y]}
  gpu: {forms: [private bins by rows, look-back scan, radix partition, radix partition, radix partition, radix partition]}
- name: the only pass over integers alone ranks no whole tile by ballots
  spec: {inputs: {x: {type: u8, shape: [16777216]}}, steps: [{sort: x, into: y}], outputs: [y]}
  gpu: {ptx: {vote\.sync\.ballot: ..16}}
- name: a min of doubles is two comparisons, and one with a constant is one
  spec:
    inputs: {x: {type: f64, shape: [n]}, y: {type: f64, shape: [n]}}
    steps: [{map: 'max(min(x, y), 0)', into: z}]
    outputs: [z]
  gpu: {ptx: {(min|max)\.f64: 0, setp\.nan: 0, setp\.equ\.f64: 1..}}
