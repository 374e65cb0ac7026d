# RUN: %python %s
# REQUIRES: optimize, llvm-22
# UNSUPPORTED: quick, sanitizers
"""`optimize` with a given profile, with samples, and with further rounds."""

import shutil
import unittest

from projects import (
    CLANG,
    CMAKE,
    MAKE,
    QUICK_TIMING,
    SOURCES,
    OptimizeTest,
    needs,
    needs_sampling,
    redone,
    script,
)

OTHER_PROGRAM = ":ir\nelsewhere\n1\n2\n9000000\n100\n"


@needs("make")
class GivenProfile(OptimizeTest):
    def use(self, profile):
        return self.optimize_fully(f"--profile={profile}", train=None)

    @needs("cmake")
    def test_a_committed_profile_in_another_checkout(self):
        self.write(SOURCES)
        sources = [self.source / "main.c", self.source / "work.c"]
        self.run_here(CLANG, "-O3", "-fprofile-generate=raw", *sources, "-o", "app")
        self.run_here("./app")
        committed = self.merge(self.source / "raw").read_bytes()

        self.place(self.folder / "elsewhere")
        self.write(CMAKE)
        profile = self.save(committed, self.out / "default.profdata")
        result = self.use("pgo/default.profdata")
        self.assertIn("was repaired", result["notes"][0])
        self.assertEqual(result["profile"], str(self.out / "fitted.profdata"))
        self.assertEqual(profile.read_bytes(), committed)
        self.assert_step_is_hot()

    def test_changed_profiles_and_ones_that_do_not_fit(self):
        self.write(MAKE)
        self.optimize_fully()
        profile = self.out / "default.profdata"
        doubled = self.merge(profile, profile)
        self.assertIn("optimized", redone(self.use(doubled)))
        self.assertNotIn("optimized", redone(self.use(doubled)))

        good = profile.read_bytes()
        self.save("", "counters/main.gcda").write_text("counts")
        for path, status, message in (
            (self.save(OTHER_PROGRAM), 2, "fails its check"),
            (self.save(good[:-40]), 1, ".prof"),
            (self.save(""), 1, "empty"),
            (self.folder / "absent", 1, "No such file"),
            (self.folder / "counters", 1, "gcc's counters"),
        ):
            arguments = [f"--profile={path}"]
            self.optimize_fails(message, arguments=arguments, status=status, train=None)
        self.assertEqual(profile.read_bytes(), good)

    def test_gccs_counters_in_another_checkout(self):
        self.environment["CC"] = "gcc"
        self.write(MAKE)
        self.optimize_fully()
        counters = shutil.copytree(self.out / "gcc-profile", self.folder / "counters")

        self.place(self.folder / "elsewhere")
        self.write(MAKE)
        self.assertIn("With gcc", self.use(counters)["unchecked"][0])
        self.assert_step_is_hot()

        self.edit("work.c", "rare += n;", "while (rare < n) rare += 7;")
        self.optimize(f"--profile={counters}", train=None)
        self.assertIn("do not match the profile", self.stderr)
        arguments = [f"--profile={self.save(OTHER_PROGRAM)}"]
        self.optimize_fails("needs a folder of .gcda", arguments=arguments, train=None)


@needs("make")
class Methods(OptimizeTest):
    @needs_sampling
    def test_samples_and_their_reuse(self):
        self.write(MAKE | {"input": "400000000"})
        result = self.optimize("--method=samples", train=["{}/app", "input"])
        self.assertIn("sampled", redone(result))
        self.assertGreater(result["percent"], 50)
        profile = shutil.copy(result["profile"], self.folder)
        self.assertIn("step", self.show("--sample", profile))

        given = self.optimize(f"--profile={profile}", train=None)
        self.assertEqual(given["method"], "samples")
        self.assertEqual(given["flags"], result["flags"])

    @needs("ld.lld-22")
    def test_best_keeps_only_a_round_that_gains(self):
        bench = 'case "$1" in */cs-optimized*) ;; *) sleep .1;; esac'
        self.write(MAKE | {"bench": script(bench)})
        result = self.optimize("--best", "--bench=./bench {}", QUICK_TIMING)
        kept = {round["name"]: round["kept"] for round in result["rounds"]}
        self.assertEqual(kept, {"context-sensitive": True, "bolt": False})
        (winner,) = self.out.glob("work/cs-optimized-*/tree/**/app")
        self.assertTrue(winner.samefile(self.out / "optimized/app"))
        shown = self.show("--showcs", "--all-functions", result["profile"])
        self.assertIn("step", shown)
        self.assert_edition(1)


unittest.main()
