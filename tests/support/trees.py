"""The source tree, the build under test, and further builds."""

import os
import shutil
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(shutil.which("pgokit")).parents[1]
# No optimisation and no debug information, for the shortest build.
QUICK = ["-G", "Ninja", "-DCMAKE_BUILD_TYPE=None", "-DPGOKIT_WERROR=ON"]


def first_on_path(folder):
    return os.environ | {"PATH": f"{folder}{os.pathsep}{os.environ['PATH']}"}
