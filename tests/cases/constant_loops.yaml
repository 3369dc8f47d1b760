# Loops in blocks whose bounds are constants.
- name: offsets from a constant loop need no list
  spec: |
    inputs: {u: {data: [1, 2, 4, 8, 16, 32, 64]}}
    steps:
      - stencil: |
          s = 0
          for k in 0...3
            s += (k + 1) * u[[-2, 0, 1][k]]
          end
          s
        over: u
        border: {result: -1}
        into: y
    outputs: [y]
  expect: {"y": [-1, -1, 33, 66, 132, 264, -1]}

- name: a pass that is skipped still counts for the neighbourhood
  spec: |
    inputs: {u: {data: [1, 2, 4, 8, 16, 32, 64]}}
    steps:
      - stencil: |
          s = 0
          for k in -2..1
            s += u[k] if k > -2
          end
          s
        over: u
        border: {result: -1}
        into: y
    outputs: [y]
  expect: {"y": [-1, -1, 14, 28, 56, 112, -1]}

- name: so do the passes after a break
  spec: |
    inputs: {u: {data: [1, 2, 4, 8, 16, 32, 64]}}
    steps:
      - stencil: |
          s = 0
          for k in 0..3
            break if k == 2
            s += u[k]
          end
          s
        over: u
        border: {result: -1}
        into: y
    outputs: [y]
  expect: {"y": [3, 6, 12, 24, -1, -1, -1]}

- name: an offset may be a choice among constants, in a function
  spec: |
    functions: |
      def move(k)
        return -1 if k == 0
        k.even? ? 1 : 2 * k
      end
    inputs: {u: {data: [1, 2, 4, 8, 16, 32, 64]}}
    steps:
      - stencil: |
          s = 0
          for k in 0...3
            next if k == 0
            s += u[move(k)]
          end
          s
        over: u
        border: {result: -1}
        into: y
    outputs: [y]
  expect: {"y": [-1, 12, 24, 48, 96, -1, -1]}

- name: or a power
  spec: |
    inputs: {u: {data: [1, 2, 4, 8, 16, 32, 64]}}
    steps:
      - stencil: |
          s = 0
          for k in 0...3
            s += u[2 ** k]
          end
          s
        over: u
        border: {result: -1}
        into: y
    outputs: [y]
  expect: {"y": [22, 44, 88, -1, -1, -1, -1]}

- name: or a rounded math function
  spec: |
    inputs: {u: {data: [1, 2, 4, 8, 16, 32, 64]}}
    steps:
      - stencil: |
          s = 0
          for k in 0...3
            s += u[round(2 * cos(k * PI / 2)).to_i]
          end
          s
        over: u
        border: {result: -1}
        into: y
    outputs: [y]
  expect: {"y": [-1, -1, 21, 42, 84, -1, -1]}

- name: or a choice by a const param
  spec: |
    params: {forward: {value: true, const: true}}
    inputs: {u: {data: [1, 2, 4, 8, 16, 32, 64]}}
    steps:
      - stencil: |
          u[forward ? 1 : -3]
        over: u
        border: {result: -1}
        into: y
    outputs: [y]
  expect: {"y": [2, 4, 8, 16, 32, 64, -1]}

- name: a loop's bounds may be const params and outer counters
  spec: |
    params: {r: {value: 2, const: true}}
    inputs: {u: {data: [1, 2, 4, 8, 16, 32, 64]}}
    steps:
      - stencil: |
          s = 0
          for i in 0..r
            for j in -i..0
              s += u[i + 2 * j]
            end
          end
          s
        over: u
        border: {result: -1}
        into: y
    outputs: [y]
  expect: {"y": [-1, -1, 35, 70, 140, -1, -1]}

- name: an empty constant loop reads no neighbour
  spec: |
    inputs: {u: {data: [1, 2, 4, 8, 16, 32, 64]}}
    steps:
      - stencil: |
          s = u
          for i in 0...2
            for j in 5...i
              s += u[j]
            end
          end
          s
        over: u
        border: {result: -1}
        into: y
    outputs: [y]
  expect: {"y": [1, 2, 4, 8, 16, 32, 64]}

