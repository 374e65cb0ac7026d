# REQUIRES: apply, llvm-22
# UNSUPPORTED: quick
# RUN: %python %s
"""Stale pseudo-probe profiles, against what clang reports and applies."""

import platform
import random
import re
import unittest

from clang_releases import each_clang
from project import SAMPLED, Project, causes

PROBES = ["-fpseudo-probe-for-profiling", "-fno-unique-internal-linkage-names"]
HEAD = "volatile int sink;\n" + "".join(
    f"__attribute__((noinline)) void g{n}(void) {{ sink = {n}; }}\n" for n in range(9)
)
BRANCHES = "if (sink) sink = 1; else sink++; if (sink & 2) sink = 2; else sink--;"


def source(statements, name="f"):
    body = "\n".join(statements)
    function = f"__attribute__((noinline)) void {name}(void) {{\n{body}\nsink++;\n}}\n"
    return HEAD + function + f"int main(void) {{ {name}(); return 0; }}\n"


@unittest.skipUnless(platform.machine() == "x86_64", "the listing is read as x86's")
class Stale(Project):
    def change(self, old, new, clang):
        """Profile the old source, and leave the new one in its place."""
        self.build = {"files": ["a.c"], "compiler": clang}
        self.save(old, "a.c")
        self.profile = self.sample(*PROBES, **self.build)
        self.flags = [*PROBES, *SAMPLED, f"-fprofile-sample-use={self.profile}"]
        self.save(new, "a.c")

    def ours(self, *flags, **options):
        commands = self.commands(*self.flags, *flags, **self.build, **options)
        return self.findings(self.profile, commands)

    def clangs(self, *flags):
        """Return clang's report on staleness, and its remarks on applied samples."""
        report = [
            "-mllvm",
            "-report-profile-staleness",
            "-Rpass-analysis=sample-profile",
        ]
        compiler = self.build["compiler"]
        self.compiled(*self.flags, *flags, *report, file="a.c", compiler=compiler)
        return self.stderr

    @each_clang(19)
    def test_random_edits(self, clang, release):
        moved = 0
        for seed in range(5):
            rng = random.Random(seed)
            calls = [f"g{rng.randrange(9)}();" for _ in range(16)]
            old = [rng.choice(["", "if (sink) "]) + call for call in calls]
            new = [line for line in old if rng.random() > 0.15]
            for _ in range(3):
                added = rng.choice([BRANCHES, f"while (sink) g{rng.randrange(9)}();"])
                new.insert(rng.randrange(len(new)), added)
            self.change(source(old), source(new), clang)
            found, report = self.ours(), self.clangs()
            (ours,) = found["recoveries"]
            lost = ours["calls"] - ours["matched_calls"]
            counts = f"({ours['moved_calls']}/{ours['moved_calls'] + lost})"
            self.assertIn(f"{counts} of callsites and", report, seed)
            moved += ours["moved_calls"]

            # Clang also uses some samples twice, or for the wrong call.
            in_f = [
                int(count)
                for line, count in re.findall(
                    r"a.c:(\d+):\d+: remark: Applied (\d+)", report
                )
                if 11 <= int(line) <= 13 + len(new)
            ]
            self.assertLessEqual(found["recovered"], sum(in_f), seed)
            self.assertGreaterEqual(found["recovered"], 0.6 * sum(in_f), seed)
        self.assertGreater(moved, 20)

    def test_what_is_recovered_is_shown_apart_from_the_losses(self):
        calls = [f"g{n}();" for n in range(9)]
        self.change(source(calls), source([BRANCHES, *calls[1:]]), "clang-22")
        found = self.ours()
        self.assertEqual(
            [(f["name"], f["new_name"]) for f in found["recoveries"]], [("f", None)]
        )
        self.assertEqual(
            [(f["name"], f["count"]) for f in found["losses"]], [("f", 100)]
        )
        text = self.explain(self.profile, self.commands(*self.flags, **self.build))
        self.assertRegex(text, r"That includes [1-9]\d\.\d% which is stale")
        self.assertRegex(
            text, r"recovered by clang:\n.* f  a.c:11\n.*8 of its 9 sampled"
        )

        off = ["-mllvm", "-salvage-stale-profile=false"]
        self.assertIn("(0/9) of callsites and", self.clangs(*off))
        through_cc = self.commands(
            *PROBES,
            *SAMPLED,
            launcher=["pgokit", "cc", "-p", self.profile],
            **self.build,
        )
        for unmatched in self.ours(*off), self.findings(self.profile, through_cc):
            self.assertEqual(unmatched["recovered"], 0)
            self.assertEqual(
                unmatched["applied"], found["applied"] - found["recovered"]
            )

    @each_clang(19)
    def test_a_file_that_clang_rejects(self, clang, release):
        for count, status in (40, 0), (60, 1):
            text = "".join(
                f"void h{n}(void) {{ g1(); EDIT g2(); }}\n" for n in range(count)
            )
            whole = source([]) + text.replace(
                "void h", "__attribute__((noinline)) void h"
            )
            self.change(
                whole.replace("EDIT", ""), whole.replace("EDIT", BRANCHES), clang
            )
            self.run_tool(clang, "-O2", *self.flags, "-c", "a.c", status=status)
            found = [problem["problem"] for problem in self.ours()["problems"]]
            self.assertEqual(found, ["profile-refused"] * status)

    def test_blocks_that_no_call_holds_in_place_are_lost(self):
        self.change(source([BRANCHES]), source(["while (sink);", BRANCHES]), "clang-22")
        found = self.ours()
        self.assertEqual(
            (found["recovered"], causes(found)), (0, {"f": "control-flow-changed"})
        )

    @each_clang(19)
    def test_renamed_functions(self, clang, release):
        calls = [f"g{n}();" for n in range(6)]
        others = ["g7();", "g8();"] * 4
        for old, new, is_alike in [
            ([BRANCHES], [BRANCHES], True),
            (["sink = 5;"], ["sink = 5;"], False),
            ([BRANCHES, *calls], [BRANCHES, BRANCHES, *calls[1:]], True),
            ([BRANCHES, *calls], [BRANCHES, BRANCHES, *calls, *others], True),
            ([BRANCHES, *calls], [BRANCHES, BRANCHES, *calls[2:]], False),
        ]:
            self.change(source(old), source(new, "h"), clang)
            by_clang = bool(
                re.search(r"\(1/\d+\) of functions' profile are matched", self.clangs())
            )
            self.assertEqual(by_clang, is_alike and release >= 21, (old, new))
            new_names = [f["new_name"] for f in self.ours()["recoveries"]]
            self.assertEqual(new_names, ["h"] * by_clang, (old, new))


unittest.main()
