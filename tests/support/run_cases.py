"""Usage: run_cases.py SCRIPT [ARGUMENT...]

Run a unittest script as Python would, and print what became of its cases. lit sees
only the exit status, which is the same for a skip as for a pass, so %python goes
through this and scripts/lib/lit_results.py reads the lines that it prints.
"""

import os
import runpy
import sys
import unittest


def announce(*fields):
    # The newline in front ends whatever a test has left on its last line.
    print("\nCASES", *(" ".join(str(field).split()) for field in fields), sep="\t")


def name_of(test):
    return test.id().replace("__main__.", "").removesuffix(" (__main__)")


class AnnouncingResult(unittest.TextTestResult):
    passes = 0

    def addSuccess(self, test):
        super().addSuccess(test)
        self.passes += 1

    def addSubTest(self, test, subtest, err):
        # A case with a skipped subtest gets no success, even if the others passed.
        super().addSubTest(test, subtest, err)
        self.passes += err is None

    def addSkip(self, test, reason):
        super().addSkip(test, reason)
        announce("skipped", name_of(test), reason or "no reason was given")

    def addExpectedFailure(self, test, err):
        super().addExpectedFailure(test, err)
        announce("skipped", name_of(test), "it is expected to fail")

    def stopTestRun(self):
        super().stopTestRun()
        announce("passed", self.passes)


if __name__ == "__main__":
    unittest.TextTestRunner.resultclass = AnnouncingResult
    del sys.argv[0]
    sys.path[0] = os.path.dirname(os.path.realpath(sys.argv[0]))
    runpy.run_path(sys.argv[0], run_name="__main__")
