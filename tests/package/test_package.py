"""Installs and packages the build that IKRA_TEST_BUILD names, and uses the results from outside the checkout."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ["IKRA_TEST_BUILD"]).resolve()
SCRATCH = tempfile.TemporaryDirectory()
HOME = Path(SCRATCH.name)
PREFIX = HOME / "moved"
JOBS = str(os.cpu_count())


def shell(*words, **environment):
    env = os.environ | {"IKRA_CACHE_DIR": str(HOME / "cache")} | environment
    done = subprocess.run(list(map(str, words)), cwd=HOME, env=env, text=True, capture_output=True)
    if done.returncode:
        raise AssertionError(f"{words} gives {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stdout


def installed(name):
    (path,) = PREFIX.rglob(name)
    return path


def declarations(header):
    """Each function of a public header, as its name and its prototype without the names of parameters."""
    prototypes = {}
    for result, name, rest in re.findall(r"^IKRA_API ([^;]*?)(ikra_\w+)\(([^;]*)\);", header.read_text(), re.M):
        types = [re.sub(r"(?<=[ *])\w+$", "", " ".join(parameter.split())).strip() for parameter in rest.split(",")]
        prototypes[name] = f"{result}{name}({', '.join(types)})"
    return prototypes


def setUpModule():
    shell("cmake", "--install", BUILD, "--prefix", HOME / "prefix")
    (HOME / "prefix").rename(PREFIX)


def tearDownModule():
    SCRATCH.cleanup()


class Case(unittest.TestCase):
    def expect_main_job(self, tool, specs):
        picture = HOME / "mandelbrot.png"
        picture.unlink(missing_ok=True)
        self.assertIn("from 1 to 64", shell(tool, "run", specs / "mandelbrot.yaml", "--out", f"counts={picture}"))
        self.assertEqual(picture.read_bytes()[:4], b"\x89PNG")


class Interface(Case):
    def test_only_what_the_headers_declare_is_exported(self):
        declared = {name for header in installed("ikra.h").parent.iterdir() for name in declarations(header)}
        for flag, library in (("-D", "libikra.so"), ("-g", "libikra.a")):
            symbols = shell("nm", flag, "--defined-only", installed(library))
            self.assertEqual(set(re.findall(r"^\w+ \w (\S+)", symbols, re.M)), declared)

    def test_the_stable_functions_are_those_that_are_listed(self):
        """A line of the list may be added, but never changed or removed."""
        listed = (ROOT / "tests/package/symbols.txt").read_text().splitlines()
        self.assertEqual(sorted(declarations(installed("ikra.h")).values()), sorted(listed))

    def test_constants_and_structs_stay_and_the_headers_are_c99_and_cxx(self):
        flags = ["-Wall", "-Wextra", "-Werror", "-pedantic", "-fsyntax-only", f"-I{PREFIX}/include"]
        shell("cc", "-std=c11", *flags, ROOT / "tests/package/layouts.c")
        for language, standard in (("c", "c99"), ("c++", "c++11")):
            shell("cc", "-x", language, f"-std={standard}", *flags, installed("unstable.h"))

    @unittest.skipUnless(shutil.which("mpicc"), "MPI is not installed")
    def test_the_header_for_mpi_is_c99_and_cxx(self):
        (HOME / "uses_mpi.c").write_text("#include <ikra/mpi.h>\n")
        flags = ["-Wall", "-Wextra", "-Werror", "-fsyntax-only", "-DOMPI_SKIP_MPICXX", f"-I{PREFIX}/include"]
        for language, standard in (("c", "c99"), ("c++", "c++11")):
            shell("mpicc", "-x", language, f"-std={standard}", *flags, "uses_mpi.c")

    def test_every_declaration_has_a_comment(self):
        for header in installed("ikra.h").parent.iterdir():
            self.assertEqual(re.findall(r"(?<!\*/)\nIKRA_API [^(]*", header.read_text()), [])

    def test_null_arguments_never_crash(self):
        prototypes = [p for header in installed("ikra.h").parent.iterdir() for p in declarations(header).items()]
        script = f"""
import ctypes
library = ctypes.CDLL("{installed("libikra.so")}")
for name, prototype in {prototypes}:
    kinds = prototype.split("(")[1].split(",")
    status = getattr(library, name)(*[ctypes.c_double() if "double" in kind else None for kind in kinds])
    assert "ikra_error **" not in prototype or status == 3, name
