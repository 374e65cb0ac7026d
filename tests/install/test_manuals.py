"""The installed man pages and completion cover every command and option."""

# UNSUPPORTED: sanitizers
# RUN: %python %s

import re
import shutil
import subprocess
import unittest

from tool_test import ToolTest
from trees import BUILD

BASH = """
source "$1"; shift
COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
eval "$(complete -p pgokit | sed 's/.*-F //')"
printf '%s\\n' "${COMPREPLY[@]}"
"""
# Types each line and a tab into an interactive zsh, and prints what the line became.
ZSH = r"""
zmodload zsh/zpty
export FUNCTIONS=$1
zpty shell zsh -f -i
zpty -w shell 'fpath=($FUNCTIONS $fpath); autoload compinit; compinit -u -D'
zpty -w shell 'tell() { zle complete-word; print -r -- $BUFFER >>lines; BUFFER= }'
zpty -w shell 'zle -N tell; bindkey "^I" tell; print READY$((6 * 7))'
zpty -r shell output '*READY42*'
for line in ${@:2}; do zpty -n -w shell $line$'\t'; done
zpty -w shell 'print DONE$((6 * 7))'
zpty -r shell output '*DONE42*'
zpty -d shell
cat lines
"""


def needs(tool):
    return unittest.skipUnless(shutil.which(tool), f"{tool} is not installed")


def options_in(help):
    names = re.findall(r"(?m)^  (?:(-[\w-]+), )?(-[\w-]+)", help)
    return {name for pair in names for name in pair if name}


class Manuals(ToolTest):
    def setUp(self):
        super().setUp()
        self.run_tool("cmake", "--install", BUILD, "--prefix", self.folder)
        self.share = self.folder / "share"
        self.helps = {}
        self.commands_of = {}
        self.read_help("pgokit")
        self.assertIn("--sparse", options_in(self.helps["pgokit merge"]))
        self.assertIn("--show-mcdc", options_in(self.helps["pgokit cov show"]))

    def read_help(self, command):
        """Return whether the command is in this build."""
        words = [*command.split(), "--help"]
        done = subprocess.run(words, capture_output=True, text=True)
        if listed := re.search(r"(?s)\nCommands:\n(.*?)\n\n", done.stdout):
            names = re.findall(r"(?m)^  (\w+)", listed[1])
            built = [name for name in names if self.read_help(f"{command} {name}")]
            self.commands_of[command] = built
        elif done.returncode == 0:
            self.helps[command] = done.stdout
        return done.returncode == 0

    def render(self, command):
        page = self.share / f"man/man1/{command.replace(' ', '-')}.1"
        text = self.run_tool("groff", "-man", "-Tutf8", "-P-cbou", "-ww", page)
        self.assertEqual(self.stderr, "")
        return " ".join(text.split())

    @needs("groff")
    def test_pages_hold_every_line_of_the_help(self):
        for parent, names in self.commands_of.items():
            overview = self.render(parent)
            for name in names:
                self.assertIn(f"{parent} {name}(1)".replace(" ", "-"), overview)
        for command, help in self.helps.items():
            page = self.render(command)
            for line in help.removeprefix("Usage:").splitlines():
                if not line.endswith(":"):
                    self.assertIn(" ".join(line.split()), page)

    def bash(self, *words):
        script = self.share / "bash-completion/completions/pgokit"
        return set(
            self.run_tool("bash", "-c", BASH, "-", script, "pgokit", *words).split()
        )

    def test_bash(self):
        for parent, names in self.commands_of.items():
            offered = self.bash(*parent.split()[1:], "")
            self.assertEqual(offered, {*names, "--help", "--version"})
        for command, help in self.helps.items():
            offered = self.bash(*command.split()[1:], "-")
            self.assertEqual(offered, options_in(help) | {"--help"})
        self.assertEqual(self.bash("cov", "export", "--format", "=", "l"), {"lcov"})
        self.assertEqual(self.bash("cov", "show", ""), set())
        self.assertEqual(self.bash("merge", "a.profraw", "--spa"), {"--sparse"})
        self.assertEqual(self.bash("merge", "--failure-mode", "a"), {"any", "all"})
        self.assertEqual(self.bash("merge", "--failure-mode", "=", "w"), {"warn"})
        self.assertEqual(len(self.bash("merge", "--failure-mode", "=")), 3)
        self.assertEqual(self.bash("merge", "-o", ""), set())

    @needs("zsh")
    def test_zsh(self):
        self.save("", "runs/first.profraw")
        self.save("", "runs.txt")
        expected = {
            "mer": "merge",
            "merge --spa": "merge --sparse",
            "merge --failure-mode=w": "merge --failure-mode=warn",
            "merge --consume=ru": "merge --consume=runs/",
            "merge -f runs.": "merge -f runs.txt",
            "show runs/f": "show runs/first.profraw",
            "cov ex": "cov export",
            "cov export --format=l": "cov export --format=lcov",
            "cov show --output-dir=ru": "cov show --output-dir=runs/",
        }
        # One option that zsh cannot parse would spoil all those of its command.
        for command in (name.removeprefix("pgokit ") for name in self.helps):
            expected[f"{command} --hel"] = f"{command} --help"
        typed = [f"pgokit {line}" for line in expected]
        functions = self.share / "zsh/site-functions"
        lines = self.run_tool("zsh", "-fc", ZSH, "-", functions, *typed, timeout=120)
        self.assertEqual(
            [line.removeprefix("pgokit ").strip() for line in lines.splitlines()],
            list(expected.values()),
        )


unittest.main()
