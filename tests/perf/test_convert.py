"""Recordings without branch stacks, made up from the steps of real processes."""

# REQUIRES: pgokit-perf, x86-64-linux, llvm-22
# RUN: rm -rf %t && mkdir %t && cd %t && %python %s

import random
import re
import shutil
import subprocess
import unittest
from pathlib import Path

from programs import INPUTS, LINES, build, build_id, calls, convert, driver, functions
from programs import parse, probe_flags, refusal, run, single_step
from recordings import PAGE_FAULTS, ROUND, Recording, record
from tool_test import has_tool

RAN = {"work", "often", "seldom", "choose"}


def sampled(program, binary=None, steps=None, **kind):
    """Return a recording with one sample for each instruction that ran."""
    steps = steps or single_step(program)
    binary = binary or program
    recording = Recording(**kind)
    recording.map(1, steps.mappings, {str(binary): build_id(binary)})
    recording.hit(1, *steps.addresses)
    return recording


def profile_of(program, *options):
    return convert(sampled(program).save(), program, *options)


def setUpModule():
    global APP, STEPS, EXPECTED
    APP = build("app", *probe_flags())
    STEPS = single_step(APP)
    EXPECTED = convert(sampled(APP, steps=STEPS).save("app.data"), APP)


class Estimates(unittest.TestCase):
    def test_even_samples_give_the_true_counts(self):
        self.assertEqual(functions(EXPECTED), RAN)
        iterations = calls(EXPECTED, "work")["choose"]
        self.assertAlmostEqual(EXPECTED["choose", "head"] / iterations, 1, delta=0.01)
        self.assertAlmostEqual(
            EXPECTED["seldom", "head"] / iterations, 0.25, delta=0.01
        )
        self.assertNotIn("never", calls(EXPECTED, "work"))

    def test_the_cases_of_a_jump_table_add_up_to_the_entries(self):
        cases = [EXPECTED["choose", str(probe)] for probe in range(2, 8)]
        self.assertEqual(cases, [cases[0]] * 6)
        self.assertEqual(sum(cases), EXPECTED["choose", "head"])

    def test_clang_applies_the_profile(self):
        for flags in probe_flags(), LINES:
            program = build("applied", *flags)
            run(
                "pgokit",
                "convert",
                sampled(program).save(),
                "--binary=applied",
                "-o",
                "p",
            )
            use = [
                "-O2",
                *flags,
                "-fprofile-sample-use=p",
                "-Werror",
                "-S",
                "-emit-llvm",
            ]
            ir = run("clang-22", *use, INPUTS / "work.c", "-o", "-").stdout
            node = re.search(r"define .*@choose\(.*!prof (!\d+)", ir)[1]
            self.assertRegex(
                ir, node + r' = !\{!"function_entry_count", i64 [1-9]\d{4}'
            )

    def test_the_report(self):
        recording = sampled(APP, steps=STEPS)
        recording.hit(1, *[16] * 500)
        recording.lose(40)
        recording.lose(2)
        command = ["pgokit", "convert", f"--binary={APP}", "-o", "p"]
        report = run(*command, recording.save()).stderr
        start, size, _, _ = next(m for m in STEPS.mappings if m[3] == str(APP))
        inside = sum(start <= at < start + size for at in STEPS.addresses)
        total = len(STEPS.addresses) + 500
        self.assertRegex(report, rf"{inside} used of {total} .*; 42 lost")
        self.assertRegex(report, r"Attributed: +9\d\.\d%")
        self.assertIn("long enough", report)
        del recording.records[100:]
        self.assertRegex(
            run(*command, recording.save()).stderr, r"record about \d+ times"
        )


class Layouts(unittest.TestCase):
    def test_inputs_are_not_overwritten(self):
        debug = shutil.copy(APP, "app.debug")
        for output in "./app.data", APP, debug:
            command = ["convert", "app.data", "--binary=app", "-o", output]
            command += ["--debug-file=app.debug"]
            self.assertIn("named twice", run("pgokit", *command, status=1).stderr)

    def test_every_layout_gives_one_profile(self):
        recording = sampled(APP, steps=STEPS)
        recording.records.insert(50, record(4000, bytes(24)))
        command = ["pgokit", "convert", "-", f"--binary={APP}", "--text", "-o", "-"]
        for _ in "plain", "compressed":
            layouts = recording.as_file(), recording.as_pipe()
            for data in *layouts, recording.as_injected_file():
                Path("saved").write_bytes(data)
                self.assertEqual(convert("saved", APP), EXPECTED)
                self.assertEqual(parse(run(*command, input=data).stdout), EXPECTED)
            recording.compress()

    def test_a_mapping_may_come_a_round_after_its_samples(self):
        recording = sampled(APP, steps=STEPS)
        count, records = len(STEPS.mappings), recording.records
        recording.records = [*records[count:], record(ROUND), *records[:count]]
        self.assertEqual(convert(recording.save(), APP), EXPECTED)

    def test_damage_is_an_error_and_never_a_crash(self):
        recording = sampled(APP, steps=STEPS)
        del recording.records[30:]
        dice, whole = random.Random(1), recording.as_file()
        for size in 5, 50, 150, 300, len(whole) - 3:
            Path("cut").write_bytes(whole[:size])
            self.assertIn("cut:", refusal("convert", "cut", f"--binary={APP}"))
        for _ in range(100):
            data = bytearray(dice.choice([whole, recording.as_pipe()]))
            for _ in range(3):
                data[dice.randrange(700)] = dice.choice([0, 1, 128, 255])
            command = ["pgokit", "convert", "-", f"--binary={APP}", "-o", "p"]
            done = subprocess.run(command, input=data, capture_output=True)
            self.assertIn(done.returncode, (0, 1), done.stderr)


