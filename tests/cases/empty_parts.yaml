- name: a small loop keeps an array whose updated part is empty in every pass
  spec: |
    params: {n: 1}
    steps:
      - {map: k, shape: [n, 5], index: [j, k], into: x}
      - repeat: 3
        counter: r
        steps:
          - {stencil: 'x[0, 1] + 1', over: x, border: clamp, into: x}
          - {map: 9, into: 'x[n:, r:]'}
    outputs: [x]
  expect: {x: [[6, 7, 7, 7, 7]]}
