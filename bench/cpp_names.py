"""Mangled names like those of real C++ programs."""

from __future__ import annotations

import random
from collections.abc import Iterator, Sequence
from typing import TypeVar

T = TypeVar("T")

WORDS = """
    Access Address Alias Alloc Analysis Array Attribute Block Buffer Builder
    Cache Call Channel Chunk Column Config Constant Context Cursor Decoder Dense
    Entry Event Expr Field Filter Frame Graph Handle Hash Header Index Info
    Iterator Layout Lexer List Loop Manager Map Memory Module Node Operand Page
    Parser Pass Pool Query Queue Range Reader Record Region Request Scope Section
    Set Shard State Storage Stream Symbol Table Target Token Tree Type Value
    Vector Visitor Writer
""".split()
VERBS = """
    add build check clear compute create emit erase find flush get grow insert
    is lookup lower match parse read resolve set try update visit write
""".split()
NAMESPACES = "base codegen core detail engine io net query storage support".split()
PARAMETERS = """
    b i j m PKc Pv RKS1_ OS1_ St4pairIjmE RSt6vectorIiSaIiEE
    St17basic_string_viewIcSt11char_traitsIcEE
    RKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE
""".split()


def skewed(rng: random.Random, items: Sequence[T]) -> T:
    """Pick an item, strongly preferring the early ones."""
    return items[int(len(items) * rng.random() ** 3)]


def mangled_names(rng: random.Random, count: int) -> list[str]:
    """Make distinct C++ method names; neighbours tend to share a class."""

    def part(text: str) -> str:
        return f"{len(text)}{text}"

    def words(most: int) -> str:
        return "".join(rng.choices(WORDS, k=rng.randint(1, most)))

    names: dict[str, None] = {}
    while len(names) < count:
        scope = "".join(map(part, rng.sample(NAMESPACES, 2))) + part(words(3))
        if rng.random() < 0.4:
            arguments = (f"NS_{part(words(3))}E" for _ in range(rng.randint(1, 4)))
            scope += f"I{''.join(arguments)}E"
        for _ in range(rng.randint(1, 16)):
            method = part(rng.choice(VERBS) + words(2))
            parameters = "".join(rng.choices(PARAMETERS, k=rng.randint(0, 3)))
            names[f"_ZN{scope}{method}E{parameters or 'v'}"] = None
    return list(names)[:count]


def long_names(rng: random.Random) -> Iterator[str]:
    """Yield distinct names of about 180 bytes, without end, a class at a time.

    Many belong to instances of a few library templates, and so agree in their
    first fifty bytes or more.
    """

    def part(text: str) -> str:
        return f"{len(text)}{text}"

    def words(least: int, most: int) -> str:
        return "".join(rng.choices(WORDS, k=rng.randint(least, most)))

    def scope() -> str:
        return "".join(map(part, rng.sample(NAMESPACES, 2)))

    methods = list({part(rng.choice(VERBS) + words(1, 2)): 0 for _ in range(60)})
    signatures = ["".join(rng.choices(PARAMETERS, k=n % 4 + 1)) for n in range(24)]
    templates = [
        f"NSt4__Cr{part('__' + words(2, 3).lower())}INS_{part(words(2, 3))}IN"
        for _ in range(40)
    ]
    seen = set()
    while True:
        types = [scope() + part(words(3, 6)) for _ in range(2)]
        for _ in range(rng.randint(1, 8)):
            first, second = rng.sample(types, 2)
            if rng.random() < 0.4:
                start = f"{skewed(rng, templates)}{first}EN{second}EEE"
            else:
                inner, argument = part(words(2, 4)), part(words(2, 4))
                start = f"N{first}{inner}IN{second}ENS_{argument}EE"
            if start in seen:
                continue
            seen.add(start)
            for method in rng.sample(methods, rng.randint(2, 24)):
                yield f"_Z{start}{method}E{rng.choice(signatures)}"
