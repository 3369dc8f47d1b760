float: "f64"
types: {"Car": {"speed": "f16", "id": "u64"}, "Bus": {"load": "bf16", "lead": "Car"}}
params: {"p": {"type": "bf16", "value": 13.125, "const": false}, "n_0": {"type": "i64", "value": 3}, "z_2": {"type": "i64", "value": 0}, "n_11": {"type": "i64", "value": 17}, "n_12": {"type": "i64", "value": 65}, "n_13": {"type": "i64", "value": 5}}
inputs: {"x_1": {"type": "bf16", "shape": ["n_0"], "data": [6.125, 0.0, 20.125]}}
constants: {"c_6": [[-1], [0], [0]]}
functions: |
  def first(a, b) a end
  def last(a, b) b end
  def add(a, b) a + b end
  def compose(a, b) [a[0] * b[0], a[1] * b[0] + b[1]] end
  def drift(state, x) state * 3 - x end
  def tally(state, x) [state[0] + 1, state[1] / 2 + x * state[0]] end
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
  - map: "3 * at0 + 1"
    shape: ["n_0"]
    index: ["at0"]
    into: "v_3"
  - repeat: 9
    steps:
      - stencil: "v_3[1] - v_3[-1] == 6 ? v_3 : v_3 / z_2"
        over: "v_3"
        border: "keep"
        into: "v_3"
      - stencil: "bf16((begin t_5 = bf16(1); for k_4 in 0...3 do next if k_4 == 0; t_5 = bf16(t_5 * 2 + x_1[c_6[k_4][0]]) end; t_5 end - bf16((bf16(v_3[v_3 % size(v_3, 0)]) * x_1[0]))))"
        over: "x_1"
        index: ["at0"]
        border: "wrap"
        into: "x_1"
  - map: "f64((i64(max(f64(x_1[i64(p) % size(x_1, 0)]), f64(x_1[2, nil, nil]))) % 5 + at0 * at1 + at1) % 5)"
    keep: true
    shape: ["n_11", "n_13"]
    index: ["at0", "at1"]
    into: "v_16"
  - map: "f64((i64((((at1 > 3) || !(f64(0.0) > v_16[at0 % size(v_16, 0), at1 % size(v_16, 1)])) ? f64(x_1[at1 % size(x_1, 0)]) : f64(f64(at0) + f64(begin t_18 = 0.5; for k_17 in 0...(at1 % 3) do t_18 = u16(at0) end; t_18 / 4 end)))) % 5 + at0 * at1 + at1) % 5)"
    keep: true
    shape: ["n_13", "n_12"]
    index: ["at0", "at1"]
    into: "v_19"
  - reduce: "(v_16[i, k] - v_19[k, j]) ** 2"
    op: "sum"
    init: 3
    shape: ["n_11", "n_12", "n_13"]
    index: ["i", "j", "k"]
    axis: 2
    into: "v_20"
  - repeat: 5
    counter: "r_21"
    until: "(i64(v_20[r_21 % size(v_20, 0), r_21 % size(v_20, 1)]) % 3 != 1)"
    steps:
      - scatter: "(true ? v_20 : f64(at1))"
        op: "max"
        onto: "v_20"
        shape: ["n_11", "n_12"]
        index: ["at0", "at1"]
        at: ["((at1 + at0) % min(n_11, 3))", "(i64(at0 + i64(begin t_27 = u32(at1); for k_26 in 0..(at1 % 3) do t_27 = f32(2.5) end; t_27 / 4 end)) % min(n_12, 3))"]
        where: "((v_20 > 0) ^ !(at0 > 3))"
        into: "v_20"
outputs: ["r_21", "v_3", "v_20"]
