// One kernel for the corners, with each stage of a tile of 32 x 32 and its rim in shared memory; and one for the
// pyramid. The image is square, and SIDE is a multiple of 32.
constexpr int N = SIDE;
constexpr int RIM = 6;
constexpr int W = 32 + 2 * RIM;

__device__ int inside(int i) {
    return min(max(i, 0), N - 1);
}

__device__ float five(const float *p, int step) {
    return (p[-2 * step] + p[2 * step] + 4 * (p[-step] + p[step]) + 6 * p[0]) * 0.0625f;
}

// Runs a stage on the tile and so much of its rim. It is given where a cell goes, and where the cell lies that the
// border clamps it to.
template <int ROWS, int COLUMNS, typename Stage> __device__ void each_cell(int y0, int x0, Stage stage) {
    __syncthreads();
    for (int t = threadIdx.x; t < (32 + 2 * ROWS) * (32 + 2 * COLUMNS); t += 256) {
        int y = t / (32 + 2 * COLUMNS) + RIM - ROWS, x = t % (32 + 2 * COLUMNS) + RIM - COLUMNS;
        stage(y * W + x, (inside(y0 + y) - y0) * W + inside(x0 + x) - x0);
    }
}

extern "C" __global__ void corners(const unsigned char *image, float *out, float *half) {
    __shared__ float a[3][W * W], b[3][W * W];
    int y0 = blockIdx.y * 32 - RIM, x0 = blockIdx.x * 32 - RIM;
    for (int t = threadIdx.x; t < W * W; t += 256)
        a[0][t] = image[inside(y0 + t / W) * N + inside(x0 + t % W)] * (1 / 255.0f);
    each_cell<6, 4>(y0, x0, [&](int to, int at) { a[1][to] = five(a[0] + at, 1); });
    each_cell<4, 4>(y0, x0, [&](int to, int at) { a[0][to] = five(a[1] + at, W); });
    each_cell<3, 3>(y0, x0, [&](int to, int at) {
        const float *p = a[0] + at;
        float gx = p[1 - W] + 2 * p[1] + p[W + 1] - p[-W - 1] - 2 * p[-1] - p[W - 1];
        float gy = p[W - 1] + 2 * p[W] + p[W + 1] - p[-W - 1] - 2 * p[-W] - p[1 - W];
        b[0][to] = gx * gx;
        b[1][to] = gy * gy;
        b[2][to] = gx * gy;
    });
    int hy = threadIdx.x / 16, hx = threadIdx.x % 16;
    half[(blockIdx.y * 16 + hy) * (N / 2) + blockIdx.x * 16 + hx] = a[0][(RIM + 2 * hy) * W + RIM + 2 * hx];
    each_cell<3, 1>(y0, x0, [&](int to, int at) {
        for (int k = 0; k < 3; k++) a[k][to] = five(b[k] + at, 1);
    });
    each_cell<1, 1>(y0, x0, [&](int to, int at) {
        float xx = five(a[0] + at, W), yy = five(a[1] + at, W), xy = five(a[2] + at, W);
        b[0][to] = xx * yy - xy * xy - 0.04f * (xx + yy) * (xx + yy);
    });
    __syncthreads();
    for (int t = threadIdx.x; t < 32 * 32; t += 256) {
        int y = t / 32 + RIM, x = t % 32 + RIM;
        const float *p = b[0] + y * W + x;
        float top = p[0];
        for (int k = 0; k < 9; k++) top = fmaxf(top, p[(k / 3 - 1) * W + k % 3 - 1]);
        out[(y0 + y) * N + x0 + x] = p[0] >= top ? p[0] : 0;
    }
}

extern "C" __global__ void quarter(const float *half, float *out) {
    const float w[] = {1, 4, 6, 4, 1};
    int i = blockIdx.x * 256 + threadIdx.x, y = i / (N / 4), x = i % (N / 4);
    float sum = 0;
    for (int k = 0; k < 25; k++) {
        int row = inside(2 * (2 * y + k / 5 - 2)) / 2, column = inside(2 * (2 * x + k % 5 - 2)) / 2;
        sum += w[k / 5] * w[k % 5] * half[row * (N / 2) + column];
    }
    out[i] = sum / 256;
}
