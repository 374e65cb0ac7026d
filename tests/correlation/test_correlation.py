"""Raw files whose function records are in the program."""

# REQUIRES: llvm-14, llvm-19, llvm-22, elf
# RUN: rm -rf %t && mkdir %t && cd %t && %python %s

import functools
import http.server
import os
import re
import shutil
import subprocess
import threading
import unittest
from pathlib import Path

PEER = "llvm-profdata-22"
SOURCE = "correlated.c"
DEBUG_INFO = ["-g", "-mllvm", "-profile-correlate=debug-info"]
BINARY = ["-mllvm", "-profile-correlate=binary"]
IR = ["-fprofile-generate", "-mllvm", "-disable-vp"]
COVERAGE = ["-fprofile-instr-generate", "-fcoverage-mapping", "-fcoverage-mcdc"]


def run(*command, status=0, **variables):
    # No server but the test's own may be asked, directly or through a proxy.
    inherited = {
        name: value
        for name, value in os.environ.items()
        if not re.match(r"(?i)debuginfod_|.*_proxy$", name)
    }
    result = subprocess.run(
        command, capture_output=True, text=True, env=inherited | variables
    )
    assert result.returncode == status, (command, result.returncode, result.stderr)
    return result


def build(name, *flags, release=22):
    """Build and run a program, and return the name of its raw file."""
    run(f"clang-{release}", "-Wl,--build-id", *flags, SOURCE, "-o", name)
    run(f"./{name}", LLVM_PROFILE_FILE=f"{name}.profraw")
    return f"{name}.profraw"


def text(*arguments, tool="pgokit", **variables):
    return run(tool, "merge", "--text", *arguments, "-o", "-", **variables).stdout


def refusal(*arguments, **variables):
    return run(
        "pgokit", "merge", *arguments, "-o", "refused", status=1, **variables
    ).stderr


def build_id(program):
    return re.search(r"Build ID: (\w+)", run("llvm-readelf-22", "-n", program).stdout)[
        1
    ]


def place(program, path):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(program, path)


def setUpModule():
    shutil.copy(Path(__file__).parent.parent / "Inputs" / SOURCE, SOURCE)
    build("plain", *IR)
    build("described", *IR, *DEBUG_INFO)
    build("sectioned", *IR, *BINARY)


