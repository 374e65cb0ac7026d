// Surveys a module for a sample profile. For a line-based profile, it finds the locations at which
// each function has code and calls. For a pseudo-probe profile, it finds each function's checksum
// and probes.
#include "apply/samples/names.h"
#include "explain/survey/staleness.h"
#include "explain/survey/survey.h"
#include "ir/instructions.h"
#include "ir/probes.h"
#include "ir/values.h"

struct scan {
	struct survey *survey;
	struct ir_scopes scopes;
	VECTOR(struct code_function) functions;
	struct table by_subprogram, by_name;
	bool failed;
};

static void scan_free(struct scan *scan)
{
	FOR_EACH(function, &scan->functions)
		free(function->sites.items);
	free(scan->functions.items);
	table_free(&scan->by_subprogram);
	table_free(&scan->by_name);
	ir_scopes_free(&scan->scopes);
}

static struct str profile_name(const struct scan *scan, struct str symbol)
{
	struct str name = sample_plain_name(str_skip(symbol, str_starts_with(symbol, "\1")));

	return scan->survey->keeps_unique_suffixes ? name : sample_without_unique_suffix(name);
}

static void add_site(struct scan *scan, size_t function, struct code_site site)
{
	struct code_sites *sites = &scan->functions.items[function].sites;

	// Consecutive instructions usually have the same location, so repeats are skipped early.
	if (sites->len && !site.callee &&
	    !sample_location_compare(sites->items[sites->len - 1].at, site.at))
		return;
	scan->failed |= !VECTOR_PUSH(sites, site);
}

static void add_function(struct scan *scan, struct code_function function,
                         LLVMMetadataRef subprogram)
{
	size_t index = scan->functions.len;

	survey_locate(scan->survey, subprogram, &function);
	if (!VECTOR_PUSH(&scan->functions, function) ||
	    !table_add_index(&scan->by_name, str_hash(function.name), index) ||
	    (subprogram && !table_add_index(&scan->by_subprogram, (uintptr_t)subprogram, index))) {
		scan->failed = true;
	} else if (subprogram && !(scan->survey->samples->flags & SAMPLE_PROBES)) {
		// The prologue has no instructions in IR, but its machine code will be on this
		// line.
		uint32_t line =
			ir_subprogram_body_line(scan->scopes.ir, subprogram) - function.line;
		add_site(scan, index, (struct code_site){ .at.line = line & SAMPLE_MAX_LINE });
	}
}

// Finds the function that a debug scope belongs to, and adds it if it is new. A function that has
// already been inlined may have no definition left, so its inlined code has to represent it.
static bool find_owner(struct scan *scan, const struct ir_scope *scope, size_t *index)
{
	if (table_get_index(&scan->by_subprogram, (uintptr_t)scope->subprogram, index))
		return true;
	*index = scan->functions.len;
	if (scope->subprogram)
		add_function(scan,
		             (struct code_function){ .name = profile_name(scan, scope->name),
		                                     .is_shared = true },
		             scope->subprogram);
	return *index < scan->functions.len;
}

static uint64_t callee_of(const struct scan *scan, LLVMValueRef instruction)
{
	if (!ir_is_real_call(instruction))
		return CODE_NO_CALL;
	LLVMValueRef callee = ir_callee(instruction);
	return callee ? name_hash(profile_name(scan, ir_name(callee))) : CODE_ANY_CALLEE;
}

// Adds a site for each frame of the instruction's inline stack. In each outer frame, the site is a
// call to the function that was inlined there.
static void scan_instruction(struct scan *scan, LLVMValueRef instruction)
{
	bool flow_sensitive = scan->survey->samples->flags & SAMPLE_FS_DISCRIMINATORS;
	uint64_t callee = callee_of(scan, instruction);
	size_t owner;

	for (LLVMMetadataRef at = ir_location(instruction); at; at = ir_inlined_at(at)) {
		const struct ir_scope *scope = ir_location_scope(&scan->scopes, at);
		struct sample_location location = {
			ir_line_offset(&scan->scopes, at),
			ir_base_discriminator(scope->discriminator, flow_sensitive),
		};
		if (!find_owner(scan, scope, &owner))
			return;
		if (ir_location_line(at))
			add_site(scan, owner, (struct code_site){ location, callee });
		if (ir_inlined_at(at))
			callee = name_hash(scan->functions.items[owner].name);
	}
}

static void list_definitions(struct scan *scan, struct str path)
{
	const struct ir_module *ir = scan->scopes.ir;

	for (LLVMValueRef function = NULL; (function = ir_next_definition(ir, function));) {
		LLVMMetadataRef subprogram = ir_subprogram(function);
		struct str name = profile_name(scan, ir_name(function));
		struct str described = subprogram ? ir_subprogram_name(ir, subprogram) : name;

		add_function(
			scan,
			(struct code_function){
				.name = name,
				.file = path,
				.is_local = ir_is_local(function),
				.is_shared = ir_is_mergeable(function),
				.had_unique_suffix = str_contains(ir_name(function), ".__uniq."),
				.lacks_linkage_name = str_starts_with(name, "_Z") &&
		                                      !str_starts_with(described, "_Z"),
			},
			subprogram);
	}
}

