// Collects the marks for the HTML report: the counts and remarks shown beside source lines.
#include "apply/counters/solve.h"
#include "apply/samples/match.h"
#include "explain/survey/survey.h"
#include "ir/inlining/cost.h"
#include "ir/instructions.h"
#include "ir/values.h"

// Tells the copies of a line apart by the profile that they are counted in, and by the calls that
// they were inlined at. The result is the same in every module.
static uint64_t identify_copy(uint64_t profile, LLVMMetadataRef location)
{
	while ((location = ir_inlined_at(location))) {
		struct ir_place call = ir_location_place(location);
		profile = mix_u64(profile + ((uint64_t)call.line << 32 | call.column));
	}
	return profile;
}

static void mark_block(struct survey *survey, struct ir_scopes *scopes, uint64_t profile,
                       LLVMBasicBlockRef block, uint64_t count)
{
	struct code_mark last = { 0 };

	for (LLVMValueRef at = NULL; (at = ir_next_instruction(block, at));) {
		struct ir_place place = ir_location_place(ir_location(at));
		if (!place.line)
			continue;
		const struct ir_scope *scope = ir_location_scope(scopes, ir_location(at));
		struct code_mark mark = { .line = place.line,
			                  .function = scope->name,
			                  .function_line = scope->first_line,
			                  .copy = identify_copy(profile, ir_location(at)),
			                  .count = count };
		if (mark.line == last.line && mark.copy == last.copy)
			continue;
		mark.file = survey_path(survey, place.directory, place.file);
		code_send_mark(&survey->messages, last = mark);
	}
	survey->messages.failed |= scopes->failed;
}

static struct pgokit_error *mark_function(struct survey *survey, struct ir_scopes *scopes,
                                          const struct counter_match *match)
{
	AUTO(ir_cfg_free) struct ir_cfg cfg = { 0 };
	AUTO(solved_counts_free) struct solved_counts counts = { 0 };
	struct pgokit_error *err;

	if ((err = ir_cfg_build(&cfg, match->layout.function)) ||
	    (err = counter_solve(&cfg, &match->layout, match->record->counters, &counts)))
		return err;
	for (size_t i = 0; i < cfg.blocks.len; i++)
		mark_block(survey, scopes, match->record->name->hash ^ match->record->hash,
		           cfg.blocks.items[i].ref, counts.blocks[i]);
	return NULL;
}

struct pgokit_error *survey_counter_marks(struct survey *survey, const struct ir_module *ir,
                                          const struct counter_matches *matches)
{
	AUTO(ir_scopes_free) struct ir_scopes scopes = { .ir = ir };
	struct pgokit_error *err = NULL;

	for (size_t i = 0; !err && i < matches->len; i++) {
		const struct counter_match *match = &matches->items[i];
		if (match->outcome == COUNTERS_MATCHED && !instr_record_is_pseudo(match->record) &&
		    instr_record_max(match->record))
			err = mark_function(survey, &scopes, match);
	}
	return err;
}

static void mark_remark(void *context, enum remark_kind kind, struct ir_place place,
                        struct str text)
{
	struct survey *survey = context;

	if (place.line)
		code_send_mark(&survey->messages,
		               (struct code_mark){
				       .file = survey_path(survey, place.directory, place.file),
				       .remark = text,
				       .is_missed = kind == REMARK_MISSED,
				       .line = place.line,
			       });
}

struct pgokit_error *survey_sample_marks(struct survey *survey, struct ir_module *ir)
{
	AUTO(sample_matches_free) struct sample_matches matches = { 0 };
	AUTO(ir_scopes_free) struct ir_scopes scopes = { .ir = ir };
	AUTO(buffer_free) struct buffer text = { 0 };
	const struct sample_match_options options = {
		.no_inline = !ir_can_ask_costs(),
		.inline_threshold = SAMPLE_DEFAULT_INLINE_THRESHOLD,
		.remarks = { .text = &text, .take = mark_remark, .context = survey },
	};
	struct pgokit_error *err =
		sample_match(ir, survey->samples, survey->lookup, &options, &matches);

	if (err)
		return err;
	FOR_EACH(match, &matches) {
		const uint64_t *count = match->blocks;
		if (match->outcome != SAMPLES_MATCHED)
			continue;
		for (LLVMBasicBlockRef block = NULL;
		     (block = ir_next_block(match->function, block)); count++)
			if (*count != SAMPLE_UNKNOWN_COUNT)
				mark_block(survey, &scopes, name_hash(ir_name(match->function)),
				           block, *count);
	}
	return buffer_error(&text);
}