class NamedProgram(unittest.TestCase):
    maxDiff = None

    def test_the_result_is_that_of_an_ordinary_build(self):
        expected = text("plain.profraw", tool=PEER)
        self.assertEqual(text("--debug-info=described", "described.profraw"), expected)
        self.assertEqual(text("--binary-file=sectioned", "sectioned.profraw"), expected)

    def test_indexed_output_is_llvms(self):
        run("./described", "more", LLVM_PROFILE_FILE="second.profraw")
        inputs = [
            "--debug-info=described",
            "described.profraw",
            "--weighted-input=3,second.profraw",
        ]
        run("pgokit", "merge", "--for-llvm=22", "-j", "2", *inputs, "-o", "ours")
        run(PEER, "merge", *inputs, "-o", "theirs")
        self.assertEqual(Path("ours").read_bytes(), Path("theirs").read_bytes())

    def test_ways_of_building(self):
        gc = [
            "-ffunction-sections",
            "-fdata-sections",
            "-Wl,--gc-sections",
            "-fuse-ld=lld",
        ]
        cases = [
            (14, ["-g", "-mllvm", "-debug-info-correlate"], "--debug-info"),
            (19, [*DEBUG_INFO, "-gdwarf-4", "-O2"], "--debug-info"),
            (22, [*DEBUG_INFO, "-mllvm", "-pgo-block-coverage"], "--debug-info"),
            (
                22,
                [*DEBUG_INFO, "-mllvm", "-pgo-temporal-instrumentation"],
                "--debug-info",
            ),
            (22, [*DEBUG_INFO, *gc], "--debug-info"),
            (19, [*BINARY, *gc], "--binary-file"),
        ]
        for release, flags, option in cases:
            with self.subTest(flags):
                arguments = [
                    f"{option}=case",
                    build("case", *IR, *flags, release=release),
                ]
                ours = text(*arguments)
                self.assertIn("pick\n" if "-O2" not in flags else "main\n", ours)
                self.assertEqual(
                    ours, text(*arguments, tool=f"llvm-profdata-{release}")
                )

    def test_split_and_separate_debug_information(self):
        expected = text("plain.profraw")
        raw = build("split", *IR, *DEBUG_INFO, "-gsplit-dwarf")
        self.assertEqual(text("--debug-info=split", raw), expected)
        run("llvm-objcopy-22", "--only-keep-debug", "described", "described.debug")
        self.assertEqual(
            text("--debug-info=described.debug", "described.profraw"), expected
        )

    def test_binary_correlation_keeps_mcdc_bitmaps(self):
        expected = text(build("covered", *COVERAGE), tool=PEER)
        self.assertIn("# Bitmap Byte Values:", expected)
        raw = build("mcdc", *COVERAGE, *BINARY)
        self.assertEqual(text("--binary-file=mcdc", raw), expected)

    def test_ordinary_files_may_be_among_the_inputs(self):
        self.assertEqual(
            text("--debug-info=described", "described.profraw", "plain.profraw"),
            text("--weighted-input=2,plain.profraw"),
        )

    def test_a_program_that_is_only_partly_correlated(self):
        Path("other.c").write_text("int other(int x) { return x ? 1 : 5; }")
        run("clang-22", *IR, "-c", "other.c")
        expected = text(build("whole", *IR, "other.o"))
        self.assertEqual(
            text("--binary-file=part", build("part", *IR, *BINARY, "other.o")), expected
        )

    def test_the_wrong_program_is_refused(self):
        self.assertRegex(
            refusal("--binary-file=sectioned", "described.profraw"),
            f"described.profraw: it was not made by sectioned.*{build_id('described')}",
        )
        raw = build("anonymous", *COVERAGE, *BINARY, "-Wl,--build-id=none")
        self.assertIn("bytes of counters", refusal("--binary-file=sectioned", raw))
        self.assertIn("no section __llvm_covdata", refusal("--binary-file=plain", raw))
        self.assertIn("no debug information", refusal("--debug-info=plain", raw))
        self.assertRegex(refusal(raw), "--debug-info.*--binary-file")

    def test_options_that_do_not_go_together(self):
        for options in (
            ["--debug-info=described", "--binary-file=sectioned"],
            [
                "--debug-info=described",
                "--correlate=debug-info",
                "--debug-file-directory=.",
            ],
            ["--correlate=binary"],
            ["--debug-file-directory=."],
            ["--debuginfod"],
        ):
            self.assertIn(
                options[0].split("=")[0], refusal(*options, "described.profraw")
            )

    def test_options_that_no_input_needs_are_warned_of(self):
        Path("plain.txt").write_text(text("plain.profraw"))
        for command, *options in (
            ["show", "--debug-info=described"],
            ["merge", "--binary-file=sectioned"],
            ["merge", "--profiled-binary=described"],
            ["merge", "--correlate=binary", "--debug-file-directory=."],
            ["merge", "--max-debug-info-correlation-warnings=1"],
        ):
            result = run("pgokit", command, *options, "plain.txt", "-o", "unused")
            self.assertIn(options[0].split("=")[0] + " has no effect", result.stderr)
        result = run(
            "pgokit",
            "merge",
            "--debug-info=described",
            "described.profraw",
            "-o",
            "used",
        )
        self.assertEqual(result.stderr, "")

    def test_show(self):
        for options in ([], ["--show-format=yaml"]):
            arguments = ["show", "--debug-info=described", *options]
            self.assertEqual(
                run("pgokit", *arguments).stdout, run(PEER, *arguments).stdout
            )
        result = run(
            "pgokit", "show", "--debug-info=described", "--show-format=json", status=1
        )
        self.assertIn("JSON", result.stderr)
        result = run("pgokit", "show", "--debug-info=described", "--topn=1")
        self.assertIn("--topn has no effect without a profile", result.stderr)

    def test_warnings_are_limited(self):
        # Misspell the annotation of two of the three functions.
        run("clang-22", *IR, *DEBUG_INFO, "-S", "-emit-llvm", SOURCE, "-o", "broken.ll")
        code = Path("broken.ll").read_text()
        Path("broken.ll").write_text(code.replace('"CFG Hash"', '"Other"', 2))
        run("clang-22", "-g", "-c", "broken.ll")
        run("clang-22", "-fprofile-generate", "broken.o", "-o", "broken")
        run("./broken", LLVM_PROFILE_FILE="broken.profraw")
        for command in (["show"], ["merge", "broken.profraw", "-o", "broken.profdata"]):
            for limit, shown in ((0, 2), (1, 1), (2, 2)):
                option = f"--max-debug-info-correlation-warnings={limit}"
                messages = run("pgokit", *command, "--debug-info=broken", option).stderr
                self.assertEqual(messages.count("description is incomplete"), shown)
                self.assertEqual(
                    "Suppressed 1 additional warnings" in messages, shown == 1
                )