class Mappings(unittest.TestCase):
    def test_each_process_has_its_own(self):
        ids, shift = {str(APP): build_id(APP)}, 0x1000
        recording = Recording()
        recording.map(1, STEPS.mappings, ids)
        recording.map(2, [(at + shift, *rest) for at, *rest in STEPS.mappings], ids)
        recording.fork(1, 3)
        recording.fork(1, 4)
        recording.exec(4)
        recording.fork(1, 5)
        recording.map(5, [(*place, "/other") for *place, _ in STEPS.mappings], {})
        for index, address in enumerate(STEPS.addresses):
            pid = 1 + index % 3
            recording.hit(pid, address + (shift if pid == 2 else 0))
            recording.hit(4 + index % 2, address)
        self.assertEqual(convert(recording.save(), APP), EXPECTED)

    def test_linkers_and_kinds_of_file(self):
        for linker in "-fuse-ld=bfd", "-fuse-ld=lld-22":
            with self.subTest(linker):
                self.assertEqual(
                    profile_of(build("pie", *probe_flags(), linker)), EXPECTED
                )
                fixed = build("fixed", *probe_flags(), linker, "-no-pie")
                self.assertEqual(calls(profile_of(fixed), "work").keys(), {"choose"})
                library = build("lib.so", *probe_flags(), linker, "-shared", "-fPIC")
                run("clang-22", driver(), library, "-o", "user")
                counts = convert(sampled("./user", library).save(), library)
                self.assertEqual(functions(counts), RAN)
                self.assertEqual(calls(counts, "work").keys(), {"choose"})

    def test_build_ids(self):
        self.assertEqual(convert("app.data", shutil.copy(APP, "renamed")), EXPECTED)
        Path("new").mkdir()
        rebuilt = build("new/app", *probe_flags(), "-O1")
        message = refusal("convert", "app.data", f"--binary={rebuilt}")
        self.assertRegex(
            message, f"mismatch.*{build_id(APP).hex()}.*{build_id(rebuilt).hex()}"
        )
        nameless = build("nameless", *probe_flags(), "-Wl,--build-id=none")
        command = ["convert", sampled(nameless).save(), "--binary=nameless", "-o", "p"]
        self.assertIn("--build-id", run("pgokit", *command).stderr)


