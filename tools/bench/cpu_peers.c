// The workloads as plain C loops with OpenMP, for cpu_peers.py. Float sums run in double, as ours do; unlike ours, the
// maxima ignore NaN and no index is checked. Each function takes its inputs, its outputs, any spare memory, and then
// its sizes. Loops of passes leave their input as it is, and alternate between the output and the spare.
#include <math.h>
#include <stdint.h>
#include <string.h>

enum { PARTS = 64, BINS = 256 };

static long part_start(long part, long n) {
    return n * part / PARTS;
}

static float larger(float a, float b) {
    return a > b ? a : b;
}

// The array that a pass writes, such that the last one writes the output.
static void *target_of(long pass, long passes, void *output, void *spare) {
    return (passes - pass) % 2 ? output : spare;
}

void copy(const float *x, float *y, long n) {
#pragma omp parallel for
    for (long part = 0; part < PARTS; part++) {
        long first = part_start(part, n);
        memcpy(y + first, x + first, (size_t)(part_start(part + 1, n) - first) * sizeof *x);
    }
}

// --- Maps

void triad(const float *a, const float *b, float *restrict c, long n) {
#pragma omp parallel for
    for (long i = 0; i < n; i++) c[i] = a[i] + 2.5f * b[i];
}

static float normal_cdf(float d) {
    return 0.5f + 0.5f * erff(d * 0.70710678f);
}

void black_scholes(const float *price, const float *strike, const float *years, float *call, float *put, long n) {
    const float rate = 0.02f, vol = 0.3f;
#pragma omp parallel for
    for (long i = 0; i < n; i++) {
        float spread = vol * sqrtf(years[i]);
        float d1 = (logf(price[i] / strike[i]) + (rate + 0.5f * vol * vol) * years[i]) / spread;
        float n1 = normal_cdf(d1), n2 = normal_cdf(d1 - spread), present = strike[i] * expf(-rate * years[i]);
        call[i] = price[i] * n1 - present * n2;
        put[i] = present * (1 - n2) - price[i] * (1 - n1);
    }
}

void mandelbrot(int32_t *counts, long n, long limit) {
#pragma omp parallel for schedule(dynamic)
    for (long row = 0; row < n; row++) {
        for (long col = 0; col < n; col++) {
            float cx = 3.0f * (float)col / (float)n - 2.2f, cy = 3.0f * (float)row / (float)n - 1.5f, x = 0, y = 0;
            int32_t count = 0;
            for (; count < limit && x * x + y * y <= 4; count++) {
                float next = x * x - y * y + cx;
                y = 2 * x * y + cy;
                x = next;
            }
            counts[row * n + col] = count;
        }
    }
}

// --- Folds

void sum(const float *x, float *result, long n) {
    double total = 0;
#pragma omp parallel for simd reduction(+ : total)
    for (long i = 0; i < n; i++) total += x[i];
    *result = (float)total;
}

void dot(const float *x, const float *y, float *result, long n) {
    double total = 0;
#pragma omp parallel for simd reduction(+ : total)
    for (long i = 0; i < n; i++) total += x[i] * y[i];
    *result = (float)total;
}

void argmax(const float *x, int64_t *best, long n) {
    long bests[PARTS];
#pragma omp parallel for
    for (long part = 0; part < PARTS; part++) {
        long at = part_start(part, n), end = part_start(part + 1, n);
        float top = x[at];
        for (long i = at; i < end; i++) {
            if (x[i] <= top) continue;
            top = x[i];
            at = i;
        }
        bests[part] = at;
    }
    *best = bests[0];
    for (long part = 1; part < PARTS; part++)
        if (x[bests[part]] > x[*best]) *best = bests[part];
}

void column_sum(const float *x, float *totals, long rows, long cols) {
    double sums[cols];
    memset(sums, 0, sizeof sums);
#pragma omp parallel for reduction(+ : sums[ : cols])
    for (long row = 0; row < rows; row++)
        for (long col = 0; col < cols; col++) sums[col] += x[row * cols + col];
    for (long col = 0; col < cols; col++) totals[col] = (float)sums[col];
}

