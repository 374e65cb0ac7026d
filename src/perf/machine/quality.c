// Summarises a recording, and estimates whether it was long enough.
//
// It uses the Good-Turing estimate: the share of observations at places that were seen only once
// approximates the share of execution that was not seen at all. In real programs, that share is
// about inversely proportional to the recording time. For example, if 1,500 of 10,000 samples are
// alone at their address, about 15% is unseen, and reaching 5% takes three times as long.
#include "perf/machine/quality.h"

#include <inttypes.h>
#include <math.h>

#include "binary/producer.h"

#define ENOUGH_SAMPLES 2000.0
#define ENOUGH_BRANCHES 200000.0
#define TOLERABLE_UNSEEN 0.05

static double percent(uint64_t part, uint64_t whole)
{
	return whole ? 100 * (double)part / (double)whole : 0;
}

// Returns how many times as long the recording should be, both to bring the unseen share down to
// TOLERABLE_UNSEEN and to have enough observations. A result of 1 or less means that it is long
// enough.
static double times_too_short(const struct recorded_counts *recorded)
{
	const struct pair_counts *seen =
		recorded->traces_inside ? &recorded->runs : &recorded->hits;
	double enough = recorded->traces_inside ? ENOUGH_BRANCHES : ENOUGH_SAMPLES;
	double singles = 0, total = 0;

	FOR_EACH(place, seen) {
		singles += place->count == 1;
		total += (double)place->count;
	}
	return fmax(singles / total / TOLERABLE_UNSEEN, enough / total);
}

static void describe_method(const struct program *program, const struct recorded_counts *recorded,
                            const struct code_counts *counts, struct buffer *out)
{
	if (recorded->traces_inside)
		buffer_printf(out, "Counts:      from %" PRIu64 " branch traces",
		              recorded->traces_inside);
	else if (program_is_decoded(program))
		buffer_text(out,
		            "Counts:      estimated from time, and fitted to the control flow");
	else if (!counts->is_per_instruction)
		buffer_text(out, "Counts:      estimated from time and the block address map, as "
		                 "this is not x86-64");
	else
		buffer_text(out, "Counts:      plain samples, as this is not x86-64 and has no "
		                 "block address map");
	buffer_text(out, program->probes.len ? "; by pseudo-probe\n" : "; by line\n");
}

void quality_describe(const struct program *program, const struct recorded_counts *recorded,
                      const struct code_counts *counts, struct buffer *out)
{
	bool has_hits = recorded->samples_inside;
	const struct pair_counts *seen = has_hits ? &recorded->hits : &recorded->runs;
	uint64_t all = has_hits ? recorded->samples : recorded->traces;
	uint64_t inside = has_hits ? recorded->samples_inside : recorded->traces_inside;
	uint64_t described = 0, total = 0;

	FOR_EACH(place, seen) {
		const struct function_code *code = counts_find(counts, place->from);
		described += code && code->is_described ? place->count : 0;
		total += place->count;
	}
	buffer_printf(out,
	              "Samples:     %" PRIu64 " used of %" PRIu64 " (%.1f%%); %" PRIu64 " lost\n",
	              inside, all, percent(inside, all), recorded->lost);
	buffer_printf(out, "Attributed:  %.1f%% of those used\n", percent(described, total));
	describe_method(program, recorded, counts, out);
	double factor = times_too_short(recorded);
	if (factor > 1)
		buffer_printf(out, "Length:      short; record about %.0f times as long\n",
		              ceil(factor));
	else
		buffer_text(out, "Length:      long enough\n");
	bool could_have_probes =
		!program->probes.len && binary_find_producer(program->binary) == PRODUCER_CLANG;
	if (percent(described, total) < 90 || could_have_probes)
		buffer_printf(out, "For a better profile, build all of the code with %s\n",
		              program_compiler_flags(program));
}
