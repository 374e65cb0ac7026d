"""A project's description, and PGO done on it by hand, as its compiler's manual says.

Nothing here shares code or flags with `pgokit optimize`, which it is a check on.
"""

from __future__ import annotations

import hashlib
import os
import shlex
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from harness import BenchError

BUILD_SYSTEMS = "cmake", "meson", "cargo", "autotools", "make"
METHODS = "counters", "samples"
LOG_TAIL = 20  # lines

Words = Sequence[str | Path]


@dataclass(frozen=True)
class Project:
    name: str
    source: str
    build_system: str
    training: str
    bench: str
    environment: dict[str, str] = field(default_factory=dict)
    configure_args: list[str] = field(default_factory=list)
    build_args: list[str] = field(default_factory=list)
    method: str = "counters"
    lto: bool = False
    compile_variable: str = "CFLAGS"
    link_variable: str = "LDFLAGS"
    profdata: str = "llvm-profdata"

    def __post_init__(self) -> None:
        if self.build_system not in BUILD_SYSTEMS:
            raise BenchError(f"{self.name}: unknown build system {self.build_system}")
        if self.method not in METHODS:
            raise BenchError(f"{self.name}: unknown method {self.method}")
        if not Path(self.source).is_dir():
            raise BenchError(f"{self.name}: {self.source} is not a folder")

    def whole_environment(self) -> dict[str, str]:
        return {**os.environ, **self.environment}

    def compiler(self) -> tuple[str, str]:
        """Return the compiler's family (rustc, clang or gcc) and its release."""

        def ask(variable: str, default: str, option: str) -> str:
            environment = self.whole_environment()
            command = [*shlex.split(environment.get(variable, default)), option]
            return subprocess.check_output(command, env=environment, text=True)

        if self.build_system == "cargo":
            return "rustc", ask("RUSTC", "rustc", "--version").split()[1]
        family = "clang" if "clang" in ask("CC", "cc", "--version") else "gcc"
        return family, ask("CC", "cc", "-dumpversion").strip()

    def fingerprint(self) -> str:
        """Digest the names, modes, times of change and contents of the source tree."""
        digest = hashlib.sha256()
        for path in sorted(Path(self.source).rglob("*")):
            status = path.lstat()
            digest.update(repr((path, status.st_mode, status.st_mtime_ns)).encode())
            if path.is_file():
                digest.update(path.read_bytes())
        return digest.hexdigest()


def words_for(command: str, programs: Path) -> list[str]:
    return [word.replace("{}", str(programs)) for word in shlex.split(command)]


def failure(command: Words, status: int, log: Path) -> BenchError:
    tail = log.read_text(errors="replace").splitlines()[-LOG_TAIL:]
    ending = f"{shlex.join(map(str, command))} exited with {status}; see {log}"
    return BenchError("\n".join([*tail, ending]))


