"""Files as people save them, and users' text staying text."""

from support import *

FRONT_ENDS = ("nvcc", "nvrtc")


class ProjectFiles(Case):
    def test_a_fault_is_named_with_its_line(self):
        cases = [
            ('{\n"tier": [80]}', 'cukiln.json:2: "tier": unknown key; did you mean tiers'),
            ('{"areas": {"a": {"source": "a.cu", "sms": [80]}},\n\n"sms": ["12"]}', 'cukiln.json:3: "sms": target "12" is ambiguous'),
            ('{"areas": {"a": {\n"source": "a.cu",\n"defines": []}}}', 'cukiln.json:3: "areas.a.defines": unknown key; did you mean define?'),
            ('{"name": "a",\n"name": "b"}', "cukiln.json:2:6: duplicate object key near '\"name\"'"),
            ('{"name": "a",}', "comma after the last item"),
            ('{// why\n}', "$comment"),
            ('{"areas": {"a": {}}}', 'no "source"'),
            ('{"source": "a.cu"}', "belongs in an area"),
            ('{"areas": {"a b": "a.cu"}}', "C identifier"),
            ('{"name": "x*/y", "areas": {"a": "a.cu"}}', "C identifier"),
            ('{"define": ["A B"]}', "not a define"),
            ('{"flags": ["-O3 -G"]}', "not one word"),
            ('{"min_driver": 580}', "not a CUDA version"),
            ('{"archs": "80", "tiers": [80]}', '"archs" has set this'),
            ("[]", "expected an object"),
            ("{}".encode("utf-16"), "UTF-16"),
            ('{"name": "é"}'.encode("latin-1"), "UTF-8"),
            (b" " * (17 << 20), "limit of 16 MB"),
        ]
        for text, says in cases:
            self.write("cukiln.json", text)
            self.refused(says=says)

    def test_the_schema_lists_the_keys_that_the_reader_takes(self):
        import re

        schema = json.loads((SOURCE / "tools/cukiln.schema.json").read_text())
        table = re.findall(r'\{"([$\w]+)", ([A-Z_| ]+), read_', (SOURCE / "tools/project/project_file.c").read_text())
        for scope, properties in ("PROJECT", schema["properties"]), ("AREA", schema["$defs"]["area"]["properties"]):
            self.assertEqual({key for key, scopes in table if scope in scopes} | {"$comment"}, set(properties))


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

    def test_make_reads_the_depfile(self):
        self.write("k.cu", '#include "h.h"\n' + KERNEL % 1)
        for folder in ("a b#c$d:e'核", "x=y", "50%"):
            header = self.write(f"{folder}/h.h", "")
            self.build("k.cu", *ONE, "-I", folder, "--depfile", "k.d", "--stamp", "k.stamp")
            self.write("Makefile", "k.stamp:\n\ttouch $@\ninclude k.d\n")
            self.sh("make", "-q")
            os.utime(header, (4e9, 4e9))
            self.sh("make", "-q", status=1)
            if folder[0] == "a":
                header.unlink()
            self.sh("make")
        self.write("a;b/h.h", "")
        self.refused("k.cu", *ONE, "-I", "a;b", "--depfile", "k.d", says="a depfile cannot name a;b/h.h")


class Manners(Case):
    def test_help_version_and_suggestions(self):
        self.cukiln("--version", says="cukiln ")
        for verb in "build check list audit extract explain diff doctor".split():
            self.cukiln("--help", says=verb)
            self.cukiln(verb, "--help", says=f"example:\n  cukiln {verb} ")
            self.cukiln("--man-page", says=f".SS cukiln {verb}")
        self.cukiln(status=2)
        self.cukiln("biuld", status=2, says="did you mean build?")
        self.cukiln("build", "--teirs", "80", status=2, says="did you mean --tiers")
        self.cukiln("audit", "x", "--forbid-p", status=2, says="--forbid-ptx")
        self.cukiln("build", "k.cu", status=2, says="needs -o")
        self.cukiln("build", "-o", "x", "--embed", "zip", status=2, says="array|incbin|file")
        self.cukiln("diff", "one", status=2, says="OLD NEW")
        self.assertEqual(self.out, "")

    def test_completion(self):
        self.cukiln("--bash-completion")
        self.write("complete", self.out)
        for words, expected in [("au", "audit"), ("audit --forbid-f", "--forbid-foreign"), ("build --embed inc", "incbin")]:
            self.sh("bash", "-c", f". ./complete; COMP_WORDS=(cukiln {words}); COMP_CWORD={len(words.split())}; _cukiln; echo $COMPREPLY")
            self.assertEqual(self.out.strip(), expected)

    def on_terminal(self, env):
        import pty

        leader, follower = pty.openpty()
        subprocess.run([CUKILN, "build", self.write("p.ptx", PTX % ("90a", "k")), "-o", self.dir / "out"],
                       stderr=follower, stdout=subprocess.DEVNULL, env={**self.env, "TERM": "xterm", **env}, check=True)
        text = os.read(leader, 65536)
        os.close(leader)
        os.close(follower)
        return text

    @needs_toolkit
    def test_colour_and_progress_only_on_a_terminal(self):
        self.assertRegex(self.on_terminal({"NO_COLOR": ""}), rb"(?s)\[0/5\].*\x1b\[1;35mwarning")
        self.assertNotIn(b"\x1b", self.on_terminal({"NO_COLOR": "1"}))
        self.assertNotIn("\x1b", self.cukiln("build", "p.ptx", "-o", "out", says="warning"))


main()
