"""Usage: make_manuals.py PGOKIT FOLDER

Replaces FOLDER with the man pages and shell completion of that pgokit.
"""

import shutil
import sys
from pathlib import Path

from completions import bash_completion, zsh_completion
from help_text import read_program
from man_pages import man_pages


def main(pgokit: str, folder: str) -> None:
    program = read_program(pgokit)
    files = {f"man1/{name}": page for name, page in man_pages(program).items()}
    files["bash/pgokit"] = bash_completion(program)
    files["zsh/_pgokit"] = zsh_completion(program)
    shutil.rmtree(folder, ignore_errors=True)
    for name, contents in files.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(contents, encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
