# RUN: %python %s
# REQUIRES: optimize, llvm-22
# UNSUPPORTED: quick, sanitizers
"""`optimize` with CMake and Meson, which build apart from the sources."""

import shutil
import unittest

from projects import (
    CLANG,
    CMAKE,
    CMAKE_START,
    CMAKE_TARGETS,
    HEADER,
    MAIN,
    MESON,
    SOURCES,
    WORK,
    OptimizeTest,
    needs,
    redone,
)


@needs("cmake", "make")
class CMake(OptimizeTest):
    def test_a_library_with_a_precompiled_header_and_flags_for_the_own_build(self):
        self.place(self.folder / "my café")
        precompiled = "target_precompile_headers(work PRIVATE work.h)"
        lists = CMAKE_START + CMAKE_TARGETS + precompiled
        self.write(SOURCES | {"CMakeLists.txt": lists})
        result = self.optimize_fully()
        self.assertEqual(result["notes"], [])
        self.assert_own_library()
        self.assert_step_is_hot()

        own = self.folder / "own"
        flags = " ".join(f'"{flag}"' for flag in result["flags"])
        settings = ["-DCMAKE_BUILD_TYPE=Release", f"-DCMAKE_C_FLAGS={flags}"]
        self.run_here("cmake", "-B", own, *settings)
        self.run_here("cmake", "--build", own, "--target", "work")
        self.assert_step_is_hot(own)

        self.assertEqual(redone(self.optimize_fully()), [])

    def test_programs_that_the_build_puts_outside_its_folder(self):
        lists = CMAKE_START + "add_executable(app main.c work.c)\n"
        copying = """add_custom_command(TARGET app POST_BUILD COMMAND ${CMAKE_COMMAND}
            -E copy_if_different $<TARGET_FILE:app> ${CMAKE_SOURCE_DIR}/%s)"""
        self.environment["CC"] = "gcc"
        self.write(SOURCES | {"CMakeLists.txt": lists + copying % "copy"})
        self.run_here("cmake", "-B", "../own", "-DCMAKE_BUILD_TYPE=Release")
        self.run_here("cmake", "--build", "../own")
        self.optimize_fully()

        self.write({"CMakeLists.txt": lists + copying % "../beside"})
        (self.source / "copy").unlink()
        self.optimize_fully()
        self.assertFalse((self.folder / "beside").exists())

    @needs("ninja")
    def test_a_toolchain_file_and_sources_that_are_outside_or_generated(self):
        start = CMAKE_START.replace("FORCED ON", "FORCED OFF")
        lists = """
            configure_file(work.in work.c COPYONLY)
            include_directories(../include)
            add_executable(app ../main.c ${CMAKE_BINARY_DIR}/work.c)
        """
        self.write(
            {
                "CMakeLists.txt": start + lists,
                "tools.cmake": f"set(CMAKE_C_COMPILER {shutil.which(CLANG)})",
                "work.in": WORK,
                "../main.c": MAIN,
                "../include/work.h": HEADER,
            }
        )
        del self.environment["CC"]
        arguments = [
            "--configure-arg=-GNinja",
            "--configure-arg=-DCMAKE_TOOLCHAIN_FILE=tools.cmake",
        ]
        result = self.optimize_fully(*arguments)
        self.assertEqual(result["compiler"], "clang 22")
        self.assertIn("other paths for 1 of the sources", result["notes"][0])
        self.assert_step_is_hot()

        self.edit("../include/work.h", "EDITION 1", "EDITION 2")
        self.optimize_fully(*arguments)
        self.assert_edition(2)

    def test_a_pattern_that_would_find_the_copies(self):
        lists = """
            file(GLOB_RECURSE sources *.c)
            list(FILTER sources EXCLUDE REGEX CMakeFiles)
            add_executable(app ${sources})
        """
        self.write(SOURCES | {"CMakeLists.txt": CMAKE_START + lists})
        self.environment["CC"] = "gcc"
        (warning,) = self.optimize()["warnings"]
        self.assertIn("give --out a folder outside the project", warning)
        self.assert_step_is_hot()

    def test_a_changed_default_reaches_the_baseline_too(self):
        option = 'set(E 1 CACHE STRING "")\nadd_definitions(-DEDITION=${E})'
        self.write(CMAKE | {"CMakeLists.txt": CMAKE_START + option + CMAKE_TARGETS})
        self.environment["CC"] = "gcc"
        self.optimize_fails("wrote no profile", train=["true"])
        self.edit("CMakeLists.txt", "E 1", "E 2")
        self.optimize_fully()
        self.assert_edition(2)

    def test_programs_that_are_written_among_the_sources(self):
        folders = """
            set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_SOURCE_DIR}/bin)
            set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_SOURCE_DIR}/lib)
        """
        self.write(CMAKE | {"CMakeLists.txt": CMAKE_START + folders + CMAKE_TARGETS})
        self.optimize_fully(train=["{}/bin/app"])
        self.assert_own_library("bin/app")

        profile = shutil.copy(self.out / "default.profdata", self.folder)
        result = self.optimize_fully(f"--profile={profile}", train=None)
        self.assertEqual(redone(result), ["merge", "repair"])


@needs("meson", "ninja")
class Meson(OptimizeTest):
    def test_a_library(self):
        self.write(MESON)
        self.optimize_fully("--configure-arg=-Dc_args=-DEDITION=2")
        self.assert_edition(2)
        self.assert_own_library()
        self.assert_step_is_hot()


unittest.main()
