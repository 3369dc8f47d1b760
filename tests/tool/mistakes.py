"""What people write who come from NumPy, Python, Ruby, C and MATLAB, each with a pattern for its cause and its fix.

The steps go into a spec with the inputs `x`, of four floats, `k`, of four integers, and the matrix `m`.
"""


def block(text, keys=""):
    return f'{{map: "{text}", {keys}into: y}}'


def indexed(text):
    return block(text, "shape: n, index: i, ")


def stencil(text, keys="border: clamp"):
    return f'{{stencil: "{text}", over: x, {keys}, into: y}}'


TENFOLD = "{map: 10 * x, into: w}, "

WARNED = [
    (indexed("sin(i / n * PI)"), r"integer division.*to_f.*div\("),
    (indexed("i ^ 2"), r"exclusive or.*\*\*.*0x2"),
    (TENFOLD + stencil("x[1] * w[1]", "border: wrap"), r"not over 'w'.*'over'.*i64\(1\)"),
    (indexed("t = i / (n - 1); 2.5 * t + 1"), "integer division"),
    (indexed("2 ^ i"), r"\*\*"),
    (indexed("10 ^ 3 * i"), r"\*\*"),
    (indexed("sqrt(i / 2)"), "integer division"),
    (block("k / 2", "type: f32, "), "integer division"),
    (block("p[0] / 2 < 0.5", "shape: [2, 2], index: p, "), "integer division"),
    ("{map: 2 * m, into: w}, {stencil: 'm[0, 1] * w[0, 0]', over: m, border: wrap, into: y}", "not over 'w'"),
    (block("x * ~(x > 2)"), r"'~'.*negated by !.*~i32\("),
    (block("max(m, axis=1)"), "no names.*reduce"),
    (block("s = 0; for j in 0.downto(4) do s += j end; s"), r"never runs.*0\.\.4"),
    (block("s = 0; for j in 4..0 do s += j end; s"), r"never runs.*4\.downto\(0\)"),
]

