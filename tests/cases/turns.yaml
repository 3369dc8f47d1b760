# A pass writes over what its loop carries, unless another name may stand for that.
- name: leapfrog writes over the older level
  spec: |
    steps:
      - {map: [i * i, i], shape: 5, index: i, into: [u, old]}
      - repeat: 3
        steps: [{stencil: '[u[-1] + u[1] - old, u]', over: u, border: wrap, into: [u, old]}]
    outputs: [u, old]
  expect: {"u": [25, 21, 20, 17, 7], "old": [8, 24, 16, 4, 18]}
  gpu: {plan: {in place of: 1}}

- name: but not if both levels start as one array
  spec: |
    steps:
      - {map: [i * i, i], shape: 5, index: i, into: [u, old]}
      - {map: u, into: old}
      - repeat: 3
        steps: [{stencil: '[u[-1] + u[1] - old, u]', over: u, border: wrap, into: [u, old]}]
    outputs: [u]
  expect: {"u": [17, 3, 6, 11, -7]}

- name: or if the first is needed afterwards
  spec: |
    steps:
      - {map: [i * i, i], shape: 5, index: i, into: [u, old]}
      - {map: old, into: first}
      - repeat: 3
        steps: [{stencil: '[u[-1] + u[1] - old, u]', over: u, border: wrap, into: [u, old]}]
    outputs: [u, first]
  expect: {"u": [25, 21, 20, 17, 7], "first": [0, 1, 2, 3, 4]}

- name: or by the next pass of an outer loop
  spec: |
    steps:
      - {map: [i * i, i], shape: 5, index: i, into: [u, old]}
      - {map: old, into: first}
      - repeat: 2
        steps:
          - {map: first, into: old}
          - repeat: 3
            steps: [{stencil: '[u[-1] + u[1] - old, u]', over: u, border: wrap, into: [u, old]}]
    outputs: [u]
  expect: {"u": [60, 61, 64, 69, 76]}

- name: or if it is the caller's
  spec: |
    inputs: {u: {data: [0, 1, 4, 9, 16]}, old: {data: [0, 1, 2, 3, 4]}}
    steps:
      - repeat: 3
        steps: [{stencil: '[u[-1] + u[1] - old, u]', over: u, border: wrap, into: [u, old]}]
    outputs: [u]
  expect: {"u": [25, 21, 20, 17, 7]}
  gpu: {plan: {in place of: 0}}
