"""Writes an indexed file of any version, with one counter list for each name."""

import struct

from raw_writer import IR, name_hash

MAGIC = 0x8169666F72706CFF
CUTOFFS = [10000, *range(100000, 1000000, 100000), 950000, 990000, 999000]
CUTOFFS += [999900, 999990, 999999]


def words(*values):
    return struct.pack(f"<{len(values)}Q", *values)


def summary(functions):
    lists = list(functions.values())
    counts = sorted((n for counters in lists for n in counters), reverse=True)
    inner = max(n for counters in lists for n in [0, *counters[1:]])
    fields = [len(lists), len(counts), max(c[0] for c in lists), counts[0], inner]
    data, taken = words(6, len(CUTOFFS), *fields, sum(counts)), []
    for cutoff in CUTOFFS:
        while sum(taken) < sum(counts) * cutoff // 10**6:
            taken += [n for n in counts if n == counts[len(taken)]]
        data += words(cutoff, taken[-1] if taken else 0, len(taken))
    return data


def item(name, counters, version):
    data = words(7, *[len(counters)] * (version >= 2), *counters)
    data += words(0) * ((version >= 11) + (version >= 14))  # no bitmap or uniformity
    data += struct.pack("<II", 8, 0) * (version >= 3)  # no values
    key = name.encode()
    return words(name_hash(name), len(key), len(data)) + key + data


def indexed_file(functions, version, bucket_count):
    sections = sum(version >= first for first in (8, 9, 10, 12))
    body = summary(functions) if version >= 4 else b""
    start, offsets = 8 * (5 + sections), []
    for bucket in range(bucket_count):
        names = [n for n in functions if name_hash(n) % bucket_count == bucket]
        offsets.append(start + len(body) if names else 0)
        if names:
            body += struct.pack("<H", len(names))
            body += b"".join(item(n, functions[n], version) for n in names)
    body += bytes(-len(body) % 8)
    head = words(MAGIC, version | IR, 0, 0, start + len(body), *[0] * sections)
    return head + body + words(bucket_count, len(functions), *offsets)
