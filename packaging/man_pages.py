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


def page(name: str, version: str, help: Help, body: list[str], see: str) -> str:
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
        *body,
        ".SH EXAMPLES",
        *verbatim(help.examples),
        ".SH SEE ALSO",
        see,
    ]
    return "\n".join(lines) + "\n"


def command_page(command: Help, version: str) -> str:
    body = [".SH OPTIONS"] if command.groups else []
    for title, options in command.groups.items():
        if title != "Options":
            body += [".SS", text(title)]
        body += [line for option in options for line in entry(option)]
    return page(
        f"pgokit-{command.name}", version, command, body, f"{bold('pgokit')}(1)"
    )


def main_page(program: Program) -> str:
    body = [".PP", text(OPTION_SYNTAX), ".SH COMMANDS"]
    for command in program.commands:
        body += [".TP", f"{bold(f'pgokit-{command.name}')}(1)", text(command.purpose)]
    see = text("The full manual is installed in share/doc/pgokit.")
    return page("pgokit", program.version, program.help, body, see)


def man_pages(program: Program) -> dict[str, str]:
    return {"pgokit.1": main_page(program)} | {
        f"pgokit-{command.name}.1": command_page(command, program.version)
        for command in program.commands
    }
