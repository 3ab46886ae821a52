"""A .fatbin file as a source: its area holds nvcc's own bytes, and each entry's header."""

import json
import struct

from support import CFLAGS, FAKE, LOADER, SOURCE, Case, keys, main, needs_toolkit

SEEDS = SOURCE / "tests/fuzz/seeds"

DIFFERS_BY_TARGET = """__device__ int counter;
struct Wide { char bytes[
#if __CUDA_ARCH__ >= 900
16
#else
8
#endif
]; };
extern "C" __global__ void always(int *p) { *p = counter; }
extern "C" __global__ void varies(Wide w, char *p) { *p = w.bytes[0]; }
#if __CUDA_ARCH__ >= 900
extern "C" __global__ void late() {}
#endif
"""

LOOK_UP = """#include "kernels.h"
int main(void) {
    cukiln_runtime *r; struct CUfunc_st *f;
    int s = cukiln_open(&kernels_table, NULL, &r) || cukiln_function(r, KERNELS_K_ALWAYS, &f);
    cukiln_close(r); return s; }"""


def entries(fatbin):
    """Each entry, with its header."""
    found, at = [], 16
    while at < len(fatbin):
        size = sum(struct.unpack_from("<IQ", fatbin, at + 4))
        found.append(fatbin[at : at + size])
        at += size
    return found


def fatbin_of(*parts):
    body = b"".join(parts)
    return bytes.fromhex("50ed55ba01001000") + struct.pack("<Q", len(body)) + body


@needs_toolkit
class FromNvcc(Case):
    def test_the_area_holds_what_nvcc_made(self):
        self.write("k.cu", DIFFERS_BY_TARGET)
        targets = ["-gencode=arch=compute_80,code=[sm_86,compute_80]", "-gencode=arch=compute_90a,code=sm_90a"]
        self.sh("nvcc", "-fatbin", "k.cu", *targets, "-maxrregcount=40", "--compress-mode=size", "--keep")
        area = self.build("k.fatbin")["areas"][0]
        self.assertEqual(keys(area), ["80", "86:86", "90a:90"])
        self.assertEqual(area["artifacts"][0]["jit_options"].split(), ["-maxrregcount=40"])
        tiers = [(kernel["name"], kernel["tiers"]) for kernel in area["kernels"]]
        both = [("always", ["80", "86", "90a"]), ("late", ["90a"]), ("varies", ["80", "86"]), ("varies", ["90a"])]
        self.assertEqual(tiers, both)

        self.write("main.c", LOOK_UP)
        self.sh("cc", *CFLAGS, "main.c", "out/kernels.c", "-Iout", *LOADER)
        self.cukiln("audit", "a.out", "--manifest", "out/kernels.manifest.json")
        self.cukiln("extract", "a.out", "-o", "taken")
        made = {path.read_bytes() for path in self.dir.glob("k.*.cubin")}
        self.assertEqual({data for name, data in self.files("taken").items() if name.endswith(".cubin")}, made)
        for sm, loads in ("86", "86.sm_86.cubin"), ("90", "90a.sm_90.cubin"), ("80", "80.ptx"):
            self.sh("./a.out", env={**FAKE, "FAKE_CUDA_SMS": sm, "CUKILN_LOG": "1"}, says=f"loaded k.compute_{loads}")

    def test_an_area_may_have_only_variables(self):
        self.write("v.cu", "__constant__ float gain;")
        self.sh("nvcc", "-fatbin", "v.cu", "-gencode=arch=compute_80,code=sm_80")
        area = self.build("v.fatbin")["areas"][0]
        self.assertEqual((area["kernels"], [variable["name"] for variable in area["variables"]]), ([], ["gain"]))


class Headers(Case):
    def setUp(self):
        super().setUp()
        self.cubin, self.ptx = entries((SEEDS / "fatbin.lz4").read_bytes())

    def digest(self, *parts):
        self.write("k.fatbin", fatbin_of(*parts))
        return self.build("k.fatbin")["digest"]

    def test_the_digest_covers_flags_but_not_order_or_an_entry_that_never_loads(self):
        plain = self.digest(self.cubin, self.ptx)
        self.assertEqual(self.digest(self.ptx, self.cubin, self.cubin, self.ptx), plain)
        debug = self.ptx[:40] + bytes([self.ptx[40] | 2]) + self.ptx[41:]
        self.assertNotEqual(self.digest(self.cubin, debug), plain)
        self.write("k.fatbin", fatbin_of(self.ptx, debug))
        self.refused("k.fatbin", says="two different PTX entries for compute_80")

    def test_an_edited_manifest_is_refused(self):
        self.digest(self.cubin, self.ptx)
        for key, change in ("fatbin_header", lambda text: text[:-1] + "1"), ("jit_options", lambda text: "-O0"):
            manifest = json.loads((self.dir / "out/kernels.manifest.json").read_text())
            artifact = manifest["areas"][0]["artifacts"][0]
            artifact[key] = change(artifact.get(key))
            self.write("edited.json", manifest)
            self.cukiln("list", "edited.json", status=1, says='area "k"')

    def test_ptx_is_withheld_on_request(self):
        self.write("k.fatbin", fatbin_of(self.cubin, self.ptx))
        self.assertEqual(keys(self.build("k.fatbin", "--ptx", "none")["areas"][0]), ["80:80"])

    def test_what_cannot_be_an_area_is_refused(self):
        whole = fatbin_of(self.cubin)
        cases = {
            "it holds LTO IR": fatbin_of(self.cubin, b"\x08" + self.ptx[1:]),
            "it is cut short": whole[:-9],
            "other bytes follow": whole + whole,
            "has no entries": fatbin_of(),
            "it is not a fatbin": b"text",
            "LZ4 data is damaged": fatbin_of(self.cubin[:64] + bytes(len(self.cubin) - 64)),
        }
        for says, content in cases.items():
            self.write("k.fatbin", content)
            self.refused("k.fatbin", says=says)
        self.write("other.fatbin", whole)
        self.refused("k.fatbin", "other.fatbin", "--area", "both", says="an area of its own")


if __name__ == "__main__":
    main()
