"""Random MemProf profiles, and running the two tools on them."""

import json
import subprocess
from pathlib import Path

PEER = "llvm-profdata-22"
BASIC_FIELDS = {
    "AllocCount": 32,
    "TotalSize": 64,
    "TotalLifetime": 64,
    "TotalLifetimeAccessDensity": 64,
}
EXTRA_FIELDS = {"MinSize": 32, "MaxAccessCount": 64, "DataTypeId": 64, "AllocCpuId": 32}
# Names that LLVM and pgokit quote alike.
NAMES = [
    "var",
    "_ZN1a1bE",
    ".str.1",
    "a$b",
    "größe",
    "it's",
    "true",
    "12",
    "a: b",
    "#x",
    "a\nb",
]


def run(*command, status=0):
    """Return the output and the messages of a command that must exit with `status`."""
    result = subprocess.run(list(map(str, command)), capture_output=True, check=False)
    assert result.returncode == status, (command, result.returncode, result.stderr)
    return result.stdout.decode(), result.stderr.decode()


def merged(tool, output, *arguments):
    run(tool, "merge", *arguments, "-o", output)
    return Path(output)


def shown(tool, path, *arguments):
    return run(tool, "show", "--memory", path, *arguments)[0]


def items(text):
    """Heap records as sorted lists of sites, and data accesses, but no summary."""
    text = text.rpartition("---\n")[2]
    heap, _, accesses = text.removesuffix("...\n").partition("DataAccessProfiles:")
    records = heap.replace("    AllocSites:\n", "").replace("    CallSites:\n", "")
    return (
        sorted(
            sorted(site.strip() for site in record.split("\n      - "))
            for record in records.split("  - GUID:")
        ),
        accesses,
    )


def number(rng, bits):
    return rng.choice([0, 1, rng.getrandbits(8), rng.getrandbits(bits), 2**bits - 1])


def random_function(rng, guid, frames, stacks):
    def stack():
        # Real stacks share their outer frames, which is what the stack array exploits.
        outer = rng.choice(stacks)
        fresh = rng.choices(frames, k=rng.randint(0 if outer else 1, 3))
        stacks.append(fresh + outer[rng.randrange(len(outer) or 1) :])
        return stacks[-1]

    def info():
        block = {name: number(rng, bits) for name, bits in BASIC_FIELDS.items()}
        block["AllocCount"] = max(block["AllocCount"], 1)
        return block

    calls = {json.dumps(stack()): None for _ in range(rng.randint(0, 3))}
    return {
        "GUID": guid,
        "AllocSites": [
            {"Callstack": stack(), "MemInfoBlock": info()}
            for _ in range(rng.randint(0, 3))
        ],
        "CallSites": [
            {
                "Frames": json.loads(frames_text),
                "CalleeGuids": [
                    hex(rng.getrandbits(64)) for _ in range(rng.choice([0, 0, 1, 7]))
                ],
            }
            for frames_text in calls
        ],
    }


def random_accesses(rng):
    def locations():
        files = ["a.c", "src/ü.c", "", "C:\\x y\\z.c"]
        return [
            {"FileName": rng.choice(files), "Line": number(rng, 32)}
            for _ in range(rng.randint(0, 2))
        ]

    targets = [{"Symbol": name} for name in rng.sample(NAMES, rng.randint(0, 5))]
    targets += [{"Hash": value} for value in rng.sample(range(9), rng.randint(0, 3))]
    rng.shuffle(targets)
    return {
        "SampledRecords": [
            {**target, "AccessCount": number(rng, 64), "Locations": locations()}
            for target in targets
        ],
        "KnownColdSymbols": rng.sample(NAMES, rng.randint(0, 4)),
        "KnownColdStrHashes": [rng.getrandbits(63) for _ in range(rng.randint(0, 9))],
    }


def random_profile(rng, size=8):
    """Profiles draw on the same few functions, so that merging combines records."""
    guids = [
        hex((index * 0x9E3779B97F4A7C15) % 2**63) for index in range(1, size + 1)
    ]
    frames = [
        {
            "Function": rng.choice([*guids, "main", "f.llvm.7", "größe"]),
            "LineOffset": number(rng, 32),
            "Column": rng.choice([3, number(rng, 32)]),
            "IsInlineFrame": rng.random() < 0.3,
        }
        for _ in range(size)
    ]
    stacks = [[]]
    return {
        "HeapProfileRecords": [
            random_function(rng, guid, frames, stacks)
            for guid in rng.sample(guids, rng.randint(1, size))
        ],
        "DataAccessProfiles": random_accesses(rng),
    }


def save(path, profile):
    """JSON is YAML, once it has the marker that LLVM looks for."""
    path = Path(path)
    path.write_text(
        "---\n" + json.dumps(profile, ensure_ascii=False, indent=1), "utf-8"
    )
    return path
