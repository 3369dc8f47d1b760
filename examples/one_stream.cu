// A CUDA runtime program whose own kernels run before and after a pipeline, on one stream and in its own memory.
#include <cuda_runtime.h>
#include <ikra/ikra.h>

#include <cstdio>
#include <cstdlib>

static const char SPEC[] = "inputs: {x: {type: i64, shape: [n]}}\n"
                           "steps: [{scan: x, into: y}]\n"
                           "outputs: [y]";

__global__ void fill_odd_numbers(int64_t *x, int64_t n) {
    for (int64_t i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) x[i] = 2 * i + 1;
}

__global__ void count_squares(const int64_t *y, int64_t n, unsigned long long *count) {
    unsigned long long mine = 0;
    for (int64_t i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
        mine += y[i] == (i + 1) * (i + 1);
    atomicAdd(count, mine);
}

static ikra_error *error;

static void check(ikra_status status) {
    if (status == IKRA_OK) return;
    fprintf(stderr, "%s\n", ikra_error_report(error));
    exit(1);
}

static void check(cudaError_t status) {
    if (status == cudaSuccess) return;
    fprintf(stderr, "error: %s\n", cudaGetErrorString(status));
    exit(1);
}

static ikra_launch_size size_for(ikra_sizer *sizer, const char *name, const void *kernel) {
    cudaFunction_t function;
    ikra_launch_size size;
    check(cudaGetFuncBySymbol(&function, kernel));
    check(ikra_sizer_register(sizer, name, function, NULL, &error));
    check(ikra_sizer_get(sizer, name, 0, 0, 0, &size, &error));
    return size;
}

int main() {
    const int64_t n = 10000001;
    int64_t *x, *y;
    unsigned long long *count;
    cudaStream_t stream;
    check(cudaMalloc(&x, n * sizeof *x));
    check(cudaMalloc(&y, n * sizeof *y));
    check(cudaMallocManaged(&count, sizeof *count));
    check(cudaStreamCreate(&stream));
    *count = 0;

    ikra_context_options options = {sizeof options, "cuda"};
    ikra_context *context;
    ikra_builder *builder;
    ikra_program *program;
    ikra_run *run;
    ikra_sizer *sizer;
    ikra_array *input, *output;
    check(ikra_context_new(&options, &context, &error));
    check(ikra_builder_parse("squares", SPEC, &builder, &error));
    check(ikra_program_compile(context, builder, NULL, &program, &error));
    check(ikra_run_new(program, &run, &error));
    check(ikra_sizer_new(context, &sizer, &error));
    check(ikra_array_borrow(context, IKRA_I64, 1, &n, x, NULL, NULL, &input, &error));
    check(ikra_array_borrow(context, IKRA_I64, 1, &n, y, NULL, NULL, &output, &error));
    check(ikra_run_bind(run, "x", input, &error));
    check(ikra_run_bind_output(run, "y", output, &error));
    ikra_launch_size first = size_for(sizer, "fill", (const void *)fill_odd_numbers);
    ikra_launch_size last = size_for(sizer, "count", (const void *)count_squares);

    fill_odd_numbers<<<first.grid[0], first.block[0], 0, stream>>>(x, n);
    check(ikra_run_start(run, stream, &error));
    count_squares<<<last.grid[0], last.block[0], 0, stream>>>(y, n, count);
    check(ikra_run_wait(run, &error));
    check(cudaStreamSynchronize(stream));
    printf("%llu squares\n", *count);

    ikra_array_free(input);
    ikra_array_free(output);
    ikra_sizer_free(sizer);
    ikra_run_free(run);
    ikra_program_free(program);
    ikra_builder_free(builder);
    ikra_context_free(context);
    check(cudaStreamDestroy(stream));
    check(cudaFree(count));
    check(cudaFree(y));
    check(cudaFree(x));
}