- name: offsets are constant in a loop that is too costly to write out
  spec: |
    inputs: {u: {data: [1, 2, 4, 8, 16, 32, 64]}}
    steps:
      - stencil: |
          s = 0
          for k in 0...1024
            s += u[k % 3 - 1] + (sin(u + k) > 2 ? 1 : 0)
          end
          s
        over: u
        border: {result: -1}
        into: y
    outputs: [y]
  expect: {"y": [-1, 2388, 4776, 9552, 19104, 38208, -1]}

- name: more than 1,024 passes need offsets
  spec: |
    inputs: {u: {data: [1, 2, 4, 8, 16, 32, 64]}}
    steps:
      - stencil: |
          s = 0
          for i in 0...25
            for j in 0...41
              s += u[(i + j) % 2]
            end
          end
          s
        over: u
        border: {result: -1}
        into: y
    outputs: [y]
  error: ["case.yaml:7:", "computed", "'offsets'", "1024 passes"]

- name: so does a loop whose bound is a param
  spec: |
    params: {r: 1}
    inputs: {u: {data: [1, 2, 4, 8, 16, 32, 64]}}
    steps:
      - stencil: |
          s = 0
          for k in 0..r
            s += u[k]
          end
          s
        over: u
        border: {result: -1}
        into: y
    outputs: [y]
  error: ["case.yaml:7:", "computed", "'offsets'"]

- name: and an offset that the data chooses
  spec: |
    inputs: {u: {data: [1, 2, 4, 8, 16, 32, 64]}}
    steps:
      - stencil: |
          s = 0
          for k in 0..1
            d = k
            d = -k if u > 4
            s += u[k] + u[d]
          end
          s
        over: u
        border: {result: -1}
        into: y
    outputs: [y]
  error: ["case.yaml:8:", "computed", "'offsets'"]

- name: an offset from a loop has the same limit as any
  spec: |
    inputs: {u: {data: [1, 2, 4, 8, 16, 32, 64]}}
    steps:
      - stencil: |
          s = 0
          for k in 0..2
            s += u[k * 1000000000]
          end
          s
        over: u
        border: {result: -1}
        into: y
    outputs: [y]
  error: ["case.yaml:6:", "at most 2^30"]

- name: a pass outside the given offsets is only a fault
  spec: |
    inputs: {u: {data: [1, 2, 4, 8, 16, 32, 64]}}
    steps:
      - stencil: |
          s = 0
          for k in 0..2
            s += u[k]
          end
          s
        over: u
        border: wrap
        offsets: {distance: 1}
        into: y
    outputs: [y]
  error: ["a step of 2", "outside the neighbourhood"]

- name: and none where it is guarded
  spec: |
    inputs: {u: {data: [1, 2, 4, 8, 16, 32, 64]}}
    steps:
      - stencil: |
          s = 0
          for k in 0..2
            s += u[k] if u < 0 || k < 2
          end
          s
        over: u
        border: {result: -1}
        offsets: {distance: 1}
        into: y
    outputs: [y]
  expect: {"y": [-1, 6, 12, 24, 48, 96, -1]}

- name: a loop that is written out still joins the fields that it picks from
  spec: |
    inputs: {u: {data: [1, 2, 4, 8, 16, 32, 64]}}
    steps:
      - map: |
          t = [u8(200), 2.5]
          s = 0
          for k in 0...1
            s = t[k] / 3
          end
          s > 66.5
        into: y
    outputs: [y]
  expect: {"y": true}

- name: it still faults in a pass whose result is not used
  spec: |
    inputs: {u: {data: [1, 2, 4, 8, 16, 32, 64]}}
    steps:
      - map: |
          t = [0, 0, 0]
          for k in 0...3
            t[k] = 8 / (u - 1 + (2 - k) * 100)
          end
          t[0]
        into: y
    outputs: [y]
  error: ["division by zero"]

- name: a subscript that a pass takes outside its tuple is a fault only if the pass gets there
  spec: |
    inputs: {u: {data: [1, 2, 0]}}
    steps:
      - map: |
          t = [1, 2]
          s = 0
          for k in 0...4
            break if k >= u
            s += t[k]
          end
          s
        into: y
    outputs: [y]
  expect: {"y": [1, 3, 0]}

- name: the offsets of an array of nils count too
  spec: |
    steps:
      - {map: nil, shape: 4, into: u}
      - {stencil: 's = 0; for k in -1..1 do s += 1 if u[k].nil? end; s', over: u, border: {result: -1}, into: y}
    outputs: [y]
  expect: {"y": [-1, 3, 3, -1]}
