description: PageRank of a graph that is a list of edges.
params: {nodes: 1000000, edges: 16000000, passes: 20, damping: 0.85}
inputs:
  source: {type: i32, shape: [edges], sample: [0, nodes]}
  target: {type: i32, shape: [edges], sample: [0, nodes]}
steps:
  - {scatter: 1, at: source, bins: nodes, into: degree}
  - {map: 1.0 / nodes, shape: nodes, into: score}
  - repeat: passes
    steps:
      - {scatter: 'score[source] / degree[source]', at: target, bins: nodes, into: inflow}
      - {reduce: score, where: degree == 0, into: stranded}
      - {map: (1 - damping) / nodes + damping * (inflow + stranded / nodes), into: score}
outputs: [score]