void softmax(const float *x, float *restrict y, long rows, long cols) {
#pragma omp parallel for
    for (long row = 0; row < rows; row++) {
        const float *in = x + row * cols;
        float *out = y + row * cols, top = -INFINITY;
        double total = 0;
#pragma omp simd reduction(max : top)
        for (long col = 0; col < cols; col++) top = larger(top, in[col]);
        for (long col = 0; col < cols; col++) total += out[col] = expf(in[col] - top);
        for (long col = 0; col < cols; col++) out[col] /= (float)total;
    }
}

void histogram(const int32_t *x, int32_t *counts, long n) {
    memset(counts, 0, BINS * sizeof *counts);
#pragma omp parallel for reduction(+ : counts[ : BINS])
    for (long i = 0; i < n; i++) counts[x[i]]++;
}

// --- Scans. Each thread has one part, and all but the last are totalled first; so one thread makes one pass.

void scan(const int32_t *x, int32_t *running, long n, long threads) {
    int32_t before[threads];
    before[0] = 0;
#pragma omp parallel for
    for (long part = 1; part < threads; part++) {
        int32_t total = 0;
        for (long i = n * (part - 1) / threads, end = n * part / threads; i < end; i++) total += x[i];
        before[part] = total;
    }
    for (long part = 1; part < threads; part++) before[part] += before[part - 1];
#pragma omp parallel for
    for (long part = 0; part < threads; part++) {
        int32_t total = before[part];
        for (long i = n * part / threads, end = n * (part + 1) / threads; i < end; i++) running[i] = total += x[i];
    }
}

// Stores every element and advances past those it keeps, since a branch would be mispredicted half of the time.
void select_large(const float *x, float *large, int64_t *count, long n, long threads) {
    long before[threads];
    before[0] = 0;
#pragma omp parallel for
    for (long part = 1; part < threads; part++) {
        long kept = 0;
        for (long i = n * (part - 1) / threads, end = n * part / threads; i < end; i++) kept += x[i] > 0.5f;
        before[part] = kept;
    }
    for (long part = 1; part < threads; part++) before[part] += before[part - 1];
#pragma omp parallel for
    for (long part = 0; part < threads; part++) {
        long place = before[part], first = n * part / threads, end = n * (part + 1) / threads;
        while (end > first && !(x[end - 1] > 0.5f)) end--; // or it would store into the next part
        for (long i = first; i < end; i++) {
            large[place] = x[i];
            place += x[i] > 0.5f;
        }
        if (part == threads - 1) *count = place;
    }
}

void drawdown(const float *price, float *result, long n, long threads) {
    float before[threads], worst = 0;
    before[0] = -INFINITY;
#pragma omp parallel for
    for (long part = 1; part < threads; part++) {
        float peak = -INFINITY;
        long first = n * (part - 1) / threads, end = n * part / threads;
#pragma omp simd reduction(max : peak)
        for (long i = first; i < end; i++) peak = larger(peak, price[i]);
        before[part] = peak;
    }
    for (long part = 1; part < threads; part++) before[part] = larger(before[part], before[part - 1]);
#pragma omp parallel for reduction(max : worst)
    for (long part = 0; part < threads; part++) {
        float peak = before[part];
        for (long i = n * part / threads, end = n * (part + 1) / threads; i < end; i++) {
            peak = larger(peak, price[i]);
            worst = larger(worst, peak - price[i]);
        }
    }
    *result = worst;
}

// A radix sort by bytes, of keys that are not negative.
void sort(const int32_t *x, int32_t *sorted, int32_t *spare, long n, long threads) {
    long places[threads][BINS];
    for (int pass = 0; pass < 4; pass++) {
        int32_t *to = target_of(pass, 4, sorted, spare), shift = 8 * pass;
        memset(places, 0, sizeof places);
#pragma omp parallel for
        for (long part = 0; part < threads; part++)
            for (long i = n * part / threads, end = n * (part + 1) / threads; i < end; i++)
                places[part][x[i] >> shift & 255]++;
        for (long digit = 0, next = 0; digit < BINS; digit++) {
            for (long part = 0; part < threads; part++) {
                long count = places[part][digit];
                places[part][digit] = next;
                next += count;
            }
        }
#pragma omp parallel for
        for (long part = 0; part < threads; part++)
            for (long i = n * part / threads, end = n * (part + 1) / threads; i < end; i++)
                to[places[part][x[i] >> shift & 255]++] = x[i];
        x = to;
    }
}

