"""Random command lines for llvm-cov. Starting it is slow, so each has many options."""

EVERYTHING = [
    "-show-line-counts-or-regions",
    "-show-expansions",
    "-show-branches=count",
    "-show-mcdc",
    "-use-color",
]
COLUMNS = [
    "-show-region-summary=false",
    "-show-branch-summary=false",
    "-show-instantiation-summary",
    "-show-mcdc-summary",
]
DEMANGLER = ["-Xdemangler=tr", "-Xdemangler=a-z", "-Xdemangler=A-Z"]


def some(random, options, chance=0.5):
    return [option for option in options if random.random() < chance]


def json_export(random):
    skips = ["-skip-functions", "-skip-expansions", "-summary-only"]
    return ["export", *some(random, skips, 0.3)]


def lcov_export(random):
    skips = some(random, ["-skip-functions", "-skip-branches", "-summary-only"], 0.2)
    unifying = some(random, ["-unify-instantiations=false"])
    return ["export", "-format=lcov", *skips, *unifying]


def report(random):
    return ["report", *some(random, [*COLUMNS, "-use-color"])]


def show(random):
    counts = ["-show-regions", "-show-line-counts", "-show-line-counts-or-regions"]
    branches = f"-show-branches={random.choice(['count', 'percent'])}"
    return [
        "show",
        *some(random, [*counts, "-show-instantiations=false", "-binary-counters"], 0.3),
        *some(random, [branches, "-show-expansions", "-show-mcdc", "-use-color"]),
        *DEMANGLER * (random.random() < 0.2),
    ]


def share_filters(random):
    return [
        f"-{unit}-coverage-{side}={random.choice([0, 50, 80, 100])}"
        for unit in ("line", "region")
        for side in some(random, ["lt", "gt"])
    ]
