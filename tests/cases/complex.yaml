- name: complex arithmetic
  spec: |
    inputs:
      z: {type: c128, data: [[1, 2], [-0.5, 0.25], [3, -4]]}
    steps:
      - {map: (z * z + 2i) / (z.conj - 3), into: a}
      - {map: '[z.abs, z.arg, z.abs2, z.real - z.imag]', into: b}
      - {map: exp(z) + log(z) * sqrt(z), into: c}
      - {reduce: z, op: product, into: d}
    outputs: [a, b, c, d]
  expect: {"a": [[-0.75, -2.25], [-0.08883248730964, -0.493654822335], [-5.5, 1.75]], "b": [[2.2360679775, 1.107148717794, 5.0, -1.0], [0.5590169943749, 2.677945044589, 0.3125, -0.75], [5.0, -0.9272952180016, 25.0, 7.0]], "c": [[-0.9779725489885, 4.512672512111], [-1.460897379344, 0.1868795699186], [-10.8372024746, 11.73675611463]], "d": [-6.0, 1.75]}
  tolerance: 1.0e-11

- name: large parts do not overflow
  spec: |
    inputs: {z: {type: c64, data: [[3.0e+30, 4.0e+30]]}}
    steps: [{map: '[z.abs / 1.0e30, (z / z.conj).real]', into: y}]
    outputs: [y]
  expect: {"y": [[5.0, -0.28]]}
  tolerance: 1.0e-05

- name: complex numbers have no order
  spec: |
    inputs:
      z: {type: c128, data: [[1, 2], [-0.5, 0.25], [3, -4]]}
    steps:
      - {reduce: z, op: max, into: y}
    outputs: [y]
  error: ["c128", "order"]

# --- Types

- name: a real number meeting a complex one takes the wider parts
  spec: |
    float: f32
    inputs:
      z: {type: c64, data: [1, 2]}
      w: {type: c128, data: [1, 2]}
    steps:
      - map: |
          [(z + f64(1)).is_a?(c128), (z * 0.1).is_a?(c64), (z + i64(1)).is_a?(c64), (z + w).is_a?(c128),
           (f16(1) + 2i).is_a?(c64), (f64(1) + 2i).is_a?(c128), (u8(1) * 1i).is_a?(c64), z.abs.is_a?(f32),
           complex(1, 2).is_a?(c64), complex(f64(1), 2).is_a?(c128), complex(f16(1), bf16(2)).is_a?(c64),
           z.is_a?(Complex), z.is_a?(Numeric), !z.is_a?(Float), !z.real.is_a?(Complex)]
        into: y
    outputs: [y]
  expect: {"y": [true, true, true, true, true, true, true, true, true, true, true, true, true, true, true]}

- name: an imaginary literal is weak
  spec: |
    float: f32
    steps:
      - {map: '[f64(1) * 0.1i, 0.1i, -2i, 1e-2i * 100, 1 - 1_000i]', into: y}
    outputs: [y]
  expect: {"y": [[0, 0.1], [0, 0.10000000149011612], [-0.0, -2], [0, 1], [1, -1000]]}

- name: a c128 param makes the default float f64
  spec: |
    params: {p: {type: c128, value: [1, 2]}}
    steps: [{map: 'complex(0.1, 0.2)', into: y}]
    outputs: [y]
  expect: {"y": [0.1, 0.2]}

- name: real numbers have parts too
  spec: |
    inputs: {x: {type: f64, data: [-2, 3]}}
    steps: [{map: '[x.real, x.imag, x.conj, x.abs2, x.arg, abs2(3), imag(3)]', into: y}]
    outputs: [y]
  expect: {"y": [[-2, 0, -2, 4, 3.141592653589793, 9, 0], [3, 0, 3, 9, 0, 9, 0]]}

- name: casts and types make numbers complex
  spec: |
    inputs: {w: {type: c128, data: [[0.1, 0.5]]}}
    steps:
      - {map: '[c64(w), c128(3), c64(true)]', into: a}
      - {map: '[1, 2i]', type: c128, into: b}
      - {reduce: i, shape: 4, index: i, type: c64, into: c}
    outputs: [a, b, c]
  expect: {"a": [[[0.10000000149011612, 0.5], [3, 0], [1, 0]]], "b": [[1, 0], [0, 2]], "c": [6, 0]}

