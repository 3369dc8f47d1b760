"""--distributed under mpirun, --memory-limit, and what `explain` says of them."""

import os
import re
import shlex
import shutil
import subprocess
import unittest

import numpy as np

from harness import HAS_MPI, NO_DRIVER, OPEN_MPI, ROOT, SIMULATED, TOOL, ToolTest, needs_simulator

HEAT = ROOT / "tools" / "bench" / "specs" / "heat2d.yaml"
MIXED = """
types: {Car: {speed: f32, lane: u8}}
inputs: {x: {type: f32, shape: [rows, cols]}}
steps:
  - {stencil: "x[-1, 0] - x[1, 1]", over: x, border: wrap, into: edges}
  - {select: "Car.new(x, u8(j))", where: x > 0.9, index: [i, j], into: cars}
  - {reduce: x, axis: 1, op: max, into: tops}
  - {sort: tops, into: order}
  - {map: "x[j, i]", shape: [cols, rows], index: [i, j], into: turned}
  - {reduce: x, op: argmin, into: lowest}
outputs: [edges, cars, order, turned, lowest]
"""
FAILED_START = r"""
#include <ikra/mpi.h>
#include <stdio.h>

static int freed;

int MPI_Request_free(MPI_Request *request) {
    freed++;
    return PMPI_Request_free(request);
}

int main(void) {
    ikra_transport t;
    char stale = 0, received = 0, sent = 7;
    MPI_Init(NULL, NULL);
    ikra_mpi_open(MPI_COMM_WORLD, &t);
    ikra_message doomed[] = {
        {0, true, &sent, 0}, {0, false, &stale, 1}, {MPI_PROC_NULL, true, &sent, 1}, {t.ranks, true, &sent, 1}};
    int refused = t.start(t.state, doomed, 4) != 0;
    if (!t.start(t.state, (ikra_message[]){{0, false, &received, 1}, {0, true, &sent, 1}}, 2)) t.finish(t.state);
    printf("refused %d, stale %d, received %d, not awaited %d\n", refused, stale, received, freed);
    ikra_mpi_close(&t);
    return MPI_Finalize();
}
"""
FAILING_ON_RANK_1 = """
#include <mpi.h>

int MPI_%(name)s(%(parameters)s) {
    static int calls;
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return rank == 1 && ++calls > 1 ? MPI_ERR_INTERN : PMPI_%(name)s(%(arguments)s);
}
"""
MESSAGE = "void *data, int count, MPI_Datatype type, int peer, int tag, MPI_Comm ranks, MPI_Request *request"
FAILING_CALLS = [
    {"name": "Isend", "parameters": "const " + MESSAGE, "arguments": "data, count, type, peer, tag, ranks, request"},
    {"name": "Irecv", "parameters": MESSAGE, "arguments": "data, count, type, peer, tag, ranks, request"},
    {"name": "Wait", "parameters": "MPI_Request *request, MPI_Status *status", "arguments": "request, status"},
]
RANK = "${OMPI_COMM_WORLD_RANK:-$PMI_RANK}"  # in a shell that mpirun has started
SUM = "inputs: {x: {file: x.npy}}\nsteps: [{reduce: x + 1, into: y}]\noutputs: [y]"
WITHOUT_THREADS = """
#include <mpi.h>

int MPI_Init_thread(int *argc, char ***argv, int required, int *provided) {
    return PMPI_Init_thread(argc, argv, MPI_THREAD_SINGLE, provided);
}
"""


def noise(*shape):
    return np.random.default_rng(7).random(shape, np.float32)


