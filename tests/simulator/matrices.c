// The matrix units, in the layouts of PTX. Lane 4 g + t holds parts of rows g and g + 8, or of column g.
#include "machine.h"

#include <math.h>
#include <string.h>

enum { WARP = 32, GROUP = 4, SUMS = 4, ROWS = 8 };

// Sum `i` of this lane lies in the row of one group of lanes, and in the column of another.
static const Fragment *row_group(const Fragment *lanes) {
    return lanes + simt_thread() % WARP / GROUP * GROUP;
}

static const Fragment *column_group(const Fragment *lanes, int i) {
    return lanes + (2 * (simt_thread() % GROUP) + (unsigned)i % 2) * GROUP;
}

void simt_multiply_doubles(const double operands[3], double sums[4]) {
    const Fragment *lanes = machine_share(operands, 3 * sizeof *operands);
    for (int i = 0; i < SUMS; i++)
        for (int k = 0; k < GROUP; k++)
            sums[i] = fma(row_group(lanes)[k].doubles[i / 2], column_group(lanes, i)[k].doubles[2], sums[i]);
}

void simt_multiply_singles(const float operands[12], float sums[4]) {
    enum { DEPTH = 16, FIRST_OF_B = 8 };
    const Fragment *lanes = machine_share(operands, 12 * sizeof *operands);
    for (int i = 0; i < SUMS; i++) {
        for (int k = 0; k < DEPTH; k++) {
            int lane = k % ROWS / 2;
            float a = row_group(lanes)[lane].singles[4 * (k / ROWS) + 2 * (i / 2) + k % 2];
            float b = column_group(lanes, i)[lane].singles[FIRST_OF_B + 2 * (k / ROWS) + k % 2];
            sums[i] += a * b;
        }
    }
}

void simt_load_matrices(const void *row, uint32_t transposed, uint32_t words[4]) {
    machine_require_aligned(row, ROWS * sizeof(uint16_t));
    const Fragment *rows = machine_share(row, ROWS * sizeof(uint16_t));
    unsigned group = simt_thread() % WARP / GROUP;
    unsigned first = 2 * (simt_thread() % GROUP);
    for (int matrix = 0; matrix < 4; matrix++, rows += ROWS) {
        uint16_t pair[2];
        for (unsigned i = 0; i < 2; i++)
            pair[i] = transposed ? rows[first + i].halves[group] : rows[group].halves[first + i];
        memcpy(&words[matrix], pair, sizeof pair);
    }
}
