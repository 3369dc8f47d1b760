"""Array pipelines, fused and compiled at run time for an NVIDIA GPU or the CPU.

>>> import ikra
>>> norm = ikra.compile("{inputs: {x: }, steps: [{reduce: x * x, into: s}, {map: sqrt(s), into: n}], outputs: [n]}")
>>> print(norm(x=[3.0, 4.0]))
5.0
"""

from ._devices import release_memory
from ._errors import DeviceError, Error, Fault, FileError, OutOfMemory, SpecError, SpecWarning, UsageError
from ._files import load, save
from ._frameworks import DeviceArray, Union
from ._function import Function, compile
from ._native import VERSION
from ._reports import Report

__version__ = VERSION
__all__ = [
    "DeviceArray",
    "DeviceError",
    "Error",
    "Fault",
    "FileError",
    "Function",
    "OutOfMemory",
    "Report",
    "SpecError",
    "SpecWarning",
    "Union",
    "UsageError",
    "compile",
    "load",
    "release_memory",
    "save",
]