@unittest.skipUnless(HAS_MPI, "MPI is not installed")
class Distributed(ToolTest):
    def launch(self, *words, status=0, env=None):
        env = os.environ | OPEN_MPI | {"IKRA_CACHE_DIR": str(self.folder / "cache")} | (env or NO_DRIVER)
        done = subprocess.run(
            ["mpirun", *map(str, words)], cwd=self.folder, env=env, text=True, capture_output=True, timeout=120
        )
        self.out, self.err = done.stdout, done.stderr
        self.assertEqual(done.returncode, status, self.err)
        return self.out

    def on_ranks(self, ranks, *words, **options):
        return self.launch("-n", ranks, TOOL, *words, "--distributed", **options)

    def check_files(self, ranks, rows, env=None):
        x = noise(rows, 50)
        files = ["edges=edges.npy", "cars=cars.npy", "order=order.csv", "turned=all.npz", "lowest=all.npz"]
        words = ["run", self.spec(MIXED), *self.given(x=x), *(word for file in files for word in ("--out", file))]
        summary = self.on_ranks(ranks, *words, env=env)
        np.testing.assert_array_equal(np.load(self.folder / "edges.npy"), np.roll(x, 1, 0) - np.roll(x, -1, (0, 1)))
        cars = np.load(self.folder / "cars.npy")
        np.testing.assert_array_equal(cars["speed"], x[x > np.float32(0.9)])
        np.testing.assert_array_equal(cars["lane"], np.nonzero(x > np.float32(0.9))[1])
        np.testing.assert_array_equal(np.loadtxt(self.folder / "order.csv", np.float32), np.sort(x.max(1)))
        with np.load(self.folder / "all.npz") as archive:
            np.testing.assert_array_equal(archive["turned"], x.T)
            self.assertEqual(archive["lowest"], x.argmin())
        self.assertEqual(list(self.folder.glob("*.part")), [])
        self.assertEqual(summary, self.call(*words))

    def test_files_and_summaries_are_those_of_one_process(self):
        self.check_files(3, 100)
        self.assertEqual(self.err.count("using the CPU"), 1)

    def test_more_ranks_than_rows(self):
        self.check_files(3, 2)

    @needs_simulator
    def test_device_memory_goes_by_the_host_or_straight(self):
        for straight in "01":
            self.check_files(2, 40, SIMULATED | {"IKRA_MPI_DEVICE_MEMORY": straight})

    def test_a_fault_on_the_last_rank_is_said_once_and_spoils_no_file(self):
        spec = self.spec("steps: [{map: 1 / (i - 90), shape: 100, index: i, into: y}]\noutputs: [y]")
        (self.folder / "y.npy").write_text("before")
        self.on_ranks(3, "run", spec, "--out", "y=y.npy", status=1)
        self.assertEqual(self.err.count("division by zero"), 1)
        self.assertIn("position [90]", self.err)
        self.assertEqual((self.folder / "y.npy").read_text(), "before")

    def test_a_start_that_fails_leaves_nothing_posted(self):
        words = ["mpicc", f"-I{ROOT}/include", self.spec(FAILED_START, "start.c"), "-o", "start"]
        subprocess.run(words, cwd=self.folder, check=True)
        self.assertEqual(self.launch("-n", 1, "./start"), "refused 1, stale 0, received 7, not awaited 0\n")

    def preloading(self, source):
        words = ["mpicc", "-shared", "-fPIC", self.spec(source, "preloaded.c"), "-o", "preloaded.so"]
        subprocess.run(words, cwd=self.folder, check=True)
        return ["env", "LD_PRELOAD=./preloaded.so", "ASAN_OPTIONS=detect_leaks=0:verify_asan_link_order=0"]

    def test_an_mpi_without_threads_is_refused(self):
        self.launch("-n", 1, *self.preloading(WITHOUT_THREADS), TOOL, "run", HEAT, "--distributed", status=3)
        self.assertIn("needs an MPI that provides MPI_THREAD_FUNNELED", self.err)

    def test_a_message_that_fails_on_one_rank_ends_the_job_with_the_cause(self):
        words = [TOOL, "run", HEAT, "--distributed", *self.given(u=noise(30, 20000)), "--out", "u=out.npy"]
        for call in FAILING_CALLS:
            self.launch("-n", 3, *self.preloading(FAILING_ON_RANK_1 % call), *words, status=3)
            self.assertEqual(
                len(re.findall(f"failed: MPI_{call['name']} on rank 1: .*[Ii]nternal", self.err)), 1, self.err
            )
            self.assertEqual(list(self.folder.glob("out.*")), [])

    def in_own_folders(self, *words, status=0):
        """Rank 0 runs in the folder 0, and rank 1 in the folder 1."""
        command = shlex.join([str(TOOL), "run", "spec.yaml", "--distributed", "--device", "cpu", "--json", *words])
        return self.launch("-n", 2, "sh", "-c", f'cd "{RANK}" && exec {command}', status=status)

    def make_own_folders(self, x):
        (self.folder / "0").mkdir()
        self.spec(SUM, "0/spec.yaml")
        np.save(self.folder / "0/x.npy", x)
        shutil.copytree(self.folder / "0", self.folder / "1")

    @needs_simulator
    def test_a_rank_that_alone_has_no_gpu_says_why(self):
        command = shlex.join([str(TOOL), "run", self.spec(SUM), "--distributed", *self.given(x=np.arange(4))])
        driver = f'[ "{RANK}" = 0 ] || export IKRA_CUDA_DRIVER=/nonexistent'
        self.assertEqual(self.launch("-n", 2, "sh", "-c", f"{driver}; exec {command}", env=SIMULATED), "y: i64 = 10\n")
        self.assertEqual(self.err.count("no GPU for rank 1, so using the CPU: there is no CUDA driver"), 1)

    def test_a_file_that_one_rank_lacks_ends_all(self):
        self.make_own_folders(np.arange(4))
        (self.folder / "1/x.npy").unlink()
        self.in_own_folders("--in", "x=x.npy", status=1)
        self.assertEqual(self.err.count("on rank 1: cannot read x.npy"), 1)

    def test_ranks_may_have_copies_but_no_other_spec_or_data(self):
        x = np.zeros(300_000, np.int64)
        self.make_own_folders(x)
        self.spec(f"# a comment\n{SUM}", "1/spec.yaml")
        self.assertEqual(self.in_own_folders(), '{"y": 300000}\n')
        self.spec(SUM.replace("x + 1", "x + 2"), "1/spec.yaml")
        self.in_own_folders(status=1)
        self.assertEqual(self.err.count("the ranks differ in their spec"), 1)
        self.spec(SUM, "1/spec.yaml")
        x[123_456] = 1
        np.save(self.folder / "1/x.npy", x)
        self.in_own_folders(status=1)
        self.assertEqual(self.err.count("the ranks differ in the data of the input 'x'"), 1)

    @needs_simulator
    def test_each_of_four_ranks_holds_about_a_quarter(self):
        def peak():
            return float(re.search(r"peak ([\d.]+) MiB", self.err)[1])

        words = ["run", HEAT, *self.given(u=noise(4096, 256)), "--set", "passes=40", "--out", "u=out.npy", "--profile"]
        for env in (NO_DRIVER, SIMULATED):
            self.call(*words, env=env)
            alone, expected = peak(), np.load(self.folder / "out.npy")
            self.on_ranks(4, *words, env=env)
            self.assertLess(peak(), 0.3 * alone)
            np.testing.assert_array_equal(np.load(self.folder / "out.npy"), expected)


