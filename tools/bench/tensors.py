"""Runs specs on PyTorch's tensors, where they lie, through libikra.so."""

import ctypes
from typing import Any

import torch

from library import Library

NAMES = ["bool", "i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64", "f32", "f64"]
TYPES = {torch.uint8: "u8", torch.int32: "i32", torch.int64: "i64", torch.float32: "f32", torch.float64: "f64"}


class Run:
    """One list of steps, from an input `x` to an output `y`."""

    def __init__(self, ikra: Library, steps: str, x: Any) -> None:
        self.ikra = ikra
        sizes = {f"n{axis}": size for axis, size in enumerate(x.shape)}
        spec = f"params: {sizes}\ninputs: {{x: {{type: {TYPES[x.dtype]}, shape: {list(sizes)}}}}}\n"
        builder = ikra.make("builder_parse", b"spec", f"{spec}steps: [{steps}]\noutputs: [y]".encode())
        program = ikra.make("program_compile", ikra.context, builder, None)
        self.run = ikra.make("run_new", program)
        shape, data = (ctypes.c_int64 * x.dim())(*x.shape), ctypes.c_void_p(x.data_ptr())
        array = ikra.make("array_borrow", ikra.context, NAMES.index(TYPES[x.dtype]), x.dim(), shape, data, None, None)
        ikra.call("run_bind", self.run, b"x", array)
        ikra.library.ikra_array_free(array)
        ikra.library.ikra_program_free(program)
        ikra.library.ikra_builder_free(builder)

    def execute(self) -> None:
        self.ikra.call("run_execute", self.run)

    def result(self) -> Any:
        """Flattened, on the GPU."""
        library = self.ikra.library
        array = self.ikra.make("run_result", self.run, b"y")
        dtype = {name: dtype for dtype, name in TYPES.items()}[NAMES[library.ikra_array_type(array)]]
        y = torch.empty(library.ikra_array_count(array), dtype=dtype)
        self.ikra.call("array_read", array, ctypes.c_void_p(y.data_ptr()), ctypes.c_size_t(y.nbytes))
        library.ikra_array_free(array)
        return y.cuda()

    def free(self) -> None:
        self.ikra.library.ikra_run_free(self.run)
