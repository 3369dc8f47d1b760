"""The installation and the packages, used from outside the checkout."""

import re
import shlex
import shutil
import sys
import unittest

import numpy

from installation import BUILD, HOME, JOBS, PREFIX, ROOT, STRICT, installed, pkg_config, shell

HEADERS = sorted(installed("ikra.h").parent.glob("*.h"))


def declarations(header):
    """Each function of a public header, as its name and its prototype without the names of parameters."""
    prototypes = {}
    for result, name, rest in re.findall(r"^IKRA_API ([^;]*?)(ikra_\w+)\(([^;]*)\);", header.read_text(), re.M):
        types = [re.sub(r"(?<=[ *])\w+$", "", " ".join(parameter.split())).strip() for parameter in rest.split(",")]
        prototypes[name] = f"{result}{name}({', '.join(types)})"
    return prototypes


class Case(unittest.TestCase):
    def expect_main_job(self, tool, specs):
        """Runs the example that the tool's help gives."""
        picture = HOME / "mandelbrot.png"
        picture.unlink(missing_ok=True)
        words = shlex.split(re.search(r"Example:\n +ikra-jit (.*)", shell(tool, "--help"))[1])
        self.assertTrue((specs / "mandelbrot.yaml").samefile(words[1]))
        self.assertIn("from 1 to 64", shell(tool, *words))
        self.assertEqual(picture.read_bytes()[:4], b"\x89PNG")


class Interface(Case):
    def test_only_what_the_headers_declare_is_exported(self):
        declared = {name for header in HEADERS for name in declarations(header)}
        for flag, library in (("-D", "libikra.so"), ("-g", "libikra.a")):
            symbols = shell("nm", flag, "--defined-only", installed(library))
            self.assertEqual(set(re.findall(r"^\w+ \w (\S+)", symbols, re.M)), declared)

    def test_the_stable_functions_are_those_that_are_listed(self):
        """A line of the list may be added, but never changed or removed."""
        listed = (ROOT / "tests/package/symbols.txt").read_text().splitlines()
        self.assertEqual(sorted(declarations(installed("ikra.h")).values()), sorted(listed))

    def test_constants_and_structs_stay_and_the_headers_are_c99_and_cxx(self):
        flags = [*STRICT, "-fsyntax-only", f"-I{PREFIX}/include"]
        shell("cc", "-std=c11", *flags, ROOT / "tests/package/layouts.c")
        for language, standard in (("c", "c99"), ("c++", "c++11")):
            shell("cc", "-x", language, f"-std={standard}", *flags, installed("unstable.h"))

    def test_options_are_set_up_with_no_warning(self):
        structs = re.findall(r"\n    size_t size;\n(?:    .*\n)+} (\w+);", "".join(h.read_text() for h in HEADERS))
        self.assertIn("ikra_step_options", structs)
        lines = ["#include <ikra/unstable.h>", "int main(void) {"]
        for name in structs:
            lines += [f"{{ {name} options = IKRA_OPTIONS({name});", "if (options.size != sizeof options) return 1; }"]
        (HOME / "options.c").write_text("\n".join([*lines, "return 0; }\n"]))
        for compiler in filter(shutil.which, ("gcc", "clang-22")):
            for language, standard in (("c", "c99"), ("c++", "c++11"), ("c++", "c++20")):
                shell(compiler, "-x", language, f"-std={standard}", *STRICT, f"-I{PREFIX}/include", "options.c")
                shell("./a.out")

    @unittest.skipUnless(shutil.which("mpicc"), "MPI is not installed")
    def test_the_header_for_mpi_is_c99_and_cxx(self):
        (HOME / "uses_mpi.c").write_text("#include <ikra/mpi.h>\n")
        flags = ["-Wall", "-Wextra", "-Werror", "-fsyntax-only", "-DOMPI_SKIP_MPICXX", f"-I{PREFIX}/include"]
        for language, standard in (("c", "c99"), ("c++", "c++11")):
            shell("mpicc", "-x", language, f"-std={standard}", *flags, "uses_mpi.c")

    def test_every_declaration_has_a_comment(self):
        for header in HEADERS:
            self.assertEqual(re.findall(r"(?<!\*/)\nIKRA_API [^(]*", header.read_text()), [])

    def test_null_arguments_never_crash(self):
        prototypes = [p for header in HEADERS for p in declarations(header).items()]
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
        shell(
            "cmake",
            "-S",
            installed("examples"),
            "-B",
            "examples",
            "-G",
            "Unix Makefiles",
            f"-DCMAKE_PREFIX_PATH={PREFIX}",
        )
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

    def test_smoothing(self):
        """Each pass gives a row of Pascal's triangle."""
        lines = ["peak 32, high at 9 10 11", "peak 24, high at 9 10 11", "peak 20, high at 8 9 10 11 12"]
        self.assertEqual(shell("examples/smoothing").splitlines(), lines)

    @unittest.skipUnless(shutil.which("gfortran"), "gfortran is not installed")
    def test_plate(self):
        u = numpy.zeros((48, 32))
        u[9, 19] = 1000
        for _ in range(40):
            around = sum(numpy.roll(u, shift, axis) for shift in (1, -1) for axis in (0, 1))
            u = around / 8 + u / 2 + 0.25 * (numpy.roll(u, 1, 0) - u)
        i, j = numpy.unravel_index(u.argmax(), u.shape)
        self.assertEqual(shell("examples/plate"), f"hottest: {u.max():.6f} at {i + 1} {j + 1}\n")

    def test_the_manual_shows_the_pipeline(self):
        self.assertIn(installed("pipeline.c").read_text(), installed("c-api.md").read_text())


