// Surveys a module for an instrumentation profile: finds the profile name and control flow hash
// that each function has when it is instrumented.
#include "ir/profile/counters.h"
#include "explain/survey/survey.h"
#include "ir/attributes.h"
#include "ir/profile/instrumented.h"
#include "ir/profile/value_records.h"
#include "ir/profile/weights.h"
#include "ir/values.h"

struct layouts {
	struct ir_counter_layout *items;
	size_t len, capacity;
};

static void layouts_free(struct layouts *layouts)
{
	FOR_EACH(layout, layouts)
		ir_counter_layout_free(layout);
	free(layouts->items);
}

static struct pgokit_error *find_layouts(const struct survey *survey, struct ir_module *ir,
                                         struct layouts *out)
{
	uint64_t flags = survey->counters->origin.flags;
	struct ir_counter_style style = { .entries = flags & INSTR_ENTRY_FIRST,
		                          .loop_entries = flags & INSTR_LOOP_ENTRIES };

	for (LLVMValueRef function = NULL; (function = ir_next_definition(ir, function));)
		if (!VECTOR_PUSH(out, (struct ir_counter_layout){ .function = function }))
			return error_no_memory();
	AUTO_FREE struct ir_counter_layout **all = mem_array(out->len, sizeof(*all));
	if (!all)
		return error_no_memory();
	for (size_t i = 0; i < out->len; i++)
		all[i] = &out->items[i];
	return ir_find_counters(ir, style, all, out->len);
}

static struct pgokit_error *survey_plain(struct survey *survey, struct ir_module *ir,
                                         struct str path)
{
	AUTO(layouts_free) struct layouts layouts = { 0 };
	AUTO(buffer_free) struct buffer name = { 0 };
	struct pgokit_error *err = find_layouts(survey, ir, &layouts);

	if (err)
		return err;
	FOR_EACH(layout, &layouts) {
		if (!layout->counters.len)
			continue;
		name.len = 0;
		ir_profile_name(ir, layout->function, &name);
		struct code_function function = {
			.name = buffer_contents(&name),
			.file = path,
			.counters = (uint32_t)layout->counters.len,
			.hash = layout->hash,
			.is_shared = ir_is_mergeable(layout->function),
			.is_exempt = ir_has_attribute(layout->function, "noprofile") ||
			             ir_has_attribute(layout->function, "skipprofile"),
		};
		survey_locate(survey, ir_subprogram(layout->function), &function);
		code_send_function(&survey->messages, &function);
		if (survey->wants_marks)
			ir_forget_counters(layout);
	}
	return buffer_error(&name);
}

static struct pgokit_error *survey_instrumented(struct survey *survey, struct ir_module *ir,
                                                struct str path)
{
	AUTO(ir_records_free) struct ir_records records = IR_RECORDS_INIT;
	struct pgokit_error *err = ir_read_records(ir, &records);

	if (err)
		return err;
	FOR_EACH(record, &records) {
		struct code_function function = { .name = name_str(record->name),
			                          .file = path,
			                          .hash = record->hash,
			                          .is_shared = record->is_mergeable };
		if (record->function)
			survey_locate(survey, ir_subprogram(record->function), &function);
		code_send_function(&survey->messages, &function);
	}
	return NULL;
}

static enum code_refusal find_refusal(const struct survey *survey, const struct ir_module *ir,
                                      bool is_instrumented)
{
	uint64_t flags = survey->counters->origin.flags;

	if (is_instrumented && ir_has_front_end_counters(ir))
		return flags & INSTR_IR ? REFUSAL_IR_PROFILE : REFUSAL_NONE;
	if (!(flags & INSTR_IR))
		return REFUSAL_FRONT_END_PROFILE;
	return flags & (INSTR_BYTE_COVERAGE | INSTR_ENTRY_ONLY) ? REFUSAL_COVERAGE_PROFILE
	                                                        : REFUSAL_NONE;
}

struct pgokit_error *survey_counters(struct survey *survey, struct ir_module *ir,
                                     struct survey_origin origin)
{
	bool is_instrumented = ir_is_instrumented(ir) || ir_has_records(ir);
	struct pgokit_error *err;

	if (ir_has_summary(ir))
		return error_new(ERROR_UNSUPPORTED,
		                 "%s: a profile has been applied to this IR already; give IR that "
		                 "was compiled without one",
		                 ir->path);
	if (!origin.unit.refusal)
		origin.unit.refusal = find_refusal(survey, ir, is_instrumented);
	struct str path = survey_begin_unit(survey, ir, origin.unit);
	if (is_instrumented)
		return survey_instrumented(survey, ir, path);
	if ((origin.prepare && (err = ir_prepare_for_counters(ir, origin.level, NULL))) ||
	    (err = survey_plain(survey, ir, path)))
		return err;
	return survey->wants_marks && !origin.unit.refusal ? survey_counter_marks(survey, ir)
	                                                   : NULL;
}
