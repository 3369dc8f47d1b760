- name: assignments inside subscripts do not take exponential time
  spec: |
    steps:
      - map: |
          t = [0]
          t[t[t[t[t[t[t[t[t[t[t[t[t[t[t[t[t[t[t[t[t[t[t[t[0] += 0] += 0] += 0] += 0] += 0] += 0] += 0] += 0] += 0] += 0] += 0] += 0] += 0] += 0] += 0] += 0] += 0] += 0] += 0] += 0] += 0] += 0] += 0] += 0
        into: y
    outputs: [y]
  error: ["limit of 1000000 terms"]

- name: a limit that is met in a loop is not taken for a doubt about types
  spec: |
    functions: |
      def a(v); v; v; v; v; v; v; v; v; v; v; v; v; v; v; v; v; v; v; v; v; end
      def b(v); a(a(a(a(a(a(a(a(a(a(a(a(a(a(a(a(v)))))))))))))))); end
      def c(v); b(b(b(b(b(b(b(b(b(b(b(b(b(b(b(b(v)))))))))))))))); end
      def d(v); c(c(c(c(c(c(c(c(c(c(c(c(c(c(c(c(v)))))))))))))))); end
      def e(v); d(d(d(d(d(d(d(d(d(d(d(d(d(d(d(d(v)))))))))))))))); end
    steps:
      - map: |
          v = 0
          while v < 1
            v += 0.5
            v = e(v)
          end
          v
        into: y
    outputs: [y]
  error: ["limit of 1000000 terms"]

- name: a shape whose product wraps to zero is refused
  spec: |
    steps:
      - {map: 1, shape: [4294967296, 4294967296], into: y}
    outputs: [y]
  error: ["limit of 2^56"]
