"""cukiln_runtime on two fake GPUs. usage: test_runtime.py FOLDER, where cukiln.json was built with --bindings python."""

import ctypes
import hashlib
import inspect
import os
import pydoc
import shutil
import struct
import subprocess
import sys
import tempfile
import threading
import time
import unittest
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import cukiln_runtime
import numpy
from arrays import FLOAT64, INT32, KINDS, ByCapsule, ByExchange, ByInterface, cuda, current_device, new_stream

FOLDER = Path(sys.argv.pop(1))
FILE = FOLDER / "kernels.cukiln"
sys.path.insert(0, str(FOLDER))
import kernels  # noqa: E402


def passed(layout):
    return struct.unpack_from(layout, bytes(cuda.fake_last_launch().parameters))


class Case(unittest.TestCase):
    def setUp(self):
        self.table = kernels.Table(FILE, kernels.DIGEST)
        self.addCleanup(self.table.close)
        self.k = self.table.kernels
        ByExchange.stream = 0

    def blend(self, x=None, y=None, out=None):
        self.k.blend[1, 1](4, 2.0, x, y, out)

    def python(self, code, **variables):
        done = subprocess.run([sys.executable, "-c", f"from kernels import table\n{code}"], cwd=FOLDER, env={**os.environ, **variables},
                              text=True, capture_output=True)
        return done.stdout + done.stderr


class Arguments(Case):
    def test_each_kind_of_array_passes_its_address(self):
        for kind in KINDS:
            x, y, out = kind(read_only=True), kind(offset=8), kind()
            self.blend(x, y, out)
            self.assertEqual(passed("ifQQQ"), (4, 2.0, x.address, y.address, out.address))
        self.blend(ctypes.c_void_p(64))
        self.assertEqual(passed("ifQQQ")[2:], (64, 0, 0))

    def test_each_kind_of_array_is_checked(self):
        for kind in KINDS:
            for error, text, wrong in [(TypeError, "float64, and must have float32", kind(FLOAT64)), (TypeError, "int32", kind(INT32)),
                                       (ValueError, "strided", kind(step=2)), (ValueError, "read-only", kind(read_only=True)),
                                       (ValueError, "aligned", kind(offset=2)), (ValueError, "not on a CUDA device", kind(on_host=True)),
                                       (ValueError, "on device 1, and the launch is on device 0", kind(device=1))]:
                self.assertRaisesRegex(error, rf"kernels.blend, parameter 'float\* out': .*{text}", self.blend, kind(), None, wrong)
        self.assertRaisesRegex(ValueError, "not on a CUDA device", self.blend, numpy.zeros(4, "f4"))

    def test_swapped_missing_and_named_arguments(self):
        launch, x = self.k.blend[1, 1], ByExchange()
        self.assertRaisesRegex(TypeError, "'int count': it takes an integer, and not float", launch, 2.0, 4, x, x, x)
        self.assertRaisesRegex(TypeError, "'float a': it takes a number", launch, 4, x, 2.0, x, x)
        self.assertRaisesRegex(TypeError, "takes an array on a GPU.* not int", launch, 4, 2.0, x.address, x, x)
        self.assertRaisesRegex(TypeError, "missing a required argument: 'out'", launch, 4, 2.0, x, x)
        self.assertRaisesRegex(TypeError, "needs a grid and a block", self.k.blend, 4, 2.0, x, x, x)
        launch(5, out=x, x=None, y=None, a=3)
        self.assertEqual(passed("ifQQQ"), (5, 3.0, 0, 0, x.address))

    def test_numbers_are_converted_within_their_ranges(self):
        launch = self.k.numbers[1, 1]
        least, most = [-128, 0, -(1 << 63), -0.1, False], [127, 65535, (1 << 63) - 1, 1e300, True]
        for given in least, most, [numpy.int64(-1), ctypes.c_int(7), True, numpy.float32(0.5), numpy.True_]:
            launch(*given, None)
            self.assertEqual(list(passed("bHqd?")), [getattr(value, "value", value) for value in given])
        for position in 0, 1, 2, 4:
            for wrong in least[position] - 1, most[position] + 1, 1 << 64:
                self.assertRaises(OverflowError, launch, *least[:position], wrong, *least[position + 1:], None)
        self.assertRaises(OverflowError, self.k.blend[1, 1], 4, 1e39, None, None, None)

    def test_an_enum_takes_either_sign(self):
        for given in -1, 65535:
            self.k.by_enum[1, 1](given)
            self.assertEqual(passed("h"), (-1,))
        for wrong in -32769, 65536:
            self.assertRaises(OverflowError, self.k.by_enum[1, 1], wrong)

    def test_a_struct_is_checked_for_its_size(self):
        launch, fields = self.k.by_struct[1, 1], "i1,f8,u8"
        launch(numpy.array([(1, 2.5, 64)], numpy.dtype(fields, align=True))[0])
        self.assertEqual(passed("bdQ"), (1, 2.5, 64))
        launch((ctypes.c_uint64 * 3)(1, 2, 3))
        self.assertEqual(passed("QQQ"), (1, 2, 3))
        self.assertRaisesRegex(ValueError, "17 bytes, and must have 24", launch, numpy.zeros(1, fields))
        self.assertRaisesRegex(TypeError, "ctypes or NumPy value of 24 bytes", launch, 3)

    def test_grids_and_blocks(self):
        self.k.number_blocks.configure((3, numpy.int32(2)), [4, 2, 2], shared_bytes=60000, priority=-1)(1, None)
        seen = cuda.fake_last_launch()
        self.assertEqual((*seen.grid, *seen.block, seen.priority), (3, 2, 1, 4, 2, 2, -1))
        for error, key in [(OverflowError, (2**32 + 1, 1)), (OverflowError, (1, -1)), (OverflowError, (1, 1, None, 2**32)), (TypeError, 1),
                           (TypeError, (2.0, 1)), (ValueError, ((1, 1, 1, 1), 1)), (TypeError, (1, 1, "stream")), (ValueError, (1, 1, 4096)),
                           (cukiln_runtime.Error, ((1, 0), 1)), (cukiln_runtime.Error, (1, 1, None, 1 << 20))]:
            self.assertRaises(error, lambda: self.k.number_blocks[key](1, None))

    def test_a_launch_keeps_no_reference(self):
        given = [kind() for kind in KINDS] + [numpy.float32(2)]
        before = list(map(sys.getrefcount, given))
        self.k.blend[1, 1](4, given[3], *given[:3])
        self.assertRaises(TypeError, self.k.blend[1, 1], 4, given[3], *given[1:])
        self.assertEqual(list(map(sys.getrefcount, given)), before)


