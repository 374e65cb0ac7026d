"""Writes manual pages in roff."""

from help_text import Help, Option, Program

# Left plain, these would be typeset as characters that a shell does not know.
ESCAPES = str.maketrans(
    {"\\": r"\e", "-": r"\-", "'": r"\(aq", "`": r"\(ga", "^": r"\(ha", "~": r"\(ti"}
)
OPTION_SYNTAX = (
    "Options take one or two dashes, and their value after = or a space. "
    "@FILE stands for the arguments in that file."
)
FULL_MANUAL = "The full manual is installed in share/doc/pgokit."


def text(plain: str) -> str:
    """Start each line with an empty character, so that none is taken for a request."""
    lines = plain.translate(ESCAPES).splitlines()
    return "\n".join(rf"\&{line}" if line else ".PP" for line in lines)


def bold(plain: str) -> str:
    return rf"\fB{plain.translate(ESCAPES)}\fR"


def verbatim(lines: list[str]) -> list[str]:
    return [".nf", *map(text, lines), ".fi"]


def entry(option: Option) -> list[str]:
    value = rf"=\fI{option.value.translate(ESCAPES)}\fR" if option.value else ""
    return [".TP", ", ".join(map(bold, option.names)) + value, text(option.help)]


def page_name(words: str) -> str:
    return "-".join(["pgokit", *words.split()])


def reference(words: str) -> str:
    return f"{bold(page_name(words))}(1)"


def page(help: Help, version: str) -> str:
    name = page_name(help.name)
    lines = [
        f'.TH {name.upper()} 1 "" "pgokit {version}"',
        ".nh",
        ".ad l",
        ".SH NAME",
        f"{name} - {help.purpose}".translate(ESCAPES),
        ".SH SYNOPSIS",
        *verbatim(help.usage),
        ".SH DESCRIPTION",
        text(help.description),
        *command_section(help),
        *option_section(help),
        ".SH EXAMPLES",
        *verbatim(help.examples),
        ".SH SEE ALSO",
        reference(help.name.rpartition(" ")[0]) if help.name else text(FULL_MANUAL),
    ]
    return "\n".join(lines) + "\n"


def command_section(help: Help) -> list[str]:
    lines = [".PP", text(OPTION_SYNTAX), ".SH COMMANDS"] if help.commands else []
    for command in help.commands:
        lines += [".TP", reference(command.name), text(command.purpose)]
    return lines


def option_section(help: Help) -> list[str]:
    lines = [".SH OPTIONS"] if help.groups else []
    for title, options in help.groups.items():
        if title != "Options":
            lines += [".SS", text(title)]
        lines += [line for option in options for line in entry(option)]
    return lines


def man_pages(program: Program) -> dict[str, str]:
    return {
        f"{page_name(help.name)}.1": page(help, program.version)
        for help in program.help.walk()
    }
