description: Totals and means of a table of orders by region and status, and the ten customers who spent most.
params: {rows: 50000000, customers: 1000000}
inputs:
  region: {type: u8, shape: [rows], sample: [0, 5]}
  status: {type: u8, shape: [rows], sample: [0, 3]}
  day: {type: i32, shape: [rows], sample: [0, 2500]}
  customer: {type: i32, shape: [rows], sample: [0, customers]}
  price: {type: f64, shape: [rows], sample: [1, 1000]}
  discount: {type: f64, shape: [rows], sample: [0, 0.1]}
steps:
  - {map: price * (1 - discount), into: paid}
  - {scatter: paid, at: [region, status], where: day < 2400, bins: [5, 3], into: revenue}
  - {scatter: discount, at: [region, status], where: day < 2400, bins: [5, 3], op: mean, into: mean_discount}
  - {scatter: paid, at: customer, bins: customers, into: spent}
  - {sort: c, by: spent, index: c, descending: true, first: 10, into: best}
outputs: [revenue, mean_discount, best]
