- name: methods chosen at run time
  spec: |
    types:
      Car: {position: f32, speed: f32}
      Walker: {position: f32}
    functions: |
      class Car
        def advance(dt)
          Car.new(@position + @speed * dt, @speed)
        end
      end
      class Walker
        def advance(dt)
          Walker.new(@position + dt)
        end
      end
    steps:
      - map: 'i.even? ? Car.new(i, 10) : Walker.new(i)'
        shape: 3
        index: i
        into: a
      - map: a.advance(0.5)
        into: a
      - map: a.position
        into: p
    outputs: [p, a]
  expect: {"p": [5, 1.5, 7], "a": [{"class": "Car", "position": 5, "speed": 10}, {"class": "Walker", "position": 1.5}, {"class": "Car", "position": 7, "speed": 10}]}
  kernels: 1

- name: a member without the field is a fault
  spec: |
    types:
      Car: {position: f32, speed: f32}
      Walker: {position: f32}
    steps:
      - map: 'i == 0 ? Car.new(0, 1) : Walker.new(0)'
        shape: 2
        index: i
        into: a
      - map: a.speed
        into: y
    outputs: [y]
  error: ["Walker", "speed"]

- name: records refer to one another by index
  spec: |
    types:
      Node: {value: i32, parent: i32}
    steps:
      - map: Node.new(10 * i, i / 2)
        shape: 4
        index: i
        into: node
      - map: node.value + node[node.parent].value
        into: y
    outputs: [y]
  expect: {"y": [0, 10, 30, 40]}

- name: integer or nil
  spec: |
    steps:
      - map: v = i; v = nil if i.even?; v
        shape: 4
        index: i
        into: y
      - select: y * 2
        where: not y.nil?
        into: z
    outputs: [y, z]
  expect: {"y": [null, 1, null, 3], "z": [2, 6]}

- name: bool or integer
  spec: |
    steps:
      - map: v = true; v = i if i.even?; v & v
        shape: 4
        index: i
        into: y
    outputs: [y]
  expect: {"y": [0, true, 2, true]}

- name: integer and float join as float
  spec: |
    steps:
      - map: v = i; v = i + 0.5 if i.even?; v / 2
        shape: 2
        index: i
        into: y
    outputs: [y]
  expect: {"y": [0.25, 0.5]}

- name: a fold of tuples
  spec: |
    functions: |
      def compose(f, g)
        [f[0] * g[0], f[1] * g[0] + g[1]]
      end
    steps:
      - scan: [2, i]
        shape: 4
        index: i
        op: compose
        into: [scale, y]
    outputs: [y]
  expect: {"y": [0, 1, 4, 11]}

- name: half precision is storage
  spec: |
    inputs:
      x: {type: f16, data: [2048, 0.5]}
    steps:
      - map: x + 1
        into: y
      - map: x + 1
        type: f16
        into: z
    outputs: [y, z]
  expect: {"y": [2049, 1.5], "z": [2048, 1.5]}

- name: a nil test narrows
  spec: |
    steps:
      - map: |
          i.even? ? nil : i
        shape: 4
        index: i
        into: v
      - reduce: v
        where: not v.nil?
        into: a
      - reduce: |
          v.nil? ? 10 : v
        into: b
    outputs: [a, b]
  expect: {"a": 4, "b": 24}

- name: tuples as small vectors
  spec: |
    steps:
      - map: d = [3.0, i] * 2 - [0, 1]; (d * d).sum + [i, 5, 0].sort[1]
        shape: 2
        index: i
        into: y
    outputs: [y]
  expect: {"y": [37, 38]}

- name: inline records, with and without their class
  spec: |
    types:
      Car: {at: Point, speed: u8, trailer: f32 | nil}
      Point: {x: f32, y: f32}
    inputs:
      car:
        type: Car
        data:
          - {class: Car, speed: 3, at: {x: 1, y: 2}, trailer: null}
          - {at: {class: Point, x: 3, y: 4}, speed: 200, trailer: 0.5}
    steps:
      - map: 'car.at.x * car.speed + (car.trailer.nil? ? 0 : car.trailer)'
        into: y
    outputs: [y, car]
  expect:
    y: [3, 600.5]
    car:
      - {class: Car, at: {class: Point, x: 1, y: 2}, speed: 3, trailer: null}
      - {class: Car, at: {class: Point, x: 3, y: 4}, speed: 200, trailer: 0.5}

- name: the type of inline data is found from its members
  spec: |
    types: {A: {x: i8}, B: {}}
    inputs:
      v: {data: [[{class: A, x: 1}, null], [0.1, {class: B}]]}
      w: {data: [true, null, 3]}
    steps:
      - map: |
          if v.is_a?(A) then v.x elsif v.is_a?(f32) then 10 elsif v.nil? then 20 else 30 end
        into: y
    outputs: [y, w]
  expect: {"y": [[1, 20], [10, 30]], "w": [true, null, 3]}

