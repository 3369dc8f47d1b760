// libikra for C++17: a thin layer over <ikra/ikra.h>, which says what each call does and what threads may share.
//
// Handles free themselves. Copies of a Context, an Array or a Program share one handle; a Builder, a Run or a Sizer can
// only be moved. `get` lends the handle to the C API, and a constructor takes one over from it.
//
// A failure throws ikra::Error. Optional text is left out by being empty. A "range" is anything that std::data and
// std::size take, such as a std::vector, a std::array, a std::span or a plain array.
#pragma once

#include <ikra/cpp/array.hpp>
#include <ikra/cpp/builder.hpp>
#include <ikra/cpp/context.hpp>
#include <ikra/cpp/program.hpp>
#include <ikra/cpp/run.hpp>
#include <ikra/cpp/sizer.hpp>

namespace ikra {

inline std::string version() {
    return ikra_version();
}

} // namespace ikra
