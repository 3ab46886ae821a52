"""The project file and its schema."""

import json
import re

from support import SOURCE, Case, main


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
        schema = json.loads((SOURCE / "tools/cukiln.schema.json").read_text())
        table = re.findall(r'\{"([$\w]+)", ([A-Z_| ]+), read_', (SOURCE / "tools/project/project_file.c").read_text())
        for scope, properties in ("PROJECT", schema["properties"]), ("AREA", schema["$defs"]["area"]["properties"]):
            self.assertEqual({key for key, scopes in table if scope in scopes} | {"$comment"}, set(properties))


main()
