- name: a 64-bit integer rounds to bf16 once
  spec: |
    inputs:
      x: {type: i64, data: [4629700416936869889]}
    steps:
      - {map: i64(bf16(x)) >> 55, into: y}
    outputs: [y]
  expect: {"y": [129]}

- name: a running sum keeps negative zero
  spec: |
    inputs: {x: {type: f32, data: [-0.0, -0.0, 2.0]}}
    steps:
      - {scan: x, into: s}
      - {map: 'copysign(1.0, s)', into: sign}
    outputs: [sign]
  expect:
    sign: [-1.0, -1.0, 1.0]

- name: div of floats agrees with their remainder
  spec: |
    inputs: {x: {type: f64, data: [1, 6, 7]}}
    steps: [{map: '[x.div(0.1), x % 0.1]', into: [q, r]}]
    outputs: [q, r]
  expect:
    q: [9.0, 59.0, 69.0]
    r: [0.09999999999999995, 0.09999999999999967, 0.09999999999999962]

- name: the root of a difference of equal squares is 0, not NaN
  spec: |
    inputs:
      x: {type: f32, data: [0.1, 0.3, 1.7]}
      w: {type: f32, data: [0.1, 0.3, 1.7]}
    steps: [{map: sqrt(x * x - w * w), into: y}]
    outputs: [y]
  expect:
    y: [0, 0, 0]

- name: a product that another step has rounded cancels exactly
  spec: |
    params: {scale: 0.3}
    inputs:
      x: {type: f32, data: [1e10, 3.3e10, 7.7e10]}
      w: {type: f32, data: [0.1, 0.3, 0.7, 1.1]}
    steps:
      - {reduce: x * scale, op: max, into: top}
      - {map: exp(x * scale - top), into: e}
      - {reduce: e, into: total}
      - {map: e / total, into: softmax}
      - {map: w * w, into: square}
      - {map: sqrt(w * w - square), into: root}
    outputs: [softmax, root]
  expect: {"softmax": [0, 0, 1], "root": [0, 0, 0, 0]}

- name: numbers with no declared type keep their digits
  spec: |
    params: {t: 1700000001.5}
    inputs: {x: {data: [1700000001, 1700000002.5, 1e300, 1e-60]}}
    outputs: [x, t]
  expect: {"x": [1700000001, 1700000002.5, 1.0e+300, 1.0e-60], "t": 1700000001.5}

- name: a finite number does not become infinite on its way in
  spec: |
    inputs: {x: {type: f16, data: [1, 70000]}}
    outputs: [x]
  error: ["70000", "f16"]

- name: nor does a param
  spec: |
    params: {a: {type: f32, value: 1}}
    outputs: [a]
  set: {a: 1e300}
  error: ["f32"]

- name: an integer and a float compare by their values
  spec: |
    inputs: {x: {data: [16777217, 1700000001]}}
    steps: [{map: '[x > 1700000000.5, x == 16777216.0]', into: [above, equal]}]
    outputs: [above, equal]
  expect: {"above": [false, true], "equal": [false, false]}

- name: a step of type f64 has f64 as its default float
  spec: |
    steps: [{map: i * 0.1, type: f64, shape: 3, index: i, into: y}]
    outputs: [y]
  expect: {"y": [0, 0.1, 0.2]}

- name: the square of a 16-bit pixel does not wrap
  spec: |
    inputs: {x: {type: u16, data: [65535, 50000]}}
    steps: [{reduce: x * x, into: energy}]
    outputs: [energy]
  expect: {"energy": 6794836225}

- name: a random f64 has more than 24 bits
  spec: |
    float: f64
    steps:
      - {map: 'rand(1, i) * 16777216', shape: 1000, index: i, into: scaled}
      - {reduce: scaled == floor(scaled), into: whole}
      - {reduce: 'floor(scaled) == (rand_bits(1, i) >> 8)', op: all, index: i, into: same_top}
    outputs: [whole, same_top]
  expect: {"whole": 0, "same_top": true}

