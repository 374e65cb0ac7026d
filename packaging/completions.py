"""Writes completion for bash and zsh."""

import re
from shlex import quote

from help_text import Option, Program

BASH = """\
# Completion for pgokit, made from its --help.

_pgokit() {
    local word=${COMP_WORDS[COMP_CWORD]} option=${COMP_WORDS[COMP_CWORD - 1]} words=

    # bash makes three words of --option=value.
    if [[ $word == = ]]; then
        word=
    elif [[ $option == = ]]; then
        option=${COMP_WORDS[COMP_CWORD - 2]}
    fi
    if ((COMP_CWORD == 1)); then
        words=%(commands)s
    elif [[ $word == -* ]]; then
        case ${COMP_WORDS[1]} in
%(options)s
        esac
    else
        case "${COMP_WORDS[1]} $option" in
%(choices)s
        esac
    fi
    COMPREPLY=()
    while IFS= read -r word; do
        COMPREPLY+=("$word")
    done < <(compgen -W "$words" -- "$word")
}

# When nothing matches, bash offers files.
complete -o default -F _pgokit pgokit
"""

ZSH = """\
#compdef pgokit
# Completion for pgokit, made from its --help.

if ((CURRENT == 2)); then
    local -a subcommands=(
%(commands)s
    )
    _describe command subcommands
    return
fi
shift words
((CURRENT--))
case $words[1] in
%(options)s
*) _files ;;
esac
"""


def bash_completion(program: Program) -> str:
    def case(pattern: str, words: list[str]) -> str:
        return f"\t\t{quote(pattern)}) words={quote(' '.join(words))} ;;"

    options, choices = [], []
    for command in program.commands:
        names = [name for option in command.options for name in option.names]
        options.append(case(command.name, [*names, "--help"]))
        choices += [
            case(f"{command.name} {name}", option.choices)
            for option in command.options
            for name in option.names
            if option.choices
        ]
    commands = [command.name for command in program.commands]
    return BASH % {
        "commands": quote(" ".join([*commands, "--help", "--version"])),
        "options": "\n".join(options),
        "choices": "\n".join(choices),
    }


def zsh_escape(text: str) -> str:
    return re.sub(r"[][:\\]", r"\\\g<0>", text)


def zsh_option(name: str, option: Option) -> str:
    help = f"[{zsh_escape(option.help)}]"
    if not option.value:
        return name + help
    action = "_files -/" if option.value == "DIR" else "_files"
    if option.choices:
        action = f"({' '.join(option.choices)})"
    # The star lets it be given again, which --help does not rule out.
    return f"*{name}={help}:{zsh_escape(option.value)}:{action}"


def zsh_completion(program: Program) -> str:
    cases = []
    for command in program.commands:
        specs = [zsh_option(name, o) for o in command.options for name in o.names]
        specs += ["--help[Print the options]", "*:file:_files"]
        arguments = " \\\n\t\t".join(["_arguments -S", *map(quote, specs)])
        cases.append(f"{command.name})\n\t{arguments}\n\t;;")
    commands = (quote(f"{c.name}:{c.purpose}") for c in program.commands)
    return ZSH % {
        "commands": "\n".join(f"\t\t{command}" for command in commands),
        "options": "\n".join(cases),
    }
