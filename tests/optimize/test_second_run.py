# RUN: %python %s
# REQUIRES: optimize, llvm-22
# UNSUPPORTED: quick, sanitizers
"""A second run of `optimize` redoes what has changed, and nothing else."""

import shutil
import unittest

from projects import HEADER, MAIN, MAKE, WORK, OptimizeTest, needs, redone, script

EVERYTHING = ["baseline", "instrumented", "training", "optimized"]


@needs("make")
class SecondRun(OptimizeTest):
    """This uses gcc, which starts fastest, behind a script that counts its runs."""

    def setUp(self):
        super().setUp()
        self.calls = self.folder / "calls"
        counted = f'case "$*" in *" -c "*) echo compile >>{self.calls};; esac'
        tools = {
            "bin/cc": script(f'{counted}\nexec gcc "$@"'),
            "bin/train": script(f'echo train >>{self.calls}\nexec "$@"'),
        }
        self.write(tools, self.folder)
        self.write(MAKE | {"input": "200000"})
        self.environment["CC"] = str(self.folder / "bin/cc")
        self.training = [self.folder / "bin/train", "{}/app", "input"]

    def again(self, stages, *arguments, files=2):
        self.calls.write_text("")
        result = self.optimize_fully(*arguments, train=self.training)
        self.assertEqual(redone(result), stages)
        calls = self.calls.read_text().split()
        trainings = stages.count("training")
        self.assertEqual(calls.count("train"), trainings)
        self.assertEqual(calls.count("compile"), files * (len(stages) - trainings))
        return result

    def test_the_training_and_the_profile(self):
        self.again(EVERYTHING)
        self.again([])
        (self.source / "work.c").touch()
        self.write({"README.md": "new"})
        self.again([])
        self.again(["training"], "--retrain")

        earlier = shutil.copytree(self.out / "gcc-profile", self.folder / "earlier")
        self.write({"input": "300000"})
        self.again(["training", "optimized"])
        self.training.append("corpus")
        self.again(["training"])
        self.write({"corpus/deep/sample": "1"})
        self.again(["training"])

        shutil.copytree(earlier, self.out / "gcc-profile", dirs_exist_ok=True)
        self.assertIn("has changed since", self.again(["optimized"])["notes"][0])
        self.again([])

    def test_a_training_input_that_the_build_reads_too(self):
        self.edit("work.c", "return EDITION;", 'return\n#include "data/n.table"\n;')
        self.write({"data/n.table": "1"})
        self.training.append("data")
        self.again(EVERYTHING)
        self.write({"data/n.table": "2"})
        self.again(EVERYTHING)
        self.assert_edition(2)

    def test_a_compiler_that_is_chosen_by_an_argument(self):
        for compiler in ("gcc", "clang-22"):
            result = self.optimize(f"--build-arg=CC={compiler}")
            self.assertEqual(result["compiler"][:3], compiler[:3])

    def test_an_input_that_the_training_takes_from_the_copy(self):
        self.again(EVERYTHING)
        self.write({"new.md": "300000"})
        self.training[-1] = "{}/new.md"
        self.again(["training", "optimized"])
        self.write({"new.md": "400000"})
        self.again(["training", "optimized"])
        self.assertEqual((self.out / "optimized/new.md").read_text(), "400000")

    def test_the_users_own_build_takes_the_place_of_none_of_ours(self):
        self.again(EVERYTHING)
        before = (self.out / "optimized/app").read_bytes()
        self.run_here("make", "CFLAGS=-DEDITION=2")
        self.again(["baseline"])
        self.assert_edition(1)
        self.assertEqual((self.out / "optimized/app").read_bytes(), before)

    def test_a_program_that_was_moved_away(self):
        self.again(EVERYTHING)
        (self.out / "optimized/app").unlink()
        self.again([])
        (self.out / "optimized/app").write_text("")
        self.again(["optimized"])
        (self.out / "baseline/app").write_text("")
        self.again(["baseline"])
        self.assert_edition(1)

    def test_files_for_which_the_makefile_has_no_rule(self):
        self.write({"work.c": '#include "both.c"' + WORK, "both.c": ""})
        self.edit("Makefile", "app: main.o", "app: both.o main.o")
        self.again(EVERYTHING, files=3)
        self.edit("work.h", "EDITION 1", "EDITION 2")
        self.again(EVERYTHING, files=3)
        self.assert_edition(2)

        self.write({"both.c": "#define EDITION 3"})
        self.again(EVERYTHING, files=3)
        self.assert_edition(3)

    def test_files_outside_the_project(self):
        include = '#include "../with space/work.h"'
        self.write(
            {
                "../with space/work.h": HEADER,
                "main.c": MAIN.replace('#include "work.h"', include),
                "work.c": WORK.replace('#include "work.h"', include),
            }
        )
        self.again(EVERYTHING)
        self.again([])
        self.edit("../with space/work.h", "EDITION 1", "EDITION 2")
        self.again(EVERYTHING)
        self.assert_edition(2)

    def test_headers_and_libraries_outside_however_the_compiler_is_run(self):
        self.write({"../lib/work.h": HEADER, "../lib/work.c": WORK})
        (self.source / "work.h").unlink()
        archive = "gcc -c work.c && ar rc libwork.a work.o"
        self.run_tool("sh", "-c", archive, cwd=self.folder / "lib")
        own_list = "$CC -I../lib -MMD -MF main.d -c main.c"
        for name, commands in (
            ("lib/work.h", f"{own_list}; $CC main.o ../lib/work.o -o app"),
            ("lib/work.h", "$CC -I../lib main.c work.c -o app"),
            ("lib/libwork.a", "$CC -I../lib main.c -L../lib -lwork -o app"),
        ):
            with self.subTest(commands):
                self.write({"../compile": script(commands)})
                self.optimize("--build=../compile")
                self.assertEqual(redone(self.optimize("--build=../compile")), [])
                (self.folder / name).touch()
                self.assertIn("baseline", redone(self.optimize("--build=../compile")))

    def test_the_compiler_the_arguments_and_the_variables(self):
        self.edit("Makefile", "-Wall", "$(FLAVOUR)")
        self.again(EVERYTHING)
        self.environment["UNRELATED"] = "1"
        self.again([])
        self.environment["FLAVOUR"] = "-DEDITION=2"
        self.again(EVERYTHING)
        self.assert_edition(2)
        self.edit("../bin/cc", "exec gcc", "exec gcc -g")
        self.again(EVERYTHING)
        self.again(EVERYTHING, "--build-arg=FLAVOUR=-DEDITION=3")
        self.assert_edition(3)

    def test_a_script_that_compiles_everything_each_time(self):
        build = "$CC $FLAVOUR -c main.c work.c && $CC -o app main.o work.o"
        self.write({"compile": script(build)})
        self.again(EVERYTHING, "--build=./compile", files=1)
        self.again([], "--build=./compile")
        self.environment["FLAVOUR"] = "-DEDITION=2"
        self.again(EVERYTHING, "--build=./compile", files=1)
        self.assert_edition(2)


unittest.main()
