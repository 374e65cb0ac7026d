"""The releases of clang that are installed, for tests that compare them."""

import shutil

from tool_test import has_tool

# scripts/test installs these. The others are tested only where they are present.
PROVIDED = {13, 14, 15, 16, 19, 21, 22, 23}
# conda-forge's compilers default to a system root of their own, which has no libstdc++.
CXX = [
    "--driver-mode=g++",
    "--no-default-config",
    "--target=x86_64-linux-gnu",
    "--gcc-toolchain=/usr",
    "--sysroot=/",
]


def each_clang(first=19, last=23):
    """Turn a method that takes a compiler and its release into a test of each."""

    def decorate(method):
        def test(case):
            for release in range(first, last + 1):
                name = f"clang-{release}"
                if has_tool(case, name) if release in PROVIDED else shutil.which(name):
                    with case.subTest(name):
                        method(case, name, release)

        return test

    return decorate