class OneProcess(ToolTest):
    def test_the_tool_does_not_link_mpi(self):
        self.assertNotIn("mpi", subprocess.check_output(["ldd", TOOL], text=True).replace(str(ROOT), ""))

    def test_a_file_streams_onto_itself(self):
        x = noise(1000, 500)
        spec = self.spec("inputs: {x: }\nsteps: [{scan: x, op: max, axis: 0, into: y}]\noutputs: [y]")
        self.call("run", spec, *self.given(x=x), "--out", "y=x.npy", "--memory-limit", "400K", "--profile")
        self.assertRegex(self.err, r"in \d\d slabs")
        np.testing.assert_array_equal(np.load(self.folder / "x.npy"), np.maximum.accumulate(x))

    def test_a_mapped_input_that_is_saved_again_is_an_error(self):
        """The second input is a pipe, so the tool waits for it with the first mapped."""
        spec = self.spec("inputs: {x: , k: }\nsteps: [{reduce: x * k, into: y}]\noutputs: [y]")
        os.mkfifo(self.folder / "k.csv")
        for again in (noise(10), 2 * noise(100_000)):
            words = [*self.given(x=noise(100_000)), "--in", "k=k.csv", "--memory-limit", "1M", "--out", "y=y.npy"]
            os.utime(self.folder / "x.npy", (1, 1))  # clocks are coarse
            process = self.start("run", spec, *words)
            with open(self.folder / "k.csv", "w") as pipe:
                self.given(x=again)
                pipe.write("1\n")
            self.assertIn("x.npy: it was changed while it was in use", process.communicate()[1])
            self.assertEqual((process.returncode, list(self.folder.glob("y.*"))), (1, []))

    def test_explain_gives_halos_and_gathers(self):
        words = ["explain", self.spec(MIXED), "--set", "rows=1000", "--set", "cols=50", "--arch", "sm_90"]
        phases = self.json(*words, "--ranks", 4)["phases"]
        self.assertEqual({g["name"]: g["bytes"] for p in phases for g in p["gathers"]}, {"x": 200_000, "tops": 4000})
        self.assertEqual([phase["halo_bytes"] for phase in phases if "edges" in phase["steps"]], [200])
        self.call(*words, "--ranks", 4)
        self.assertIn("gathers    x to every rank, as it is read at any position: each holds all 195.3 KiB", self.out)
        self.assertIn("whole on every rank, as it sorts along the first axis", self.out)
        self.assertIn("cannot be streamed, since it reads 'x'", self.call(*words, "--memory-limit", "100K"))
        self.assertNotIn("phases", self.json(*words))
