#include "cli/apply/job.h"

#include <stdio.h>

#include "apply/counters/annotate.h"
#include "apply/counters/warnings.h"
#include "apply/static_data.h"
#include "cli/apply/samples.h"
#include "ir/source_marks.h"

static struct {
	uint64_t max_value_records;
	bool print_prefixes;
} given;

const struct option_choice prepare_levels[] = {
	{ "O0", IR_O0 }, { "O1", IR_O1 }, { "O2", IR_O2 }, { "O3", IR_O3 },
	{ "Os", IR_OS }, { "Oz", IR_OZ }, { 0 },
};

struct option value_options[] = {
	{ "max-value-records", .argument = "N", .number = &given.max_value_records,
	  .max = INSTR_MAX_SITE_VALUES, .help = "For each site (3 targets, 4 sizes, 6 vtables)" },
	{ 0 },
};

struct option static_data_options[] = {
	{ "print-static-data-prefix", .flag = &given.print_prefixes,
	  .help = "Log each variable's section prefix to stderr" },
	{ 0 },
};

static size_t value_limit(enum value_kind kind)
{
	static const size_t defaults[VALUE_KIND_COUNT] = {
		[VALUE_CALL_TARGET] = 3,
		[VALUE_MEMOP_SIZE] = 4,
		[VALUE_VTABLE] = 6,
	};

	return option_is_given(value_options, "max-value-records") ? given.max_value_records
	                                                           : defaults[kind];
}

static struct pgokit_error *apply_counters(const struct apply_job *job, struct ir_module *ir,
                                           const struct instr_profile *profile)
{
	AUTO(counter_matches_free) struct counter_matches matches = { 0 };
	size_t limits[VALUE_KIND_COUNT];
	struct pgokit_error *err;

	if ((err = counter_match(ir, profile, &matches)))
		return err;
	warn_of_matches(ir, &matches);
	if (!job->source)
		warn_of_poor_fit(ir, &matches, job->prepare);
	for (enum value_kind kind = 0; kind < VALUE_KIND_COUNT; kind++)
		limits[kind] = value_limit(kind);
	return counter_annotate(ir, profile, &matches, limits);
}

static struct pgokit_error *apply_accesses(const struct ir_module *ir,
                                           const struct memprof_profile *profile)
{
	AUTO(buffer_free) struct buffer log = { 0 };
	struct pgokit_error *err =
		static_data_annotate(ir, profile, given.print_prefixes ? &log : NULL);

	if (!err && log.len)
		fwrite(log.data, 1, log.len, stderr);
	return err;
}

static struct pgokit_error *apply_code_profile(const struct apply_job *job, struct ir_module *ir,
                                               const struct profiles *profiles)
{
	struct pgokit_error *err;

	if (profiles->samples)
		return apply_samples(job, ir, profiles, value_limit(VALUE_CALL_TARGET));
	if (job->prepare && (err = ir_prepare_for_counters(ir, job->level)))
		return err;
	return profiles->counters ? apply_counters(job, ir, profiles->counters) : NULL;
}

static struct pgokit_error *promote(struct ir_module *ir, const struct profiles *profiles)
{
	struct pgokit_error *err = ir_promote_calls(ir, profiles->samples != NULL);

	return err || profiles->samples ? err : ir_promote_sizes(ir);
}

struct pgokit_error *apply_job_run(const struct apply_job *job, const struct profiles *profiles)
{
	AUTO(ir_module_free) struct ir_module ir = { 0 };
	struct pgokit_error *err;

	if (!profiles->counters && !profiles->samples)
		options_warn_unused(value_options, "on a data access profile");
	if (!profiles->samples)
		options_warn_unused(sample_options, "without a sample profile");
	if (!profiles->accesses)
		options_warn_unused(static_data_options, "without a data access profile");
	if ((err = ir_module_load(&ir, job->input, job->warnings)))
		return err;
	if (job->source) {
		ir.path = job->source;
		ir_reset_source_marks(&ir);
	}
	if ((err = apply_code_profile(job, &ir, profiles)) ||
	    (job->promote && (err = promote(&ir, profiles))) ||
	    (profiles->accesses && (err = apply_accesses(&ir, profiles->accesses))))
		return err;
	// The order of uses sways the optimiser, which could otherwise undo a promoted size.
	ir_set_switch("preserve-bc-uselistorder", job->prepare || job->promote);
	return ir_module_save(&ir, job->output, job->as_text);
}
