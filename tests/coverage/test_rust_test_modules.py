# RUN: %python %s
"""--exclude-test-modules. The name of each function says what should become of it."""

import random
import re
import unittest

from tracefiles import TracefileTest, lines_with, needs_rustc

EXCLUDE = "--exclude-test-modules"
ROOT = r"""#![allow(warnings)]
pub fn kept_first() -> &'static str { "#[cfg(test)] mod fake {" }
// #[cfg(test)] mod fake {
/* /* nested */ #[cfg(test)] mod fake { */
pub fn kept_after_comments() {}
#[cfg(test)]
/// A brace: }
#[allow(unused)]
pub(crate) mod braces {
    pub fn gone_string() -> &'static str { "}\"}\\" }
    pub fn gone_raw() -> &'static str { r##"}"#}\"## }
    pub fn gone_bytes() -> (&'static [u8], u8) { (br"}\", b'}') }
    pub fn gone_chars() -> [char; 5] { ['}', '\'', '"', '\u{7d}', 'é'] }
    pub fn gone_lifetimes<'a, 'b>(x: &'a u8, _: &'b u8) -> &'a u8 { 'l: { x } }
    // }
    /* } /* } */ } */
    pub mod nested { pub fn gone_nested() {} }
    pub fn gone_open() -> (char, &'static str) { ('{', "{") }
    pub mod helper;
}
pub fn kept_after_braces() {}
#[cfg(all(unix, test, not(feature = "x")))]
pub mod all { pub fn gone_all() {} }
#[cfg(any(test, all(test, unix)))]
pub mod any_test { pub fn gone_any() {} }
#[cfg(any(test, unix))]
pub mod any { pub fn kept_any() {} }
#[cfg(not(not(unix)))]
pub mod other { pub fn kept_other() {} }
#[cfg(any(not(test), unix))]
pub mod not_or { pub fn kept_not_or() {} }
#[cfg(not(test))]
pub mod not { pub fn kept_not() {} }
#[cfg(not(feature = "test"))]
pub mod feature { pub fn kept_feature() {} }
#[cfg_attr(test, allow(unused))]
pub mod tests_by_name { pub fn kept_attribute() {} }
#[cfg(test)]
use std::fmt;
pub mod after_use { pub fn kept_after_use() {} }
# [ cfg ( test ) ]
pub mod r#try { pub fn gone_raw_name() {} }
pub mod inner {
    #![cfg(test)]
    pub fn gone_inner() {}
}
#[cfg(test)]
pub mod tests;
pub mod plain;
pub mod only_modules;
pub mod whole;
pub mod inline {
    #[cfg(test)]
    pub mod plain;
}
#[cfg(test)]
#[path = "shared.rs"]
pub mod shared_with_tests;
pub mod shared;
pub fn kept_last() {}
"""
CRATE = {
    "lib.rs": ROOT,
    "braces/helper.rs": "pub fn gone_helper() {}",
    "tests/mod.rs": "pub mod deeper;",
    "tests/deeper.rs": "pub fn gone_deeper() {}",
    "plain.rs": """\
pub fn kept_plain() {}
#[cfg(test)]
pub mod tests;
#[cfg(test)]
#[path = "plain/../plain_checks.rs"]
pub mod checks;
""",
    "plain/tests.rs": "pub fn gone_plain_tests() {}",
    "plain_checks.rs": "pub fn gone_by_path() {}",
    "only_modules.rs": "#[cfg(test)] pub mod a; pub mod b;",
    "only_modules/a.rs": "pub fn gone_a() {}",
    "only_modules/b/mod.rs": "pub fn kept_b() {}",
    "whole.rs": "#![cfg(test)]\npub mod c; pub mod d;\npub fn gone_whole() {}",
    "whole/c.rs": "",
    "whole/d.rs": "pub fn gone_d() {}",
    "inline/plain.rs": "pub fn gone_inline() {}",
    "shared.rs": "pub fn kept_shared() {}",
}


def names_in(texts):
    return set(re.findall(r"(?:kept|gone)_[a-z_]+", " ".join(texts)))


@needs_rustc
class TestModules(TracefileTest):
    def build(self, root, *flags):
        flags += ("-Cinstrument-coverage", "--crate-type=lib", "--emit=obj")
        output = self.path()
        self.run_tool("rustc", "--edition=2021", *flags, root, "-o", output)
        return output

    def functions(self, *arguments):
        files = self.traced("-empty-profile", *arguments).values()
        return names_in(name for file in files for name in file.functions)

    def test_a_crate(self):
        for name, text in CRATE.items():
            self.save(text, f"src/{name}")
        inputs = [
            self.build("src/lib.rs", "--cfg=test"),
            "-object",
            self.build("src/lib.rs"),
        ]
        names = names_in(CRATE.values())
        kept = {name for name in names if name.startswith("kept")}
        self.assertEqual(self.functions(*inputs), names)
        self.assertEqual(self.functions(*inputs, EXCLUDE), kept)
        self.assertEqual(self.stderr, "")

        files = self.traced("-empty-profile", *inputs, EXCLUDE)
        self.assertEqual(list(files["src/lib.rs"].lines), lines_with(ROOT, "kept"))
        left = ["lib.rs", "only_modules/b/mod.rs", "plain.rs", "shared.rs"]
        self.assertEqual(list(files), [f"src/{name}" for name in left])
        self.assertEqual(self.functions(*inputs, EXCLUDE, "src/tests"), set())

        self.save("\ufeff" + ROOT.replace("\n", "\r\n"), "src/lib.rs")
        self.assertEqual(self.functions(*inputs, EXCLUDE), kept)
        self.check_damaged_sources(inputs)

    def check_damaged_sources(self, inputs):
        self.save(ROOT.replace("pub mod helper;\n}", "pub mod helper;\n"), "src/lib.rs")
        self.assertIn("kept_last", self.functions(*inputs, EXCLUDE))

        cuts = random.Random(1).sample(range(len(ROOT)), 8)
        tails = [
            "#[cfg(" + "all(" * 10**5,
            "mod a{" * 10**5 + "mod b;",
            "}" * 9,
            "'\\",
        ]
        tails += [
            'r##"',
            "/*",
            '#[path="lib.rs"] mod a;',
            '#[cfg(test)] #[path="/"] mod a;',
        ]
        for text in [ROOT[:cut] for cut in cuts] + tails:
            self.save(text, "src/lib.rs")
            self.assertIn("kept_first", self.functions(*inputs, EXCLUDE))

    def test_a_root_of_any_name(self):
        self.save("pub fn kept_tool() {}\n#[cfg(test)] pub mod checks;", "tool.rs")
        self.save("pub fn gone_check() {}", "checks.rs")
        built = self.build("tool.rs", "--cfg=test")
        self.assertEqual(self.functions(built), {"kept_tool", "gone_check"})
        self.assertEqual(self.functions(built, EXCLUDE), {"kept_tool"})


unittest.main()
