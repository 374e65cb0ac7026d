// Surveys a module for an instrumentation profile: finds the profile name and control flow hash
// that each function has when it is instrumented.
#include "ir/profile/counters.h"
#include "apply/counters/source_paths.h"
#include "explain/survey/survey.h"
#include "ir/attributes.h"
#include "ir/instructions.h"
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

// The buffers that are used again for each function.
struct scan {
	struct survey *survey;
	const struct ir_module *ir;
	struct buffer name;
	struct code_sites calls;
	struct ir_cfg cfg;
	struct arena graph;
};

static void scan_free(struct scan *scan)
{
	buffer_free(&scan->name);
	free(scan->calls.items);
	ir_cfg_free(&scan->cfg);
	arena_free(&scan->graph);
}

// The result lasts until the next call.
static struct str name_of(struct scan *scan, LLVMValueRef function)
{
	scan->name.len = 0;
	ir_profile_name(scan->ir, function, &scan->name);
	return buffer_contents(&scan->name);
}

// A block may call a function twice, so repeated sites are kept.
static bool list_calls(struct scan *scan, LLVMValueRef function)
{
	struct code_site site = { 0 };

	scan->calls.len = 0;
	for (LLVMBasicBlockRef block = NULL; function && (block = ir_next_block(function, block));
	     site.at.line++) {
		for (LLVMValueRef at = NULL; (at = ir_next_instruction(block, at));) {
			if (!ir_is_real_call(at) || !ir_callee(at))
				continue;
			site.callee = name_hash(name_of(scan, ir_callee(at)));
			if (!VECTOR_PUSH(&scan->calls, site))
				return false;
		}
	}
	return true;
}

static struct pgokit_error *send_layout(struct scan *scan, const struct ir_counter_layout *layout,
                                        struct str path)
{
	struct code_function function = {
		.file = path,
		.counters = (uint32_t)layout->counters.len,
		.hash = layout->hash,
		.is_local = ir_is_local(layout->function),
		.is_shared = ir_is_mergeable(layout->function),
		.is_exempt = ir_has_attribute(layout->function, "noprofile") ||
		             ir_has_attribute(layout->function, "skipprofile"),
	};
	struct pgokit_error *err = ir_cfg_build(&scan->cfg, layout->function);

	if (err)
		return err;
	arena_reset(&scan->graph);
	if (!counted_graph_make(&scan->cfg, layout, &scan->graph, &function.graph) ||
	    !list_calls(scan, layout->function))
		return error_no_memory();
	function.sites = scan->calls;
	function.name = name_of(scan, layout->function);
	survey_locate(scan->survey, ir_subprogram(layout->function), &function);
	survey_send_function(scan->survey, &function);
	return buffer_error(&scan->name);
}

static struct pgokit_error *survey_plain(struct survey *survey, struct ir_module *ir,
                                         struct str path, bool will_match)
{
	AUTO(layouts_free) struct layouts layouts = { 0 };
	AUTO(scan_free) struct scan scan = { .survey = survey, .ir = ir };
	struct pgokit_error *err = find_layouts(survey, ir, &layouts);

	for (LLVMValueRef function = NULL; !err && (function = ir_next_function(ir, function));)
		if (ir_is_address_taken(function))
			code_send_symbol(&survey->messages, name_hash(name_of(&scan, function)),
			                 ROLE_ADDRESS_TAKEN);
	for (size_t i = 0; !err && i < layouts.len; i++) {
		if (!layouts.items[i].counters.len)
			continue;
		err = send_layout(&scan, &layouts.items[i], path);
		if (will_match)
			ir_forget_counters(&layouts.items[i]);
	}
	return err;
}

static struct pgokit_error *survey_instrumented(struct survey *survey, struct ir_module *ir,
                                                struct str path)
{
	AUTO(ir_records_free) struct ir_records records = IR_RECORDS_INIT;
	AUTO(scan_free) struct scan scan = { .survey = survey, .ir = ir };
	struct pgokit_error *err = ir_read_records(ir, &records);
	struct static_name parts;

	if (err)
		return err;
	FOR_EACH(record, &records) {
		if (!list_calls(&scan, record->function))
			return error_no_memory();
		struct code_function function = {
			.name = name_str(record->name),
			.file = path,
			.hash = record->hash,
			.sites = scan.calls,
			.is_local = static_name_parse(name_str(record->name), &parts),
			.is_shared = record->is_mergeable,
		};
		if (record->function)
			survey_locate(survey, ir_subprogram(record->function), &function);
		survey_send_function(survey, &function);
	}
	return buffer_error(&scan.name);
}

// Unlike clang, `pgokit cc` finds a static function whose path is spelled differently.
static struct pgokit_error *send_links(struct survey *survey, const struct ir_module *ir,
                                       const struct counter_matches *matches)
{
	AUTO(scan_free) struct scan scan = { .survey = survey, .ir = ir };

	FOR_EACH(match, matches)
		if (match->by_other_path && match->record && match->outcome != COUNTERS_AMBIGUOUS)
			code_send_link(&survey->messages,
			               (struct code_link){
					       name_hash(name_of(&scan, match->layout.function)),
					       match->record->name->hash });
	return buffer_error(&scan.name);
}

static struct pgokit_error *survey_matches(struct survey *survey, struct ir_module *ir,
                                           const struct code_unit *unit)
{
	AUTO(counter_matches_free) struct counter_matches matches = { 0 };
	struct pgokit_error *err = counter_match(ir, survey->counters, &matches);

	if (!err && unit->use.compiler == COMPILER_PGOKIT_CC)
		err = send_links(survey, ir, &matches);
	return err || !unit->has_line_counts ? err : survey_counter_marks(survey, ir, &matches);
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
	origin.unit.refusal = origin.unit.use.wanted == WANTS_SAMPLES
	                              ? REFUSAL_WANTS_SAMPLES
	                              : find_refusal(survey, ir, is_instrumented);
	origin.unit.has_line_counts = survey->wants_marks && !origin.unit.refusal &&
	                              !is_instrumented && !origin.unit.is_foreign;
	bool will_match = origin.unit.has_line_counts ||
	                  (origin.unit.use.compiler == COMPILER_PGOKIT_CC && !origin.unit.refusal);
	struct str path = survey_begin_unit(survey, ir, origin.unit);
	if (is_instrumented)
		return survey_instrumented(survey, ir, path);
	if ((origin.prepare && (err = ir_prepare_for_counters(ir, origin.level, NULL))) ||
	    (err = survey_plain(survey, ir, path, will_match)))
		return err;
	return will_match ? survey_matches(survey, ir, &origin.unit) : NULL;
}
