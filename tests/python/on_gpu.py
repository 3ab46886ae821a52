"""cukiln_runtime on a real GPU, with PyTorch and CuPy. usage: on_gpu.py CUKILN"""

import ctypes
import json
import os
import subprocess
import sys
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import cukiln_runtime
import cupy
import numpy
import torch

COUNT = 1 << 20
GRID = COUNT // 256
FOLDER = tempfile.TemporaryDirectory()
subprocess.run([sys.argv.pop(1), "build", Path(__file__).with_name("cukiln.json"), "-o", FOLDER.name], check=True)
FILE = Path(FOLDER.name, "kernels.cukiln")
DIGEST = json.loads(Path(FOLDER.name, "kernels.manifest.json").read_text())["digest"]


class Scale(ctypes.Structure):
    _fields_ = [("tag", ctypes.c_char), ("factor", ctypes.c_double), ("target", ctypes.c_void_p)]


class OnGpu(unittest.TestCase):
    def setUp(self):
        self.table = self.enterContext(cukiln_runtime.open(FILE, DIGEST))
        self.k = self.table.kernels
        self.x = torch.arange(COUNT, dtype=torch.float32, device="cuda")
        self.y = torch.ones_like(self.x)
        self.out = torch.zeros_like(self.x)
        torch.cuda.synchronize()

    def blend(self, x, y, out):
        self.k.blend[GRID, 256](COUNT, 2.0, x, y, out)

    def hold_up(self):
        """Work on PyTorch's current stream, which a launch in any other would overtake."""
        torch.cuda._sleep(200_000_000)

    def test_pytorch_in_a_side_stream(self):
        self.blend(self.x, self.y, self.out)  # a load waits for every stream
        self.y.fill_(4)
        torch.cuda.synchronize()
        with torch.cuda.stream(torch.cuda.Stream()):
            self.hold_up()
            self.y.fill_(5)
            self.blend(self.x, self.y, self.out)
            self.assertTrue(torch.equal(self.out, 2 * self.x + 5))

    def test_pytorch_in_a_graph_that_loads_the_area(self):
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            self.blend(self.x, self.y, self.out)
        self.assertEqual(self.out.sum().item(), 0)
        self.y.fill_(7)
        graph.replay()
        self.assertTrue(torch.equal(self.out, 2 * self.x + 7))

    def test_cupy_in_a_side_stream(self):
        x, y, out = (cupy.array(tensor) for tensor in (self.x, self.y, self.out))
        self.blend(x, y, out)
        y.fill(4)
        cupy.cuda.Device().synchronize()
        with cupy.cuda.Stream(non_blocking=True) as stream:
            with torch.cuda.stream(torch.cuda.ExternalStream(stream.ptr)):
                self.hold_up()
            y.fill(5)
            self.blend(x, y, out)
            self.assertTrue(cupy.array_equal(out, 2 * x + 5))

    def test_cupy_in_a_graph(self):
        x, y, out = (cupy.array(tensor) for tensor in (self.x, self.y, self.out))
        cupy.cuda.Device().synchronize()
        with cupy.cuda.Stream(non_blocking=True) as stream:
            stream.begin_capture()
            self.blend(x, y, out)
            graph = stream.end_capture()
            self.assertEqual(out.sum().item(), 0)
            y.fill(7)
            graph.launch()
            self.assertTrue(cupy.array_equal(out, 2 * x + 7))

    def test_a_launch_with_no_array_follows_pytorchs_stream(self):
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            self.k.by_struct[1, 4](Scale(b"x", 3, self.y.data_ptr()))
        self.assertEqual(self.y[0].item(), 1)
        graph.replay()
        self.assertEqual(self.y[:5].tolist(), [3, 3, 3, 3, 1])

    def test_two_frameworks_share_a_launch_only_in_one_stream(self):
        y = cupy.array(self.y)
        self.blend(self.x, y, self.out)
        self.assertTrue(torch.equal(self.out, 2 * self.x + 1))
        side = torch.cuda.Stream()
        with torch.cuda.stream(side):
            self.assertRaisesRegex(ValueError, "name the launch's stream", self.blend, self.x, y, self.out)
            self.k.blend[GRID, 256, side](COUNT, 3, self.x, y, self.out)
            self.assertTrue(torch.equal(self.out, 3 * self.x + 1))
        stream = cupy.cuda.Stream()
        self.k.blend[GRID, 256, stream](COUNT, 4, self.x, y, self.out)
        stream.synchronize()
        self.assertTrue(torch.equal(self.out, 4 * self.x + 1))

    def test_wrong_arrays_are_refused(self):
        x = cupy.array(self.x)
        for error, text, wrong in [(TypeError, "float64", self.x.double()), (TypeError, "bfloat16", self.x.bfloat16()),
                                   (TypeError, "int32", x.astype("i4")), (ValueError, "strided", self.x[::2]),
                                   (ValueError, "strided", x[::2]), (ValueError, "strided", self.x.view(1024, -1).T),
                                   (ValueError, "not on a CUDA device", self.x.cpu()), (ValueError, "not on a CUDA device", x.get())]:
            self.assertRaisesRegex(error, f"argument3.*{text}", self.blend, wrong, self.y, self.out)
        pairs = torch.zeros(4, dtype=torch.complex64, device="cuda")
        self.assertRaisesRegex(ValueError, "conjugate", self.k.load_[1, 1], pairs.conj(), None)
        self.assertRaisesRegex(ValueError, "aligned", self.k.load_[1, 1], self.x[1:], None)
        self.assertEqual(self.out.sum().item(), 0)

    def test_sound_arrays_are_taken(self):
        self.blend(torch.nn.Parameter(self.x), self.y.view(1, 1024, 1, -1), self.out)
        self.k.blend[1, 4](4, 1, self.x[5:], cupy.array(self.x)[2:], self.out)
        self.assertEqual(self.out[:5].tolist(), [7, 9, 11, 13, 9])
        self.k.blend[1, 1](0, 1, self.x[:0], cupy.empty(0, "f4"), self.out)
        self.k.load_[1, 1](torch.zeros(4, dtype=torch.complex64, device="cuda"), cupy.zeros(3, "f4,i2"))
        self.k.load_[1, 1](self.x, torch.zeros(3, dtype=torch.float8_e4m3fn, device="cuda"))

    def test_numbers_structs_variables_and_shared_memory(self):
        total = torch.zeros(1, dtype=torch.float64, device="cuda")
        self.k.numbers[1, 1](-128, 65535, numpy.int64(1 << 40), 0.5, True, total)
        self.assertEqual(total.item(), -128 + 65535 + (1 << 40) + 1.5)
        self.k.by_struct[1, 2](numpy.array((0, 2.5, self.y.data_ptr()), numpy.dtype("i1,f8,u8", align=True)))
        self.assertEqual(self.y[:3].tolist(), [2.5, 2.5, 1])
        out = torch.zeros(6, dtype=torch.int32, device="cuda")
        self.k.number_blocks[(3, 2), 1, None, 60000](15000, out)
        self.assertEqual(out.tolist(), list(range(6)))
        self.k.ns_gain.write(numpy.int32(5))
        self.k["ns::fill<int, 3>"][1, 6](out)
        self.assertEqual(out.tolist(), [15] * 6)
        self.assertEqual(cupy.asarray(self.k.ns_gain).view("i4").tolist(), [5])

    def test_threads(self):
        def work(number):
            with torch.cuda.stream(torch.cuda.Stream()):
                out = torch.empty_like(self.x)
                for _ in range(200):
                    self.k.blend[GRID, 256](COUNT, number, self.x, self.y, out)
                return torch.equal(out, number * self.x + 1)

        with ThreadPoolExecutor(8) as pool:
            self.assertTrue(all(pool.map(work, range(8))))

    def test_an_array_interface_on_a_thread_with_no_context(self):
        arrays = [SimpleNamespace(__cuda_array_interface__=tensor.__cuda_array_interface__) for tensor in (self.x, self.y, self.out)]
        with ThreadPoolExecutor(1) as pool:
            pool.submit(self.blend, *arrays).result()
        self.assertTrue(torch.equal(self.out, 2 * self.x + 1))

    def test_forced_jit(self):
        with cukiln_runtime.open(FILE, DIGEST, force_ptx_jit=True) as table:
            table.kernels.blend[GRID, 256](COUNT, 2, self.x, self.y, self.out)
            self.assertEqual(table.kernels.loaded().kind, "ptx")
            self.assertTrue(torch.equal(self.out, 2 * self.x + 1))

    def test_cupy_loads_an_image(self):
        sm, driver = int(cupy.cuda.Device().compute_capability), cupy.cuda.runtime.driverGetVersion()
        for force_ptx_jit in False, True:
            with cukiln_runtime.open(FILE, DIGEST, force_ptx_jit=force_ptx_jit) as table:
                module = cupy.cuda.Module()
                module.load(cukiln_runtime.image(table.kernels, sm, driver)[0])
            x, y, out = (cupy.array(tensor) for tensor in (self.x, self.y, self.out))
            module.get_function("blend")((GRID,), (256,), (numpy.int32(COUNT), numpy.float32(2), x, y, out))
            self.assertTrue(cupy.array_equal(out, 2 * x + 1))

    def test_a_forked_child_gets_an_exception(self):
        launch = self.k.load_[1, 1, 0]
        launch(None, None)
        if (child := os.fork()) == 0:
            try:
                launch(None, None)
            except cukiln_runtime.Error as error:
                os._exit(error.status != "CUKILN_ERROR_FORKED")
            finally:
                os._exit(2)
        self.assertEqual(os.waitpid(child, 0)[1], 0)


unittest.main(verbosity=2)