- name: a union's tuple is not an axis
  spec: |
    inputs:
      v: {type: '[i32, i32] | nil', data: [null, [1, 2]]}
      w: {type: '[i32, i32] | nil', data: [[3, 4], null]}
    steps:
      - map: '(v.nil? ? 0 : v.sum) + (w.nil? ? 0 : (w)[1])'
        into: y
    outputs: [y]
  expect: {"y": [4, 3]}

- name: inline data lacks a field
  spec: |
    types: {A: {x: i8, y: i8}}
    inputs: {v: {type: A, data: [{x: 1}]}}
    outputs: [v]
  error: ["lacks", "'y'"]

- name: inline data has a class that the union has not
  spec: |
    types: {A: {x: i8}, B: {x: i8}}
    inputs: {v: {type: A | nil, data: [{class: B, x: 1}]}}
    outputs: [v]
  error: ["A | nil"]

- name: a record cannot hold itself
  spec: |
    types: {Node: {next: Node | nil}}
    outputs: []
  error: ["Node", "itself"]

- name: a union has one number type
  spec: |
    inputs: {v: {type: i32 | f32, data: [1]}}
    outputs: [v]
  error: ["i32", "f32", "one number"]

- name: an unknown field has a suggestion
  spec: |
    types: {Car: {speed: f32}}
    steps: [{map: Car.new(1).sped, into: y}]
    outputs: [y]
  error: ["sped", "speed"]

- name: no member has the method
  spec: |
    types: {A: {x: f32}, B: {x: f32}}
    steps: [{map: '(i == 0 ? A.new(1) : B.new(2)).fly', shape: 0, index: i, into: y}]
    outputs: [y]
  error: ["fly"]

- name: new takes every field
  spec: |
    types: {A: {x: f32, y: f32}}
    steps: [{map: A.new(1), into: y}]
    outputs: [y]
  error: ["A", "2"]

- name: a field that cannot hold its value is a fault
  spec: |
    types: {A: {x: u8}}
    steps: [{map: A.new(100 * i), shape: 4, index: i, into: y}]
    outputs: [y]
  error: ["300", "u8"]

- name: methods call one another, and the class has its own
  spec: |
    params: {scale: 2}
    types: {V: {x: f64, y: f64}}
    functions: |
      class V
        def self.unit(k)
          k == 0 ? V.new(1, 0) : new(0, 1)
        end
        def dot(other)
          @x * other.x + y * other.y
        end
        def norm2
          dot(self) * scale
        end
        def plus(o)
          V.new(@x + o.x, @y + o.y)
        end
      end
    steps:
      - {map: 'V.unit(i).plus(V.new(2, 3)).norm2', shape: 2, index: i, into: y}
    outputs: [y]
  expect: {"y": [36, 40]}

- name: recursion through methods is refused
  spec: |
    types: {A: {x: f32}}
    functions: |
      class A
        def f
          self.f
        end
      end
    steps: [{map: A.new(1).f, into: y}]
    outputs: [y]
  error: ["recurs"]

- name: an object changes its class
  spec: |
    types: {Egg: {age: i32}, Hen: {laid: i32}}
    functions: |
      class Egg
        def step
          @age >= 2 ? Hen.new(0) : Egg.new(@age + 1)
        end
      end
      class Hen
        def step
          @laid == 2 ? nil : Hen.new(@laid + 1)
        end
      end
    steps:
      - {map: Egg.new(i), shape: 4, index: i, type: Egg | Hen | nil, into: a}
      - repeat: 4
        steps:
          - {map: 'a.nil? ? a : a.step', into: a}
    outputs: [a]
  expect: {"a": [{"class": "Hen", "laid": 1}, {"class": "Hen", "laid": 2}, null, null]}

- name: narrowing through not, and, or and an early return
  spec: |
    types: {A: {x: i32}, B: {y: i32}}
    functions: |
      def weigh(v)
        return -1 if v.nil?
        return v.x if !v.is_a?(B) && v.x > 0
        v.is_a?(A) || v.y < 0 ? 0 : 10 * v.y
      end
    inputs:
      v: {data: [null, {class: A, x: 4}, {class: A, x: -4}, {class: B, y: 5}, {class: B, y: -5}]}
    steps: [{map: weigh(v), into: y}]
    outputs: [y]
  expect: {"y": [-1, 4, 0, 50, 0]}

- name: a search loop ends with a union
  spec: |
    inputs: {x: {data: [5, 7, 9, 7]}, wanted: {data: [7, 8, 5]}}
    steps:
      - map: |
          found = nil
          k = 0
          while found.nil? && k < size(x)
            found = k if x[k] == wanted
            k += 1
          end
          found
        into: y
    outputs: [y]
  expect: {"y": [1, null, 0]}

