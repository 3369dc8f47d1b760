"""NumPy arrays to the library's, and back. Structured ones go as .npy does, so they are laid out as in files."""

from __future__ import annotations

import io
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._errors import SpecError, UsageError, refusal
from ._types import BF16, DTYPE_NAMES

DTYPES = {number: np.dtype(name) for number, name in enumerate(DTYPE_NAMES) if number != BF16}
_TYPES = {dtype: number for number, dtype in DTYPES.items()}


def as_numpy(name: str, value: Any) -> NDArray[Any]:
    """An array that `borrow` takes, with the same values."""
    if type(value) is np.ndarray and value.dtype in _TYPES:
        return value
    try:
        array = np.asarray(value)
    except ValueError as error:
        raise refusal(SpecError, f"the data of '{name}' is no array: {error}") from None
    if has_masked_elements(value, array.ndim):
        raise refusal(SpecError, f"the data of '{name}' has masked elements; fill them first, as with .filled(np.nan)")
    if array.dtype.names:
        return _with_text_for_objects(array) if array.dtype.hasobject else array
    if array.dtype.name == "bfloat16":
        return array
    if array.dtype.kind not in "biufc":
        given = f"an array of {array.dtype}" if array.ndim else f"a {type(value).__name__}"
        raise refusal(UsageError, f"the input '{name}' takes numbers, or structured arrays of them, not {given}")
    if array.dtype.kind in "fc" and getattr(value, "dtype", None) is None:
        _check_integers_survived(name, value, array)
    native = array.dtype.newbyteorder("=")
    return array.astype(native, copy=False) if native in _TYPES else _narrow(name, array)


def has_masked_elements(value: Any, rank: int) -> bool:
    """NumPy drops the masks of arrays in a list too."""
    if isinstance(value, np.ma.MaskedArray):
        return _hides_any(np.ma.getmaskarray(value))
    return rank > 1 and isinstance(value, list | tuple) and any(has_masked_elements(row, rank - 1) for row in value)


def _hides_any(mask: NDArray[Any]) -> bool:
    return any(_hides_any(mask[field]) for field in mask.dtype.names) if mask.dtype.names else bool(mask.any())


def _with_text_for_objects(table: NDArray[Any]) -> NDArray[Any]:
    """pandas holds text as objects."""
    columns = {name: table[name] for name in table.dtype.names or ()}
    columns |= {name: column.astype(str) for name, column in columns.items() if column.dtype.hasobject}
    return table.astype([(name, column.dtype, column.shape[table.ndim :]) for name, column in columns.items()])


def _check_integers_survived(name: str, value: Any, floats: NDArray[Any]) -> None:
    """A list or a data frame may mix integers with floats, and NumPy then makes floats of them all."""
    is_large = np.abs(floats.real) >= _exact_integers(floats.dtype)[1]
    if not is_large.any():
        return
    given = np.asarray(value.astype(object) if hasattr(value, "astype") else value, dtype=object)
    for before, after in zip(given[is_large], floats[is_large].tolist(), strict=True):
        if isinstance(before, int | np.integer) and int(before) != after:
            raise refusal(SpecError, f"the data of '{name}' mixes types, and {floats.dtype} would round {before}")


def _narrow(name: str, array: NDArray[Any]) -> NDArray[Any]:
    """Long doubles, which we have no type for."""
    with np.errstate(all="ignore"):
        doubles = array.astype(np.complex128 if array.dtype.kind == "c" else np.float64)
    if not np.array_equal(doubles, array, equal_nan=True):
        raise refusal(SpecError, f"the data of '{name}' is {array.dtype}, and {doubles.dtype} would round it")
    return doubles


def as_type(array: NDArray[Any], wanted: int) -> NDArray[Any]:
    """The library converts any array, and words any refusal, but slowly. This does it where nothing can be wrong."""
    dtype = DTYPES.get(wanted)
    if dtype is None or dtype == array.dtype or array.dtype not in _TYPES:
        return array
    if array.dtype.kind == "c" and dtype.kind != "c":
        return array
    if array.dtype.kind in "fc" and dtype.kind in "fc":
        try:
            with np.errstate(all="ignore", over="raise"):
                return array.astype(dtype, order="C")
        except FloatingPointError:
            return array
    if array.dtype.kind in "biu" and array.size:
        least, most = _exact_integers(dtype)
        if least <= int(array.min()) and int(array.max()) <= most:
            return array.astype(dtype, order="C")
    return array


def _exact_integers(dtype: np.dtype[Any]) -> tuple[int, int]:
    if dtype.kind in "fc":
        most = 2 ** (np.finfo(dtype).nmant + 1)
        return -most, most
    return (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)


def _address(array: NDArray[Any]) -> int:
    address: int = array.__array_interface__["data"][0]
    return address


def borrow(array: NDArray[Any]) -> _native.Array:
    if not array.dtype.names:
        return _native.borrow(array, _TYPES.get(array.dtype, BF16), array.shape, array.strides, _address(array))
    file = io.BytesIO()
    np.save(file, _in_order(array), allow_pickle=False)
    return _native.from_npy(file.getvalue())


def _in_order(array: NDArray[Any]) -> NDArray[Any]:
    """A file cannot hold fields that overlap or are out of order, as those of `table[["y", "x"]]` are."""
    from numpy.lib import recfunctions

    packed: NDArray[Any] = recfunctions.repack_fields(array, recurse=True)
    return packed


def to_numpy(array: _native.Array) -> NDArray[Any]:
    """A copy. NumPy has no bf16, so that becomes float32."""
    scalar, shape = _native.outline(array)
    if scalar not in DTYPES:
        file = io.BytesIO(_native.to_npy(array))
        return np.lib.format.read_array(file, max_header_size=len(file.getbuffer()))
    copy: NDArray[Any] = np.empty(shape, DTYPES[scalar])
    _native.read_into(array, _address(copy), copy.nbytes)
    return copy
