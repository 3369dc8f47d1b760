- name: precedence is as in Ruby
  spec: |
    steps:
      - map: |
          [-2 ** 2, -2.abs, 2 ** 3 ** 2, 1 + 2 * 3 << 1, 6 & 3 | 8, !(1 < 2) || 3 >= 3, (not 1 == 2), ~5]
        into: y
    outputs: [y]
  expect: {"y": [-4, 2, 512, 14, 10, true, true, -6]}

- name: literals
  spec: |
    steps:
      - map: |
          [1_000, 0xff, 0b101, 1e-3 * 1000, 18446744073709551615, -9223372036854775808]
        into: y
    outputs: [y]
  expect: {"y": [1000, 255, 5, 1, 18446744073709551615, -9223372036854775808]}

- name: case with values and ranges
  spec: |
    steps:
      - map: |
          case i
          when 0, 1 then 10
          when 2...4 then 20
          when 4..5
            30
          else 40
          end
        shape: 7
        index: i
        into: y
    outputs: [y]
  expect: {"y": [10, 10, 20, 20, 30, 30, 40]}

- name: unless and elsif
  spec: |
    steps:
      - map: |
          unless i == 0 then (if i == 1 then 5 elsif i == 2 then 6 else 7 end) else 4 end
        shape: 4
        index: i
        into: y
    outputs: [y]
  expect: {"y": [4, 5, 6, 7]}

- name: a body that runs before its condition
  spec: |
    steps:
      - map: |
          k = 0
          begin
            k += 1
          end while k < i
          j = 0
          j += 2 until j >= i
          [k, j]
        shape: 4
        index: i
        into: y
    outputs: [y]
  expect: {"y": [[1, 0], [1, 2], [2, 2], [3, 4]]}

- name: next and break in nested loops
  spec: |
    steps:
      - map: |
          t = 0
          for a in 0...4 do
            next if a == 1
            for b in (0..9)
              break if b > i
              t += a
            end
          end
          t
        shape: 3
        index: i
        into: y
    outputs: [y]
  expect: {"y": [5, 10, 15]}

- name: return leaves a loop in a function
  spec: |
    functions: |
      def root(v)
        k = 0
        while true
          return k if k * k >= v
          k += 1
        end
      end
    steps:
      - map: |
          root(i * 10)
        shape: 3
        index: i
        into: y
    outputs: [y]
  expect: {"y": [0, 4, 5]}

- name: a local from the pass before
  spec: |
    steps:
      - map: |
          gaps = 0
          for k in 0..i
            gaps += k * k - last if k > 0
            last = k * k
          end
          gaps
        shape: 4
        index: i
        into: y
    outputs: [y]
  expect: {"y": [0, 1, 4, 9]}

- name: a local first assigned in a loop is used after it
  spec: |
    steps:
      - map: |
          for k in 0..i
            t = 2 * k
          end
          t + 1
        shape: 3
        index: i
        into: y
    outputs: [y]
  expect: {"y": [1, 3, 5]}

- name: swapping in a loop
  spec: |
    steps:
      - map: |
          a, b = 0, 1
          for k in 0...10 * i
            a, b = b, a + b
          end
          a
        shape: 3
        index: i
        into: y
    outputs: [y]
  expect: {"y": [0, 55, 6765]}

- name: logic short-circuits
  spec: |
    inputs: {x: {type: i32, data: [0, 2, 6]}}
    steps:
      - map: |
          x != 0 && 6 / x > 1 or x == 0
        into: y
    outputs: [y]
  expect: {"y": [true, true, false]}

- name: a line that ends in an operator continues
  spec: |
    inputs: {x: {type: i32, data: [1]}}
    steps:
      - map: |
          t = [x, # a comment
            2 *
            x]
          t.sum +
            1
        into: y
    outputs: [y]
  expect: {"y": [4]}

- name: compound assignments
  spec: |
    inputs: {x: {type: i32, data: [3]}}
    steps:
      - map: |
          v = x; v **= 2; v <<= 1; v -= 2; v %= 7; v |= 8; v ^= 1; v
        into: y
    outputs: [y]
  expect: {"y": [11]}

- name: tuples are copied on assignment
  spec: |
    steps:
      - map: |
          a = Array.new(3, 1); b = a; b[i] += 4; [a.sum, b[0], b.max, b.size, a == b]
        shape: 2
        index: i
        into: y
    outputs: [y]
  expect: {"y": [[3, 5, 5, 3, false], [3, 1, 5, 3, false]]}

- name: tuple arithmetic and sorting
  spec: |
    steps:
      - map: |
          ([3.0, i, NAN, -1, 7] * 2 - 1).sort
        shape: 1
        index: i
        into: y
    outputs: [y]
  expect: {"y": [[-3, -1, 5, 13, "nan"]]}

- name: a computed subscript joins the fields
  spec: |
    steps:
      - map: |
          [1, 2.5][i]
        shape: 2
        index: i
        into: y
    outputs: [y]
  expect: {"y": [1, 2.5]}