- name: the sign of a zero picks the side of a branch cut
  spec: |
    inputs: {z: {type: c128, data: [[-4, 0.0], [-4, -0.0]]}}
    steps: [{map: '[sqrt(z), log(z).imag, z.arg, sqrt(1 - (5 + 0i))]', into: y}]
    outputs: [y]
  expect: {"y": [[[0, 2], 3.141592653589793, 3.141592653589793, [0, 2]], [[0, -2], -3.141592653589793, -3.141592653589793, [0, 2]]]}

- name: a complex number is one field of a tuple
  spec: |
    inputs: {z: {type: c64, data: [[1, 2], [3, 4]]}}
    steps:
      - map: |
          t = [z, 2, 1i] * z
          t[i] = 7
          a, b = [z, z.conj]
          [t, t.sum, t[1 - i], size(t), a * b, [z, z] == z, [z, 1] != [z, 1 + 0i]]
        index: i
        into: y
    outputs: [y]
  expect: {"y": [[[[7, 0], [2, 4], [-2, 1]], [7, 5], [2, 4], 3, [5, 0], true, false], [[[-7, 24], [7, 0], [-4, 3]], [-4, 27], [-7, 24], 3, [25, 0], true, false]]}

- name: a local becomes complex in a loop or a branch
  spec: |
    steps:
      - map: |
          z = 0
          turn = 1i
          for k in 0...i
            z = z + turn
            turn = turn * 1i
          end
          [z, i.even? ? i : 0.5i]
        shape: 4
        index: i
        into: y
    outputs: [y]
  expect: {"y": [[[0, 0], [0, 0]], [[0, 1], [0, 0.5]], [[-1, 1], [2, 0]], [[-1, 0], [0, 0.5]]]}

- name: escape times of complex points
  spec: |
    inputs: {c: {type: c64, data: [[0, 0], [1, 0], [0, 1], [-2, 0], [0.5, 0.5], [2, 2]]}}
    steps:
      - map: |
          z = 0i
          n = 0
          while n < 20 && z.abs2 <= 4
            z = z ** 2 + c
            n += 1
          end
          n
        into: y
    outputs: [y]
  expect: {"y": [20, 3, 20, 20, 5, 1]}

- name: complex numbers in records and unions
  spec: |
    types: {Mode: {number: i32, amplitude: c64}}
    functions: |
      class Mode
        def turned
          Mode.new(@number, @amplitude * 1i ** @number)
        end
      end
    inputs:
      m: {type: Mode, data: [{number: 1, amplitude: [1, 2]}, {number: 2, amplitude: 3}]}
      z: {type: c64 | nil, data: [[1, 2], null]}
    steps:
      - {map: m.turned, into: a}
      - {map: 'z.nil? ? nil : z * m.amplitude', into: b}
      - {reduce: z, where: '!z.nil?', into: c}
      - {map: 'i == 0 ? 1.5 : nil', shape: 2, index: i, type: c128 | nil, into: d}
    outputs: [a, b, c, d, m, z]
  expect: {"a": [{"class": "Mode", "number": 1, "amplitude": [-2, 1]}, {"class": "Mode", "number": 2, "amplitude": [-3, 0]}], "b": [[-3, 4], null], "c": [1, 2], "d": [[1.5, 0], null], "m": [{"class": "Mode", "number": 1, "amplitude": [1, 2]}, {"class": "Mode", "number": 2, "amplitude": [3, 0]}], "z": [[1, 2], null]}

- name: a nil in place of a complex number is a fault
  spec: |
    inputs: {z: {type: c64 | nil, data: [[1, 2], null]}}
    steps: [{map: z.abs, into: y}]
    outputs: [y]
  error: ["nil"]

- name: the shape tells real data from pairs
  spec: |
    inputs:
      a: {type: c64, shape: [2], data: [1, 2]}
      b: {type: c64, data: [1, 2]}
      c: {type: '[c64, i32]', data: [[[1, 2], 3]]}
      d: {type: c128, shape: [0], data: []}
    outputs: [a, b, c, d]
  expect: {"a": [[1, 0], [2, 0]], "b": [1, 2], "c": [[[1, 2], 3]], "d": []}

