"""Reads what a built pgokit prints for --help."""

import re
import subprocess
from dataclasses import dataclass, field

# The help follows on the same line, or on the next if the names are long.
OPTION = re.compile(r"  (?P<names>(?:-\S+, )?-[^\s=]+)(?:=(?P<value>\S+))?\s+(.+)\n")
# What pgokit says of a command whose helper program was not built.
LEFT_OUT = re.compile("which is built only with|which a static pgokit cannot load")


@dataclass
class Option:
    names: list[str]
    value: str | None
    help: str

    @property
    def choices(self) -> list[str]:
        return self.value.split("|") if self.value and "|" in self.value else []


@dataclass
class Help:
    name: str  # The words after "pgokit", as in "cov show".
    purpose: str
    usage: list[str]
    description: str
    examples: list[str]
    groups: dict[str, list[Option]]
    commands: list["Help"] = field(default_factory=list)

    @property
    def word(self) -> str:
        return self.name.rpartition(" ")[2]

    def walk(self) -> list["Help"]:
        """Return this command, and all those below it."""
        return [self, *(each for command in self.commands for each in command.walk())]

    @property
    def options(self) -> list[Option]:
        return [option for group in self.groups.values() for option in group]


@dataclass
class Program:
    version: str
    help: Help


def parse_options(text: str) -> list[Option]:
    if rest := OPTION.sub("", text):
        raise ValueError(f"expected options in --help, found {rest!r}")
    return [
        Option(names.split(", "), value or None, help)
        for names, value, help in OPTION.findall(text)
    ]


def parse(name: str, purpose: str, text: str) -> Help:
    before, after = text.removeprefix("Usage:").split("\n\nExamples:\n")
    usage, description = before.split("\n\n", 1)
    examples, *groups = re.split(r"(?m)^\n(\S.*):\n", after)
    return Help(
        name,
        purpose,
        [line.strip() for line in usage.splitlines()],
        description,
        [line.removeprefix("  ") for line in examples.splitlines()],
        dict(zip(groups[::2], map(parse_options, groups[1::2]))),
    )


def ask(*command: str) -> str:
    """Return what the command prints, or nothing if it was left out of the build."""
    done = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
    if done.returncode and not LEFT_OUT.search(done.stderr):
        raise RuntimeError(f"{' '.join(command)} failed: {done.stderr}")
    return done.stdout


def read_command(pgokit: str, words: list[str], purpose: str) -> Help | None:
    if not (text := ask(pgokit, *words, "--help")):
        return None
    help = parse(" ".join(words), purpose, text)
    help.description, _, listed = help.description.partition("\n\nCommands:\n")
    help.commands = [
        command
        for word, purpose in (line.split(None, 1) for line in listed.splitlines())
        if (command := read_command(pgokit, [*words, word], purpose))
    ]
    return help


def read_program(pgokit: str) -> Program:
    overview = read_command(pgokit, [], "")
    assert overview
    overview.purpose = overview.description.splitlines()[0].rstrip(".")
    return Program(ask(pgokit, "--version").split()[1], overview)
