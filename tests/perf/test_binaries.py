"""Which binaries and functions the samples of made-up recordings are given to."""

# REQUIRES: pgokit-perf, x86-64-linux, llvm-22
# RUN: rm -rf %t && mkdir %t && cd %t && %python %s

import re
import shutil
import unittest
from pathlib import Path

from programs import LINES, build_id, functions, parse, probe_flags, refusal, run
from recordings import Recording

LOOP = "for (int i = 0; i < n; i++) {0} += i;"
NO_ID = "-Wl,--build-id=none"


class File:
    """A linked file, as a process maps it: whole, and with offsets for addresses."""

    def __init__(self, name, source, *flags, base=1 << 32, compiler="clang-22"):
        self.path, self.base = Path(name).resolve(), base
        self.path.parent.mkdir(exist_ok=True)
        if source:
            Path(f"{name}.c").write_text(source)
        sources = [f"{name}.c"] if source else []
        options = "-O1", "-fPIC", "-fuse-ld=bfd", "-Wl,--build-id"
        run(compiler, *options, *sources, *flags, "-o", name)
        self.id = build_id(self.path)
        self.code = {}  # (address, text) of each instruction, by function
        listing = run("llvm-objdump-22", "-d", "--no-show-raw-insn", name).stdout
        for symbol, body in re.findall(r"<(\S+)>:\n((?:.+\n)+)", listing):
            found = re.findall(r"(?m)^ +(\w+):\s+(.*)", body)
            code = [(base + int(at, 16), text) for at, text in found]
            self.code.setdefault(symbol, []).append(code)

    def map(self, recording, pid=1, path=None):
        path = path or str(self.path)
        ids = {str(self.path): self.id}
        recording.map(pid, [(self.base, 1 << 16, 0, path)], ids)

    def addresses(self, function, copy=0):
        return [at for at, _ in self.code[function][copy]]

    def find(self, function, word):
        return next(at for at, text in self.code[function][0] if word in text)


def looping(name, variable="total"):
    body = LOOP.format(variable)
    return f"volatile int {variable};\nint {name}(int n) {{ {body} return 0; }}\n"


def main(body):
    return f"volatile int own;\nint main(int n, char **v) {{ {body} }}\n"


def sampled(*runs):
    """Give each (file, function, times) a process, and sample every instruction."""
    recording = Recording()
    for pid, (file, function, times) in enumerate(runs, 1):
        file.map(recording, pid)
        recording.hit(pid, *file.addresses(function) * times)
    return recording


def convert(recording, *options):
    done = run("pgokit", "convert", recording.save(), "--text", "-o", "-", *options)
    return parse(done.stdout), done.stderr


def setUpModule():
    global LIBRARY, APP
    flags = probe_flags()
    LIBRARY = File("lib.so", looping("shared"), "-shared", *flags, base=1 << 33)
    source = "int shared(int), (*volatile hook)(int) = shared;\n"
    source += main("own = shared(n); own = hook(n); return 0;")
    APP = File("app", source, LIBRARY.path, *flags)


