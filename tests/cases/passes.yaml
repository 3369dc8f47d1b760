# A fault names the pass of the innermost loop around it, however that loop runs.
- name: a fault in a loop of maps names its pass
  spec: |
    steps:
      - {map: i, shape: [3, 4], index: [i, j], into: x}
      - repeat: 20
        counter: r
        steps: [{map: 'x + 1 / (i == 2 && j == 1 ? 14 - r : 1)', index: [i, j], into: x}]
    outputs: [x]
  error: ["in step 'x' at position [2, 1], in pass 14"]
- name: likewise in a loop of many maps
  spec: |
    steps:
      - {map: i, shape: [300, 4], index: [i, j], into: x}
      - repeat: 20
        counter: r
        steps: [{map: 'x + 1 / (i == 290 && j == 1 ? 17 - r : 1)', index: [i, j], into: x}]
    outputs: [x]
  error: ["in step 'x' at position [290, 1], in pass 17"]
- name: an assert of rank 0 names its pass
  spec: |
    steps:
      - {map: 1, into: x}
      - repeat: 20
        steps: [{map: 2 * x, into: x}, {assert: x < 100, message: too large}]
    outputs: [x]
  error: [too large, in pass 6]
- name: a fault in a loop of stencils names its pass
  spec: |
    steps:
      - {map: i, shape: [90, 70], index: [i, j], into: u}
      - repeat: 30
        counter: r
        steps:
          - {stencil: 'u[1, 0] + 1 / (i == 50 && j == 3 ? 21 - r : 1)', over: u, index: [i, j], border: clamp, into: u}
    outputs: [u]
  error: ["at position [50, 3], in pass 21"]
- name: a fault in a loop with a fold names its pass
  spec: |
    steps:
      - {map: i, shape: 100, index: i, into: x}
      - repeat: 9
        counter: r
        steps:
          - {reduce: x, op: max, into: top}
          - {map: 'top + 1 / (i == 7 ? 5 - r : 1)', shape: 100, index: i, into: x}
    outputs: [x]
  error: ["at position [7], in pass 5"]
- name: a fault in the first pass names pass 0
  spec: |
    steps:
      - {map: i, shape: 100, index: i, into: x}
      - repeat: 9
        steps: [{sort: 'x / (x - 40)', into: x}]
    outputs: [x]
  error: ["at position [40], in pass 0"]
- name: the pass is that of the innermost loop
  spec: |
    steps:
      - {map: i, shape: 100, index: i, into: x}
      - repeat: 9
        counter: outer
        steps:
          - repeat: 4
            counter: inner
            steps:
              - {reduce: x, op: max, into: top}
              - {map: 'top + 1 / (i == 7 && outer == 6 ? 2 - inner : 1)', shape: 100, index: i, into: x}
    outputs: [x]
  error: ["at position [7], in pass 2"]
- name: also where that is a loop of maps
  spec: |
    steps:
      - {map: i, shape: 10, index: i, into: x}
      - repeat: 9
        counter: outer
        steps:
          - {stencil: 'x[1]', over: x, border: clamp, into: x}
          - repeat: 4
            counter: inner
            steps: [{map: 'x + 1 / (i == 7 && outer == 6 ? 2 - inner : 1)', index: i, into: x}]
    outputs: [x]
  error: ["at position [7], in pass 2"]
- name: after an inner loop the pass is the outer one's again
  spec: |
    steps:
      - {map: i, shape: 10, index: i, into: x}
      - repeat: 9
        counter: outer
        steps:
          - {repeat: 4, steps: [{map: x + 1, into: x}]}
          - {map: 'x + 1 / (i == 7 ? 6 - outer : 1)', index: i, into: x}
    outputs: [x]
  error: ["at position [7], in pass 6"]
- name: a size that goes wrong names its pass
  spec: |
    steps:
      - {map: 1, shape: 3, into: x}
      - repeat: 9
        counter: r
        steps: [{map: 1, shape: 3 - r, into: y}, {reduce: y, into: total}, {map: x + total, into: x}]
    outputs: [x]
  error: [in pass 4]