- name: complex params and constants
  spec: |
    params:
      weak: [1, 2]
      typed: {type: c64, value: 3}
      fixed: {type: c64, value: [0, 1], const: true}
      given: {type: c64}
      python: {type: c64, value: 0}
    constants: {both: weak * fixed, roots: [1, 1i, -1]}
    steps: [{map: '[weak, typed, fixed, given, python, both, roots[1] * typed]', into: y}]
    outputs: [y, weak, both]
  set: {given: '[0.5, -1e1]', python: (1e+1-2j)}
  expect: {"y": [[1, 2], [3, 0], [0, 1], [0.5, -10], [10, -2], [-2, 1], [0, 3]], "weak": [1, 2], "both": [-2, 1]}

- name: the words of complex numbers are not reserved
  spec: |
    types: {c128: {real: i32, imag: i32}}
    params: {arg: 2, c64: 3}
    functions: |
      def conj(x)
        x + 100
      end
    inputs: {complex: {type: c128, data: [{real: 1, imag: 2}]}}
    steps: [{map: 'abs2 = 5; [complex.imag, conj(arg), c64 * abs2, Math.conj(2i)]', into: real}]
    outputs: [real]
  expect: {"real": [[2, 102, 15, [0, -2]]]}

# --- Verbs

- name: folds of complex numbers
  spec: |
    functions: |
      def larger(a, b)
        a.abs2 < b.abs2 ? b : a
      end
    inputs: {z: {type: c64, data: [[[1, 2], [3, -1], [0, 1]], [[2, 0], [-1, 5], [1, 1]]]}}
    steps:
      - {reduce: z, into: sum}
      - {reduce: z, op: mean, axis: 0, into: mean}
      - {reduce: z, op: product, axis: 1, init: 1i, into: product}
      - {reduce: z, op: larger, into: largest}
      - {reduce: '[z, z.abs2]', op: [product, max], axis: 1, into: mixed}
      - {reduce: z, op: mean, where: z.real > 1, into: some}
      - {reduce: 'z[:, :0]', op: product, into: none}
    outputs: [sum, mean, product, largest, mixed, some, none]
  expect: {"sum": [6, 8], "mean": [[1.5, 1], [1, 2], [0.5, 1]], "product": [[-5, -5], [-8, -12]], "largest": [-1, 5], "mixed": [[[-5, 5], 10], [[-12, 8], 26]], "some": [2.5, -0.5], "none": [1, 0]}

- name: scans and segments of complex numbers
  spec: |
    functions: |
      def decay(state, x)
        state * 1i + x
      end
    inputs:
      z: {type: c128, data: [[1, 2], [3, -1], [0, 1], [2, 2]]}
      starts: {data: [0, 1, 1, 4]}
    steps:
      - {scan: z, into: sums}
      - {scan: z, op: product, exclusive: true, into: products}
      - {scan: z, reverse: true, into: back}
      - {scan: z, op: decay, sequential: true, init: 0, into: states}
      - {reduce: z, op: product, segments: starts, into: pieces}
    outputs: [sums, products, back, states, pieces]
  expect: {"sums": [[1, 2], [4, 1], [4, 2], [6, 4]], "products": [[1, 0], [1, 2], [5, 5], [-5, 5]], "back": [[6, 4], [5, 2], [2, 3], [2, 2]], "states": [[1, 2], [1, 0], [0, 2], [0, 2]], "pieces": [[1, 2], [1, 0], [-4, 8]]}

- name: scatters of complex numbers
  spec: |
    inputs:
      z: {type: c128, data: [[1, 2], [3, -1], [0, 1]]}
      small: {type: c64, data: [[1, 1], [2, 2], [3, 3]]}
      at: {data: [2, 0, 2]}
    steps:
      - {scatter: z, at: at, bins: 3, into: sums}
      - {scatter: z, at: at, bins: 3, op: product, into: products}
      - {scatter: z, at: at, bins: 3, op: mean, where: at < 3, into: means}
      - {scatter: z, at: at, onto: z, into: added}
      - {scatter: at, at: at, onto: small, into: reals}
      - {scatter: z, at: at, onto: small, op: product, into: scaled}
      - {scatter: z, at: at, where: at == 0, bins: 2, op: set, init: 1i, into: placed}
    outputs: [sums, products, means, added, reals, scaled, placed]
  expect: {"sums": [[3, -1], [0, 0], [1, 3]], "products": [[3, -1], [1, 0], [-2, 1]], "means": [[3, -1], ["nan", "nan"], [0.5, 1.5]], "added": [[4, 1], [3, -1], [1, 4]], "reals": [[1, 1], [2, 2], [7, 3]], "scaled": [[4, 2], [2, 2], [-9, -3]], "placed": [[3, -1], [0, 1]]}

