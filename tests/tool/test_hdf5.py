"""HDF5 and NetCDF-4, against h5py and netCDF4 both ways."""

import ctypes
import json
import os
import resource
import subprocess
import unittest
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import h5py
import netCDF4
import numpy as np

from harness import HAS_MPI, OPEN_MPI, TOOL, ToolTest, needs_hdf5
from test_limits import IS_SANITIZED

LIBRARY = TOOL.parent.parent / "lib/libikra.so"
CODES = ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8"]
TYPES = {"Car": {"speed": "f32", "wheels": "u8"}, "Boat": {"speed": "f64"}, "Z": {"r": "f64", "i": "f64"}}


class Case(ToolTest):
    def copy_spec(self, inputs):
        return self.spec(json.dumps({"types": TYPES, "inputs": inputs, "outputs": list(inputs)}))

    def copied(self, file, names, to="out.npz"):
        """Each input is named after its dataset."""
        spec = self.copy_spec({name: {"file": file} for name in names})
        self.call("run", spec, "--device", "cpu", *(word for name in names for word in ("--out", f"{name}={to}")))
        return self.folder / to

    def read(self, path, **declared):
        return self.json("run", self.copy_spec({"x": declared}), "--device", "cpu", "--in", f"x={path}")["x"]

    def refusal(self, path, **declared):
        self.call("run", self.copy_spec({"x": declared}), "--device", "cpu", "--in", f"x={path}", status=1)
        self.assertNotIn("HDF5-DIAG", self.err)  # the library prints nothing
        return self.err

    def create(self, name="a.h5", **options):
        return h5py.File(self.folder / name, "w", **options)

    def assert_same(self, got, expected):
        np.testing.assert_array_equal(got, expected)
        self.assertEqual((got.dtype, got.shape), (expected.dtype.newbyteorder("<"), expected.shape))


