"""Generated programs give the same bits on the CPU and on a GPU, fused or not, streamed or shared among ranks.

IKRA_TEST_ROUNDS sets how many, and IKRA_TEST_FIRST_SEED where they start. The GPU is the simulated one, or the real one
with IKRA_TEST_DEVICE=cuda. They are run by the ikra-tests that lies beside IKRA_TEST_TOOL.
"""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from generator import BORDERS, VERBS, Program
from harness import GPU, NO_DRIVER, ToolTest, needs_gpu
from random_blocks import SCALARS
from random_complex import ComplexProgram
from random_simulations import Simulation
from worker import Worker

DEFAULT_ROUNDS = 200
SEEDS_A_SIMULATION = 8
SEEDS_A_COMPLEX_PROGRAM = 20
FIRST_SEED = int(os.environ.get("IKRA_TEST_FIRST_SEED", "0"))
SEEDS = range(FIRST_SEED, FIRST_SEED + int(os.environ.get("IKRA_TEST_ROUNDS", DEFAULT_ROUNDS)))
SIMULATIONS = [f"simulation {seed}" for seed in SEEDS[: len(SEEDS) // SEEDS_A_SIMULATION]]
COMPLEX_PROGRAMS = [f"complex {seed}" for seed in SEEDS[: len(SEEDS) // SEEDS_A_COMPLEX_PROGRAM]]
# Without our workarounds, NVIDIA's assembler gets these wrong.
MISASSEMBLED = sorted(Path(__file__).with_name("misassembled").glob("*.yaml"))
SPLITS = [(2, 0), (1, 3), (3, 0), (1, 7), (2, 5)]


def text_of(seed):
    if isinstance(seed, str):
        return (Simulation if seed in SIMULATIONS else ComplexProgram)(number_of(seed)).text
    return seed.read_text() if seed in MISASSEMBLED else Program(seed).text


def number_of(named_seed):
    return int(named_seed.split()[-1])


def in_trips(simulation):
    """Forces a depth on most, and leaves the rest to the cost model."""
    return ["fused", "trips:2", "trips:3", "trips:5"][number_of(simulation) % 4]


class Agreement(ToolTest):
    references = {}  # All comparisons need the CPU's results, which are computed once.

    def complaint(self, worker, way, seed):
        spec = self.spec(text_of(seed), f"{Path(str(seed)).stem}.yaml".replace(" ", "_"))
        if seed not in self.references:
            self.references[seed] = worker.run("cpu", "unfused" if seed in SIMULATIONS else "fused", 1, 0, spec)
        expected, error = self.references[seed]
        if error:
            return f"cpu: {error}"
        way = way(seed)
        found, error = worker.run(*way, spec)
        if not error and found != expected:  # As text, which tells the two zeros apart and makes NaN equal itself.
            place = len(os.path.commonprefix([found, expected]))
            near = slice(max(place - 60, 0), place + 60)
            error = f"differs from the CPU at character {place}\n  {found[near]}\n  {expected[near]}"
        return error and f"{' '.join(map(str, way))}: {error}"

    def complaints(self, way, seeds):
        worker = Worker(self.folder, GPU if seeds and way(seeds[0])[0] == "cuda" else NO_DRIVER)
        found = [
            f"seed {seed}, {complaint}\n{text_of(seed)}"
            for seed in seeds
            if (complaint := self.complaint(worker, way, seed))
        ]
        error = worker.stop()
        return [*found, f"after the seeds in {seeds}, {error}"] if error else found

    def compare(self, way, seeds=SEEDS):
        """`way` gives, for a seed, the device, the fusion, the ranks and the slabs that it streams in."""
        count = len(os.sched_getaffinity(0))
        with ThreadPoolExecutor(count) as pool:
            for complaints in pool.map(lambda first: self.complaints(way, seeds[first::count]), range(count)):
                for complaint in complaints:
                    with self.subTest(complaint.partition(",")[0]):
                        self.fail(complaint)

    def test_fusion_changes_nothing(self):
        self.compare(lambda seed: ("cpu", "unfused", 1, 0))

    def test_splitting_changes_nothing(self):
        self.compare(lambda seed: ("cpu", "fused", *SPLITS[seed % len(SPLITS)]), SEEDS[: len(SEEDS) // 2])

    @needs_gpu
    def test_splitting_changes_nothing_on_the_gpu(self):
        self.compare(lambda seed: ("cuda", "fused", *SPLITS[seed % len(SPLITS)]), SEEDS[-len(SEEDS) // 8 :])

    @needs_gpu
    def test_the_gpu_agrees_with_the_cpu(self):
        forced = SEEDS[1::3]  # Left to the cost model, such small programs would seldom have trips or chains.
        self.compare(lambda seed: ("cuda", "trips:2" if seed in forced else "fused", 1, 0), [*MISASSEMBLED, *SEEDS])

    def test_fusion_and_splitting_change_no_complex_number(self):
        ways = [("unfused", 1, 0), ("fused", 3, 0), ("unfused", 1, 0), ("fused", 2, 5)]
        self.compare(lambda seed: ("cpu", *ways[number_of(seed) % len(ways)]), COMPLEX_PROGRAMS)

    @needs_gpu
    def test_the_gpu_agrees_on_complex_numbers(self):
        ways = [("fused", 1, 0), ("trips:2", 1, 0), ("fused", 1, 0), ("unfused", 1, 0), ("fused", 2, 3)]
        self.compare(lambda seed: ("cuda", *ways[number_of(seed) % len(ways)]), COMPLEX_PROGRAMS)

    def test_trips_change_nothing(self):
        self.compare(lambda seed: ("cpu", in_trips(seed), 1, 0), SIMULATIONS)

    @needs_gpu
    def test_trips_change_nothing_on_the_gpu(self):
        self.compare(lambda seed: ("cuda", in_trips(seed), 1, 0), SIMULATIONS)

    @needs_gpu
    def test_a_chain_reads_what_the_chain_before_has_stored(self):
        spec = self.spec("""
steps:
  - {map: (7 * i + j) % 11, shape: [40, 50], index: [i, j], keep: true, into: u}
  - {map: 'u[:-2, :-2] + u[1:-1, 2:] + u[2:, 1:-1] + u[2:, 2:] + u[:-2, 2:] + u[2:, :-2]', into: w}
  - {map: 'w[1:, :-1] + w[:-1, :-1] + w[1:, 1:]', into: w}
  - {map: 'w[:, :] + 1', into: 'w[:, :]'}
  - {map: 'w[:-1, 1:] + w[1:, 1:] + w[:-1, :-1]', into: u}
  - {reduce: u, into: total}
outputs: [total]
""")
        chained = self.json("run", spec, "--device", "cuda", "--passes-per-trip", 2, env=GPU)
        self.assertEqual(chained, self.json("run", spec, "--device", "cpu", "--no-fuse"))

    @needs_gpu
    def test_a_chain_ends_before_a_scatter_that_sorts(self):
        spec = self.spec("""
steps:
  - {map: (7 * i + j) % 11, shape: [33, 64], index: [i, j], keep: true, into: u}
  - {stencil: 'u[1, 1] + u[-1, -1]', over: u, border: mirror, into: w}
  - {scatter: w | 1, at: 0, bins: 1, op: product, into: total}
outputs: [total]
""")
        chained = self.json("run", spec, "--device", "cuda", "--passes-per-trip", 2, env=GPU)
        self.assertEqual(chained, self.json("run", spec, "--device", "cpu", "--no-fuse"))

    def test_the_default_simulations_cover_what_trips_take(self):
        wanted = {"by slices", "by indices", "leapfrog", "source", "edge", "part", "onto", "clock", "until"}
        wanted |= {"seen part", "seen cells", "seen fold", "shrinking", "subsampling", "folded chain"}
        wanted |= {f"border {border}" for border in BORDERS} | {"rank 2", "rank 3"}
        covered = (Simulation(seed).covered for seed in range(DEFAULT_ROUNDS // SEEDS_A_SIMULATION))
        self.assertEqual(wanted.difference(*covered), set())

    def test_the_default_seeds_cover_the_language(self):
        wanted = {*VERBS, *SCALARS, "tuple", "record", "union", "nil", "empty"}
        wanted |= {"repeat", "while", "if", "else", "counter", "until", "collect"}
        wanted |= {"where", "init", "restart", "by", "offsets"}
        wanted |= {f"border {border}" for border in BORDERS} | {f"rank {rank}" for rank in range(4)}
        wanted |= {"range_at_a_limit", "retyped_local", "half_of_a_choice", "half_near_a_tie", "signed_zero"}
        wanted |= {"guarded_fault", "constant_loop", "loop_over_offsets", "by_a_param", "scratch"}
        wanted |= {"view", "new axis", "computed slice", "part", "two parts", "onto", "op set"}
        wanted |= {"constant", "reference", "recursion", "segments", "reverse", "sequential", "first", "contraction"}
        ops = "sum product min max any all bit_and bit_or bit_xor mean argmin argmax add first last compose"
        wanted |= {f"op {op}" for op in ops.split()}
        self.assertEqual(wanted.difference(*(Program(seed).covered for seed in range(DEFAULT_ROUNDS))), set())