// The functions are in the order of the definitions. Probes of inlined code are left out, since
// there are none yet when clang reads a profile.
static void scan_probes(struct scan *scan)
{
	LLVMValueRef function = NULL;
	struct ir_probe probe;

	for (size_t index = 0;
	     !scan->failed && (function = ir_next_definition(scan->scopes.ir, function)); index++) {
		for (LLVMBasicBlockRef block = NULL; (block = ir_next_block(function, block));)
			scan->functions.items[index].graph.block_count++;
		for (LLVMValueRef at = NULL; (at = ir_next_in_function(function, at));)
			if (ir_location(at) && !ir_inlined_at(ir_location(at)) &&
			    ir_probe_of(&scan->scopes, at, &probe))
				add_site(
					scan, index,
					(struct code_site){ { probe.id, 0 }, callee_of(scan, at) });
	}
}

// These show which files a program links, including those that have no samples.
static void send_symbols(const struct scan *scan)
{
	const struct ir_module *ir = scan->scopes.ir;
	struct buffer *out = &scan->survey->messages;

	for (LLVMValueRef function = NULL; (function = ir_next_function(ir, function));)
		if (!ir_is_defined_here(function) && !str_starts_with(ir_name(function), "llvm."))
			code_send_symbol(out, name_hash(profile_name(scan, ir_name(function))),
			                 ROLE_NEEDED);
	for (LLVMValueRef variable = NULL; (variable = ir_next_variable(ir, variable));)
		if (!ir_is_defined_here(variable))
			code_send_symbol(out, name_hash(ir_name(variable)), ROLE_NEEDED);
		else if (!ir_is_local(variable) && !ir_is_mergeable(variable))
			code_send_symbol(out, name_hash(ir_name(variable)), ROLE_VARIABLE);
}

static struct pgokit_error *scan_checksums(struct scan *scan)
{
	AUTO_FREE struct ir_probe_checksums checksums = { 0 };
	struct pgokit_error *err = ir_probe_checksums(scan->scopes.ir, &checksums);
	size_t index;

	if (err)
		return err;
	FOR_EACH(entry, &checksums) {
		struct str name = profile_name(scan, entry->name);
		if (!table_get_index(&scan->by_name, str_hash(name), &index)) {
			index = scan->functions.len;
			add_function(scan,
			             (struct code_function){ .name = name, .is_shared = true },
			             NULL);
		}
		if (index < scan->functions.len)
			scan->functions.items[index].hash = entry->checksum;
	}
	return NULL;
}

static struct pgokit_error *scan_module(struct survey *survey, const struct ir_module *ir,
                                        struct str path)
{
	AUTO(scan_free) struct scan scan = { .survey = survey, .scopes.ir = ir };
	struct pgokit_error *err;

	list_definitions(&scan, path);
	if (!(survey->samples->flags & SAMPLE_PROBES)) {
		for (LLVMValueRef function = NULL; (function = ir_next_definition(ir, function));)
			for (LLVMValueRef at = NULL; (at = ir_next_in_function(function, at));)
				scan_instruction(&scan, at);
	} else {
		scan_probes(&scan);
		if ((err = scan_checksums(&scan)))
			return err;
	}
	send_symbols(&scan);
	FOR_EACH(function, &scan.functions) {
		code_sites_sort(&function->sites);
		survey_send_function(survey, function);
	}
	return scan.failed || scan.scopes.failed ? error_no_memory() : NULL;
}

struct pgokit_error *survey_samples(struct survey *survey, struct ir_module *ir,
                                    struct survey_origin origin)
{
	bool counts_probes = survey->samples->flags & SAMPLE_PROBES;
	struct profile_use *use = &origin.unit.use;

	// Clang's matching can be followed only on the IR that clang has when it reads the profile.
	use->matches_changed &= counts_probes && origin.prepare;
	use->matches_renamed &= use->matches_changed;
	// Otherwise only the places are numbered, which is all that happens at -O0. The other
	// passes would delete code that the profile may know.
	enum opt_level level = use->matches_changed ? origin.level : LEVEL_O0;
	struct pgokit_error *err =
		origin.prepare ? ir_prepare_for_samples(ir, level, NULL, origin.with_probes) : NULL;
	bool is_rejected = false;

	if (err || (counts_probes && use->rejects_stale &&
	            (err = is_too_stale(ir, survey->samples, survey->lookup, &is_rejected))))
		return err;
	origin.unit.has_probes = ir_has_probes(ir);
	// A file with only data has nowhere to put a probe.
	if (use->wanted == WANTS_COUNTERS)
		origin.unit.refusal = REFUSAL_WANTS_COUNTERS;
	else if (counts_probes && !origin.unit.has_probes && ir_next_definition(ir, NULL))
		origin.unit.refusal = REFUSAL_NO_PROBES;
	else if (is_rejected)
		origin.unit.refusal = REFUSAL_TOO_STALE;
	origin.unit.has_line_counts = survey->wants_marks && !origin.unit.refusal;
	if ((err = scan_module(survey, ir, survey_begin_unit(survey, ir, origin.unit))))
		return err;
	return origin.unit.has_line_counts ? survey_sample_marks(survey, ir) : NULL;
}
