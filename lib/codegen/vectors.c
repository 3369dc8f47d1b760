#include "codegen/vectors.h"

#include "support/basics.h"

static LLVMTypeRef vector_type(const Emitter *e, Scalar type, int width) {
    return width == 1 ? memory_type(e, type) : LLVMVectorType(memory_type(e, type), (unsigned)width);
}

static unsigned vector_alignment(Scalar type, int width) {
    return (unsigned)MIN(width * scalar_bytes(type), VECTOR_BYTES);
}

Val read_vector(Emitter *e, Scalar type, Val address, int width, Val *values) {
    Val vector = load(e, vector_type(e, type, width), address);
    LLVMSetAlignment(vector, vector_alignment(type, width));
    for (int i = 0; i < width; i++) {
        values[i] = width == 1 ? vector : LLVMBuildExtractElement(e->builder, vector, int32(e, i), "");
        if (type == BOOL) values[i] = bit_not(e, is_int(e, values[i], 0));
    }
    return vector;
}

void write_vector(Emitter *e, Scalar type, Val address, int width, const Val *values) {
    Val vector = LLVMGetPoison(vector_type(e, type, width));
    for (int i = 0; i < width; i++) {
        Val element = type == BOOL ? resize(e, values[i], e->i8) : values[i];
        vector = width == 1 ? element : LLVMBuildInsertElement(e->builder, vector, element, int32(e, i), "");
    }
    LLVMSetAlignment(store(e, vector, address), vector_alignment(type, width));
}

Val splat(Emitter *e, Val value, int lanes) {
    Val empty = LLVMGetPoison(LLVMVectorType(LLVMTypeOf(value), (unsigned)lanes));
    Val first = LLVMBuildInsertElement(e->builder, empty, value, int32(e, 0), "");
    return LLVMBuildShuffleVector(e->builder, first, empty, LLVMConstNull(LLVMVectorType(e->i32, (unsigned)lanes)), "");
}

Val load_vector(Emitter *e, Scalar type, int lanes, Val address) {
    Val vector = load(e, LLVMVectorType(value_type(e, type), (unsigned)lanes), address);
    LLVMSetAlignment(vector, (unsigned)scalar_bytes(type));
    return vector;
}
