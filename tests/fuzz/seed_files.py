"""Writes first inputs for the fuzzers of file readers, each into its own folder under FOLDER."""

import gzip
import io
import json
import sys
import tempfile
from pathlib import Path

import h5py
import netCDF4
import numpy as np
from PIL import Image

GRID = np.arange(12).reshape(3, 4)
POINTS = np.array(
    [(1.5, 2, b"P", b"abc"), (3, 4, b"nil", b"")], [("x", ">f4"), ("y", "i2"), ("class", "S3"), ("z", "S3")]
)
ARRAYS = [GRID.astype(code) for code in ("?", ">i2", "f2", "f8")] + [POINTS, np.zeros(2, "c8"), np.zeros(1, "2u1,f4")]


def saved(save, *arguments, **options):
    stream = io.BytesIO()
    save(stream, *arguments, **options)
    return stream.getvalue()


def tables():
    texts = [
        "x,y\n1.5,-2\n3,4e2\n",
        'Title;\n;\n"x";y\ns;m/s\n1,5;1.234,5\n#N/A;"2"\nTotal;3\n',
        "# a note\n# x y\n1 2\n# 3\n4\t5%\n",
        ",0,1\n0,yes,NA\n1,,true\n,,\n",
        '"x" "y"\r\n"1" 1 2\r\n',
        "class,x,y,value,y.x,y.y\nP,1,2,,,\nQ,true,,,1,2\nnil,,,,,\n",
        "sep=|\n0,10\n1 234\n",
    ]
    yield from (text.encode() for text in texts)
    yield from (texts[0].encode("utf-16"), gzip.compress(texts[1].encode()))


def numpy_files():
    for array in [*ARRAYS, np.asfortranarray(GRID)]:
        yield from (saved(np.save, array), saved(np.savez, x=array, y=array), saved(np.savez_compressed, array))


def pictures():
    colours = Image.fromarray(np.arange(48, dtype="u1").reshape(4, 4, 3) * 5)
    for picture in [*map(colours.convert, ("1", "L", "LA", "RGB", "RGBA")), Image.fromarray(GRID.astype("u2"))]:
        yield saved(picture.save, "PNG")
    yield saved(colours.quantize(3).save, "PNG", transparency=1)


def save_hdf5(stream, array, version, **storage):
    with h5py.File(stream, "w", libver=version) as file:
        file.create_dataset("y", data=array, **storage)
        file["x"] = h5py.SoftLink("/y")


def hdf5_files():
    for array in ARRAYS:
        for version in ("earliest", "latest"):
            yield from (saved(save_hdf5, array, version), saved(save_hdf5, array, version, compression="gzip"))
    with tempfile.NamedTemporaryFile() as scratch:
        with netCDF4.Dataset(scratch.name, "w") as file:
            file.createDimension("x", None)
            variable = file.createVariable("y", "i2", "x", fill_value=-1)
            variable[:3] = [1, -1, 3]
            variable.setncatts({"scale_factor": 0.5, "valid_range": [0, 9], "_Unsigned": "true"})
        yield Path(scratch.name).read_bytes()


def files_of_sizes():
    entry = {"kernel": "k", "device": "d", "code": "c", "elements": 1000, "block": [8, 8], "grid": 4, "usage_end": 50}
    yield json.dumps({"ikra_sizes": 1, "entries": [entry]}).encode()
    yield json.dumps([{"name": "k", "kernels": [[{"usage_start": 0, "grid_x": 2, "block_x": 64}]]}]).encode()


def write(name, files, choices=(b"\0\0\0", b"\5\0\0", b"\2\x12\x10", b"\x0b\3\x21")):
    """The first three bytes pick what the input declares."""
    folder = Path(sys.argv[1]) / name
    folder.mkdir(parents=True, exist_ok=True)
    for number, content in enumerate(choice + file for file in files for choice in choices):
        (folder / str(number)).write_bytes(content)


write("table", tables())
write("npy", numpy_files())
write("png", pictures())
write("raw", [bytes(range(48))])
write("hdf5", hdf5_files())
write("sizes", files_of_sizes(), choices=[b""])