- name: a field of the current element
  spec: |
    inputs: {x: {type: [i32, i32], data: [[1, 2], [3, 4]]}}
    steps:
      - map: |
          (x)[0] + x[1][1] + x[0, 1]
        into: y
    outputs: [y]
  expect: {"y": [7, 9]}

- name: an assigned array is not named bare
  spec: |
    inputs: {x: {type: i32, data: [1, 2, 3]}}
    steps:
      - map: |
          x = 5; x + size(x)
        into: y
    outputs: [y]
  expect: {"y": 8}

- name: an array that may be read first is named bare
  spec: |
    inputs: {x: {type: i32, data: [1, 2, 3]}}
    steps:
      - map: |
          x = 0 if x < 2; x
        into: y
    outputs: [y]
  expect: {"y": [0, 2, 3]}

- name: a weak value takes the type at a join
  spec: |
    inputs: {x: {type: u8, data: 7}}
    steps:
      - map: |
          v = i == 0 ? x : 200; u8(v) + (i == 0 ? x : 300)
        shape: 2
        index: i
        into: y
    outputs: [y]
  expect: {"y": [14, 500]}

- name: a weak sum becomes what it meets in a loop
  spec: |
    inputs: {x: {type: i32, data: [2147483647]}}
    steps:
      - map: |
          t = 0
          for k in 0..1
            t += x
          end
          t
        into: y
    outputs: [y]
  expect: {"y": [-2]}

- name: a weak counter becomes i64
  spec: |
    inputs: {x: {type: i32, data: 1}}
    steps:
      - map: |
          t = 2147483647
          for k in 0..i
            t += 1
          end
          t + x
        shape: 1
        index: i
        into: y
    outputs: [y]
  expect: {"y": [2147483649]}

- name: a large constant makes the operation 64-bit
  spec: |
    inputs: {x: {type: i32, data: [1]}}
    steps:
      - map: |
          x + 4000000000
        into: y
    outputs: [y]
  expect: {"y": [4000000001]}

- name: u32 with a signed type is i64
  spec: |
    inputs: {x: {type: u32, data: [1]}}
    steps:
      - map: |
          [x - i32(2), x - 2, x - u8(2)]
        into: y
    outputs: [y]
  expect: {"y": [[-1, 4294967295, 4294967295]]}

- name: rounding
  spec: |
    inputs: {x: {type: f32, data: [2.5, -0.5]}}
    steps:
      - map: |
          [x.floor, x.ceil, x.trunc, x.round, x.rint]
        into: y
    outputs: [y]
  expect: {"y": [[2, 3, 2, 3, 2], [-1, -0.0, -0.0, -1, -0.0]]}

- name: float remainders
  spec: |
    inputs: {x: {type: f64, data: [-5.5]}}
    steps:
      - map: |
          [x % 2, x % -2, x.remainder(2), x.div(2), 7.fdiv(2)]
        into: y
    outputs: [y]
  expect: {"y": [[0.5, -1.5, -1.5, -3, 3.5]]}

- name: integer methods
  spec: |
    inputs: {x: {type: i32, data: [255, -256]}}
    steps:
      - map: |
          [x.bit_length, x.popcount, x.succ, x.next, x.pred, x.magnitude, x <=> 0, x.odd?, x.zero?]
        into: y
    outputs: [y]
  expect: {"y": [[8, 8, 256, 256, 254, 255, 1, true, false], [8, 24, -255, -255, -257, 256, -1, false, false]]}

- name: extremes pass NaN on
  spec: |
    inputs: {x: {type: f32, data: [nan, inf]}}
    steps:
      - map: |
          [min(x, 1), x.max(1), x.clamp(0, 1), x <=> 0, x.nan?, x.finite?, x.infinite?]
        into: y
    outputs: [y]
  expect: {"y": [["nan", "nan", "nan", 0, true, false, false], [1, "inf", 1, 1, false, false, true]]}

- name: powers
  spec: |
    inputs: {x: {type: i32, data: [10]}}
    steps:
      - map: |
          [2 ** x, x ** 3, (-1) ** x, 2.0 ** x, ldexp(1.5, x), ldexp(1, 2.9)]
        into: y
    outputs: [y]
  expect: {"y": [[1024, 1000, 1, 1024, 1536, 4]]}
  tolerance: 1e-06

- name: constants
  spec: |
    float: f64
    steps:
      - map: |
          [PI, Math::E, -Float::INFINITY]
        into: y
    outputs: [y]
  expect: {"y": [3.141592653589793, 2.718281828459045, "-inf"]}

- name: a name of the user hides a built-in, but not after Math
  spec: |
    params: {E: 7}
    functions: |
      def sqrt(v) v + 1 end
    steps:
      - map: |
          [E, Math.E > 2, sqrt(4), Math.sqrt(4)]
        into: y
    outputs: [y]
  expect: {"y": [7, true, 5, 2]}

- name: Philox with a full key and counter
  spec: |
    steps:
      - map: |
          [rand_bits(-1, -1, 0) != rand_bits(-1, -1, 1), rand(0, 0) * 16777216]
        into: y
    outputs: [y]
  expect: {"y": [true, 6694888]}