@needs_hdf5
class Hdf5(Case):
    def test_every_type_order_and_storage(self):
        base = np.arange(120).reshape(4, 5, 6)
        storages = [{}, {"chunks": (3, 2, 4)}, {"compression": "gzip", "shuffle": True, "fletcher32": True}]
        arrays = {"scalar": np.array(2.5), "empty": np.zeros((0, 3), "i2")}
        with self.create() as file:
            file.update(arrays)
            for dtype in (order + code for order in "<>" for code in CODES):
                for storage in storages:
                    name = f"a{len(arrays)}"
                    arrays[name] = file.create_dataset(name, data=base.astype(dtype), **storage)[...]
            arrays["sparse"] = file.create_dataset("sparse", (5, 4), "f4", chunks=(2, 2), fillvalue=7)[...]
            arrays["tall"] = file.create_dataset("tall", data=np.arange(5e6).reshape(-1, 5), chunks=(3000, 2))[...]
        with np.load(self.copied("a.h5", arrays)) as got, h5py.File(self.copied("a.h5", arrays, "out.hdf5")) as back:
            self.assertEqual(set(back), set(arrays))
            for name, array in arrays.items():
                self.assert_same(got[name], array)
                self.assert_same(back[name][...], array)

    def test_compounds_are_records(self):
        layout = [("note", h5py.string_dtype()), ("wheels", ">i2"), ("plate", "S9"), ("speed", ">f8")]
        nested = np.array([((1, True), (2.5, 3.5))], [("at", [("n", "u1"), ("ok", "?")]), ("v", "f4", (2,))])
        with self.create() as file:
            file["cars"] = np.array([("a", 4, b"X", 1.5), ("b", 3, b"Y", 2.5)], np.dtype(layout, align=True))
            file["nested"] = nested
            file["z"] = np.array([1 + 2j, 3 - 4j])
            file.create_dataset("rows", (2,), np.dtype(("i2", (3,))))[...] = [[1, 2, 3], [4, 5, 6]]
            file["colour"] = np.array([7, 300], h5py.enum_dtype({"red": 7, "blue": 300}, ">i2"))
        self.assertEqual(self.read("a.h5:cars", type="Car")[1], {"class": "Car", "speed": 2.5, "wheels": 3})
        self.assertIn("the HDF5 type 'string'", self.refusal("a.h5:cars"))
        self.assertEqual(self.read("a.h5:nested"), [[[1, True], [2.5, 3.5]]])
        self.assertEqual(self.read("a.h5:z", type=["f32", "f32"]), [[1, 2], [3, -4]])
        self.assertEqual(self.read("a.h5:rows"), [[1, 2, 3], [4, 5, 6]])
        self.assertEqual(self.read("a.h5:colour"), [7, 300])
        with h5py.File(self.copied("a.h5", ["z"], "out.h5")) as back:
            self.assert_same(back["z"][...], np.array([1 + 2j, 3 - 4j]))

    def test_a_union_is_written_with_its_class(self):
        data = [{"class": "Boat", "speed": 2}, None]
        self.call("run", self.copy_spec({"x": {"type": "Boat | nil", "data": data}}), "--out", "x=out.h5")
        with h5py.File(self.folder / "out.h5") as file:
            self.assertEqual(file["x"][...].tolist(), [(b"Boat", 2), (b"nil", 0)])
        self.assertEqual(self.read("out.h5"), data)

    def test_a_dataset_is_picked(self):
        with self.create() as file, self.create("one.h5", userblock_size=512) as one:
            file.update({"x": [1], "run/u": [2], "alias": h5py.SoftLink("/run/u"), "loop": h5py.SoftLink("/loop")})
            one["deep/only"] = np.arange(3.0)
        paths = {"a.h5": [1], "a.h5:run/u": [2], "a.h5:/run/u": [2], "a.h5:alias": [2], "one.h5": [0, 1, 2]}
        for path, expected in paths.items():
            self.assertEqual(self.read(path), expected)
        for name in ("v", "run", "run/u/v", "loop"):
            self.assertIn(f"no dataset '{name}'; pick one as FILE:dataset, of: run/u, x", self.refusal(f"a.h5:{name}"))
        mapped = self.json("run", "spec.yaml", "--in", "x=one.h5", "--memory-limit", "1G")
        self.assertEqual(mapped["x"], [0, 1, 2])

    def test_other_files_are_not_followed(self):
        np.arange(4).tofile(self.folder / "raw")
        with self.create("other.h5") as other:
            other["x"] = np.arange(4)
        layout = h5py.VirtualLayout((4,), "i8")
        layout[:] = h5py.VirtualSource("other.h5", "x", (4,))
        with self.create() as file:
            file.update({"link": h5py.ExternalLink("other.h5", "x"), "group": h5py.ExternalLink("other.h5", "/")})
            file["soft"] = h5py.SoftLink("/link")
            file.create_dataset("external", (4,), "i8", external=[("raw", 0, 32)])
            file.create_virtual_dataset("virtual", layout)
        for name in ("link", "group/x", "soft", "external", "virtual"):
            self.assertIn("not followed", self.refusal(f"a.h5:{name}"))

    def test_what_cannot_be_read_is_named(self):
        with self.create() as file:
            file.create_dataset("lzf", data=np.zeros(99), compression="lzf")
            file.create_dataset("vast", (10**6, 10**6), "f8", chunks=(10, 10))
            file.create_dataset("endless", (2**40, 2**20), "u1", chunks=(10, 10))
            file.update({"text": "words", "wide": np.ones(2, np.longdouble), "null": h5py.Empty("f4")})
            file["deep"] = np.zeros((1,) * 9)
            checked = file.create_dataset("checked", data=np.arange(500), fletcher32=True)
            at = checked.id.get_chunk_info(0).byte_offset
        causes = {"lzf": "filter 32000 (lzf)", "vast": "limit of 1 GiB", "endless": "2^56", "text": "'string'"}
        for name, words in (causes | {"wide": "long double", "null": "null", "deep": "limit of 8"}).items():
            self.assertIn(words, self.refusal(f"a.h5:{name}"))
        whole = (self.folder / "a.h5").read_bytes()
        heap = whole.index(b"HEAP")  # of the names in the root, whose address follows
        for content, words in (
            (whole[:-100], "cut short"),
            (whole[:at] + b"x" + whole[at + 1 :], "its dataset 'checked' is damaged"),
            (whole[: heap + 24] + b"\xff" * 8 + whole[heap + 32 :], "damaged"),
            (b"x,y\n" * 500, "not an HDF5 file"),
            (b"", "empty"),
        ):
            (self.folder / "b.h5").write_bytes(content)
            self.assertIn(words, self.refusal("b.h5:checked"))
        os.symlink("/dev/null", self.folder / "pipe.h5")
        self.assertIn("pipe", self.refusal("pipe.h5"))

    def test_an_output_may_not_replace_datasets_that_were_not_read(self):
        with self.create() as file:
            file.update({"x": [1], "y": [2]})
        process = self.start("run", self.copy_spec({"x": {"file": "a.h5"}}), "--out", "x=a.h5")
        self.assertIn("'y'", process.communicate()[1])
        with h5py.File(self.copied("a.h5", ["x", "y"], "a.h5")) as file:
            self.assertEqual(file["y"][0], 2)

    def test_an_output_appears_only_when_complete(self):
        (self.folder / "out.h5").write_text("old")
        words = ["run", self.copy_spec({"x": {}}), "--device", "cpu", "--no-cache", *self.given(x=np.zeros(10000))]
        for limit in (100, 80500):  # the second holds the elements, but not all
            cap = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (limit, limit))
            process = self.start(*words, "--out", "x=out.h5", preexec_fn=cap)
            self.assertEqual((len(process.communicate()[1].splitlines()), process.returncode), (1, 3))
        self.assertEqual([path.read_text() for path in self.folder.glob("*out.h5*")], ["old"])

    @unittest.skipUnless(LIBRARY.exists() and not IS_SANITIZED, "it needs a libikra.so that Python can load")
    def test_threads_of_a_host_that_uses_hdf5_itself(self):
        library = ctypes.CDLL(str(LIBRARY))

        def copy(number):
            array, path = ctypes.c_void_p(), bytes(self.folder / f"{number}.h5")
            self.assertEqual(library.ikra_array_load(bytes(self.folder / "a.h5:no"), ctypes.byref(array), None), 1)
            self.assertEqual(library.ikra_array_load(bytes(self.folder / "a.h5"), ctypes.byref(array), None), 0)
            self.assertEqual(library.ikra_array_save(array, path, None, None), 0)
            library.ikra_array_free(array)
            with h5py.File(path) as file:
                return file["arr_0"][...].sum()

        with self.create() as file:
            file.create_dataset("x", data=np.arange(1000), compression="gzip")
        with ThreadPoolExecutor(8) as pool:
            self.assertEqual(set(pool.map(copy, range(64))), {499500})

    @unittest.skipUnless(HAS_MPI, "MPI is not installed")
    def test_ranks_share_the_work(self):
        array = np.arange(6000.0).reshape(1000, 6)
        with self.create() as file:
            file["x"] = array
            file.create_dataset("y", data=array, compression="gzip")
        spec = self.spec("inputs: {x: {file: a.h5}, y: {file: a.h5}}\nsteps: [{map: x + y, into: z}]\noutputs: [z]")
        command = ["mpirun", "-n", "2", TOOL, "run", spec, "--distributed", "--device", "cpu", "--no-cache"]
        subprocess.run(
            [*command, "--out", "z=z.h5"], cwd=self.folder, env=os.environ | OPEN_MPI, check=True, capture_output=True
        )
        with h5py.File(self.folder / "z.h5") as file:
            self.assert_same(file["z"][...], 2 * array)


