"""Checks the packages of the portable build, and runs them on glibc 2.28 itself, which the toolchain has.

Usage: check.py BUILD_FOLDER ARCHIVE WHEEL     with the toolchain's Python.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
TOOLCHAIN = Path(sys.prefix)
COMPILER = TOOLCHAIN / "bin/x86_64-conda-linux-gnu-gcc"
READELF = TOOLCHAIN / "bin/x86_64-conda-linux-gnu-readelf"
OLD_LIBRARIES = TOOLCHAIN / "x86_64-conda-linux-gnu/sysroot/lib64"
OLD_LOADER = OLD_LIBRARIES / "ld-2.28.so"

NEWEST_GLIBC = (2, 28)
GLIBC_LIBRARY = r"lib(c|m|dl|rt|pthread)\.so\.\d|ld-linux-x86-64\.so\.2"
# How a module of LLVM's bitcode begins. NVIDIA's libdevice is one, and nothing else that could be embedded is.
BITCODE = b"BC\xc0\xde\x35\x14\x00\x00"
LARGEST_WHEEL = 60 << 20

MATH_SPEC = "{steps: [{map: exp(sin(1.0 * i)), shape: 9, index: i, into: y}], outputs: [y]}"
COPY_SPEC = "{inputs: {counts: {}}, steps: [{reduce: counts, op: max, into: most}], outputs: [most]}"
PYTHON_PROGRAM = """
import ikra, numpy, os
squares = ikra.compile("{inputs: {x: {}}, steps: [{reduce: x * x, into: sum}], outputs: [sum]}")
print(int(squares(x=numpy.array([3.0, 4.0, 12.0]))), os.confstr("CS_GNU_LIBC_VERSION"))
"""


def run(*words: str | Path, **environment: str) -> str:
    # With a cache of its own, each command has to compile.
    with tempfile.TemporaryDirectory() as cache:
        env = os.environ | {"IKRA_CACHE_DIR": cache} | environment
        done = subprocess.run(words, env=env, text=True, capture_output=True)
    if done.returncode:
        sys.exit(f"{' '.join(map(str, words))} gives {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stdout


def run_on_old_glibc(*words: str | Path, **environment: str) -> str:
    return run(OLD_LOADER, "--inhibit-cache", "--library-path", OLD_LIBRARIES, *words, **environment)


def the_file(package: Path, name: str) -> Path:
    (path,) = (path for path in package.rglob(name) if path.is_file())
    return path


# --- What the files hold


def flaws_of_binary(binary: Path, package: Path) -> Iterator[str]:
    tables = run(READELF, "--dynamic", "--version-info", "--wide", binary)
    for version in re.findall(r"Name: (\S+) +Flags", tables):
        numbers = tuple(map(int, re.findall(r"\d+", version)))
        if not re.fullmatch(r"GLIBC_[\d.]+", version) or numbers > NEWEST_GLIBC:
            yield f"needs {version}"

    folders = [part for path in re.findall(r"Library r(?:un)?path: \[(.*)\]", tables) for part in path.split(":")]
    searched = [Path(folder.replace("$ORIGIN", str(binary.parent))).resolve() for folder in folders]
    for folder, place in zip(folders, searched, strict=True):
        if not folder.startswith("$ORIGIN") or not place.is_relative_to(package):
            yield f"looks for libraries outside the package, in '{folder}'"

    for library in re.findall(r"Shared library: \[(.*)\]", tables):
        if not re.fullmatch(GLIBC_LIBRARY, library) and not any((place / library).exists() for place in searched):
            yield f"needs {library}"


def flaws_of_file(file: Path, package: Path) -> Iterator[str]:
    contents = file.read_bytes()
    if contents.startswith(b"\x7fELF"):
        yield from flaws_of_binary(file, package)
    if BITCODE in contents:
        yield "holds bitcode, such as libdevice"
    for folder in (SOURCE, TOOLCHAIN.parent):
        if re.search(rb"(?<![\w./-])" + re.escape(bytes(folder) + b"/"), contents):
            yield f"names {folder}"


def archives_linked(build: Path) -> set[str]:
    """Those that the linker took code from, by its own account, under the names that stand for them in the notices."""
    maps = [path.read_text() for path in build.rglob("*.link-map")]
    names = {name for text in maps for name in re.findall(r"(?m)^/\S*/(lib[^/]*)\.a\(", text)}
    if not names:
        sys.exit(f"{build} has no maps from the linker")
    return {re.sub(r"^libLLVM.*", "libLLVMCore", name).removesuffix("_eh") + ".a" for name in names}


def flaws_of_package(package: Path, linked: set[str]) -> Iterator[str]:
    files = [path for path in package.rglob("*") if path.is_file() and not path.is_symlink()]
    for file in files:
        for flaw in flaws_of_file(file, package):
            yield f"{file.relative_to(package)} {flaw}"

    notices = the_file(package, "THIRD-PARTY-NOTICES").read_text()
    beside = {file.name for file in files if re.match(r"lib(?!ikra).*\.so", file.name)}
    for name in sorted(linked | beside):
        if f"\n{name}, from " not in notices:
            yield f"there is no notice for {name}"
    if not any(file.name == "LICENSE" for file in files):
        yield "there is no LICENSE"


# --- Whether they work


def expect(words: str, text: str) -> None:
    if words not in text:
        sys.exit(f"'{words}' is not in:\n{text}")


def try_the_tool(package: Path) -> None:
    tool = the_file(package, "bin/ikra-jit")
    mandelbrot = the_file(package, "mandelbrot.yaml")
    expect(f"ikra-jit run {mandelbrot} ", run(tool, "--help"))
    for file in ("counts.png", "counts.h5"):
        expect("from 1 to 64", run_on_old_glibc(tool, "run", mandelbrot, "--out", f"counts={file}"))

    Path("copy.yaml").write_text(COPY_SPEC)
    expect('"most": 64', run_on_old_glibc(tool, "run", "copy.yaml", "--in", "counts=counts.h5", "--json"))
    Path("math.yaml").write_text(MATH_SPEC)
    expect(".target sm_90", run_on_old_glibc(tool, "dump", "math.yaml", "--arch", "sm_90", IKRA_LIBDEVICE="none"))


def try_the_static_library(archive: Path) -> None:
    flags = run("pkg-config", "--cflags", "--libs", the_file(archive, "ikra-static.pc")).split()
    run(COMPILER, the_file(archive, "pipeline.c"), *flags, "-static-libgcc", "-o", "pipeline")
    expect("169", run_on_old_glibc("./pipeline"))
    # This machine's compiler, with another linker and another glibc.
    if shutil.which("cc"):
        run("cc", the_file(archive, "pipeline.c"), *flags, "-o", "pipeline")
        expect("169", run("./pipeline"))


def try_python(wheel: Path) -> None:
    expect("169 glibc 2.28", run_on_old_glibc(sys.executable, "-c", PYTHON_PROGRAM, PYTHONPATH=str(wheel)))


def check(build: Path, archive_file: Path, wheel_file: Path) -> None:
    archive = Path("archive").resolve()
    wheel = Path("wheel").resolve()
    shutil.unpack_archive(archive_file, archive)
    run(
        sys.executable, "-m", "pip", "install", "--no-deps", "--no-index", "--no-compile", "--target", wheel, wheel_file
    )
    # These are pip's, and name its Python and the wheel's folder.
    shutil.rmtree(wheel / "bin")
    the_file(wheel, "direct_url.json").unlink()

    linked = archives_linked(build)
    flaws = [
        f"the {package.name}: {flaw}" for package in (archive, wheel) for flaw in flaws_of_package(package, linked)
    ]
    if wheel_file.stat().st_size > LARGEST_WHEEL:
        flaws.append(f"the wheel is larger than {LARGEST_WHEEL >> 20} MiB")
    if flaws:
        sys.exit("\n".join(flaws))

    try_the_tool(archive)
    try_the_tool(wheel)
    try_the_static_library(archive)
    try_python(wheel)


def main() -> None:
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    paths = [Path(argument).resolve() for argument in sys.argv[1:]]
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        check(*paths)


if __name__ == "__main__":
    main()
