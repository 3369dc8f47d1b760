// Smooths a signal with a spike in it, straight from one vector into another, and lists where it stays high.
#include <ikra/ikra.hpp>

#include <iostream>
#include <vector>

static const char SPEC[] = R"(
params: {passes: 1, level: 0.0}
inputs: {signal: {type: f64, shape: [n]}}
steps:
  - {map: signal, into: smooth}
  - repeat: passes
    steps:
      - {stencil: "(smooth[-1] + 2 * smooth + smooth[1]) / 4", over: smooth, border: wrap, into: smooth}
  - {select: i, index: i, where: smooth > level, into: high}
outputs: [smooth, high]
)";

int main() try {
    std::vector<double> signal(32);
    std::vector<double> smooth(signal.size());
    signal[10] = 64;

    ikra::Context context; // a GPU if there is one
    ikra::Program program(context, ikra::Builder::parse("smoothing", SPEC));
    ikra::Run run(program);
    run.bind("signal", ikra::Array::borrow(signal));
    run.bind_output("smooth", ikra::Array::borrow(smooth));
    run.set("level", 5.0);

    for (int passes = 1; passes <= 3; passes++) {
        run.set("passes", passes).execute();
        std::cout << "peak " << smooth[10] << ", high at";
        for (int64_t place : run.to_vector<int64_t>("high")) std::cout << ' ' << place;
        std::cout << '\n';
    }
} catch (const ikra::Error &error) {
    std::cerr << error.what() << '\n';
    return 1;
}
