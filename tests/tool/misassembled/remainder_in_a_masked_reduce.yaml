float: "f64"
types: {"Car": {"speed": "f16", "id": "u64"}, "Bus": {"load": "i8", "lead": "Car"}}
params: {"p": {"type": "i16", "value": 13, "const": false}, "n_0": {"type": "i64", "value": 5}}
inputs: {}
functions: |
  def first(a, b) a end
  def last(a, b) b end
  def add(a, b) a + b end
  def compose(a, b) [a[0] * b[0], a[1] * b[0] + b[1]] end
  class Car
    def weight
      f64(@speed) + f64(@id)
    end
  end
  class Bus
    def weight
      @lead.weight * f64(@load)
    end
  end
steps:
  - map: "(rand_bits(50, at0 * 1 + at1 * 5003)).odd?"
    shape: ["n_0", "67"]
    index: ["at0", "at1"]
    keep: false
    into: "v_1"
  - map: "i8((rand_bits(10, at0 * 1 + at1 * 5003) % 23))"
    shape: ["n_0", "67"]
    index: ["at0", "at1"]
    keep: false
    into: "v_2"
  - reduce: "i8((v_2).clamp((false ? i8(3) : i8(p)), v_2))"
    op: "bit_or"
    shape: ["n_0", "67"]
    index: ["at0", "at1"]
    where: "((v_2 > 3) != (i64(at0) % 3 != 1))"
    keepdims: false
    into: "v_5"
  - select: "i16(v_5)"
    where: "((v_5 > 0) || (f32(12.25) != f32(v_5)))"
    into: "v_6"
  - repeat: 5
    counter: "r_7"
    until: "((r_7 > 0) == (i32(r_7) >= i32(v_5)))"
    steps:
      - map: "i16(v_6 - i16(v_5))"
        shape: ["size(v_6)"]
        index: ["at0"]
        into: "v_6"
      - select: "i16(((size(v_6) > 0 ? v_6[i64(v_1[i64(v_6) % size(v_1, 0), i64(v_6) % size(v_1, 1)]) % size(v_6, 0)] : i16(1)) ^ v_6))"
        where: "((v_6 > 3) ^ (i16(r_7) > p))"
        shape: ["size(v_6)"]
        index: ["at0"]
        into: "v_6"
outputs: ["r_7", "v_1", "v_6"]
