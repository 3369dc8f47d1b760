"""The library's file formats, of which pictures need no other package."""

import os
from typing import Any

from numpy.typing import NDArray

from . import _host, _native
from ._devices import DeviceOptions, open_device
from ._frameworks import Framework
from ._homes import HOST, Gpu, home_of


def load(path: str | os.PathLike[str]) -> NDArray[Any]:
    """Reads a .npy, .npz, HDF5 or NetCDF file, a table or a .png. "FILE:part" picks a member, a dataset or columns."""
    return _host.to_numpy(_native.load(os.fsencode(path)))


def save(
    path: str | os.PathLike[str],
    array: Any,
    *,
    colormap: str | None = None,
    range: tuple[float, float] | None = None,
) -> None:
    """Writes any array that a function takes, in the format of the file's extension.

    Args:
        colormap: For a .png: "gray", "heat" or "diverging".
        range: The values at the ends of its scale; the array's finite extremes by default.
    """
    gpu = home_of([array]).gpu
    home = HOST if gpu is None else Gpu(Framework(), gpu)  # on stream 0, which saving comes after
    options = DeviceOptions(None if gpu is None else "auto", arch=None, memory_limit=0, threads=0, cache=True)
    taken = home.take(open_device(options, gpu), "array", array)
    _native.save(taken, os.fsencode(path), colormap, (0, 0) if range is None else range)
