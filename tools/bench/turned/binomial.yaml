description: The options lie along the last axis.
params: {options: 16384, levels: 512, rate: 0.03}
inputs:
  spot: {type: f32, shape: [options], sample: [80, 120]}
  strike: {type: f32, shape: [options], sample: [80, 120]}
  sigma: {type: f32, shape: [options], sample: [0.1, 0.4]}
steps:
  - {map: sigma * sqrt(1.0 / levels), into: move}
  - {map: (exp(rate / levels) - exp(-move)) / (exp(move) - exp(-move)), into: up}
  - map: max(strike[o] - spot[o] * exp(move[o] * (2 * j - levels)), 0)
    shape: [levels + 1, options]
    index: [j, o]
    into: value
  - repeat: levels
    counter: t
    steps:
      - map: |
          held = exp(-rate / levels) * (up[o] * value[1:, :] + (1 - up[o]) * value[:-1, :])
          max(held, strike[o] - spot[o] * exp(move[o] * (2 * j - (levels - 1 - t))))
        index: [j, o]
        into: value
  - {map: 'value[0, :]', into: price}
outputs: [price]
