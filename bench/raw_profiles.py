"""Write raw profiles (version 10, IR level) as LLVM's runtime does on x86-64.

This is for programs that are too large to compile for a benchmark.
"""

from __future__ import annotations

import hashlib
import struct
import zlib
from array import array
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

MAGIC = 0xFF6C70726F667281
VERSION = 10 | 1 << 56
TEMPORAL = 1 << 63
RECORD = struct.Struct("<QQqqQQI3H2xI")
RECORD_WORDS = RECORD.size // 8
ADDRESS_WORD, VALUES_WORD = 4, 5
FUNCTION_SIZE = 176

# The values seen at one site, each with its count.
Site = Sequence[tuple[int, int]]


class Function(NamedTuple):
    name: str
    hash: int
    counters: int
    call_sites: int = 0
    memop_sites: int = 0


def leb128(number: int) -> bytes:
    if number < 0x80:
        return bytes([number])
    return bytes([number & 0x7F | 0x80]) + leb128(number >> 7)


def padded(data: bytes) -> bytes:
    return data + bytes(-len(data) % 8)


def names_chunk(functions: Sequence[Function]) -> bytes:
    plain = "\1".join(function.name for function in functions).encode()
    packed = zlib.compress(plain)
    return leb128(len(plain)) + leb128(len(packed)) + packed


def value_data(calls: Sequence[Site], memops: Sequence[Site]) -> bytes:
    """Encode the sites of one function, which has at least one."""
    kinds = [
        padded(struct.pack("<II", kind, len(sites)) + bytes(map(len, sites)))
        + b"".join(struct.pack("<QQ", *entry) for site in sites for entry in site)
        for kind, sites in enumerate((calls, memops))
        if sites
    ]
    return struct.pack("<II", 8 + sum(map(len, kinds)), len(kinds)) + b"".join(kinds)


def address(base: int, index: int) -> int:
    """Return where a function is, in a program that was loaded at `base`."""
    return base + 0x1000 + index * FUNCTION_SIZE


class Program:
    """What all dumps of one program share. Each of `objects` is an object file."""

    def __init__(
        self, objects: Sequence[Sequence[Function]], version: int = VERSION
    ) -> None:
        self.version = version
        self.functions = [function for each in objects for function in each]
        self.names = b"".join(map(names_chunk, objects))
        self.build_id = hashlib.sha1(self.names).digest()
        sizes = (function.counters for function in self.functions)
        *self.first_counter, self.counter_count = accumulate(sizes, initial=0)
        self.with_sites = [
            index
            for index, function in enumerate(self.functions)
            if function.call_sites or function.memop_sites
        ]
        records = map(self.record, range(len(self.functions)))
        self.records = array("Q", b"".join(records))

    def record(self, index: int) -> bytes:
        name, hash, counters, call_sites, memop_sites = self.functions[index]
        name_hash = int.from_bytes(hashlib.md5(name.encode()).digest()[:8], "little")
        # The counters lie just before the records, and are found relative to them.
        distance = 8 * (self.first_counter[index] - self.counter_count)
        distance -= index * RECORD.size
        sites = (call_sites, memop_sites, 0)
        return RECORD.pack(name_hash, hash, distance, 0, 0, 0, counters, *sites, 0)

    def dump(self, base: int, counters: array[int], values: bytes = b"") -> bytes:
        """Return one run's profile. `values` covers the functions `with_sites`."""
        count = len(self.functions)
        end = address(base, count)
        addresses = array("Q", range(address(base, 0), end, FUNCTION_SIZE))
        self.records[ADDRESS_WORD::RECORD_WORDS] = addresses
        for slot, index in enumerate(self.with_sites):
            self.records[index * RECORD_WORDS + VALUES_WORD] = end + 64 * slot
        ids = struct.pack("<Q", len(self.build_id)) + padded(self.build_id)
        sizes = (len(ids), count, 0, self.counter_count, 0, 0, 0, len(self.names))
        deltas = (-8 * self.counter_count, -end, end)
        header = struct.pack("<10Q3q3Q", MAGIC, self.version, *sizes, *deltas, 0, 0, 2)
        return b"".join(
            (header, ids, self.records, counters, padded(self.names), values)
        )
