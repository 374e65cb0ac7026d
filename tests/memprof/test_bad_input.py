"""Damaged files get a message, and files as people save them get the right result."""

# RUN: rm -rf %t && mkdir %t && cd %t && %python %s

import random
import struct
import subprocess
import unittest
from pathlib import Path

from heap_profiles import merged, run, save, shown

INPUTS = Path(__file__).parent.parent / "Inputs" / "memprof"
CLEAN = (INPUTS / "small.yaml").read_text("utf-8")
UNMARKED = CLEAN.replace("---\n", "").replace("...\n", "")


def write(path, contents):
    Path(path).write_bytes(
        contents if isinstance(contents, bytes) else contents.encode()
    )
    return path


class Yaml(unittest.TestCase):
    def test_saved_in_other_ways(self):
        expected = merged(
            "pgokit", "clean.profdata", INPUTS / "small.yaml"
        ).read_bytes()
        crlf = CLEAN.replace("\n", "\r\n")
        variants = {
            "CRLF": crlf,
            "CR": CLEAN.replace("\n", "\r"),
            "BOM": "\ufeff" + crlf,
            "UTF-16": crlf.encode("utf-16"),
            "trailing blanks": CLEAN.replace("\n", " \t\n"),
            "no final newline": CLEAN.removesuffix("\n...\n"),
            "no markers": UNMARKED,
            "long comment": "# größe\n" * 30000 + CLEAN,
            "two documents": CLEAN.replace(
                "DataAccessProfiles:", "---\nDataAccessProfiles:"
            ),
        }
        for name, text in variants.items():
            with self.subTest(name):
                output = merged(
                    "pgokit", "variant.profdata", write("variant.yaml", text)
                )
                self.assertEqual(output.read_bytes(), expected)

    def test_mistakes_are_located(self):
        mistakes = [
            (
                "AllocCount: 2",
                "AllocCount: 4294967296",
                ":10: expected a number from 0 to 4294",
            ),
            ("AllocCount: 2", "AllocCount: -2", ":10: expected a number"),
            ("AllocCount: 2", "AllocCount: 1,024", ":10: expected a number"),
            ("AllocCount: 2", "AllocCount:", ":10: expected a number"),
            ("AllocCount: 2", "Alocs: 2", ":10: unknown key 'Alocs'"),
            (
                "TotalSize: 4096",
                "AllocCount: 3",
                ":11: the key 'AllocCount' appears twice",
            ),
            ("          TotalSize", "\tTotalSize", ":11: found a tab"),
            (
                "GUID: main",
                "GUID: 1234",
                ":14: expected a function name or a 64-bit GUID",
            ),
            ("GUID: main", "GUID: *other", ":14: YAML aliases are not supported"),
            ("GUID: main", "GUID: " + "[" * 100000, ":14: expected a single value"),
            ("GUID: main", "GUID: \u00a00x2a", ":14: found a no-break space"),
            ("GUID: main", "GUID:\u00a0main", ":14: found a no-break space"),
            ("idle_table", "idle_table\u200b", ":29: found a zero-width space"),
            ("Column: 9, ", "", ":7: missing required key 'Column'"),
            ("false", "maybe", ":7: expected true or false"),
            (
                "- Frames:",
                "- Frames: []\n      - Frames:",
                ":16: a call stack needs at least",
            ),
            (
                "Hash: 77",
                "Hash: 77\n      Symbol: both",
                ":26: a sampled record needs either",
            ),
            ("idle_table", "''", ":29: a symbol name cannot be empty"),
            ("idle_table", '"a\\x01b"', ":29: a name cannot hold the byte 1"),
            ("[ 5, 3 ]", "[ 5, 3", ":31: invalid YAML"),
        ]
        for old, new, expected in mistakes:
            with self.subTest(expected):
                path = write("bad.yaml", CLEAN.replace(old, new, 1))
                message = run("pgokit", "merge", path, "-o", "bad.profdata", status=1)[
                    1
                ]
                self.assertIn(path + expected, message)
                self.assertFalse(Path("bad.profdata").exists())

    def test_another_encoding_is_named(self):
        for text in (CLEAN, UNMARKED):
            path = write("latin.yaml", text.encode("latin-1"))
            self.assertIn("not UTF-8", run("pgokit", "show", path, status=1)[1])

    def test_a_code_fence_is_named(self):
        path = write("pasted.yaml", f"```yaml\n{CLEAN}```\n")
        self.assertIn("Markdown code fence", run("pgokit", "show", path, status=1)[1])

    def test_a_mistake_at_the_start_does_not_hide_the_format(self):
        path = write("tab.yaml", UNMARKED.replace("  - GUID", "\t- GUID"))
        self.assertIn(
            "tab.yaml:3: found a tab", run("pgokit", "show", path, status=1)[1]
        )

    def test_a_skipped_file_adds_nothing(self):
        good = INPUTS / "small.yaml"
        bad = write("late.yaml", CLEAN.replace("[ 5, 3 ]", "[ 5, x ]"))
        alone = merged("pgokit", "alone.profdata", good)
        both = merged(
            "pgokit", "both.profdata", "--failure-mode=all", bad, good, "-j", 1
        )
        self.assertEqual(both.read_bytes(), alone.read_bytes())

    def test_names_stay_text(self):
        quoted = {
            "no": "'no'",
            "null": "'null'",
            "1e3": "'1e3'",
            "0x10": "'0x10'",
            "2024-01-01": "'2024-01-01'",
            "*a": "'*a'",
            "- a": "'- a'",
            "a #b": "'a #b'",
            " a ": "' a '",
            "a\u00a0b": r'"a\xA0b"',
            "it's": "'it''s'",
            'a\t"b"\\': r'"a\t\"b\"\\"',
        }
        profile = {"DataAccessProfiles": {"KnownColdSymbols": list(quoted)}}
        first = merged("pgokit", "names.profdata", save("names.yaml", profile))
        text = shown("pgokit", first)
        for spelling in quoted.values():
            self.assertIn(f"    - {spelling}\n", text)
        second = merged("pgokit", "again.profdata", write("again.yaml", text))
        self.assertEqual(second.read_bytes(), first.read_bytes())


