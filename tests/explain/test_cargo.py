# REQUIRES: apply, elf, llvm-22
# UNSUPPORTED: quick
# RUN: %python %s
"""Cargo projects, with an instrumented build and rustc's warnings as the oracles."""

import json
import os
import re
import unittest

from project import Project, causes, needs, problems, renames

MANIFEST = """\
[package]
name = "app"
version = "%s"
edition = "2021"
[dependencies]
steps = { path = "steps" }
[build-dependencies]
steps = { path = "steps" }
[profile.shipped]
inherits = "release"
codegen-units = 1
"""
LIBRARY = """\
#[inline(never)]
pub fn collatz(mut n: u64) -> u64 {
    let mut steps = 0;
    while n != 1 {
        n = if n % 2 == 0 { n / 2 } else { 3 * n + 1 };
        steps += 1;
    }
    steps
}
"""
MAIN = """\
use std::hint::black_box;
#[inline(never)]
fn weigh<const N: u64>(n: u64) -> u64 {
    if n % N == 0 {
        black_box(n);
    }
    n + N
}
fn main() {
    let rounds: u64 = std::env::args().nth(1).map_or(1000, |n| n.parse().unwrap());
    for n in 1..rounds {
        black_box(steps::collatz(n));
        black_box(weigh::<3>(n));
        if n % 4 == 0 {
            black_box(weigh::<7>(n));
        }
        black_box(format!("{n:e}"));
    }
}
"""
BOTH = ["app/src/main.rs", "app/steps/src/lib.rs"]
# rustup finds its toolchains through these.
KEPT = "PATH", "HOME", "RUSTUP_HOME", "CARGO_HOME", "RUSTUP_TOOLCHAIN"


@needs("cargo")
class Cargo(Project):
    def setUp(self):
        super().setUp()
        self.environment = {
            k: v for k, v in os.environ.items() if k in KEPT or "SAN_" in k
        }
        if (
            int(re.search(r"LLVM version: (\d+)", self.run_tool("rustc", "-vV"))[1])
            < 19
        ):
            self.skipTest("rustc is older than 1.82")
        self.save(MANIFEST % "1.0.0", "app/Cargo.toml")
        self.save(MAIN, "app/src/main.rs")
        self.save("fn main() { steps::collatz(27); }", "app/build.rs")
        self.save(
            '[package]\nname = "steps"\nversion = "1.0.0"', "app/steps/Cargo.toml"
        )
        self.save(LIBRARY, "app/steps/src/lib.rs")

    def build(self, flags, *words):
        env = self.environment | {"RUSTFLAGS": flags}
        command = ["cargo", "build", "--offline", "--target-dir=../out"]
        self.run_tool(
            *command, *words or ["--release"], cwd=self.folder / "app", env=env
        )

    def train(self, *words, program="release/app"):
        raw = self.path()
        self.build(f"-Cprofile-generate={raw}", *words)
        self.run_tool(f"out/{program}")
        return self.merge(raw)

    def judge(self, flags, *words, status=0):
        env = self.environment | ({"RUSTFLAGS": flags} if flags else {})
        command = [
            "pgokit",
            "explain",
            "--json",
            "--cargo=app",
            "--cargo-arg=--offline",
        ]
        return json.loads(self.run_tool(*command, *words, status=status, env=env))

    def test_counters(self):
        profile = self.train()
        use = f"-Cprofile-use={profile}"
        before = set(self.folder.rglob("*"))
        found = self.judge(use, "--check-build", "--fail-under=100")
        self.assertEqual(set(self.folder.rglob("*")), before)
        self.assertEqual((found["losses"], found["mismatched"]), ([], []))
        by_binary = self.findings(profile, "out/release/app")
        self.assertEqual(found["applied"], by_binary["applied"])
        self.assertEqual(found["total"] + found["foreign"], by_binary["total"])
        self.assertGreater(found["foreign"], 100)
        self.assertEqual(by_binary["uninstrumented"], 0)

        self.edit(
            "steps += 1;", "steps += 1; if n == 0 { break; }", "app/steps/src/lib.rs"
        )
        self.build(use)
        self.assertRegex(self.stderr, "hash mismatch.*collatz")
        (loss,) = self.judge(use)["losses"]
        self.assertEqual(
            (loss["demangled"], loss["cause"]),
            ("steps::collatz", "control-flow-changed"),
        )
        self.assertIn("rustc", loss["fix"])

    def test_broken_builds(self):
        profile = self.train()
        found = self.judge("", "-p", profile, "--check-build", status=2)
        self.assertEqual(problems(found), [("profile-not-used", BOTH)])
        self.assertIn("-Cprofile-use", found["problems"][0]["fix"])
        self.assertNotIn("-fprofile", str(found))
        found = self.judge("-C profile_use=/absent", "-p", profile)
        self.assertEqual(problems(found), [("other-profile", BOTH)])

    def test_the_configuration_and_a_profile_of_cargo(self):
        profile = self.train("--profile=shipped", program="shipped/app")
        settings = f'[build]\nrustflags = ["-Cprofile-use={profile}"]\n'
        settings += 'rustc-wrapper = "absent-cache"'
        self.save(settings, "app/.cargo/config.toml")
        self.judge(
            "", "--cargo-arg=--profile=shipped", "--check-build", "--fail-under=100"
        )

    def test_instances_of_a_generic_are_told_apart(self):
        profile = self.train()
        self.save(MANIFEST % "1.0.1", "app/Cargo.toml")
        found = self.judge("", "-p", profile, "--repair=new")
        self.assertEqual(sum("weigh" in name for name in renames(found)), 2)
        self.assertGreaterEqual(found["repair"]["percent"], 99.9)
        shown = ["--function=weigh", "--counts"]
        new, fresh = (
            self.show(p, *shown).split("Instrumentation")[0]
            for p in ("new", self.train())
        )
        self.assertEqual(new, fresh)

    @unittest.skipUnless(
        "PGOKIT_MAY_SAMPLE" in os.environ, "this machine cannot sample"
    )
    def test_samples(self):
        self.environment |= {"RUSTC_BOOTSTRAP": "1"}
        lines = "-Cdebuginfo=1 -Cstrip=none -Zdebug-info-for-profiling"
        record = ["record", "-o", "app.prof", "--", "out/release/app", "2000000"]
        self.build("")
        self.fails("-Cdebuginfo=1", *record)
        self.assertNotIn("-gline-tables-only", self.stderr)
        self.build(lines)
        self.run_tool("pgokit", *record)
        self.assertNotIn("pseudo-probe", self.stderr)
        use = f"-Zprofile-sample-use={self.folder}/app.prof"
        found = self.judge(f"{lines} {use}", "--check-build", "--fail-under=95")
        self.assertGreater(found["foreign"], 0)

        found = self.judge(use, "--check-build", status=2)
        self.assertIn("no-debug-info", causes(found).values())
        self.assertIn("-Cdebuginfo=1", found["losses"][0]["fix"])

    def test_bad_projects(self):
        self.fails("absent", "explain", "--cargo=absent")
        self.fails("Cargo.toml", "explain", "--cargo=.")
        self.fails("write --cargo=", "explain", "app/Cargo.toml")
        self.edit("steps += 1;", "steps += one;", "app/steps/src/lib.rs")
        self.run_tool(
            "pgokit", "explain", "--cargo=app", status=1, env=self.environment
        )
        self.assertRegex(self.stderr, r"(?s)it does not build.*cannot find value `one`")


unittest.main()
