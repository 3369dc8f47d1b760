"""A spec as a function. Each signature that it is called with is compiled once, as a variant."""

from __future__ import annotations

import inspect
import keyword
from collections.abc import Hashable
from typing import Any, Literal, NamedTuple, NoReturn

import numpy as np

from . import _host, _native
from ._devices import Device, DeviceOptions, open_device
from ._errors import SpecError, UsageError, refusal
from ._homes import home_of
from ._reports import Report
from ._specs import Declaration, ProgramOptions, Source, Spec
from ._types import TUPLE
from ._variants import Variant
from ._watch import Progress

_MATH = ("standard", "strict", "fast")  # by ikra_math
_DESCRIBE_PLAN, _DESCRIBE_PTX = 1, 7
_USUAL_ARCH = "sm_90"
_PLAIN_NUMBERS = (int, float, bool, complex)
_NUMPYS = (np.generic, np.ndarray)


class Options(NamedTuple):
    device: DeviceOptions
    program: ProgramOptions
    resume: bool
    progress: Progress


def compile(
    spec: Source,
    *,
    device: str = "auto",
    math: Literal["standard", "strict", "fast"] = "standard",
    fuse: bool = True,
    trap_nan: bool = False,
    resume: bool = False,
    progress: Progress = None,
    line_info: bool = False,
    arch: str | None = None,
    memory_limit: float | None = None,
    threads: int | None = None,
    cache: bool = True,
) -> Function:
    """Makes a function of a spec: its YAML text, the path of its file, or a dict of the same keys.

    Args:
        device: "cpu", "cuda" or "cuda:N". "auto" is the GPU that a call's arrays lie on, else one that is free, else
            the CPU.
        math: "strict" never fuses a multiply and an add. "fast" lets division and functions be approximate.
        fuse: False makes every step a kernel of its own.
        trap_nan: The first step that turns numbers into a NaN raises a Fault.
        resume: Calls go on from the spec's checkpoints.
        progress: Whether a long call shows its passes; by default it does on a terminal and in a notebook. A function
            is given the passes done and the most there may be, on another thread, and cancels the call by raising.
        line_info: NVIDIA's profilers show the spec's lines.
        arch: The chip to generate code for, such as "sm_80".
        memory_limit: The most device memory to hold, in bytes. A call that needs more is streamed.
        threads: On the CPU; one for each processor by default.
        cache: False neither reads nor writes compiled code on disk.
    """
    if math not in _MATH:
        raise refusal(UsageError, f"math is 'standard', 'strict' or 'fast', not {math!r}")
    if memory_limit is not None and not 1 <= memory_limit < 2**63:
        raise refusal(UsageError, f"memory_limit is a number of bytes, not {memory_limit}")
    device_options = DeviceOptions(str(device), arch, int(memory_limit or 0), threads or 0, cache)
    program_options = ProgramOptions(_MATH.index(math), fuse, trap_nan, line_info)
    return Function(Spec.of(spec), Options(device_options, program_options, resume, progress))


def _number(name: str, value: Any) -> complex:
    """Also from a scalar of NumPy's, or any library's array of rank 0."""
    if isinstance(value, np.ndarray) and _host.has_masked_elements(value, 0):
        raise refusal(SpecError, f"the value of '{name}' is masked")
    is_time = isinstance(value, _NUMPYS) and value.dtype.kind in "mM"  # whose item is a count of unknown units
    number = value.item() if getattr(value, "ndim", None) == 0 and not is_time else value
    if isinstance(number, _PLAIN_NUMBERS):
        return number
    raise refusal(UsageError, f"'{name}' is no input of the spec, so it takes a number, not a {type(value).__name__}")


def _fields_of(array: _native.Array) -> Hashable:
    return tuple((name, _native.outline(field)[0], _fields_of(field)) for name, field in _native.fields_of(array))


def _classes_in(value: Any) -> Hashable:
    """The members of a union with no declared type are those that its data names."""
    if not isinstance(value, np.ndarray) or not value.dtype.names:
        return None
    return tuple(
        tuple(np.unique(value[name]).tolist()) if name == "class" else _classes_in(value[name])
        for name in value.dtype.names
    )


def _open_parts(declared: Declaration, given: Any, array: _native.Array) -> Hashable:
    """What an input takes from the call. Of a shape, only the rank and the sizes that are 1 are compiled in."""
    kind, shape = _native.outline(array)
    type = kind if kind > TUPLE else (kind, _fields_of(array), _classes_in(given))
    axes = tuple(size == 1 for size in shape) if 1 in shape else len(shape)
    return declared.has_type or type, declared.has_shape or axes