class Indexed(unittest.TestCase):
    def files(self):
        """Each version's bytes, and where its MemProf section starts."""
        paths = sorted(INPUTS.glob("*.profdata")) + [
            merged(
                "pgokit",
                f"{n}.profdata",
                INPUTS / "small.yaml",
                f"--memprof-version={n}",
            )
            for n in (2, 3, 4)
        ]
        contents = [path.read_bytes() for path in paths]
        return [(data, struct.unpack_from("<Q", data, 40)[0]) for data in contents]

    def test_truncated(self):
        for data, start in self.files():
            for size in range(start, len(data), 47):
                message = run(
                    "pgokit", "show", "--memory", write("cut", data[:size]), status=1
                )[1]
                self.assertIn("cut: ", message)

    def test_changed_bytes_never_crash(self):
        rng = random.Random(0)
        refused = 0
        for data, start in self.files():
            for _ in range(60):
                changed = bytearray(data)
                changed[rng.randrange(start, len(data))] = rng.choice(
                    [0, 1, 0x7F, 0xFF]
                )
                command = [
                    "pgokit",
                    "merge",
                    write("changed", bytes(changed)),
                    "-o",
                    "out",
                ]
                result = subprocess.run(command, capture_output=True, check=False)
                self.assertIn(result.returncode, (0, 1), result.stderr)
                refused += result.returncode
        self.assertGreater(refused, 50)

    def test_parts_before_the_section(self):
        data, start = self.files()[-1]
        for word in range(1, 5):
            changed = bytearray(data)
            struct.pack_into("<Q", changed, start + 8 * word, start - 8)
            path = write("early", bytes(changed))
            message = run("pgokit", "show", "--memory", path, status=1)[1]
            self.assertRegex(message, "early: MemProf .* before the section")

    def test_show_memory_passes_over_the_counters(self):
        counters = write("counters", ":ir\nsome_function\n7\n1\n30\n")
        both = merged("pgokit", "both.profdata", INPUTS / "small.yaml", counters)
        path = write("renamed", both.read_bytes().replace(b"some_", b"same_"))
        self.assertIn("does not match", run("pgokit", "show", path, status=1)[1])
        self.assertEqual(shown("pgokit", path), shown("pgokit", both))

    def test_a_later_version_is_named(self):
        data, start = self.files()[-1]
        path = write("later", data[:start] + b"\5" + data[start + 1 :])
        message = run("pgokit", "show", "--memory", path, status=1)[1]
        self.assertIn("later: indexed MemProf version 5 is not supported", message)


unittest.main()
