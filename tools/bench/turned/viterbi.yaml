description: The sequences lie along the last axis.
params: {batch: 2048, len: 1000, states: 64, symbols: 32}
inputs:
  start: {type: f32, shape: [states], sample: [-8, 0]}
  trans: {type: f32, shape: [states, states], sample: [-8, 0]}
  emit: {type: f32, shape: [symbols, states], sample: [-8, 0]}
  obs: {type: i32, shape: [len, batch], sample: [0, 32]}
steps:
  - {map: 'start[j] + emit[obs[0, b], j]', shape: [states, batch], index: [j, b], into: delta}
  - repeat: len - 1
    counter: t
    collect: {back: from}
    steps:
      - {map: 'delta[i, b] + trans[i, j]', shape: [states, states, batch], index: [i, j, b], into: cand}
      - {reduce: cand, op: argmax, axis: 0, type: u8, into: from}
      - {reduce: cand, op: max, axis: 0, into: top}
      - {map: 'top + emit[obs[t + 1, b], j]', index: [j, b], into: delta}
  - {reduce: delta, op: max, axis: 0, into: score}
  - {reduce: delta, op: argmax, axis: 0, type: u8, into: last}
  - {map: last, into: state}
  - repeat: len - 1
    counter: r
    collect: {reversed: state}
    steps:
      - {map: 'back[len - 2 - r, state, b]', index: b, into: state}
  - {map: 'at == len - 1 ? last[b] : reversed[len - 2 - at, b]', shape: [batch, len], index: [b, at], into: path}
outputs: [score, path]