class Server(http.server.SimpleHTTPRequestHandler):
    def log_request(self, *_):
        self.server.requests.append(self.path)


class ByBuildId(unittest.TestCase):
    def setUp(self):
        handler = functools.partial(Server, directory="served")
        self.server = http.server.HTTPServer(("127.0.0.1", 0), handler)
        self.server.requests = []
        threading.Thread(
            target=self.server.serve_forever, args=[0.01], daemon=True
        ).start()
        self.addCleanup(self.server.server_close)
        self.addCleanup(self.server.shutdown)
        self.variables = {
            "DEBUGINFOD_URLS": f"http://127.0.0.1:{self.server.server_port}",
            "DEBUGINFOD_CACHE_PATH": os.path.abspath(f"cache-{self.id()}"),
        }
        self.request = f"/buildid/{build_id('described')}/debuginfo"
        place("described", "served" + self.request)

    def test_directories_hold_several_programs(self):
        build("optimised", *IR, *DEBUG_INFO, "-O2")
        for folder, program in (("first", "described"), ("second", "optimised")):
            name = build_id(program)
            place(program, f"{folder}/.build-id/{name[:2]}/{name[2:]}.debug")
        options = ["--correlate=debug-info", "--debug-file-directory=first"]
        options += [
            "--debug-file-directory=second",
            "described.profraw",
            "optimised.profraw",
        ]
        Path("optimised.txt").write_text(
            text("--debug-info=optimised", "optimised.profraw")
        )
        expected = text("plain.profraw", "optimised.txt")
        self.assertEqual(text(*options, **self.variables), expected)
        self.assertEqual(text(*options, "--debuginfod", **self.variables), expected)
        self.assertEqual(self.server.requests, [])

    def test_the_server_is_asked_only_with_the_option(self):
        options = ["--correlate=debug-info", "described.profraw", "described.profraw"]
        message = refusal(*options, "--debug-file-directory=none", **self.variables)
        self.assertIn(
            f"cannot find the program with the build ID {build_id('described')}",
            message,
        )
        self.assertEqual(self.server.requests, [])
        options += ["--debug-file-directory=none", "--debuginfod"]
        self.assertEqual(
            text(*options, **self.variables), text("--weighted-input=2,plain.profraw")
        )
        self.assertEqual(self.server.requests, [self.request])

    def test_a_program_that_the_server_lacks(self):
        options = ["--correlate=binary", "--debuginfod", "sectioned.profraw"]
        self.assertIn("on no debuginfod server", refusal(*options, **self.variables))
        self.assertEqual(len(self.server.requests), 1)
        self.assertIn("DEBUGINFOD_URLS names no server", refusal(*options))


unittest.main()