class SeveralBinaries(unittest.TestCase):
    def setUp(self):
        self.both = sampled((APP, "main", 10), (LIBRARY, "shared", 10))

    def test_the_profile_is_the_union_of_each_binary_s(self):
        first, report = convert(self.both, "--binary=app")
        self.assertRegex(report, rf"Left out: +\d+\.\d% in {LIBRARY.path}: .*--binary")
        self.assertNotIn("Binaries:", report)
        second, _ = convert(self.both, "--binary=lib.so")
        self.assertEqual((functions(first), functions(second)), ({"main"}, {"shared"}))
        for options in [], ["--binary=lib.so", "--binary=app", "--binary=./app"]:
            counts, report = convert(self.both, *options)
            self.assertEqual(counts, {**first, **second})
            self.assertRegex(report, r"\(100.0%\).*\nBinaries: +.* in .*\n +.* in ")
            self.assertNotIn("warning", report)
        _, report = convert(sampled((APP, "main", 1)), *options)
        self.assertIn("warning: no samples in lib.so", report)

    def test_calls_into_another_binary_have_targets(self):
        stub = APP.addresses("shared@plt")[0]
        entry, leave = LIBRARY.addresses("shared")[0], LIBRARY.find("shared", "ret")
        own = APP.addresses("main")
        direct, indirect = APP.find("main", "@plt"), APP.find("main", "callq\t*")
        branches = [(8, own[0]), (direct, stub), (stub, entry)]
        branches += [(leave, own[own.index(direct) + 1]), (indirect, entry)]
        branches += [(leave, own[own.index(indirect) + 1]), (own[-1], 8)]
        recording = Recording(branches=True)
        APP.map(recording)
        LIBRARY.map(recording)
        for _ in range(50):
            recording.trace(1, branches)
        counts, report = convert(recording)
        self.assertIn("from 50 branch traces", report)
        targets = [n for at, n in counts.items() if at[0] == "main" and "shared" in at]
        self.assertEqual(targets, [counts["main", "head"]] * 2)
        self.assertEqual(counts["shared", "head"], sum(targets))

    def test_one_function_is_summed_and_namesakes_are_not(self):
        Path("common.c").write_text(looping("common"))
        for flags in probe_flags(), LINES, [*LINES, "-g", "-gsplit-dwarf"]:
            one = File("one/test", main("return own;"), "common.c", NO_ID, *flags)
            source = main(LOOP.format("own"))
            two = File("two/test", source, "one/../common.c", NO_ID, *flags)
            runs = (one, "common", 3), (two, "common", 5)
            recording = sampled(*runs, (one, "main", 2), (two, "main", 9))
            expected, _ = convert(sampled((two, "common", 8), (two, "main", 9)))
            for options in [], ["--binary=one/test", "--binary=two/test"]:
                counts, report = convert(recording, *options)
                self.assertEqual(counts, expected)
                self.assertRegex(report, "main: 2 different.*two/test.*one/test")
                self.assertNotIn("common:", report)

    def test_probes_and_lines_do_not_mix(self):
        lines = File("lines", main("return own;"), *LINES)
        recording = sampled((lines, "main", 99), (LIBRARY, "shared", 1))
        counts, report = convert(recording)
        self.assertEqual(functions(counts), {"shared"})
        self.assertRegex(report, "warning: leaving out .*lines: one profile cannot")
        named = "--binary=lines", "--binary=lib.so"
        self.assertIn("cannot hold both", refusal("convert", recording.save(), *named))

    def test_each_file_that_is_left_out_has_its_reason(self):
        source = main("return own;")
        ours = File("ours", source, *LINES)
        files = {
            "no debug information": File("bare", source),
            "built by GCC": File("other", source, "-g", compiler="gcc"),
            "deleted": File("gone", source, *LINES),
            "rebuilt": File("stale", source, *LINES),
        }
        recording = sampled(*((file, "main", 9) for file in (ours, *files.values())))
        recording.map(9, [(0, 99, 0, shutil.which("sh"))], {})
        recording.hit(9, *range(9))
        Path("gone").unlink()
        shutil.copy("app", "stale")
        _, report = convert(recording)
        self.assertRegex(report, rf"Binaries: .* in {ours.path}\nLeft out:")
        self.assertRegex(report, "/sh: it belongs to the system")
        for reason, file in files.items():
            self.assertRegex(report, f"% in {file.path}: it .*{reason}")
        recording = sampled((files["no debug information"], "main", 1))
        self.assertIn("bare: it has no debug", refusal("convert", recording.save()))

    def test_many_small_files_are_summed_up(self):
        recording = sampled((APP, "main", 1))
        for number in range(200):
            recording.map(2, [(number, 1, 0, f"/gone/{number}")], {})
            recording.hit(2, number)
        self.assertRegex(convert(recording)[1], r"Left out: +9\d\.\d% in 200 files")

    def test_debug_files_go_with_their_binaries(self):
        for has_id in True, False:
            flags = [*LINES, "-shared"] + [NO_ID] * (not has_id)
            files = [File(name, looping(name), *flags) for name in ("a", "b")]
            recording = sampled(*((file, file.path.name, 3) for file in files))
            expected, _ = convert(recording)
            for name in "ab":
                run("llvm-objcopy-22", "--only-keep-debug", name, f"{name}.debug")
                run("llvm-strip-22", name)
            order = "ba" if has_id else "ab"
            debug = [f"--debug-file={name}.debug" for name in order]
            for named in (["--binary=a", "--binary=b"], [])[: 1 + has_id]:
                self.assertEqual(convert(recording, *named, *debug)[0], expected)

    def test_the_data_profile_covers_them_all(self):
        convert(self.both, "--data-profile=data", "--list-cold-data")
        hot = Path("data").read_text().partition("KnownCold")[0]
        self.assertLessEqual({"own", "total"}, set(re.findall(r"Symbol: +(\w+)", hot)))