class Linking(Case):
    def link_pipeline(self, *flags, **environment):
        """Gives the libraries that the program needs."""
        shell("cc", "-std=c99", installed("pipeline.c"), *flags, "-o", "pipeline")
        self.assertEqual(shell("./pipeline", **environment), "169\n")
        return " ".join(re.findall(r"Shared library: \[(.*)\]", shell("readelf", "-d", "pipeline")))

    def test_the_shared_library(self):
        folder = str(installed("libikra.so").parent)
        self.assertIn(
            "libikra.so.0", self.link_pipeline(*pkg_config("--cflags", "--libs", "ikra"), LD_LIBRARY_PATH=folder)
        )

    def test_the_static_library_needs_only_the_c_library(self):
        flags = pkg_config("--cflags", "--libs", "ikra-static")
        self.assertRegex(
            self.link_pipeline(*flags), r"^((libc|libm|libdl|librt|libpthread|libgcc_s|ld-\S*)\.so\S* ?)*$"
        )

    def test_a_wholly_static_program(self):
        self.assertEqual(self.link_pipeline("-static", *pkg_config("--cflags", "--libs", "--static", "ikra")), "")

    def test_the_static_library_beside_the_hosts_own_cxx_library(self):
        flags = pkg_config("--cflags", "--libs", "ikra-static")
        shell("c++", "-std=c++17", "-static-libstdc++", installed("smoothing.cpp"), *flags, "-o", "smoothing")
        self.assertIn("peak 20,", shell("./smoothing"))

    @unittest.skipUnless(shutil.which("mpicc"), "MPI is not installed")
    def test_the_module_for_mpi_builds_from_its_installed_source(self):
        shell("mpicc", "-shared", "-fPIC", f"-I{PREFIX}/include", installed("mpi") / "module.c", "-o", "module.so")
        exports = [
            shell("nm", "-Dj", "--defined-only", module) for module in ("module.so", installed("libikra-mpi.so"))
        ]
        self.assertLessEqual(set(exports[1].split()), set(exports[0].split()))


class Packages(Case):
    def test_the_tool_runs_where_it_is_installed(self):
        self.expect_main_job(PREFIX / "bin/ikra-jit", installed("ir-specs"))

    def test_the_help_quotes_its_example_or_does_without(self):
        odd = HOME / "it's a $folder"
        (odd / "bin").mkdir(parents=True)
        shutil.copy(PREFIX / "bin/ikra-jit", odd / "bin")
        libraries = installed("libikra.so").parent
        (odd / libraries.name).symlink_to(libraries)
        self.assertIn("Example:\n  ikra-jit run SPEC ", shell(odd / "bin/ikra-jit", "--help"))
        specs = shutil.copytree(installed("ir-specs"), odd / "share/ikra-jit/ir-specs")
        self.expect_main_job(odd / "bin/ikra-jit", specs)

    @unittest.skipUnless(shutil.which("dpkg-query"), "it needs Debian's tools")
    def test_the_notices_are_those_of_what_is_linked_in(self):
        notices = installed("THIRD-PARTY-NOTICES").read_text()
        for name in ("LLVMCore", "yaml", "png", "z", "md", "zstd", "stdc++", "gcc"):
            self.assertIn(f"\nlib{name}.a, from ", notices)
        for words in ("LLVM Exceptions", "Kirill Simonov", "Jean-loup Gailly", "GCC RUNTIME LIBRARY EXCEPTION"):
            self.assertIn(words, notices)
        self.assertIn("TERMS AND CONDITIONS FOR USE, REPRODUCTION, AND DISTRIBUTION", notices)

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
        sizes = [path.lstat().st_size / 1024 for path in (HOME / "root").rglob("*")]
        stated = int(shell("dpkg-deb", "--field", deb, "Installed-Size"))
        self.assertAlmostEqual(stated, sum(sizes), delta=len(sizes))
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
        has_fortran = shutil.which("gfortran")
        (HOME / "host").mkdir()
        (HOME / "host/CMakeLists.txt").write_text(f"""
cmake_minimum_required(VERSION 3.20)
project(host {"C CXX Fortran" if has_fortran else "C CXX"})
include(FetchContent)
FetchContent_Declare(ikra GIT_REPOSITORY file://{ROOT} GIT_TAG {shell("git", "-C", ROOT, "rev-parse", "HEAD")})
FetchContent_MakeAvailable(ikra)
add_executable(pipeline ${{ikra_SOURCE_DIR}}/examples/pipeline.c)
target_link_libraries(pipeline PRIVATE ikra::ikra)
add_executable(smoothing ${{ikra_SOURCE_DIR}}/examples/smoothing.cpp)
target_link_libraries(smoothing PRIVATE ikra::ikra)
if(TARGET ikra::fortran)
  add_executable(plate ${{ikra_SOURCE_DIR}}/examples/plate.f90)
  target_link_libraries(plate PRIVATE ikra::fortran)
endif()
""")
        oldest = shutil.which("llvm-config-19")
        options = [f"-DIKRA_LLVM_CONFIG={oldest}"] if oldest else []
        shell("cmake", "-S", "host", "-B", "host/build", "-DCMAKE_BUILD_TYPE=None", *options)  # the quickest to compile
        shell("cmake", "--build", "host/build", "--parallel", JOBS)
        self.assertEqual(shell("host/build/pipeline"), "169\n")
        self.assertIn("peak 20,", shell("host/build/smoothing"))
        if has_fortran:
            self.assertIn("hottest:", shell("host/build/plate"))
        fetched = HOME / "host/build/_deps"
        self.expect_main_job(fetched / "ikra-build/bin/ikra-jit", fetched / "ikra-src/ir-specs")
