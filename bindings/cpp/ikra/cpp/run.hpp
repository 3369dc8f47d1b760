// One thread's bindings, buffers and kept results.
#pragma once

#include <ikra/cpp/program.hpp>

#include <exception>
#include <functional>
#include <optional>

namespace ikra {

struct Progress {
    int64_t passes;
    int64_t most_passes; // 0 if there is no limit
};

// This rank's share of a result.
struct Part {
    Array rows;
    int64_t first_row;
};

class Run {
    using Text = const std::string &;

  public:
    using OnPrint = std::function<void(const std::string &line)>;
    // Returns true to keep the file from being written.
    using OnWrite = std::function<bool(const std::string &name, const std::string &file, const Array &array)>;

    explicit Run(ikra_run *handle) : handle_(handle) {}
    explicit Run(const Program &program) : Run(detail::result_of<ikra_run *>(ikra_run_new, program.get())) {}

    ikra_run *get() const noexcept { return handle_.get(); }

    Run &bind(Text input, const Array &array) { return apply(ikra_run_bind, input.c_str(), array.get()); }
    // A range is copied. Array::borrow avoids that.
    template <class Range, class = detail::ElementOf<const Range>> Run &bind(Text input, const Range &elements) {
        return bind(input, Array::copy(elements));
    }
    template <class Range> Run &bind(Text input, const Range &elements, const Shape &shape) {
        return bind(input, Array::copy(elements, shape));
    }
    Run &bind_part(Text input, const Array &rows) { return apply(ikra_run_bind_part, input.c_str(), rows.get()); }
    // The array has to borrow memory that is not const.
    Run &bind_output(Text output, const Array &array) {
        if (array.is_const()) throw Error(IKRA_ERROR_USAGE, "the memory for the output '" + output + "' is const");
        return apply(ikra_run_bind_output, output.c_str(), array.get());
    }
    Run &unbind_output(Text output) { return apply(ikra_run_bind_output, output.c_str(), nullptr); }

    // A param or a size, from a bool, an integer, a float or a complex number.
    template <class T> Run &set(Text name, T value) {
        if constexpr (std::is_floating_point_v<T>)
            return apply(ikra_run_set_float, name.c_str(), static_cast<double>(value));
        else if constexpr (std::is_unsigned_v<T>)
            return apply(ikra_run_set_uint, name.c_str(), uint64_t{value});
        else
            return apply(ikra_run_set_int, name.c_str(), int64_t{value});
    }
    template <class T> Run &set(Text name, std::complex<T> value) {
        return apply(ikra_run_set_complex, name.c_str(), double{value.real()}, double{value.imag()});
    }
    Run &unset(Text name) { return apply(ikra_run_unset, name.c_str()); }
    Run &reset() { return apply(ikra_run_reset); }

    Run &execute() { return apply_with_callbacks(ikra_run_execute); }
    Run &start(void *stream = nullptr) { return apply_with_callbacks(ikra_run_start, stream); }
    Run &wait() { return apply_with_callbacks(ikra_run_wait); }
    Run &feed_back() { return apply(ikra_run_feed_back); }

    // Any thread may call these two.
    bool cancel() noexcept { return ikra_run_cancel(get()); }
    std::optional<Progress> progress() const noexcept {
        Progress now{};
        if (!ikra_run_progress(get(), &now.passes, &now.most_passes)) return std::nullopt;
        return now;
    }

    Shape output_shape(Text output) {
        // The call fills in as many sizes as there are axes, and none is below -1.
        constexpr int64_t UNUSED_AXIS = -2;
        std::vector<int64_t> sizes(IKRA_MAX_RANK, UNUSED_AXIS);
        apply(ikra_run_output_shape, output.c_str(), sizes.data());
        sizes.erase(std::find(sizes.begin(), sizes.end(), UNUSED_AXIS), sizes.end());
        return sizes;
    }
    Array result(Text name) { return Array(detail::result_of<ikra_array *>(ikra_run_result, get(), name.c_str())); }
    Part result_part(Text name) {
        ikra_array *rows = nullptr;
        int64_t first_row = 0;
        apply(ikra_run_result_part, name.c_str(), &rows, &first_row);
        return {Array(rows), first_row};
    }
    // As the same calls on its result.
    template <class Range> Run &read(Text name, Range &&into) {
        result(name).read(into);
        return *this;
    }
    template <class T> std::vector<T> to_vector(Text name) { return result(name).to_vector<T>(); }
    template <class T> T value(Text name) { return result(name).value<T>(); }

    Run &resume(bool resumes = true) { return apply(ikra_run_resume, resumes); }
    Run &check_files() { return apply(ikra_run_check_files); }
    Run &save() { return apply(ikra_run_save); }

    // An exception from either callback cancels the execution, and comes out of the call that was carrying it out.
    Run &on_print(OnPrint callback) {
        apply(ikra_run_on_print, callback ? print_line : nullptr, &callbacks());
        callbacks_->print = std::move(callback);
        return *this;
    }
    Run &on_write(OnWrite callback) {
        apply(ikra_run_on_write, callback ? offer_array : nullptr, &callbacks());
        callbacks_->write = std::move(callback);
        return *this;
    }

  private:
    // On the heap, so that the run can move.
    struct Callbacks {
        ikra_run *run = nullptr;
        OnPrint print;
        OnWrite write;
        std::exception_ptr thrown;

        // No exception may pass through the library.
        template <class Work> void guard(Work work) noexcept {
            try {
                if (!thrown) work();
            } catch (...) {
                thrown = std::current_exception();
                ikra_run_cancel(run);
            }
        }
    };

    Callbacks &callbacks() {
        if (!callbacks_) callbacks_ = std::make_unique<Callbacks>();
        callbacks_->run = get();
        return *callbacks_;
    }

    static void print_line(void *context, const char *line) {
        Callbacks &state = *static_cast<Callbacks *>(context);
        state.guard([&] { state.print(line); });
    }

    // The callback may keep copies of the array though it declines it, so it gets a handle of its own.
    static bool offer_array(void *context, const char *name, const char *file, ikra_array *array) {
        Callbacks &state = *static_cast<Callbacks *>(context);
        bool is_taken = true;
        state.guard([&] {
            const Array shared(detail::result_of<ikra_array *>(ikra_array_to_host, array));
            is_taken = state.write(name, file, shared);
        });
        if (is_taken) ikra_array_free(array);
        return is_taken;
    }

    template <class Function, class... Arguments> Run &apply(Function function, Arguments... arguments) {
        call(function, get(), arguments...);
        return *this;
    }

    template <class Function, class... Arguments> Run &apply_with_callbacks(Function function, Arguments... arguments) {
        const auto has_thrown = [this] { return callbacks_ && callbacks_->thrown; };
        try {
            apply(function, arguments...);
        } catch (const Error &) {
            if (!has_thrown()) throw;
        }
        if (!has_thrown()) return *this;
        ikra_run_wait(get(), nullptr); // so that a start leaves nothing in flight
        std::rethrow_exception(std::exchange(callbacks_->thrown, nullptr));
    }

    std::unique_ptr<Callbacks> callbacks_; // first, so that it outlasts the run
    detail::Owned<ikra_run, ikra_run_free> handle_;
};

} // namespace ikra