class Placement(Case):
    def stream_of(self, *arrays):
        self.blend(*arrays)
        return cuda.fake_last_launch().stream

    def test_the_stream_is_the_arrays_unless_it_is_named(self):
        ByExchange.stream, other = new_stream(), new_stream()
        self.assertEqual(self.stream_of(ByInterface(), ByExchange()), ByExchange.stream)
        self.assertEqual(self.stream_of(ByInterface(stream=other)), other)
        mixed = ByExchange(), ByInterface(stream=other), None
        self.assertRaisesRegex(ValueError, "name the launch's stream", self.blend, *mixed)
        for named in other, SimpleNamespace(__cuda_stream__=lambda: (0, other)):
            self.k.blend[1, 1, named](4, 2.0, *mixed)
            self.assertEqual(cuda.fake_last_launch().stream, other)

    def test_a_dlpack_producer_is_told_the_launchs_stream(self):
        x, stream = ByCapsule(), new_stream()
        self.assertEqual((self.stream_of(x), x.told), (0, None))
        self.k.blend[1, 1, stream](4, 2.0, x, None, None)
        self.assertEqual(x.told, stream)

    def test_with_no_array_the_stream_is_that_of_the_framework_in_use(self):
        self.assertEqual(self.stream_of(), 0)
        torch, stream = mock.Mock(), new_stream()
        torch.cuda.current_stream.return_value.cuda_stream = stream
        with mock.patch.dict(sys.modules, torch=torch):
            self.assertEqual(self.stream_of(ctypes.c_void_p(64)), stream)

    def test_the_device_is_the_arrays_and_the_thread_keeps_its_own(self):
        self.blend(ByExchange(device=1))
        self.assertIsNone(self.k.loaded(0))
        self.assertEqual((self.k.loaded(1).tier, self.k.loaded(1).sm), ("90", 90))
        self.assertEqual(self.k.load(0).sm, 80)
        self.blend(ByExchange(device=1))
        self.assertEqual(current_device(), 0)

    def test_other_threads_run_while_an_area_loads(self):
        self.assertIsNone(self.k.loaded())
        cuda.fake_slow_loads(300_000)
        self.addCleanup(cuda.fake_slow_loads, 0)
        loader = threading.Thread(target=self.blend)
        loader.start()
        turns = 0
        while loader.is_alive():
            turns += 1
            time.sleep(0.001)
        self.assertGreater(turns, 10)

    def test_a_forked_child_gets_an_exception(self):
        code = "import os\nlaunch = table.kernels.load_[1, 1]\nlaunch(None, None)\nos.wait() if os.fork() else launch(None, None)"
        self.assertRegex(self.python(code), "cukiln_runtime.Error: .*fork")


