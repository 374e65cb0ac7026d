# REQUIRES: mounts, overlayfs, llvm-22
# UNSUPPORTED: quick
# RUN: unshare -m %python %s
"""merge --consume among overlays, namespaces, bind mounts and other users."""

import ctypes
import mmap
import os
import subprocess
import unittest

from consuming import COMMAND, WRITER, ConsumeTest
from counters import CALLS, from_text, single
from mounts import GROUP, OTHER_USER, USER, Mounts

# Ticks once, and 199 times more when its input ends. With an argument, it first drops
# its pages of the raw file, as the kernel does when memory is short.
PROGRAM = r"""
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

void tick(void) {}

__attribute__((no_profile_instrument_function)) static void pause_for_input(int drops) {
    FILE *maps = fopen("/proc/self/maps", "r");
    char line[1000], *start, *end;
    while (drops && fgets(line, sizeof(line), maps))
        if (strstr(line, ".profraw") && sscanf(line, "%p-%p", &start, &end) == 2)
            madvise(start, end - start, MADV_DONTNEED);
    write(1, "ready\n", 6);
    read(0, line, 1);
}

int main(int argc, char **argv) {
    tick();
    pause_for_input(argc > 1);
    for (int i = 1; i < 200; i++)
        tick();
}
"""
OWN_PROCESSES = ["unshare", "--pid", "--fork", "--mount-proc"]


class Writers(Mounts, ConsumeTest):
    def setUp(self):
        super().setUp()
        flags = "-fprofile-instr-generate", "-fprofile-continuous"
        self.run_tool("clang-22", *flags, self.save(PROGRAM, "p.c"), "-o", "p")

    def overlay(self):
        self.mount_disk("layers", "size=1m")
        for name in "lower", "upper", "work":
            (self.folder / "layers" / name).mkdir()
        layers = "lowerdir=layers/lower,upperdir=layers/upper,workdir=layers/work"
        self.mount("raw", "-t", "overlay", "-o", layers, "overlay")

    def start_program(self, *arguments, **options):
        self.folder.chmod(0o777), self.raw.chmod(0o777)
        env = os.environ | {"LLVM_PROFILE_FILE": "raw/p%c.profraw"}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        program = self.start("./p", *arguments, env=env, **pipes, **options)
        self.assertEqual(program.stdout.readline(), "ready\n")
        return program

    def assert_left(self, command, reason):
        self.run_tool(*command)
        self.assertRegex(self.stderr, f"raw/p.profraw: left alone: .*{reason}")
        self.assertEqual(self.left(), ["p.profraw"])

    def assert_taken_after(self, program, command):
        program.stdin.write("\n"), program.stdin.flush()
        self.assertEqual(program.wait(), 0)
        self.run_tool(*command)
        self.assertEqual((self.stderr, self.left()), ("", []))
        self.assertEqual(from_text(self.text("total"))["tick", 0].counters, [200])

    def test_a_mapping_on_an_overlay_with_no_page_in_use(self):
        self.overlay()
        program = self.start_program("drop")
        self.assert_left(COMMAND, "still being written")
        self.assert_taken_after(program, COMMAND)

    def test_a_mapping_on_an_overlay_from_outside_our_namespace(self):
        self.overlay()
        program = self.start_program()
        self.assert_left([*OWN_PROCESSES, *COMMAND], "still being written")
        self.assert_taken_after(program, [*OWN_PROCESSES, *COMMAND])

    def test_a_mapping_of_a_file_with_value_data(self):
        self.overlay()
        run = single(1, sites={CALLS: [{"f": 1}]})
        with open(self.save(WRITER.dump(run), "raw/p.profraw"), "r+b") as file:
            # Python's own mmap would keep a descriptor, which the lease notices.
            libc = ctypes.CDLL(None)
            libc.mmap.restype = ctypes.c_void_p
            access = mmap.PROT_READ | mmap.PROT_WRITE
            flags = mmap.MAP_SHARED | mmap.MAP_POPULATE
            start = libc.mmap(None, 8, access, flags, file.fileno(), 0)
        self.addCleanup(libc.munmap, ctypes.c_void_p(start), 8)
        self.assert_left([*OWN_PROCESSES, *COMMAND], "still being written")

    def test_a_program_of_another_user(self):
        self.overlay()
        program = self.start_program("drop", user=OTHER_USER)
        command = self.as_user(*COMMAND)
        self.assert_left(command, f"process {program.pid} cannot be inspected")
        self.assert_taken_after(program, command)

    def test_a_volume_that_another_container_writes(self):
        self.mount_disk("raw", "size=1m")
        program = self.start_program("drop", user=OTHER_USER)
        command = [*OWN_PROCESSES, *self.as_user(*COMMAND)]
        self.assert_left(command, "other containers cannot be inspected")
        self.assert_taken_after(program, [*command, "--assume-finished"])


class TotalInPlace(Mounts, ConsumeTest):
    def assert_survives_kills(self, command):
        path = self.folder / "total"
        old, before = self.merge(self.add(0, "first")).read_bytes(), path.stat()

        def prepare():
            path.write_bytes(old)
            os.chown(self.add(1), USER, GROUP)

        for _ in self.after_each_kill(prepare, 25, command):
            self.run_tool(*command)
            self.assert_total(0, 1)
            own_files = [*self.folder.glob(".pgokit-*"), *self.raw.iterdir()]
            self.assertEqual(own_files, [])
        self.assertEqual(path.stat()[:6], before[:6])

    def test_bind_mounted(self):
        self.save("", "total")
        self.mount("total", "--bind", self.save(""))
        self.assert_survives_kills(COMMAND)

    def test_of_another_user(self):
        os.chown(self.save("", "total"), OTHER_USER, GROUP)
        (self.folder / "total").chmod(0o660), self.raw.chmod(0o777)
        self.assert_survives_kills(self.as_user(*COMMAND))


class SharedTotal(Mounts, ConsumeTest):
    def test_mounted_in_several_containers(self):
        shared = self.save("", "total")
        for index in range(5):
            self.save("", f"{index}/total")
            self.mount(f"{index}/total", "--bind", shared)
            self.add(index, f"{index}/raw/run")
        consumers = [
            self.start(*COMMAND[:3], f"{i}/raw", "-o", f"{i}/total") for i in range(5)
        ]
        self.assertEqual([consumer.wait() for consumer in consumers], [0] * 5)
        self.assert_total(*range(5))

    def test_containers_whose_folders_have_one_path(self):
        def prepare():
            (self.folder / "total").unlink(missing_ok=True)
            self.add(0), self.add(0, "other/0")

        for _ in self.after_each_kill(prepare, 10):
            self.run_tool("mount", "--bind", "other", "raw")
            self.consume()
            self.run_tool("umount", "raw")
            self.consume()
            self.assert_total(0, 0)


unittest.main()
