"""The C++ header and the Fortran module, as they are installed."""

import re
import shutil
import unittest

from installation import HOME, ROOT, STRICT, installed, pkg_config, shell

C_HEADER = re.sub(r"(?s)/\*.*?\*/", "", installed("ikra.h").read_text())
LINKING = [*pkg_config("--cflags", "--libs", "ikra"), f"-Wl,-rpath,{installed('libikra.so').parent}"]
# They see the library's allocations too, and so any handle that is not freed.
SANITIZERS = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]


def members_in_c(kind):
    body = re.search(rf"size_t size;([^}}]*)}} ikra_{kind}_options;", C_HEADER)[1]
    return re.findall(r"(\w+)[,;]", body)


class Cxx(unittest.TestCase):
    SOURCE = ROOT / "tests/bindings/from_cpp.cpp"
    WARNINGS = [*STRICT, "-Wshadow", "-Wconversion", "-Wold-style-cast"]

    def test_all_of_it(self):
        shell("g++", "-std=c++20", *self.WARNINGS, *SANITIZERS, self.SOURCE, *LINKING, "-o", "from_cpp")
        self.assertEqual(shell("./from_cpp"), "0 failures\n")

    @unittest.skipUnless(shutil.which("clang++-22"), "Clang is not installed")
    def test_clang_has_no_warning_in_cxx17(self):
        shell("clang++-22", "-std=c++17", *self.WARNINGS, "-fsyntax-only", self.SOURCE, *pkg_config("--cflags", "ikra"))

    def test_what_would_dangle_does_not_compile(self):
        lines = [
            "#include <ikra/ikra.hpp>",
            "auto borrowed = ikra::Array::borrow(std::vector<int>(3));",
            "auto pointer = ikra::Array::scalar(1).data<int>();",
        ]
        (HOME / "dangles.cpp").write_text("\n".join(lines))
        with self.assertRaises(AssertionError) as refusal:
            shell("g++", "-std=c++17", "-fsyntax-only", "dangles.cpp", *pkg_config("--cflags", "ikra"))
        self.assertIn("a temporary container cannot be borrowed", str(refusal.exception))
        self.assertRegex(str(refusal.exception), r"dangles.cpp:3:.*deleted function")

    def test_the_options_are_those_of_c_in_their_order(self):
        text = installed("options.hpp").read_text()
        for kind in re.findall(r"} ikra_(\w+)_options;", C_HEADER):
            body = re.search(rf"(?s)struct {kind.title()}Options {{(.*?)\n}};", text)[1]
            lent = re.search(rf"lend_members<ikra_{kind}_options>\(([^)]*)", text)[1]
            self.assertEqual(re.findall(r"(\w+)(?:{}| = \w+);", body), members_in_c(kind))
            self.assertEqual(re.findall(r"o\.(\w+)", lent), members_in_c(kind))


class Fortran(unittest.TestCase):
    @unittest.skipUnless(shutil.which("gfortran"), "gfortran is not installed")
    def test_all_of_it(self):
        sources = [*pkg_config("--variable=fortran_source", "ikra"), ROOT / "tests/bindings/from_fortran.f90"]
        shell("gfortran", "-std=f2018", *STRICT, "-fsanitize=address", *sources, *LINKING, "-o", "from_fortran")
        self.assertEqual(shell("./from_fortran"), "0 failures\n")
        with self.assertRaisesRegex(AssertionError, "gives 1:\ntest:1:16: error: .*'nothing'"):
            shell("./from_fortran", "fail", ASAN_OPTIONS="detect_leaks=0")

    def test_the_constants_are_those_of_c(self):
        in_c = [re.findall(r"IKRA_\w+(?: = -?\d+)?", body) for body in re.findall(r"typedef enum {([^}]*)", C_HEADER)]
        bodies = re.findall(r"(?s)enum, bind\(c\)(.*?)end enum", installed("types.inc").read_text())
        self.assertEqual([re.findall(r"IKRA_\w+(?: = -?\d+)?", body) for body in bodies], in_c)

    def test_the_interfaces_have_the_arguments_and_members_of_c(self):
        text = installed("c_api.inc").read_text()
        interfaces = re.findall(r"(?:function|subroutine) c_(\w+)\(([^)]*)\)[ &\n]*bind\(c, name=\"ikra_\1\"", text)
        self.assertEqual(len(interfaces), text.count('name="ikra_'))
        for name, arguments in interfaces:
            in_c = re.search(rf"ikra_{name}\((?:void)?([^)]*\))", C_HEADER)[1]
            self.assertEqual(re.findall(r"\w+", arguments), re.findall(r"(\w+)[,)]", in_c))
        for kind, body in re.findall(r"(?s):: c_(\w+)_options\n(.*?)end type", text):
            self.assertEqual(re.findall(r":: (\w+)", body), ["size", *members_in_c(kind)])
