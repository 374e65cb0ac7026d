"""Extbinary files put together a section at a time, for layouts that no peer writes."""

import struct
import zlib
from collections import namedtuple

from raw_writer import leb, name_hash

MAGIC = 0x5350524F46343204
SUMMARY, NAMES, SYMBOLS, OFFSETS, METADATA, CONTEXTS, FUNCTIONS = 1, 2, 3, 4, 5, 6, 32

COMPRESSED, FLAT = 1, 2
NAMES_MD5, NAMES_FIXED, NAMES_INDEXED = 1 << 32, 2 << 32, 8 << 32
SYMBOLS_MD5 = 1 << 32
OFFSETS_INDEXED = 2 << 32
METADATA_CHECKSUMS = 1 << 32

Section = namedtuple("Section", "type flags data")


def numbers(*values):
    return b"".join(map(leb, values))


def assemble(sections, version=103, pack=zlib.compress):
    head = numbers(MAGIC, version) + struct.pack("<Q", len(sections))
    start, body = len(head) + 32 * len(sections), b""
    for kind, flags, data in sections:
        if data and flags & COMPRESSED:
            packed = pack(data)
            data = numbers(len(data), len(packed)) + packed
        head += struct.pack("<4Q", kind, flags, start + len(body), len(data))
        body += data
    return head + body


def search_tree(names):
    """Order names by hash, as a binary search tree that is stored breadth first."""
    rising, tree = iter(sorted(names, key=name_hash)), [None] * len(names)

    def fill(node):
        if node < len(tree):
            fill(2 * node + 1)
            tree[node] = next(rising)
            fill(2 * node + 2)

    fill(0)
    return tree


def hashes(names):
    return b"".join(struct.pack("<Q", name_hash(name)) for name in names)


def hashed_symbols(*names):
    return Section(SYMBOLS, SYMBOLS_MD5, hashes(search_tree(names)))
