"""Configure lit for the tests in this folder: lit --param build=DIR tests"""

import atexit
import ctypes
import importlib.util
import os
import platform
import re
import shlex
import shutil
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

import lit.formats

# lit defines these two before it runs this file.
config = globals()["config"]
lit_config = globals()["lit_config"]

TESTS = Path(__file__).resolve().parent
ROOT = TESTS.parent
BUILD = Path(lit_config.params.get("build", ROOT / "build")).resolve()
CORPUS = ROOT.parent / "shared" / "corpus"


def releases_of(tool):
    """Return each N for which `tool`-N is on PATH."""
    suffixes = (
        path.name.removeprefix(f"{tool}-")
        for folder in os.get_exec_path()
        for path in Path(folder).glob(f"{tool}-[0-9]*")
        if path.is_file()
    )
    return {int(suffix) for suffix in suffixes if suffix.isdigit()}


def utility_folder():
    """Find the folder that has LLVM's test utilities under their plain names."""
    versioned = (f"FileCheck-{n}" for n in sorted(releases_of("FileCheck"))[::-1])
    for found in filter(None, map(shutil.which, [*versioned, "FileCheck"])):
        folder = Path(found).resolve().parent
        if all((folder / name).exists() for name in ("not", "split-file", "count")):
            return folder
    lit_config.fatal("missing LLVM's FileCheck, not, split-file and count")


def is_configured(name, value="on|1|true|yes"):
    cache = BUILD / "CMakeCache.txt"
    pattern = rf"(?im)^{name}:\w+=({value})$"
    return cache.is_file() and re.search(pattern, cache.read_text())


def can_mount(*mount):
    """Whether we are root, and may mount that in a mount namespace of our own."""
    if os.geteuid() != 0 or not all(map(shutil.which, ["unshare", "setpriv"])):
        return False
    with tempfile.TemporaryDirectory() as folder:
        for name in "abcd":
            os.mkdir(Path(folder, name))
        command = ["unshare", "-mpf", "--mount-proc", "mount", *mount, "none", "d"]
        return subprocess.run(command, cwd=folder, capture_output=True).returncode == 0


def may_sample():
    perf_event_open, software, disabled_and_user_only = 298, 1, 0b1100001
    event = struct.pack("II32xQ16x", software, 64, disabled_and_user_only)
    fd = ctypes.CDLL(None).syscall(perf_event_open, event, 0, -1, -1, 0)
    return fd >= 0 and not os.close(fd)


def alias_awkward_folders(folders):
    """lit leaves %s and %t unquoted, so reach "my dir" through a plain symlink."""
    awkward = [path for path in folders if shlex.quote(str(path)) != str(path)]
    if not awkward:
        return
    links = Path(tempfile.mkdtemp(prefix="pgokit-lit-"))
    atexit.register(shutil.rmtree, links)
    for index, folder in enumerate(awkward):
        link = links / str(index)
        link.symlink_to(folder)
        config.substitutions.append((re.escape(str(folder)), str(link)))
    # lit expands its own substitutions last; a further pass rewrites the results.
    config.recursiveExpansionLimit = 10


if not (BUILD / "bin" / "pgokit").is_file():
    lit_config.fatal(f"no bin/pgokit in {BUILD}: run scripts/build")

config.name = "pgokit"
config.test_format = lit.formats.ShTest(execute_external=True)
config.pipefail = True
config.test_source_root = str(TESTS)
config.test_exec_root = str(BUILD / "lit")
config.suffixes = [".test", ".py"]
config.excludes = ["Inputs", "support", "unit"]
config.excludes += [
    path.name for path in TESTS.rglob("*.py") if not path.name.startswith("test_")
]

# Needs psutil. Without a limit, one hung test would stall the whole run.
if lit_config.maxIndividualTestTimeIsSupported[0]:
    lit_config.maxIndividualTestTime = 300

config.substitutions += [
    ("%python", f"{shlex.quote(sys.executable)} {TESTS / 'support' / 'run_cases.py'}"),
    ("%inputs", str(TESTS / "Inputs")),
    ("%build", str(BUILD)),
    ("%root", str(ROOT)),
]

env = config.environment
env["PATH"] = os.pathsep.join([str(BUILD / "bin"), str(utility_folder()), env["PATH"]])
env["PYTHONPATH"] = str(TESTS / "support")
env["PYTHONDONTWRITEBYTECODE"] = "1"
# A report would otherwise exit 1, which `not` takes for an expected failure.
for sanitizer in ("ASAN", "LSAN", "UBSAN", "TSAN"):
    env[f"{sanitizer}_OPTIONS"] = "abort_on_error=1"
env["UBSAN_OPTIONS"] += ":halt_on_error=1:print_stacktrace=1"
env["TSAN_OPTIONS"] += ":halt_on_error=1"
# CONTRIBUTING.md explains the first. rustup finds its toolchains through the others.
for name in ("PGOKIT_FIREFOX", "HOME", "RUSTUP_HOME", "CARGO_HOME"):
    if name in os.environ:
        env[name] = os.environ[name]
for name in ("PGOKIT_FOR_LLVM", "LLVM_PROFILE_FILE"):
    env.pop(name, None)

for release in releases_of("clang"):
    if all(shutil.which(f"{tool}-{release}") for tool in ("llvm-profdata", "llvm-cov")):
        config.available_features.add(f"llvm-{release}")
if is_configured("PGOKIT_ELF") and is_configured("dw_library", "/.*"):
    config.available_features.add("elf")
if (BUILD / "bin" / "pgokit-perf").is_file():
    config.available_features.add("pgokit-perf")
if (platform.system(), platform.machine()) == ("Linux", "x86_64"):
    config.available_features.add("x86-64-linux")
    if may_sample():
        config.available_features.add("perf_event_open")
        env["PGOKIT_MAY_SAMPLE"] = "1"
if (BUILD / "bin" / "pgokit-apply").is_file():
    config.available_features.add("apply")
if (BUILD / "bin" / "pgokit-optimize").is_file():
    config.available_features.add("optimize")
if Path("/usr/share/duktape/duktape.c").is_file():
    config.available_features.add("duktape")
config.available_features.update(filter(shutil.which, ["abidiff", "chromium", "perf"]))
if 23 in releases_of("clang"):
    config.available_features.add("clang-23")
if can_mount("-t", "tmpfs"):
    config.available_features.add("mounts")
if can_mount("-t", "overlay", "-o", "lowerdir=a:b"):
    config.available_features.add("overlayfs")
if importlib.util.find_spec("distributed"):
    config.available_features.add("dask")
if is_configured("PGOKIT_SANITIZE"):
    config.available_features.add("sanitizers")
# A slow test is marked as unsupported with this, and scripts/test --quick sets it.
if lit_config.params.get("quick"):
    config.available_features.add("quick")
if CORPUS.is_dir():
    config.available_features.add("corpus")
    config.substitutions.append(("%corpus", str(CORPUS)))
    env["PGOKIT_CORPUS"] = str(CORPUS)

alias_awkward_folders([BUILD, ROOT, CORPUS])
