#include "types/precision.h"

#include <float.h>
#include <math.h>

// Those that a double holds exactly.
static const double POWERS_OF_TEN[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
                                       1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

static double round_to_decimals(double value, int decimals) {
    double scale = POWERS_OF_TEN[decimals < 0 ? -decimals : decimals];
    return decimals < 0 ? rint(value / scale) * scale : rint(value * scale) / scale;
}

// Tables hold millions of numbers, so the fewest digits of a single are found without printing it where the powers of
// ten are exact.
static double as_written(float single, int exponent) {
    int fewest = FLT_DIG - 1 - exponent;
    int most = FLT_DECIMAL_DIG - 1 - exponent;
    double written = single;
    if (MAX(-fewest, most) >= COUNT_OF(POWERS_OF_TEN)) {
        parse_float(format_single(single).text, &written);
        return written;
    }
    for (int decimals = fewest; decimals <= most; decimals++) {
        written = round_to_decimals(single, decimals);
        if ((float)written == single) break;
    }
    return written;
}

bool single_gives_back(double value) {
    float single = (float)value;
    if (single == value || isnan(value)) return true;
    if (isinf(single) || single == 0) return false;
    int exponent = (int)floorf(log10f(fabsf(single)));
    // The zeros that end 1700000100 count, although 1.7000001e9 is how its single is written. Those of 3.3e10 do not.
    bool is_whole = fabs(value) < 0x1p53 && value == rint(value);
    if (is_whole) return round_to_decimals(value, FLT_DIG - 1 - exponent) == value;
    return as_written(single, exponent) == value;
}

bool singles_give_back(const Array *array) {
    for (int i = 0; i < array->count; i++)
        if (!singles_give_back(array->fields[i])) return false;
    if (array->kind != TYPE_SCALAR || !array->weak) return true;
    for (int64_t i = 0, count = array_count(array); i < count; i++)
        if (!single_gives_back(array_get(array, i).f)) return false;
    return true;
}
