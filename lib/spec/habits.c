#include "spec/habits.h"

#define FOLD(op) "write 'reduce', with 'op: " op "'"
#define SCAN(op) "write 'scan', with 'op: " op "'"

const Habit SPEC_HABITS[] = {
    {"data arrays in", "write 'inputs'"},
    {"parameters args arguments variables vars", "write 'params'"},
    {"pipeline program commands ops operations stages kernels", "write 'steps'"},
    {"out result results return returns", "write 'outputs'"},
    {"import imports require use", "write 'include'"},
    {"def defs", "write 'functions'"},
    {"dtype precision", "write 'float'"},
    {"name title comment doc", "write 'description'"},
    {"version", "the version of the format is 'ikra'"},
    {0},
};

const Habit PARAM_HABITS[] = {
    {"dtype", "write 'type'"},
    {"default data init", "write 'value'"},
    {0},
};

const Habit INPUT_HABITS[] = {
    {"dtype", "write 'type'"},
    {"size sizes dims dimensions length", "write 'shape'"},
    {"value values array default init", "write 'data'"},
    {"path filename from source load", "write 'file'"},
    {0},
};

const Habit PROCEDURE_HABITS[] = {
    {"args arguments params parameters inputs", "write 'takes'"},
    {"return returns result results outputs", "write 'gives'"},
    {"body do", "write 'steps'"},
    {0},
};

const Habit VERB_HABITS[] = {
    {"apply transform each foreach for_each elementwise compute eval let set assign kernel pmap combine pcombine",
     "write 'map'"},
    {"zeros ones full fill new pnew arange range linspace iota generate",
     "a new array is a 'map' with a 'shape', and an 'index' if it needs the position"},
    {"gather take lookup", "a gather is a 'map' with subscripts, as in 'x[k]'"},
    {"slice flip", "write a 'map' of a view, as in 'x[1:]' or 'x[::-1]'"},
    {"transpose permute", "a transpose is a 'map' of 'm[j, i]', with 'shape: [cols, rows]' and 'index: [i, j]'"},
    {"cast astype convert", "write a 'map' with a 'type'"},
    {"filter find find_all reject compress compact mask nonzero", "write 'select', with the condition under 'where'"},
    {"fold inject aggregate preduce", "write 'reduce'"},
    {"sum total count", FOLD("sum")},
    {"mean average avg", FOLD("mean")},
    {"prod product", FOLD("product")},
    {"max maximum", FOLD("max")},
    {"min minimum", FOLD("min")},
    {"argmax", FOLD("argmax")},
    {"argmin", FOLD("argmin")},
    {"any", FOLD("any")},
    {"all", FOLD("all")},
    {"dot", "write a 'reduce' of a * b"},
    {"matmul einsum", "write 'call: matmul(a, b)', with 'include: std/linalg', or a 'reduce' of a[i, k] * b[k, j]"},
    {"cumsum prefix_sum prefix cumulative", SCAN("sum")},
    {"cumprod", SCAN("product")},
    {"cummax", SCAN("max")},
    {"cummin", SCAN("min")},
    {"histogram hist bincount groupby group_by accumarray", "write 'scatter', with 'at' and 'bins'"},
    {"convolve convolution conv conv2 correlate roll shift diff pstencil", "write 'stencil', with 'over' and 'border'"},
    {"argsort sort_by sorted order topk top_k", "write 'sort', which may have 'by', 'descending' and 'first'"},
    {"concatenate cat vstack hstack append join", "write 'concat', which may have an 'axis'"},
    {"flatten ravel", "write 'reshape', with 'shape: [-1]'"},
    {"ifft rfft irfft fft2 fftn", "write 'fft', which may have 'inverse', 'real' and 'axis'"},
    {"for loop times iterate", "write 'repeat: COUNT', with 'steps' and perhaps a 'counter'"},
    {"when unless", "write 'if', with 'steps' and perhaps 'else'"},
    {"check require ensure", "write 'assert'"},
    {"save savez savetxt dump snapshot imwrite", "write 'write: NAME', with a 'file'"},
    {"puts printf disp echo log", "write 'print', with a text such as 'x is {x}'"},
    {"run invoke procedure", "write 'call'"},
    {0},
};

const Habit KEY_HABITS[] = {
    {"out output to as name result target dest store", "write 'into'"},
    {"dim dims axes dimension along", "write 'axis'"},
    {"dtype astype", "write 'type'"},
    {"size sizes domain", "write 'shape'"},
    {"indices indexes idx with_index", "write 'index'"},
    {"operator operation func function fn with using reducer", "write 'op'"},
    {"initial initial_value start identity seed", "write 'init'"},
    {"keepdim keep_dims", "write 'keepdims'"},
    {"filter mask condition cond when predicate", "write 'where'"},
    {"mode boundary boundaries bc edge edges padding pad", "write 'border'"},
    {"neighborhood neighbourhood neighbors neighbours radius window footprint", "write 'offsets'"},
    {"key sort_by", "write 'by'"},
    {"desc ascending order", "write 'descending: true' for the largest first"},
    {"limit top k", "write 'first'"},
    {"minlength nbins num_bins", "write 'bins'"},
    {"inclusive", "a scan is inclusive unless it has 'exclusive: true'"},
    {"body do then", "write 'steps'"},
    {"elif elsif elseif", "put another 'if' step under 'else'"},
    {"otherwise", "write 'else'"},
    {"var variable", "write 'counter'"},
    {"in input inputs from of on", "a block names its arrays itself, and a stencil lists them under 'over'"},
    {"msg", "write 'message'"},
    {"path filename", "write 'file'"},
    {"interval period frequency", "write 'every'"},
    {"threads block grid block_size", "write 'launch: {block: N, grid: N}'"},
    {0},
};
