// A checked and compiled pipeline.
#pragma once

#include <ikra/cpp/builder.hpp>

namespace ikra {

class Program {
  public:
    explicit Program(ikra_program *handle) : handle_(handle, ikra_program_free) {}
    // Checks and compiles.
    Program(const Context &context, Builder &builder, const ProgramOptions &options = {})
        : Program(detail::result_of<ikra_program *>(ikra_program_compile, context.get(), builder.get(),
                                                    detail::lend(options))) {}
    Program(const Context &context, Builder &&builder, const ProgramOptions &options = {})
        : Program(context, builder, options) {}

    ikra_program *get() const noexcept { return handle_.get(); }

    // What these three point to lasts as long as the program.
    std::vector<ikra_variable> inputs() const { return detail::list_of<ikra_variable>(ikra_program_input, get()); }
    std::vector<ikra_variable> params() const { return detail::list_of<ikra_variable>(ikra_program_param, get()); }
    std::vector<ikra_variable> outputs() const { return detail::list_of<ikra_variable>(ikra_program_output, get()); }

    std::vector<std::string> warnings() const { return detail::list_of<std::string>(ikra_program_warning, get()); }
    std::string describe(ikra_description what = IKRA_DESCRIBE_PLAN) const {
        return detail::text_of(ikra_program_describe, get(), what);
    }

  private:
    std::shared_ptr<ikra_program> handle_;
};

} // namespace ikra
