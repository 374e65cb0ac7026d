"""Random C and C++ programs, made of what gives a coverage mapping its odd shapes.

Every function takes and returns `unsigned x`, and calls only earlier ones outside
loops. So the programs end quickly, and none has a count that goes negative.
"""

import random

MACROS = r"""#pragma once
#define NOTHING
#define IGNORE(a)
#define SAME(a) a
#define THREE 3u
#define ALSO_THREE THREE
#define ODD(a) ((a) & 1)
#define BOTH(a, b) ((a) && (b))
#define EITHER(a, b) \
    ((a) ||          \
     (b))
#define ODD_AND_BIG(a) (ODD(a) && (a) > ALSO_THREE)
#define LARGER(a, b) ((a) > (b) ? (a) : (b))
#define LEAVE_IF(c) do { if (c) return x; } while (0)
#define TIMES(n) for (unsigned i = 0; i < (n); i++)
#define BEGIN {
#define END }
#define STIR(a)          \
    do {                 \
        if (ODD(a))      \
            a += THREE;  \
                         \
        else /* even */  \
            a = LARGER(a / 2, 5); \
    } while (0)
"""


class Writer:
    """Writes code, and knows which functions and macros it has defined so far."""

    def __init__(self, seed, is_cxx):
        self.random = random.Random(seed)
        self.is_cxx = is_cxx
        self.callable, self.conditions, self.statements = [], [], []
        self.names = 0
        self.in_macro = self.in_template = False

    def name(self, prefix):
        self.names += 1
        return f"{prefix}{self.names}"

    def pick(self, *makers):
        return self.random.choice(makers)()

    def space(self):
        return self.random.choice([" "] * 5 + ["\n    "])

    def number(self):
        return self.random.randrange(2, 9)

    def comparison(self):
        return self.random.choice(
            [f"x % {self.number()} == 1", f"x & {self.number()}", "x > 40", "x < 9"] * 2
            + ["0", "1", "sizeof(x) == 4", "ODD(x)", "ODD_AND_BIG(x)", "SAME(x & 4)"]
            + ["x % THREE", "ALSO_THREE < x", *self.conditions[-2:]]
            + ["N > 1"] * 2 * self.in_template
        )

    def condition(self, depth=2):
        if not depth or self.random.random() < 0.4:
            return self.comparison()
        left, right = self.condition(depth - 1), self.condition(depth - 1)
        return self.random.choice(
            [f"{left} &&{self.space()}{right}", f"({left}{self.space()}|| {right})"] * 3
            + [f"BOTH({left}, {right})", f"EITHER({left}, {right})", f"!({left})"]
        )

    def value(self):
        return self.pick(
            lambda: f"x * {self.number()} % 101",
            lambda: f"({self.condition(1)}){self.space()}? x + 1{self.space()}: x / 2",
            lambda: f"LARGER(x % 16, {self.number()})",
            lambda: f"x + ({self.condition()})",
            lambda: "x NOTHING + ALSO_THREE",
        )

    def body(self, depth, may_call=True):
        if self.random.random() < 0.3:
            return f"{self.space()}x = {self.value()};{self.space()}"
        return self.block(depth, may_call)

    def block(self, depth, may_call=True):
        count = self.random.randrange(4)
        lines = [self.statement(depth - 1, may_call) for _ in range(count)]
        start, end = ("BEGIN", "END") if self.random.random() < 0.05 else "{}"
        gap = self.random.choice(["\n", "\n", "\n  ", "\n\t", " "])
        return f" {start}{gap}{gap.join(lines)}{gap}{end}"

    def aside(self):
        if self.in_macro:
            return "/* a remark */"
        return self.pick(
            lambda: "// a remark, in café\n",
            lambda: "\n\n",
            lambda: "/* a\n\n   remark */",
            lambda: "\n#if 0\nx++;\n#endif\n",
            lambda: "\n#ifdef ABSENT\nx++;\n#else\nx--;\n#endif\n",
        )

    def switch(self, depth, may_call):
        labels = [f"case {n}:" for n in range(self.random.randrange(4))]
        labels += ["default:"] * self.random.randrange(2)
        ends = ["break;", "break;", "return x;", ";"]
        cases = "".join(
            f"{label}{self.body(depth, may_call)} {self.random.choice(ends)}\n"
            for label in labels
        )
        return f"switch (x % 5) {{\n{cases}}}"

    def loop(self, depth):
        leave = self.random.choice(["break", "continue"])
        body = f"{{ if ({self.condition(1)}) {leave};{self.body(depth, False)}}}"
        return self.pick(
            lambda: f"TIMES(x % 3 + 1) {body}",
            lambda: f"for (int i = 0; i < 3 && ({self.comparison()}); i++) {body}",
            lambda: f"{{ int n = 2; while (n--) {body} }}",
            lambda: f"do {body} while (0);",
        )

    def jump(self, depth, may_call):
        label = self.name("label")
        skipped = self.block(depth, may_call)
        return f"if ({self.condition()}) goto {label};\n{skipped}\n{label}: x++;"

    def cxx_statement(self, depth, may_call):
        block = self.block(depth, may_call)
        constant = "N == 1" if self.in_template else self.random.choice("01")
        return self.pick(
            lambda: f"x = [](unsigned x) {{{block} return x; }}(x);",
            lambda: f"{{ auto f = [](auto x) -> unsigned {{{block} return x; }};\n"
            "x = f(x) + f(x + 1ul); }",
            lambda: "(void)[](unsigned x) { return x ? 1 : 2; };",
            lambda: f"if constexpr ({constant}){block} else{self.body(0, False)}",
        )

    def statement(self, depth, may_call):
        makers = [
            lambda: f"x = {self.value()};",
            lambda: f"if ({self.condition()}){self.space()}return x;",
            lambda: f"LEAVE_IF({self.condition(1)});",
            lambda: self.random.choice(["STIR(x);", "IGNORE(x);", *self.statements]),
            self.aside,
        ]
        if may_call and self.callable:
            makers += [lambda: f"x = {self.random.choice(self.callable)}(x + 1);"]
        if depth > 0:
            makers += [
                lambda: f"if ({self.condition()}){self.body(depth, may_call)}",
                lambda: f"if ({self.condition()}){self.body(depth, may_call)} "
                f"else{self.body(depth, may_call)}",
                lambda: self.switch(depth, may_call),
                lambda: self.loop(depth),
            ]
        if depth > 0 and not self.in_macro:
            makers += [lambda: self.jump(depth, may_call)]
        if depth > 0 and self.is_cxx:
            makers += [lambda: self.cxx_statement(depth, may_call)]
        return self.pick(*makers)

    def function(self, head):
        count = self.random.randrange(5)
        lines = "".join(f"  {self.statement(2, True)}\n" for _ in range(count))
        return f"{head}(unsigned x){self.space()}{{\n{lines}  return x;\n}}\n"

    def macro(self, head, make_text):
        self.in_macro = True
        text = make_text().strip().replace("\n", " \\\n")
        self.in_macro = False
        return f"#define {head} {text}\n"

    def plain_function(self, specifiers):
        name = self.name("fn")
        text = self.function(f"{specifiers}unsigned {name}")
        self.callable += [name] * (self.random.random() < 0.8)
        return text

    def template(self):
        name = self.name("tmpl")
        self.in_template = True
        text = self.function(f"template <int N>\nunsigned {name}")
        self.in_template = False
        self.callable += [f"{name}<{n}>" for n in range(self.random.randint(1, 3))]
        # Two instantiations that always run together get the same counts.
        self.callable += [f"{name}<4>(x + 1) + {name}<5>"]
        return text + f"template unsigned {name}<7>(unsigned);\n" * (self.names % 2)

    def defining_macro(self):
        macro, names = self.name("DEFINE"), [self.name("made") for _ in range(2)]
        text = self.macro(f"{macro}(f)", lambda: self.function("static unsigned f"))
        self.callable += names[: self.random.randint(1, 2)]
        return text + "".join(f"{macro}({name})\n" for name in names)

    def condition_macro(self):
        name = self.name("TEST")
        text = self.macro(name, lambda: f"({self.condition(1)})")
        self.conditions.append(name)
        return text

    def statement_macro(self):
        name = self.name("STEP")
        text = self.macro(name, lambda: self.block(2, False))
        self.statements.append(name)
        return text

    def definitions(self, count):
        inline = "inline " if self.is_cxx else "static inline "
        makers = [self.defining_macro, self.condition_macro, self.statement_macro]
        makers += [lambda: self.plain_function(inline)]
        makers += [lambda: self.plain_function("static ")]
        makers += [self.template] * 2 * self.is_cxx
        return "\n".join(self.pick(*makers) for _ in range(count))

    def unit(self, entry):
        """What a unit defines is forgotten after it, but for `entry`."""
        known = self.callable[:], self.conditions[:], self.statements[:]
        text = '#include "shared.h"\n' + self.definitions(3)
        calls = "".join(
            f"  if (x % {self.number()}) sum += {name}(x);\n"
            for name in self.callable
            if self.random.random() < 0.7
        )
        self.callable, self.conditions, self.statements = known
        return text + (
            f"unsigned {entry}(unsigned x) {{\n  unsigned sum = 0;\n{calls}"
            "  return sum;\n}\n"
        )

    def main(self):
        runs = self.random.choice([1, 4, 30, 1500, 12000])
        return self.unit(entry := self.name("entry")) + (
            "unsigned library(unsigned);\nint main(void) {\n"
            f"  TIMES({runs}) {entry}(library(i) + i);\n  return 0;\n}}"
        )


def random_project(seed, is_cxx):
    """Return {path: text}. `one` and `two` have a main(), and both need `library`."""
    writer = Writer(seed, is_cxx)
    shared = '#pragma once\n#include "macros/macros.h"\n' + writer.definitions(5)
    suffix = "cpp" if is_cxx else "c"
    return {
        "include/macros/macros.h": MACROS,
        "include/shared.h": shared,
        f"src/lib/library.{suffix}": writer.unit("library"),
        f"src/one.{suffix}": writer.main(),
        f"src/two.{suffix}": writer.main(),
    }
