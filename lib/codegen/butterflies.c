#include "codegen/butterflies.h"

#include "codegen/vectors.h"
#include "plan/factors.h"
#include "support/basics.h"

#include <math.h>

enum {
    LARGEST_WHOLE_TABLE = 512, // twiddles of one stage that a GPU loads all of
    FINE_STEPS = 4,            // beyond that, twiddle 4 a + b is the product of twiddles 4 a and b
};

// --- Arithmetic

static bool is_vector(Val value) {
    return LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMVectorTypeKind;
}

static Val spread_like(Emitter *e, Val like, Val number) {
    return is_vector(like) ? splat(e, number, (int)LLVMGetVectorSize(LLVMTypeOf(like))) : number;
}

static Val real_like(Emitter *e, Val like, double value) {
    LLVMTypeRef type = is_vector(like) ? LLVMGetElementType(LLVMTypeOf(like)) : LLVMTypeOf(like);
    return spread_like(e, like, LLVMConstReal(type, value));
}

static Val negated(Emitter *e, Val value) {
    return LLVMBuildFNeg(e->builder, value, "");
}

// `addend` may be NULL.
static Val multiply_add(Emitter *e, Val a, Val b, Val addend) {
    if (!addend) return LLVMBuildFMul(e->builder, a, b, "");
    return call_intrinsic(e, "llvm.fmuladd", LLVMTypeOf(a), 1, (Val[]){a, b, addend}, 3);
}

static Parts sum(Emitter *e, Parts a, Parts b) {
    return (Parts){LLVMBuildFAdd(e->builder, a.real, b.real, ""), LLVMBuildFAdd(e->builder, a.imag, b.imag, "")};
}

static Parts difference(Emitter *e, Parts a, Parts b) {
    return (Parts){LLVMBuildFSub(e->builder, a.real, b.real, ""), LLVMBuildFSub(e->builder, a.imag, b.imag, "")};
}

static Parts add_multiple(Emitter *e, Parts total, Parts term, double factor) {
    Val by = real_like(e, term.real, factor);
    Val real = multiply_add(e, term.real, by, total.real);
    return (Parts){real, multiply_add(e, term.imag, by, total.imag)};
}

static Parts product(Emitter *e, Parts a, Parts b) {
    Val real = multiply_add(e, a.real, b.real, negated(e, multiply_add(e, a.imag, b.imag, NULL)));
    return (Parts){real, multiply_add(e, a.real, b.imag, multiply_add(e, a.imag, b.real, NULL))};
}

static Parts times_minus_i(Emitter *e, Parts value) {
    return (Parts){value.imag, negated(e, value.real)};
}

// --- Roots of unity

typedef struct {
    double real, imag;
} Root;

// exp(-2 pi i part / whole). Whole quarters are taken off first, so that they come out exact.
static Root root_of_unity(int part, int whole) {
    long double angle = M_PI_2l * (4 * part % whole) / whole;
    Root root = {(double)cosl(angle), (double)-sinl(angle)};
    for (int quarters = 4 * part / whole; quarters; quarters--) root = (Root){root.imag, -root.real};
    return root;
}

static Parts turned(Emitter *e, Parts value, int part, int whole) {
    if (4 * part % whole) {
        Root root = root_of_unity(part, whole);
        return product(e, value, (Parts){real_like(e, value.real, root.real), real_like(e, value.real, root.imag)});
    }
    for (int quarters = 4 * part / whole; quarters; quarters--) value = times_minus_i(e, value);
    return value;
}

// --- Transforms of a few values

// Values k and count - k meet roots that are conjugates, so their sum needs only cosines and their difference sines.
static void transform_odd_prime(Emitter *e, Parts *values, int count) {
    Parts sums[LARGEST_PRIME_RADIX];
    Parts differences[LARGEST_PRIME_RADIX];
    Parts first = values[0];
    for (int k = 1; 2 * k < count; k++) {
        sums[k] = sum(e, values[k], values[count - k]);
        differences[k] = difference(e, values[k], values[count - k]);
        values[0] = sum(e, values[0], sums[k]);
    }
    for (int m = 1; 2 * m < count; m++) {
        Parts even = first;
        Parts odd = {0};
        for (int k = 1; 2 * k < count; k++) {
            Root root = root_of_unity(k * m % count, count);
            even = add_multiple(e, even, sums[k], root.real);
            odd = add_multiple(e, odd, differences[k], -root.imag);
        }
        odd = times_minus_i(e, odd);
        values[m] = sum(e, even, odd);
        values[count - m] = difference(e, even, odd);
    }
}

