// A device, its pool of memory, and the cache of compiled code.
#pragma once

#include <ikra/cpp/options.hpp>

namespace ikra {

class Context {
  public:
    explicit Context(ikra_context *handle) : handle_(handle, ikra_context_free) {}
    // By default a GPU if one is free.
    explicit Context(const ContextOptions &options = {})
        : Context(detail::result_of<ikra_context *>(ikra_context_new, detail::lend(options))) {}
    // Its programs can be described, but not run.
    static Context offline(const ContextOptions &options = {}) {
        return Context(detail::result_of<ikra_context *>(ikra_context_new_offline, detail::lend(options)));
    }

    ikra_context *get() const noexcept { return handle_.get(); }

    bool is_gpu() const { return ikra_context_is_gpu(get()); }
    int device_number() const { return ikra_context_device_number(get()); }
    std::string device_name() const { return detail::or_empty(ikra_context_device_name(get())); }
    std::string fallback_reason() const { return detail::or_empty(ikra_context_fallback_reason(get())); }
    std::vector<std::string> warnings() const { return detail::list_of<std::string>(ikra_context_warning, get()); }
    void release_memory() const { ikra_context_release_memory(get()); }

  private:
    std::shared_ptr<ikra_context> handle_;
};

} // namespace ikra
