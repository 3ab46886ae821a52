"""Files as people save them, and users' text staying text."""

from support import KERNEL, ONE, PTX, Case, main, needs_toolkit

FRONT_ENDS = ("nvcc", "nvrtc")


@needs_toolkit
class Text(Case):
    def test_marks_line_ends_case_and_numbers_change_nothing(self):
        source = '#include "h.h"\n#define TWICE(x) \\\n  (2 * x)\n' + KERNEL % "TWICE(V)"
        project = '{"tiers": %s, "sms": %s,\n"$comment": "", "areas": {"k": "k.cu", "p": "p.ptx"}}\n'
        for compiler in FRONT_ENDS:
            digests = []
            for messy in (False, True):
                mess = lambda text, mark="\ufeff": mark + text.replace("\n", "\r\n").rstrip() if messy else text
                self.write("k.cu", mess(source))
                self.write("h.h", mess("#define V 3\n", ""))
                self.write("p.ptx", mess(PTX % (80, "k")))
                self.write("cukiln.json", mess(project % (('"COMPUTE_80"', "[8.0, 86]") if messy else ('["80"]', '["80", "86"]'))))
                if messy:
                    self.write("h.h", "#define V 3\r\n")
                    self.write("k.cu", mess(source) + "\r\n")
                    self.write("p.ptx", mess(PTX % (80, "k")) + "\r\n")
                    self.cukiln("check", "-o", "out", "--compiler", compiler)
                    self.write("k.cu", mess(source))
                digests.append(self.build("--compiler", compiler)["digest"])
            self.assertEqual(digests[0], digests[1])
        self.write("h.h", "\ufeff#define V 3\n")
        self.build()
        self.refused("--compiler", "nvrtc", says="h.h starts with a byte-order mark")
        self.write("k.cu", source.encode("utf-16"))
        self.refused(says="UTF-16")

    def test_no_path_or_define_is_run(self):
        odd = ["a b,c#核", "$(touch ran)`touch ran`'", 'q"\\;touch ran;', "-x"]
        value = r'"a,b $(touch ran) `touch ran` \" \\ */"'
        for compiler in FRONT_ENDS:
            for name in odd:
                root = self.dir / f"root {name}"
                self.write(root / f"{name}/h.h", "#define V 1\n")
                self.write(root / f"{name}.cu", "#include <h.h>\nstatic_assert(sizeof(TEXT) == sizeof(%s), \"\");\n" % value + KERNEL % "V")
                self.write(root / "cukiln.json", {"include": name, "define": f"TEXT={value}", "areas": {"k": f"{name}.cu"}})
                out = f"./out {name}"
                manifest = self.build(*ONE, "--compiler", compiler, "--no-cache", cwd=root, out=out)
                self.assertEqual(set(manifest["areas"][0]["inputs"]), {p if p[0] != "$" else "./" + p for p in (f"{name}.cu", f"{name}/h.h")})
                self.cukiln("check", "-o", out, *ONE, "--compiler", compiler, cwd=root)
        self.refused("k.cu", "--", "-Xcompiler", "$(touch ran)", status=2, says="shell")
        self.assertEqual(list(self.dir.rglob("ran")), [])


main()
