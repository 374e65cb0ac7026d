#include "apply/apply.h"

#include "apply/counters/annotate.h"
#include "apply/counters/excerpt.h"
#include "apply/counters/warnings.h"
#include "apply/samples/annotate.h"
#include "apply/samples/warnings.h"
#include "apply/static_data.h"
#include "base/io/output.h"
#include "instr/summarize.h"
#include "ir/passes.h"
#include "ir/pipeline/promote.h"
#include "ir/source_marks.h"

static struct pgokit_error *check_counters(const struct profile_set *profiles,
                                           const struct warnings *warnings)
{
	const struct instr_profile *profile = profiles->counters;
	const char *title = profiles->title;
	struct pgokit_error *err = counter_check_profile(profile);
	uint64_t late = profiles->lookup ? profiles->lookup->context_summary.functions : 0;

	if (err)
		return error_prefix(err, "%s: ", title);
	FOR_EACH(record, &profile->records)
		late += instr_record_is_context_sensitive(profile, record);
	// A file that allows look-ups has other counts.
	if (!profiles->lookup && late == profile->records.len)
		return error_new(
			ERROR_UNSUPPORTED,
			"%s: all the counts are context-sensitive, and those belong to the code "
			"after inlining: give them to clang with -fprofile-use",
			title);
	if (late)
		warning(warnings, "the context-sensitive counts are left out; only clang's "
		                  "-fprofile-use applies those");
	return NULL;
}

struct pgokit_error *apply_check_profiles(const struct profile_set *profiles,
                                          const struct warnings *warnings)
{
	bool has_heap = profiles->memprof && profiles->memprof->functions.len;
	struct pgokit_error *err;

	if (profiles->counters && (err = check_counters(profiles, warnings)))
		return err;
	if (!profiles->counters && !profiles->samples && !profiles->accesses)
		return error_new(
			ERROR_UNSUPPORTED, "%s: there is nothing to apply: %s", profiles->title,
			has_heap ? "give a heap profile to clang, with -fmemory-profile-use"
				 : "the profile is empty");
	if (has_heap && !profiles->accesses)
		warning(warnings, "the heap profile is left out; give it to clang, with "
		                  "-fmemory-profile-use");
	return NULL;
}

static struct pgokit_error *apply_samples(const struct apply_request *request, struct ir_module *ir,
                                          const struct profile_set *profiles,
                                          struct clang_remarks *shown)
{
	const struct apply_settings *settings = request->settings;
	AUTO(sample_matches_free) struct sample_matches matches = { 0 };
	AUTO(buffer_free) struct buffer log = { 0 };
	AUTO(buffer_free) struct buffer yaml = { 0 };
	const struct remarks sinks = { .text = settings->logs_remarks ? &log : NULL,
		                       .yaml = request->remarks ? &yaml : NULL,
		                       .clang = clang_remarks_are_on(shown) ? shown : NULL };
	const struct sample_match_options matching = {
		.ignore_discriminators = settings->ignore_discriminators,
		.no_inline = settings->no_inline,
		.inline_threshold = settings->inline_threshold,
		.remarks = sinks,
	};
	const struct sample_annotate_options annotating = {
		.no_inference = settings->no_inference,
		.max_call_targets = settings->value_limits[VALUE_CALL_TARGET],
		.remarks = sinks,
	};
	struct pgokit_error *err;

	if ((err = sample_match(ir, profiles->samples, profiles->lookup, &matching, &matches)) ||
	    (err = check_sample_matches(ir, &matches, request->source || profiles->accesses)) ||
	    (err = sample_annotate(ir, &matches, &annotating)) || (err = buffer_error(&log)))
		return err;
	if (!request->source)
		warn_of_poor_sample_fit(ir, &matches, request->prepare);
	request->console->show_text(buffer_contents(&log));
	return request->remarks ? output_write(request->remarks, &yaml) : NULL;
}

static struct pgokit_error *apply_counters(const struct apply_request *request,
                                           struct ir_module *ir, const struct profile_set *profiles)
{
	AUTO(merged_profile_free) struct merged_profile excerpt = { 0 };
	AUTO(summary_free) struct summary computed = { 0 };
	const struct profile_lookup *lookup = profiles->lookup;
	const struct instr_profile *profile = lookup ? &excerpt.instr : profiles->counters;
	AUTO(counter_matches_free) struct counter_matches matches = { 0 };
	struct pgokit_error *err;

