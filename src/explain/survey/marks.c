// Collects the marks for the HTML report: the counts and remarks shown beside source lines.
#include "apply/counters/solve.h"
#include "apply/samples/match.h"
#include "explain/survey/survey.h"
#include "ir/inlining/cost.h"
#include "ir/instructions.h"
#include "ir/values.h"

static void mark_block(struct survey *survey, struct ir_scopes *scopes, LLVMBasicBlockRef block,
                       uint64_t count)
{
	struct ir_place last = { 0 };

	for (LLVMValueRef at = NULL; (at = ir_next_instruction(block, at));) {
		struct ir_place place = ir_location_place(ir_location(at));
		if (!place.line || (place.line == last.line && place.file.data == last.file.data))
			continue;
		last = place;
		code_send_mark(
			&survey->messages,
			(struct code_mark){
				.file = survey_path(survey, place.directory, place.file),
				.line = place.line,
				.function_line =
					ir_location_scope(scopes, ir_location(at))->first_line,
				.count = count,
			});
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
		mark_block(survey, scopes, cfg.blocks.items[i].ref, counts.blocks[i]);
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
	struct pgokit_error *err = sample_match(ir, survey->samples, &options, &matches);

	if (err)
		return err;
	FOR_EACH(match, &matches) {
		const uint64_t *count = match->blocks;
		if (match->outcome != SAMPLES_MATCHED)
			continue;
		for (LLVMBasicBlockRef block = NULL;
		     (block = ir_next_block(match->function, block)); count++)
			if (*count != SAMPLE_UNKNOWN_COUNT)
				mark_block(survey, &scopes, block, *count);
	}
	return buffer_error(&text);
}
