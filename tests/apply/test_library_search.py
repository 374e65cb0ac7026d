# REQUIRES: apply, llvm-19, llvm-22
# RUN: %python %s
"""Which libLLVM is loaded, and what is said when none will do."""

import json
import re
import shutil
import unittest
from pathlib import Path

from workspace import FRONT_END_ONLY, ROOT, Workspace, entry_count

PROFILE = ":ir\nmain\n742261418966908927\n1\n5\n"
MODULE = "define i32 @main() {\n  ret i32 0\n}\n"
DECLARATIONS = """\
#include <llvm-c/Analysis.h>
#include <llvm-c/BitWriter.h>
#include <llvm-c/Core.h>
#include <llvm-c/DebugInfo.h>
#include <llvm-c/IRReader.h>
#include <llvm-c/Support.h>
#include <llvm-c/Transforms/PassBuilder.h>
#define FUNCTION(since, result, name, parameters) \\
  _Static_assert(__builtin_types_compatible_p(typeof(name), result parameters), #name);
#include "ir/llvm/functions.h"
#define CONSTANT(since, name, value) SINCE_##since(name, value)
#define SINCE_13(name, value) _Static_assert((int)name == (value), #name);
#define SINCE_23(name, value)
#include "ir/llvm/constants.h"
"""


