"""Help, the manual page, suggestions and completion."""

from support import Case, main


class Help(Case):
    def test_help_version_and_suggestions(self):
        self.cukiln("--version", says="cukiln ")
        for verb in "build check list audit extract explain diff doctor".split():
            self.cukiln("--help", says=verb)
            self.cukiln(verb, "--help", says=f"example:\n  cukiln {verb} ")
            self.cukiln("--man-page", says=f".SS cukiln {verb}")
        self.cukiln("build", "--help", says=["NAME_launch.h", "each SM is its own"])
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


main()
