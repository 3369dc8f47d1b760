float: "f64"
types: {"Car": {"speed": "f32", "id": "u32"}, "Bus": {"load": "f16", "lead": "Car"}}
params: {"p": {"type": "bf16", "value": 18.875, "const": false}, "n_0": {"type": "i64", "value": 7}, "n_1": {"type": "i64", "value": 7}}
inputs: {"x_2": {"type": "f32", "shape": ["n_0", "n_1"], "data": [["-inf", -22.5, 1.375, 21.5, 11.0, 2.375, -21.5], ["nan", -0.875, -24.625, 8.625, -5.625, 0.0, -20.0], [5.0, -16.125, -17.75, -23.75, 2.5, -22.625, 11.875], [18.875, 5.5, 15.125, -16.375, 9.375, 3.75, -12.375], [-0.0, "-inf", -8.375, 17.25, -16.375, 9.5, 18.75], [-15.875, 0.0, 8.625, 23.5, "inf", 7.5, 1.625], [-8.125, -4.375, -14.0, -2.5, -6.25, 14.75, -4.875]]}}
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
  - sort: "x_2"
    descending: false
    shape: ["n_0", "n_1"]
    index: ["at0", "at1"]
    by: "u16(x_2)"
    into: "v_3"
  - if: "(i64(x_2[i64(v_3[i64(p) % size(v_3, 0), i64(p) % size(v_3, 1)]) % size(x_2, 0), i64(p) % size(x_2, 1)]) % 3 != 1)"
    steps:
      - stencil: "(x_2[3, 4]).clamp(((i64(v_3[i64(x_2) % size(v_3, 0), i64(x_2) % size(v_3, 1)]) % 3 != 1) ? v_3[i64(x_2[3, -2]) % size(v_3, 0), i64(p) % size(v_3, 1)] : f32(-17.875)), x_2[3, -2])"
        over: "x_2"
        index: ["at0", "at1"]
        border: {"result": "f32(23.5)"}
        into: "x_2"
outputs: ["v_3", "x_2"]
