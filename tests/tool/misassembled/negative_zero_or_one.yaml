float: "f64"
types: {"Car": {"speed": "f64", "id": "u64"}, "Bus": {"load": "i32", "lead": "Car"}}
params: {"p": {"type": "u8", "value": 1, "const": false}, "n_0": {"type": "i64", "value": 4}}
inputs: {"x_1": {"type": "i32", "shape": ["n_0", "13"], "data": [[0, 0, 828885227, -8, -3, 13, 7, 2147483647, -6, 6, 2147483647, -1598993360, -4], [18, -5, -4, 4, -6, 2002079178, 18, -7, 3, 3, -5, 5, -2147483648], [-1, 18, 11, 16, -2, 1363502850, -847895672, 1, 11, -9, 13, 15, 2147483647], [11, 15, -5, 9, 17, -2147483648, 2147483647, 0, -3, 17, -1, -3, -2147483648]]}, "x_2": {"type": "f32", "shape": ["n_0", "13"], "data": [[0.0, -8.875, -1.875, "-inf", 13.875, -5.75, 2.5, -15.0, 9.75, 7.0, 19.0, -1.125, -2.375], [-14.625, 11.625, 13.875, 0.75, -0.0, -7.625, 22.75, -22.375, -19.25, -2.0, 7.25, -8.375, 11.875], ["nan", 16.375, 14.125, 13.0, 7.0, -2.25, -17.375, -0.0, -16.875, 60000.0, 18.25, -14.75, -3.0], [16.25, 23.75, -8.5, 14.125, -6.875, -13.25, -15.25, 12.875, -14.75, -11.75, -22.125, -0.0, -15.125]]}}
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
  - stencil: "f32(x_2[1, 1] + f32(((x_2[-1, 0] > 1) ? -0.0 : 1.0)))"
    over: "x_2"
    index: ["at0", "at1"]
    border: "wrap"
    into: "v_5"
  - scan: "f32(v_5 + f32(f32(1 - 2 * i64((i64(x_1) % 3 != 1)))))"
    op: "last"
    shape: ["n_0", "13"]
    index: ["at0", "at1"]
    axis: 0
    exclusive: false
    restart: "(true ^ (at1 > 0))"
    into: "v_6"
  - if: "(v_6[i64(p) % size(v_6, 0), i64(p) % size(v_6, 1)] > 3)"
    steps:
      - map: "fma(v_6[i64(v_6) % size(v_6, 0), i64(x_1[at1 % size(x_1, 0), i64(x_1) % size(x_1, 1)]) % size(v_6, 1)], f32(at0), f32(18.125))"
        shape: ["n_0", "13"]
        index: ["at0", "at1"]
        into: "v_6"
    else:
      - stencil: "f32(v_6[at1 % 3 - 1, 0] + f32(begin t_10 = i8(v_6[1, -1]); for k_9 in 0...(i64(v_6[-1, 1]) % 3) do t_10 = bf16(-16.25) end; t_10 / 4 end))"
        over: "v_6"
        index: ["at0", "at1"]
        offsets: {"distance": 1}
        border: [{"pad": "f32(0.1)"}, "clamp"]
        into: "v_6"
outputs: ["x_1", "v_5", "v_6"]
