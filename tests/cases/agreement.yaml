- name: a select whose condition is never true is empty
  spec: |
    params: {n: 3}
    steps:
      - {select: "[i, 0.5 * i]", where: "false", shape: n, index: i, into: none}
      - {select: i, where: i < 0, shape: n, index: i, into: negative}
      - {reduce: negative, init: 7, into: total}
    outputs: [none, negative, total]
  expect: {"none": [], "negative": [], "total": 7}

- name: a select that can keep nothing, over a domain that is known to be empty
  spec: |
    params: {n: 2}
    steps:
      - {map: i + j, shape: [n, 0], index: [i, j], into: a}
      - {select: a, where: size(a) > 0, into: none}
      - {sort: none, into: sorted}
      - {map: size(sorted) + 4, into: count}
    outputs: [none, sorted, count]
  expect: {"none": [], "sorted": [], "count": 4}

- name: a select in a loop that can keep nothing
  spec: |
    inputs:
      x: {data: [1, 2, 3]}
    steps:
      - repeat: 2
        steps:
          - {select: x, where: "false", into: x}
    outputs: [x]
  expect: {"x": []}

- name: a scatter by a function that can take nothing leaves init in each bin
  spec: |
    functions: |
      def both(a, b) [a[0] + b[0], a[1] + b[1]] end
    inputs:
      x: {data: [1, 2, 3]}
    steps:
      - {scatter: "[x, x]", at: x % 2, bins: 2, where: "false", op: both, init: "[4, 5]", into: y}
    outputs: [y]
  expect: {"y": [[4, 5], [4, 5]]}

- name: size measures an array of tuples that hold records, where it is named bare too
  spec: |
    types:
      Car: {id: i64}
    steps:
      - {map: "[Car.new(i), 10 * i]", shape: 3, index: i, into: pairs}
      - {map: "(pairs)[1] + size(pairs)", into: whole}
      - {map: "(pairs)[0].id + size(pairs, 0)", into: along}
    outputs: [whole, along]
  expect: {"whole": [3, 13, 23], "along": [3, 4, 5]}

- name: an argument that holds a tuple hides an array of unions from size
  spec: |
    functions: |
      def width(x) x.size end
    inputs:
      x: {type: i64 | nil, data: [1, null, 3]}
    steps:
      - {map: "width([5, 6])", into: y}
    outputs: [y]
  expect: {"y": 2}

- name: the high word of a product, multiplied again
  spec: |
    params: {n: 5}
    steps:
      - {map: "i8(j % 7)", shape: [n, 67], index: [i, j], keep: true, into: a}
      - {reduce: "i * 67 + j", where: "(a > 9) != (i % 3 != 1)", index: [i, j], into: masked}
      - {reduce: "u32(u64(u32(i)) * 2654435761 >> 32) * 3 + u32(i)", shape: 200 * n, index: i, into: hashed}
    outputs: [masked, hashed]
  expect: {"masked": 29078, "hashed": 1424124}
