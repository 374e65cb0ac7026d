#include "cli/apply/samples.h"

#include <limits.h>
#include <stdio.h>

#include "apply/samples/annotate.h"
#include "apply/samples/warnings.h"
#include "base/io/output.h"

static struct {
	uint64_t inline_threshold;
	bool ignore_discriminators, no_inference, no_inline, print_remarks;
} given = { .inline_threshold = SAMPLE_DEFAULT_INLINE_THRESHOLD };

struct option sample_options[] = {
	{ "inline-threshold", .argument = "N", .number = &given.inline_threshold, .max = INT_MAX,
	  .help = "Inline hot calls that cost less (3000)" },
	{ "no-inline", .flag = &given.no_inline, .help = "Give all contexts to their callees" },
	{ "ignore-discriminators", .flag = &given.ignore_discriminators,
	  .help = "Add up the records of each line" },
	{ "no-inference", .flag = &given.no_inference,
	  .help = "Write counts as sampled, consistent or not" },
	{ "print-remarks", .flag = &given.print_remarks,
	  .help = "Say on stderr what was inlined and weighed" },
	{ 0 },
};

struct pgokit_error *apply_samples(const struct apply_job *job, struct ir_module *ir,
                                   const struct profiles *profiles, size_t max_call_targets)
{
	AUTO(sample_matches_free) struct sample_matches matches = { 0 };
	AUTO(buffer_free) struct buffer log = { 0 };
	AUTO(buffer_free) struct buffer yaml = { 0 };
	const struct remarks sinks = { .text = given.print_remarks ? &log : NULL,
		                       .yaml = job->remarks ? &yaml : NULL };
	const struct sample_match_options matching = {
		.ignore_discriminators = given.ignore_discriminators,
		.no_inline = given.no_inline,
		.inline_threshold = (int)given.inline_threshold,
		.remarks = sinks,
	};
	const struct sample_annotate_options annotating = {
		.no_inference = given.no_inference,
		.max_call_targets = max_call_targets,
		.remarks = sinks,
	};
	bool with_probes = job->with_probes || (profiles->samples->flags & SAMPLE_PROBES);
	struct pgokit_error *err;

	if ((job->prepare && (err = ir_prepare_for_samples(ir, job->level, with_probes))) ||
	    (err = sample_match(ir, profiles->samples, &matching, &matches)) ||
	    (err = check_sample_matches(ir, &matches, job->source || profiles->accesses)) ||
	    (err = sample_annotate(ir, &matches, &annotating)) || (err = buffer_error(&log)))
		return err;
	if (!job->source)
		warn_of_poor_sample_fit(ir, &matches, job->prepare);
	if (log.len)
		fwrite(log.data, 1, log.len, stderr);
	return job->remarks ? output_write(job->remarks, &yaml) : NULL;
}