class Function:
    """What `compile` gives. It takes the spec's inputs and params as keywords, and threads may share it.

    One output comes back bare, and several as a named tuple.
    """

    __module__ = "ikra"

    def __init__(self, spec: Spec, options: Options) -> None:
        self._spec = spec
        self._options = options
        declarations = [*spec.inputs.values(), *spec.params.values()]
        self._required = frozenset(declared.name for declared in declarations if not declared.has_default)
        self._constants = [name for name, param in spec.params.items() if param.is_const]
        undeclared = [input for input in spec.inputs.values() if not (input.has_type and input.has_shape)]
        self._open = [input for input in spec.inputs.values() if input.has_default or input in undeclared]
        self._has_one_signature = not self._open and not self._constants
        self._variants: dict[Hashable, Variant] = {}
        self.__name__ = spec.name
        self.__signature__ = _signature_of(declarations)
        if not undeclared and not self._required.intersection(self._constants):
            spec.compile(open_device(options.device._replace(device=None)), options.program, {}, {})  # to check it

    def __call__(self, /, *unnamed: NoReturn, **arguments: Any) -> Any:
        if unnamed or not arguments.keys() >= self._required:
            raise self._refuse_unnamed() if unnamed else self._refuse_missing(arguments)
        given, params = self._sort(arguments)
        home = home_of(given.values())
        device = open_device(self._options.device, home.gpu)
        arrays = home.take_all(device, given)
        if self._has_one_signature:
            variant = self._variants.get(device) or self._add_variant(device, device, arrays, {})
        else:
            variant = self._variant_for(device, given, arrays, params)
        return variant.call(home, given, arrays, params)

    def explain(self, /, **arguments: Any) -> Report:
        """What a call with these arguments would do, as `ikra-jit explain` tells it. Any may be left out."""
        return self._describe(_DESCRIBE_PLAN, arguments)

    def ptx(self, /, **arguments: Any) -> Report:
        """The code of that call's kernels: for `arch`, else the GPU, else sm_90."""
        return self._describe(_DESCRIBE_PTX, arguments)

    @property
    def device(self) -> str:
        """Where a call on host arrays runs, such as "NVIDIA H100 80GB HBM3" or "cpu"."""
        return open_device(self._options.device).name

    def __repr__(self) -> str:
        return f"<ikra.Function {self.__name__}{self.__signature__}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return Function, (self._spec, self._options)

    def _sort(self, arguments: dict[str, Any]) -> tuple[dict[str, Any], dict[str, complex]]:
        """The library refuses any name that is neither an input, a param nor a size."""
        given, params = {}, {}
        for name, value in arguments.items():
            if name in self._spec.inputs:
                given[name] = value
            else:
                params[name] = value if type(value) in _PLAIN_NUMBERS else _number(name, value)
        return given, params

    def _variant_for(
        self, device: Device, given: dict[str, Any], arrays: dict[str, _native.Array], params: dict[str, complex]
    ) -> Variant:
        """It takes the const params out of `params`."""
        signature: list[Hashable] = [device]
        constants = {}
        for name in self._constants:
            if name in params:
                constants[name] = params.pop(name)
                signature.append((name, repr(constants[name])))  # which tells 0.0 from -0.0
        for input in self._open:
            signature.append(input.name in given and _open_parts(input, given[input.name], arrays[input.name]))
        key = tuple(signature)
        return self._variants.get(key) or self._add_variant(key, device, arrays, constants)

    def _add_variant(
        self, signature: Hashable, device: Device, arrays: dict[str, _native.Array], constants: dict[str, complex]
    ) -> Variant:
        with self._spec.lock:
            if signature not in self._variants:
                program = self._spec.compile(device, self._options.program, arrays, constants)
                self._variants[signature] = Variant(device, program, self._options.resume, self._options.progress)
            return self._variants[signature]

    def _describe(self, what: int, arguments: dict[str, Any]) -> Report:
        given, params = self._sort(arguments)
        home = home_of(given.values())
        options = self._options.device
        device = open_device(options._replace(arch=None), home.gpu)
        arrays = home.take_all(device, given)
        if options.arch or (what == _DESCRIBE_PTX and device.gpu is None):
            device = open_device(options._replace(device=None, arch=options.arch or _USUAL_ARCH))
        program = self._spec.compile(device, self._options.program, arrays, params)
        return Report(_native.program_describe(program, what))

    def _refuse_unnamed(self) -> Exception:
        keywords = ", ".join(f"{name}=..." for name in self._spec.inputs | self._spec.params)
        return refusal(UsageError, f"arguments go by their names, as in {self.__name__}({keywords})")

    def _refuse_missing(self, arguments: dict[str, Any]) -> Exception:
        declared = self._spec.inputs | self._spec.params
        missing = ", ".join(f"'{name}'" for name in declared if name in self._required and name not in arguments)
        strays = ", ".join(f"'{name}'" for name in arguments if name not in declared)
        hint = f", and was given {strays}" if strays else ""
        return refusal(UsageError, f"{self.__name__}() needs {missing}{hint}")


def _signature_of(declarations: list[Declaration]) -> inspect.Signature:
    """For `help`, and for completion. A default shows as an ellipsis."""
    parameters = {
        declared.name: inspect.Parameter(
            declared.name,
            inspect.Parameter.KEYWORD_ONLY,
            default=... if declared.has_default else inspect.Parameter.empty,
        )
        for declared in declarations
        if declared.name.isidentifier() and not keyword.iskeyword(declared.name)
    }
    return inspect.Signature(list(parameters.values()))