class MovedCode(unittest.TestCase):
    def covered(self, file, function, path):
        recording = Recording()
        file.map(recording)
        for _ in "mmap", "mprotect":
            start = file.addresses(function)[0] & ~0xFFF
            recording.map(1, [(start, 1 << 21, 0, path)], {})
        recording.hit(1, *file.addresses(function))
        return recording

    def test_a_program_s_code_is_followed(self):
        expected, _ = convert(sampled((APP, "main", 1)))
        for path in "//anon", "/anon_hugepage (deleted)", "/memfd:text (deleted)":
            self.assertEqual(convert(self.covered(APP, "main", path))[0], expected)

    def test_what_replaces_a_library_is_not_taken_for_it(self):
        recording = self.covered(LIBRARY, "shared", "//anon").save()
        for options in [], ["--binary=lib.so"]:
            message = refusal("convert", recording, *options)
            self.assertRegex(message, "where .*lib.so had been.*remapped")

    def test_what_follows_an_exec_is_not_taken_for_the_program(self):
        recording = Recording()
        APP.map(recording)
        recording.exec(1)
        APP.map(recording, path="//anon")
        recording.hit(1, *APP.addresses("main"))
        self.assertIn("remapped", refusal("convert", recording.save(), "--binary=app"))


class SharedNames(unittest.TestCase):
    def linked(self, ours, theirs, their_flags, our_flags):
        """Link two functions `twin`, in that order, and return a profile of each."""
        for name, source, flags in ("x", ours, our_flags), ("y", theirs, their_flags):
            Path(f"{name}.c").write_text(source)
            run("clang-22", "-O1", "-fPIC", "-c", f"{name}.c", *flags)
        file = File("twins", None, "-shared", "x.o", "y.o")
        for copy in 0, 1:
            recording = Recording()
            file.map(recording)
            recording.hit(1, *file.addresses("twin", copy), *file.addresses("x_user"))
            yield convert(recording)

    def source(self, unit, linkage, step="i"):
        body = f"for (int i = 0; i < n; i++) {unit}_sum += {step};"
        return (
            f"static volatile int {unit}_sum;\n"
            f"__attribute__((noinline)) {linkage} void twin(int n) {{ {body} }}\n"
            f"int {unit}_user(int n) {{ twin(n); return 1; }}\n"
        )

    def test_the_function_with_probes_keeps_them(self):
        plain = [*probe_flags(), "-fno-unique-internal-linkage-names"]
        for ours, theirs, flags in ("", "static", probe_flags()), ("static", "", plain):
            for their_flags in [], ["-g"]:
                sources = self.source("x", ours), self.source("y", theirs)
                own, other = self.linked(*sources, their_flags, flags)
                self.assertIn("twin", functions(own[0]))
                self.assertNotIn("twin", functions(other[0]))
                self.assertNotIn("warning", own[1])

    def test_two_with_probes_count_only_if_they_are_copies(self):
        flags = [*probe_flags(), "-fno-unique-internal-linkage-names"]
        ours = self.source("x", "static")
        for counts, _ in self.linked(ours, self.source("y", "static"), flags, flags):
            self.assertIn("twin", functions(counts))
        theirs = self.source("y", "static", "y_sum ? y_sum : i")
        for counts, report in self.linked(ours, theirs, flags, flags):
            self.assertNotIn("twin", functions(counts))
            self.assertIn("such as twin, share their name", report)


unittest.main()