- name: equality of records and unions
  spec: |
    types: {A: {x: i32, y: i32}}
    inputs:
      a: {data: [{class: A, x: 1, y: 2}, {class: A, x: 1, y: 3}, null, 4, null]}
      b: {data: [{class: A, x: 1, y: 2}, {class: A, x: 1, y: 2}, null, 4, 0]}
    steps: [{map: [a == b, a != nil], into: [same, some]}]
    outputs: [same, some]
  expect: {"same": [true, false, true, true, false], "some": [true, true, false, true, false]}

- name: a built-in operator refuses a union
  spec: |
    steps: [{reduce: 'i.even? ? true : i', shape: 4, index: i, into: y}]
    outputs: [y]
  error: ["sum", "union"]

- name: a nil that reaches a built-in operator is a fault
  spec: |
    steps: [{reduce: 'i == 2 ? nil : i', shape: 4, index: i, into: y}]
    outputs: [y]
  error: ["sum", "union", "nil"]

- name: a value that could be nil but never is can be folded
  spec: |
    inputs: {x: {data: [1, 2, 3]}}
    steps:
      - {map: t = x if x > 0; t, into: v}
      - {reduce: v, into: y}
      - {scan: [v, v], op: [sum, max], into: z}
    outputs: [y, z]
  expect: {"y": 6, "z": [[1, 1], [3, 2], [6, 3]]}

- name: records and unions in every fold by a function
  spec: |
    types: {Best: {score: f32, who: i32}}
    functions: |
      def better(a, b)
        return b if a.nil?
        return a if b.nil?
        b.score > a.score || (b.score == a.score && b.who < a.who) ? b : a
      end
    steps:
      - {map: 'i % 3 == 0 ? nil : Best.new(i * 7 % 1000, i)', shape: 100000, index: i, into: v}
      - {reduce: v, op: better, into: best}
      - {scan: v, op: better, exclusive: true, init: nil, into: running}
      - {map: 'running[i * i * i]', shape: 4, index: i, into: some}
      - {scatter: v, index: i, at: i % 3, bins: 3, op: better, init: nil, into: bins}
    outputs: [best, some, bins]
  expect:
    best: {class: Best, score: 999, who: 857}
    some: [null, null, {class: Best, score: 49, who: 7}, {class: Best, score: 182, who: 26}]
    bins: [null, {class: Best, score: 999, who: 2857}, {class: Best, score: 999, who: 857}]

- name: records and unions in select, sort, zip and reshape
  spec: |
    types: {A: {x: i32}, B: {x: i32, heavy: bool}}
    inputs:
      v: {data: [{class: A, x: 4}, {class: B, x: 1, heavy: true}, null, {class: A, x: 2}, {class: B, x: 3, heavy: false}]}
    steps:
      - {select: v, where: '!v.nil?', into: things}
      - {sort: things, by: things.x, into: sorted}
      - {map: sorted.x, into: xs}
      - {zip: [sorted, xs], into: pairs}
      - {reshape: pairs, shape: [2, 2], into: y}
      - {select: v, where: v.is_a?(B) && v.heavy, into: heavy}
      - {scatter: v.x, at: 'v.is_a?(A) ? 0 : 1', bins: 2, where: not v.nil?, into: totals}
      - {assert: v.nil? || v.x > 0}
    outputs: [y, heavy, totals]
  expect:
    y:
      - [[{class: B, x: 1, heavy: true}, 1], [{class: A, x: 2}, 2]]
      - [[{class: B, x: 3, heavy: false}, 3], [{class: A, x: 4}, 4]]
    heavy: [{class: B, x: 1, heavy: true}]
    totals: [6, 4]

- name: a loop of stencils over unions
  spec: |
    types: {Grain: {weight: i32}}
    steps:
      - {map: 'i % 50 == 0 ? Grain.new(i) : nil', shape: 3000, index: i, into: cell}
      - repeat: 21
        steps:
          - stencil: |
              left = cell[-1]
              left.nil? ? nil : Grain.new(left.weight + 1)
            over: cell
            border: {pad: nil}
            into: cell
      - {reduce: [cell.weight, i], index: i, where: cell.is_a?(Grain), into: y}
    outputs: [y]
  expect: {"y": [89760, 89760]}

- name: borders of records
  spec: |
    types: {P: {a: i32, b: f32}}
    steps:
      - {map: 'P.new(i, 0.5)', shape: 3, index: i, into: p}
      - {stencil: 'p[1].a + p[-1].b', over: p, border: {pad: 'P.new(10, 20)'}, into: padded}
      - {stencil: 'p[1]', over: p, border: keep, into: kept}
      - {stencil: 'p[1].a', over: p, border: {result: nil}, type: i32 | nil, into: cut}
      - {map: kept.a, into: kept}
    outputs: [padded, kept, cut]
  expect: {"padded": [21, 2.5, 10.5], "kept": [1, 2, 2], "cut": [1, 2, null]}