REFUSED = [
    (block("x / x.sum"), "tuple.*reduce"),
    (block("x - x.mean()"), "'mean'.*reduce"),
    (block("x / len(x)"), r"'len'.*size\("),
    (block("x > 2 ? True : false"), "'True'.*true"),
    (block("np.sqrt(x)"), "'np'.*sqrt"),
    (block("where(x > 2, x, 0)"), r"'where'.* \? "),
    (block("1 if x > 2 else 0"), r"'else'.* \? "),
    (block("if x > 2; 1; elif x > 1; 2; else; 0; end"), "elsif"),
    (block("x * .5"), r"0\.5"),
    (block("x * 2.0f"), "suffix.*f32"),
    (block("m @ x"), "'@'.*matmul"),
    (block("print(x); x"), "'print'.*step"),
    (block("i * 2", "shape: 4, "), "'i'.*index: i"),
    (stencil("x[i - 1]", "index: i, border: clamp"), r"offsets.*x\[-1\]"),
    (stencil("x[-1]", "border: periodic"), "'periodic'.*write wrap"),
    ("{filter: x, where: x > 2, into: y}", "'filter'.*select"),
    ("{reduce: m, axis: 1, into: s}, {map: m / s, into: y}", "broadcast.*keepdims"),
    ("{map: x / s, into: y}, {reduce: x, into: s}", "'s'.*later"),
    # NumPy and Python
    (block("np.maximum(x, 0)"), r"'np'.*max\("),
    (block("np.clip(x, 0, 1)"), r"clamp\("),
    (block("math.pi * x"), "'math'.*PI"),
    (block("x.shape[0]"), r"'shape'.*size\("),
    (block("k // 2"), r"div\("),
    (block("x.astype(int)"), r"'astype'.*i32\("),
    (block("float(k)"), "'float'.*f32"),
    (block("x[x > 2]"), "bool.*select"),
    ("{map: 0, into: 'x[x < 2]'}, {map: x, into: y}", r"under 'into'.*mask.* \? "),
    ("{sort: x, into: 'x[k]'}, {map: x, into: y}", "under 'into'.*scatter.*onto"),
    (block("unique(k)"), "'unique'.*sort.*select"),
    (block("pad(x, 1)"), "'pad'.*border"),
    ("{sort: x, by: [k, x], into: y}", "several keys.*in turn"),
    ("{stencil: 'm[1]', over: m, border: wrap, into: y}", "2 subscripts.*offset of 0"),
    ("{call: svd(m), into: y}", "'svd'.*only LU"),
    (block("m.T"), r"'T'.*\[j, i\]"),
    (block("sum(m, axis=1)"), "'sum'.*reduce"),
    (block("s = 0; for j in range(4): s += j"), r"for k in 0\.\.\.n"),
    (block("x * 1j"), "'1j'.*1i"),
    (block("x > 2 ? x : None"), "'None'.*nil"),
    ("{cumsum: x, into: y}", "'cumsum'.*scan"),
    ("{reduce: m, dim: 1, into: y}", "'dim'.*axis"),
    ("{reduce: x, op: prod, into: y}", "'prod'.*product"),
    (block("x", "type: float32, "), "'float32'.*write f32"),
    (stencil("x[1]", "border: constant"), r"'constant'.*write \{pad: 0\}"),
    # Ruby
    (block("s = 0; 4.times { |j| s += j }; s"), r"for k in 0\.\.\.n"),
    (block("s = 0; (1..4).each do |j| s += j end; s"), "for k in"),
    (block("x.length"), r"'length'.*size\("),
    (block("x.map { |v| v * 2 }"), "step"),
    ("{reduce: x, op: +, into: y}", r"'\+'.*sum"),
    # C
    (block("sqrtf(x)"), "'sqrtf'.*sqrt"),
    (block("fabs(x) * 2"), r"'fabs'.*write abs"),
    (block("(float) k"), r"f32\("),
    (block("float t = x * 2; t"), "declar"),
    (block("s = 0; for (j = 0; j < 4; j++) s += j; s"), r"for k in 0\.\.\.n"),
    (block("s = k; s++; s"), r"\+= 1"),
    (block("if (x > 2) { 1 } else { 0 }"), "braces.*end"),
    (block("M_PI * x"), "'M_PI'.*write PI"),
    # MATLAB
    (block("x .* x"), "element"),
    (block("x ^ 2"), r"'\^'.*\*\*"),
    (block("x ~= 2"), "!="),
    (indexed("x(i)"), r"array.*x\[.*from 0"),
    (block("x[end]"), r"size\(.*- 1"),
    (block("mod(k, 2)"), "'mod'.*%"),
    (block("s = 0; for j = 1:4; s += j; end; s"), "for k in"),
    (block("zeros(4)"), "'zeros'.*shape"),
    # More of each kind: functions and methods
    (block("np.linalg.norm(x)"), r"'np'.*reduce: x \* x"),
    (block("np.sum(x)"), "'np'.*op: sum"),
    (block("x.max()"), "op: max"),
    (block("x.round(2)"), r"round\(x \* 100\)"),
    (block("rand()"), "seed"),
    (block("isnan(x)"), r"x\.nan\?"),
    (block("sqrt x"), r"brackets.*sqrt\(x\)"),
    ("{call: 'matmul(m, m)', into: y}", "include: std/linalg"),
    # Literals and operators
    (block("x * 5."), r"5\.0"),
    (block("x * 1.e3"), r"1\.0e3"),
    (block("k * 10L"), r"suffix.*i64\(10\)"),
    (block("2x"), r"2 \* x"),
    (block("x.^2"), r"\*\* with no dot"),
    (block("x <> 2"), "!="),
    (block("x is None"), r"nil\?"),
    (block("if k = 2 then 1 else 0 end"), "=="),
    (block("m'"), "transpose"),
    (block("m[..., 0]"), r"m\[:, 0\]"),
    (block("x[1.0]"), "to_i"),
    (block("x.sum(axis: 0)"), "axis: 1"),
    # Loops and branches
    (block("[2 * v for v in x]"), "comprehension.*map"),
    (block("s = 0; for v in x do s += v end; s"), r"0\.\.\.t\.size"),
    (block("s = 0; for j in (0..3).reverse do s += j end; s"), "downto"),
    (block("s = 0; while s < 3: s += 1"), "while c do"),
    (block("if x > 2; 1; else if x > 1; 2; else; 3; end"), "write 'elsif'"),
    (block("if x > 2; 1; else; 0; endif"), "stop at 'end'"),
    # Verbs, keys and their values
    ("{for: 3, steps: [{map: x, into: y}]}", "'for'.*repeat"),
    ("{map: x, out: y}", "'out'.*into"),
    ("{map: x}", "'into'.*result"),
    ("{map: x, where: x > 2, into: y}", "no 'where'.*select"),
    ("{sort: x, reverse: true, into: y}", "descending"),
    ("{reduce: m, axis: None, into: y}", "no 'axis'"),
    ("{reduce: m, op: a + b, into: y}", "'def'"),
    (block("x", "type: np.float64, "), "write f64"),
    (stencil("x[1]", "mode: wrap"), "'mode'.*border"),
    (stencil("x[1]", "border: nearest"), "write clamp"),
    ("{stencil: 'm[i - 1, j]', over: m, border: wrap, into: y}", r"m\[-1, 0\]"),
    ("{reduce: m, axis: 1, into: s}, {map: s * m, into: y}", "'s'.*keepdims"),
    ("{map: x / sum, into: y}, {reduce: x, into: sum}", "'sum'.*later"),
    # A guess is close, and fits its place
    (block("sinn(x)"), "did you mean 'sin'"),
    (block("xs"), "did you mean 'x'"),
    (block("sqt"), "^unknown name 'sqt'$"),
    (block("xs(1)"), "^unknown function 'xs'$"),
    (block("q"), "^unknown name 'q'$"),
    (block("logspace(0, 1)"), "^unknown function 'logspace'$"),
    ("{reshape: nn, shape: [4], into: y}", "^unknown name 'nn'$"),
    ("{mapp: x, into: y}", "did you mean 'map'"),
    ("{map: x, scam: x, into: y}", "^unknown key 'scam' in a step$"),
]

