// Launch sizes for the caller's own kernels.
#pragma once

#include <ikra/cpp/context.hpp>

namespace ikra {

class Sizer {
    using Text = const std::string &;

  public:
    explicit Sizer(ikra_sizer *handle) : handle_(handle) {}
    explicit Sizer(const Context &context) : Sizer(detail::result_of<ikra_sizer *>(ikra_sizer_new, context.get())) {}

    ikra_sizer *get() const noexcept { return handle_.get(); }

    // Registers a CUfunction, or several that are numbered from `offset`.
    void add(Text name, void *function, const KernelOptions &options = {}) {
        call(ikra_sizer_register, get(), name.c_str(), function, detail::lend(options));
    }
    void add_set(Text name, const std::vector<void *> &functions, int offset = 0, const KernelOptions &options = {}) {
        const int count = static_cast<int>(functions.size());
        call(ikra_sizer_register_set, get(), name.c_str(), functions.data(), count, offset, detail::lend(options));
    }
    ikra_launch_size launch_size(Text name, int64_t threads = 0, int number = 0, int dynamic_shared_bytes = 0) {
        return detail::result_of<ikra_launch_size>(ikra_sizer_get, get(), name.c_str(), number, dynamic_shared_bytes,
                                                   threads);
    }

    void use_minimal_sizes(bool minimal = true) { ikra_sizer_use_minimal_sizes(get(), minimal); }
    bool has_cooperative_launch() const { return ikra_sizer_has_cooperative_launch(get()); }
    bool has_dynamic_parallelism() const { return ikra_sizer_has_dynamic_parallelism(get()); }

  private:
    detail::Owned<ikra_sizer, ikra_sizer_free> handle_;
};

} // namespace ikra
