float: "f64"
types: {"Car": {"speed": "bf16", "id": "i8"}, "Bus": {"load": "u64", "lead": "Car"}}
params: {"p": {"type": "f64", "value": 17.0, "const": false}, "n_0": {"type": "i64", "value": 7}, "n_1": {"type": "i64", "value": 2}}
inputs: {"x_2": {"type": "nil", "shape": ["n_0", "n_1"], "data": [[null, null], [null, null], [null, null], [null, null], [null, null], [null, null], [null, null]]}, "x_3": {"type": "u8", "shape": ["n_0", "n_1"], "data": [[18, 255], [19, 255], [8, 2], [78, 16], [9, 0], [8, 17], [3, 15]]}}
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
  - stencil: "u8((x_3[at1 % 3 - 1, 0] + u8((u8((x_2).nil?) % (u8(at0) | 1)))))"
    over: "x_3"
    index: ["at0", "at1"]
    offsets: {"distance": 1}
    border: ["clamp", "keep"]
    into: "v_8"
  - reduce: "min(u64(v_8), (u64(v_8)).clamp(u64(at1), u64((x_2).nil?)))"
    op: "add"
    init: "u64(0)"
    commutative: false
    shape: ["n_0", "n_1"]
    index: ["at0", "at1"]
    axis: [0]
    where: "((i64(at1) % 3 != 1) ^ !((i64(v_8) % 3 != 1) == (i64(x_3) % 3 != 1)))"
    keepdims: false
    into: "v_13"
  - zip: ["x_2", "x_3"]
    into: "v_14"
outputs: ["x_2", "v_13", "v_14"]
