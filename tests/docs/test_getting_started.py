# REQUIRES: apply
# UNSUPPORTED: quick, sanitizers
# RUN: %python %s
"""The commands of docs/getting-started.md, run as they stand on a tiny project."""

import os
import re
import shutil
import unittest
from pathlib import Path

from tool_test import ToolTest

PAGE = Path(__file__).resolve().parents[2] / "docs" / "getting-started.md"
BLOCKS = re.findall(r"(?ms)^```sh\n(.*?)^```$", PAGE.read_text())

# Nothing here depends on the timing, so it may be as short as it can be.
PRELUDE = 'pgokit() { shift; command pgokit optimize --max-time=0.01 "$@"; }\n'

PROJECT = {
    "Makefile": "all: app server\n",
    "steps.h": """\
static unsigned count_steps(unsigned limit)
{
    unsigned steps = 0;
    for (unsigned start = 1; start < limit; start++)
        for (unsigned n = start; n != 1; steps++)
            n = n % 2 ? 3 * n + 1 : n / 2;
    return steps;
}
""",
    "app.c": """\
#include <stdio.h>
#include "steps.h"
int main(int argc, char **argv) { printf("%u\\n", count_steps(500 * argc)); }
""",
    "server.c": """\
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include "steps.h"
int main(int argc, char **argv)
{
    struct sockaddr_un address = { AF_UNIX };
    sigset_t stop;
    int number;

    sigemptyset(&stop);
    sigaddset(&stop, SIGTERM);
    sigprocmask(SIG_BLOCK, &stop, NULL);
    strcpy(address.sun_path, argv[1]);
    if (bind(socket(AF_UNIX, SOCK_STREAM, 0), (void *)&address, sizeof(address)))
        return 1;
    printf("%u\\n", count_steps(500 * argc));
    return sigwait(&stop, &number);
}
""",
    "client": '#!/bin/sh\ntest -S "$1"\n',
}


def block_with(part):
    (block,) = [block for block in BLOCKS if part in block]
    return block


@unittest.skipUnless(
    all(map(shutil.which, ["make", "clang", "ld.lld"])),
    "not installed: make, clang or ld.lld",
)
class GettingStarted(ToolTest):
    def setUp(self):
        super().setUp()
        for name, text in PROJECT.items():
            self.save(text, name)
        (self.folder / "client").chmod(0o755)

    def follow(self, part):
        script = PRELUDE + block_with(part)
        summary = self.run_tool("sh", "-ec", script, env=os.environ)
        self.assertRegex(summary, r"(?m)^Speed-up: .*95% interval")
        self.assertRegex(summary, r"(?m)^Applied: +100.0% of the profile")
        return summary

    def test_a_first_run_and_then_a_committed_profile(self):
        self.assertIn("-flto=thin", self.follow("--lto --bench"))
        self.follow("--profile=")
        self.assertNotIn("Training", self.stderr)

    def test_a_server(self):
        self.follow("./serve")
        profile = self.show("--all-functions", "pgo/default.profdata")
        self.assertIn("main", profile)
        self.assertNotIn("left", self.stderr)


if __name__ == "__main__":
    unittest.main()