"""
        shell(sys.executable, "-c", script)

    def test_the_shared_library_needs_only_the_c_library(self):
        dynamic = shell("readelf", "-d", installed("libikra.so"))
        self.assertIn("soname: [libikra.so.0]", dynamic)
        for needed in re.findall(r"Shared library: \[(.*)\]", dynamic):
            self.assertRegex(needed, r"^(libc|libm|libdl|libpthread|ld-linux.*)\.so")

    def test_the_manual_page_and_completion_know_every_option(self):
        page = installed("ikra-jit.1").read_text().replace("\\-", "-")
        script = installed("completions") / "ikra-jit"

        def complete(*words):
            line = 'source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _ikra_jit "$1"; echo "${COMPREPLY[@]}"'
            return shell("bash", "-c", line, script, PREFIX / "bin/ikra-jit", *words).split()

        self.assertEqual(complete("d"), ["dump", "devices"])
        self.assertEqual(complete("run", "--math", "st"), ["standard", "strict"])
        self.assertEqual(complete("run", "--pr"), ["--profile"])
        for command in (word for word in complete("") if word[0] != "-"):
            for word in [command, *complete(command, "--")]:
                self.assertIn(f".B {word}", page)


class Examples(Case):
    @classmethod
    def setUpClass(cls):
        shell("cmake", "-S", installed("examples"), "-B", "examples", f"-DCMAKE_PREFIX_PATH={PREFIX}")
        shell("cmake", "--build", "examples", "--parallel", JOBS)

    def test_pipeline(self):
        self.assertEqual(shell("examples/pipeline"), "169\n")

    def test_simulation(self):
        u, hottest = [100.0 * (i == 32) for i in range(64)], []
        for step in range(1, 101):
            bends = [u[i - 1] - 2 * u[i] + u[(i + 1) % 64] for i in range(64)]
            u = [u[i] + (0.1 + 0.3 * i / 64) * bends[i] + 0.1 * (step > 50) for i in range(64)]
            hottest.append(max(u))
        lines = shell("examples/simulation").splitlines()
        for line, expected in zip(lines, hottest[24::25], strict=True):
            self.assertAlmostEqual(float(line.split()[-1]), expected, places=5)

    def test_one_stream(self):
        if not (HOME / "examples/one_stream").exists() or "cuda:0" not in shell(PREFIX / "bin/ikra-jit", "devices"):
            self.skipTest("it needs nvcc and a GPU")
        self.assertEqual(shell("examples/one_stream"), "10000001 squares\n")

    def test_pkg_config_links_either_library(self):
        search = {"PKG_CONFIG_PATH": str(installed("pkgconfig"))}
        shared = shell("pkg-config", "--cflags", "--libs", "ikra", **search)
        static = shell("pkg-config", "--cflags", "--libs", "--static", "ikra", **search).replace(
            "-likra", "-l:libikra.a"
        )
        for flags, path in ((shared, installed("libikra.so").parent), (static, "")):
            shell("cc", "-std=c99", installed("pipeline.c"), *flags.split(), "-o", "pipeline")
            self.assertEqual(shell("./pipeline", LD_LIBRARY_PATH=str(path)), "169\n")

    def test_the_manual_shows_the_pipeline(self):
        self.assertIn(installed("pipeline.c").read_text(), installed("c-api.md").read_text())


class Packages(Case):
    def test_the_tool_runs_where_it_is_installed(self):
        self.expect_main_job(PREFIX / "bin/ikra-jit", installed("ir-specs"))

    def test_the_archive(self):
        shell("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", "archive", "-G", "TGZ")
        shell("tar", "-xf", *HOME.glob("archive/*.tar.gz"))
        (top,) = HOME.glob("ikra-jit-*-linux-*")
        self.expect_main_job(top / "bin/ikra-jit", top / "share/ikra-jit/ir-specs")

    @unittest.skipUnless(shutil.which("dpkg-shlibdeps"), "it needs Debian's tools")
    def test_the_deb(self):
        shell("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", "deb", "-G", "DEB")
        (deb,) = HOME.glob("deb/ikra-jit_*.deb")
        self.assertRegex(shell("dpkg-deb", "--field", deb, "Depends"), r"^libc6 [^,]*$")
        shell("dpkg-deb", "--extract", deb, "root")
        self.expect_main_job(HOME / "root/usr/bin/ikra-jit", HOME / "root/usr/share/ikra-jit/ir-specs")
        spec = HOME / "root/usr/share/ikra-jit/ir-specs/histogram.yaml"
        distributed = [HOME / "root/usr/bin/ikra-jit", "run", spec, "--distributed"]
        with self.assertRaisesRegex(AssertionError, "gives 3:\n.*needs the MPI module"):
            shell(*distributed)
        saving = [*distributed[:-1], "--out", "counts=out.h5"]
        with self.assertRaisesRegex(AssertionError, "gives 3:\n(.*\n)?.*install the package ikra-jit-hdf5"):
            shell(*saving)
        for module in HOME.glob("deb/ikra-jit-hdf5_*.deb"):
            shell("dpkg-deb", "--extract", module, "root")
            shell(*saving)
            self.assertEqual((HOME / "out.h5").read_bytes()[:4], b"\x89HDF")
        for module in HOME.glob("deb/ikra-jit-mpi_*.deb"):
            shell("dpkg-deb", "--extract", module, "root")
            self.assertEqual(shell(*distributed), shell(*distributed[:-1]))

    @unittest.skipUnless((ROOT / ".git").exists(), "it needs a git checkout")
    def test_fetch_content_from_a_git_url_with_the_oldest_llvm(self):
        (HOME / "host").mkdir()
        (HOME / "host/CMakeLists.txt").write_text(f"""
cmake_minimum_required(VERSION 3.20)
project(host C)
include(FetchContent)
FetchContent_Declare(ikra GIT_REPOSITORY file://{ROOT} GIT_TAG {shell("git", "-C", ROOT, "rev-parse", "HEAD")})
FetchContent_MakeAvailable(ikra)
add_executable(pipeline ${{ikra_SOURCE_DIR}}/examples/pipeline.c)
target_link_libraries(pipeline PRIVATE ikra::ikra)
""")
        oldest = shutil.which("llvm-config-19")
        shell("cmake", "-S", "host", "-B", "host/build", *([f"-DIKRA_LLVM_CONFIG={oldest}"] if oldest else []))
        shell("cmake", "--build", "host/build", "--parallel", JOBS)
        self.assertEqual(shell("host/build/pipeline"), "169\n")
        fetched = HOME / "host/build/_deps"
        self.expect_main_job(fetched / "ikra-build/bin/ikra-jit", fetched / "ikra-src/ir-specs")
