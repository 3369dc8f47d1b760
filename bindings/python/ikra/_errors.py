"""The library's errors and warnings as Python's."""

import os
import sys
import warnings
from collections.abc import Iterable

_PACKAGE = os.path.dirname(__file__) + os.sep


class Error(Exception):
    """Any failure of the library's. Its text has the spec's line, with a caret under the place."""

    __module__ = "ikra"
    message = ""
    """The cause alone, in one line."""
    line: int | None = None
    """In the spec, from 1, if the error has a place."""
    column: int | None = None


class SpecError(Error, ValueError):
    """The spec or its data breaks a rule, or a file cannot be read."""

    __module__ = "ikra"


class Fault(Error, RuntimeError):
    """A step failed while running, as by a subscript out of range or an `assert`."""

    __module__ = "ikra"


class UsageError(Error, TypeError):
    """An argument is missing, unknown or of the wrong kind."""

    __module__ = "ikra"


class DeviceError(Error, RuntimeError):
    """The GPU or its driver is missing, or has failed."""

    __module__ = "ikra"


class OutOfMemory(Error, MemoryError):
    __module__ = "ikra"


class FileError(Error, OSError):
    """A file cannot be written."""

    __module__ = "ikra"


class SpecWarning(UserWarning):
    """Something in a spec is legal, but likely wrong."""

    __module__ = "ikra"


# By ikra_status. A cancellation is only ever seen as the exception that caused it.
_CLASSES: list[type[Error]] = [Error, SpecError, Fault, UsageError, DeviceError, OutOfMemory, FileError, Error]


def from_status(status: int, message: str, report: str, line: int, column: int) -> Error:
    error = _CLASSES[status](report.removeprefix("error: ").rstrip())
    error.message = message
    error.line = line or None
    error.column = column or None
    return error


def refusal(kind: type[Error], message: str) -> Error:
    error = kind(message)
    error.message = message
    return error


def warn(reports: Iterable[str], category: type[Warning]) -> None:
    """Each is put down to the first caller outside this package."""
    level = 1
    frame = sys._getframe()
    while frame.f_back and frame.f_code.co_filename.startswith(_PACKAGE):
        frame = frame.f_back
        level += 1
    for report in reports:
        warnings.warn(report.rstrip(), category, stacklevel=level)
