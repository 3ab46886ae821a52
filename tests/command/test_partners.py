"""Areas that are packed against each other, as a build and the verbs meet them."""

import random
import re

from support import CFLAGS, FAKE, LOADER, SOURCE, Case, main

CUBINS = {sm: (SOURCE / f"tests/codec/samples/sample.sm_{sm}.cubin").read_bytes() for sm in (80, 120)}
FIRST_INSTRUCTION = bytes.fromhex("027a0100000a0000")  # of a kernel for SM 80

LOAD = """#include "kernels.h"
#include <stdio.h>
int main(void) {
    const cukiln_area areas[] = {KERNELS_A, KERNELS_B, KERNELS_C};
    cukiln_runtime *r; struct CUmod_st *module;
    if (cukiln_open_file(&kernels_table, "out/kernels.cukiln", NULL, &r)) return 1;
    for (int i = 0; i < 3; i++) printf("%s ", cukiln_status_name(cukiln_module(r, areas[i], &module)));
    cukiln_close(r); return 0; }"""


def sibling(number):
    """The cubin for SM 80, with another register in one instruction."""
    return CUBINS[80].replace(FIRST_INSTRUCTION, FIRST_INSTRUCTION[:2] + bytes([10 + number]) + FIRST_INSTRUCTION[3:], 1)


def blobs(table):
    while table:
        length = int.from_bytes(table[16:24], "little")
        yield table[:length]
        table = table[length:]


class Partners(Case):
    def pack(self, cubins, *words, out="out"):
        """Returns each area's blob, by name."""
        sources = [self.write(f"{name}.cubin", cubin).name for name, cubin in cubins.items()]
        self.digest = self.build(*sources, "--embed", "file", "-v", *words, out=out)["digest"]
        self.packed = set(re.findall(r"(\w+)\.compute_\S+\.packed: ran", self.err))
        return dict(zip(sorted(cubins), blobs((self.dir / out / "kernels.cukiln").read_bytes()), strict=True))

    def followers(self, packed):
        return {name for name, blob in packed.items() if len(blob) < 1000}

    def test_content_chooses_the_partner_and_changes_no_identity(self):
        cubins = [sibling(0), sibling(1), sibling(2), CUBINS[120]]
        alone = set()
        for names in "abcd", "dcba", "bdac":
            named = dict(zip(names, cubins, strict=True))
            followers = self.followers(self.pack(named))
            self.assertEqual(len(followers), 2)
            alone.add(frozenset(cubin for name, cubin in named.items() if name not in followers))
        self.assertEqual(len(alone), 1)

        self.cukiln("extract", "out/kernels.cukiln", "-o", "taken")
        self.assertEqual({name[0]: data for name, data in self.files("taken").items() if name.endswith(".cubin")}, named)
        digest = self.digest
        self.assertEqual(self.followers(self.pack(named, "--compress", "fast")), set())
        self.assertEqual(self.digest, digest)

    def test_an_edit_repacks_its_area_and_those_that_lean_on_it(self):
        cubins = {"a": sibling(0), "b": sibling(1), "c": sibling(2), "d": CUBINS[120]}
        followers = self.followers(self.pack(cubins))
        edits_of = {"a follower": 0, "the partner": 0}
        order = random.Random(1)
        for number in range(3, 40):
            edited = order.choice("abc")
            cubins[edited] = sibling(number)
            before, packed = followers, self.pack(cubins)
            followers = self.followers(packed)
            if followers == before:
                self.assertEqual(self.packed, {edited} if edited in followers else set("abc"))
                edits_of["a follower" if edited in followers else "the partner"] += 1
            self.assertNotIn("d", self.packed)
            self.assertEqual(self.pack(cubins, "--no-cache", "-j1", out="uncached"), packed)
            if all(edits_of.values()):
                return
        self.fail(f"the choice of partners seldom stood: {edits_of}")

    def test_damage_to_a_partner_is_an_error_in_its_followers_alone(self):
        packed = self.pack({"a": sibling(0), "b": sibling(1), "c": CUBINS[120]})
        partner = min(set("ab") - self.followers(packed))
        damaged = bytearray(packed[partner])
        damaged[-50] ^= 1
        self.write("out/kernels.cukiln", b"".join({**packed, partner: bytes(damaged)}.values()))
        self.cukiln("audit", "out/kernels.cukiln", status=1, says=["a.compute_80", "b.compute_80"])
        self.assertNotIn("c.compute_", self.out + self.err)

        self.write("main.c", LOAD)
        self.sh("cc", *CFLAGS, "main.c", "out/kernels.c", "-Iout", *LOADER)
        self.sh("./a.out", env={**FAKE, "FAKE_CUDA_SMS": "80"}, says="CUKILN_ERROR_DAMAGED CUKILN_ERROR_DAMAGED")
        self.sh("./a.out", env={**FAKE, "FAKE_CUDA_SMS": "120"}, says=" CUKILN_OK")

        self.write("part.cukiln", b"".join(blob for name, blob in packed.items() if name != partner))
        self.cukiln("audit", "part.cukiln", status=1, says=["only 2 of its 3 areas", "packed against"])


if __name__ == "__main__":
    main()