# Each has these errors, in this order, and no others.
SEVERAL = [
    (block("x > 2 ? True : False"), "write true", "write false"),
    ("{map: xx, into: y}, {map: sqr(x), into: z}", "'xx'", "'sqr'"),
    (block("xx + sqr(x) + xx + zz"), "'xx'", "'sqr'", "'zz'"),
    (block("xx + i", "index: i, "), "'xx'"),
    ("{map: xx, into: a}, {map: a + i, index: i, into: b}, {map: b + zz, into: y}", "'xx'", "'zz'"),
    ("{map: xx, into: x}, {reduce: x, axis: 3, into: a}, {map: 1, into: 'a[0]'}, {map: a, into: y}", "'xx'"),
    ("{map: xx, into: a}, {map: m, into: a}, {reduce: a, axis: 2, into: y}", "'xx'", "no axis 2"),
    ("{map: xx, into: sum}, {map: sum + 1, into: y}", "'xx'"),
    ("{map: xx, into: a}, {map: a +, into: y}", "'xx'", "expected a value"),
    ("{if: n > 2, steps: [{map: aa, into: y}], else: [{map: x.sum, into: y}]}", "'aa'", "tuple"),
    ("{map: aa, into: y}, {if: n > 2, steps: [{map: x, into: y}]}", "'aa'"),
    ("{map: aa, into: y}, {repeat: 2, steps: [{map: y + 1, into: y}]}", "'aa'"),
    ("{while: t < 3, counter: t, steps: [{map: aa, into: y}]}", "'aa'"),
    ("{repeat: nn, counter: t, steps: [{map: sqr(x) + t, into: y}]}", "'nn'", "'sqr'"),
    (
        "{map: x, into: u}, {repeat: 3, until: stop, steps: [{map: u + aa, into: u}, {repeat: 2, steps: ["
        "{map: x.sum, into: v}, {map: x ^ 2, into: w}]}, {map: u * v, into: y}]}",
        *("'stop'", "'aa'", "tuple", "power"),
    ),
    (
        "{map: bb, into: b}, {filter: x, into: a}, {reduce: x, op: add, into: c}, {sort: a, reverse: true, into: y}",
        *("'bb'", "'filter'", "'add'", "'reverse'"),
    ),
    ("{map: x, out: a}, {map: a, into: y}, {map: sqr(x), into: z}", "'out'", "'sqr'"),
]

# What the warnings say to write, and what only looks like their causes.
UNWARNED = [
    indexed("sin(i.to_f / n * PI)"),
    indexed("div(i, n) * 0.5"),
    indexed("hypot(i / 2, i % 2)"),
    indexed("x[i / 2] * 0.5"),
    indexed("half = n / 2; hypot(i / half, i % half)"),
    indexed("x * (i / 2 % 3)"),
    block("s = 0; for j in 0..3 do t = s / 2 * 1.5; s += 0.5 end; s"),
    indexed("(i ^ 0x2) + (i ^ 1) + (i ^ i >> 2)"),
    block("~k + ~i32(x > 2)"),
    stencil("x[1] * k[i64(1)]"),
    stencil("x[1] * m[0, 1]"),
    "{map: 'x[:2]', into: w}, " + stencil("x[1] * w[1]"),
    block("k[1] * x"),
    block("s = 0; for j in i64(4)..0 do s += j end; for j in 0...0 do s += j end; s"),
]
