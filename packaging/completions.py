"""Writes completion for bash and zsh."""

import re
from shlex import quote

from help_text import Help, Option, Program

BASH = """\
# Completion for pgokit, made from its --help.

_pgokit() {
    local word=${COMP_WORDS[COMP_CWORD]} option=${COMP_WORDS[COMP_CWORD - 1]} words=
    local command=pgokit next=1

    # bash makes three words of --option=value.
    if [[ $word == = ]]; then
        word=
    elif [[ $option == = ]]; then
        option=${COMP_WORDS[COMP_CWORD - 2]}
    fi
    # Some commands have commands of their own.
    while ((next < COMP_CWORD)); do
        case $command in
        %(parents)s) command+=" ${COMP_WORDS[next++]}" ;;
        *) break ;;
        esac
    done
    if [[ $word == -* ]]; then
        case $command in
%(options)s
        esac
    else
        case $command in
        %(parents)s) ;;
        *) command+=" $option" ;;
        esac
        case $command in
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

local command=pgokit
local -a subcommands
# Some commands have commands of their own.
while ((CURRENT > 2)) && [[ $command == (%(parents)s) ]]; do
    shift words
    ((CURRENT--))
    command+=" $words[1]"
done
case $command in
%(options)s
*) _files ;;
esac
"""


def typed(command: Help) -> str:
    return f"pgokit {command.name}".strip()


def parents_pattern(program: Program) -> str:
    return "|".join(quote(typed(c)) for c in program.help.walk() if c.commands)


def bash_completion(program: Program) -> str:
    def case(pattern: str, words: list[str]) -> str:
        return f"\t\t{pattern}) words={quote(' '.join(words))} ;;"

    options, choices = [], []
    for command in program.help.walk():
        names = [name for option in command.options for name in option.names]
        names += ["--help", "--version"] if command.commands else ["--help"]
        options.append(case(quote(typed(command)), names))
        if command.commands:
            words = [each.word for each in command.commands] + names
            choices.append(case(quote(typed(command)), words))
        choices += [
            case(quote(f"{typed(command)} {name}"), option.choices)
            for option in command.options
            for name in option.names
            if option.choices
        ]
    return BASH % {
        "parents": parents_pattern(program),
        "options": "\n".join(options),
        "choices": "\n".join(choices),
    }


def zsh_escape(text: str) -> str:
    return re.sub(r"[][:\\]", r"\\\g<0>", text)


def zsh_option(name: str, option: Option) -> str:
    help = f"[{zsh_escape(option.help)}]"
    if not option.value:
        return name + help
    action = "_files -/" if option.value in ("DIR", "FOLDER") else "_files"
    if option.choices:
        action = f"({' '.join(option.choices)})"
    # The star lets it be given again, which --help does not rule out.
    return f"*{name}={help}:{zsh_escape(option.value)}:{action}"


def zsh_case(command: Help) -> str:
    if command.commands:
        listed = (quote(f"{c.word}:{c.purpose}") for c in command.commands)
        body = "\n\t\t".join(["subcommands=(", *listed])
        body += "\n\t)\n\t_describe command subcommands"
    else:
        specs = [zsh_option(name, o) for o in command.options for name in o.names]
        specs += ["--help[Print the options]", "*:file:_files"]
        body = " \\\n\t\t".join(["_arguments -S", *map(quote, specs)])
    return f"{quote(typed(command))})\n\t{body}\n\t;;"


def zsh_completion(program: Program) -> str:
    return ZSH % {
        "parents": parents_pattern(program),
        "options": "\n".join(map(zsh_case, program.help.walk())),
    }
