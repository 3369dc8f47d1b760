"""PyTorch, CuPy and JAX, all in one process. The tests of each are skipped where it is not installed."""

import importlib
import importlib.util
import os
import unittest

import numpy as np

import ikra
from places import Case, compiled, needs_real_gpu, one_step

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
torch, cupy, jax = (
    importlib.util.find_spec(name) and importlib.import_module(name) for name in ("torch", "cupy", "jax")
)
needs_torch = unittest.skipUnless(torch, "PyTorch is not installed")
needs_cupy = unittest.skipUnless(cupy, "CuPy is not installed")
needs_jax = unittest.skipUnless(jax, "JAX is not installed")

CUBE = np.arange(60, dtype=np.float32).reshape(3, 4, 5)
SAME = "{inputs: {x: }, outputs: [x]}"
MIXED = (
    "{inputs: {x: }, steps: [{select: x, where: x > 56, into: few}, {reduce: i32(x), into: sum}], outputs: [few, sum]}"
)


class OnTheHost(Case):
    @needs_torch
    def test_tensors(self):
        function = one_step("map: x + 1")
        self.expect(function(x=torch.from_numpy(CUBE).permute(2, 0, 1)), CUBE.transpose(2, 0, 1) + 1)
        self.assertEqual(function(x=torch.tensor([1.5, 2], dtype=torch.bfloat16)).tolist(), [2.5, 3])
        self.expect(function(x=torch.tensor([1j, 2j]).conj()), [1 - 1j, 1 - 2j], "c8")
        learning = torch.ones(2, requires_grad=True)
        self.assertRaisesRegex(ikra.UsageError, "detach", function, x=learning)
        with torch.no_grad():
            self.expect(function(x=learning), [2, 2], "f4")

    @needs_jax
    def test_jax(self):
        function = compiled(SAME)
        self.expect(function(x=jax.device_put(CUBE, jax.devices("cpu")[0])), CUBE)
        self.expect(function(x=np.array([1.5, 2], jax.numpy.bfloat16)), [1.5, 2], "f4")
        self.assertRaisesRegex(ikra.UsageError, "trace", jax.jit(lambda x: function(x=x)), CUBE)


@needs_real_gpu
class OnTheGpu(Case):
    def expect_own(self, upload, download):
        x = upload(CUBE)
        for result, expected in [
            (one_step("map: x + 1")(x=x), CUBE + 1),
            (one_step("map: x + 1")(x=x[1:, ::2].swapaxes(0, 2)), CUBE[1:, ::2].swapaxes(0, 2) + 1),
            (one_step("map: x + 1")(x=x[:0]), CUBE[:0]),
            (one_step("map: x > 5")(x=x), CUBE > 5),
            *zip(compiled(MIXED)(x=x), (np.float32([57, 58, 59]), np.array(1770)), strict=True),
        ]:
            self.assertIsInstance(result, type(x))
            self.expect(download(result), expected)

    @needs_torch
    def test_torch(self):
        self.expect_own(lambda array: torch.from_numpy(array).cuda(), lambda tensor: tensor.cpu().numpy())
        self.assertEqual(compiled(SAME)(x=torch.tensor([1j, 2j]).cuda().conj()).tolist(), [-1j, -2j])
        self.assertEqual(compiled(SAME)(x=torch.ones(2).cuda().bfloat16()).dtype, torch.bfloat16)

    @needs_cupy
    def test_cupy(self):
        self.expect_own(cupy.asarray, cupy.asnumpy)
        self.expect(compiled(SAME)(x=cupy.asarray(CUBE)[::-1, :, ::-2]).get(), CUBE[::-1, :, ::-2])

    @needs_jax
    def test_jax(self):
        self.expect_own(jax.numpy.asarray, np.asarray)

    @needs_torch
    def test_nothing_is_copied(self):
        x = torch.ones(2**28, device="cuda")
        function = one_step("map: x + 1", memory_limit=2**20)
        self.assertEqual(function(x=x)[-1].item(), 2)
        self.assertEqual(one_step("reduce: x", memory_limit=2**24)(x=x).item(), 2**28)

    @needs_torch
    @needs_cupy
    @needs_jax
    def test_a_call_comes_after_the_work_on_each_librarys_stream(self):
        function = compiled("{inputs: {a: , b: , c: }, steps: [{map: a + b + c, into: y}], outputs: [y]}")
        spin = cupy.RawKernel(
            'extern "C" __global__ void spin() { for (long start = clock64(); clock64() - start < 2e8;); }', "spin"
        )
        slow = jax.jit(lambda x, n: jax.lax.fori_loop(0, 20000, lambda _, x: x + n, x))
        with torch.cuda.stream(torch.cuda.Stream()), cupy.cuda.Stream(non_blocking=True):
            t, c = torch.zeros(4, 3, device="cuda"), cupy.zeros((3, 4), "f4")
            for n, first in enumerate([0, 0, 1, 1, 2, 2]):
                torch.cuda._sleep(200_000_000)
                t.fill_(n)
                spin((1,), (1,), ())
                c.fill(10 * n)
                arrays = [t.T, c, slow(jax.numpy.zeros((3, 4)), n)]
                result = function(**dict(zip("abc", arrays[first:] + arrays[:first], strict=True)))
                self.assertIsInstance(result, type(arrays[first]))
                self.assertEqual(result.tolist(), [[20011 * n] * 4] * 3)