	if ((lookup && (err = counter_read_excerpt(ir, lookup, &excerpt))) ||
	    (err = counter_match(ir, profile, &matches)))
		return err;
	warn_of_matches(ir, &matches);
	if (!request->source)
		warn_of_poor_fit(ir, &matches, request->prepare);
	if (!lookup && (err = instr_summarize(profile, false, ir->warnings, &computed)))
		return err;
	return counter_annotate(ir, lookup ? profile_lookup_summary(lookup) : &computed, &matches,
	                        request->settings->value_limits);
}

static struct pgokit_error *apply_accesses(const struct apply_request *request,
                                           const struct ir_module *ir,
                                           const struct memprof_profile *profile)
{
	AUTO(buffer_free) struct buffer log = { 0 };
	struct pgokit_error *err = static_data_annotate(
		ir, profile, request->settings->logs_data_prefixes ? &log : NULL);

	if (!err)
		request->console->show_text(buffer_contents(&log));
	return err;
}

static struct pgokit_error *prepare(const struct apply_request *request, struct ir_module *ir,
                                    const struct sample_profile *samples)
{
	if (!samples)
		return ir_prepare_for_counters(ir, request->level, request->gcov);
	return ir_prepare_for_samples(ir, request->level, request->gcov,
	                              request->with_probes || (samples->flags & SAMPLE_PROBES));
}

static struct pgokit_error *promote(const struct apply_request *request, struct ir_module *ir,
                                    const struct profile_set *profiles)
{
	struct pgokit_error *err = ir_promote_calls(ir, profiles->samples != NULL);

	return err || profiles->samples || request->keeps_sizes ? err : ir_promote_sizes(ir);
}

static struct pgokit_error *apply_to_code(const struct apply_request *request, struct ir_module *ir,
                                          const struct profile_set *profiles)
{
	AUTO(clang_remarks_free) struct clang_remarks shown = { 0 };
	struct pgokit_error *err = clang_remarks_init(&shown, request->remark_patterns);

	clang_remarks_listen(&shown, ir);
	if (!err && request->prepare)
		err = prepare(request, ir, profiles->samples);
	// The passes that apply a profile are pgokit's means, and their remarks would mislead.
	clang_remarks_listen(NULL, ir);
	if (!err && profiles->samples)
		err = apply_samples(request, ir, profiles, &shown);
	else if (!err && profiles->counters)
		err = apply_counters(request, ir, profiles);
	clang_remarks_listen(&shown, ir);
	if (!err && request->promote)
		err = promote(request, ir, profiles);
	clang_remarks_listen(NULL, ir);
	request->console->show_text(buffer_contents(&shown.text));
	return err ? err : buffer_error(&shown.text);
}

struct pgokit_error *apply_profiles(const struct apply_request *request,
                                    const struct profile_set *profiles)
{
	AUTO(ir_module_free) struct ir_module ir = { 0 };
	struct pgokit_error *err;

	if ((err = ir_module_load(&ir, request->input, LLVM_OLDEST_WRITER, request->warnings)))
		return err;
	if (ir.needs_later_compiler)
		warning(ir.warnings,
		        "%s: this IR comes from LLVM %u, but the result is for LLVM %u or later, "
		        "as %s; --for-llvm=%u accepts that",
		        ir.path, ir.producer, llvm_release(),
		        ir.producer < LLVM_OLDEST_WRITER
		                ? "pgokit cannot write for so old a release"
		                : "the library of that release was not found",
		        llvm_release());
	if (request->source) {
		ir.path = request->source;
		ir_reset_source_marks(&ir);
	}
	if ((err = apply_to_code(request, &ir, profiles)) ||
	    (profiles->accesses && (err = apply_accesses(request, &ir, profiles->accesses))))
		return err;
	// The optimiser's choices depend on the order of use lists. If writing the bitcode lost
	// that order, it could undo the promotion of a size. See LLVM_KEEPS_USE_ORDER.
	ir_set_switch("preserve-bc-uselistorder", request->prepare || request->promote);
	return ir_module_save(&ir, request->output, request->as_text);
}
