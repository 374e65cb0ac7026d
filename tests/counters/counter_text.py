"""Instrumentation profiles, written as text."""

CS = 1 << 60


def record(name, counters, flow_hash=1, sites=None):
    """`sites` maps a value kind to its sites, each a map from value to count."""
    lines = [name, flow_hash, len(counters), *counters]
    if sites:
        lines.append(len(sites))
        for kind, of_kind in sites.items():
            lines += [kind, len(of_kind)]
            for site in of_kind:
                lines += [len(site), *(f"{v}:{count}" for v, count in site.items())]
    return "\n".join(map(str, lines)) + "\n\n"


def counters_of(text):
    """Map each name in the output of `merge --text` to its counters."""
    found = {}
    for block in text.strip().split("\n\n"):
        name, _, size, *rest = (x for x in block.splitlines() if x[0] not in "#:")
        found[name] = [int(count) for count in rest[: int(size)]]
    return found


def traced(traces, names):
    header = f":ir\n:temporal_prof_traces\n{len(traces)}\n{len(traces)}\n"
    body = "".join(f"1\n{','.join(trace)}\n" for trace in traces)
    return header + body + "\n" + "".join(record(name, [1]) for name in names)
