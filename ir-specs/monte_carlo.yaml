description: Pi, from the share of random points that fall in a quarter circle. The points are never stored.
params: {samples: 4000000, seed: 1}
steps:
  - reduce: hypot(rand(seed, i, 0), rand(seed, i, 1)) < 1
    op: mean
    shape: samples
    index: i
    into: share
  - map: [4 * share, 4 * sqrt(share * (1 - share) / samples)]
    into: [estimate, standard_error]
outputs: [estimate, standard_error]