class Tables(Case):
    def test_import_starts_no_driver_and_imports_little(self):
        code = "import sys\ntable.kernels.blend\nprint('libcuda' in open('/proc/self/maps').read(), {'typing', 'inspect', 'ctypes'} & {*sys.modules})"
        self.assertEqual(self.python(code), "False set()\n")

    def test_help_has_the_signature(self):
        self.assertEqual(list(inspect.signature(self.k.blend).parameters), ["count", "a", "x", "y", "out"])
        self.assertIn("blend(int count, float a, float const* x", pydoc.render_doc(self.k.blend))
        self.assertIn("[grid, block]", pydoc.render_doc(type(self.k)))

    def test_a_table_with_no_module_has_the_same_attributes(self):
        with cukiln_runtime.open(FILE, kernels.DIGEST) as table:
            self.assertLessEqual({"blend", "load_", "ns_gain"}, {*dir(table.kernels)} & {*dir(self.k)})
            table.kernels["ns::fill<int, 3>"][1, 1](out := ByExchange(INT32))
            self.assertEqual(passed("Q"), (out.address,))
            self.assertRaisesRegex(cukiln_runtime.Error, "blend", table.kernels.__getitem__, "blnd")
            self.assertRaisesRegex(AttributeError, "it has kernels", getattr, table, "absent")
        self.assertRaisesRegex(ValueError, "closed", table.kernels["ns::fill<int, 3>"][1, 1], None)

    def test_a_family_gives_its_instances(self):
        self.assertIs(self.k.fill("int", N=3), self.k.fill(T="int", N=3))
        self.assertRaisesRegex(TypeError, "must have float32", self.k.fill("float", 3)[1, 1], ByExchange(INT32))
        self.assertRaisesRegex(ValueError, "is not in", self.k.fill, "int", 4)

    def test_each_device_has_its_own_variable(self):
        self.k.ns_gain.write(ctypes.c_int(5), device=0)
        self.k.ns_gain.write(numpy.int32(6), device=1)
        self.assertEqual([self.k.ns_gain.read(device)[0] for device in (0, 1)], [5, 6])
        self.assertRaisesRegex(ValueError, "8 bytes, and must have 4", self.k.ns_gain.write, numpy.int64(5))
        self.k.load_[1, 1](None, self.k.ns_gain)
        self.assertEqual(passed("QQ")[1], self.k.ns_gain.address(0))
        self.k.load_[1, 1](self.k.ns_gain, ByExchange(device=1))
        self.assertEqual(passed("Q")[0], self.k.ns_gain.address(1))

    def test_an_image_is_what_would_load(self):
        data, identity = cukiln_runtime.image(self.k, 80, 13000)
        self.assertEqual((identity, identity.sha256), (self.k.load(0), hashlib.sha256(data).hexdigest()))
        self.assertIn(b".target sm_80", cukiln_runtime.image(self.k, 86, 13000)[0])
        self.assertRaisesRegex(cukiln_runtime.Error, "nothing for sm_75", cukiln_runtime.image, self.k, 75, 13000)

    def test_another_file_is_refused(self):
        self.assertRaisesRegex(cukiln_runtime.Error, "another build", cukiln_runtime.open, FILE, "0" * 64)
        with tempfile.TemporaryDirectory() as folder, cukiln_runtime.open(copy := shutil.copy(FILE, folder), kernels.DIGEST) as table:
            Path(copy).write_bytes(bytes(FILE.stat().st_size))
            with self.assertRaises(cukiln_runtime.Error) as caught:
                table.kernels.load()
        self.assertEqual(caught.exception.status, "CUKILN_ERROR_DAMAGED")

    def test_options_and_variables_are_those_of_c(self):
        with cukiln_runtime.open(FILE, kernels.DIGEST, force_ptx_jit=True, tier_limit=80) as table:
            self.assertRegex(repr(table.kernels.load(1)), "<compute_80.ptx sha256 [0-9a-f]{64}>")
            self.assertIn('area "kernels" loaded compute_80.ptx', table.report(1))
        self.assertIn("loaded kernels.compute_80.ptx", self.python("table.kernels.load()", CUKILN_FORCE_PTX_JIT="1", CUKILN_LOG="1"))


unittest.main()
