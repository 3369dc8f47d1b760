// Any text as the block of a step, as far as verified LLVM IR. The first byte picks the verb and the target.
#include "fuzz.h"

static const char SURROUNDINGS[] =
    "params: {n: 6, k: 3, dt: 0.5, seed: {type: u64, value: 7}, c: {value: 4, const: true}}\n"
    "types:\n"
    "  Car: {position: f32, speed: f32}\n"
    "  Walker: {position: f32, rest: [u8, bool]}\n"
    "functions: |\n"
    "  def f(v)\n    v * v + k\n  end\n"
    "  def g(v, w)\n    return nil if v < w\n    [v, w]\n  end\n"
    "  class Car\n    def advance(t)\n      Car.new(@position + @speed * t, @speed)\n"
    "    end\n  end\n"
    "  class Walker\n    def advance(t)\n      self\n    end\n  end\n"
    "inputs:\n"
    "  x: {type: f32, shape: [n]}\n"
    "  y: {type: f64, shape: [n]}\n"
    "  h: {type: f16, shape: [n]}\n"
    "  a: {type: i32, shape: [n]}\n"
    "  b: {type: u8, shape: [n]}\n"
    "  u: {type: u64, shape: [n]}\n"
    "  p: {type: bool, shape: [n]}\n"
    "  m: {type: i64, shape: [n, 3]}\n"
    "  pairs: {type: [f32, i32], shape: [n]}\n"
    "  car: {type: Car, shape: [n]}\n"
    "  agent: {type: Car | Walker | nil, shape: [n]}\n"
    "outputs: [out]\n";

static ikra_status add_step(ikra_builder *builder, int verb, const char *block, ikra_error **error) {
    ikra_step_options step = {.size = sizeof step, .shape = "n", .index = "i"};
    switch (verb) {
    case 0: return ikra_builder_reduce(builder, "out", block, NULL, &step, error);
    case 1: return ikra_builder_select(builder, "out", "a", block, &step, error);
    case 2:
        step.shape = NULL;
        return ikra_builder_stencil(builder, "out", block, "x, a", "{pad: 0}", "{distance: 2}", &step, error);
    case 3: return ikra_builder_map(builder, "out", block, NULL, error);
    default: return ikra_builder_map(builder, "out", block, &step, error);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!size) return -1;
    char *block = fuzz_text(data + 1, size - 1);
    ikra_builder *builder = NULL;
    ikra_error *error = NULL;
    if (ikra_builder_parse("fuzz.yaml", SURROUNDINGS, &builder, NULL) != IKRA_OK) abort();
    if (fuzz_passed(add_step(builder, data[0] % 8, block, &error), &error))
        fuzz_compile(builder, data[0] / 8 % 2, IKRA_DESCRIBE_LLVM);
    ikra_builder_free(builder);
    free(block);
    return 0;
}
