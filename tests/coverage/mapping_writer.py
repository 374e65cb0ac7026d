"""Writes ELF files with any coverage mapping, and text profiles to go with them."""

import hashlib
import os
import struct
import zlib
from dataclasses import dataclass

from raw_writer import leb, name_hash

ZERO = 0
GAP_BIT = 1 << 31
END = -1  # in place of the next condition of a decision


def counter(index):
    return index << 2 | 1


def difference_of(expression):
    return expression << 2 | 2


def sum_of(expression):
    return expression << 2 | 3


# A region is the numbers that say what it is, and a span: line, column, line, column.
def code(count, *span):
    return [count], span


def gap(count, *span):
    return [count], (*span[:3], span[3] | GAP_BIT)


def expansion(part, *span):
    return [part << 3 | 4], span


def skipped(*span):
    return [2 << 3], span


def branch(if_true, if_false, *span):
    return [4 << 3, if_true, if_false], span


def decision(bitmap_position, condition_count, *span):
    return [5 << 3, bitmap_position, condition_count], span


def condition(number, next_if_true, next_if_false, *span):
    links = [number + 1, next_if_true + 1, next_if_false + 1]
    return [6 << 3, counter(0), counter(0), *links], span


def mapping(*parts, files=None, expressions=()):
    """Each part is a list of regions by rising line. `files` index the unit's paths."""
    numbers = [len(parts), *(files or [1] * len(parts)), len(expressions)]
    numbers += [operand for operands in expressions for operand in operands]
    for regions in parts:
        numbers.append(len(regions))
        previous = 0
        for kind, (line, column, end_line, end_column) in regions:
            numbers += [*kind, line - previous, column, end_line - line, end_column]
            previous = line
    return b"".join(map(leb, numbers))


@dataclass
class Function:
    name: str
    mapping: bytes
    counters: tuple = (1,)
    hash: int = 7
    bitmap: bytes = b""


def text_profile(*functions):
    lines = []
    for f in functions:
        lines += [f.name, f.hash, len(f.counters), *f.counters]
        lines += [f"${len(f.bitmap)}", *f.bitmap] * bool(f.bitmap) + [""]
    return "".join(f"{line}\n" for line in lines)


def padded(data):
    return data + bytes(-len(data) % 8)


def blob(data, is_packed):
    packed = zlib.compress(data) if is_packed else b""
    return leb(len(data)) + leb(len(packed)) + (packed or data)


def coverage_sections(functions, paths, version=7, is_packed=False):
    """From version 6, the first path is the folder of the compilation."""
    encoded = map(os.fsencode, paths)
    listed = b"".join(leb(len(path)) + path for path in encoded)
    files = leb(len(paths)) + blob(listed, is_packed)
    key = hashlib.md5(files).digest()[:8]
    records = (
        struct.pack("<QIQ", name_hash(f.name), len(f.mapping), f.hash) + key + f.mapping
        for f in functions
    )
    names = "\1".join(f.name for f in functions).encode()
    header = struct.pack("<4I", 0, len(files), 0, version - 1)
    return {
        "__llvm_covmap": padded(header + files),
        "__llvm_covfun": b"".join(map(padded, records)),
        "__llvm_prf_names": blob(names, is_packed),
    }


def elf_file(sections):
    """An x86-64 object with {name: bytes}. Its section table comes last."""
    names = "".join(f"\0{name}" for name in [*sections, ".shstrtab", ""]).encode()
    body, table, name_offset = b"", [bytes(64)], 1
    for name, data in [*sections.items(), (".shstrtab", names)]:
        kind = 3 if data is names else 1
        fields = name_offset, kind, 0, 0, 64 + len(body), len(data), 0, 0, 8, 0
        table.append(struct.pack("<IIQQQQIIQQ", *fields))
        body += padded(data)
        name_offset += len(name) + 1
    fields = 1, 62, 1, 0, 0, 64 + len(body), 0, 64, 0, 0, 64, len(table), len(table) - 1
    header = b"\x7fELF\2\1\1".ljust(16, b"\0") + struct.pack("<HHIQQQI6H", *fields)
    return header + body + b"".join(table)


def archive_member(name, data, size=None):
    header = f"{name:16}{0:<12}{0:<6}{0:<6}{644:<8}{size or len(data):<10}`\n"
    return header.encode() + data + b"\n" * (len(data) % 2)
