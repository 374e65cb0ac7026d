# REQUIRES: llvm-22
# RUN: %python %s
"""`cov show --format=html` as a command, and the data that it writes for the page."""

import json
import re
import unittest

from covered import MCDC, CoverageTest
from reports import data_of

SOURCES = {
    "lib/pick.h": """\
#define BOTH(a, b) ((a) && (b))
template <class T> T pick(T x) { return BOTH(x > 0, x < 9) ? x : 0; }
""",
    "main.cpp": """\
#include "lib/pick.h"
int main(int n, char **) {
  if (n > 1 || n < 0)
    return 1;
  return pick(0) + pick(2L) - 2;
}
""",
}
# In the order of the tallies of a row.
METRICS = ["regions", "functions", "instantiations", "lines", "branches", "mcdc"]
CARGO = [
    "-show-instantiations=false",
    "-show-line-counts-or-regions",
    "-show-expansions",
    "-show-branches=count",
    "-show-mcdc",
    "-Xdemangler=cat",
    "-ignore-filename-regex=^/none",
]


class Writer(CoverageTest):
    def html(self, *arguments, **options):
        return self.cov("show", "-format=html", *arguments, **options)

    def contents(self, folder):
        top = self.folder / folder
        paths = filter(lambda path: path.is_file(), top.rglob("*"))
        return {str(path.relative_to(top)): path.read_text() for path in paths}

    def test_data(self):
        program = self.covered(SOURCES, MCDC)
        self.assertEqual(self.html(*program, *CARGO, "-j=1", "-o=one"), "")
        self.assertEqual(self.stderr, "")
        self.html(*program, *CARGO, "-j=3", "-o=three")
        written = self.contents("one")
        self.assertEqual(written, self.contents("three"))
        self.assertNotIn("pick(2L)", written["index.html"])

        rows = data_of(self.folder / "one/index.html")["files"]
        files = json.loads(self.peer_cov("export", *program))["data"][0]["files"]
        self.assertEqual(len(rows), 2)
        page = self.html(*program, *CARGO)
        for number, (row, file) in enumerate(zip(rows, files, strict=True)):
            tallies = [file["summary"][metric] for metric in METRICS]
            figures = [tally[key] for tally in tallies for key in ("covered", "count")]
            self.assertEqual([row[0], *row[3:]], [file["filename"], *figures])
            # The page that holds everything has the same data as the scripts.
            data = re.search(f'id="file-{number}"[^>]*>([^<]*)</script>', page)[1]
            script = written[f"pgokit-files/{number}.js"]
            self.assertEqual(script, f'pgokitFile({data},"{row[2]}");\n')
            segments = [
                [line, column, count if is_counted else None]
                for line, column, count, is_counted, *_ in file["segments"]
            ]
            flat = json.loads(data)["view"][1]
            self.assertEqual(
                [flat[at : at + 3] for at in range(0, len(flat), 4)], segments
            )

        # Each instantiation, and each use of a macro, has only its own branches.
        header = json.loads(re.search('id="file-0"[^>]*>([^<]*)<', page)[1])
        uses = [function[6][0][4] for function in header["functions"]]
        counts = [[item[4:] for item in header["pieces"][use][2]] for use in uses]
        self.assertEqual(counts, [[[0, 1], [0, 0]], [[1, 0], [1, 0]]])

    def test_folder(self):
        program = self.covered(SOURCES)
        climbing = f"--rewrite-path={self.folder},../../.."
        self.html(*program, climbing, "--project-title=</script>", "-o=a/b/c")
        names = ["index.html", "pgokit-files/0.js", "pgokit-files/1.js"]
        self.assertEqual(sorted(self.contents("a")), [f"b/c/{name}" for name in names])
        data = data_of(self.folder / "a/b/c/index.html")
        self.assertEqual(data["title"], "</script>")
        self.assertEqual(data["files"][1][0], "../../../main.cpp")

        # Another run removes the old scripts, and writes through no link among them.
        scripts = self.folder / "a/b/c/pgokit-files"
        kept = self.save("kept", scripts / "notes.js")
        (scripts / "0.js").unlink()
        (scripts / "0.js").symlink_to(kept)
        self.html(*program, "-o=a/b/c", "main.cpp")
        written = self.contents(scripts)
        self.assertEqual(sorted(written), ["0.js", "notes.js"])
        self.assertEqual(written["notes.js"], "kept")
        self.assertIn("pick(2L)", written["0.js"])

        self.html(*program, "-o=main.cpp", status=1)
        self.assertIn("cannot make the folder main.cpp", self.stderr)
        for option in ("--whole-line-numbers", "--summary-only"):
            self.html(*program, option)
            self.assertIn(f"{option} has no effect", self.stderr)
        for option in ("-use-color=0", "-use-color=1"):
            self.html(*program, option)
            self.assertEqual(self.stderr, "")


if __name__ == "__main__":
    unittest.main()
