// A GPU moves the parts of all the numbers as one vector. A CPU moves each part by itself, since that is what LLVM can
// vectorise across a loop.
#include "codegen/pairs.h"

#include "codegen/vectors.h"

static LLVMTypeRef bits_of_part(const Emitter *e, Scalar type) {
    return type == C64 ? e->i32 : e->i64;
}

static Val start_of_part(const Emitter *e, Scalar type, int part) {
    return LLVMConstInt(value_type(e, type), (unsigned)(part * scalar_bits(scalar_part(type))), false);
}

Val pair_of_parts(Emitter *e, Scalar type, const Val *parts) {
    Val real = to_bits(e, parts[0], value_type(e, type));
    Val imaginary = to_bits(e, parts[1], value_type(e, type));
    return bit_or(e, real, shift_left(e, imaginary, start_of_part(e, type, 1)));
}

Val part_of_pair(Emitter *e, Scalar type, Val pair, int part) {
    Val bits = resize(e, shift_right(e, pair, start_of_part(e, type, part)), bits_of_part(e, type));
    return from_bits(e, bits, value_type(e, scalar_part(type)));
}

static int parts_at_once(const Emitter *e, int width) {
    return target_is_gpu(e->target) ? 2 * width : 1;
}

static Val address_of_part(Emitter *e, Scalar type, Val address, int part) {
    return element_at(e, value_type(e, scalar_part(type)), address, int32(e, part));
}

Val read_pairs(Emitter *e, Scalar type, Val address, int width, Val *pairs) {
    Val *parts = NEW_ARRAY(e->arena, Val, 2 * width);
    Val access = NULL;
    for (int first = 0, count = parts_at_once(e, width); first < 2 * width; first += count)
        access = read_vector(e, scalar_part(type), address_of_part(e, type, address, first), count, parts + first);
    for (int i = 0; i < width; i++, parts += 2) pairs[i] = pair_of_parts(e, type, parts);
    return access;
}

void write_pairs(Emitter *e, Scalar type, Val address, int width, const Val *pairs) {
    Val *parts = NEW_ARRAY(e->arena, Val, 2 * width);
    for (int i = 0; i < 2 * width; i++) parts[i] = part_of_pair(e, type, pairs[i / 2], i % 2);
    for (int first = 0, count = parts_at_once(e, width); first < 2 * width; first += count)
        write_vector(e, scalar_part(type), address_of_part(e, type, address, first), count, parts + first);
}
