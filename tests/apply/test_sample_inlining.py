# REQUIRES: apply, llvm-22
# RUN: %python %s
"""Which contexts are inlined, and where the counts of the others go."""

import re
import unittest

from sampled import (
    Sampled,
    arms,
    body,
    caller,
    calls,
    entries,
    guid,
    numbers,
    two_arms,
    weights,
)
from workspace import attached

TWICE = two_arms("f") + caller("g", "f", "f")
TWICE_PROFILE = (
    f"g:4000:1000\n 1: f:2000\n{arms(900, 100, 2)} 2: f:2000\n{arms(200, 800, 2)}"
)
ONCE_PROFILE = f"g:2000:1000\n 1: f:2000\n{arms(900, 100, 2)}"
CHAIN = two_arms("f") + caller("mid", "f") + caller("top", "mid")


class Contexts(Sampled):
    def test_each_copy_gets_its_own_counts(self):
        ir = self.annotate(TWICE, TWICE_PROFILE)
        self.assertEqual(calls(ir, "g"), [])
        self.assertEqual(weights(ir, "g"), [[900, 100], [200, 800]])
        self.assertIsNone(entries(ir, "f"))

    def test_counts_go_back_to_the_callee(self):
        for option in "--no-inline", "--inline-threshold=0":
            code = TWICE.replace(
                "yes:", "yes:" + "\n  store volatile i32 0, ptr %p" * 20
            )
            ir = self.annotate(code, TWICE_PROFILE + f"f:20:10\n{arms(7, 3)}", option)
            self.assertEqual(weights(ir, "g", "call"), [[1000], [1000]])
            self.assertEqual(weights(ir, "f"), [[1107, 903]])
            self.assertEqual(entries(ir, "f"), 2010)

    def test_the_threshold_is_exclusive(self):
        code = two_arms("f").replace(
            "yes:", "yes:" + "\n  store volatile i32 0, ptr %p" * 20
        )
        code += caller("g", "f")
        cost = int(
            re.search(
                r"cost=(\d+)", self.run_on(code, ONCE_PROFILE, "--print-remarks").stderr
            )[1]
        )
        for threshold, left in (cost, ["f"]), (cost + 1, []):
            ir = self.annotate(code, ONCE_PROFILE, f"--inline-threshold={threshold}")
            self.assertEqual(calls(ir, "g"), left)

    def test_a_cold_context_stays_a_call(self):
        profile = f"g:900004:1\n 1: f:900000\n{arms(400000, 50000, 2)}"
        profile += f" 2: f:4\n{arms(0, 2, 2)}"
        ir = self.annotate(TWICE, profile)
        self.assertEqual(calls(ir, "g"), ["f"])
        self.assertEqual(weights(ir, "f"), [[0, 2]])

    def test_a_callee_inlines_for_itself_only(self):
        profile = "top:1000:1000\n 1: mid:1000\n  1: 1000 f:1000\n"
        profile += f"mid:2000:1000\n 1: f:2000\n{arms(900, 100, 2)}"
        ir = self.annotate(CHAIN, profile)
        self.assertEqual([calls(ir, "top"), calls(ir, "mid")], [["f"], []])

    def test_a_context_that_is_handed_back_is_inlined_there(self):
        code = (
            two_arms("f")
            + caller("mid", "f", attributes="noinline")
            + caller("top", "mid")
        )
        ir = self.annotate(
            code, f"top:2000:1000\n 1: mid:2000\n  1: f:2000\n{arms(900, 100, 3)}"
        )
        self.assertEqual([calls(ir, "top"), calls(ir, "mid")], [["mid"], []])
        self.assertEqual(weights(ir, "mid"), [[900, 100]])

    def test_alwaysinline_only_inside_inlined_code(self):
        code = (
            two_arms("f", attributes="alwaysinline")
            + caller("mid", "f")
            + caller("top", "mid", "f")
        )
        ir = self.annotate(code, "top:1000:1000\n 1: mid:1000\n  1: 1000\n 2: 1000\n")
        self.assertEqual([calls(ir, "top"), calls(ir, "mid")], [["f"], ["f"]])
        self.assertEqual(
            re.findall(r"(?m)^attributes .*", ir), ["attributes #0 = { alwaysinline }"]
        )

    def test_applying_twice_changes_nothing(self):
        self.write("once.ll", once := self.annotate(TWICE, TWICE_PROFILE))
        self.assertEqual(
            weights(self.apply("in.prof", "once.ll").stdout, "g"), weights(once, "g")
        )

    def test_hot_code_of_other_modules_is_listed_for_thinlto(self):
        ir = self.annotate("declare void @f(i1, ptr)" + caller("g", "f"), ONCE_PROFILE)
        self.assertEqual(numbers(attached(ir, "^define .*@g")), [1000, guid("f")])

    def test_a_profile_of_contexts(self):
        profile = (
            "[top]:2000:1000\n 1: 1000 mid:1000\n 9: 1000\n"
            "[top:1 @ mid]:2000:1000\n 1: 1000 f:1000\n 9: 1000\n"
            f"[top:1 @ mid:1 @ f]:2000:1000\n{arms(900, 100)}"
            f"[elsewhere:4 @ f]:100:50\n{arms(10, 40)}"
        )
        ir = self.annotate(CHAIN, profile)
        self.assertEqual(
            [weights(ir, "top"), weights(ir, "f")], [[[900, 100]], [[10, 40]]]
        )
        ir = self.annotate(CHAIN, profile, "--no-inline")
        self.assertEqual(weights(ir, "f"), [[910, 140]])
        self.assertEqual(weights(ir, "mid", "call"), [[1000]])


