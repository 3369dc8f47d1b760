description: The points lie along the last axis.
params: {n: 1000000, k: 32, d: {value: 8, const: true}, passes: 5}
inputs:
  x: {type: f32, shape: [d, n], sample: [-1, 1]}
steps:
  - {map: 'x[a, c]', shape: [k, d], index: [c, a], into: mu}
  - {map: 'a == b ? 0.25 : 0.0', shape: [k, d, d], index: [c, a, b], into: cov}
  - {map: 1.0 / k, shape: [k], into: weight}
  - repeat: passes
    steps:
      # The inverse of each Cholesky factor.
      - map: |
          l = Array.new(d, Array.new(d, 0.0))
          w = l
          for i in 0...d
            for j in 0..i
              s = cov[c, i, j]
              for q in 0...j
                s -= l[i][q] * l[j][q]
              end
              l[i][j] = i == j ? sqrt(s) : s / l[j][j]
            end
          end
          logdet = 0.0
          for i in 0...d
            logdet += log(l[i][i])
            for j in 0..i
              s = i == j ? 1.0 : 0.0
              for q in j...i
                s -= l[i][q] * w[q][j]
              end
              w[i][j] = s / l[i][i]
            end
          end
          [w, log(weight) - logdet - d / 2.0 * log(2 * PI)]
        index: c
        into: [white, bias]
      - map: |
          q = 0.0
          for a in 0...d
            z = 0.0
            for b in 0..a
              z += white[c][a][b] * (x[b, i] - mu[c, b])
            end
            q += z * z
          end
          bias[c] - q / 2
        shape: [n, k]
        index: [i, c]
        into: logp
      - {reduce: logp, op: max, axis: 1, keepdims: true, into: top}
      - {reduce: exp(logp - top), axis: 1, keepdims: true, into: norm}
      - {map: exp(logp - top) / norm, into: resp}
      - {reduce: top + log(norm), op: mean, into: loglik}
      - {reduce: resp, axis: 0, into: mass}
      - {reduce: 'resp[i, c] * x[a, i] / mass[c]', shape: [n, k, d], index: [i, c, a], axis: 0, into: mu}
      - reduce: resp[i, c] * (x[a, i] - mu[c, a]) * (x[b, i] - mu[c, b])
        shape: [n, k, d, d]
        index: [i, c, a, b]
        axis: 0
        into: spread
      - {map: 'spread / mass[c] + (a == b ? 1e-6 : 0)', index: [c, a, b], into: cov}
      - {map: mass / n, into: weight}
outputs: [weight, mu, cov, loglik]