// --- Stencils with a border of zeros. `zeros` stands for a row outside, and the ends of each row are done apart.

static void heat2d_row(const float *u, const float *up, const float *down, float *restrict v, long n) {
    v[0] = 0.2f * (u[0] + up[0] + down[0] + u[1]);
    for (long j = 1; j < n - 1; j++) v[j] = 0.2f * (u[j] + up[j] + down[j] + u[j - 1] + u[j + 1]);
    v[n - 1] = 0.2f * (u[n - 1] + up[n - 1] + down[n - 1] + u[n - 2]);
}

void heat2d(const float *u, float *result, float *spare, const float *zeros, long rows, long cols, long passes) {
    for (long pass = 0; pass < passes; pass++) {
        float *v = target_of(pass, passes, result, spare);
#pragma omp parallel for
        for (long i = 0; i < rows; i++) {
            const float *row = u + i * cols;
            heat2d_row(row, i ? row - cols : zeros, i < rows - 1 ? row + cols : zeros, v + i * cols, cols);
        }
        u = v;
    }
}

static void heat3d_row(const float *u, const float *a, const float *b, const float *c, const float *d,
                       float *restrict v, long n) {
    v[0] = 0.4f * u[0] + 0.1f * (a[0] + b[0] + c[0] + d[0] + u[1]);
    for (long k = 1; k < n - 1; k++) v[k] = 0.4f * u[k] + 0.1f * (a[k] + b[k] + c[k] + d[k] + u[k - 1] + u[k + 1]);
    v[n - 1] = 0.4f * u[n - 1] + 0.1f * (a[n - 1] + b[n - 1] + c[n - 1] + d[n - 1] + u[n - 2]);
}

void heat3d(const float *u, float *result, float *spare, const float *zeros, long n, long passes) {
    for (long pass = 0; pass < passes; pass++) {
        float *v = target_of(pass, passes, result, spare);
#pragma omp parallel for
        for (long i = 0; i < n; i++) {
            for (long j = 0; j < n; j++) {
                const float *row = u + (i * n + j) * n;
                heat3d_row(row, i ? row - n * n : zeros, i < n - 1 ? row + n * n : zeros, j ? row - n : zeros,
                           j < n - 1 ? row + n : zeros, v + (i * n + j) * n, n);
            }
        }
        u = v;
    }
}

// Nine bytes need 16 bits. Eight would be twice as fast, but right only for cells of 0 and 1.
static uint8_t lives(uint16_t total, uint8_t cell) {
    return (total == 3) | ((total == 4) & (cell == 1));
}

static void life_row(const uint8_t *c, const uint8_t *up, const uint8_t *down, uint8_t *restrict v, long n) {
    v[0] = lives(up[0] + up[1] + c[0] + c[1] + down[0] + down[1], c[0]);
    for (long j = 1; j < n - 1; j++)
        v[j] = lives(up[j - 1] + up[j] + up[j + 1] + c[j - 1] + c[j] + c[j + 1] + down[j - 1] + down[j] + down[j + 1],
                     c[j]);
    v[n - 1] = lives(up[n - 2] + up[n - 1] + c[n - 2] + c[n - 1] + down[n - 2] + down[n - 1], c[n - 1]);
}

void life(const uint8_t *cell, uint8_t *result, uint8_t *spare, const uint8_t *zeros, long rows, long cols,
          long passes) {
    for (long pass = 0; pass < passes; pass++) {
        uint8_t *v = target_of(pass, passes, result, spare);
#pragma omp parallel for
        for (long i = 0; i < rows; i++) {
            const uint8_t *row = cell + i * cols;
            life_row(row, i ? row - cols : zeros, i < rows - 1 ? row + cols : zeros, v + i * cols, cols);
        }
        cell = v;
    }
}

