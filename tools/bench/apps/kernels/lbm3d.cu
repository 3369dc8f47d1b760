// D3Q19 in a cube of SIDE cells each way, with a thread for each cell and an array for each direction.
constexpr int Q = 19;
constexpr int CELLS = SIDE * SIDE * SIDE;

extern "C" __global__ void step(const float *__restrict__ f, float *__restrict__ out, const bool *solid, float rate,
                                float push) {
    const int cz[] = {-1, -1, -1, -1, -1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1};
    const int cy[] = {-1, 0, 0, 0, 1, -1, -1, -1, 0, 0, 0, 1, 1, 1, -1, 0, 0, 0, 1};
    const int cx[] = {0, -1, 0, 1, 0, -1, 0, 1, -1, 0, 1, -1, 0, 1, 0, -1, 0, 1, 0};
    const int parts[] = {1, 1, 2, 1, 1, 1, 2, 1, 2, 12, 2, 1, 2, 1, 1, 1, 2, 1, 1};
    unsigned i = blockIdx.x * 256 + threadIdx.x;
    if (i >= CELLS) return;
    unsigned x = i % SIDE, y = i / SIDE % SIDE, z = i / SIDE / SIDE;
    float s[Q], rho = 0, ux = 0, uy = 0, uz = 0;
#pragma unroll
    for (int k = 0; k < Q; k++) {
        unsigned row = (z + SIDE - cz[k]) % SIDE * SIDE + (y + SIDE - cy[k]) % SIDE;
        s[k] = f[k * CELLS + row * SIDE + (x + SIDE - cx[k]) % SIDE];
        rho += s[k];
        ux += cx[k] * s[k];
        uy += cy[k] * s[k];
        uz += cz[k] * s[k];
    }
    ux = ux / rho + push;
    uy /= rho;
    uz /= rho;
    float square = 1.5f * (ux * ux + uy * uy + uz * uz);
    bool wall = solid[i];
#pragma unroll
    for (int k = 0; k < Q; k++) {
        float cu = 3 * (cx[k] * ux + cy[k] * uy + cz[k] * uz);
        float aim = parts[k] / 36.0f * rho * (1 + cu + 0.5f * cu * cu - square);
        out[k * CELLS + i] = wall ? s[Q - 1 - k] : s[k] + (aim - s[k]) * rate;
    }
}
