"""The flags that `record` prints, and what becomes of programs built with them."""

# REQUIRES: pgokit-perf, x86-64-linux, llvm-22, perf_event_open
# RUN: rm -rf %t && mkdir %t && cd %t && %python %s

import os
import re
import shutil
import unittest
from pathlib import Path

from clang_releases import each_clang
from programs import build, driver, functions, parse, probe_flags, run
from tool_test import has_tool

SOURCE = """\
__attribute__((noinline)) static unsigned step(unsigned n)
{
    return n % 2 ? 3 * n + 1 : n / 2;
}

unsigned work(void)
{
    unsigned count = 0;
    for (volatile unsigned n = 27; n != 1; n = step(n))
        count++;
    return count;
}
"""
MANIFEST = '[package]\nname = "app"\nversion = "1.0.0"\nedition = "2021"\n[workspace]\n'
MAIN = """\
use std::hint::black_box;
#[inline(never)]
fn collatz(mut n: u64) -> u64 {
    let mut steps = 0;
    while n != 1 {
        n = black_box(if n % 2 == 0 { n / 2 } else { 3 * n + 1 });
        steps += 1;
    }
    steps
}
fn main() {
    println!("{}", (1..1_000_000).map(collatz).sum::<u64>());
}
"""


def save(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)
    return Path(path).resolve()


def record(*arguments):
    report = run("pgokit", "record", "--text", "-o", "out.prof", *arguments).stderr
    return parse(Path("out.prof").read_text()), report


def entry_count(ir, function):
    """Return the count that the compiler gave a function, or -1 if it found none."""
    node = re.search(rf"(?m)^define .*@\S*{function}.* !prof (!\d+)", ir)[1]
    pattern = rf'(?m)^{node} = !{{!"function_entry_count", i64 (-?\d+)'
    return int(re.search(pattern, ir)[1])


def prefix_map(source):
    return f"-fmacro-prefix-map={source.parent}=."


class Clang(unittest.TestCase):
    @each_clang(first=13)
    def test_the_flags_compile_and_link_without_a_warning(self, clang, release):
        source = save("plain/main.c", "int main(void) { return 0; }")
        for step in ["-c", source, "-o", "main.o"], ["main.o", "-o", "main"]:
            self.assertEqual(run(clang, "-O2", *probe_flags(), *step).stderr, "")

    @each_clang(first=13)
    def test_a_prefix_map_gives_the_same_names_in_any_folder(self, clang, release):
        plain, mapped = set(), set()
        for source in save("old/work.c", SOURCE), save("new/work.c", SOURCE):
            for names, flags in (plain, []), (mapped, [prefix_map(source)]):
                code = run(clang, *probe_flags(), *flags, "-S", source, "-o-").stdout
                names.update(re.findall(r"step\w*\.__uniq\.\d+", code))
        self.assertEqual((len(plain), len(mapped)), (2, 1))

    def test_a_profile_survives_a_move_with_a_prefix_map(self):
        old, new = save("old/work.c", SOURCE), save("new/work.c", SOURCE)
        clang = ["clang-22", "-O2", *probe_flags()]
        run(*clang, prefix_map(old), old, driver(), "-o", "movable")
        record("./movable", "spin", 200)
        use = [*clang, "-fprofile-sample-use=out.prof", "-S", "-emit-llvm", "-o-", new]
        self.assertGreater(entry_count(run(*use, prefix_map(new)).stdout, "step"), 0)

    def test_names_that_depend_on_the_folder_are_warned_of(self):
        source = save("old/work.c", SOURCE)
        inlined = save("old/inlined.c", SOURCE.replace("noinline", "always_inline"))
        public = save("old/public.c", SOURCE.replace("static ", ""))
        for words, is_warned in (
            ([source], True),
            ([inlined], True),
            ([source, "-gsplit-dwarf", "-g"], True),
            ([source, prefix_map(source)], False),
            (["old/work.c"], False),
            ([public], False),
        ):
            run("clang-22", "-O2", *probe_flags(), *words, driver(), "-o", "app")
            _, report = record("./app", "spin", 100)
            advice = rf"such as {re.escape(str(words[0]))}.*prefix-map.*--repair"
            self.assertEqual("absolute paths" in report, is_warned, words)
            self.assertEqual(bool(re.search(advice, report)), is_warned, words)


