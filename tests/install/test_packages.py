"""The installed tree, the tarball and the .deb work wherever they are put."""

# REQUIRES: llvm-22
# UNSUPPORTED: sanitizers, quick
# RUN: %python %s

import shutil
import unittest

from installed import InstalledTest
from trees import BUILD, ROOT


class Packages(InstalledTest):
    def pack(self, generator, pattern):
        config = BUILD / "CPackConfig.cmake"
        self.run_tool("cpack", "-G", generator, "--config", config, "-B", "packed")
        (package,) = self.folder.glob(f"packed/{pattern}")
        return package

    def check_programs(self, prefix):
        profile = self.check_main_job(prefix)
        pgokit = prefix / "bin/pgokit"
        installed = {path.name for path in prefix.glob("libexec/pgokit/pgokit*")}
        self.assertEqual(installed, {path.name for path in BUILD.glob("bin/pgokit*")})
        if "pgokit-apply" in installed:
            self.check_weights(pgokit, "cc", "-p", profile, "clang-22")
        if "pgokit-optimize" in installed:
            self.check_optimize(pgokit)
        if "pgokit-perf" in installed:
            self.assertIn("-g", self.run_tool(pgokit, "record", "--print-cflags"))
        script = prefix / "share/pgokit/hot-cold-data.ld"
        self.run_tool("clang-22", "app.c", "-T", script, "-o", "app")

    def check_optimize(self, pgokit):
        """The build runs the installed helper in place of its compiler."""
        source = self.save("int main(void) { return 0; }", "project/app.c").parent
        build = "--build=gcc app.c -o app"
        text = self.run_tool(pgokit, "optimize", build, "--", "{}/app", cwd=source)
        self.assertIn("-fprofile-use=", text)

    def check_stands_alone(self, prefix):
        for path in prefix.rglob("*"):
            self.assertTrue(path.resolve(strict=True).is_relative_to(prefix.resolve()))
            if path.suffix in (".pc", ".cmake"):
                self.assertNotRegex(path.read_text(), f"{ROOT}|{BUILD}|/usr/|/first")
            elif path.is_file() and path.read_bytes().startswith(b"\x7fELF"):
                self.assertNotIn(str(BUILD), self.run_tool("readelf", "-d", path))

    def test_a_moved_tree(self):
        self.run_tool("cmake", "--install", BUILD, "--prefix", self.folder / "first")
        prefix = (self.folder / "first").rename(self.folder / "second place")
        self.check_stands_alone(prefix)
        self.check_programs(prefix)
        self.check_pkg_config(prefix)
        self.check_cmake(prefix)

    def test_the_tarball(self):
        self.run_tool("tar", "xf", self.pack("TGZ", "*.tar.gz"))
        (prefix,) = self.folder.glob("pgokit-*")
        self.check_stands_alone(prefix)
        self.check_programs(prefix)
        self.check_pkg_config(prefix)

    @unittest.skipUnless(shutil.which("dpkg-shlibdeps"), "dpkg-dev is not installed")
    def test_the_deb(self):
        package = self.pack("DEB", "*.deb")
        self.run_tool("dpkg-deb", "--extract", package, "root")
        prefix = self.folder / "root/usr"
        self.check_stands_alone(prefix)
        self.check_programs(prefix)
        depends = self.run_tool("dpkg-deb", "--field", package, "Depends")
        self.assertIn("libyaml-0-2", depends)
        self.assertNotIn("llvm", depends)


unittest.main()
