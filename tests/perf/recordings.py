"""Write perf.data, and read the traces of one that pgokit wrote."""

import struct
from pathlib import Path

IP, TID, TIME, PERIOD, BRANCH_STACK = 1, 2, 4, 1 << 8, 1 << 11
COMM, LOST, FORK, SAMPLE, MMAP2, ATTR, ROUND, COMPRESSED = 3, 2, 7, 9, 10, 64, 68, 81
CPU_CLOCK, PAGE_FAULTS = 0, 2


def record(kind, body=b"", misc=0):
    return struct.pack("<IHH", kind, misc, 8 + len(body)) + body


def padded(text):
    return text.encode().ljust(len(text.encode()) // 8 * 8 + 8, b"\0")


class Recording:
    def __init__(self, branches=False, event=CPU_CLOCK, weighted=False):
        fields = IP | TID | TIME | (BRANCH_STACK if branches else 0)
        fields |= PERIOD if weighted else 0
        sample_id_all, any_user_branch = 1 << 18, 9 if branches else 0
        values = 1, 80, event, 1, fields, sample_id_all, any_user_branch
        self.event = struct.pack("<IIQQQ8xQ24xQ", *values)
        self.records = []
        self.time = 0

    def stamp(self, pid):
        self.time += 1
        return struct.pack("<IIQ", pid, pid, self.time)

    def add(self, kind, pid, body, misc=0):
        self.records.append(record(kind, body + self.stamp(pid), misc))

    def map(self, pid, mappings, build_ids):
        for start, size, offset, path in mappings:
            known = build_ids.get(path, b"")
            values = pid, pid, start, size, offset, len(known), known, 5, 2
            body = struct.pack("<IIQQQB3x20sII", *values) + padded(path)
            self.add(MMAP2, pid, body, 2 | (1 << 14 if known else 0))

    def fork(self, parent, child):
        self.add(FORK, child, struct.pack("<IIIIQ", child, parent, child, parent, 0))

    def exec(self, pid):
        self.add(COMM, pid, struct.pack("<II", pid, pid) + padded("other"), 1 << 13)

    def lose(self, count):
        self.add(LOST, 1, struct.pack("<QQ", 0, count))

    def hit(self, pid, *addresses):
        for address in addresses:
            body = struct.pack("<Q", address) + self.stamp(pid)
            self.records.append(record(SAMPLE, body, 2))

    def trace(self, pid, branches):
        """`branches` has the oldest first."""
        body = struct.pack("<Q", branches[-1][1]) + self.stamp(pid)
        body += struct.pack("<Q", len(branches))
        body += b"".join(struct.pack("<QQ8x", *branch) for branch in branches[::-1])
        self.records.append(record(SAMPLE, body, 2))

    def look_ahead(self, pid, start, weight, branches):
        """Add a trace to a weighted recording. `branches` has the oldest first."""
        body = struct.pack("<Q", start) + self.stamp(pid)
        body += struct.pack("<QQ", weight, len(branches))
        body += b"".join(struct.pack("<QQ8x", *branch) for branch in branches[::-1])
        self.records.append(record(SAMPLE, body, 2))

    def compress(self, piece=1000):
        """Make one zstd stream of stored blocks, whose pieces end inside records."""
        data = b"".join(self.records)
        pieces = [data[at : at + piece] for at in range(0, len(data), piece)]
        blocks = [(len(part) << 3).to_bytes(3, "little") + part for part in pieces]
        blocks[0] = b"\x28\xb5\x2f\xfd\x00\x50" + blocks[0]
        self.records = [record(COMPRESSED, block) for block in blocks]

    def as_pipe(self):
        head = b"PERFILE2" + struct.pack("<Q", 16) + record(ATTR, self.event)
        return head + b"".join(self.records)

    def as_file(self):
        data = b"".join(self.records)
        head = struct.pack("<6Q48x", 104, 96, 104, 96, 200, len(data))
        return b"PERFILE2" + head + self.event + bytes(16) + data

    def as_injected_file(self):
        """Put the event, and the list of its IDs, after the data."""
        data = b"".join(self.records)
        end = 104 + len(data)
        head = struct.pack("<6Q48x", 104, 96, end + 8, 96, 104, len(data))
        events = bytes(8) + self.event + struct.pack("<QQ", end, 8)
        return b"PERFILE2" + head + data + events

    def save(self, name="perf.data"):
        Path(name).write_bytes(self.as_file())
        return name


def read_traces(path):
    """Return each trace, with its oldest branch first."""
    data, at, traces = Path(path).read_bytes(), 16, []
    while at < len(data):
        kind, _, size = struct.unpack_from("<IHH", data, at)
        if kind == SAMPLE and size > 56:
            entries = data[at + 56 : at + size]  # after the weight and the count
            traces.append([*struct.iter_unpack("<QQ8x", entries)][::-1])
        at += size
    return traces
