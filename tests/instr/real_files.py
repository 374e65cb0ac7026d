"""Checks for a collection of real profiles, against expected text and the peer."""

import re
import subprocess

from counters import from_text
from tool_test import PEER, ToolTest, needs_peer

SHOW_OPTIONS = [
    "--all-functions --counts --ic-targets --memop-sizes --show-vtables --binary-ids"
    " --profile-version --temporal-profile-traces --detailed-summary",
    "--all-functions --counts --showcs",
    "--all-functions --text",
    "--topn=3 --value-cutoff=100 --function=a",
    "--value-cutoff=100 --list-below-cutoff",
    "--detailed-summary-cutoffs=500000,999000 --detailed-summary",
    "--hot-func-list",
    "--covered",
]
# Where LLVM's output is wrong; docs/compatibility.md has the reasons.
PEER_FAULTS = {
    "llvm22-mcdc.proftext": "--text",
    "clang22-ir-concatenated.profraw": "--topn|--hot-func-list",
    "overflow-instr.proftext": "--",
}
# Their expected text comes from a release that could not resolve big-endian addresses.
UNRESOLVED = {"clang14-ir-s390x.profraw"}


def without_call_targets(text):
    return {
        key: (record.counters, [sum(site.values()) for site in record.sites.get(0, [])])
        for key, record in from_text(text).items()
    }


class RealFiles:
    """Mix into a ToolTest whose `profiles()` yields each with its expected text."""

    def test_expected_text(self: ToolTest):
        compared = 0
        for profile, expected in self.profiles():
            with self.subTest(profile=profile.name):
                text = self.text(profile)
                self.assertIn("# Counter Values:", text)
                indexed = self.merge(profile)
                self.assertEqual(self.text(indexed), text)
                if profile.name in UNRESOLVED:
                    self.assertEqual(
                        without_call_targets(text),
                        without_call_targets(expected.read_text()),
                    )
                elif expected.exists():
                    self.assertEqual(text, expected.read_text(encoding="utf-8"))
                    compared += 1
        self.assertGreater(compared, 20)

    @needs_peer
    def test_show_as_the_peer_does(self: ToolTest):
        compared = 0
        for profile, _ in self.profiles():
            for options in self.show_options():
                if re.search(PEER_FAULTS.get(profile.name, "^$"), options):
                    continue
                command = ["show", *options.split(), profile]
                peer = subprocess.run(
                    [PEER, *command], capture_output=True, check=False
                )
                if peer.returncode:
                    break
                compared += 1
                with self.subTest(command=command):
                    self.assertEqual(
                        self.run_tool("pgokit", *command), peer.stdout.decode()
                    )
        self.assertGreater(compared, 20)