- name: division by a size
  spec: |
    params: {k: 2}
    steps:
      - map: |
          [i / k, i % k, (i - 2) / k]
        shape: 4
        index: i
        into: y
    outputs: [y]
  expect: {"y": [[0, 0, -1], [0, 1, -1], [1, 0, 0], [1, 1, 0]]}

- name: division by a negative param
  spec: |
    params: {k: -2}
    steps:
      - map: |
          [i / k, i % k]
        shape: 4
        index: i
        into: y
    outputs: [y]
  expect: {"y": [[0, 0], [-1, -1], [-1, 0], [-2, -1]]}

- name: a param that does not fit is no fault where it is not met
  spec: |
    params: {big: 5000000000}
    inputs: {x: {type: i32, data: [1]}}
    steps:
      - map: |
          x > 5 ? x + big : x
        into: y
    outputs: [y]
  expect: {"y": [1]}

- name: inexact division of literals draws a warning
  spec: |
    steps:
      - map: |
          1 / 3
        into: y
    outputs: [y]
  expect: {"y": 0}
  warning: ["case.yaml:3:9: warning", "1.0 / 3"]

- name: a param that does not fit is a fault
  spec: |
    params: {big: 5000000000}
    inputs: {x: {type: i32, data: [1]}}
    steps:
      - map: |
          x + big
        into: y
    outputs: [y]
  error: ["5000000000", "i32", "step 'y'", "position [0]"]

- name: a negative subscript is a fault
  spec: |
    inputs: {x: {type: i32, data: [1, 2]}}
    steps:
      - map: |
          x[i - 1]
        shape: 2
        index: i
        into: y
    outputs: [y]
  error: ["case.yaml:4:7", "-1", "0...2", "position [0]"]

- name: a read of an empty array is a fault
  spec: |
    inputs: {x: {type: f32, shape: [0, 100000], data: []}}
    steps:
      - map: |
          x[i, 4]
        shape: 1
        index: i
        into: y
    outputs: [y]
  error: ["axis 0", "0...0"]

- name: a tuple subscript out of range is a fault
  spec: |
    steps:
      - map: |
          [1, 2][i]
        shape: 3
        index: i
        into: y
    outputs: [y]
  error: ["subscript 2", "position [2]"]

- name: a negative power is a fault
  spec: |
    steps:
      - map: |
          2 ** (i - 1)
        shape: 2
        index: i
        into: y
    outputs: [y]
  error: ["negative power -1"]

- name: a fault ends a loop
  spec: |
    inputs: {x: {type: i32, data: [1, 2]}}
    steps:
      - map: |
          k = 0
          k += 1 while x[k] != 9
          k
        into: y
    outputs: [y]
  error: ["subscript 2"]

- name: a fault in an unused local is reported
  spec: |
    inputs: {x: {type: i32, data: [0]}}
    steps:
      - map: |
          q = 6 / x; 1
        into: y
    outputs: [y]
  error: ["division by zero"]

- name: a local that was never assigned is nil
  spec: |
    steps:
      - map: |
          t = 1 if i > 0
          t + 1
        shape: 2
        index: i
        into: y
    outputs: [y]
  error: ["nil", "position [0]"]

- name: a condition must be bool
  spec: |
    inputs: {x: {type: i32, data: [1]}}
    steps:
      - map: |
          x ? 1 : 2
        into: y
    outputs: [y]
  error: ["bool", "i32"]

- name: u64 with a signed type asks for a cast
  spec: |
    inputs: {x: {type: i32, data: [1]}}
    steps:
      - map: |
          u64(1) + x
        into: y
    outputs: [y]
  error: ["u64", "i32", "cast"]

- name: a negative literal does not meet u64
  spec: |
    steps:
      - map: |
          u64(1) + -1
        into: y
    outputs: [y]
  error: ["u64", "-1"]

- name: recursion is refused
  spec: |
    functions: |
      def f(v) f(v) end
    steps:
      - map: |
          f(1)
        into: y
    outputs: [y]
  error: ["recursion"]

- name: a leading plus is refused
  spec: |
    steps:
      - map: |
          t = 1
          + 2
        into: y
    outputs: [y]
  error: ["case.yaml:4:7", "line above"]

- name: a misspelt function
  spec: |
    steps:
      - map: |
          sqtr(2)
        into: y
    outputs: [y]
  error: ["case.yaml:3:7", "'sqrt'"]

- name: an unclosed construct
  spec: |
    steps:
      - map: |
          if true then 1
        into: y
    outputs: [y]
  error: ["expected 'end'"]

- name: tuples of different lengths
  spec: |
    steps:
      - map: |
          [1, 2] + [1, 2, 3]
        into: y
    outputs: [y]
  error: ["2 and 3"]

- name: a built-in says how many arguments it takes at most
  spec: |
    steps:
      - map: |
          rand(1, 2, 3, 4)
        into: y
    outputs: [y]
  error: ["'rand' takes 2 to 3 arguments, not 4"]

- name: deep nesting is refused
  spec: |
    steps:
      - map: |
          (((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((1)))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))
        into: y
    outputs: [y]
  error: ["limit"]
