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
#include "perf/data/left_out.h"

// The limits for traces are where the speed-up of real programs stops growing; see
// docs/performance.md.
#define ENOUGH_SAMPLES 2000.0
#define TOLERABLE_UNSEEN_SAMPLES 0.05
#define ENOUGH_TRACES 100.0
#define TOLERABLE_UNSEEN_BRANCHES 0.005

enum {
	MAX_LISTED_BINARIES = 20
};

static double percent(uint64_t part, uint64_t whole)
{
	return whole ? 100 * (double)part / (double)whole : 0;
}

// Returns how many times as long the recording should be, both to bring the unseen share down to
// what is tolerable and to have enough observations. A result of 1 or less means that it is long
// enough.
static double times_too_short(const struct profiled_binaries *binaries)
{
	double singles = 0, total = 0;

	FOR_EACH(binary, binaries) {
		const struct recorded_counts *recorded = binary->recorded;
		const struct pair_counts *seen =
			binaries->traces ? &recorded->runs : &recorded->hits;
		double observations = (double)(binaries->traces ? recorded->runs_inside
		                                                : recorded->samples_inside);
		double weight = 0;
		FOR_EACH(place, seen)
			weight += (double)place->count;
		// With weighted traces, a place counts as seen once if it has about one usual
		// weight.
		FOR_EACH(place, seen)
			singles += (double)place->count * observations < 1.5 * weight;
		total += observations;
	}
	if (!binaries->traces)
		return fmax(singles / total / TOLERABLE_UNSEEN_SAMPLES, ENOUGH_SAMPLES / total);
	return fmax(singles / total / TOLERABLE_UNSEEN_BRANCHES,
	            ENOUGH_TRACES / (double)binaries->traces);
}

static void describe_method(const struct profiled_binaries *binaries, struct buffer *out)
{
	const struct program *program = binaries->items->program;
	const struct code_counts *counts = &binaries->items->counts;

	if (binaries->traces)
		buffer_printf(out, "Counts:      from %" PRIu64 " branch traces", binaries->traces);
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

// Timer samples are the measure, or traces if no binary has a timer sample.
struct usage {
	uint64_t used, all;
	uint64_t described, total; // of the observations in the used ones
};

static struct usage usage_of(const struct profiled_binary *binary, bool has_hits)
{
	const struct recorded_counts *recorded = binary->recorded;
	struct usage usage = { .used = has_hits ? recorded->samples_inside
		                                : recorded->traces_inside,
		               .all = has_hits ? recorded->samples : recorded->traces };

	FOR_EACH(place, has_hits ? &recorded->hits : &recorded->runs) {
		const struct function_code *code = counts_find(&binary->counts, place->from);
		usage.described += code && code->is_described ? place->count : 0;
		usage.total += place->count;
	}
	return usage;
}

static void list_binaries(const struct profiled_binaries *binaries, bool has_hits,
                          struct buffer *out)
{
	for (size_t i = 0; i < binaries->len && i < MAX_LISTED_BINARIES; i++) {
		struct usage usage = usage_of(&binaries->items[i], has_hits);
		buffer_printf(out, "%-13s%.1f%% in %s\n",
		              i ? "" : "Binaries:", percent(usage.used, usage.all),
		              binaries->items[i].program->binary->path);
	}
	if (binaries->len > MAX_LISTED_BINARIES)
		buffer_printf(out, "%-13sthe rest in %zu more\n", "",
		              binaries->len - MAX_LISTED_BINARIES);
}

static void describe_length(const struct profiled_binaries *binaries, struct buffer *out)
{
	double factor = times_too_short(binaries);

	if (factor > 1)
		buffer_printf(out, "Length:      short; record about %.0f times as long\n",
		              ceil(factor));
	else
		buffer_text(out, "Length:      long enough\n");
}

void quality_describe(const struct profiled_binaries *binaries, const struct mapped_files *files,
                      struct buffer *out)
{
	const struct program *program = binaries->items->program;
	struct usage sum = { 0 };
	bool has_hits = false;

	FOR_EACH(binary, binaries)
		has_hits |= binary->recorded->samples_inside != 0;
	FOR_EACH(binary, binaries) {
		struct usage usage = usage_of(binary, has_hits);
		sum = (struct usage){ sum.used + usage.used, usage.all,
			              sum.described + usage.described, sum.total + usage.total };
	}
	sum.used = has_hits ? sum.used : binaries->traces;
	buffer_printf(
		out, "Samples:     %" PRIu64 " used of %" PRIu64 " (%.1f%%); %" PRIu64 " lost\n",
		sum.used, sum.all, percent(sum.used, sum.all), binaries->items->recorded->lost);
	if (binaries->len > 1 || binaries->is_chosen)
		list_binaries(binaries, has_hits, out);
	left_out_describe(files, out);
	buffer_printf(out, "Attributed:  %.1f%% of those used\n",
	              percent(sum.described, sum.total));
	describe_method(binaries, out);
	describe_length(binaries, out);
	bool could_have_probes =
		!program->probes.len && binary_find_producer(program->binary) == PRODUCER_CLANG;
	if (percent(sum.described, sum.total) < 90 || could_have_probes)
		buffer_printf(out, "For a better profile, build all of the code with %s\n",
		              program_compiler_flags(program));
}
