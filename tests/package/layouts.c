// The values and offsets that compiled programs rely on. A line may be added, but never changed or removed.
#include <ikra/ikra.h>

#define STAYS(facts) _Static_assert(facts, "a released program would break")
#define AT(member, offset) (offsetof(TYPE, member) == (offset))

STAYS(IKRA_OK == 0 && IKRA_ERROR_INVALID == 1 && IKRA_ERROR_FAULT == 2 && IKRA_ERROR_USAGE == 3 &&
      IKRA_ERROR_DEVICE == 4 && IKRA_ERROR_MEMORY == 5 && IKRA_ERROR_FILE == 6 && IKRA_ERROR_CANCELLED == 7);
STAYS(IKRA_NIL == -4 && IKRA_UNION == -3 && IKRA_RECORD == -2 && IKRA_TUPLE == -1 && IKRA_BOOL == 0 && IKRA_I8 == 1 &&
      IKRA_I16 == 2 && IKRA_I32 == 3 && IKRA_I64 == 4 && IKRA_U8 == 5 && IKRA_U16 == 6 && IKRA_U32 == 7 &&
      IKRA_U64 == 8 && IKRA_F32 == 9 && IKRA_F64 == 10 && IKRA_F16 == 11 && IKRA_BF16 == 12 && IKRA_C64 == 13 &&
      IKRA_C128 == 14);
STAYS(IKRA_MATH_STANDARD == 0 && IKRA_MATH_STRICT == 1 && IKRA_MATH_FAST == 2);
STAYS(IKRA_DESCRIBE_SIGNATURE == 0 && IKRA_DESCRIBE_PLAN == 1 && IKRA_DESCRIBE_PLAN_JSON == 2 &&
      IKRA_DESCRIBE_PLAN_DOT == 3 && IKRA_DESCRIBE_SCALAR_FORM == 4 && IKRA_DESCRIBE_LLVM == 5 &&
      IKRA_DESCRIBE_OPTIMIZED_LLVM == 6 && IKRA_DESCRIBE_PTX == 7 && IKRA_DESCRIBE_GRAPH == 8 &&
      IKRA_DESCRIBE_PLAN_LISTING == 9);

#if UINTPTR_MAX == UINT64_MAX
#define TYPE ikra_context_options
STAYS(AT(device, 8) && AT(arch, 16) && AT(sizes_file, 24) && AT(memory_limit, 32) && AT(cache_limit, 40) &&
      AT(gpu_load, 48) && AT(threads, 52) && AT(no_cache, 56) && AT(transport, 64));
#undef TYPE
#define TYPE ikra_message
STAYS(AT(peer, 0) && AT(sends, 4) && AT(data, 8) && AT(bytes, 16) && sizeof(TYPE) == 24);
#undef TYPE
#define TYPE ikra_transport
STAYS(AT(rank, 8) && AT(ranks, 12) && AT(local_rank, 16) && AT(local_ranks, 20) && AT(takes_device_memory, 24) &&
      AT(state, 32) && AT(least, 40) && AT(start, 48) && AT(finish, 56));
STAYS(AT(describe, 64));
#undef TYPE
#define TYPE ikra_declaration
STAYS(AT(name, 0) && AT(has_type, 8) && AT(has_shape, 9) && AT(has_default, 10) && AT(is_const, 11));
#undef TYPE
#define TYPE ikra_layout
STAYS(AT(name, 0) && AT(type, 8) && AT(offset, 16) && AT(parts, 24) && AT(count, 32) && AT(tag, 40));
#undef TYPE
#define TYPE ikra_save_options
STAYS(AT(colormap, 8) && AT(low, 16) && AT(high, 24));
#undef TYPE
#define TYPE ikra_step_options
STAYS(AT(shape, 8) && AT(index, 16) && AT(type, 24) && AT(block, 32) && AT(grid, 36) && AT(keep, 40));
STAYS(AT(first, 48) && AT(axis, 56) && AT(stack, 64));
#undef TYPE
#define TYPE ikra_fold_options
STAYS(AT(op, 8) && AT(init, 16) && AT(axis, 24) && AT(where, 32) && AT(restart, 40) && AT(commutative, 48) &&
      AT(keepdims, 49) && AT(exclusive, 50));
STAYS(AT(segments, 56) && AT(onto, 64) && AT(reverse, 72) && AT(sequential, 73) && AT(accumulate, 80));
#undef TYPE
#define TYPE ikra_fft_options
STAYS(AT(axis, 8) && AT(length, 16) && AT(inverse, 24) && AT(real, 25));
#undef TYPE
#define TYPE ikra_loop_options
STAYS(AT(counter, 8) && AT(until, 16) && AT(collect, 24) && AT(checkpoint_file, 32) && AT(checkpoint_every, 40));
#undef TYPE
#define TYPE ikra_program_options
STAYS(AT(math, 8) && AT(no_fuse, 12) && AT(passes_per_trip, 16) && AT(host_loops, 24) && AT(traps, 40));
#undef TYPE
#define TYPE ikra_variable
STAYS(AT(name, 0) && AT(type, 8) && AT(type_text, 16) && AT(rank, 24) && AT(shape, 32) && AT(size_names, 40) &&
      AT(has_default, 48) && AT(file, 56) && AT(save, 64));
#undef TYPE
#define TYPE ikra_kernel_options
STAYS(AT(block, 8) && AT(grid, 12) && AT(max_total_threads, 16) && AT(cooperative, 24));
#undef TYPE
#define TYPE ikra_launch_size
STAYS(AT(grid, 0) && AT(block, 12));
#undef TYPE
STAYS(sizeof(ikra_layout) == 48 && sizeof(ikra_launch_size) == 24);
#endif
