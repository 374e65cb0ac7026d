# RUN: %python %s
# REQUIRES: optimize, llvm-22
# UNSUPPORTED: quick, sanitizers
"""`optimize` with Cargo."""

import unittest

from projects import CARGO, MANIFEST, RUST_MAIN, OptimizeTest, needs, redone

WORKSPACE = """
[workspace]
members = ["app"]
resolver = "2"
[profile.ship-it]
inherits = "release"
"""


@needs("cargo")
class Cargo(OptimizeTest):
    def test_a_member_with_a_build_script_own_flags_and_no_lock_file(self):
        self.write(
            {
                "Cargo.toml": WORKSPACE,
                ".cargo/config.toml": '[build]\nrustflags = ["--cfg", "second"]',
                "app/Cargo.toml": MANIFEST,
                "app/build.rs": "fn main() {}",
                "app/src/main.rs": RUST_MAIN,
            }
        )
        arguments = ["--source=app", "--cargo-profile=ship-it"]
        self.optimize_fully(*arguments)
        self.assert_edition(2)
        self.assertEqual(redone(self.optimize_fully(*arguments)), [])

    def test_a_package_outside_and_flags_for_the_own_build(self):
        self.place(self.folder / "café")
        dependency = '[dependencies]\nother = { path = "../other" }'
        self.write(
            CARGO
            | {
                "Cargo.toml": MANIFEST + dependency,
                "../other/Cargo.toml": MANIFEST.replace("app", "other"),
                "../other/src/lib.rs": "",
            }
        )
        self.assertIn("other symbols", self.optimize_fully()["notes"][0])

        self.run_here("cargo", "generate-lockfile", "--offline")
        result = self.optimize_fully()
        self.assertEqual(result["notes"], [])
        self.environment["RUSTFLAGS"] = " ".join(result["flags"])
        explain = ["explain", "--cargo", ".", "-p", result["profile"], "--check-build"]
        self.assertIn("100.0% of the profile", self.run_here("pgokit", *explain))


unittest.main()