- name: branches and histories of records
  spec: |
    params: {flag: true}
    types: {A: {x: i32}, B: {y: f32}}
    steps:
      - if: flag
        steps: [{map: A.new(1), type: A | B, into: v}]
        else: [{map: B.new(2), type: A | B, into: v}]
      - repeat: 3
        collect: {history: v}
        steps: [{map: 'v.is_a?(A) ? B.new(v.x + 0.5) : A.new(2 * v.y)', into: v}]
    outputs: [history]
  expect: {"history": [{"class": "B", "y": 1.5}, {"class": "A", "x": 3}, {"class": "B", "y": 3.5}]}

- name: an array of nil
  spec: |
    steps:
      - {map: nil, shape: 2, into: nothing}
      - {select: nothing, where: i > 0, index: i, into: less}
      - {sort: nothing, by: -i, index: i, into: sorted}
      - {reduce: nothing.nil?, into: count}
    outputs: [nothing, less, sorted, count]
  expect: {"nothing": [null, null], "less": [null], "sorted": [null, null], "count": 2}

- name: halves round to even, overflow and keep subnormals
  spec: |
    inputs:
      x: {type: f64, data: [2049, 2051, 65519, 65520, 6e-8, 2.9e-8, 1.00048828125000023, 257, 259, 3.4e38]}
    steps: [{map: [f16(x), bf16(x)], into: [h, b]}]
    outputs: [h, b]
  expect:
    h: [2048, 2052, 65504, inf, 5.9604644775390625e-8, 0, 1.0009765625, 257, 259, inf]
    b: [2048, 2048, 65536, 65536, 6.007030606269836e-8, 2.898741513490677e-8, 1, 256, 260, inf]

- name: sums of halves do not drift, and their folds keep the type
  spec: |
    steps:
      - {map: f16(1), shape: 5000, into: h}
      - {reduce: [h, bf16(h), h], op: [sum, sum, mean], into: y}
    outputs: [y]
  expect: {"y": [5000, 4992, 1]}

- name: a loop of stencils rounds to half in every pass
  spec: |
    steps:
      - {map: 2040, shape: [40, 300], type: f16, into: u}
      - repeat: 20
        steps: [{stencil: 'max(u[0, 1], u[1, 0]) + 1', over: u, border: wrap, type: f16, into: u}]
      - {reduce: [u, u], op: [min, max], into: y}
    outputs: [y]
  expect: {"y": [2048, 2048]}

- name: in a method, the record's names come before the spec's
  spec: |
    params: {g: 9.8}
    types: {A: {n: i32, t: [i32, i32]}}
    inputs: {t: {shape: [n], data: [7, 8, 9]}}
    functions: |
      class A
        def g
          2
        end
        def f
          n += 1
          g * n + t[0] + t.size
        end
      end
    steps: [{map: 'A.new(10, [100, 0]).f', into: y}]
    outputs: [y]
  expect: {"y": 124}

- name: a loop's first round may lack what later ones use
  spec: |
    types: {A: {x: i32}, B: {y: i32}}
    steps:
      - map: |
          b = A.new(0)
          for j in 0...3
            d = before[0] + 1 if j > 0
            before = [j, 5]
            b = B.new((j > 0 ? b.y : 0) + 10)
          end
          [d, b]
        into: y
    outputs: [y]
  expect: {"y": [2, {"class": "B", "y": 30}]}

- name: an error in a loop stands if no round mends it
  spec: |
    types: {A: {x: i32}}
    steps: [{map: 't = 0; for j in 0...3; t += j > 0 ? A.new(j).z : 1; t += 1; end; t', into: y}]
    outputs: [y]
  error: ["A has no field", "'z'"]

- name: a number that a half cannot hold joins it as f32
  spec: |
    inputs: {h: {type: f16, data: [1]}}
    steps: [{map: 'max(h, 1e5)', into: y}]
    outputs: [y]
  expect: {"y": [100000]}

- name: a union of tuples is unpacked and assigned into
  spec: |
    steps:
      - map: |
          t = i == 0 ? [1, 2] : [3, 4, 5]
          t[0] = 9
          return t.sum if i == 0
          a, b, c = t
          a * b * c
        shape: 2
        index: i
        into: y
    outputs: [y]
  expect: {"y": [11, 180]}

- name: a test that the type rules out guards its code
  spec: |
    types: {A: {x: i32}}
    inputs: {k: {data: [1]}}
    steps: [{map: 'k.is_a?(A) ? k.x : 5', into: y}]
    outputs: [y]
  expect: {"y": [5]}
