"""The static package: one file that works where there is nothing else."""

# REQUIRES: llvm-22
# UNSUPPORTED: sanitizers, quick
# RUN: %python %s

import os
import shutil
import subprocess
import sys
import unittest

from installed import InstalledTest
from tool_test import INPUTS
from trees import QUICK, ROOT, first_on_path

# Only root may change the root folder, but anyone may be root in a new user namespace.
CHROOT = [] if os.geteuid() == 0 else ["unshare", "--map-root-user"]
CHROOT.append(shutil.which("chroot", path=f"{os.defpath}:/usr/sbin:/sbin") or "chroot")


class Static(InstalledTest):
    def test_the_package(self):
        self.run_tool("cmake", "-S", ROOT, "-B", "out", *QUICK, "-DPGOKIT_STATIC=ON")
        self.run_tool("cmake", "--build", "out", "-j2", "--target", "package")
        (package,) = self.folder.glob("out/pgokit-*-static.tar.gz")
        self.run_tool("tar", "xf", package)
        (prefix,) = self.folder.glob("pgokit-*-static")
        program = prefix / "bin/pgokit"

        self.assertFalse(program.is_symlink())
        self.assertNotRegex(self.run_tool("readelf", "-l", program), "INTERP|DYNAMIC")
        symbols = self.run_tool("nm", "out/bin/pgokit")
        self.assertIn("yaml_parser_parse", symbols)
        self.assertNotRegex(symbols, "elf_begin|dwarf_begin|demangle_callback")
        self.check_main_job(prefix)
        self.run_tool(program, "compare", "--max-time=0.01", "true", "true")
        self.check_missing_commands(prefix)
        with self.subTest("chroot"):
            self.check_in_empty_root(program)

    def check_missing_commands(self, prefix):
        needs = dict.fromkeys(["apply", "cc", "explain"], "LLVM's library")
        needs |= dict.fromkeys(["record", "convert", "blocks"], "elfutils, Zydis")
        needs["optimize"] = "Jansson and LLVM"
        for command, library in needs.items():
            self.run_tool(prefix / "bin/pgokit", command, status=1)
            self.assertRegex(self.stderr, f"{command}' needs {library}.* full package")
        without_elf = ROOT / "tests/correlation/test_without_elf.py"
        self.run_tool(sys.executable, without_elf, env=first_on_path(prefix / "bin"))

    def check_in_empty_root(self, program):
        if subprocess.run([*CHROOT, "/", "true"], capture_output=True).returncode:
            self.skipTest("this user may not change the root folder")
        root = self.folder / "root"
        root.mkdir()
        shutil.copy(program, root)
        samples = self.save("main:30:1\n 2.1: 20 g:20\n 3: f:10\n  1: 10\n")
        raw = [INPUTS / f"instr/clang{release}-ir.profraw" for release in (14, 22)]
        for inputs in raw, [samples], [INPUTS / "memprof/small.yaml"]:
            names = [f"/{path.name}" for path in inputs]
            for path in inputs:
                shutil.copy(path, root)
            inside = [*CHROOT, root, "/pgokit"]
            self.run_tool(*inside, "merge", "-j2", "-o", "/sum", *names * 3)
            expected = self.merge(*inputs * 3)
            self.assertEqual((root / "sum").read_bytes(), expected.read_bytes())
            shown = self.run_tool(*inside, "show", "/sum")
            self.assertEqual(shown, self.show(expected))

        for name in "covered", "default.profraw":
            shutil.copy(self.folder / name, root)
        report = ["cov", "report", "covered", "--instr-profile=default.profraw"]
        self.assertEqual(
            self.run_tool(*inside, *report), self.run_tool("pgokit", *report)
        )


unittest.main()