- name: complex numbers are selected, sorted by a key, zipped, reshaped and joined
  spec: |
    inputs:
      z: {type: c64, data: [[3, 4], [1, 0], [0, -2], [1, 1]]}
      x: {type: f64, data: [9]}
    steps:
      - {select: z, where: z.imag > 0, into: upper}
      - {sort: z, by: z.abs, into: sorted}
      - {sort: z, by: z.real - z.imag, descending: true, first: 1, into: first}
      - {zip: [z, sorted], into: zipped}
      - {reshape: z, shape: [2, 2], into: square}
      - {concat: ['z[::-2]', x], into: joined}
      - {map: 'z[3 - i] - square[1, 0]', shape: 2, index: i, into: gathered}
    outputs: [upper, sorted, first, zipped, square, joined, gathered]
  expect: {"upper": [[3, 4], [1, 1]], "sorted": [[1, 0], [1, 1], [0, -2], [3, 4]], "first": [[0, -2]], "zipped": [[[3, 4], [1, 0]], [[1, 0], [1, 1]], [[0, -2], [0, -2]], [[1, 1], [3, 4]]], "square": [[[3, 4], [1, 0]], [[0, -2], [1, 1]]], "joined": [[1, 1], [1, 0], [9, 0]], "gathered": [[1, 3], [0, 0]]}

- name: updates of a complex array
  spec: |
    inputs: {z: {type: c64, data: [[[1, 2], [3, 4]], [[5, 6], [7, 8]]]}}
    steps:
      - {map: z, into: old}
      - {map: ['z[1, :]', 'z[0, :]'], into: ['z[0, :]', 'z[1, :]']}
      - {map: 9, into: 'z[0, 0]'}
      - {reduce: old, axis: 0, into: 'z[:, 1]'}
    outputs: [z, old]
  expect: {"z": [[[9, 0], [6, 8]], [[1, 2], [10, 12]]], "old": [[[1, 2], [3, 4]], [[5, 6], [7, 8]]]}

- name: stencils over complex numbers
  spec: |
    inputs: {z: {type: c64, data: [[1, 2], [3, 4], [5, 7]]}}
    steps:
      - {stencil: 'z[1] - z[-1]', over: z, border: {pad: 1i}, into: padded}
      - {stencil: 'z[1] + z', over: z, border: {pad: 0}, into: zeroed}
      - repeat: 3
        steps: [{stencil: 'z[1] * 1i', over: z, border: wrap, into: z}]
    outputs: [padded, zeroed, z]
  expect: {"padded": [[3, 3], [4, 5], [-3, -3]], "zeroed": [[4, 6], [8, 11], [5, 7]], "z": [[2, -1], [4, -3], [7, -5]]}

- name: loops and branches carry complex arrays
  spec: |
    inputs:
      z: {type: c128, data: [[1, 0], [0, 2]]}
      turn: {type: c128, data: [0, 1]}
    steps:
      - {map: z.real, type: c128, into: grown}
      - repeat: 10
        until: total.imag < 0
        collect: {totals: total}
        steps:
          - {map: z * turn, into: z}
          - {reduce: z, into: total}
          - {map: grown + z, into: grown}
      - if: turn != 1i
        steps: [{map: 0 * z, into: z}]
    outputs: [z, totals, grown]
  expect: {"z": [[-1, 0], [-0.0, -2]], "totals": [[-2, 1], [-1, -2]], "grown": [[0, 1], [-2, -2]]}

- name: complex arguments and kept results
  spec: |
    procedures:
      scaled:
        takes: [a, by]
        steps: [{map: a * by, into: a}]
        gives: a
    inputs: {z: {type: c64, data: [[1, 2], [3, 4]]}}
    steps:
      - {call: 'scaled(z[::-1], 2i)', into: a, keep: true}
      - {call: 'scaled(a, z[0] / z[0])', into: b}
    outputs: [a, b]
  expect: {"a": [[-8, 6], [-4, 2]], "b": [[-8, 6], [-4, 2]]}

- name: a complex map is one kernel from input to output
  spec: |
    inputs: {z: {type: c64, data: [[1, 2], [3, 4]]}}
    steps:
      - {map: z * z, into: a}
      - {map: a - z.conj, into: y}
    outputs: [y]
  expect: {"y": [[-4, 6], [-10, 28]]}
  kernels: 1

