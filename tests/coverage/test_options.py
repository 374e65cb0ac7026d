# REQUIRES: llvm-22
# UNSUPPORTED: sanitizers
# RUN: %python %s
"""No option is accepted and ignored, and PGOKIT_COV_FLAGS adds to the command line."""

import os
import re
import shutil
import subprocess
import unittest

from covered import COV_PEER, MCDC, CoverageTest

SOURCES = {
    "include/a.h": "#define ODD(x) (x % 2 ? 1 : 0)\ninline int idle() { return 0; }\n",
    "a.cpp": """\
#include "include/a.h"
template <class T> T sign(T x) { return x < 0 && x != -7 ? -1 : 1; }
int main() {
\tint sum = 0; // LCOV_EXCL_LINE
\tfor (int i = 0; i < 3; i++)
\t\tsum += ODD(i) + sign(i) + sign(-1L);
\treturn sum - 1;
}
""",
}
# Each option of llvm-cov that shapes the output, with a value other than its default.
SHARED = """
-Xdemangler=rev -dump-collected-objects -dump-collected-paths
-ignore-filename-regex=h$ -line-coverage-gt=50 -line-coverage-lt=50 -name=sign
-name-allowlist=list -name-regex=sign -object=other -region-coverage-gt=50
-region-coverage-lt=50 -show-branch-summary=0 -show-instantiation-summary
-show-mcdc-summary -show-region-summary=0 -sources=include -summary-only -use-color
-color
""".split()
OWN = {
    "report": ["-show-functions"],
    "export": """
        -skip-branches -skip-expansions -skip-functions -unify-instantiations=0
    """.split(),
    "show": """
        -binary-counters -coverage-watermark=70,30 -output-dir=elsewhere
        -project-title=T -show-branches=percent -show-created-time=0
        -show-directory-coverage -show-expansions -show-instantiations=0
        -show-line-counts=0 -show-line-counts-or-regions -show-mcdc -show-regions
        -tab-size=7
    """.split(),
}
EXTRA = ["--merge-instantiations", "--exclude-marked"]
# These ask for what a mode does in any case, or leave out what it never has.
ALREADY_SO = {
    "export -format=cobertura": "--merge-instantiations",
    "show": "-show-branch-summary=0 -show-region-summary=0 -show-created-time=0",
}
ON_IN_HTML = ["-show-mcdc", "-show-mcdc-summary", "-use-color"]
MODES = [
    "report",
    "export",
    "export -format=lcov",
    "export -format=cobertura",
    "show",
    "show -output-dir=out",
    "show -format=html -output-dir=out",
]
# These are about the inputs, and one test below gives each something to do.
OF_INPUTS = """
arch check-binary-ids compilation-dir debug-file-directory debuginfod dump
empty-profile format instr-profile num-threads j path-equivalence
""".split()


def name_of(option):
    return option.lstrip("-").split("=")[0]


class Options(CoverageTest):
    def setUp(self):
        super().setUp()
        self.inputs = self.covered(SOURCES, MCDC, "-Wl,--build-id")
        self.compile("other", "-c", self.save("void other(void) {}", "other.c"))
        self.save("allowlist_fun:main\n", "list")

    def outcome(self, *arguments):
        """Return the status and all that is written, and the messages."""
        shutil.rmtree(self.folder / "out", ignore_errors=True)
        command = ["pgokit", "cov", *arguments]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True)
        files = {p: p.read_bytes() for p in self.folder.glob("out/**/*") if p.is_file()}
        return (done.returncode, done.stdout, files), done.stderr

    def test_the_lists_here_have_every_option_of_llvm_cov(self):
        def listed(*command):
            help = self.run_tool(*command, "--help-hidden")
            return set(re.findall(r"(?m)^  --?([\w-]+)", help))

        of_the_library = listed("llc-22") | listed("opt-22")
        for command, own in OWN.items():
            tested = {*map(name_of, SHARED + own), *OF_INPUTS}
            self.assertEqual(listed(COV_PEER, command) - of_the_library - tested, set())

    def test_each_option_changes_the_output_or_says_that_it_does_not(self):
        extra = [*EXTRA, f"--rewrite-path={self.folder}/include,{self.folder}/headers"]
        for mode in MODES:
            command = [*mode.split(), *self.inputs]
            plain, messages = self.outcome(*command)
            self.assertEqual((plain[0], messages), (0, ""))
            for option in SHARED + OWN[command[0]] + extra:
                if option in ALREADY_SO.get(mode, "").split():
                    continue
                if "html" in mode and option in ON_IN_HTML:
                    option += "=0"
                result, messages = self.outcome(*command, option)
                says_so = re.search(f"{name_of(option)}.* has (no|an) effect", messages)
                self.assertEqual(result == plain, bool(says_so), f"{mode} {option}")

    def test_the_options_about_inputs(self):
        program, profile = self.inputs
        notes = self.run_tool("readelf", "--notes", program)
        first, rest = re.search(r"Build ID: (..)(\w+)", notes).groups()
        self.save(
            (self.folder / program).read_bytes(), f"ids/.build-id/{first}/{rest}.debug"
        )
        self.compile("relative", "-fcoverage-compilation-dir=.", MCDC, "a.cpp")
        for command in OWN:
            plain = self.cov(command, *self.inputs)
            self.assertEqual(self.cov(command, *self.inputs, "-j=3", "-dump"), plain)
            found = self.cov(command, profile, "-debug-file-directory=ids")
            self.assertEqual(found, plain)
            moved = f"-compilation-dir={self.folder}"
            self.assertEqual(self.cov(command, "relative", profile, moved), plain)
            self.assertNotEqual(self.cov(command, program, "-empty-profile"), plain)
            self.fails("either", "cov", command, *self.inputs, "-empty-profile")
            self.fails("sparc", "cov", command, *self.inputs, "-arch=sparc")
            self.fails(
                "binary ID", "cov", command, "other", profile, "-check-binary-ids"
            )
        self.fails("'cov show'", "cov", "export", *self.inputs, "-format=html")
        self.fails("'cov export'", "cov", "show", *self.inputs, "-format=lcov")
        self.fails("'cov export'", "cov", "report", *self.inputs, "-format=lcov")
        self.fails("unknown option", "cov", "export", *self.inputs, "-show-mcdc")

    def test_the_variable(self):
        def with_flags(flags, *arguments, **options):
            env = os.environ | {"PGOKIT_COV_FLAGS": flags}
            return self.cov(*arguments, *self.inputs, env=env, **options)

        flags = " -merge-instantiations\n--exclude-marked --rewrite-path '/,/a b'"
        words = ["--merge-instantiations", "--exclude-marked", "--rewrite-path=/,/a b"]
        for command in OWN:
            expected = self.cov(command, *self.inputs, *words)
            self.assertEqual(
                with_flags(f"{flags} --whole-line-numbers", command), expected
            )
            self.assertEqual(self.stderr, "")
        self.cov("report", *self.inputs, "--whole-line-numbers")
        self.assertIn("--whole-line-numbers has no effect", self.stderr)

        plain = self.cov("report", *self.inputs)
        self.assertEqual(with_flags("", "report"), plain)
        self.assertEqual(with_flags(words[1], "report", f"{words[1]}=false"), plain)
        for flags, message in [
            ("--format=lcov", "unknown option '--format=lcov'"),
            ("a.cpp", "expected an option, found 'a.cpp'"),
            ("--rewrite-path='a,b", "a quote is not closed"),
        ]:
            with_flags(flags, "report", status=1)
            self.assertIn(f"PGOKIT_COV_FLAGS: {message}", self.stderr)


unittest.main()
