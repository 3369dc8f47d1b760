description: The angles between pairs of points on a sphere, by the haversine formula.
params: {n: 10000000}
inputs:
  lat1: {type: f64, shape: [n]}
  lon1: {type: f64, shape: [n]}
  lat2: {type: f64, shape: [n]}
  lon2: {type: f64, shape: [n]}
steps:
  - {map: sin((lat2 - lat1) / 2) ** 2 + cos(lat1) * cos(lat2) * sin((lon2 - lon1) / 2) ** 2, into: h}
  - {map: '2 * atan2(sqrt(h), sqrt(1 - h))', into: out}
outputs: [out]
