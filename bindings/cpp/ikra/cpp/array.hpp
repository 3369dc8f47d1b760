// Arrays: copied, borrowed and read.
#pragma once

#include <ikra/cpp/context.hpp>
#include <ikra/cpp/elements.hpp>

namespace ikra {

// Which members of a struct are the fields of a record:  Record<Car>("Car").field("speed", &Car::speed)
template <class Struct> class Record {
    static_assert(std::is_trivially_copyable_v<Struct>, "the members are copied as bytes");

  public:
    explicit Record(std::string name) : name_(std::move(name)) {}

    template <class T> Record &field(std::string name, T Struct::*member) {
        const Struct model{};
        const auto offset = reinterpret_cast<const char *>(&(model.*member)) - reinterpret_cast<const char *>(&model);
        fields_.push_back({std::move(name), type_of<T>, static_cast<std::size_t>(offset)});
        return *this;
    }

    // Calls `use` with the layout, which lasts no longer.
    template <class Use> auto with_layout(Use use) const {
        std::vector<ikra_layout> parts;
        for (const Field &each : fields_) parts.push_back({each.name.c_str(), each.type, each.offset, nullptr, 0, 0});
        const ikra_layout layout = {name_.c_str(), IKRA_RECORD, 0, parts.data(), static_cast<int>(parts.size()), 0};
        return use(&layout);
    }

  private:
    struct Field {
        std::string name;
        ikra_type type;
        std::size_t offset;
    };
    std::string name_;
    std::vector<Field> fields_;
};

class Array {
  public:
    explicit Array(ikra_array *handle) : handle_(handle, ikra_array_free) {}

    ikra_array *get() const noexcept { return handle_.get(); }

    // A copy of a range, by default of rank 1.
    template <class Range> static Array copy(const Range &elements, const Shape &shape) {
        detail::expect_count(shape, std::size(elements));
        return made_by(ikra_array_copy, detail::type_in<const Range>, shape.rank(), shape.data(), std::data(elements));
    }
    template <class Range> static Array copy(const Range &elements) { return copy(elements, std::size(elements)); }
    // Of rank 0.
    template <class T> static Array scalar(T value) { return made_by(ikra_array_copy, type_of<T>, 0, nullptr, &value); }

    // A range with no copy. Its elements have to stay where they are while any run has them bound.
    template <class Range> static Array borrow(Range &&elements, const Shape &shape) {
        static_assert(detail::lasts<Range>, "a temporary container cannot be borrowed; copy it");
        detail::expect_count(shape, std::size(elements));
        return borrow_from(nullptr, std::data(elements), shape, {}, nullptr);
    }
    template <class Range> static Array borrow(Range &&elements) {
        const Shape shape = std::size(elements);
        return borrow(std::forward<Range>(elements), shape);
    }
    // Host memory from the element at 0 on every axis; row-major without `strides`. `owner` is held while it is needed.
    template <class T>
    static Array borrow_host(T *first, const Shape &shape, const Strides &strides = {},
                             std::shared_ptr<const void> owner = nullptr) {
        return borrow_from(nullptr, first, shape, strides, std::move(owner));
    }
    // Likewise memory of the context's device.
    template <class T>
    static Array borrow_device(const Context &context, T *first, const Shape &shape, const Strides &strides = {},
                               std::shared_ptr<const void> owner = nullptr) {
        return borrow_from(context.get(), first, shape, strides, std::move(owner));
    }

    // A copy of a range of structs.
    template <class Struct, class Range>
    static Array from_structs(const Record<Struct> &record, const Range &structs, const Shape &shape) {
        static_assert(std::is_same_v<std::remove_cv_t<detail::ElementOf<const Range>>, Struct>);
        detail::expect_count(shape, std::size(structs));
        return record.with_layout([&](const ikra_layout *layout) {
            return made_by(ikra_array_from_structs, layout, sizeof(Struct), shape.rank(), shape.data(),
                           std::data(structs));
        });
    }
    template <class Struct, class Range> static Array from_structs(const Record<Struct> &record, const Range &structs) {
        return from_structs(record, structs, std::size(structs));
    }

    // Tuples and records share the memory of their fields.
    static Array zip(const std::vector<Array> &fields) {
        std::vector<ikra_array *> handles;
        for (const Array &each : fields) handles.push_back(each.get());
        Array tuples = made_by(ikra_array_zip, handles.data(), static_cast<int>(handles.size()));
        for (const Array &each : fields) tuples.is_const_ |= each.is_const_;
        return tuples;
    }
    static Array record(const std::string &name, const std::vector<std::pair<std::string, Array>> &fields) {
        std::vector<const char *> names;
        std::vector<ikra_array *> handles;
        for (const auto &each : fields) {
            names.push_back(each.first.c_str());
            handles.push_back(each.second.get());
        }
        const int count = static_cast<int>(handles.size());
        Array records = made_by(ikra_array_record, detail::or_null(name), names.data(), handles.data(), count);
        for (const auto &each : fields) records.is_const_ |= each.second.is_const_;
        return records;
    }

    static Array load(const std::string &path) { return made_by(ikra_array_load, path.c_str()); }
    void save(const std::string &path, const SaveOptions &options = {}) const {
        call(ikra_array_save, get(), path.c_str(), detail::lend(options));
    }