- name: a quotient of literals that is not exact does not pass for a fraction
  spec: |
    params: {r: 1.0}
    steps: [{map: 4 / 3 * PI * r ** 3, into: volume}]
    outputs: [volume]
  error: ["4 / 3"]

- name: running sums keep negative zero along any axis, after a restart, and when exclusive
  spec: |
    inputs: {x: {type: f64, data: [[-0.0, -0.0, 0.0], [-0.0, 1.0, -0.0]]}}
    steps:
      - {scan: x, axis: 0, into: down}
      - {scan: x, restart: j == 2, index: [i, j], into: again}
      - {scan: x, exclusive: true, into: before}
      - {scan: x, init: 0, into: begun}
      - {reduce: 'x[0, 0]', shape: 3, into: total}
      - {map: 'copysign(1, [down, again, before, begun, total])', into: [a, b, c, d, e]}
    outputs: [a, b, c, d, e]
  expect:
    a: [[-1, -1, 1], [-1, 1, 1]]
    b: [[-1, -1, 1], [-1, 1, -1]]
    c: [[1, -1, -1], [1, -1, 1]]
    d: [[1, 1, 1], [1, 1, 1]]
    e: [[1, 1, 1], [1, 1, 1]]

- name: equal products cancel however the subtraction is spelt
  spec: |
    params: {s: 0.3}
    inputs:
      x: {type: f32, data: [0.1, 0.3, 1.7]}
      w: {type: f32, data: [0.1, 0.3, 1.7]}
    steps:
      - map: |
          t = x * x
          t -= w * w
          [t, x * x + -(w * w), -w * w + x * x, x * 0.3 + w * -0.3, x * s + -1 * w * s, x ** 3 - w ** 3,
           x * x - 0 * w - w * w, [x * x, -w * w].sum, x * x - w * w + 0,
           x * 0.3 + (x - w) * 0.7 - w * 0.3]
        into: y
      - {reduce: y == 0, op: all, into: cancel}
    outputs: [cancel]
  expect: {"cancel": true}

- name: numbers that f32 gives back stay f32
  spec: |
    params: {t: 0.1}
    inputs: {x: {data: [0.1, 3.3e10, 16777216, 1.0000001, 1e-30, .inf]}}
    steps: [{map: '[x.is_a?(f32), 1.to_f.is_a?(f32)]', into: y}, {reduce: y, op: all, into: singles}]
    outputs: [singles, t]
  expect: {"singles": [true, true], "t": 0.10000000149011612}

- name: one input that needs f64 makes it the default float
  spec: |
    inputs: {a: {data: [0.1]}, b: {data: [[1700000100, 0.5]], shape: [1]}}
    steps: [{map: 1.to_f / 3, into: third}]
    outputs: [a, b, third]
  expect: {"a": [0.1], "b": [[1700000100, 0.5]], "third": 0.3333333333333333}

- name: a param that is set keeps its digits as an output, and changes no other type
  spec: |
    params: {t: 1.0}
    steps: [{map: 1.to_f / 3, into: third}]
    outputs: [t, third]
  set: {t: 0.123456789012}
  expect: {"t": 0.123456789012, "third": 0.3333333432674408}

- name: float f32 asks for rounding
  spec: |
    float: f32
    params: {t: 1700000001.5}
    inputs: {x: {data: [1700000001.5]}}
    outputs: [x, t]
  expect: {"x": [1700000000], "t": 1700000000}

- name: but not for infinity
  spec: |
    float: f32
    inputs: {x: {data: [1, 1e300]}}
    outputs: [x]
  error: ["1e+300", "f32"]

- name: a number beyond f64 is not infinity either
  spec: |
    params: {a: 1e999}
    outputs: [a]
  error: ["1e999", "f64"]