static int first_factor(int count) {
    int factor = count % 4 == 0 && count > 4 ? 4 : 2;
    while (count % factor) factor++;
    return factor;
}

// As a matrix: its columns are transformed, turned, and then its rows, which gives the result transposed.
static void transform_values(Emitter *e, Parts *values, int count) {
    int rows = first_factor(count);
    int columns = count / rows;
    if (count == 2) {
        Parts first = values[0];
        values[0] = sum(e, first, values[1]);
        values[1] = difference(e, first, values[1]);
        return;
    }
    if (columns == 1) {
        transform_odd_prime(e, values, count);
        return;
    }
    Parts matrix[LARGEST_PRIME_RADIX];
    for (int column = 0; column < columns; column++) {
        Parts line[LARGEST_PRIME_RADIX] = {{0}};
        for (int row = 0; row < rows; row++) line[row] = values[row * columns + column];
        transform_values(e, line, rows);
        for (int row = 0; row < rows; row++) matrix[row * columns + column] = turned(e, line[row], row * column, count);
    }
    for (int row = 0; row < rows; row++) {
        Parts *line = &matrix[(size_t)row * (size_t)columns];
        transform_values(e, line, columns);
        for (int column = 0; column < columns; column++) values[column * rows + row] = line[column];
    }
}

// --- Twiddles

// The twiddles of value q of a stage's butterflies, by phase, as a constant of the module.
static Val twiddle_table(Emitter *e, FftStage stage, int q) {
    int circle = stage.done * stage.radix;
    const char *name = arena_format(e->arena, "twiddles_%s_%d_%d_%d", scalar_name(stage.type), stage.done, circle, q);
    Val table = LLVMGetNamedGlobal(e->module, name);
    if (table) return table;
    LLVMTypeRef type = value_type(e, stage.type);
    Val *parts = NEW_ARRAY(e->arena, Val, 2 * stage.done);
    for (int phase = 0, at = 0; phase < stage.done; phase++) {
        Root root = root_of_unity(q * phase, circle);
        parts[at++] = LLVMConstReal(type, root.real);
        parts[at++] = LLVMConstReal(type, root.imag);
    }
    return add_constant_array(e, name, parts, 2 * stage.done);
}

static Parts load_twiddle(Emitter *e, FftStage stage, int q, Val phase, Val like) {
    LLVMTypeRef type = value_type(e, stage.type);
    Val address = element_at(e, LLVMArrayType2(type, 2), twiddle_table(e, stage, q), phase);
    Val parts[2];
    if (target_is_gpu(e->target)) {
        mark_invariant(e, read_vector(e, stage.type, address, 2, parts));
        return (Parts){parts[0], parts[1]};
    }
    for (int i = 0; i < 2; i++)
        parts[i] = spread_like(e, like, load(e, type, element_at(e, type, address, int32(e, i))));
    return (Parts){parts[0], parts[1]};
}

void run_butterfly(Emitter *e, FftStage stage, Val phase, Parts *values) {
    bool spares_cache = target_is_gpu(e->target) && stage.done * stage.radix > LARGEST_WHOLE_TABLE;
    Parts twiddles[LARGEST_PRIME_RADIX];
    for (int q = 1; stage.done > 1 && q < stage.radix; q++) {
        int fine = q % FINE_STEPS;
        if (spares_cache && fine && fine != q)
            twiddles[q] = product(e, twiddles[q - fine], twiddles[fine]);
        else
            twiddles[q] = load_twiddle(e, stage, q, phase, values->real);
        values[q] = product(e, values[q], twiddles[q]);
    }
    transform_values(e, values, stage.radix);
}