class Search(Workspace):
    def setUp(self):
        super().setUp()
        self.write("p", PROFILE)
        self.write("a.c", "int main(void) { return 0; }\n")
        self.write("plain.ll", MODULE)

    def library_of(self, release):
        tool = Path(shutil.which(f"llvm-profdata-{release}")).resolve()
        return Path(re.search(r"libLLVM\S+ => (\S+)", self.call("ldd", tool).stdout)[1])

    def only(self, *releases):
        """An environment in which just these releases can be found."""
        folder = self.folder / f"only{releases}"
        folder.mkdir(exist_ok=True)
        for release in releases:
            link = folder / f"libLLVM-{release}.so"
            link.unlink(missing_ok=True)
            link.symlink_to(self.library_of(release))
        return {"PGOKIT_LLVM_PATH": f"/nowhere::{folder}"}

    def writer_of(self, module, *options, **keywords):
        self.call("pgokit", "apply", "-p", "p", module, *options, "-o=out", **keywords)
        dump = self.call("llvm-bcanalyzer-22", "-dump", "out").stdout
        return int(re.search(r"record string = 'LLVM(\d+)", dump)[1])

    def bitcode(self, release):
        self.call(f"clang-{release}", *FRONT_END_ONLY, "a.c", "-o", f"{release}.bc")
        return f"{release}.bc"

    def future_clang(self):
        script = '#!/bin/sh\nclang-22 "$@" 2>log\n'
        script += 'sed "s/version 22/version 24/" log >&2\n'
        (self.folder / self.write("clang-24", script)).chmod(0o755)
        return "./clang-24"

    def explain(self, compiler, **options):
        entry = {"directory": ".", "file": "a.c", "arguments": [compiler, "-c", "a.c"]}
        self.write("compile_commands.json", json.dumps([entry]))
        words = ["explain", "-p", "p", "--compile-commands=."]
        return self.call("pgokit", *words, **options)

    def test_nothing_links_llvm(self):
        program = Path(shutil.which("pgokit")).resolve().with_name("pgokit-apply")
        needed = self.call("ldd", program).stdout
        self.assertIn("libjansson", needed)
        self.assertNotIn("LLVM", needed)

    @unittest.skipUnless(shutil.which("llvm-config-22"), "needs LLVM 22's headers")
    def test_our_declarations_are_those_of_the_headers(self):
        headers = self.call("llvm-config-22", "--includedir").stdout.strip()
        source = self.write("check.c", DECLARATIONS)
        self.call("clang-22", "-w", f"-I{headers}", f"-I{ROOT}/src", "-c", source)

    def test_the_choice(self):
        old = self.bitcode(19)
        self.assertEqual(self.writer_of(old), 19)
        self.assertEqual(self.writer_of(old, "--for-llvm=22"), 22)
        self.assertEqual(self.writer_of(old, env=self.only(22)), 22)
        self.assertEqual(self.writer_of("plain.ll"), 22)
        self.assertEqual(self.writer_of("plain.ll", env=self.only(19)), 19)

    def test_wrapped_bitcode(self):
        self.call("clang-19", "--target=arm64-apple-macos", *FRONT_END_ONLY, "a.c")
        self.assertEqual((self.folder / "a.bc").read_bytes()[:4], b"\xde\xc0\x17\x0b")
        self.assertEqual(self.writer_of("a.bc"), 19)

    def test_text_that_a_later_release_rewrote(self):
        self.write("a.c", "int main(int n, char **words) { return !*words; }\n")
        self.call("clang-19", "-O2", "-emit-llvm", "-c", "a.c")
        self.call("llvm-dis-22", "a.bc")
        self.call("llvm-as-19", "a.ll", status=1)
        self.assertEqual(entry_count(self.apply("p", "a.ll").stdout, "main"), 5)

    def test_other_passes_than_the_compilers_get_a_warning(self):
        done = self.apply("p", self.bitcode(19), "--prepare=O2", env=self.only(22))
        self.assertRegex(done.stderr, "from LLVM 19, but .* passes of LLVM 22")

    def test_a_result_for_another_release_gets_a_warning(self):
        module = self.bitcode(19)
        done = self.apply("p", module, env=self.only(22))
        self.assertRegex(done.stderr, "from LLVM 19, but the result is for LLVM 22")
        self.assertEqual(self.apply("p", module, "--for-llvm=22").stderr, "")
        done = self.apply("p", self.bitcode(22), "--for-llvm=19", status=1)
        self.assertIn("LLVM 19 cannot read the bitcode of LLVM 22", done.stderr)

    def test_none_is_usable(self):
        env = self.only(19)
        cc = ["pgokit", "cc", "-p", "p", "clang-22"]
        for done in (
            self.apply("p", self.bitcode(22), env=env, status=1),
            self.apply("p", "plain.ll", "--for-llvm=22", env=env, status=1),
            self.call(*cc, "-c", "a.c", env=env, status=1),
            self.explain("clang-22", env=env, status=1),
        ):
            self.assertRegex(
                done.stderr,
                r"(?s)looked for: libLLVM.so.22.1,.*looked in: /nowhere\n.*only\(19"
                ".*install it .libllvm22.*PGOKIT_LLVM_PATH",
            )
        self.assertFalse((self.folder / "a.o").exists())
        self.call(*cc, "-E", "a.c", env=env)

    def test_cc_takes_no_other_release(self):
        words = ["pgokit", "cc", "-p", "p", "clang-19", "-c", "a.c"]
        done = self.call(*words, env=self.only(22), status=1)
        self.assertIn("clang-19: the library of LLVM 19 is needed", done.stderr)

    def test_unusable_files_are_named(self):
        self.write("lib/libLLVM.so.22.1", "This is no library. " * 10)
        (self.folder / "lib/libLLVM-22.so").symlink_to(self.library_of(19))
        self.call("clang-22", "-shared", "a.c", "-o", "lib/libLLVM.so.22")
        done = self.apply("p", "plain.ll", env={"PGOKIT_LLVM_PATH": "lib"}, status=1)
        self.assertRegex(done.stderr, "unusable: lib/libLLVM.so.22.1 .*invalid ELF")
        self.assertIn("unusable: lib/libLLVM-22.so (this is LLVM 19)", done.stderr)
        self.assertRegex(done.stderr, r"lib/libLLVM.so.22 .LLVM\w+ is missing")

    def test_a_release_that_is_too_new(self):
        clang = self.future_clang()
        bits = int.from_bytes((self.folder / self.bitcode(22)).read_bytes(), "little")
        # "22" as two of the six-bit characters, in which a digit is 52 plus its value.
        two_twos = 54 | 54 << 6
        at = next(n for n in range(96, 256) if bits >> n & 0xFFF == two_twos)
        size = (self.folder / "22.bc").stat().st_size
        bits += 2 << at + 6
        (self.folder / "24.bc").write_bytes(bits.to_bytes(size, "little"))
        for done in (
            self.call("pgokit", "cc", "-p", "p", clang, "-c", "a.c", status=1),
            self.explain(clang, status=1),
            self.apply("p", "24.bc", status=1),
        ):
            self.assertRegex(
                done.stderr, "24 is newer than .* LLVM 13 to 23; install a newer pgokit"
            )

    def test_damaged_bitcode_is_an_error(self):
        whole = (self.folder / self.bitcode(19)).read_bytes()
        wrapper = b"\xde\xc0\x17\x0b" + b"\xff" * 16
        for contents in [whole[:size] for size in (4, 9, 14, 20, 60)] + [wrapper]:
            (self.folder / "cut.bc").write_bytes(contents)
            self.assertIn("cut.bc", self.apply("p", "cut.bc", status=1).stderr)


unittest.main()