@needs_hdf5
class NetCdf(Case):
    def test_values_are_masked_and_unpacked_as_netcdf4_does(self):
        stored = np.array([-127, -9, -1, 0, 1, 50, 100, 127])
        conventions = [
            {},
            {"_FillValue": 50},
            {"missing_value": [-9, 100]},
            {"valid_range": [-1, 50]},
            {"valid_min": 0, "valid_max": 100},
            {"_Unsigned": "true", "_FillValue": -1},
            {"scale_factor": np.float32(0.1), "add_offset": np.float32(273.15), "_FillValue": -9},
            {"scale_factor": 0.1, "add_offset": 273.15, "missing_value": 0},
            {"scale_factor": 0.5},
            {"add_offset": 1.5, "valid_max": 50},
        ]
        with netCDF4.Dataset(self.folder / "a.nc", "w") as file:
            file.createDimension("n", len(stored) + 1)  # the last is never written
            for code in ("i1", "i2", "i4", "i8", "f8"):
                for attributes in map(dict, conventions):
                    name, fill = f"v{len(file.variables)}", attributes.pop("_FillValue", None)
                    variable = file.createVariable(name, code, "n", fill_value=fill, zlib=code == "i2")
                    variable[:-1] = stored
                    variable.setncatts(attributes)
            for code in ("u1", "u2", "u4", "u8", "f4"):
                file.createVariable(f"unwritten_{code}", code, "n")[0] = 1
        with netCDF4.Dataset(self.folder / "a.nc") as file, np.load(self.copied("a.nc", file.variables)) as got:
            for name, variable in file.variables.items():
                np.testing.assert_array_equal(got[name], variable[:].astype("f8").filled(np.nan), str(variable))

    def test_missing_values_are_nil_where_the_type_allows(self):
        with netCDF4.Dataset(self.folder / "a.nc", "w") as file:
            file.createDimension("n", 2)
            file.createVariable("count", "i8", "n", fill_value=-1)[:] = [2**60 + 1, -1]
        self.assertEqual(self.read("a.nc", type="i64 | nil"), [2**60 + 1, None])
        self.assertIn("element 1 is a fill value", self.refusal("a.nc", type="i64"))
        self.assertIn("no dataset 'n'", self.refusal("a.nc:n"))

    def test_dimensions_and_groups(self):
        with netCDF4.Dataset(self.folder / "a.nc", "w") as file:
            file.createDimension("time", None)
            file.createDimension("x", 2)
            file.createVariable("time", "f8", "time")[:3] = [0, 1, 2]
            file.createVariable("x", "f4", ("time", "x"))[0] = [5, 6]
            file.createGroup("run").createVariable("late", "f4", ("x", "time"))[:, 0] = [7, 8]
        self.assertEqual(self.read("a.nc"), [[5, 6], ["nan", "nan"], ["nan", "nan"]])
        self.assertEqual(self.read("a.nc:run/late"), [[7, "nan", "nan"], [8, "nan", "nan"]])

    def test_netcdf4_reads_what_we_write(self):
        self.call("run", self.copy_spec({"x": {"type": "f32", "data": [[1, 2], [3, 4]]}}), "--out", "x=out.h5")
        with netCDF4.Dataset(self.folder / "out.h5") as file:
            self.assertEqual(file["x"][:].tolist(), [[1, 2], [3, 4]])
        self.call("run", "spec.yaml", "--out", "x=out.nc", status=1)
        self.assertIn("only read", self.err)

    def test_the_classic_format_is_named(self):
        netCDF4.Dataset(self.folder / "a.nc", "w", format="NETCDF3_CLASSIC").close()
        self.assertIn("nccopy", self.refusal("a.nc"))
