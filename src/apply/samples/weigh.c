// Giving each block the largest count that the profile has for any of its instructions.
#include "apply/samples/contexts.h"
#include "apply/samples/names.h"
#include "ir/attributes.h"
#include "ir/instructions.h"
#include "ir/probes.h"
#include "ir/profile/value_records.h"
#include "ir/values.h"
#include "sample/symbol_list.h"

// Copies a vector's items into the results' arena, where they outlive the matcher.
#define KEEP(matcher, vector)                                                                      \
	arena_copy(&(matcher)->matches->arena, (vector).items, (vector).len,                       \
	           sizeof(*(vector).items))

struct weighing {
	struct sample_matcher *matcher;
	struct sample_match *match;
	struct sample_function *records;
	struct table used_lines; // the records that have matched an instruction
	VECTOR(uint64_t) blocks;
	VECTOR(struct sample_call_targets) calls;
	// The last context that was looked up, since neighbouring instructions mostly share theirs.
	LLVMMetadataRef inlined_at, subprogram;
	struct sample_function *context;
};

struct hit {
	const struct sample_line *line; // NULL if the profile has no record for the instruction
	uint32_t percent; // the instruction's share of the count, if its probe was duplicated
};

// Returns a percentage of `count`, computed in a way that cannot overflow.
static uint64_t share(uint64_t count, uint32_t percent)
{
	return percent >= 100 ? count : count / 100 * percent + count % 100 * percent / 100;
}

static struct sample_function *find_context(struct weighing *weighing, LLVMMetadataRef location)
{
	LLVMMetadataRef inlined_at = location ? ir_inlined_at(location) : NULL;

	if (!inlined_at)
		return weighing->records;
	LLVMMetadataRef subprogram =
		ir_location_scope(&weighing->matcher->scopes, location)->subprogram;
	if (inlined_at != weighing->inlined_at || subprogram != weighing->subprogram)
		weighing->context =
			sample_context_of(weighing->matcher, weighing->records, location, false);
	weighing->inlined_at = inlined_at;
	weighing->subprogram = subprogram;
	return weighing->context;
}

static struct hit find_record(struct weighing *weighing, LLVMValueRef instruction)
{
	struct sample_matcher *matcher = weighing->matcher;
	LLVMMetadataRef location = ir_location(instruction);
	struct ir_probe probe = { .percent = 100 };
	struct sample_location at;

	if (sample_has_probes(matcher)) {
		if (!ir_probe_of(&matcher->scopes, instruction, &probe))
			return (struct hit){ 0 };
		at = (struct sample_location){ probe.id, 0 };
	} else {
		// Line 0 is for code that belongs to no one line.
		if (!location || !ir_location_line(location))
			return (struct hit){ 0 };
		at = sample_location_of(matcher, location);
		matcher->matches->has_discriminators |= at.discriminator != 0;
	}
	const struct sample_function *context = find_context(weighing, location);
	return (struct hit){ context ? sample_find_line(&context->lines, at) : NULL,
		             probe.percent };
}

static void remark_record(struct weighing *weighing, LLVMValueRef instruction, struct hit hit)
{
	bool has_probes = sample_has_probes(weighing->matcher);
	struct remark remark = remark_begin(&weighing->matcher->options->remarks, REMARK_ANALYSIS,
	                                    "sample-profile", "AppliedSamples",
	                                    weighing->match->function, ir_location(instruction));

	remark_words(remark, "Applied ");
	remark_number(remark, "NumSamples", hit.line->count);
	remark_words(remark, has_probes ? " samples from profile (ProbeId="
	                                : " samples from profile (offset: ");
	remark_number(remark, has_probes ? "ProbeId" : "LineOffset", hit.line->location.line);
	if (hit.line->location.discriminator) {
		remark_words(remark, ".");
		remark_number(remark, "Discriminator", hit.line->location.discriminator);
	}
	remark_words(remark, ")");
	remark_end(remark);
}

// Counts a record as applied, the first time that an instruction matches it.
static bool note_use(struct weighing *weighing, LLVMValueRef instruction, struct hit hit)
{
	if (table_get(&weighing->used_lines, (uintptr_t)hit.line))
		return true;
	weighing->match->applied = saturating_add(weighing->match->applied, hit.line->count);
	if (remarks_want_analysis(&weighing->matcher->options->remarks))
		remark_record(weighing, instruction, hit);
	return table_add(&weighing->used_lines, (uintptr_t)hit.line, hit.line);
}

// Returns the hash by which indirect call promotion looks up a target. For a static function, that
// is the hash of a name that includes its source file.
static uint64_t target_hash(struct sample_matcher *matcher, const struct name *name)
{
	const struct sample_unit *unit = sample_unit_by_key(matcher, name->hash);
	AUTO(buffer_free) struct buffer own_name = { 0 };

	if (!unit)
		return name->hash;
	ir_profile_name(matcher->ir, unit->match->function, &own_name);
	matcher->failed |= own_name.failed;
	return name_hash(buffer_contents(&own_name));
}