class Stripping(unittest.TestCase):
    def probe_sections(self, path):
        sections = run("llvm-readelf-22", "-S", "-W", path).stdout
        return set(re.findall(r"\.pseudo_probe\w*", sections))

    def test_a_library_ships_without_probes_and_is_still_profiled(self):
        both = {".pseudo_probe", ".pseudo_probe_desc"}
        full = build("libfull.so", *probe_flags(), "-shared", "-fPIC")
        for strip, options, left in (
            ("strip", [], both),
            ("llvm-strip-22", ["--strip-unneeded"], both),
            ("llvm-strip-22", [], set()),
            ("llvm-strip-22", ["--strip-unneeded", "-R", ".pseudo_probe*"], set()),
            ("strip", ["-R", ".pseudo_probe*"], set()),
        ):
            run(strip, *options, full, "-o", "libshipped.so")
            self.assertEqual(self.probe_sections("libshipped.so"), left, options)
        run("clang-22", driver(), "./libshipped.so", "-o", "user")
        run("objcopy", "--only-keep-debug", full, "library.debug")
        for files in (
            [f"--binary={full}"],
            ["--binary=libshipped.so", "--debug-file=library.debug"],
        ):
            counts, report = record(*files, "./user", "spin", 300)
            self.assertLessEqual({"work", "often", "choose"}, functions(counts))
            self.assertIn("by pseudo-probe", report)


class Rust(unittest.TestCase):
    def ask(self, script, status=0):
        rustc = save("fake-rustc", f"#!/bin/sh\n{script}\n")
        rustc.chmod(0o755)
        env = os.environ | {"RUSTC": str(rustc)}
        return run("pgokit", "record", "--print-rustflags", env=env, status=status)

    def test_the_option_is_spelled_as_the_compiler_lists_it(self):
        for kind in "-Z", "-C":
            for name in "debug-info-for-profiling", "debuginfo-for-profiling":
                done = self.ask(f'[ "$1" != {kind}help ] || echo "{kind} {name}=val"')
                self.assertEqual(done.stdout.split()[-1], kind + name)

    def test_an_unusable_compiler_is_an_error(self):
        self.assertIn("has no option", self.ask("true", status=1).stderr)
        done = self.ask("echo no toolchain >&2; exit 3", status=1)
        self.assertIn("status 3: no toolchain", done.stderr)
        env = os.environ | {"RUSTC": "./absent"}
        done = run("pgokit", "record", "--print-rustflags", env=env, status=1)
        self.assertRegex(done.stderr, "named by RUSTC: .*absent")

    def test_other_arguments_are_refused(self):
        for other in "--print-cflags", "./app":
            done = run("pgokit", "record", "--print-rustflags", other, status=1)
            self.assertIn("takes no other arguments", done.stderr)

    def test_cargo_builds_with_the_flags_and_applies_the_profile(self):
        if not has_tool(self, "cargo"):
            return
        save("crate/Cargo.toml", MANIFEST)
        save("crate/src/main.rs", MAIN)
        flags = run("pgokit", "record", "--print-rustflags").stdout.strip()

        def cargo(flags, *words):
            shutil.rmtree("crate/target", ignore_errors=True)
            env = os.environ | {"RUSTC_BOOTSTRAP": "1", "RUSTFLAGS": flags}
            command = ["cargo", words[0], "--offline", "--release", *words[1:]]
            run(*command, cwd="crate", env=env)

        cargo(flags, "build")
        release = re.search(r"LLVM version: (\d+)", run("rustc", "-vV").stdout)[1]
        profile, program = Path("rust.prof").resolve(), "crate/target/release/app"
        done = run("pgokit", "record", f"--for-llvm={release}", "-o", profile, program)
        kind = "-C" if "profile-sample-use" in run("rustc", "-Chelp").stdout else "-Z"
        use = f"{flags} {kind}profile-sample-use={profile}"
        cargo(use, "rustc", "--", "--emit=llvm-ir,link")
        (ir,) = Path("crate/target/release").rglob("app-*.ll")
        self.assertGreater(entry_count(ir.read_text(), "collatz"), 0)
        self.assertEqual(run(program).stdout, done.stdout)


unittest.main()
