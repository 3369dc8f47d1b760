#include "graph/habits.h"

const Habit OP_HABITS[] = {
    {"+ :+ add plus total cumsum np.sum np.add", "write sum"},
    {"* :* prod mul multiply times cumprod np.prod np.multiply", "write product"},
    {"maximum amax fmax cummax np.max np.maximum", "write max"},
    {"minimum amin fmin cummin np.min np.minimum", "write min"},
    {"avg average np.mean", "write mean"},
    {"&& and logical_and all? every", "write all"},
    {"|| or logical_or any? some", "write any"},
    {"& bitand bitwise_and", "write bit_and"},
    {"| bitor bitwise_or", "write bit_or"},
    {"^ xor bitxor bitwise_xor", "write bit_xor"},
    {"logsumexp", "write logaddexp"},
    {"assign replace overwrite =", "write set"},
    {"count count_nonzero nnz len size", "write sum, of a condition such as x > 0, or of 1"},
    {"nansum nanmean nanmax nanmin", "write sum, mean, max or min, with where: '!x.nan?'"},
    {"std var stddev variance", "take two steps with 'op: mean': of x, and then of (x - mean) ** 2"},
    {"norm", "write sum, of x * x, and take the sqrt of that in a 'map'"},
    {"dot", "write sum, of a * b"},
    {"median", "take a 'sort' step, and then read the middle of its result"},
    {"minmax", "write [min, max], of the value [x, x]"},
    {0},
};

const Habit BORDER_HABITS[] = {
    {"periodic circular cyclic torus toroidal grid-wrap", "write wrap"},
    {"nearest edge replicate extend repeat neumann", "write clamp"},
    {"constant zero zeros 0 0.0 fill same pad padding", "write {pad: 0}"},
    {"symmetric grid-mirror", "write reflect, which repeats the cell at the edge"},
    {"reflect101 reflect_101", "write mirror, which does not repeat the cell at the edge"},
    {"fixed dirichlet skip ignore none copy", "write keep, which leaves the cells at the edge as they are"},
    {"valid", "write keep and slice the result, or else a 'map' of views, as in x[2:] - x[:-2]"},
    {"result", "write {result: 0}"},
    {0},
};

const Habit CALL_HABITS[] = {
    {"matmul transpose solve solve_lower solve_upper cholesky lu lu_unpivoted", "it needs 'include: std/linalg'"},
    {"dot mtimes", "write matmul(a, b), with 'include: std/linalg'"},
    {"inv linsolve mldivide", "write solve(a, b), with 'include: std/linalg'"},
    {"det", "take the product of the diagonal of lu(a), with the sign of its order"},
    {"qr svd eig eigh", "std/linalg has only LU and Cholesky factors"},
    {"chol", "write cholesky(a), with 'include: std/linalg'"},
    {0},
};

const Habit MISPLACED_KEYS[] = {
    {"map.where", "choose a value by c ? a : b, or leave elements out by a 'select'"},
    {"map.over map.border map.offsets", "a block names its arrays itself, and neighbours are read by a 'stencil'"},
    {"map.op map.axis map.init map.keepdims", "an array is folded by a 'reduce' or a 'scan'"},
    {"map.at map.bins map.onto", "values are put into cells by a 'scatter'"},
    {"reduce.over scan.over sort.over fft.over", "a block names its arrays itself, and the axis is under 'axis'"},
    {"reduce.by reduce.at reduce.bins", "groups are folded by a 'scatter', with 'at' and 'bins'"},
    {"map.range reduce.range scan.range select.range", "write 'shape'"},
    {"scatter.by", "write 'at'"},
    {"select.by", "write 'where'"},
    {"scan.descending", "write 'reverse'"},
    {"sort.reverse", "write 'descending'"},
    {"fft.reverse", "write 'inverse'"},
    {"repeat.index while.index", "write 'counter'"},
    {"repeat.into while.into if.into", "the steps under it bind the names"},
    {0},
};

const Habit MISSING_KEYS[] = {
    {"map.into stencil.into reduce.into scan.into select.into scatter.into sort.into", "it names the result"},
    {"stencil.over", "it lists the arrays whose subscripts are offsets"},
    {"stencil.border", "a border is {result: V}, keep, {pad: V}, clamp, wrap, reflect or mirror"},
    {"select.where", "its value is what is kept, and 'where' the condition, as in {select: x, where: x > 0}"},
    {"scatter.at", "it gives the cell that each value goes to"},
    {0},
};
