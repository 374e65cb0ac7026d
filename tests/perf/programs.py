"""Build the test program, follow it step by step, and read its profiles."""

import functools
import re
import subprocess
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

INPUTS = Path(__file__).resolve().parent.parent / "Inputs" / "perf"
LINES = ["-gline-tables-only", "-fdebug-info-for-profiling"]
RECORD = ["pgokit", "record", "--text", "-o", "out.prof"]


def run(*command, status=0, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, **options)
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    assert done.returncode == status, (command, done.returncode, done.stderr)
    return done


def refusal(*arguments, **options):
    """Return the message of a pgokit command that must fail and write nothing."""
    message = run("pgokit", *arguments, "-o", "refused", status=1, **options).stderr
    assert not Path("refused").exists()
    return message


@functools.cache
def probe_flags():
    return run("pgokit", "record", "--print-cflags").stdout.split()


@functools.cache
def driver():
    run("clang-22", "-O1", "-fPIC", "-c", INPUTS / "driver.c", "-o", "driver.o")
    return "driver.o"


def build(name, *flags, compiler="clang-22"):
    sources = [] if "-shared" in flags else [driver()]
    run(
        compiler,
        "-O2",
        "-Wl,--build-id",
        *flags,
        INPUTS / "work.c",
        *sources,
        "-o",
        name,
    )
    return Path(name).resolve()


def build_id(path):
    found = re.search(r"Build ID: (\w+)", run("llvm-readelf-22", "-n", path).stdout)
    return bytes.fromhex(found[1]) if found else b""


@dataclass
class Steps:
    """One call of work() in a real process."""

    addresses: list
    mappings: list  # (start, size, file offset, path)
    branches: list  # (from, to), of those taken
    following: dict  # the address after each instruction


def single_step(program):
    """Branches are told by instruction sizes, and so are exact only without PIE."""
    first, *lines = run(program, "steps", 0).stdout.splitlines()
    addresses = [int(word, 16) for word in first.split()]
    mappings = []
    for span, access, offset, _, _, *path in (line.split(None, 5) for line in lines):
        start, end = (int(word, 16) for word in span.split("-"))
        if "x" in access and path:
            mappings.append((start, end - start, int(offset, 16), path[0]))
    listing = run("llvm-objdump-22", "-d", "--no-show-raw-insn", program).stdout
    starts = [
        int(at, 16) for at in re.findall(r"(?m)^ +([0-9a-f]+):(?!\s+lock$)", listing)
    ]
    following = dict(zip(starts, starts[1:]))
    pairs = zip(addresses, addresses[1:])
    # A repeated string instruction stops at its own address.
    branches = [(a, b) for a, b in pairs if b != a and b != following.get(a)]
    return Steps(addresses, mappings, branches, following)


def parse(text):
    """Return counts by (function, call site..., place), and then also call target."""
    counts = Counter()
    stack = []
    for line in text.splitlines():
        del stack[len(line) - len(line.lstrip()) :]
        line = re.sub(r"\.__uniq\.\d+", "", line)
        if body := re.fullmatch(r" +([\d.]+): (\d+)( .*)?", line):
            counts[(*stack, body[1])] = int(body[2])
            for name, count in re.findall(r"(\S+):(\d+)", body[3] or ""):
                counts[(*stack, body[1], name)] = int(count)
        elif checksum := re.fullmatch(r" +!CFGChecksum: (\d+)", line):
            counts[(*stack, "checksum")] = int(checksum[1])
        elif head := re.fullmatch(r"(\S+):\d+:(\d+)", line):
            stack.append(head[1])
            counts[head[1], "head"] = int(head[2])
        else:
            stack.append(line.strip().rpartition(":")[0])
    return counts


def convert(recording, program, *options):
    command = ["convert", recording, f"--binary={program}", "--text", "-o", "-"]
    return parse(run("pgokit", *command, *options).stdout)


def record(*arguments, before=(), **options):
    Path("out.prof").unlink(missing_ok=True)
    report = run(*before, *RECORD, *arguments, **options).stderr
    return parse(Path("out.prof").read_text()), report


def start(case, *command, **options):
    """Return a process once the test program in it is working."""
    process = subprocess.Popen(command, stdout=subprocess.PIPE, **options)
    case.addCleanup(process.communicate)
    case.addCleanup(process.terminate)
    case.assertEqual(process.stdout.readline(), b"started\n")
    return process


def functions(counts):
    return {place[0] for place in counts}


def calls(counts, caller):
    """Return how often a function calls each other one."""
    found = Counter()
    for place, count in counts.items():
        if place[0] == caller and len(place) == 3 and re.fullmatch(r"[a-z]+", place[2]):
            found[place[2]] += count
    del found["checksum"]
    return found
