float: "f64"
types: {"Car": {"speed": "f32", "id": "i32"}, "Bus": {"load": "i64", "lead": "Car"}}
params: {"p": {"type": "i32", "value": -2, "const": false}}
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
  - map: "Bus.new(i64((rand_bits(24, at0 * 1) % 23)), Car.new(f32((f32(i8(rand_bits(81, at0 * 1))) / 8)), i32((rand_bits(56, at0 * 1) % 23))))"
    shape: ["4099"]
    index: ["at0"]
    keep: false
    into: "v_0"
  - stencil: "(((at0 > 1) ? (i64(at0) % 5 != 1) : (i64(at0) % 5 != 1)) ? v_0[-2] : (((v_0[1]).weight > 0) ? v_0[1] : v_0[1]))"
    over: "v_0"
    index: ["at0"]
    border: "keep"
    into: "v_1"
  - scatter: "bf16((bf16((v_0).weight) > 1 ? -0.5 : 0.5) * 2)"
    op: "sum"
    init: "3"
    shape: ["4099"]
    index: ["at0"]
    bins: ["300"]
    at: "(i64((v_0).weight) + i64((v_1).weight)) % 300"
    into: "v_4"
  - stencil: "((i64((v_0[-1]).weight) % 5 != 1) ? v_0[2] : Bus.new((v_0[-1]).load, Car.new(f32(((v_0[2]).lead).id), i32((v_0[2]).load))))"
    over: "v_0"
    index: ["at0"]
    border: "reflect"
    into: "v_5"
outputs: ["v_1", "v_4", "v_5"]
