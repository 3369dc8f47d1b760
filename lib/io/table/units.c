// Tells a unit, such as m/s or [mV], from a word that stands in place of a number.
#include "io/table/sample.h"

// Not T, M, d or nd, which also mark traces and missing measurements.
static const char SYMBOLS[] =
    " s ms us ns ps fs sec secs min h hr hours day days yr year years seconds Hz kHz MHz GHz rpm"
    " m km cm mm um nm pm in ft mi px meters metres L l mL ml ha mph kph"
    " g kg mg ug ng lb mol mmol umol mM uM nM ppm ppb"
    " K C F degC degF deg degree degrees rad mrad sr"
    " N kN mN Nm Pa hPa kPa MPa GPa bar mbar atm psi Torr J kJ MJ eV keV MeV GeV cal kcal W mW kW MW GW Wh kWh MWh"
    " V mV uV kV A mA uA nA pA Ah mAh ohm Ohm S mS pF nF uF H mH mT nT dB dBm lux Bq Gy Sv"
    " Volt Volts volt volts count counts cps USD EUR GBP percent ";

static bool is_symbol(const char *start, const char *end) {
    for (const char *at = SYMBOLS; (at = memmem(at, strlen(at), start, (size_t)(end - start))); at++)
        if (at[-1] == ' ' && at[end - start] == ' ') return true;
    return false;
}

static bool has(Cell cell, const char *text) {
    return memmem(cell.start, (size_t)(cell.end - cell.start), text, strlen(text)) != NULL;
}

bool cell_is_unit(Cell cell) {
    const char *first = cell.start + strspn(cell.start, "([<>~+-.");
    bool is_amount = is_digit(*first) && strncmp(first, "1/", 2) != 0;
    if (cell_is_empty(cell) || is_amount) return false;
    if (*cell.start == '[' && cell.end[-1] == ']') return true;
    bool has_symbol = has(cell, "%") || has(cell, "\u00b0") || has(cell, "\u03a9");
    for (const char *at = cell.start, *end; at < cell.end; at = end + 1) {
        for (end = at; end < cell.end && is_letter(*end);) end++;
        if (end > at && !is_symbol(at, end)) return false;
        has_symbol |= end > at;
    }
    return has_symbol;
}
