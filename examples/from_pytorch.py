#!/usr/bin/env python3
"""Runs a pipeline on a PyTorch tensor through ctypes and DLPack, without a copy. Takes the path of libikra.so."""

import sys
from ctypes import CDLL, byref, c_char_p, c_void_p, py_object, pythonapi
from typing import Any

import torch

SPEC = b"""
inputs: {x: {type: f32, shape: [rows, cols]}}
steps:
  - {reduce: x * x, axis: 1, keepdims: true, into: squares}
  - {map: x / sqrt(squares), into: y}
outputs: [y]
"""
DEFAULT_STREAM = 1
UNUSED, USED = b"dltensor", b"used_dltensor"  # a capsule's name tells who has to delete its tensor

ikra = CDLL(sys.argv[1] if len(sys.argv) > 1 else "libikra.so.0")
ikra.ikra_error_report.restype = c_char_p
ikra.ikra_array_data.restype = pythonapi.PyCapsule_GetPointer.restype = c_void_p
pythonapi.PyCapsule_New.restype = py_object


def call(name: str, *arguments: Any) -> None:
    error = c_void_p()
    if getattr(ikra, f"ikra_{name}")(*arguments, byref(error)):
        report = ikra.ikra_error_report(error).decode()
        ikra.ikra_error_free(error)
        raise RuntimeError(report)


def make(name: str, *arguments: Any) -> c_void_p:
    handle = c_void_p()
    call(name, *arguments, byref(handle))
    return handle


def from_torch(context: c_void_p, tensor: Any) -> c_void_p:
    capsule = py_object(torch.utils.dlpack.to_dlpack(tensor))
    array = make("array_from_dlpack", context, c_void_p(pythonapi.PyCapsule_GetPointer(capsule, UNUSED)))
    pythonapi.PyCapsule_SetName(capsule, USED)
    return array


def to_torch(array: c_void_p) -> Any:
    return torch.utils.dlpack.from_dlpack(pythonapi.PyCapsule_New(make("array_to_dlpack", array), UNUSED, None))


def main() -> None:
    context, builder = make("context_new", None), make("builder_parse", b"normalize", SPEC)
    program = make("program_compile", context, builder, None)
    run = make("run_new", program)

    x = torch.randn(4096, 1000, device="cuda")
    given = from_torch(context, x)
    call("run_bind", run, b"x", given)
    call("run_start", run, c_void_p(torch.cuda.current_stream().cuda_stream or DEFAULT_STREAM))
    call("run_wait", run)
    result = make("run_result", run, b"y")
    y = to_torch(result)

    torch.testing.assert_close(y, torch.nn.functional.normalize(x))
    shared = (ikra.ikra_array_data(given), ikra.ikra_array_data(result)) == (x.data_ptr(), y.data_ptr())
    print("equal to PyTorch's result,", "without a copy" if shared else "but copied")
    for kind, handle in [("array", given), ("array", result), ("run", run), ("program", program)]:
        getattr(ikra, f"ikra_{kind}_free")(handle)
    ikra.ikra_builder_free(builder)
    ikra.ikra_context_free(context)


if __name__ == "__main__":
    main()
