description: The pass in which each point escapes, or 0. A point is dropped once it has.
float: f64
params: {xn: 1000, yn: 1000, maxiter: 200, horizon: 2.0}
steps:
  - map: |
      c = complex(-2.25 + 3.0 * j / (xn - 1), -1.25 + 2.5 * i / (yn - 1))
      z, escape = 0 * c, 0
      for t in 1..maxiter
        z = z * z + c
        if abs(z) > horizon
          escape = t
          break
        end
      end
      escape
    shape: [yn, xn]
    index: [i, j]
    into: out
outputs: [out]
