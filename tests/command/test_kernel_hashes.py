"""diff names the kernels whose code changed, and no kernel that only moved."""

import json

from samples import CUBIN, SEEDS, TABLE, fatbin, ptx
from support import PTX, Case, main, needs_toolkit

HEAD = """extern "C" __device__ int printf(const char *, ...);
__device__ int count, table[9];
__device__ __noinline__ float helper(float x) { return x * x + 3; }
"""
KERNELS = [
    'extern "C" __global__ void prints(float *p) { count += 1; printf("a %f", *p); }\n',
    """namespace { __global__ void hidden(float *p, int n) { __shared__ float s[32];
        for (int i = 0; i < n; i++) s[i] = p[i] * 8.0f;
        __syncthreads(); table[n] = s[n] + helper(*p); printf("b"); } }
    void *keep() { return (void *)hidden; }\n""",
    """template <int N> __global__ void tile(int *p, int n) { volatile int l[20]; l[n] = 1; *p = l[3] + (N < 3 ? 100 : 0); }
    template __global__ void tile<1>(int *, int); template __global__ void tile<2>(int *, int); template __global__ void tile<3>(int *, int);\n""",
]
SOURCE = HEAD + "".join(KERNELS)
# It shifts the labels and the literals in the PTX, and the slots of the cubin's table of addresses.
MOVED = HEAD + '__device__ int more; __global__ void born() { more = 1; printf("c"); }\n' + "".join(reversed(KERNELS))
EDITED = SOURCE.replace("x + 3", "x + 5").replace("100 :", "200 :")


class KernelHashes(Case):
    def changes(self, *words):
        findings = self.json("diff", *words, status=1)["findings"]
        return {(f["kind"], f["kernel"]): f for f in findings if "instances" in f}

    @needs_toolkit
    def test_nvccs_code(self):
        nvcc = self.toolkit() / "bin/nvcc"
        for name, source in ("old", SOURCE), ("moved", MOVED), ("edited", EDITED):
            self.sh(nvcc, "-ptx", "-arch=sm_80", "-lineinfo", self.write(f"{name}/{name}.cu", source), "-o", f"{name}/k.ptx")
            self.build(f"{name}/k.ptx", "--sms", "80,120", "--embed", "file", out=f"{name}/out")
            self.sh(self.toolkit() / "bin/ptxas", "-c", "-arch=sm_90", f"{name}/k.ptx", "-o", f"{name}/relocatable")
        self.cukiln("list", "--foreign", "--manifest", "old/relocatable")
        self.write("pinned.json", self.out)
        table, manifest = "out/kernels.cukiln", "out/kernels.manifest.json"
        for old, new, targets in (
            (f"old/{table}", table, ["compute_80", "sm_80", "sm_120"]),
            (f"old/{manifest}", table, ["compute_80", "sm_80", "sm_120"]),
            (f"old/{manifest}", manifest, ["compute_80", "sm_80", "sm_120"]),
            ("old/relocatable", "relocatable", ["sm_90"]),
            ("pinned.json", "relocatable", ["sm_90"]),
        ):
            self.assertEqual(list(self.changes("--foreign", old, f"moved/{new}")), [("added", "born")], old)
            changes = self.changes("--foreign", old, f"edited/{new}")
            self.assertEqual(list(changes), [("changed", "tile"), ("changed", "hidden")], old)
            self.assertEqual([change["targets"] for change in changes.values()], [targets] * 2)
            self.assertEqual(len(changes["changed", "tile"]["instances"]), 2)
            self.assertIn("kernel tile (2 instances) for", changes["changed", "tile"]["message"])

        hashes = [json.loads((self.dir / side / manifest).read_text())["areas"][0]["kernel_hashes"]["_Z4tileILi1EEvPii"] for side in ("old", "edited")]
        first = self.changes(f"old/{table}", f"edited/{table}")["changed", "tile"]["instances"][0]
        self.assertCountEqual(first["targets"], [{"target": t, "old_sha256": hashes[0][t], "new_sha256": hashes[1][t]} for t in hashes[0]])
        self.cukiln("audit", f"edited/{table}", "--manifest", f"old/{manifest}", status=1, says="kernel tile (2 instances)")

    @needs_toolkit
    def test_a_kernel_that_reads_another_variable_through_the_same_slot_has_changed(self):
        text = ".version 8.0\n.target sm_80\n.address_size 64\n.global .u32 %s;\n.visible .entry k() { st.global.u32 [%s], 1; ret; }\n"
        for name in "a", "b":
            self.sh(self.toolkit() / "bin/ptxas", "-arch=sm_80", self.write("k.ptx", text % (name, name)), "-o", name)
        self.assertEqual(list(self.changes("--foreign", "a", "b")), [("changed", "k")])

    def test_a_kernel_may_move_to_another_module_file_or_area(self):
        self.write("old/a.so", fatbin(ptx(80, "one")) + fatbin(ptx(80, "two")))
        self.write("old/b.so", fatbin(ptx(80, "three")))
        self.write("new/a.so", fatbin(ptx(80, "two")))
        self.write("new/b.so", fatbin(ptx(80, "one")) + fatbin(ptx(80, "three")))
        changes = self.changes("--foreign", "old", "new")
        self.assertEqual([(*key, f["file"], f["moved_from"]) for key, f in changes.items()], [("moved", "one", "b.so", "a.so")])
        for name in "first", "second":
            self.build(self.write(f"{name}.fatbin", fatbin(ptx(80))), "--embed", "file", out=name)
        self.cukiln("diff", "first/kernels.cukiln", "second/kernels.manifest.json", status=1, says=[
            "moved: kernels.second: kernel k, which was in first", "kernels: 0 changed, 0 lost, 0 added, 1 moved"])

    def test_the_targets_in_the_scope_of_cubs_kernels_do_not_rename_them(self):
        for name, scope in ("old", "CUB_200700_800_NS"), ("new", "CUB_200700_800_900_NS"):
            self.write(name, PTX % (80, f"_ZN3cub{len(scope)}{scope}1kEj"))
        self.assertEqual(self.changes("--foreign", "old", "new"), {})

    def test_the_hashes_that_manifests_store_never_change(self):
        stored = json.loads((SEEDS.parents[1] / "format3/kernel-hashes.manifest.json").read_text())
        self.cukiln("list", "--foreign", "--manifest", self.write("sample", TABLE.read_bytes() + CUBIN))
        now = json.loads(self.out)
        for manifest in stored, now:
            manifest["hashes"] = [part["kernel_hashes"] for part in manifest["tables"][0]["areas"] + manifest["foreign"][0]["modules"]]
        self.assertEqual(now["hashes"], stored["hashes"])
        self.cukiln("audit", "sample", "--manifest", SEEDS.parents[1] / "format3/kernel-hashes.manifest.json")


main()
