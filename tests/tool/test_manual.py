"""Runs the examples of README.md and docs/, each page's in order in a folder of its own, on the CPU.

What is done with a block of code depends on its language:

    yaml       A spec, which is run.
    c          Compiled, and run if it has a `main`. With no #include, it is the body of one, and need not free.
               `// => TEXT` gives a line that it prints. One that uses MPI runs as two ranks.
    python     A script, which is run unless it needs a GPU.
    pycon      Python at its prompt. Those of a page are one doctest.
    cpp        A program, which is compiled as C++20 and run; `// => TEXT` likewise.
    fortran    The same, with the module; `! => TEXT`.
    ruby       A block. `EXPRESSION # => JSON` gives a value, after the lines above it that give none.
    console    Commands after `$ `, each followed by what it prints, where `...` stands for anything.
               One that shows an error has to fail.
    sh         Commands, and so is a block that is only indented. SKIPS says which are not run.
    text json  As the next block after a spec or C, what that prints. Else text is not run, and JSON is launch sizes.

A spec or C whose first line is a comment such as `# heat.yaml` is saved under that name. If a later command names it,
running it is left to that command. In a table, a step in a cell is added to the page's last spec, and gives the JSON in
the next cell if that has some. A picture that a page both draws and shows has to be the same.

In a table whose first column is headed NumPy, that cell is run on the inputs of the page's last spec, and the steps in
the second have to give the same: the value of the expression, or if the last step has no result of its own, each input.
What is drawn from `rng` has only to be spread alike.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import textwrap
from dataclasses import dataclass

import numpy as np
import yaml
from PIL import Image

from harness import HAS_MPI, NO_DRIVER, OPEN_MPI, ROOT, TOOL, ToolTest

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BUILD = TOOL.parents[1]
HAS_LIBRARY = (BUILD / "lib/libikra.so").exists() and shutil.which("cc") and shutil.which("pkg-config")
USES_MPI = r"\bmpi(run|exec|cc)\b|mpi\.h|ikra_mpi_"
SKIPS = [
    (r"\bsudo\b|^tools/(install-packages|first-run|run-tests)|^pip ", "it installs packages"),
    (r"\bcmake\b|\bcpack\b|build-fuzz|portable/build", "it builds the project, or fuzzes it, for minutes"),
    (r"--device cuda|device=\"cuda|compute-sanitizer|\b(nvcc|ncu)\b|ikra-overheads", "it needs a GPU"),
    (r"tools/bench/\w+\.py", "it is a benchmark"),
    (r"\bsrun\b|--host(file)? ", "it needs a cluster"),
    *([] if HAS_MPI and shutil.which("mpicc") else [(USES_MPI, "MPI is not installed")]),
    *([] if HAS_LIBRARY else [(r"\b(cc|mpicc)\b|^\./|\bikra_[a-z_]+\(", "it needs libikra.so, cc and pkg-config")]),
]

FENCED = r"^```(?P<language>\w*)\n(?P<fenced>(?s:.*?))^```$"
INDENTED = r"(?<=\n\n)(?P<indented>(?: {4}.*\n)+)"
STEP_IN_TABLE = r"\| `(\{\w+: .*\})` \| (?:`([^`]*)` \|$)?"
NUMPY_TABLE = r"(?m)^\| NumPy.*\n.*\n((?:\|.*\n)+)"


@dataclass
class Example:
    language: str
    text: str
    line: int
    output: str | None = None  # what the page shows it to print


def examples_of(page):
    text, examples = page.read_text(), []
    for found in re.finditer(f"{FENCED}|{INDENTED}", text, re.M):
        language = "sh" if found["indented"] else found["language"]
        code = textwrap.dedent(found["indented"]) if found["indented"] else found["fenced"]
        line = text.count("\n", 0, found.start()) + 1
        if language in ("text", "json") and examples and examples[-1].language in ("yaml", "c"):
            examples[-1].output = code
        elif language == "console":
            for command, output in re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", code, re.M):
                examples.append(Example("sh", command, line, output))
        elif language == "sh" and "─>" not in code:  # which is a diagram
            examples += [Example("sh", command, line) for command in code.replace("\\\n", "").splitlines()]
        elif language not in ("text", "sh", "pycon"):
            examples.append(Example(language, code, line))
    return examples


def file_name(example):
    found = re.match(r"(?:#|//) ([\w-]+\.(?:yaml|c))\b", example.text)
    return found[1] if found and example.language != "sh" else None


def last_spec(examples):
    return yaml.safe_load([example for example in examples if example.language == "yaml"][-1].text)


@dataclass
class NumpyRow:
    code: str
    steps: list

    @property
    def changes_inputs(self):
        return "into" in self.steps[-1] or "steps" in self.steps[-1]

    def as_procedure(self, inputs):
        """In which its names and updates are its own."""
        if self.changes_inputs:
            return {"takes": inputs, "steps": self.steps, "gives": inputs}
        return {"takes": inputs, "steps": [*self.steps[:-1], self.steps[-1] | {"into": "value"}], "gives": ["value"]}

    def expected(self, inputs):
        names = {"np": np, "rng": np.random.default_rng(42)}
        for name, declared in inputs.items():
            names[name] = np.array(declared["data"], {"f64": np.float64, "i64": np.int64}[declared["type"]])
            names |= dict(zip(declared["shape"], names[name].shape, strict=True))
        if not self.changes_inputs:
            return {"value": np.asarray(eval(self.code, names))}
        exec(self.code, names)
        return {name: names[name] for name in inputs}


def numpy_rows_of(page):
    rows = [row.split(" | ") for table in re.findall(NUMPY_TABLE, page.read_text()) for row in table.splitlines()]
    cells = [[re.findall(r"`(.*?)`", cell) for cell in row[:2]] for row in rows]
    return [NumpyRow(code, [yaml.safe_load(step) for step in steps]) for (code,), steps in cells]


def sanitizer_flags():
    libraries = subprocess.check_output(["ldd", TOOL], text=True)
    known = {"libasan": "address", "libubsan": "undefined", "libtsan": "thread"}
    return " ".join(f"-fsanitize={name}" for library, name in known.items() if library in libraries)


class Examples(ToolTest):
    """Its tests, one for each page, are added below."""

    def setUp(self):
        """The folder looks like a built checkout, in which pkg-config finds the library."""
        super().setUp()
        for name in ("ir-specs", "examples", "tools"):
            (self.folder / name).symlink_to(ROOT / name)
        (self.folder / "build").symlink_to(BUILD)
        (self.folder / "ikra.pc").write_text(
            "Name: ikra\nDescription: The build under test\nVersion: 0\n"
            f"fortran_source={ROOT}/bindings/fortran/ikra.F90\n"
            f"Cflags: -I{ROOT}/include -I{ROOT}/bindings/cpp -Wall -Werror {sanitizer_flags()}\n"
            f"Libs: -L{BUILD}/lib -Wl,-rpath,{BUILD}/lib -likra\n"
        )

    def shell(self, command, shown=None, may_leak=False):
        env = os.environ | NO_DRIVER | (OPEN_MPI if re.search(USES_MPI, command) else {})
        env |= {"PATH": f"{TOOL.parent}:{env['PATH']}", "PKG_CONFIG_PATH": str(self.folder)}
        env |= {"IKRA_CACHE_DIR": str(self.folder / "cache")} | ({"ASAN_OPTIONS": "detect_leaks=0"} if may_leak else {})
        words = ["bash", "-o", "pipefail", "-c", command]
        done = subprocess.run(words, cwd=self.folder, env=env, text=True, capture_output=True, timeout=120)
        fails = "error:" in (shown or "")
        self.assertEqual(done.returncode != 0, fails, done.stdout + done.stderr)
        if shown is None:
            self.assertNotRegex(done.stderr, r"\.yaml:\d+:\d+: warning:")
        else:
            printed = done.stdout + re.sub(r"(?m)^ikra-jit: no GPU.*\n", "", done.stderr)
            self.assertRegex(printed, r"(?s)\A" + ".*".join(map(re.escape, shown.split("..."))) + r"\Z")

    def run_sh(self, example):
        self.shell(example.text, example.output)

    def run_yaml(self, example):
        self.shell(f"ikra-jit run {self.spec(example.text)} --json", example.output)

    def run_json(self, example):
        spec = self.spec("steps: [{map: i, shape: 9, index: i, into: c}]\noutputs: [c]")
        self.call("explain", spec, "--arch", "sm_90", "--sizes", self.spec(example.text, "sizes.json"))

    def run_c(self, example):
        code, uses_mpi = example.text, re.search(USES_MPI, example.text)
        is_body = "#include" not in code
        if is_body:
            header = "mpi" if uses_mpi else "ikra"
            code = f"#include <ikra/{header}.h>\n#include <stdio.h>\nint main(void) {{\n{code}}}\n"
        compiler = f"{'mpicc' if uses_mpi else 'cc'} -std=c11 {self.spec(code, 'example.c')}"
        if "main(" not in code:
            self.shell(f"{compiler} -fsyntax-only $(pkg-config --cflags ikra)")
            return
        self.shell(f"{compiler} $(pkg-config --cflags --libs ikra) -o example")
        shown = "".join(re.findall(r"// => (.*\n)", code)) or example.output
        self.shell("mpirun -n 2 ./example" if uses_mpi else "./example", shown, may_leak=is_body)

    def python(self, words):
        if not (BUILD / "python/ikra").exists():
            self.skipTest("the Python package is not built")
        preload = os.environ.get("IKRA_TEST_PRELOAD", "")
        self.shell(f"LD_PRELOAD={preload} PYTHONPATH={BUILD}/python {sys.executable} -W error {words}", may_leak=True)

    def run_python(self, example):
        self.python(self.spec(example.text, "example.py"))

    def run_prompts(self, page):
        prompts = re.findall(r"(?ms)^```pycon\n(.*?)^```$", page.read_text())
        if prompts:
            self.python("-m doctest " + self.spec("\n".join(prompts), "prompts.txt"))

    def run_program(self, example, name, compiler, flags, module=""):
        if not HAS_LIBRARY or not shutil.which(compiler):
            self.skipTest(f"it needs libikra.so, {compiler} and pkg-config")
        source = self.spec(example.text, name)
        self.shell(f"{compiler} {module} {source} $(pkg-config --cflags --libs ikra) {flags} -o example")
        self.shell("./example", "".join(re.findall(r"(?://|!) => (.*\n)", example.text)))

    def run_cpp(self, example):
        self.run_program(example, "example.cpp", "c++", "-std=c++20 -Wextra")

    def run_fortran(self, example):
        # In a SELECT RANK, gfortran multiplies the bounds that an array has before it is allocated, to no purpose.
        flags = "-fno-sanitize=signed-integer-overflow"
        self.run_program(example, "example.f90", "gfortran", flags, "$(pkg-config --variable=fortran_source ikra)")

    def run_ruby(self, example):
        steps, before = [], ""
        for line in example.text.splitlines(keepends=True):
            code, _, value = line.partition("# => ")
            if value:
                steps.append(({"map": before + code}, json.JSONDecoder().raw_decode(value)[0]))
            else:
                before += line
        self.assertTrue(steps, "a block has to show a value")
        self.expect_results({}, steps)

    def expect_results(self, spec, steps):
        """Runs all as one spec, which compiles faster. A value of None is not compared."""
        names = [f"result_{number}" for number in range(len(steps))]
        named = [step | {"into": name} for name, (step, _) in zip(names, steps, strict=True)]
        results = self.json("run", self.spec(json.dumps(spec | {"steps": named, "outputs": names})))
        self.assertNotRegex(self.err, r"warning: (?!-?\d+ / )")  # the rules for numbers divide literals on purpose
        for name, (step, value) in zip(names, steps, strict=True):
            if value is not None:
                self.assertEqual(json.dumps(results[name]), json.dumps(value), step)

    def run_tables(self, page, examples):
        rows = re.findall(STEP_IN_TABLE, re.sub(NUMPY_TABLE, "", page.read_text()).replace("\\|", "|"), re.M)
        steps = [(yaml.safe_load(step), json.loads(value or "null")) for step, value in rows]
        steps = [(step, value) for step, value in steps if next(iter(step)) not in ("result", "pad")]  # borders
        if steps:
            self.expect_results(last_spec(examples), steps)

    def run_numpy_tables(self, page, examples):
        rows = {f"row_{number}": row for number, row in enumerate(numpy_rows_of(page))}
        if not rows:
            return
        spec = last_spec(examples) | {"procedures": {}, "steps": [], "outputs": {}}
        inputs = list(spec["inputs"])
        for name, row in rows.items():
            spec["procedures"][name] = row.as_procedure(inputs)
            results = [f"{name}_{given}" for given in spec["procedures"][name]["gives"]]
            spec["steps"].append({"call": f"{name}({', '.join(inputs)})", "into": results})
            spec["outputs"] |= {result: {"file": "results.npz"} for result in results}
        self.call("run", self.spec(json.dumps(spec, indent=1)))
        self.assertNotIn("warning", self.err)
        with np.load(self.folder / "results.npz") as results:
            for name, row in rows.items():
                with self.subTest(numpy=row.code):
                    for given, expected in row.expected(spec["inputs"]).items():
                        self.expect_like_numpy(results[f"{name}_{given}"], expected, is_random="rng" in row.code)

    def expect_like_numpy(self, result, expected, is_random):
        self.assertEqual((result.shape, result.dtype), (expected.shape, expected.dtype))
        if is_random:
            moments = [[values.mean(), values.std(), np.diff(values).std()] for values in (result, expected)]
            np.testing.assert_allclose(*moments, atol=0.15 * expected.std())
        else:
            np.testing.assert_allclose(result, expected, rtol=1e-12, atol=1e-12)

    def run_page(self, page):
        examples = examples_of(page)
        for number, example in enumerate(examples):
            name = file_name(example)
            if name:
                self.spec(example.text, name)
            if name and example.output is None and any(name in e.text for e in examples[number + 1 :]):
                continue
            with self.subTest(line=example.line, start=example.text.splitlines()[0]):
                for pattern, reason in SKIPS if example.language in ("sh", "c", "python") else []:
                    if re.search(pattern, example.text):
                        self.skipTest(reason)
                getattr(self, f"run_{example.language}")(example)
        self.run_tables(page, examples)
        self.run_numpy_tables(page, examples)
        self.run_prompts(page)
        self.compare_pictures(page)

    def compare_pictures(self, page):
        for path in re.findall(r"!\[.*\]\((.*)\)", page.read_text()):
            drawn = self.folder / os.path.basename(path)
            if drawn.exists():
                ours, shown = (np.array(Image.open(file).convert("RGB"), int) for file in (drawn, page.parent / path))
                np.testing.assert_allclose(ours, shown, atol=4, err_msg=path)


for each in PAGES:
    setattr(Examples, f"test_{each.stem.lower().replace('-', '_')}", lambda self, page=each: self.run_page(page))


def prose_of(page):
    return re.sub(FENCED, "", page.read_text(), flags=re.M)


def anchors_of(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose_of(page))
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


class Pages(ToolTest):
    def test_links_lead_somewhere(self):
        for page in PAGES:
            for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", prose_of(page)):
                with self.subTest(page=page.name, path=path, anchor=anchor):
                    target = page.parent / path if path else page
                    self.assertTrue(target.exists())
                    self.assertTrue(not anchor or anchor in anchors_of(target))

    def test_the_readme_lists_every_page(self):
        for page in PAGES[1:]:
            self.assertIn(f"](docs/{page.name}) |", PAGES[0].read_text())

    def test_the_command_line_has_the_options_of_the_tool(self):
        page = (ROOT / "docs/command-line.md").read_text()
        helps = "".join(self.call(command, "--help") for command in set(re.findall(r"(?m)^ikra-jit (\w+)", page)))
        self.assertEqual(set(re.findall(r"--\w[\w-]+", page)), set(re.findall(r"--\w[\w-]+", helps)))

    def test_functions_that_are_named_exist(self):
        headers = "".join(header.read_text() for header in (ROOT / "include/ikra").iterdir())
        headers += "".join(part.read_text() for part in (ROOT / "bindings/fortran").iterdir())
        known = set(re.findall(r"ikra_\w+", headers)) | {"ikra_sizes"}  # a key of a file
        for page in PAGES:
            self.assertEqual(set(re.findall(r"`(ikra_[a-z_]*[a-z])`", prose_of(page))) - known, set(), page)
