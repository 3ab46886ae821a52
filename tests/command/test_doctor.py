"""doctor, against the fake driver."""

from samples import SAMPLE_FILE, on_terminal
from support import BUILD, FAKE, Case, main


class Doctor(Case):
    def test_doctor(self):
        report = self.json("doctor", SAMPLE_FILE, env={**FAKE, "FAKE_CUDA_SMS": "75,86", "CUKILN_LOG": "0"})
        self.assertEqual([(load["device"], load["kernels"]) for load in report["loads"]], [(0, 1)] * 2 + [(1, 3)] * 3 + [(1, 1)])
        self.assertEqual((report["driver"]["version"], report["layouts_compared"]), ("13.0", True))
        self.cukiln("doctor", SAMPLE_FILE, env={**FAKE, "FAKE_CUDA_WRONG_LAYOUT": "1"}, status=1, says="in the driver")
        self.cukiln("doctor", SAMPLE_FILE, env={**FAKE, "FAKE_CUDA_VERSION": "12080"}, status=1, says="needs a driver of CUDA 13.0")
        self.cukiln("doctor", env={**FAKE, "FAKE_CUDA_STUB": "1"}, status=1, says=["link stub", str(BUILD / "fake")])
        self.cukiln("doctor", env={**FAKE, "FAKE_CUDA_SMS": ""}, status=1, says="sees no GPU")
        self.write("broken/libcuda.so.1", "")
        self.cukiln("doctor", env={"LD_LIBRARY_PATH": str(self.dir / "broken")}, status=1, says=["no NVIDIA driver", "broken/libcuda.so.1"])

    def test_a_terminal_shows_what_is_being_compiled(self):
        shown = on_terminal("doctor", SAMPLE_FILE, env={**self.env, **FAKE, "FAKE_CUDA_SMS": "86"})
        self.assertIn(b"[1/2] compiling one.compute_80.ptx", shown)
        self.assertTrue(shown.endswith(b"\r\x1b[K"), shown)


main()