    ikra_type type() const { return ikra_array_type(get()); }
    int rank() const { return ikra_array_rank(get()); }
    Shape shape() const { return std::vector<int64_t>(ikra_array_shape(get()), ikra_array_shape(get()) + rank()); }
    std::size_t count() const { return static_cast<std::size_t>(ikra_array_count(get())); }
    bool on_device() const { return ikra_array_on_device(get()); }
    // Whether it borrows elements that are const, which no run may write.
    bool is_const() const { return is_const_; }
    std::string summary() const { return detail::text_of(ikra_array_describe, get(), false); }
    std::string json() const { return detail::text_of(ikra_array_describe, get(), true); }

    std::string class_name() const { return detail::or_empty(ikra_array_class(get())); }
    int field_count() const { return ikra_array_field_count(get()); }
    std::vector<std::string> field_names() const { return detail::list_of<std::string>(ikra_array_field_name, get()); }
    Array field(int index) const { return part(ikra_array_field(get(), index), std::to_string(index)); }
    Array field(const std::string &name) const {
        return part(ikra_array_field_named(get(), name.c_str()), "'" + name + "'");
    }

    Array to_device(const Context &context) const { return shared_by(ikra_array_to_device, context.get()); }
    Array to_host() const { return shared_by(ikra_array_to_host); }

    // These three copy the elements from wherever they are. The type has to be theirs, and a range as long as they are.
    template <class Range> void read(Range &&into) const {
        expect_type(detail::type_in<Range>);
        detail::expect_count(shape(), std::size(into));
        call(ikra_array_read, get(), std::data(into), std::size(into) * sizeof(detail::ElementOf<Range>));
    }
    template <class T> std::vector<T> to_vector() const {
        expect_type(type_of<T>);
        // A vector of bools is one of bits.
        std::vector<std::conditional_t<std::is_same_v<T, bool>, unsigned char, T>> elements(count());
        call(ikra_array_read, get(), elements.data(), elements.size() * sizeof(T));
        if constexpr (std::is_same_v<T, bool>)
            return std::vector<bool>(elements.begin(), elements.end());
        else
            return elements;
    }
    template <class T> T value() const {
        T element[1] = {};
        read(element);
        return element[0];
    }
    // Members that the record does not name are left as they are.
    template <class Struct, class Range> void to_structs(const Record<Struct> &record, Range &&into) const {
        static_assert(std::is_same_v<detail::ElementOf<Range>, Struct>);
        const auto room = static_cast<int64_t>(std::size(into));
        record.with_layout([&](const ikra_layout *layout) {
            call(ikra_array_to_structs, get(), layout, sizeof(Struct), room, std::data(into));
        });
    }

    // The elements where they are, on the host or the device, for as long as this array lasts.
    template <class T> const T *data() const & {
        expect_type(type_of<T>);
        const void *first = ikra_array_data(get());
        if (!first && count()) throw Error(IKRA_ERROR_USAGE, "the array's elements are not contiguous");
        return static_cast<const T *>(first);
    }
    template <class T> const T *data() const && = delete;
#ifdef __cpp_lib_span
    // Likewise, but only on the host.
    template <class T> std::span<const T> span() const & {
        if (on_device()) throw Error(IKRA_ERROR_USAGE, "the array is on the device; take the span of its to_host()");
        return {data<T>(), count()};
    }
    template <class T> std::span<const T> span() const && = delete;
#endif

  private:
    template <class Function, class... Arguments> static Array made_by(Function function, Arguments... arguments) {
        return Array(detail::result_of<ikra_array *>(function, arguments...));
    }

    // For a function whose result may have the memory of this array.
    template <class Function, class... Arguments> Array shared_by(Function function, Arguments... arguments) const {
        Array result = made_by(function, get(), arguments...);
        result.is_const_ = is_const_;
        return result;
    }

    template <class T>
    static Array borrow_from(ikra_context *context, T *first, const Shape &shape, Strides strides,
                             std::shared_ptr<const void> owner) {
        if (!strides.empty() && strides.size() != shape.size())
            throw Error(IKRA_ERROR_USAGE, "an array needs one stride for each axis");
        for (int64_t &stride : strides) stride *= static_cast<int64_t>(sizeof(T));

        // The library calls this even if it fails.
        using Owner = std::shared_ptr<const void>;
        const ikra_release release = [](void *held) { delete static_cast<Owner *>(held); };
        Owner *held = owner ? new Owner(std::move(owner)) : nullptr;
        const ikra_type type = type_of<std::remove_cv_t<T>>;
        const int rank = shape.rank();
        Array array = strides.empty()
                          ? made_by(ikra_array_borrow, context, type, rank, shape.data(), first, release, held)
                          : made_by(ikra_array_borrow_strided, context, type, rank, shape.data(), strides.data(), first,
                                    release, held);
        array.is_const_ = std::is_const_v<T>;
        return array;
    }

    // A field keeps the whole array alive.
    Array part(ikra_array *borrowed, const std::string &label) const {
        if (!borrowed) throw Error(IKRA_ERROR_USAGE, "the array has no field " + label);
        Array result = *this;
        result.handle_ = {handle_, borrowed};
        return result;
    }

    void expect_type(ikra_type wanted) const {
        if (type() == wanted) return;
        throw Error(IKRA_ERROR_USAGE,
                    "the array is of " + detail::type_name(type()) + ", not of " + detail::type_name(wanted));
    }

    std::shared_ptr<ikra_array> handle_;
    bool is_const_ = false;
};

} // namespace ikra
