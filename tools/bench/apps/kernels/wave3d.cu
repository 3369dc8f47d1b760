// The textbook kernel: a thread walks 32 cells down z, and the block's plane is in shared memory. The new wave replaces
// the old. SIDE is a multiple of 32, and SOURCE is a cell's position.
constexpr int N = SIDE;
__device__ const float C[] = {-205.0f / 72, 1.6f, -0.2f, 8.0f / 315, -1.0f / 560};

extern "C" __global__ void step(const float *__restrict__ u, float *__restrict__ old, const float *__restrict__ c2,
                                const float *__restrict__ damp, float source) {
    __shared__ float tile[24][40];
    int tx = threadIdx.x, ty = threadIdx.y;
    int x = blockIdx.x * 32 + tx, y = blockIdx.y * 16 + ty, z0 = blockIdx.z * 32;
    int i = (z0 * N + y) * N + x;
    float column[9];
    for (int k = 1; k < 9; k++) column[k] = z0 + k - 5 >= 0 ? u[i + (k - 5) * N * N] : 0;
#pragma unroll 4
    for (int z = z0; z < z0 + 32; z++, i += N * N) {
        for (int k = 0; k < 8; k++) column[k] = column[k + 1];
        column[8] = z + 4 < N ? u[i + 4 * N * N] : 0;
        float d = damp[i], c = c2[i], before = old[i];
        __syncthreads();
        tile[ty + 4][tx + 4] = column[4];
        if (ty < 4) {
            tile[ty][tx + 4] = y >= 4 ? u[i - 4 * N] : 0;
            tile[ty + 20][tx + 4] = y + 16 < N ? u[i + 16 * N] : 0;
        }
        if (tx < 4) {
            tile[ty + 4][tx] = x >= 4 ? u[i - 4] : 0;
            tile[ty + 4][tx + 36] = x + 32 < N ? u[i + 32] : 0;
        }
        __syncthreads();
        float lap = 3 * C[0] * column[4];
        for (int k = 1; k < 5; k++)
            lap += C[k] * (column[4 + k] + column[4 - k] + tile[ty + 4 + k][tx + 4] + tile[ty + 4 - k][tx + 4] +
                           tile[ty + 4][tx + 4 + k] + tile[ty + 4][tx + 4 - k]);
        old[i] = (2 * column[4] - (1 - d) * before + c * lap) / (1 + d) + (i == SOURCE ? source : 0);
    }
}