- name: the default float of a step of type f64 holds in its folds, conditions and functions, and not in the next step
  spec: |
    functions: |
      def tenth(i) i * 0.1 end
    steps:
      - {reduce: tenth(i), where: i * 0.1 == f64(0.1), init: 1.to_f / 3, type: f64, shape: 3, index: i, into: a}
      - {map: '[i * 0.1, i]', type: [f64, i32], shape: 2, index: i, into: b}
      - {map: tenth(i), shape: 2, index: i, into: c}
    outputs: [a, b, c]
  expect: {"a": 0.43333333333333335, "b": [[0, 0], [0.1, 1]], "c": [0, 0.10000000149011612]}

- name: products and powers of u16s are i64, and those of narrower types i32
  spec: |
    params: {gain: 40000}
    inputs: {x: {type: u16, data: 65535}, b: {type: u8, data: 255}}
    steps:
      - {map: '[x ** 2, x * x * x, 2 * x * x, x * gain, x * 65535]', into: wide}
      - {map: '[(x * b).is_a?(i32), (b * b).is_a?(i32), (x + x).is_a?(i32), (x * u32(1)).is_a?(u32)]', into: rest}
    outputs: [wide, rest]
  expect: {"wide": [4294836225, 281462092005375, 8589672450, 2621400000, 4294836225], "rest": [true, true, true, true]}

- name: a lost fraction is refused as an exponent
  spec: |
    params: {x: 8.0}
    steps: [{map: x ** (1 / 3), into: y}]
    outputs: [y]
  error: ["1 / 3", "1.0 / 3"]

- name: and after more arithmetic, a local and a call
  spec: |
    functions: |
      def energy(half, m, v) half * m * v * v end
    steps: [{map: 'h = -(3 - 2) / 2; energy(-h, i, 0.5)', shape: 2, index: i, into: y}]
    outputs: [y]
  error: ["-1 / 2"]

- name: and in a function of floats
  spec: |
    steps: [{map: sqrt(2 * 1 / 3), into: y}]
    outputs: [y]
  error: ["2 / 3"]

- name: a quotient of literals that is exact, is asked for by div, or stays an integer, is no error
  spec: |
    inputs: {x: {data: [0.5, 1.5, 2.5, 3.5]}}
    steps: [{map: '[6 / 3 * 0.5, div(7, 2) * 0.5, x[7 / 2] * 2, 5 % (7 / 2) * 0.5, 7 / 2 + 1, 0.5 * 7 / 2]', into: y}]
    outputs: [y]
  expect: {"y": [1, 1.5, 7, 1, 4, 1.75]}
  warning: ["7 / 2"]

- name: popcount and bit_length are i32, or weak if their argument is
  spec: |
    inputs: {x: {type: u64, data: 7}}
    steps:
      - {map: '[x.popcount.is_a?(i32), u8(x).bit_length.is_a?(i32), (7.popcount + x).is_a?(u64)]', into: y}
    outputs: [y]
  expect: {"y": [true, true, true]}

- name: a constant widens the narrow type that it joins
  spec: |
    params: {c: false}
    steps: [{map: 'c ? u8(1) : -5', into: y}]
    outputs: [y]
  expect: {"y": -5}

- name: a choice between constants is no constant, so it has to fit
  spec: |
    params: {c: {value: false, const: true}}
    steps: [{map: 'c ? u8(1) : (c ? 6 : -5)', into: y}]
    outputs: [y]
  error: ["-5 does not fit u8"]
- name: a weak number that does not fit is no fault where another is chosen
  spec: |
    params: {small: 2, large: 5000000000}
    inputs: {x: {type: i32, data: [1, 2, 3]}}
    steps: [{map: 'x + (x > 3 ? large : small)', into: y}]
    outputs: [y]
  expect: {y: [3, 4, 5]}
- name: and is one where it is
  spec: |
    params: {small: 2, large: 5000000000}
    inputs: {x: {type: i32, data: [1, 2, 3]}}
    steps: [{map: 'x + (x > 2 ? large : small)', into: y}]
    outputs: [y]
  error: ["5000000000", "[2]"]
