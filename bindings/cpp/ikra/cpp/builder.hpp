// A pipeline as it is written.
#pragma once

#include <ikra/cpp/array.hpp>

namespace ikra {

// Each call has the name and the arguments of its ikra_builder_ function, but for the words that C++ has taken.
class Builder {
    using Text = const std::string &;

  public:
    explicit Builder(ikra_builder *handle) : handle_(handle) {}
    Builder() : Builder(detail::result_of<ikra_builder *>(ikra_builder_new)) {}
    static Builder load(Text path) {
        return Builder(detail::result_of<ikra_builder *>(ikra_builder_load, path.c_str()));
    }
    // `name` stands for the text in messages and paths.
    static Builder parse(Text name, Text text) {
        return Builder(detail::result_of<ikra_builder *>(ikra_builder_parse, name.c_str(), text.c_str()));
    }

    ikra_builder *get() const noexcept { return handle_.get(); }

    Builder &default_float(ikra_type type) { return add(ikra_builder_float, type); }
    Builder &accumulate(ikra_type type) { return add(ikra_builder_accumulate, type); }
    Builder &record(Text name, Text fields) { return add(ikra_builder_record, name, fields); }
    Builder &param(Text name, Text type = {}, Text value = {}, bool constant = false) {
        return add(ikra_builder_param, name, Optional{type}, Optional{value}, constant);
    }
    Builder &input(Text name, Text type = {}, Text shape = {}) {
        return add(ikra_builder_input, name, Optional{type}, Optional{shape});
    }
    Builder &data(Text input, const Array &array) { return add(ikra_builder_data, input, array.get()); }
    Builder &input_like(Text input, const Array &model) { return add(ikra_builder_input_like, input, model.get()); }
    Builder &input_file(Text input, Text path) { return add(ikra_builder_input_file, input, path); }
    Builder &map_files() { return add(ikra_builder_map_files); }
    Builder &labels(Text input, Text words) { return add(ikra_builder_labels, input, words); }
    Builder &table(Text input, Text layout) { return add(ikra_builder_table, input, layout); }
    Builder &sample(Text input, Text range) { return add(ikra_builder_sample, input, range); }
    Builder &set(Text name, Text value) { return add(ikra_builder_set, name, value); }
    Builder &unset(Text name) { return add(ikra_builder_set, name, nullptr); }
    Builder &functions(Text text) { return add(ikra_builder_functions, text); }
    Builder &constant(Text name, Text block) { return add(ikra_builder_constant, name, block); }
    Builder &include(Text path) { return add(ikra_builder_include, path); }
    Builder &output(Text name) { return add(ikra_builder_output, name); }
    Builder &output_file(Text name, Text path) { return add(ikra_builder_output_file, name, path); }
    Builder &output_options(Text name, const SaveOptions &options) {
        return add(ikra_builder_output_options, name, detail::lend(options));
    }

    Builder &map(Text into, Text block, const StepOptions &step = {}) {
        return add(ikra_builder_map, into, block, detail::lend(step));
    }
    Builder &zip(Text into, Text arrays, const StepOptions &step = {}) {
        return add(ikra_builder_zip, into, arrays, detail::lend(step));
    }
    Builder &reshape(Text into, Text array, Text shape, const StepOptions &step = {}) {
        return add(ikra_builder_reshape, into, array, shape, detail::lend(step));
    }
    Builder &concat(Text into, Text arrays, Text axis = {}, const StepOptions &step = {}) {
        return add(ikra_builder_concat, into, arrays, Optional{axis}, detail::lend(step));
    }
    Builder &stencil(Text into, Text block, Text over, Text border, Text offsets = {}, const StepOptions &step = {}) {
        return add(ikra_builder_stencil, into, block, over, Optional{border}, Optional{offsets}, detail::lend(step));
    }
    Builder &reduce(Text into, Text block, const FoldOptions &fold = {}, const StepOptions &step = {}) {
        return add(ikra_builder_reduce, into, block, detail::lend(fold), detail::lend(step));
    }
    Builder &scan(Text into, Text block, const FoldOptions &fold = {}, const StepOptions &step = {}) {
        return add(ikra_builder_scan, into, block, detail::lend(fold), detail::lend(step));
    }
    Builder &select(Text into, Text block, Text where, const StepOptions &step = {}) {
        return add(ikra_builder_select, into, block, where, detail::lend(step));
    }
    Builder &scatter(Text into, Text block, Text at, Text bins, const FoldOptions &fold = {},
                     const StepOptions &step = {}) {
        return add(ikra_builder_scatter, into, block, at, Optional{bins}, detail::lend(fold), detail::lend(step));
    }
    Builder &sort(Text into, Text block, Text by = {}, bool descending = false, const StepOptions &step = {}) {
        return add(ikra_builder_sort, into, block, Optional{by}, descending, detail::lend(step));
    }
    Builder &fft(Text into, Text block, const FftOptions &options = {}, const StepOptions &step = {}) {
        return add(ikra_builder_fft, into, block, detail::lend(options), detail::lend(step));
    }
    Builder &assert_that(Text block, Text message = {}, const StepOptions &step = {}) {
        return add(ikra_builder_assert, block, Optional{message}, detail::lend(step));
    }
    Builder &write(Text names, Text file, Text every = {}, const SaveOptions &picture = {}) {
        return add(ikra_builder_write, names, file, Optional{every}, detail::lend(picture));
    }
    Builder &print(Text text, Text every = {}) { return add(ikra_builder_print, text, Optional{every}); }
    Builder &call(Text into, Text procedure_call, const StepOptions &step = {}) {
        return add(ikra_builder_call, into, procedure_call, detail::lend(step));
    }

    // Each of these four holds the steps up to its `end`.
    Builder &repeat(Text count, const LoopOptions &loop = {}) {
        return add(ikra_builder_repeat, Optional{count}, detail::lend(loop));
    }
    Builder &while_(Text condition, const LoopOptions &loop = {}) {
        return add(ikra_builder_while, condition, detail::lend(loop));
    }
    Builder &if_(Text condition) { return add(ikra_builder_if, condition); }
    Builder &procedure(Text name, Text takes, Text gives) {
        return add(ikra_builder_procedure, name, Optional{takes}, Optional{gives});
    }
    Builder &else_() { return add(ikra_builder_else); }
    Builder &end() { return add(ikra_builder_end); }

  private:
    struct Optional {
        const std::string &text;
    };

    template <class Argument> static const Argument &in_c(const Argument &argument) { return argument; }
    static const char *in_c(Text text) { return text.c_str(); }
    static const char *in_c(Optional optional) { return detail::or_null(optional.text); }

    template <class Function, class... Arguments> Builder &add(Function function, const Arguments &...arguments) {
        ikra::call(function, get(), in_c(arguments)...);
        return *this;
    }

    detail::Owned<ikra_builder, ikra_builder_free> handle_;
};

} // namespace ikra
