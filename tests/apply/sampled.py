"""Short ways to write IR with debug locations, and to read the counts put on it."""

import hashlib
import re
import textwrap

from workspace import Workspace, attached

PLACE = re.compile(r" at (\d+)(?:\.(\d+))?$")

# A program with one hot call, and samples by line in which that call is inlined.
NOTE_SOURCE = """\
#include <stdio.h>
volatile int sink;
static void note(int x) {
  if (x % 4)
    sink = x;
  else
    puts("fourth");
}
int main(int argc, char **argv) {
  for (int i = 1; i <= 4 * argc; i++)
    note(i);
  return 0;
}
"""
NOTE_SAMPLES = """\
main:9000:10
 1: 10
 1.1: 1010
 1.3: 1000
 3: 10
 2: note:4000
  1: 1000
  2: 750
  4: 250
"""


def with_lines(text, file="prog.c"):
    """Give locations to the instructions that end in "at OFFSET[.DISCRIMINATOR]".

    The Nth function starts on line 100 * N, and has no debug information if none
    of its instructions has a place. Every column is 5.
    """
    nodes = [
        "distinct !DICompileUnit(language: DW_LANG_C11, file: !1)",
        f'!DIFile(filename: "{file}", directory: "/src")',
        '!{i32 2, !"Debug Info Version", i32 3}',
        "!DISubroutineType(types: !{})",
    ]

    def node(text):
        nodes.append(text)
        return f"!{len(nodes) - 1}"

    head, *functions = re.split(r"(?m)^(?=define )", textwrap.dedent(text))
    lines = [head]
    for number, function in enumerate(functions, 1):
        header, *body = function.splitlines()
        if any(map(PLACE.search, body)):
            name = re.search(r"@([\w.]+)", header)[1]
            subprogram = node(
                f'distinct !DISubprogram(name: "{name}", file: !1, '
                f"line: {100 * number}, type: !3, unit: !0, "
                "spFlags: DISPFlagDefinition)"
            )
            header = f"{header[:-1]}!dbg {subprogram} {{"
        lines.append(header)
        for line in body:
            if place := PLACE.search(line):
                scope = subprogram
                if place[2]:  # The low bit of an encoded discriminator is a flag.
                    fields = (
                        f"scope: {scope}, file: !1, discriminator: {2 * int(place[2])}"
                    )
                    scope = node(f"!DILexicalBlockFile({fields})")
                fields = (
                    f"line: {100 * number + int(place[1])}, column: 5, scope: {scope}"
                )
                line = f"{line[:place.start()]}, !dbg {node(f'!DILocation({fields})')}"
            lines.append(line)
    lines += ["!llvm.dbg.cu = !{!0}", "!llvm.module.flags = !{!2}"]
    return "\n".join(lines + [f"!{n} = {text}" for n, text in enumerate(nodes)]) + "\n"


def two_arms(name, header="define void", attributes=""):
    """A function with a test at offset 1, and its arms at 2 and 3."""
    return f"""
{header} @{name}(i1 %c, ptr %p) {attributes} {{
  store volatile i32 1, ptr %p at 1
  br i1 %c, label %yes, label %no at 1
yes:
  store volatile i32 2, ptr %p at 2
  ret void at 2
no:
  store volatile i32 3, ptr %p at 3
  ret void at 3
}}
"""


def caller(name, *callees, attributes=""):
    """A function that calls its Nth callee at offset N, and returns at offset 9."""
    calls = "".join(
        f"  call void @{callee}(i1 %c, ptr %p) at {offset}\n"
        for offset, callee in enumerate(callees, 1)
    )
    header = f"define void @{name}(i1 %c, ptr %p) {attributes}"
    return f"\n{header} {{\n{calls}  ret void at 9\n}}\n"


def arms(yes, no, depth=1):
    """The records of two_arms()."""
    return "".join(
        f"{' ' * depth}{n}: {c}\n" for n, c in enumerate([yes + no, yes, no], 1)
    )


def guid(name):
    return int.from_bytes(hashlib.md5(name.encode()).digest()[:8], "little")


def numbers(node):
    return node and [int(n) % 2**64 for n in re.findall(r"i\d+ (-?\d+)", node)]


def body(ir, function):
    return re.search(rf"(?ms)^define [^\n]*@{re.escape(function)}\(.*?^}}", ir)[0]


def weights(ir, function, instruction="br i1"):
    """The numbers on each such instruction of the function; None where it has none."""
    lines = [
        line for line in body(ir, function).splitlines()[1:] if instruction in line
    ]
    nodes = dict(re.findall(r"(?m)^(!\d+) = (.*)", ir))
    found = [re.search(r"!prof (!\d+)", line) for line in lines]
    return [match and numbers(nodes[match[1]]) for match in found]


def entries(ir, function):
    node = numbers(attached(ir, rf"^define .*@{re.escape(function)}\("))
    return node and node[0]


def calls(ir, function):
    return re.findall(
        r"(?:call|invoke) [^@\n]*@(?!llvm\.)([\w.]+)\(", body(ir, function)
    )


class Sampled(Workspace):
    def run_on(self, code, profile, *options, status=0):
        self.write("in.ll", with_lines(code))
        self.write("in.prof", textwrap.dedent(profile).lstrip("\n"))
        return self.apply("in.prof", "in.ll", *options, status=status)

    def annotate(self, code, profile, *options):
        """Return the IR, which must have come without a warning."""
        done = self.run_on(code, profile, *options)
        self.assertEqual(done.stderr, "")
        return done.stdout
