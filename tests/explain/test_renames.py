# REQUIRES: apply, llvm-22
# UNSUPPORTED: quick
# RUN: %python %s
"""What a repair makes of moved files and renamed functions, and what it leaves alone.

The oracle is a profile of the changed program.
"""

import platform
import random
import re
import unittest

from project import SAMPLED, Project, causes, renames

UNIQUE = "-funique-internal-linkage-names"
PROBES = ["-fpseudo-probe-for-profiling", UNIQUE]
KEEP = "__attribute__((noinline))"
ONE = {"files": ["a.c"]}
needs_x86 = unittest.skipUnless(platform.machine() == "x86_64", "the listing is x86's")


def looping(name, step=1, body="sink += i;"):
    """Return a function. All of these have the same control flow."""
    return f"""{KEEP} void {name}(int x) {{
  for (int i = 0; i < x; i += {step})
    if (i & 2)
      {body}
}}
"""


def program(*functions, calls):
    loops = "".join(
        f"  for (int i = 0; i < {n}; i++)\n    {f}(i % 9);\n" for f, n in calls
    )
    head = "volatile int sink;\n"
    return head + "".join(functions) + f"int main(void) {{\n{loops}}}\n"


class Renames(Project):
    def repair(self, profile, *flags, **build):
        return self.findings(profile, self.commands(*flags, **build), "--repair=new")

    def test_the_counts_of_callers_tell_like_functions_apart(self):
        for seed in range(6):
            rng = random.Random(seed)
            old = [f"old{n}" for n in range(6)]
            new = dict(zip(old, rng.sample([f"new{n}" for n in range(6)], 6)))
            counts = rng.sample(range(300, 900), 6)
            functions = [looping(name, n + 1) for n, name in enumerate(old)]
            source = program(*functions, calls=zip(old, counts))
            self.save(source, "a.c")
            profile = self.train(**ONE)
            self.save(re.sub(r"old\d", lambda name: new[name[0]], source), "a.c")
            self.assertEqual(renames(self.repair(profile, **ONE)), new, seed)
            self.assertEqual(self.text("new"), self.text(self.train(**ONE)))

    def test_a_chain_of_renamed_functions(self):
        functions = [looping("old0")]
        functions += [looping(f"old{n + 1}", 1, f"old{n}(i + 2);") for n in range(4)]
        self.save(program(*functions, calls=[("old4", 300)]), "a.c")
        profile = self.train(**ONE)
        self.edit("old", "new", "a.c")
        self.repair(profile, **ONE)
        self.assertEqual(self.text("new"), self.text(self.train(**ONE)))

    def test_callees_vouch_for_a_function_without_known_callers(self):
        self.edit("work", "labour", "main.c")
        self.edit("int work", "int labour")
        profile = self.train()
        self.edit("int labour", "int work")
        found = self.repair(profile, files=["work.c"])
        self.assertEqual(renames(found), {"labour": "work"})

    def test_a_function_takes_over_the_name_of_its_wrapper(self):
        wrapper = "void escape(int x) { escape0(x); }\n"
        self.save(program(looping("escape0"), wrapper, calls=[("escape0", 500)]), "a.c")
        profile = self.train(**ONE)
        self.save(program(looping("escape"), calls=[("escape", 500)]), "a.c")
        self.assertEqual(self.repair(profile, **ONE)["repair"]["percent"], 100)
        self.assertIn("escape", self.counted("new", file="a.c"))

    def test_the_front_end_has_only_names_of_callers(self):
        profile = self.train("-fprofile-instr-generate")
        self.edit("work", "labour", "main.c")
        self.edit("int work", "int labour")
        self.assertEqual(renames(self.repair(profile)), {"work": "labour"})

    def test_a_like_function_is_not_enough(self):
        kept = looping("kept")
        self.save(
            program(kept, looping("old"), calls=[("old", 500), ("kept", 80)]), "a.c"
        )
        profile = self.train(**ONE)
        for name, source in {
            "nothing calls it": program(
                kept, looping("new"), calls=[("kept", 500), ("kept", 80)]
            ),
            "it is called from elsewhere": program(
                kept, looping("new"), calls=[("kept", 500), ("new", 80)]
            ),
            "two fit equally": program(
                kept, looping("new"), looping("too"), calls=[("old", 500), ("kept", 80)]
            ).replace("old(i % 9)", "new(i), too(i)"),
        }.items():
            with self.subTest(name):
                self.save(source, "a.c")
                found = self.repair(profile, **ONE)
                self.assertEqual(renames(found), {})
                self.assertEqual(causes(found), {"old": "function-gone"})

    def test_a_changed_caller_vouches_for_nothing(self):
        kept = "void kept(void) {}\n"
        for flags in [], ["-fprofile-instr-generate"]:
            self.save(program(kept, looping("old"), calls=[("old", 500)]), "a.c")
            profile = self.train(*flags, **ONE)
            self.save(
                program(kept, looping("new"), calls=[("if (sink < 0) new", 5)]), "a.c"
            )
            self.assertEqual(renames(self.repair(profile, **ONE)), {}, flags)

    def test_one_function_that_changes_files_misleads_nobody(self):
        trim = "static " + looping("trim", 3) + "void (*hook)(int) = trim;\n"

        def write(root, home_of_trim):
            for name in "x", "y":
                text = "extern volatile int sink;\nstatic " + looping("scan")
                text += f"void (*{name})(int) = scan;\n" + trim * (name == home_of_trim)
                self.save(text, f"{root}/{name}/util.c")
            head = "extern void (*x)(int), (*y)(int);\n"
            self.save(program(head, calls=[("x", 900), ("y", 30)]), "main.c")
            return {"files": ["main.c", f"{root}/x/util.c", f"{root}/y/util.c"]}

        profile, moved = self.train(**write("a", "x")), write("b", "y")
        self.repair(profile, **moved)
        self.assertEqual(self.text("new"), self.text(self.train(**moved)))

    def test_a_few_sampled_lines_fit_any_function(self):
        body = "".join(f"  sink = {n};\n" for n in range(9))
        self.save(
            program(
                f"void new(int x) {{\n{body}}}\n", looping("kept"), calls=[("new", 9)]
            ),
            "a.c",
        )
        old = "main:9:1\n 2: 9 old:9\nold:900:9\n 1: 300\n 2: 300\n 3: 300\n"
        old += "kept:1:1\n 1: 1\n"
        self.assertEqual(renames(self.repair(self.save(old), **ONE)), {})

    def test_straight_code_is_like_any_other(self):
        old = f"{KEEP} void old(int x) {{ sink = x; }}\n"
        self.save(program(old, looping("a"), calls=[("old", 500), ("a", 99)]), "a.c")
        profile = self.train(**ONE)
        self.edit("old", "new", "a.c")
        self.assertEqual(renames(self.repair(profile, **ONE)), {})

    def test_a_record_that_cannot_match_keeps_its_name(self):
        profile = self.train()
        self.edit("sink = x;", "while (sink) sink = x;")
        found = self.repair(profile, files=["main.c", "./work.c"])
        self.assertEqual(
            [c["action"] for c in found["repair"]["changes"]], ["declined"]
        )
        self.compiled("-fprofile-use=new", file="./work.c")
        self.assertEqual(self.stderr, "")

    def twins(self, folder):
        """Write two files that have a static function in common, and return a build."""
        for name in "x", "y":
            text = "extern volatile int sink;\nstatic " + looping("step")
            text += "static " + looping(f"only_{name}", body="step(i);")
            text += f"void {name}(int n) {{ only_{name}(n); }}\n"
            self.save(text, f"{folder}/{name}.c")
        main = program("void x(int), y(int);\n", calls=[("x", 500), ("y", 500)])
        self.save(main, "main.c")
        return {"files": ["main.c", f"{folder}/x.c", f"{folder}/y.c"]}

    @needs_x86
    def test_other_functions_show_which_file_became_which(self):
        for flags in [UNIQUE], PROBES:
            profile = self.sample(*flags, **self.twins("a"))
            moved = self.twins("b")
            self.repair(profile, *flags, *SAMPLED, **moved)
            self.assertEqual(self.text("new"), self.text(self.sample(*flags, **moved)))

    @needs_x86
    def test_a_twin_in_the_other_file_is_not_taken(self):
        profile = self.sample(UNIQUE, **self.twins("a"))
        step_of_x, step_of_y = re.findall(
            r"(?m)^ .* (_ZL4step\S+):", self.text(profile)
        )
        text = re.sub(rf"(?m)^{step_of_y}.*\n( .*\n)*", "", self.text(profile))
        profile = self.save(re.sub(rf" {step_of_y}:\d+", "", text))
        only = re.search(rf"(?ms)^_ZL6only_(.)(?:(?!^_).)*{step_of_x}", text)[1]
        moved = self.twins("b")
        self.edit("static " + looping("step"), "", f"b/{only}.c")
        self.edit("step(i)", "sink++", f"b/{only}.c")
        found = self.repair(profile, UNIQUE, *SAMPLED, **moved)
        self.assertEqual(causes(found)[step_of_x], "function-gone")

    @needs_x86
    def test_sampled_calls_lead_to_renamed_functions(self):
        functions = looping("old1"), looping("old2", 2), looping("idle")
        for flags in [], PROBES:
            self.save(program(*functions, calls=[("old1", 500), ("old2", 500)]), "a.c")
            profile = self.sample(*flags, **ONE)
            self.edit("old1", "second", "a.c")
            self.edit("old2", "first", "a.c")
            found = self.repair(profile, *flags, *SAMPLED, **ONE)
            self.assertEqual(renames(found), {"old1": "second", "old2": "first"})
            self.assertEqual(self.text("new"), self.text(self.sample(*flags, **ONE)))

    @needs_x86
    def test_samples_do_not_go_to_a_like_function_called_elsewhere(self):
        for flags in [], PROBES:
            kept = looping("kept")
            calls = [("old", 500), ("kept", 500)]
            self.save(program(looping("old"), kept, calls=calls), "a.c")
            profile = self.sample(*flags, **ONE)
            calls = [("kept", 500), ("new", 500)]
            self.save(program(looping("new"), kept, calls=calls), "a.c")
            self.assertEqual(renames(self.repair(profile, *flags, *SAMPLED, **ONE)), {})


unittest.main()
