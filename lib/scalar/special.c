#include "scalar/special.h"

#include "support/basics.h"

Inst *ir_sign(Builder *b, Inst *x) {
    Inst *zero = ir_int(b, x->type, 0);
    Inst *flat = ir_select(b, ir_binary(b, IR_NE, x, x), x, zero);
    Inst *unless_positive = ir_select(b, ir_binary(b, IR_LT, x, zero), ir_int(b, x->type, -1), flat);
    return ir_select(b, ir_binary(b, IR_LT, zero, x), ir_int(b, x->type, 1), unless_positive);
}

// --- erfinv, in the variables of Giles (2010): x times a polynomial in w = -log(1 - x^2), or further out in its root.

enum { MOST_TERMS = 26 };

typedef struct {
    double end; // in w
    double centre;
    int count;
    double terms[MOST_TERMS]; // from the highest power down
} Piece;

// From tools/bench/fit_erfinv.py.
static const Piece ERFINV_IN_SINGLE[] = {
    {5,
     2.5,
     10,
     {-8.931925970244222e-09, 2.3335967195708108e-08, 4.6813134805534123e-07, -3.4639852676333717e-06,
      -4.9724196894547514e-06, 0.00021834938623976644, -0.001252726391773229, -0.004177392875203149,
      0.24664027905463662, 1.501409360450329}},
    {17,
     3.125,
     10,
     {0.0001074866142537799, -0.00018018754065180593, -0.00028568353123201406, 0.0013206242634537385,
      -0.0025423233531194295, 0.0037768980765365526, -0.00529658987308788, 0.0070497630933651235, 1.0037184569585356,
      2.9583201168213717}},
};
static const Piece ERFINV_IN_DOUBLE[] = {
    {6.25, 3.125, 24, {3.240704459379902e-21,   -1.113483769832702e-21, -3.4996044354754177e-19,
                       1.150022252066253e-18,   1.557432024623325e-17,  -1.3016928016796445e-16,
                       -4.0282154327661744e-17, 6.596407712420834e-15,  -4.001237735091896e-14,
                       -8.118399443074353e-14,  2.6304834740560442e-12, -1.2976885526532075e-11,
                       -5.414287198084716e-11,  1.0512181539804126e-09, -4.11266082002324e-09,
                       -2.9070382262927266e-08, 4.234788173782339e-07,  -1.3654691850603575e-06,
                       -1.3882523394405316e-05, 0.00018673420802464837, -0.000740702534154477,
                       -0.00603367087142785,    0.2401581824255883,     1.6536545626831027}},
    {16, 3.25, 20, {-1.5102695423335065e-08, 6.969241977629694e-10,  1.3104351499972014e-07, -2.713451105439456e-07,
                    -2.7004219280868947e-08, 1.4987130784186127e-06, -3.986084395214756e-06, 2.9257291901789823e-06,
                    1.2465167157087251e-05,  -4.731898412011245e-05, 6.828708654753377e-05,  2.4031257015092525e-05,
                    -0.00035503780975963814, 0.0009532893637435638,  -0.0016882755357337071, 0.0024914420969817607,
                    -0.003751208508215561,   0.00537091455357168,    1.0052589676941652,     3.0838856104922208}},
    {37,
     5.0,
     19,
     {-1.6197071045640154e-11, 4.3070321963774864e-11, 5.055364219128875e-11, -4.3846761630243694e-10,
      1.3518911214656604e-09, -3.469670973211961e-09, 7.784923370804637e-09, -1.5256673202852047e-08,
      2.9040258989220123e-08, -6.75553063722227e-08, 2.2904532246081713e-07, -9.930296692184754e-07,
      4.5260539817712815e-06, -1.968177065090797e-05, 7.599527795572463e-05, -0.00021503011983176173,
      -0.00013871931837490978, 1.0103004648645455, 4.849906401408584}},
};

static Inst *evaluate(Builder *b, const Piece *piece, Inst *variable) {
    Inst *offset = ir_binary(b, IR_SUB, variable, ir_float(b, variable->type, piece->centre));
    Inst *sum = ir_float(b, variable->type, piece->terms[0]);
    for (int i = 1; i < piece->count; i++)
        sum = ir_ternary(b, IR_FMA, sum, offset, ir_float(b, variable->type, piece->terms[i]));
    return sum;
}

Inst *ir_erfinv(Builder *b, Inst *x) {
    const Piece *pieces = x->type == F64 ? ERFINV_IN_DOUBLE : ERFINV_IN_SINGLE;
    int count = x->type == F64 ? COUNT_OF(ERFINV_IN_DOUBLE) : COUNT_OF(ERFINV_IN_SINGLE);
    Inst *one = ir_float(b, x->type, 1);
    Inst *room = ir_ternary(b, IR_FMA, ir_unary(b, IR_NEG, x), x, one);
    Inst *w = ir_unary(b, IR_NEG, ir_unary(b, IR_LOG, room));
    Inst *scope = ir_open_scope(b);
    for (int i = 0; i < count; i++) {
        Inst *is_within = ir_open_if(b, ir_binary(b, IR_LT, w, ir_float(b, x->type, pieces[i].end)));
        Inst *ratio = evaluate(b, &pieces[i], i ? ir_unary(b, IR_SQRT, w) : w);
        ir_jump(b, scope, &ratio, 1);
        ir_close(b, is_within);
    }
    ir_jump(b, scope, &w, 1); // which is infinite at the ends, and NaN beyond them
    ir_close(b, scope);
    return ir_binary(b, IR_MUL, x, scope->phis.items[0]);
}

// --- Sums of exponentials

Inst *ir_ratio_of_exponentials(Builder *b, Inst *x, Inst *y) {
    Inst *distance = ir_unary(b, IR_ABS, ir_binary(b, IR_SUB, x, y));
    distance = ir_select(b, ir_binary(b, IR_EQ, x, y), ir_float(b, x->type, 0), distance);
    return ir_unary(b, IR_EXP, ir_unary(b, IR_NEG, distance));
}

Inst *ir_logaddexp(Builder *b, Inst *x, Inst *y) {
    return ir_binary(b, IR_ADD, ir_binary(b, IR_MAX, x, y), ir_unary(b, IR_LOG1P, ir_ratio_of_exponentials(b, x, y)));
}
