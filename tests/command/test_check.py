"""Whether check calls a table stale just when a build would give another."""

import shutil

from support import KERNEL, ONE, Case, main, needs_toolkit


@needs_toolkit
class NewHeaders(Case):
    def test_a_header_that_the_compiler_would_now_take(self):
        self.write("p/src/k.cu", '#include "tune.h"\n#include <lib/my tile.h>\n#if __has_include(<extra.h>)\n#endif\n' + KERNEL % 1)
        for name in "p/local/other.h", "p/vendor/tune.h", "p/vendor/lib/my tile.h", "p/last/other.h":
            self.write(name, f"// {name}\n")
        shadows = ["p/src/tune.h", "p/local/tune.h", "p/local/lib/my tile.h", "p/last/extra.h", "outside/tune.h"]
        harmless = ["p/last/tune.h", "p/last/lib/my tile.h", "p/local/unrelated.h"]
        self.write("p/cukiln.json", {"include": ["local", str(self.dir / "outside"), "vendor", "last"], "areas": {"k": "src/k.cu"}})
        for compiler, more in ("nvcc", ["p/local/stddef.h"]), ("nvrtc", []):
            words = ["p/cukiln.json", *ONE, "--compiler", compiler]
            self.assertNotIn(self.dir.name, str(self.build(*words)))
            for name in shadows + more + harmless:
                with self.subTest(compiler=compiler, name=name):
                    header = self.write(name, "")
                    self.cukiln("check", "-o", "out", *words, status=int(name not in harmless))
                    header.unlink()
            self.cukiln("check", "-o", "out", *words)
            shutil.rmtree(self.dir / "outside")


main()