- name: a complex sum is one kernel from input to output
  spec: |
    inputs: {z: {type: c64, data: [[1, 2], [3, 4]]}}
    steps:
      - {map: z * z, into: a}
      - {reduce: a - z.conj, into: y}
    outputs: [y]
  expect: {"y": [-14, 34]}
  kernels: 1

# --- Errors

- name: no comparison of complex numbers
  spec: |
    steps: [{map: 1 < 2i, into: y}]
    outputs: [y]
  error: ["'<'", "c64", "order"]

- name: no min of complex numbers
  spec: |
    steps: [{map: '[1, c128(2)].min', into: y}]
    outputs: [y]
  error: ["'min'", "c128", "order"]

- name: no clamp of a complex number
  spec: |
    steps: [{map: 'clamp(2i, 0, 1)', into: y}]
    outputs: [y]
  error: ["'clamp'", "c64", "order"]

- name: no sorted tuple of complex numbers
  spec: |
    steps: [{map: '[2i, 1].sort', into: y}]
    outputs: [y]
  error: ["'sort'", "c64", "order"]

- name: no sort by a complex key
  spec: |
    steps: [{sort: i * 1i, shape: 3, index: i, into: y}]
    outputs: [y]
  error: ["'by'", "c64", "order"]

- name: no argmin of complex numbers
  spec: |
    steps: [{reduce: i * 1i, shape: 3, index: i, op: argmin, into: y}]
    outputs: [y]
  error: ["'argmin'", "c64", "order"]

- name: no running maximum in a complex type
  spec: |
    steps: [{scan: i, shape: 3, index: i, op: max, type: c128, into: y}]
    outputs: [y]
  error: ["'max'", "c128", "order"]

- name: no bitwise fold of complex numbers
  spec: |
    steps: [{reduce: i * 1i, shape: 3, index: i, op: bit_or, into: y}]
    outputs: [y]
  error: ["'bit_or'", "c64"]

- name: a cast to a real type suggests real
  spec: |
    steps: [{map: f32(2i), into: y}]
    outputs: [y]
  error: ["c64", "f32", "'real'"]

- name: a real type for a complex fold suggests real
  spec: |
    steps: [{reduce: i * 1i, shape: 3, index: i, type: f64, into: y}]
    outputs: [y]
  error: ["c128", "f64", "'real'"]

- name: a real array takes no complex part
  spec: |
    inputs: {x: {type: f32, data: [1, 2]}}
    steps: [{map: 2i, into: 'x[0]'}]
    outputs: [x]
  error: ["c64", "f32", "'real'"]

- name: a real array takes no complex pad
  spec: |
    inputs: {x: {type: i32, data: [1, 2]}}
    steps: [{stencil: 'x[1]', over: x, border: {pad: 1i}, into: y}]
    outputs: [y]
  error: ["c64", "i32", "'real'"]

- name: a function of real numbers refuses a complex one
  spec: |
    steps: [{map: floor(2i), into: y}]
    outputs: [y]
  error: ["'floor'", "c64"]

- name: no remainder of a complex number
  spec: |
    steps: [{map: 2i % 2, into: y}]
    outputs: [y]
  error: ["'%'", "c64"]

- name: the parts of a complex number are real
  spec: |
    steps: [{map: 'complex(1, 2i)', into: y}]
    outputs: [y]
  error: ["parts", "real"]

- name: a complex number has no subscripts
  spec: |
    steps: [{map: 'z = c64(1); z[0]', into: y}]
    outputs: [y]
  error: ["c64", "not a tuple"]

- name: a complex number is no subscript
  spec: |
    inputs: {x: {data: [1, 2]}}
    steps: [{map: 'x[1i]', into: y}]
    outputs: [y]
  error: ["integer", "complex"]

- name: complex data has two parts
  spec: |
    inputs: {z: {type: c64, data: [[1, 2, 3]]}}
    outputs: [z]
  error: ["'z'", "[re, im]"]

- name: a real param takes no complex value
  spec: |
    params: {p: 1.5}
    outputs: [p]
  set: {p: 1+2i}
  error: ["'p'", "complex"]

- name: a part of a param has to fit
  spec: |
    params: {p: {type: c64, value: [1, 1.0e+60]}}
    outputs: [p]
  error: ["'p'", "c64", "does not fit"]