@dataclass(frozen=True)
class Recipe:
    """Both builds use one folder, because a profile can name code by its path."""

    project: Project
    folder: Path
    pgokit: Path
    jobs: int

    @property
    def tree(self) -> Path:
        return self.folder / "build"

    @property
    def programs(self) -> Path:
        is_cargo = self.project.build_system == "cargo"
        return self.tree / "target/release" if is_cargo else self.tree

    def follow(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.mkdir(parents=True)
        family, _ = self.project.compiler()
        if family == "gcc" and (self.project.method == "samples" or self.project.lto):
            raise BenchError("with gcc, there is a recipe only for counters alone")
        if self.project.method == "samples":
            self.use_samples(family)
        else:
            self.use_counters(family)

    def use_counters(self, family: str) -> None:
        raw, profile = self.folder / "raw", self.folder / "merged.profdata"
        prefix = "-C" if family == "rustc" else "-f"
        self.build([f"{prefix}profile-generate={raw}"])
        # Configuring runs instrumented programs too.
        shutil.rmtree(raw, ignore_errors=True)
        self.train([])
        if family == "gcc":
            self.build([f"-fprofile-use={raw}", "-fprofile-correction"])
        else:
            self.run([self.project.profdata, "merge", raw, "-o", profile])
            self.build([f"{prefix}profile-use={profile}"])

    def use_samples(self, family: str) -> None:
        profile, is_rust = self.folder / "samples.prof", family == "rustc"
        flags = subprocess.check_output(
            [self.pgokit, "record", f"--print-{'rustflags' if is_rust else 'cflags'}"],
            env=self.project.whole_environment(),
            text=True,
        ).split()
        self.build(flags)
        self.train([self.pgokit, "record", "-o", profile, "--"])
        self.build([*flags, f"{'-Z' if is_rust else '-f'}profile-sample-use={profile}"])

    def train(self, recorder: Words) -> None:
        command = [*recorder, *words_for(self.project.training, self.programs)]
        self.run(command, is_quiet=True)

    def build(self, flags: list[str]) -> None:
        shutil.rmtree(self.tree, ignore_errors=True)
        system = self.project.build_system
        if system not in ("cmake", "meson"):
            shutil.copytree(self.project.source, self.tree, symlinks=True)
        if system == "cargo":
            self.build_rust(flags)
        elif self.project.lto:
            self.build_c([*flags, "-flto=thin"], [*flags, "-flto=thin", "-fuse-ld=lld"])
        else:
            self.build_c(flags, flags)

    def build_rust(self, flags: list[str]) -> None:
        settings = {"RUSTFLAGS": self.extended("RUSTFLAGS", flags)}
        if self.project.lto:
            settings["CARGO_PROFILE_RELEASE_LTO"] = "thin"
        if self.project.method == "samples":
            settings |= {"RUSTC_BOOTSTRAP": "1", "CARGO_PROFILE_RELEASE_DEBUG": "1"}
        command = ["cargo", "build", "--release", f"-j{self.jobs}"]
        self.run([*command, *self.project.build_args], settings, self.tree)

    def build_c(self, compiling: list[str], linking: list[str]) -> None:
        project, tree, system = self.project, self.tree, self.project.build_system
        arguments = [f"-j{self.jobs}", *project.build_args]
        if system == "make":
            for name, flags in (
                (project.compile_variable, compiling),
                (project.link_variable, linking),
            ):
                arguments.append(f"{name}={self.extended(name, flags)}")
            self.run(["make", "-C", tree, *arguments])
            return
        if system == "autotools":
            if not (tree / "configure").exists():
                self.run(["autoreconf", "--force", "--install", tree])
            # Instrumentation makes libtool's test of nm fail, so the flags come later.
            self.run(["./configure", *project.configure_args], folder=tree)
            for name, default in ("CC", "cc"), ("CXX", "c++"):
                arguments.append(f"{name}={self.extended(name, linking, default)}")
            self.run(["make", "-C", tree, *arguments])
            return
        settings = {
            "CFLAGS": self.extended("CFLAGS", compiling),
            "CXXFLAGS": self.extended("CXXFLAGS", compiling),
            "LDFLAGS": self.extended("LDFLAGS", linking),
        }
        configure: Words = ["meson", "setup", "--buildtype=release", tree]
        if system == "cmake":
            configure = ["cmake", "-GNinja", "-DCMAKE_BUILD_TYPE=Release", "-B", tree]
        self.run([*configure, project.source, *project.configure_args], settings)
        self.run(["ninja", "-C", tree, *arguments])

    def extended(self, variable: str, flags: list[str], default: str = "") -> str:
        own = self.project.whole_environment().get(variable, default)
        return " ".join([own, *flags]).strip()

    def run(
        self,
        command: Words,
        settings: Mapping[str, str] | None = None,
        folder: Path | None = None,
        is_quiet: bool = False,
    ) -> None:
        log = self.folder / "log"
        with log.open("a") as output:
            print("$", shlex.join(map(str, command)), file=output, flush=True)
            status = subprocess.call(
                command,
                cwd=folder,
                env={**self.project.whole_environment(), **(settings or {})},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL if is_quiet else output,
                stderr=output,
            )
        if status:
            raise failure(command, status, log)
