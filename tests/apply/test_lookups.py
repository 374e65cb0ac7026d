# REQUIRES: apply, llvm-22
# RUN: %python %s
"""A single file is searched for a module's functions; standard input is read whole."""

import struct
import unittest

from sampled import arms, caller, entries, two_arms, with_lines
from workspace import CLANG, OPT, Workspace, counters_of, entry_count, record

SOURCE = """\
__attribute__((noinline)) static int helper(int n) { return n * n; }
int run(int n) { return helper(n); }
"""
UNRELATED = record("unrelated", 1, [900000]) + record("lib/other.c;helper", 1, [3])


class Lookups(Workspace):
    def merge(self, text, *options):
        self.call("pgokit", "merge", self.write("in.txt", text), *options, "-o", "p")
        return self.folder / "p"

    def same(self, module, *options):
        with open(self.folder / "p", "rb") as file:
            whole = self.apply("-", module, *options, stdin=file)
        done = self.apply("p", module, *options)
        self.assertEqual((done.stdout, done.stderr), (whole.stdout, whole.stderr))
        return done


class Counters(Lookups):
    def setUp(self):
        super().setUp()
        self.write("util.c", SOURCE)
        self.call(CLANG, "-S", "-emit-llvm", "util.c", "-o", "in.ll")
        counted = self.call(OPT, "-passes=pgo-instr-gen", "-S", "in.ll").stdout
        self.hash = counters_of(counted)["run"][0]

    def profile(self, *statics, public="run", head=":ir\n"):
        text = head + UNRELATED + record(public, self.hash, [50])
        return self.merge(text + "".join(record(n, self.hash, [40]) for n in statics))

    def test_static_functions(self):
        for statics, public, count, warning in [
            (["util.c;helper", "b/util.c;helper"], "run", 40, ""),
            (["util.c:helper"], "run", 40, ""),
            (["a/util.c;helper"], "run", 40, "taking the profile's 'a/util.c'"),
            (["a/util.c;helper", "b/util.c;helper"], "run", None, "could be"),
            (["a/util.c;helper", "util.c;gone"], "run", None, ""),
            (["a/util.c;helper"], "walk", None, "none of this module's functions"),
        ]:
            with self.subTest(statics=statics, public=public):
                self.profile(*statics, public=public)
                done = self.same("in.ll")
                self.assertEqual(entry_count(done.stdout, "helper"), count)
                self.assertIn(warning, done.stderr)

    def test_a_moved_source_without_an_extension(self):
        self.write("util", SOURCE)
        self.call(CLANG, "-S", "-emit-llvm", "-xc", "./util", "-o", "in.ll")
        self.profile("a/util;helper")
        self.assertEqual(entry_count(self.same("in.ll").stdout, "helper"), 40)

    def test_context_sensitive_counts(self):
        self.profile(head=":csir\n" + record("late", 1 << 60, [5]))
        warnings = self.same("in.ll").stderr
        self.assertIn("context-sensitive counts are left out", warnings)

    def test_the_stored_summary_decides_as_in_clang(self):
        path = self.profile("util.c;helper")
        total = struct.pack("<Q", 900093)
        path.write_bytes(path.read_bytes().replace(total, struct.pack("<Q", 123456)))
        flags = "-fprofile-use=p", "-S", "-emit-llvm", "-o-"
        theirs = self.call(CLANG, *flags, "util.c")
        for ir in theirs.stdout, self.apply("p", "in.ll").stdout:
            self.assertIn('"TotalCount", i64 123456', ir)

    def test_cc_reads_only_its_own_records(self):
        path = self.profile("util.c;helper")
        command = "pgokit", "cc", "-p", "p", CLANG, "-c", "util.c"
        for name, status in (b"unrelated", 0), (b"util.c;helper", 1):
            data = bytearray(path.read_bytes())
            data[data.index(name) + len(name) + 12] = 99  # in its number of counters
            path.write_bytes(data)
            self.call("pgokit", "show", "p", status=1)
            done = self.call(*command, status=status)
        self.assertRegex(done.stderr, "p: truncated.* offset")
        self.assertFalse((self.folder / "util.o").exists())


class Samples(Lookups):
    def check(self, code, profile, *options):
        """Return the result with names, having compared that with hashes too."""
        self.write("in.ll", with_lines(code))
        for more in ["--use-md5", "--compress-all-sections"], []:
            self.merge(profile, *options, *more)
            done = self.same("in.ll", "--print-remarks")
        return done

    def test_suffixes(self):
        code = two_arms("f") + two_arms("g.part.0") + two_arms("h.__uniq.1")
        names = "f.llvm.7", "g", "h"
        profile = "".join(f"{name}:60:9\n{arms(20, 10)}" for name in names)
        ir = self.check(code, profile).stdout
        for name in "f", "g.part.0", "h.__uniq.1":
            self.assertTrue(entries(ir, name), name)
        # After one unique name anywhere, suffixes tell functions apart.
        ir = self.check(code, profile + "other:5:1\n 1: 5 k.__uniq.2:5\n").stdout
        self.assertIn(entries(ir, "h.__uniq.1"), (None, 2**64 - 1))

    def test_hint_from_another_function(self):
        code = two_arms("note", "define internal void") + caller("main", "note")
        profile = "main:9:1\n 1: 9\nother:5:1\n 1: 5 _ZL4notei.__uniq.2:5\n"
        warnings = self.check(code, profile).stderr
        self.assertIn("-funique-internal-linkage-names", warnings)

    def test_symbol_list(self):
        code = "".join(map(two_arms, ["f", "idle", "inlined", "unlisted"]))
        profile = f"f:60:9\n{arms(20, 10)}other:5:1\n 1: inlined:5\n  1: 5\n"
        symbols = self.write("symbols", "early\nf\nidle\ninlined\n")
        ir = self.check(code, profile, f"--prof-sym-list={symbols}").stdout
        self.assertEqual(entries(ir, "idle"), 0)
        self.assertNotEqual(entries(ir, "inlined"), 0)
        self.assertNotEqual(entries(ir, "unlisted"), 0)

    def test_masked_discriminators_change_the_thresholds(self):
        self.write("in.ll", with_lines(two_arms("f")))
        self.merge("f:60:9\n 1: 10\n 1.256: 20\n 2: 20\n 3: 10\n", "--profile-isfs")
        self.assertIn('"MaxCount", i64 20', self.same("in.ll").stdout)
        masked = self.same("in.ll", "--fs-discriminator-pass=Base")
        self.assertIn('"MaxCount", i64 30', masked.stdout)

    def test_contexts(self):
        code = two_arms("g") + caller("f", "g", "outside")
        code += "declare void @outside(i1, ptr)\n"
        profile = "[main:1 @ f]:900:300\n 1: 300\n 2: 300\n"
        profile += f"[main:1 @ f:1 @ g]:600:300\n{arms(200, 100)}"
        profile += "[main:1 @ f:2 @ outside]:800:300\n 1: 800\n[main]:9:1\n 1: 9\n"
        self.assertIn("inlined", self.check(code, profile).stderr)


unittest.main()