static float jacobi_row(const float *u, const float *up, const float *down, const float *f, float *restrict v, long n) {
    v[0] = 0.25f * (up[0] + down[0] + u[1] + f[0]);
    v[n - 1] = 0.25f * (up[n - 1] + down[n - 1] + u[n - 2] + f[n - 1]);
    float change = larger(fabsf(v[0] - u[0]), fabsf(v[n - 1] - u[n - 1]));
#pragma omp simd reduction(max : change)
    for (long j = 1; j < n - 1; j++) {
        v[j] = 0.25f * (up[j] + down[j] + u[j - 1] + u[j + 1] + f[j]);
        change = larger(change, fabsf(v[j] - u[j]));
    }
    return change;
}

void jacobi(const float *f, float *result, float *spare, const float *zeros, long n, long passes) {
    float *u = target_of(-1, passes, result, spare), change = INFINITY;
    memset(u, 0, (size_t)(n * n) * sizeof *u);
    for (long pass = 0; pass < passes && change >= 1e-9f; pass++) {
        float *v = target_of(pass, passes, result, spare);
        change = 0;
#pragma omp parallel for reduction(max : change)
        for (long i = 0; i < n; i++) {
            const float *row = u + i * n;
            change = larger(change,
                            jacobi_row(row, i ? row - n : zeros, i < n - 1 ? row + n : zeros, f + i * n, v + i * n, n));
        }
        u = v;
    }
    if (u != result) memcpy(result, u, (size_t)(n * n) * sizeof *u);
}

// --- Ikra's own benchmarks, on arrays of DEPTH by side by side by 2

enum { DEPTH = 20 };

// at[which % 4], in a form that can be vectorised.
static uint32_t pick(uint32_t which, uint32_t i, uint32_t j, uint32_t k, uint32_t l) {
    uint32_t low = which & 1 ? j : i, high = which & 1 ? l : k;
    return which & 2 ? high : low;
}

static uint32_t scramble(uint32_t a, uint32_t b, uint32_t c, uint32_t d, uint32_t i, uint32_t j, uint32_t m) {
    uint32_t k = m / 2, l = m % 2;
    return (a % 938 + b / 97) % 97717 + pick(pick(pick(c, i, j, k, l), i, j, k, l), i, j, k, l) * (d % 7) % 99;
}

static void start_row(uint32_t *y, uint32_t i, uint32_t j, uint32_t width) {
    for (uint32_t m = 0; m < width; m++) y[m] = (i + j) % (m % 2 + pick(j, i, j, m / 2, m % 2) + 7);
}

// A row makes all its passes while it is in the cache.
void iterative_map(uint32_t *result, long side, long passes) {
    uint32_t width = 2 * (uint32_t)side;
#pragma omp parallel for
    for (long row = 0; row < DEPTH * side; row++) {
        uint32_t *y = result + row * width, i = (uint32_t)(row / side), j = (uint32_t)(row % side);
        start_row(y, i, j, width);
        for (long pass = 0; pass < passes; pass++)
            for (uint32_t m = 0; m < width; m++) y[m] = scramble(y[m], y[m], y[m], y[m], i, j, m);
    }
}

void branching_map(uint32_t *result, long side, long passes) {
    uint32_t width = 2 * (uint32_t)side;
#pragma omp parallel for
    for (long row = 0; row < DEPTH * side; row++) {
        uint32_t *y = result + row * width, i = (uint32_t)(row / side);
        for (uint32_t m = 0; m < width; m++) y[m] = m / 2 % 133777;
        for (long pass = 0; pass < passes; pass++) {
            if (pass % 2)
                for (uint32_t m = 0; m < width; m++) y[m] = (((y[m] + m / 2) % 1337 + m / 2) % 8888888 + m / 2) % 6678;
            else if (pass % 3)
                for (uint32_t m = 0; m < width; m++) y[m] = ((y[m] + i) % 11799 + m / 2) % 6678;
            else
                for (uint32_t m = 0; m < width; m++) y[m] = ((y[m] + m % 2) % 77689 + m / 2) % 6678;
        }
    }
}

static void scramble_row(const uint32_t *y, long plane, uint32_t *restrict next, uint32_t i, uint32_t j,
                         uint32_t width) {
    const uint32_t *back = y - plane, *front = y + plane, *aslant = back - width;
    for (uint32_t m = 0; m < width; m++) next[m] = scramble(back[m], y[m], front[m], aslant[m], i, j, m);
}

