// PARTICLES on a grid of SIDE cells each way, with a thread for each, and atomics in f32.
constexpr unsigned G = SIDE;

__device__ unsigned node(float x, float y, int corner) {
    return (int(y) + corner / 2) % G * G + (int(x) + corner % 2) % G;
}

__device__ float weight(float x, float y, int corner) {
    float fx = x - floorf(x), fy = y - floorf(y);
    return (corner % 2 ? fx : 1 - fx) * (corner / 2 ? fy : 1 - fy);
}

extern "C" __global__ void deposit(const float *xs, const float *ys, float *rho) {
    int p = blockIdx.x * 256 + threadIdx.x;
    if (p >= PARTICLES) return;
    float x = xs[p], y = ys[p];
    for (int c = 0; c < 4; c++) atomicAdd(rho + node(x, y, c), weight(x, y, c) * (1.0f * G * G / PARTICLES));
}

extern "C" __global__ void field(const float *rho, float2 *e) {
    unsigned i = blockIdx.x * 256 + threadIdx.x, row = i / G, column = i % G;
    if (i >= G * G) return;
    e[i] = make_float2(0.5f * (rho[row * G + (column + G - 1) % G] - rho[row * G + (column + 1) % G]),
                       0.5f * (rho[(row + G - 1) % G * G + column] - rho[(row + 1) % G * G + column]));
}

extern "C" __global__ void push(float *xs, float *ys, float *vx, float *vy, const float2 *__restrict__ e, float dt) {
    int p = blockIdx.x * 256 + threadIdx.x;
    if (p >= PARTICLES) return;
    float x = xs[p], y = ys[p], u = vx[p], v = vy[p];
    for (int c = 0; c < 4; c++) {
        float2 force = e[node(x, y, c)];
        u += dt * weight(x, y, c) * force.x;
        v += dt * weight(x, y, c) * force.y;
    }
    x += dt * u;
    y += dt * v;
    xs[p] = x - G * floorf(x / G);
    ys[p] = y - G * floorf(y / G);
    vx[p] = u;
    vy[p] = v;
}