class DebugInformation(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.expected = profile_of(build("lines", *LINES))

    def test_inline_stacks_and_discriminators(self):
        self.assertEqual(functions(self.expected), RAN)
        sites = {place[1:3] for place in self.expected if len(place) == 4}
        self.assertEqual({outer for outer, _ in sites}, {"2: outer"})
        self.assertEqual(len(sites), 2)
        for _, inner in sites:
            self.assertRegex(inner, r"2\.\d+: inner")

    def test_a_call_without_a_line_counts_for_the_callee(self):
        source = (INPUTS / "work.c").read_text()
        Path("merged.c").write_text(
            source.replace("\treturn outer(", "#line 0\n\treturn outer(")
        )
        flags = ["-O2", "-Wl,--build-id", *LINES]
        run("clang-22", *flags, "merged.c", driver(), "-o", "merged")
        found = profile_of(Path("merged").resolve())
        inlined = {
            ("outer", *place[2:]): count
            for place, count in self.expected.items()
            if place[:2] == ("often", "2: outer")
        }
        self.assertEqual(
            {place: n for place, n in found.items() if place[0] == "outer"},
            {**inlined, ("outer", "head"): 0},
        )
        self.assertEqual({p for p in found if p[0] == "often" and len(p) > 2}, set())

    def test_every_form_of_dwarf_gives_one_profile(self):
        Path("extra.c").write_text("int extra(int x) { return x + 1; }")
        run("clang-22", "-gdwarf-4", "-c", "extra.c")
        for flags in (
            "-gdwarf-4",
            "-gdwarf-5 extra.o",
            "-gdwarf-4 -gsplit-dwarf",
            "-gdwarf-5 -gsplit-dwarf",
            "-g -gz=zlib",
        ):
            with self.subTest(flags):
                program = build("dwarf", *LINES, *flags.split())
                self.assertEqual(profile_of(program), self.expected)

    def test_separate_debug_files(self):
        for flags, expected in (LINES, self.expected), (probe_flags(), EXPECTED):
            program = build("shipped", *flags)
            recording = sampled(program).save()
            run("llvm-objcopy-22", "--only-keep-debug", program, "shipped.debug")
            run("llvm-strip-22", program)
            self.assertIn(
                "--debug-file", refusal("convert", recording, "--binary=shipped")
            )
            self.assertEqual(
                convert(recording, program, "--debug-file=shipped.debug"), expected
            )
            run("llvm-objcopy-22", "--add-gnu-debuglink=shipped.debug", program)
            self.assertEqual(convert(recording, program), expected)
        message = refusal("convert", "app.data", "--binary=app", "--debug-file=lines")
        self.assertIn("another build", message)

    def test_other_compilers(self):
        self.assertEqual(functions(profile_of(build("gcc", "-g", compiler="gcc"))), RAN)
        for release in 14, 16, 19:
            if has_tool(self, f"clang-{release}"):
                program = build("old", *probe_flags(), compiler=f"clang-{release}")
                self.assertEqual(functions(profile_of(program)), RAN, release)

    def test_unusable_inputs_say_what_to_do(self):
        for flags in [], ["-gline-tables-only"], ["-fpseudo-probe-for-profiling"]:
            program = build("unusable", *flags)
            message = refusal("convert", sampled(program).save(), f"--binary={program}")
            self.assertIn(" ".join(probe_flags()[:3]), message, flags)
        self.assertIn(
            f"most are in {APP}", refusal("convert", "app.data", "--binary=lines")
        )
        self.assertIn("not a perf.data", refusal("convert", "lines", "--binary=app"))
        faults = sampled(APP, steps=STEPS, event=PAGE_FAULTS).save()
        self.assertIn("cpu-clock", refusal("convert", faults, "--binary=app"))


class DataProfile(unittest.TestCase):
    def accesses(self, program, *options):
        recording = sampled(program).save()
        run(
            "pgokit",
            "convert",
            recording,
            f"--binary={program}",
            "-o",
            "p",
            "--data-profile=d",
            *options,
        )
        hot, _, cold = run(
            "llvm-profdata-22", "show", "--memory", "d"
        ).stdout.partition("KnownCold")
        pairs = re.findall(r"Symbol: +(\S+)\s+AccessCount: +(\d+)", hot)
        return {name: int(count) for name, count in pairs}, cold

    def test_counts_follow_the_code_that_ran(self):
        for program in APP, build("fixed", *probe_flags(), "-fno-pic", "-no-pie"):
            hot, cold = self.accesses(program)
            self.assertGreater(hot["hot_total"], hot["rare_total"])
            self.assertLessEqual({"squares", "handlers", "limit"}, hot.keys())
            self.assertNotIn("unused_total", hot)
            self.assertEqual(cold, "")

    @unittest.skipUnless(shutil.which("pgokit-apply"), "needs pgokit-apply")
    def test_apply_places_the_variables(self):
        self.accesses(APP, "--list-cold-data")
        run("clang-22", "-S", "-emit-llvm", INPUTS / "work.c")
        ir = run("pgokit", "apply", "-p", "d", "-S", "work.ll", "-o", "-").stdout
        for name, prefix in ("hot_total", "hot"), ("unused_total", "unlikely"):
            node = re.search(rf"@{name} = .*!section_prefix (!\d+)", ir)[1]
            self.assertIn(f'{node} = !{{!"section_prefix", !"{prefix}"}}', ir)

    def test_cold_variables_are_listed_on_request(self):
        _, cold = self.accesses(APP, "--list-cold-data")
        self.assertIn("unused_total", cold)
        self.assertNotIn("hot_total", cold)
        self.assertNotIn("nearby", cold)


class OtherArchitectures(unittest.TestCase):
    def attempt(self, *flags):
        """Sample each instruction of an AArch64 library ten times."""
        Path("string.h").write_text(
            "unsigned long strlen(const char *);\n#define memcpy(...)"
        )
        target = ["--target=aarch64-linux-gnu", "-I.", "-nostdlib", "-fuse-ld=lld-22"]
        library = build("arm.so", *target, "-shared", "-fPIC", *flags)
        headers = run("llvm-readelf-22", "-lW", library).stdout
        found = re.search(r"LOAD +(\w+) \w+ \w+ (\w+) \w+ R E", headers)
        offset, size = int(found[1], 16), int(found[2], 16)
        recording = Recording()
        recording.map(
            1,
            [(1 << 32, size, offset, str(library))],
            {str(library): build_id(library)},
        )
        recording.hit(1, *[*range(1 << 32, (1 << 32) + size, 4)] * 10)
        return "convert", recording.save(), "--binary=arm.so", "--text"

    def test_the_block_address_map_stands_in_for_decoding(self):
        advice = refusal(*self.attempt(*probe_flags())).partition("build it with ")[2]
        done = run("pgokit", *self.attempt(*advice.split()), "-o", "-")
        self.assertIn("block address map, as this is not x86-64", done.stderr)
        self.assertEqual(parse(done.stdout)["never", "head"], 10000)

    def test_plain_samples_are_the_last_resort(self):
        done = run("pgokit", *self.attempt(*LINES), "-o", "-")
        self.assertIn("plain samples, as this is not x86-64", done.stderr)
        self.assertEqual(functions(parse(done.stdout)), RAN | {"never"})


unittest.main()
