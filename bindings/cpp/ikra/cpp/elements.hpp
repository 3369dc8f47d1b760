// The types of elements, shapes, and what a range holds.
#pragma once

#include <ikra/cpp/calls.hpp>

#include <algorithm>
#include <complex>
#include <iterator>
#include <utility>

#if __cplusplus >= 202002L && __has_include(<span>)
#include <span>
#endif

namespace ikra {

namespace detail {

template <class T> constexpr ikra_type integer_type() {
    constexpr int width = sizeof(T) == 1 ? 0 : sizeof(T) == 2 ? 1 : sizeof(T) == 4 ? 2 : 3;
    return static_cast<ikra_type>((std::is_signed_v<T> ? IKRA_I8 : IKRA_U8) + width);
}

template <class T> constexpr ikra_type builtin_type() {
    if constexpr (std::is_same_v<T, bool>) {
        return IKRA_BOOL;
    } else if constexpr (std::is_same_v<T, float>) {
        return IKRA_F32;
    } else if constexpr (std::is_same_v<T, double>) {
        return IKRA_F64;
    } else if constexpr (std::is_same_v<T, std::complex<float>>) {
        return IKRA_C64;
    } else if constexpr (std::is_same_v<T, std::complex<double>>) {
        return IKRA_C128;
    } else {
        static_assert(std::is_integral_v<T> && sizeof(T) <= 8, "ikra has no such type of element; see ikra::type_of");
        return integer_type<T>();
    }
}

} // namespace detail

// The type of an element. Specialise it for your own, as in
//     template <> inline constexpr ikra_type ikra::type_of<__half> = IKRA_F16;
template <class T> inline constexpr ikra_type type_of = detail::builtin_type<T>();

// One number for each axis, of any integer types. Arrays are row-major.
class Shape : public std::vector<int64_t> {
  public:
    Shape() = default;
    Shape(std::vector<int64_t> sizes) : std::vector<int64_t>(std::move(sizes)) {}
    template <class... Sizes, class = std::enable_if_t<(std::is_integral_v<Sizes> && ...)>>
    Shape(Sizes... sizes) : std::vector<int64_t>{static_cast<int64_t>(sizes)...} {}

    int rank() const { return static_cast<int>(size()); }
};

// From one element to the next on each axis, in elements.
using Strides = Shape;

namespace detail {

template <class Range> using ElementOf = std::remove_pointer_t<decltype(std::data(std::declval<Range &>()))>;
template <class Range> inline constexpr ikra_type type_in = type_of<std::remove_cv_t<ElementOf<Range>>>;

// Whether the elements outlive the expression: those of a named container, or of any span.
template <class Range> inline constexpr bool lasts = std::is_lvalue_reference_v<Range>;
#ifdef __cpp_lib_span
template <class T, std::size_t extent> inline constexpr bool lasts<std::span<T, extent>> = true;
#endif

inline std::string type_name(ikra_type type) {
    static constexpr const char *NAMES[] = {"nil", "unions", "records", "tuples", "bool", "i8",  "i16",
                                            "i32", "i64",    "u8",      "u16",    "u32",  "u64", "f32",
                                            "f64", "f16",    "bf16",    "c64",    "c128"};
    const auto place = static_cast<std::size_t>(type - IKRA_NIL);
    return place < std::size(NAMES) ? NAMES[place] : "a newer type";
}

inline void expect_count(const Shape &shape, std::size_t count) {
    // By division, since the product might overflow.
    auto rest = static_cast<int64_t>(count);
    bool fits = true;
    for (const int64_t size : shape) {
        fits = fits && size > 0 && rest % size == 0;
        rest = fits ? rest / size : 0;
    }
    const bool is_empty = std::find(shape.begin(), shape.end(), 0) != shape.end();
    if (is_empty ? count == 0 : rest == 1) return;

    std::string sizes;
    for (const int64_t size : shape) sizes += (sizes.empty() ? "" : ", ") + std::to_string(size);
    throw Error(IKRA_ERROR_USAGE, std::to_string(count) + " elements do not have the shape [" + sizes + "]");
}

} // namespace detail

} // namespace ikra
