"""Writes a profile as the run time of any LLVM release would."""

import hashlib
import struct
import zlib

from counters import CALLS

VERSIONS = [4, 5, 7, 8, 9, 10, 11]
IR = 1 << 56
# Where the sections lie in the imagined program.
FUNCTIONS, COUNTERS, BITMAPS, RECORDS, NAMES = (n << 20 for n in range(1, 6))


def name_hash(name):
    return int.from_bytes(hashlib.md5(name.encode()).digest()[:8], "little")


def leb(number):
    return (
        bytes([number])
        if number < 128
        else bytes([number & 127 | 128]) + leb(number >> 7)
    )


def padded(data):
    return data + bytes(-len(data) % 8)


class RawWriter:
    def __init__(
        self, version=10, order="<", pointer=8, flags=IR, compress=True, chunk=None
    ):
        """`chunk` is the number of names in each object file; by default, all."""
        self.version, self.order, self.pointer = version, order, pointer
        self.flags, self.compress, self.chunk = flags, compress, chunk
        self.kinds = 3 if version >= 10 else 2

    def pack(self, layout, *values):
        return struct.pack(self.order + layout, *values)

    def address(self, value):
        return self.pack("Q" if self.pointer == 8 else "I", value % 256**self.pointer)

    def names(self, profile):
        names = [name for name, _ in profile]
        step = self.chunk or len(names) or 1
        starts = range(0, len(names) or 1, step)
        return b"".join(self.names_chunk(names[at : at + step]) for at in starts)

    def names_chunk(self, names):
        plain = "\1".join(names).encode()
        packed = zlib.compress(plain) if self.compress else b""
        return leb(len(plain)) + leb(len(packed)) + (packed or plain)

    def record(self, key, record, counters, bitmap, function):
        sites = [len(record.sites.get(kind, [])) for kind in range(self.kinds)]
        data = self.pack("QQ", name_hash(key[0]), key[1]) + self.address(counters)
        data += self.address(0) * (self.version >= 11)
        data += self.address(bitmap) * (self.version >= 9)
        data += self.address(function) + self.address(0)
        data += self.pack(f"I{self.kinds}H", len(record.counters), *sites)
        if self.version >= 9:
            data += bytes(-len(data) % 4) + self.pack("I", len(record.bitmap))
        return padded(data)

    def values(self, record, addresses):
        data = b""
        for kind, sites in sorted(record.sites.items()):
            data += padded(self.pack("II", kind, len(sites)) + bytes(map(len, sites)))
            for value, count in (item for site in sites for item in site.items()):
                value = addresses.get(value, 16) if kind == CALLS else value
                data += self.pack("QQ", value, count)
        return data and self.pack("II", len(data) + 8, len(record.sites)) + data

    def header(self, ids, functions, counters, bitmap, names, slide):
        version = self.version
        base = RECORDS if version >= 8 else -slide
        magic = 0xFF6C70726F667281 if self.pointer == 8 else 0xFF6C70726F665281
        words = (
            [magic, version | self.flags] + [len(ids)] * (version >= 7) + [functions]
        )
        words += [0, len(counters) // 8, 0] if version >= 5 else [len(counters) // 8]
        words += [len(bitmap), -len(bitmap) % 8] * (version >= 9)
        words += [0, 0, 0] * (version >= 11)
        words += [len(names), (COUNTERS - base) % 256**self.pointer]
        words += [(BITMAPS - base) % 256**self.pointer] * (version >= 9)
        words += [NAMES + slide] + [0, 0] * (version >= 10) + [self.kinds - 1]
        return self.pack(f"{len(words)}Q", *words)

    def sections(self, profile, slide=0, addresses=None, build_id=b"one build ID"):
        """`slide` moves the program as ASLR does, `addresses` single functions."""
        addresses = {
            name: FUNCTIONS + slide + 16 * i for i, (name, _) in enumerate(profile)
        } | (addresses or {})
        records, counters, bitmap, values = (bytearray() for _ in range(4))
        ids = b""
        for key, record in profile.items():
            base = RECORDS + len(records) if self.version >= 8 else -slide
            records += self.record(
                key,
                record,
                COUNTERS + len(counters) - base,
                BITMAPS + len(bitmap) - base if record.bitmap else 0,
                addresses[key[0]],
            )
            counters += self.pack(f"{len(record.counters)}Q", *record.counters)
            bitmap += bytes(record.bitmap)
            values += self.values(record, addresses)
        if self.version >= 7 and build_id:
            ids = self.pack("Q", len(build_id)) + build_id
            ids = padded(ids) if self.version >= 8 else ids
        names = self.names(profile)
        return {
            "header": self.header(ids, len(profile), counters, bitmap, names, slide),
            "ids": ids,
            "records": bytes(records),
            "counters": bytes(counters),
            "bitmap": padded(bytes(bitmap)),
            "names": padded(names),
            "values": bytes(values),
        }

    def dump(self, profile, **placement):
        return b"".join(self.sections(profile, **placement).values())

    def dump_without_values(self, profile):
        """Return a dump as continuous mode writes it."""
        return b"".join((self.sections(profile) | {"values": b""}).values())

    def cut_in(self, section, profile):
        """Return a dump that ends in the middle of that section."""
        data = b""
        for name, part in self.sections(profile).items():
            if name == section:
                return data + part[: len(part) // 2]
            data += part
        raise KeyError(section)
