// Uses all of <ikra/ikra.hpp>. It is built with the sanitizers, so a handle that is not freed fails it too.
#include <ikra/ikra.hpp>

#include <array>
#include <cstdio>
#include <fstream>
#include <string_view>

namespace {

using ikra::Array;
using ikra::Builder;
using ikra::Shape;
using std::vector;

int failures = 0;

void expect(bool holds, const char *text, int line) {
    if (holds) return;
    std::printf("line %d: %s\n", line, text);
    failures++;
}

bool has(std::string_view text, std::string_view part) {
    return text.find(part) != text.npos;
}

template <class Work> std::string refusal(Work work) {
    try {
        work();
    } catch (const ikra::Error &error) {
        return error.what();
    }
    return "nothing was thrown";
}

#define EXPECT(...) expect((__VA_ARGS__), #__VA_ARGS__, __LINE__)
#define EXPECT_REFUSED(words, ...)                                                                                     \
    do {                                                                                                               \
        const std::string report = refusal([&] { __VA_ARGS__; });                                                      \
        expect(has(report, words), report.c_str(), __LINE__);                                                          \
    } while (false)

// The context, the builder and the program are gone before the run is used.
ikra::Run run_of(const std::string &spec) {
    return ikra::Run(ikra::Program(ikra::Context(), Builder::parse("test", spec)));
}

template <class T> void test_element(ikra_type type, T first, T second) {
    const std::array<T, 2> elements = {first, second};
    const Array array = Array::copy(elements);
    EXPECT(array.type() == type && array.shape() == Shape{2});
    EXPECT(array.to_vector<T>() == vector<T>{first, second});
}

void test_elements() {
    test_element(IKRA_BOOL, true, false);
    test_element<int8_t>(IKRA_I8, -1, 2);
    test_element<short>(IKRA_I16, -1, 2);
    test_element<long long>(IKRA_I64, -1, 1LL << 60);
    test_element<unsigned>(IKRA_U32, 1, 4000000000);
    test_element<std::complex<float>>(IKRA_C64, {1, 2}, {3, 4});
    static_assert(ikra::type_of<uint8_t> == IKRA_U8 && ikra::type_of<std::size_t> == IKRA_U64);
    EXPECT(Array::scalar(2.5).rank() == 0 && Array::scalar(2.5).value<double>() == 2.5);
}

void test_shapes_and_types_are_checked() {
    const vector<float> six = {1, 2, 3, 4, 5, 6};
    const Array array = Array::copy(six, {six.size() / 3, 3});
    EXPECT(array.json() == "[[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]" && array.data<float>()[5] == 6);
    EXPECT(Array::copy(vector<int>(), {4, 0}).to_vector<int>().empty());
    EXPECT_REFUSED("6 elements do not have the shape [2, 4]", Array::copy(six, {2, 4}));
    EXPECT_REFUSED("do not have the shape", Array::copy(six, {-2, -3}));
    EXPECT_REFUSED("do not have the shape", Array::copy(vector<int>(), {1LL << 32, 1LL << 32}));
    EXPECT_REFUSED("is of f32, not of i32", array.to_vector<int>());
    EXPECT_REFUSED("5 elements", array.read(vector<float>(5)));
    EXPECT_REFUSED("1 elements", array.value<float>());
}

void test_errors_have_their_place() {
    try {
        run_of("steps:\n  - {map: nothing + 1, shape: 3, into: y}\noutputs: [y]");
        EXPECT(false);
    } catch (const ikra::Error &error) {
        EXPECT(error.status() == IKRA_ERROR_INVALID && error.line() == 2 && error.column() == 11);
        EXPECT(has(error.what(), "test:2:11: error:") && has(error.message(), "'nothing'"));
    }
}

void test_borrowing() {
    ikra::Run run = run_of("{inputs: {x: {type: i32, shape: [r, c]}}, steps: [{map: 2 * x, into: y}], outputs: [y]}");
    vector<int> x = {1, 2, 3, 4, 5, 6};
    vector<int> y(6);
    run.bind("x", x, {2, 3});
    x[0] = 7;
    EXPECT(run.output_shape("y") == Shape{2, 3} && run.execute().to_vector<int>("y")[0] == 2);

    run.bind("x", Array::borrow(x, {2, 3})).bind_output("y", Array::borrow(y, {2, 3}));
    x[1] = 8;
    run.execute();
    EXPECT(y == vector<int>{14, 16, 6, 8, 10, 12});
    EXPECT_REFUSED("is const", run.bind_output("y", Array::borrow(std::as_const(y), {2, 3})));

    auto owner = std::make_shared<vector<int>>(x);
    const std::weak_ptr<vector<int>> watch = owner;
    run.unbind_output("y").bind("x", Array::borrow_host(owner->data(), {3, 2}, {1, 3}, owner));
    owner.reset();
    EXPECT(run.execute().read("y", y).output_shape("y") == Shape{3, 2} && y == vector<int>{14, 8, 16, 10, 6, 12});
    EXPECT(!watch.expired());
    run.reset();
    EXPECT(watch.expired());
    EXPECT_REFUSED("error: ", Array::borrow_host(x.data(), {-1}, {}, std::make_shared<int>()));
    EXPECT_REFUSED("one stride for each axis", Array::borrow_host(x.data(), {3, 2}, {1}));

#ifdef __cpp_lib_span
    run.bind("x", Array::borrow(std::span(x).subspan(2), {2, 2})).execute().read("y", std::span(y).first(4));
    const Array result = run.result("y").to_host();
    EXPECT(y[0] == 6 && result.span<int>().size() == 4 && result.span<int>().back() == 12);
    EXPECT(!ikra::Context({.device = "cpu", .threads = 1}).is_gpu());
#endif
}

void test_params() {
    ikra::Run run = run_of(R"(
params: {on: false, big: {type: u64, value: 0}, k: 1, h: 0.5, z: {type: c128, value: 0}}
steps: [{map: "[on, big, k, h, z]", into: all}]
outputs: [all])");
    run.set("on", true).set("big", ~0ULL).set("k", short{-3}).set("h", 0.25F).set("z", std::complex<float>(1, 2));
    const Array all = run.execute().result("all");
    EXPECT(all.field_count() == 5 && all.field(0).value<bool>() && all.field(1).value<uint64_t>() == ~0ULL);
    EXPECT(all.field(2).json() == "-3" && all.field(3).json() == "0.25");
    EXPECT(all.field(4).value<std::complex<double>>() == std::complex<double>(1, 2));
    EXPECT(run.unset("k").execute().result("all").field(2).json() == "1");
    EXPECT_REFUSED("no field 5", all.field(5));
}

void test_structs() {
    struct Car {
        char mark;
        double position;
        float speed;
    };
    const auto layout = ikra::Record<Car>("Car").field("position", &Car::position).field("speed", &Car::speed);
    const Car cars[] = {{'a', 1, 10}, {'b', 2, 20}};
    const Array speeds = Array::from_structs(layout, cars).field("speed");
    EXPECT(speeds.to_vector<float>() == vector<float>{10, 20});

    const Array positions = Array::copy(vector<double>{5, 6});
    const Array record = Array::record("Car", {{"speed", speeds}, {"position", positions}});
    EXPECT(record.class_name() == "Car" && record.field_names() == vector<std::string>{"speed", "position"});
    vector<Car> copies = {{'x', 0, 0}, {'y', 0, 0}};
    record.to_structs(layout, copies);
    EXPECT(copies[1].mark == 'y' && copies[1].position == 6 && copies[1].speed == 20);
    EXPECT(Array::zip({speeds, positions}).json() == "[[10.0, 5.0], [20.0, 6.0]]");
}

void test_every_verb() {
    ikra::StepOptions four;
    four.shape = "4";
    four.index = "i";
    ikra::FoldOptions backwards;
    backwards.op = "max";
    backwards.reverse = true;
    ikra::FftOptions real;
    real.real = true;
    ikra::LoopOptions counted;
    counted.counter = "pass";

    const vector<int> x = {3, 1, 2, 0};
    Builder b;
    b.default_float(IKRA_F64).input("x").input_like("x", Array::copy(x)).param("k", "i32", "5").set("k", "2");
    b.constant("ten", "10").functions("def twice(v)\n  2 * v\nend");
    b.procedure("plus_one", "v", "v").map("v", "v + 1").end();
    b.map("squares", "i * i", four).zip("pairs", "x, squares").reshape("grid", "x", "2, 2").concat("both", "x, x[1:]");
    b.stencil("later", "x[1]", "x", "wrap").reduce("total", "twice(x)").scan("peaks", "x", backwards);
    b.select("odd", "x", "x % 2 == 1").scatter("bins", "ten", "x % 2", "2").sort("falling", "x", "", true);
    b.fft("spectrum", "x", real).assert_that("x < ten").call("n", "plus_one(total)");
    b.repeat("3", counted).map("n", "n + pass").end().while_("n < 20").map("n", "n + k").end();
    b.if_("n > 100").map("n", "n - n").else_().map("n", "-n").end();
    const std::pair<const char *, const char *> expected[] = {{"squares", "[0, 1, 4, 9]"},
                                                              {"pairs", "[[3, 0], [1, 1], [2, 4], [0, 9]]"},
                                                              {"grid", "[[3, 1], [2, 0]]"},
                                                              {"both", "[3, 1, 2, 0, 1, 2, 0]"},
                                                              {"later", "[1, 2, 0, 3]"},
                                                              {"total", "12"},
                                                              {"peaks", "[3, 2, 2, 0]"},
                                                              {"odd", "[3, 1]"},
                                                              {"bins", "[20, 20]"},
                                                              {"falling", "[3, 2, 1, 0]"},
                                                              {"n", "-20"}};
    for (const auto &output : expected) b.output(output.first);
    b.output("spectrum");

    const ikra::Program program(ikra::Context(), b);
    EXPECT(program.inputs().size() == 1 && program.outputs().size() == 12 && has(program.params()[0].name, "k"));
    ikra::Run run(program);
    run.bind("x", x).start().wait();
    for (const auto &[name, json] : expected) expect(run.result(name).json() == json, name, __LINE__);
    EXPECT(run.to_vector<std::complex<double>>("spectrum") == vector<std::complex<double>>{{6, 0}, {1, -1}, {4, 0}});
    EXPECT_REFUSED("assert", run.bind("x", vector<int>{1, 2, 3, 10}).execute());
}

void test_options_arrive() {
    ikra::ContextOptions chip;
    chip.arch = "sm_80";
    const ikra::Context offline = ikra::Context::offline(chip);
    const char *spec = "{steps: [{map: 1.0 - i, shape: 3, index: i, into: x}, {map: sqrt(x), into: y}], outputs: [y]}";
    EXPECT(has(ikra::Program(offline, Builder::parse("roots", spec)).describe(IKRA_DESCRIBE_PTX), ".target sm_80"));

    ikra::ProgramOptions traps;
    traps.traps = IKRA_TRAP_NAN;
    ikra::Run run(ikra::Program(ikra::Context(), Builder::parse("roots", spec), traps));
    EXPECT_REFUSED("NaN", run.execute());

    ikra_context_options in_c = IKRA_OPTIONS(ikra_context_options);
    in_c.device = "cpu";
    ikra_context *handle = nullptr;
    ikra::call(ikra_context_new, &in_c, &handle);
    const ikra::Context cpu(handle);
    EXPECT(cpu.device_name() == "cpu");
    EXPECT_REFUSED("GPU", ikra::Sizer{cpu});
}

void test_callbacks() {
    ikra::Run first = run_of(R"(
steps:
  - {map: i, shape: 2, index: i, into: u}
  - repeat: 3
    counter: pass
    steps: [{map: u + 1, into: u}, {print: "pass {pass}"}, {write: u, file: "frame_{pass}.npy"}]
outputs: [u])");
    std::string lines;
    vector<Array> frames;
    first.on_print([&](const std::string &line) { lines += line + ";"; });
    first.on_write([&](const std::string &, const std::string &, const Array &frame) {
        frames.push_back(frame);
        return frames.size() != 2;
    });
    ikra::Run run = std::move(first);
    run.execute();
    EXPECT(lines == "pass 0;pass 1;pass 2;" && frames.size() == 3 && frames[1].json() == "[2, 3]");
    EXPECT(!std::ifstream("frame_0.npy") && Array::load("frame_1.npy").json() == "[2, 3]");

    int calls = 0;
    run.on_print([&](const std::string &) { throw ++calls; });
    for (const bool is_started : {false, true}) {
        calls = 0;
        try {
            is_started ? run.start() : run.execute();
            EXPECT(false);
        } catch (int thrown) {
            EXPECT(thrown == 1 && calls == 1);
        }
    }
    EXPECT(run.on_print(nullptr).execute().result("u").json() == "[3, 4]" && !run.cancel() && !run.progress());
}

} // namespace

int main() {
    for (const auto test :
         {test_elements, test_shapes_and_types_are_checked, test_errors_have_their_place, test_borrowing, test_params,
          test_structs, test_every_verb, test_options_arrive, test_callbacks}) {
        const std::string report = refusal(test);
        expect(report == "nothing was thrown", report.c_str(), __LINE__);
    }
    std::printf("%d failures\n", failures);
}
