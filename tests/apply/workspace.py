"""A temporary directory to run pgokit and LLVM's tools in, and ways to compare IR."""

import difflib
import os
import re
import subprocess
import tempfile
import unittest
from itertools import islice, zip_longest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
INPUTS = ROOT / "tests" / "Inputs" / "apply"
CLANG, CLANGXX, OPT = "clang-22", "clang++-22", "opt-22"
FRONT_END_ONLY = ["-Xclang", "-disable-llvm-passes", "-emit-llvm", "-c"]

# It has no counts, so `apply --prepare` with it gives the IR that clang instruments.
NO_COUNTS = "DataAccessProfiles:\n  KnownColdSymbols: [ nothing ]\n"


def comparable(ir):
    """Split IR at each function, and spell its counts out so that a difference shows.

    The comments go: they hold the file's name, and predecessors in no fixed order.
    """
    nodes = dict(re.findall(r"(?m)^(!\d+) = (.*)", ir))
    ir = re.sub(r" *; (preds|ModuleID) = .*", "", ir)
    ir = re.sub(r"(!prof|!irr_loop) (!\d+)", lambda m: f"{m[1]} {nodes[m[2]]}", ir)
    return re.split(r"(?m)^(?=define |attributes #0 )", ir)


def attached(ir, pattern, kind="prof"):
    """Return the metadata of that kind on the one line that matches the pattern."""
    (line,) = [line for line in ir.splitlines() if re.search(pattern, line)]
    number = re.search(rf"!{kind} (![0-9]+)", line)
    return number and re.search(rf"(?m)^{number[1]} = !{{(.*)}}$", ir)[1]


def entry_count(ir, function):
    node = attached(ir, rf"^define .*@{re.escape(function)}\(")
    return node and int(node.split()[-1])


def counters_of(instrumented_ir):
    """Map each function's name in the profile to its hash and number of counters."""
    names = dict(re.findall(r'(?m)^(@\S*__profn_\S+) = .* c"(.*)"$', instrumented_ir))
    calls = re.findall(
        r"increment\S*\(ptr (\S+), i64 (\d+), i32 (\d+)", instrumented_ir
    )
    return {names[name]: (int(hash), int(size)) for name, hash, size in calls}


def record(name, hash, counts):
    return f"{name}\n{hash}\n{len(counts)}\n" + "".join(f"{n}\n" for n in counts) + "\n"


class Workspace(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        folder = tempfile.TemporaryDirectory(prefix="pgokit-test-")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return name

    def read(self, name):
        return (self.folder / name).read_text()

    def call(self, *command, status=0, env=None, **options):
        done = subprocess.run(
            [str(word) for word in command],
            **{"cwd": self.folder, "text": True, **options},
            env={**os.environ, **(env or {})},
            capture_output=True,
        )
        if status is not None:
            self.assertEqual(done.returncode, status, f"{command}\n{done.stderr}")
        return done

    def apply(self, profile, module, *options, **keywords):
        return self.call(
            "pgokit",
            "apply",
            "-p",
            profile,
            *options,
            "-S",
            module,
            "-o",
            "-",
            **keywords,
        )

    def train(self, compiler, *arguments, runs=((),)):
        """Build with counters and run. Returns the directory of raw profiles."""
        raw = Path(tempfile.mkdtemp(prefix="raw-", dir=self.folder))
        self.call(compiler, "-fprofile-generate", *arguments, "-o", "trainee")
        for number, words in enumerate(runs):
            self.call(
                "./trainee",
                *words,
                env={"LLVM_PROFILE_FILE": f"{raw}/{number}.profraw"},
            )
        return raw

    def prepared(self, module, level):
        accesses = self.write("no-counts.yaml", NO_COUNTS)
        self.call(
            "pgokit",
            "apply",
            "-p",
            accesses,
            f"--prepare={level}",
            module,
            "-o",
            "early.bc",
        )
        return "early.bc"

    def assert_same_as_opt(self, profile, module, *options, peer_options=()):
        """The whole of the IR must be equal. Returns it, and pgokit's warnings."""
        self.call("llvm-profdata-22", "merge", profile, "-o", "peer.profdata")
        theirs = self.call(
            OPT,
            "-passes=pgo-instr-use",
            "-pgo-test-profile-file=peer.profdata",
            "-disable-debug-info-type-map",
            *peer_options,
            "-S",
            module,
        )
        ours = self.apply("peer.profdata", module, *options)
        for parts in zip_longest(comparable(theirs.stdout), comparable(ours.stdout)):
            if parts[0] != parts[1]:
                lines = [(part or "").splitlines() for part in parts]
                diff = difflib.unified_diff(*lines, "opt", "pgokit", n=60, lineterm="")
                self.fail("\n".join(islice(diff, 200)))
        return ours.stdout, ours.stderr
