"""Random profiles through every writer version, against llvm-profdata."""

# REQUIRES: llvm-22
# RUN: rm -rf %t && mkdir %t && cd %t && %python %s

import copy
import random
import unittest
from pathlib import Path

from heap_profiles import (
    EXTRA_FIELDS,
    PEER,
    items,
    merged,
    number,
    random_profile,
    run,
    save,
    shown,
)


def allocations(profile):
    return [
        site
        for record in profile["HeapProfileRecords"]
        for site in record["AllocSites"]
    ]


class Properties(unittest.TestCase):
    def test_both_tools_read_both_writers_alike(self):
        for seed in range(24):
            rng = random.Random(seed)
            options = [f"--memprof-version={2 + seed % 3}"]
            profile = random_profile(rng, size=rng.choice([3, 8, 70]))
            if seed % 2:
                options.append("--memprof-full-schema")
                for site in allocations(profile):
                    for name, bits in EXTRA_FIELDS.items():
                        site["MemInfoBlock"][name] = number(rng, bits)
            source = save("in.yaml", profile)
            ours = merged("pgokit", "ours.profdata", source, *options)
            theirs = merged(PEER, "theirs.profdata", source, *options)
            expected = shown(PEER, theirs)
            with self.subTest(seed=seed):
                self.assertEqual(shown("pgokit", theirs), expected)
                self.assertEqual(shown(PEER, ours), expected)

    def test_a_listing_that_is_written_in_pieces(self):
        source = save("in.yaml", random_profile(random.Random(0), size=2000))
        profile = merged(PEER, "large.profdata", source, "--memprof-version=4")
        expected = shown(PEER, profile)
        self.assertGreater(len(expected), 1 << 20)
        self.assertEqual(shown("pgokit", profile), expected)
        shown("pgokit", profile, "-o", "large.yaml")
        self.assertEqual(Path("large.yaml").read_text("utf-8"), expected)

    def test_show_reads_back_and_indexed_inputs_keep_everything(self):
        for seed in range(30):
            source = save("in.yaml", random_profile(random.Random(seed)))
            version = f"--memprof-version={2 + seed % 3}"
            first = merged("pgokit", "first.profdata", source, version)
            text = shown("pgokit", first)
            Path("shown.yaml").write_text(text, "utf-8")
            for again in ("shown.yaml", first):
                second = merged("pgokit", "second.profdata", again, version)
                with self.subTest(seed=seed, again=again):
                    # Records that share a hash bucket may change places.
                    self.assertEqual(items(shown("pgokit", second)), items(text))

    def test_order_and_threads_do_not_matter(self):
        for seed in range(8):
            rng = random.Random(seed)
            inputs = [
                f"--weighted-input={rng.randint(1, 3)},"
                + str(save(f"{i}.yaml", random_profile(rng)))
                for i in range(6)
            ]
            results = set()
            for threads in (1, 2, 5):
                rng.shuffle(inputs)
                output = merged("pgokit", "all.profdata", *inputs, "-j", threads)
                results.add(output.read_bytes())
            self.assertEqual(len(results), 1, seed)

    def test_merging_keeps_every_allocation_as_llvm_does(self):
        for seed in range(4):
            rng = random.Random(seed)
            profiles = [random_profile(rng) for _ in range(3)]
            for profile in profiles:
                # LLVM keeps one file's call sites and data accesses only.
                del profile["DataAccessProfiles"]
                for record in profile["HeapProfileRecords"]:
                    del record["CallSites"]
            inputs = [save(f"{i}.yaml", profile) for i, profile in enumerate(profiles)]
            ours = shown("pgokit", merged("pgokit", "ours.profdata", *inputs))
            # Each of LLVM's threads keeps only the first MemProf file that it is given.
            theirs = shown("pgokit", merged(PEER, "theirs.profdata", "-j", 3, *inputs))
            self.assertEqual(items(ours), items(theirs), seed)

    def test_weights_multiply_totals(self):
        rng = random.Random(1)
        profile = random_profile(rng, size=20)
        counted = [site["MemInfoBlock"] for site in allocations(profile)]
        for block in counted:
            block.update(
                {name: value % 1000 for name, value in block.items()}, MinSize=5
            )
        for record in profile["DataAccessProfiles"]["SampledRecords"]:
            record["AccessCount"] %= 1000
        scaled = copy.deepcopy(profile)
        for site in allocations(scaled):
            block = site["MemInfoBlock"]
            block.update({name: value * 7 for name, value in block.items()}, MinSize=5)
        for record in scaled["DataAccessProfiles"]["SampledRecords"]:
            record["AccessCount"] *= 7
        weighted = merged(
            "pgokit", "a.profdata", f"--weighted-input=7,{save('a.yaml', profile)}"
        )
        expected = merged("pgokit", "b.profdata", save("b.yaml", scaled))
        self.assertEqual(weighted.read_bytes(), expected.read_bytes())

    def test_a_seed_gives_llvms_random_hotness(self):
        source = save("in.yaml", random_profile(random.Random(2), size=40))
        for seed in (1, 12345, 2**32 - 5):
            options = [
                "--memprof-random-hotness",
                f"--memprof-random-hotness-seed={seed}",
            ]
            options += ["--memprof-version=4", source]
            ours = merged("pgokit", "ours.profdata", *options)
            theirs = merged(PEER, "theirs.profdata", *options)
            self.assertEqual(shown(PEER, ours), shown(PEER, theirs), seed)

    def test_a_chosen_seed_is_reported_and_repeats_the_result(self):
        options = [
            "--memprof-random-hotness",
            save("in.yaml", random_profile(random.Random(3))),
        ]
        message = run("pgokit", "merge", *options, "-o", "first.profdata")[1]
        seed = message.split("random hotness seed = ")[1].split()[0]
        again = merged(
            "pgokit", "b.profdata", *options, f"--memprof-random-hotness-seed={seed}"
        )
        self.assertEqual(again.read_bytes(), Path("first.profdata").read_bytes())


unittest.main()
