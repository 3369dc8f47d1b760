"""Makes a static library safe for the linkers that clusters have, in place.

A relocation of the type GOTPCRELX lets the linker rewrite its instruction. Recent assemblers give one to a `push`,
which older versions of GNU ld, such as 2.40, rewrite into a `call`. A GOTPCREL means the same, without that permission.

Usage: plain_pushes.py ARCHIVE     which holds one object, of fewer than 65,280 sections.
"""

import struct
import sys
from pathlib import Path
from typing import NamedTuple

GOTPCREL = 9
GOTPCRELX = 41
PUSH = b"\xff\x35"

RELOCATIONS = 4  # a kind of section
RELOCATION_BYTES = 24


class Section(NamedTuple):
    kind: int
    start: int
    length: int
    target: int  # the section that its relocations apply to


def sections_of(elf: memoryview) -> list[Section]:
    table, stride, count = struct.unpack_from("<40xQ10xHH", elf)
    return [Section(*struct.unpack_from("<4xI16xQQ4xI", elf, table + number * stride)) for number in range(count)]


def make_pushes_plain(elf: memoryview) -> None:
    sections = sections_of(elf)
    for table in (section for section in sections if section.kind == RELOCATIONS):
        for entry in range(table.start, table.start + table.length, RELOCATION_BYTES):
            offset, kind = struct.unpack_from("<QI", elf, entry)
            operand = sections[table.target].start + offset
            if kind == GOTPCRELX and elf[operand - len(PUSH) : operand] == PUSH:
                struct.pack_into("<QI", elf, entry, offset, GOTPCREL)


def main() -> None:
    archive = Path(sys.argv[1])
    contents = bytearray(archive.read_bytes())
    make_pushes_plain(memoryview(contents)[contents.index(b"\x7fELF") :])
    archive.write_bytes(contents)


if __name__ == "__main__":
    main()