class Refusals(Sampled):
    def assert_refused(self, code, reason):
        done = self.run_on(code, ONCE_PROFILE, "--print-remarks")
        self.assertRegex(
            done.stderr, f"f not inlined into g: {reason}.* at callsite g:1"
        )
        self.assertEqual(calls(done.stdout, "g"), ["f"])
        self.assertEqual(weights(done.stdout, "f"), [[900, 100]])

    def test_attributes(self):
        target = 'target triple = "x86_64-linux-gnu"'
        for of_callee, of_caller, reason in [
            ("noinline", "", "noinline function attribute"),
            ("", "noinline optnone", "optnone attribute"),
            ('"target-features"="+avx2"', "", "conflicting"),
            ('alwaysinline "target-features"="+avx2"', "", "conflicting"),
            ("sanitize_address", "", "conflicting attributes"),
            ("null_pointer_is_valid", "", "nullptr definitions incompatible"),
            ("presplitcoroutine", "", "unsplited coroutine call"),
        ]:
            with self.subTest(of_callee + of_caller):
                callee = two_arms("f", attributes=of_callee)
                self.assert_refused(
                    target + callee + caller("g", "f", attributes=of_caller), reason
                )

    def test_a_definition_that_the_linker_may_replace(self):
        self.assert_refused(
            two_arms("f", "define weak void") + caller("g", "f"), "interposable"
        )

    def test_a_call_marked_noinline(self):
        code = two_arms("f") + caller("g", "f").replace("%p) at", "%p) noinline at")
        self.assert_refused(code, "noinline call site attribute")

    def test_setjmp(self):
        callee = two_arms("f").replace(
            "yes:", "yes:\n  call i32 @setjmp(ptr %p) returns_twice at 2"
        )
        code = "declare i32 @setjmp(ptr) returns_twice" + callee + caller("g", "f")
        self.assert_refused(code, "exposes returns twice")

    def test_a_call_of_the_wrong_type(self):
        code = two_arms("f") + caller("g", "f").replace(
            "@f(i1 %c, ptr %p)", "@f(i64 1)"
        )
        done = self.run_on(code, ONCE_PROFILE, "--print-remarks")
        self.assertIn("call void @f(i64 1)", body(done.stdout, "g"))
        self.assertEqual(weights(done.stdout, "f"), [[900, 100]])

    def test_recursion(self):
        code = two_arms("f").replace("yes:", "yes:\n  call void @f(i1 %c, ptr %p) at 2")
        profile = f"f:4000:1000\n{arms(500, 500)} 2: f:1000\n{arms(0, 500, 2)}"
        done = self.run_on(code, profile, "--print-remarks")
        self.assertIn("f not inlined into f: recursive", done.stderr)
        self.assertEqual(weights(done.stdout, "f"), [[500, 1000]])


unittest.main()
