// Calling the C API: its errors as exceptions, and what it gives as values.
#pragma once

#include <ikra/ikra.h>

#include <memory>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <vector>

namespace ikra {

// `what` is the whole report, with the spec's line and a caret.
class Error : public std::runtime_error {
  public:
    explicit Error(const ikra_error *error)
        : std::runtime_error(ikra_error_report(error)), cause_(ikra_error_message(error)),
          status_(ikra_error_status(error)), line_(ikra_error_line(error)), column_(ikra_error_column(error)) {}
    Error(ikra_status status, const std::string &message)
        : std::runtime_error("error: " + message), cause_(message), status_(status) {}

    ikra_status status() const noexcept { return status_; }
    // The cause, in one line.
    const char *message() const noexcept { return cause_.what(); }
    // Counted from 1; 0 if the error has no place.
    int line() const noexcept { return line_; }
    int column() const noexcept { return column_; }

  private:
    std::runtime_error cause_; // which, unlike a string, is copied without throwing
    ikra_status status_;
    int line_ = 0;
    int column_ = 0;
};

namespace detail {

template <auto free> struct Free {
    template <class Handle> void operator()(Handle *handle) const noexcept { free(handle); }
};
template <class Handle, auto free> using Owned = std::unique_ptr<Handle, Free<free>>;

} // namespace detail

// Calls a function of the C API with all its arguments but the last, and throws its error.
template <class Function, class... Arguments> void call(Function function, Arguments... arguments) {
    ikra_error *error = nullptr;
    if (function(arguments..., &error) == IKRA_OK) return;
    const detail::Owned<ikra_error, ikra_error_free> owned(error);
    throw Error(error);
}

namespace detail {

inline const char *or_null(const std::string &text) {
    return text.empty() ? nullptr : text.c_str();
}

inline std::string or_empty(const char *text) {
    return text ? text : "";
}

// What a function gives through its last argument but one.
template <class Result, class Function, class... Arguments>
Result result_of(Function function, Arguments... arguments) {
    Result result{};
    call(function, arguments..., &result);
    return result;
}

template <class Function, class... Arguments> std::string text_of(Function function, Arguments... arguments) {
    const Owned<char, ikra_text_free> text(result_of<char *>(function, arguments...));
    return text.get();
}

// What a function has at each index, up to its first null.
template <class Item, class Function, class Handle> std::vector<Item> list_of(Function function, Handle *handle) {
    std::vector<Item> items;
    while (const auto *item = function(handle, static_cast<int>(items.size()))) {
        if constexpr (std::is_same_v<Item, std::string>)
            items.emplace_back(item);
        else
            items.push_back(*item);
    }
    return items;
}

} // namespace detail

} // namespace ikra
