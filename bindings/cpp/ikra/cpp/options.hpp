// The members of the C structs of options, in their order. From C++20, write them as {.shape = "n", .keep = true}.
#pragma once

#include <ikra/cpp/calls.hpp>

#include <cstddef>

namespace ikra {

struct ContextOptions {
    std::string device{};
    std::string arch{};
    std::string sizes_file{};
    std::size_t memory_limit = 0;
    std::size_t cache_limit = 0;
    int gpu_load = 0;
    int threads = 0;
    bool no_cache = false;
    const ikra_transport *transport = nullptr;
};

struct SaveOptions {
    std::string colormap{};
    double low = 0;
    double high = 0;
};

struct StepOptions {
    std::string shape{};
    std::string index{};
    std::string type{};
    int block = 0;
    int grid = 0;
    bool keep = false;
    std::string first{};
    std::string axis{};
    bool stack = false;
};

struct FoldOptions {
    std::string op{};
    std::string init{};
    std::string axis{};
    std::string where{};
    std::string restart{};
    bool commutative = false;
    bool keepdims = false;
    bool exclusive = false;
    std::string segments{};
    std::string onto{};
    bool reverse = false;
    bool sequential = false;
    std::string accumulate{};
};

struct FftOptions {
    std::string axis{};
    std::string length{};
    bool inverse = false;
    bool real = false;
};

struct LoopOptions {
    std::string counter{};
    std::string until{};
    std::string collect{};
    std::string checkpoint_file{};
    std::string checkpoint_every{};
};

struct ProgramOptions {
    ikra_math math = IKRA_MATH_STANDARD;
    bool no_fuse = false;
    int64_t passes_per_trip = 0;
    bool host_loops = false;
    int64_t line_info = 0;
    uint64_t traps = 0;
};

struct KernelOptions {
    int block = 0;
    int grid = 0;
    int64_t max_total_threads = 0;
    bool cooperative = false;
};

namespace detail {

// A C struct that lasts to the end of a call, and borrows its text.
template <class Struct> struct Lent {
    Struct options;
    operator const Struct *() const { return &options; }
};

template <class Member> Member in_c(const Member &member) {
    return member;
}

inline const char *in_c(const std::string &member) {
    return or_null(member);
}

template <class Struct, class... Members> Lent<Struct> lend_members(const Members &...members) {
    return {Struct{sizeof(Struct), in_c(members)...}};
}

inline auto lend(const ContextOptions &o) {
    return lend_members<ikra_context_options>(o.device, o.arch, o.sizes_file, o.memory_limit, o.cache_limit, o.gpu_load,
                                              o.threads, o.no_cache, o.transport);
}

inline auto lend(const SaveOptions &o) {
    return lend_members<ikra_save_options>(o.colormap, o.low, o.high);
}

inline auto lend(const StepOptions &o) {
    return lend_members<ikra_step_options>(o.shape, o.index, o.type, o.block, o.grid, o.keep, o.first, o.axis, o.stack);
}

inline auto lend(const FoldOptions &o) {
    return lend_members<ikra_fold_options>(o.op, o.init, o.axis, o.where, o.restart, o.commutative, o.keepdims,
                                           o.exclusive, o.segments, o.onto, o.reverse, o.sequential, o.accumulate);
}

inline auto lend(const FftOptions &o) {
    return lend_members<ikra_fft_options>(o.axis, o.length, o.inverse, o.real);
}

inline auto lend(const LoopOptions &o) {
    return lend_members<ikra_loop_options>(o.counter, o.until, o.collect, o.checkpoint_file, o.checkpoint_every);
}

inline auto lend(const ProgramOptions &o) {
    return lend_members<ikra_program_options>(o.math, o.no_fuse, o.passes_per_trip, o.host_loops, o.line_info, o.traps);
}

inline auto lend(const KernelOptions &o) {
    return lend_members<ikra_kernel_options>(o.block, o.grid, o.max_total_threads, o.cooperative);
}

} // namespace detail

} // namespace ikra
