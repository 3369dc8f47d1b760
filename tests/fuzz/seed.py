"""Writes first inputs for the fuzzers of specs and blocks into FOLDER/spec and FOLDER/block. Needs PyYAML."""

import sys
from pathlib import Path

import yaml

ROOT = Path(__file__).resolve().parents[2]


def specs():
    for path in sorted(ROOT.glob("ir-specs/*.yaml")):
        yield path.read_text()
    for path in sorted(ROOT.glob("tests/cases/*.yaml")):
        yield from (case["spec"] for case in yaml.load(path.read_text(), yaml.BaseLoader) if "spec" in case)


def blocks(node):
    if isinstance(node, list):
        for item in node:
            yield from blocks(item)
    elif isinstance(node, dict):
        for key, value in node.items():
            is_block = key in ("map", "stencil", "reduce", "where", "block") and isinstance(value, str)
            yield from [value] if is_block else blocks(value)


def write(folder, texts):
    folder.mkdir(parents=True, exist_ok=True)
    for number, text in enumerate(texts):
        (folder / str(number)).write_text(text)


def all_blocks():
    for spec in specs():
        try:
            yield from blocks(yaml.load(spec, yaml.BaseLoader))
        except yaml.YAMLError:
            continue  # some cases are about broken YAML


write(Path(sys.argv[1]) / "spec", specs())
write(Path(sys.argv[1]) / "block", (target + block for block in all_blocks() for target in "4<"))
