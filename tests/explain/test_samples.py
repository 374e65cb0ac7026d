# REQUIRES: apply, llvm-22
# RUN: %python %s
"""Each way to lose a sample profile. llvm-profgen makes them, from real builds."""

import platform
import random
import re
import unittest

from project import CLANGXX, MAIN, SAMPLED, WORK, Project, causes, needs

MOVED = ("main.c", "./work.c")
UNIQUE = "-funique-internal-linkage-names"
PROBES = ["-fpseudo-probe-for-profiling", "-fno-unique-internal-linkage-names"]
CXX = {"files": ["main.cpp", "work.cpp"], "compiler": CLANGXX}


@unittest.skipUnless(platform.machine() == "x86_64", "the listing is read as x86's")
class Samples(Project):
    def applied_by_clang(self, profile, *flags, **options):
        self.compiled(
            f"-fprofile-sample-use={profile}",
            "-Rpass-analysis=sample-profile",
            *flags,
            **options,
        )
        return re.findall(r"Applied (\d+) samples .*offset: ([\d.]+)", self.stderr)

    def test_fresh(self):
        profile = self.sample()
        for form in profile, self.merge("--use-md5", profile):
            self.assert_fresh(form, self.commands("-fprofile-sample-use=absent"))

    def test_a_prologue_that_is_counted_to_a_callee_is_no_shift(self):
        source = "void g(void), h(void);\nstatic void inner(void) {\n"
        source += "g();\nh();\nfor (volatile int i = 0; i < 9;)\ni++;\n}\n"
        source += "void one(void) { inner(); }\nvoid two(void) { inner(); }\n"
        self.save(source, "f.c")
        profile = self.save(
            "one:99:9\n 0: inner:99\n  1: 9 g:9\n  2: 9 h:9\n  6: 9\n"
            "two:99:9\n 0: inner:99\n  1: 9 g:9\n  2: 9 h:9\n  7: 9\n"
        )
        found = self.findings(profile, self.commands(files=["f.c"]))
        self.assertEqual((found["losses"], found["unplaced"]), ([], 18))

    def test_every_copy_of_an_inline_function_counts(self):
        # Only where the constructor is defined does the call lead to "_ZN1AC2Ev".
        shared = "struct A { A(); };\ninline void f() {\nA a;\n}\n"
        self.save(shared + "void g() { f(); }\n", "main.cpp")
        self.save(
            shared + "void h() { f(); }\nvolatile int n;\nA::A() { n++; }", "work.cpp"
        )
        profile = self.save("_Z1fv:99:9\n 1: _ZN1AC2Ev:99\n  0: 9\n")
        found = self.findings(profile, self.commands(*SAMPLED, **CXX))
        self.assertEqual((found["losses"], found["percent"]), ([], 100))

    def test_a_shift_is_found_and_undone(self):
        profile = self.sample()
        self.edit("int rounds) {\n", "int rounds) {\n  // one\n  // two\n  // three\n")
        found = self.findings(profile, self.commands(), "--repair=new")
        self.assertEqual(causes(found), {"work": "lines-shifted"})
        self.assertIn("by +3 to line 18", found["losses"][0]["detail"])
        fresh = self.sample()
        self.assertEqual(self.text("new"), self.text(fresh))
        self.assertEqual(self.applied_by_clang("new"), self.applied_by_clang(fresh))
        self.assertNotEqual(
            self.applied_by_clang(profile), self.applied_by_clang(fresh)
        )

    def test_a_function_that_moves_whole_loses_nothing(self):
        profile = self.sample()
        self.save("\n\n\n" + WORK, "work.c")
        self.assert_fresh(profile, self.commands())

    def test_inlined_copies_are_realigned(self):
        profile = self.sample()
        self.edit("  sink ^= x;", "\n\n\n  sink ^= x;")
        self.edit("  sink += 2;\n}", "  sink += 2; }")
        found = self.findings(profile, self.commands(), "--repair=new")
        self.assertEqual(causes(found), {"tiny": "lines-shifted"})
        # What is on line 0 is at an offset that depends on where the function starts.
        new, fresh = (
            re.sub(r" 65\d{3}:", "", self.text(p)) for p in ("new", self.sample())
        )
        self.assertEqual(new, fresh)

    def test_two_places_are_not_guessed_between(self):
        self.save("void g(void);\nvoid f(void) {\n\n\n  g();\n  g();\n}\n", "f.c")
        profile = self.save("f:100:0\n 1: 100 g:100\n")
        repair = self.findings(profile, self.commands(files=["f.c"]), "--repair=new")[
            "repair"
        ]
        self.assertEqual(repair["changes"][0]["action"], "declined")
        self.assertEqual(repair["changes"][0]["detail"], "1 line has no certain place")
        self.assertEqual(self.text("new"), profile.read_text())

    def test_what_a_repair_leaves_out_counts_as_lost(self):
        body = "\n\n\n  h();\n  k();\n\n\n  g();\n  g();\n"
        self.save(
            "void g(void), h(void), k(void);\nvoid f(void) {" + body + "}\n", "f.c"
        )
        profile = self.save("f:100:0\n 1: 20 h:1\n 2: 20 k:1\n 3: 60 g:1\n")
        found = self.findings(profile, self.commands(files=["f.c"]), "--repair=new")
        self.assertEqual(
            (found["repair"]["dropped"], found["repair"]["percent"]), (60, 40)
        )
        self.assertEqual(self.text("new"), "f:100:0\n 3: 20 h:1\n 4: 20 k:1\n")

    def test_a_unique_suffix_that_is_new(self):
        commands = self.commands(UNIQUE, *SAMPLED)
        found = self.findings(self.sample(), commands, "--repair=new")
        self.assertEqual(
            causes(found), dict.fromkeys(["odd", "tiny"], "symbol-renamed")
        )
        self.assertEqual(
            self.applied_by_clang("new", UNIQUE, *SAMPLED),
            self.applied_by_clang(self.sample(UNIQUE), UNIQUE, *SAMPLED),
        )

    def test_a_namesake_in_another_file_is_not_taken(self):
        profile = self.sample(UNIQUE)
        self.edit("odd", "uneven")
        self.edit("  if (x % 3)\n    sink = x;\n}", "  sink = x; }\n\n")
        self.save(
            "static void odd(int x) {}\nvoid (*idle)(int) = odd;\n" + MAIN, "main.c"
        )
        found = self.findings(profile, self.commands(UNIQUE, *SAMPLED), "--repair=new")
        self.assertEqual(list(causes(found).values()), ["function-gone"])
        self.assertEqual(found["repair"]["changes"], [])

    def test_calls_that_need_discriminators(self):
        self.edit("    tiny(i);", "    if (sink) tiny(i);")
        plain, whole = self.sample(debug=["-g"]), self.sample()
        self.assertLess(
            len(self.applied_by_clang(plain)), len(self.applied_by_clang(whole))
        )
        found = self.findings(plain, self.commands())
        self.assertEqual(causes(found), {"work": "no-debug-info"})
        found = self.findings(whole, self.commands(*PROBES))
        self.assertEqual(causes(found)["work"], "wrong-kind")

    def test_a_file_of_only_data_needs_no_probes(self):
        self.save("const int table[] = { 1, 2, 3 };\n", "table.c")
        profile = self.sample(*PROBES)
        use = f"-fprofile-sample-use={profile}"
        files = ["main.c", "work.c", "table.c"]
        found = self.findings(profile, self.commands(*PROBES, use, files=files))
        self.assertEqual((found["problems"], found["percent"]), ([], 100))

    @needs("clang-19")
    def test_probes_of_another_release(self):
        old = {"compiler": "clang-19"}
        self.assert_fresh(self.sample(*PROBES, **old), self.commands(*PROBES, **old))

    def test_random_edits_put_no_call_on_another_line(self):
        """Line N of the original has the count N, so each can be followed."""
        for seed in range(40):
            rng = random.Random(seed)
            callees = [rng.choice([None, rng.randrange(60)]) for _ in range(200)]
            records = "".join(
                f" {n}: {n}" + (f" g{callee}:1\n" if callee else "\n")
                for n, callee in enumerate(callees, 1)
            )
            body, places = [], {}
            for n, callee in enumerate(callees, 1):
                if rng.random() < 0.04:
                    body += [rng.choice(["", "s++;"])] * rng.choice([1, 3, 50])
                if rng.random() > 0.02:
                    body.append(f"g{callee}();" if callee else "s++;")
                    places[n] = len(body)
            head = "".join(f"void g{n}(void);" for n in range(60)) + "volatile int s;"
            self.save("\n".join([head, "void f(void) {", *body, "}"]), "f.c")
            profile = self.save(f"f:20100:1\n{records}")
            self.explain(profile, self.commands(files=["f.c"]), "--repair=new")
            moved = re.findall(r"(?m)^ (\d+): (\d+) g", self.text("new"))
            right = [
                places.get(int(n)) == int(line) for line, n in moved if int(n) in places
            ]
            self.assertGreater(
                len(right), 0.9 * sum(1 for n in places if callees[n - 1]), seed
            )
            self.assertTrue(all(right), seed)

    def test_unique_suffixes(self):
        profile = self.sample(UNIQUE)
        self.assert_fresh(profile, self.commands(UNIQUE, *SAMPLED))
        for flags, files in ([], ("main.c", "work.c")), ([UNIQUE], MOVED):
            found = self.findings(
                profile, self.commands(*flags, files=files), "--repair=new"
            )
            self.assertEqual(list(causes(found).values()), ["symbol-renamed"] * 2)
            self.assertEqual(
                self.text("new"), self.text(self.sample(*flags, files=files))
            )

    def test_thin_lto_suffixes(self):
        fresh = self.sample()
        profile = self.save(fresh.read_text().replace("odd", "odd.llvm.123"))
        found = self.findings(profile, self.commands(), "--repair=new")
        self.assertEqual(causes(found), {"odd.llvm.123": "symbol-renamed"})
        self.assertLess(
            len(self.applied_by_clang(profile)), len(self.applied_by_clang("new"))
        )
        self.assertEqual(self.text("new"), self.text(fresh))

    def test_function_gone(self):
        profile = self.sample()
        self.edit("tiny", "small")
        self.assertEqual(
            causes(self.findings(profile, self.commands())), {"tiny": "function-gone"}
        )

    def test_no_debug_information(self):
        profile = self.sample()
        self.save(self.compiled("-Xclang", "-disable-llvm-passes"), "bare.ll")
        self.assertEqual(
            causes(self.findings(profile, "bare.ll"))["work"], "no-debug-info"
        )
        self.edit("(noinline)) void", "(noinline, nodebug)) void")
        self.assertEqual(
            causes(self.findings(profile, self.commands())), {"even": "no-debug-info"}
        )

    def test_cxx_needs_linkage_names_in_both_builds(self):
        self.save(MAIN, "main.cpp")
        self.save(WORK, "work.cpp")
        profile = self.sample(**CXX)
        self.assert_fresh(profile, self.commands(*SAMPLED, **CXX))
        found = self.findings(profile, self.commands(**CXX))
        self.assertEqual(causes(found), {"_ZL4tinyi": "no-debug-info"})
        options = {"file": "work.cpp", "compiler": CLANGXX}
        self.assertLess(
            len(self.applied_by_clang(profile, **options)),
            len(self.applied_by_clang(profile, *SAMPLED, **options)),
        )
        profile = self.sample(debug=["-gline-tables-only"], **CXX)
        found = self.findings(profile, self.commands(*SAMPLED, **CXX))
        self.assertEqual(causes(found), {"work": "no-debug-info"})

    def test_probes(self):
        profile = self.sample(*PROBES)
        self.assertIn("CFGChecksum", profile.read_text())
        self.edit("int rounds) {\n", "int rounds) {\n\n\n")
        self.assert_fresh(profile, self.commands(*PROBES))
        self.assertEqual(
            causes(self.findings(profile, self.commands())), {None: "wrong-kind"}
        )
        self.edit("sink += i;", "if (sink) sink += i;")
        found = self.findings(profile, self.commands(*PROBES))
        self.assertEqual(causes(found), {"even": "control-flow-changed"})

    def test_calling_contexts(self):
        text = "[main:1 @ work]:90:1\n 3: 30 odd:30\n 5: 60 even:60\n"
        text += "[work:5 @ even]:7:1\n 1: 7\n"
        self.edit("int rounds) {\n", "int rounds) {\n\n")
        self.explain(self.save(text), self.commands(), "--repair=new")
        shifted = (
            text.replace(" 3:", " 4:").replace(" 5:", " 6:").replace(":5 @", ":6 @")
        )
        self.assertEqual(self.text("new"), self.text(self.save(shifted)))

    def test_wrong_kind(self):
        found = self.findings(self.sample(), self.commands("-fprofile-use=absent"))
        self.assertEqual(causes(found), {None: "wrong-kind"})

    def test_another_program(self):
        profile = self.sample()
        self.save(
            "int f(int x) { return x; }\nint main() {\n  return f(0);\n}\n", "other.c"
        )
        found = self.findings(profile, self.commands(files=["other.c"]))
        self.assertEqual(
            (causes(found), found["applied"]), ({None: "another-program"}, 0)
        )

    def test_files_without_samples(self):
        profile = self.sample()
        self.save("void idle(void) {}\n", "idle.c")
        self.save("extern void (*hook)(void);\nvoid rare(void) { hook(); }", "rare.c")
        self.save("static void f(void) {}\nvoid (*hook)(void) = f;", "hook.c")
        call = "void rare(void); if (argc > 5) rare(); return work"
        self.edit("return work", call, "main.c")
        files = [*MOVED, "idle.c", "rare.c", "hook.c"]
        found = self.findings(profile, self.commands(files=files))
        self.assertEqual([gap["file"] for gap in found["unprofiled"]], ["idle.c"])
        self.assertEqual(found["unsampled"], ["hook.c", "rare.c"])

    def test_a_copy_in_the_callee_is_not_dropped_twice(self):
        source = "void h(void), k(void);\nvoid g(void) {\n  h();\n}\nvoid f(void) {"
        self.save(source + "\n\n\n  h();\n  k();\n\n\n  g();\n  g();\n}\n", "f.c")
        profile = self.save(
            "f:100:0\n 1: 20 h:1\n 2: 20 k:1\n 3: g:60\n  1: 60\n  !Attributes: 4\n"
            "g:60:1\n 1: 60\n"
        )
        found = self.findings(profile, self.commands(files=["f.c"]), "--repair=new")
        repair = found["repair"]
        self.assertEqual((repair["dropped"], repair["total"]), (0, 100))


unittest.main()