static bool note_targets(struct weighing *weighing, LLVMValueRef call, struct hit hit)
{
	struct site_value *values = arena_array(&weighing->matcher->matches->arena,
	                                        hit.line->targets.len, sizeof(*values));
	size_t len = 0;

	if (!values)
		return false;
	FOR_EACH(target, &hit.line->targets) {
		// A count of UINT64_MAX would mark the target as already promoted.
		uint64_t count = min_u64(share(target->count, hit.percent), UINT64_MAX - 1);

		if (count)
			values[len++] =
				(struct site_value){ target_hash(weighing->matcher, target->name),
				                     count };
	}
	return !len ||
	       VECTOR_PUSH(&weighing->calls, (struct sample_call_targets){ call, values, len });
}

static bool weigh_block(struct weighing *weighing, LLVMBasicBlockRef block)
{
	const struct sample_line *line = NULL;
	LLVMValueRef first_on_line = NULL;
	uint64_t count = 0;
	bool known = false;

	for (LLVMValueRef at = NULL; (at = ir_next_instruction(block, at));) {
		struct hit hit = find_record(weighing, at);

		if (!hit.line)
			continue;
		if (hit.line != line)
			first_on_line = at;
		line = hit.line;
		if (!sample_has_probes(weighing->matcher) && !ir_line_speaks_for_block(at))
			continue;
		known = true;
		count = max_u64(count, share(line->count, hit.percent));
		if (!note_use(weighing, first_on_line, hit) ||
		    (ir_is_indirect_call(at) && !note_targets(weighing, at, hit)))
			return false;
	}
	return VECTOR_PUSH(&weighing->blocks,
	                   known ? min_u64(count, SAMPLE_UNKNOWN_COUNT - 1) : SAMPLE_UNKNOWN_COUNT);
}

static bool keep_imports(struct sample_matcher *matcher, struct sample_unit *unit)
{
	size_t len = 0;

	mem_sort(unit->imports.items, unit->imports.len, sizeof(uint64_t), compare_u64_items);
	FOR_EACH(hash, &unit->imports)
		if (!len || unit->imports.items[len - 1] != *hash)
			unit->imports.items[len++] = *hash;
	unit->match->import_count = unit->imports.len = len;
	return (unit->match->imports = KEEP(matcher, unit->imports)) != NULL;
}

static bool weigh_blocks(struct sample_matcher *matcher, struct sample_unit *unit,
                         struct sample_function *records)
{
	struct sample_match *match = unit->match;
	struct weighing weighing = { .matcher = matcher, .match = match, .records = records };
	bool ok = true;

	for (LLVMBasicBlockRef block = NULL; ok && (block = ir_next_block(match->function, block));)
		ok = weigh_block(&weighing, block);
	match->outcome = weighing.used_lines.len || !match->samples ? SAMPLES_MATCHED
	                                                            : SAMPLES_NO_RECORD_FITS;
	match->head = records->head;
	match->blocks = KEEP(matcher, weighing.blocks);
	match->indirect_calls = KEEP(matcher, weighing.calls);
	match->indirect_call_count = weighing.calls.len;
	table_free(&weighing.used_lines);
	free(weighing.blocks.items);
	free(weighing.calls.items);
	return ok && match->blocks && match->indirect_calls && keep_imports(matcher, unit);
}

static void count_samples(struct sample_match *match, const struct sample_function *function)
{
	FOR_EACH(line, &function->lines) {
		match->samples = saturating_add(match->samples, line->count);
		if (line->location.discriminator)
			match->discriminated = saturating_add(match->discriminated, line->count);
	}
	FOR_EACH(inlinee, &function->inlinees)
		count_samples(match, inlinee->function);
}

// Whether a function without samples is known to be cold. That is so if it was compiled with
// -fprofile-sample-accurate. It is also so if it is in the profile's symbol list and nowhere else
// in the profile, since it was then in the profiled program and never sampled.
static bool never_ran(const struct sample_matcher *matcher, const struct sample_unit *unit)
{
	struct str name = ir_name(unit->match->function);
	size_t at;

	if (ir_has_note(unit->match->function, "profile-sample-accurate"))
		return true;
	return matcher->profile->symbols.len && !unit->owner->is_mentioned &&
	       !table_get_index(&matcher->names.index, unit->key, &at) &&
	       sample_lists_symbol(matcher->profile, name);
}

bool sample_weigh(struct sample_matcher *matcher, struct sample_unit *unit)
{
	struct sample_function *records = sample_unit_records(matcher, unit);
	struct sample_match *match = unit->match;

	if (sample_is_stale(unit)) {
		match->outcome = SAMPLES_CHECKSUM_MISMATCH;
		return true;
	}
	if (records)
		count_samples(match, records);
	if (!records || (!match->samples && !records->head && !records->total))
		match->outcome = never_ran(matcher, unit) ? SAMPLES_NEVER_RAN : SAMPLES_ABSENT;
	else if (sample_has_probes(matcher) && !matcher->checksums.len)
		match->outcome = SAMPLES_NO_PROBES;
	else if (!sample_has_probes(matcher) && !unit->has_locations)
		match->outcome = SAMPLES_NO_DEBUG_INFO;
	else
		return weigh_blocks(matcher, unit, records);
	return true;
}