void iterative_stencil(uint32_t *result, uint32_t *spare, long side, long passes) {
    uint32_t *y = target_of(-1, passes, result, spare), width = 2 * (uint32_t)side;
#pragma omp parallel for
    for (long row = 0; row < DEPTH * side; row++)
        start_row(y + row * width, (uint32_t)(row / side), (uint32_t)(row % side), width);
    for (long pass = 0; pass < passes; pass++) {
        uint32_t *next = target_of(pass, passes, result, spare);
#pragma omp parallel for
        for (long row = 0; row < DEPTH * side; row++) {
            uint32_t i = (uint32_t)(row / side), j = (uint32_t)(row % side);
            if (i && i < DEPTH - 1 && j)
                scramble_row(y + row * width, side * width, next + row * width, i, j, width);
            else
                for (uint32_t m = 0; m < width; m++) next[row * width + m] = 37;
        }
        y = next;
    }
}

// `di` and `dj` are the distances to the next plane and to the next row.
static void himeno_row(const float *a, const float *b, const float *c, const float *source, const float *mask,
                       const float *p, float *restrict next, long di, long dj) {
    next[0] = next[dj - 1] = 0;
    for (long k = 1; k < dj - 1; k++) {
        float s = a[4 * k] * p[k + di] + a[4 * k + 1] * p[k + dj] + a[4 * k + 2] * p[k + 1] +
                  b[3 * k] * (p[k + di + dj] - p[k + di - dj] - p[k - di + dj] + p[k - di - dj]) +
                  b[3 * k + 1] * (p[k + dj + 1] - p[k - dj + 1] - p[k + dj - 1] + p[k - dj - 1]) +
                  b[3 * k + 2] * (p[k + di + 1] - p[k - di + 1] - p[k + di - 1] + p[k - di - 1]) +
                  c[3 * k] * p[k - di] + c[3 * k + 1] * p[k - dj] + c[3 * k + 2] * p[k - 1] + source[k];
        next[k] = p[k] + 0.8f * (s * a[4 * k + 3] - p[k]) * mask[k];
    }
}

void himeno(const float *a, const float *b, const float *c, const float *source, const float *mask, float *result,
            float *spare, long ni, long nj, long nk, long passes) {
    float *p = target_of(-1, passes, result, spare);
#pragma omp parallel for
    for (long row = 0; row < ni * nj; row++)
        for (long k = 0; k < nk; k++) p[row * nk + k] = (float)(k * k) / (float)((nk - 1) * (nk - 1));
    for (long pass = 0; pass < passes; pass++) {
        float *next = target_of(pass, passes, result, spare);
#pragma omp parallel for
        for (long i = 0; i < ni; i++) {
            for (long j = 0; j < nj; j++) {
                long at = (i * nj + j) * nk;
                if (i && j && i < ni - 1 && j < nj - 1)
                    himeno_row(a + 4 * at, b + 3 * at, c + 3 * at, source + at, mask + at, p + at, next + at, nj * nk,
                               nk);
                else
                    memset(next + at, 0, (size_t)nk * sizeof *next);
            }
        }
        p = next;
    }
}

// --- Within one element

static int32_t greater(int32_t a, int32_t b) {
    return a > b ? a : b;
}

void smith_waterman(const uint8_t *read, const uint8_t *ref, int32_t *score, long pairs, long m, long n) {
    enum { MATCH = 2, MISMATCH = -3, OPEN = 5, EXTEND = 2 };
#pragma omp parallel for
    for (long p = 0; p < pairs; p++) {
        int32_t h[m], e[m], best = 0;
        memset(h, 0, sizeof h);
        memset(e, 0, sizeof e);
        for (long j = 0; j < n; j++) {
            int32_t diagonal = 0, up = 0, f = 0;
            for (long i = 0; i < m; i++) {
                int32_t paired = diagonal + (read[p * m + i] == ref[p * n + j] ? MATCH : MISMATCH);
                e[i] = greater(e[i] - EXTEND, h[i] - OPEN);
                f = greater(f - EXTEND, up - OPEN);
                up = greater(greater(0, paired), greater(e[i], f));
                diagonal = h[i];
                h[i] = up;
                best = greater(best, up);
            }
        }
        score[p] = best;
    }
}
