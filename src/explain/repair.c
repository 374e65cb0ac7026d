#include "explain/repair.h"

#include <inttypes.h>

#include "explain/judge.h"
#include "explain/losses.h"
#include "format/release.h"
#include "instr/merge/rewrite.h"
#include "instr/target/target.h"
#include "profile/merge_output.h"
#include "sample/add.h"

// Under its new name, a record that cannot match would only make the compiler warn.
static bool is_worth_renaming(const struct findings *findings, const struct subject *subject)
{
	if (findings->profile.counters)
		return subject->has_fitting_record;
	for (const struct code_function *function = subject->function; function;
	     function = code_next_namesake(findings->code, function))
		if (!subject->checksum || subject->checksum == function->hash ||
		    code_unit_of(findings->code, function)->use.matches_changed)
			return true;
	return false;
}

static bool add_change(struct findings *findings, const struct subject *subject,
                       enum change_kind kind, struct repair *out)
{
	AUTO(buffer_free) struct buffer detail = { 0 };
	struct change change = { kind, subject->total, name_str(subject->name), { 0 } };

	if (kind == CHANGE_RENAMED)
		buffer_str(&detail, subject->function->name);
	else if (subject->pairing == PAIRING_AMBIGUOUS)
		describe_rival(subject, &detail);
	else if (!subject->moves.len)
		buffer_printf(&detail, "it is now %.*s, but its control flow has changed too",
		              STR_ARGS(subject->function->name));
	else if (!subject->has_several_bodies)
		describe_moves(subject, &detail);
	else
		buffer_text(&detail, "its lines have moved, but several functions have this name");
	return findings_keep(findings, &detail, &change.detail) &&
	       VECTOR_PUSH(&out->changes, change);
}

static bool list_changes(struct findings *findings, struct renames *renames, struct repair *out)
{
	FOR_EACH(subject, &findings->subjects) {
		if (subject->function &&
		    code_unit_of(findings->code, subject->function)->is_foreign)
			continue;
		if (subject->pairing == PAIRING_ALIAS && !is_worth_renaming(findings, subject)) {
			if (!add_change(findings, subject, CHANGE_DECLINED, out))
				return false;
		} else if (subject->pairing == PAIRING_ALIAS) {
			const struct name *name =
				name_pool_intern(&renames->names, subject->function->name);
			if (!name || !table_add(&renames->by_old_hash, subject->name->hash, name) ||
			    !add_change(findings, subject, CHANGE_RENAMED, out))
				return false;
		}
		if ((subject->moves.len || subject->pairing == PAIRING_AMBIGUOUS) &&
		    !add_change(findings, subject,
		                subject_is_realigned(subject) ? CHANGE_REALIGNED : CHANGE_DECLINED,
		                out))
			return false;
	}
	return true;
}

// Returns the LLVM release of the oldest compiler in the build, capped at NEWEST_RELEASE. Returns 0
// if no release is known, or if the oldest is too old to write profiles for.
static unsigned find_release(const struct code *code)
{
	unsigned oldest = 0;

	FOR_EACH(unit, &code->units)
		if (unit->release && unit->use.compiler != COMPILER_PGOKIT_CC &&
		    (!oldest || unit->release < oldest))
			oldest = unit->release;
	return oldest < OLDEST_TARGET_RELEASE ? 0 : (unsigned)min_u64(oldest, NEWEST_RELEASE);
}

// Moves the location to its new line. Returns false, and leaves it unchanged, if the new line is
// uncertain.
static bool move_location(const struct findings *findings, const struct name *function,
                          struct sample_location *location)
{
	const struct subject *subject = findings_subject(findings, function->hash);
	uint32_t line = subject_is_realigned(subject)
	                        ? line_moves_find(&subject->moves, location->line)
	                        : location->line;

	if (line != REALIGN_UNSURE)
		location->line = line;
	return line != REALIGN_UNSURE;
}

// Returns the number of samples that were dropped.
static uint64_t move_lines(const struct findings *findings, const struct name *function,
                           struct sample_lines *lines)
{
	uint64_t dropped = 0;
	uint32_t kept = 0;

	FOR_EACH(line, lines) {
		if (move_location(findings, function, &line->location))
			lines->items[kept++] = *line;
		else
			add_count(&dropped, line->count);
	}
	lines->len = kept;
	return dropped;
}

// Moves the lines of a function and its inlinees, and returns the number of samples dropped. The
// function totals are left unchanged, since they still say how hot each function is.
static uint64_t move_function(const struct findings *findings, struct sample_function *function)
{
	uint64_t dropped = move_lines(findings, function->name, &function->lines);
	uint32_t kept = 0;

	move_lines(findings, function->name, &function->vtables);
	FOR_EACH(inlinee, &function->inlinees) {
		bool is_kept = move_location(findings, function->name, &inlinee->location);
		uint64_t lost = is_kept ? move_function(findings, inlinee->function)
		                        : count_samples(inlinee->function);
		// The callee's own profile has such samples too, and they are counted there.
		if (!(inlinee->function->attributes & SAMPLE_COPIED_INTO_BASE))
			add_count(&dropped, lost);
		if (is_kept)
			function->inlinees.items[kept++] = *inlinee;
	}
	function->inlinees.len = kept;
	return dropped;
}

static bool move_callers(const struct findings *findings, struct sample_profile *profile,
                         struct sample_callers *callers)
{
	struct sample_frame *frames =
		arena_copy(&profile->arena, callers->items, callers->len, sizeof(*frames));

	for (size_t i = 0; frames && i < callers->len; i++)
		move_location(findings, frames[i].name, &frames[i].location);
	callers->items = frames;
	return frames;
}

static struct pgokit_error *repair_samples(const struct findings *findings,
                                           struct merged_profile *merged,
                                           const struct renames *renames,
                                           const struct warnings *warnings, struct repair *out)
{
	struct sample_profile *profile = &merged->samples;
	const struct output_options output = { .release = find_release(findings->code) };
	struct pgokit_error *err;

	FOR_EACH(function, &profile->functions) {
		add_count(&out->dropped, move_function(findings, *function));
		if ((*function)->callers.len &&
		    !move_callers(findings, profile, &(*function)->callers))
			return error_no_memory();
	}
	// sample_rename() also sorts the moved lines back into order.
	if ((err = sample_rename(profile, renames)) ||
	    (err = sample_profile_settle(profile, warnings)))
		return err;
	return merged_write_samples(merged, &output, &(struct sample_output_options){ 0 }, warnings,
	                            &out->contents);
}

static int compare_records(const void *left, const void *right)
{
	const struct instr_record *a = left, *b = right;

	return a->name != b->name ? name_compare(a->name, b->name) : COMPARE(a->hash, b->hash);
}

// A record is never renamed to the name and hash of another, so no records need merging.
static struct pgokit_error *repair_counters(const struct findings *findings,
                                            struct merged_profile *merged,
                                            const struct renames *renames,
                                            const struct warnings *warnings, struct repair *out)
{
	struct output_options output = { .release = find_release(findings->code) };
	uint32_t version = findings->profile.indexed_version;
	struct pgokit_error *err = instr_rename(&merged->instr, renames);

	// If the compiler can read the profile's format version, that version is kept.
	if (version && output.release && version <= instr_release_version(output.release))
		output.release = 0;
	if (err)
		return err;
	mem_sort(merged->instr.records.items, merged->instr.records.len,
	         sizeof(struct instr_record), compare_records);
	return merged_write_instr(merged, &output,
	                          &(struct instr_output_options){ .keep_vtable_names = true },
	                          warnings, &out->contents);
}

static int compare_changes(const void *left, const void *right)
{
	const struct change *a = left, *b = right;

	if (a->kind != b->kind)
		return COMPARE(a->kind, b->kind);
	return a->count != b->count ? COMPARE(b->count, a->count) : str_compare(a->name, b->name);
}

static struct pgokit_error *judge_result(struct findings *findings, struct repair *out)
{
	AUTO(findings_free) struct findings after = { .code = findings->code,
		                                      .profile = findings->profile };
	AUTO(buffer_free) struct buffer detail = { 0 };
	struct change change = { .kind = CHANGE_CONVERTED, .name = str_from("") };
	uint32_t old_version = findings->profile.indexed_version;

	if (after.profile.counters) // The version follows the magic number.
		after.profile.indexed_version =
			load_u32(out->contents.data + sizeof(uint64_t), false);
	struct pgokit_error *err = findings_make(&after);
	out->total = saturating_add(after.total, out->dropped);
	out->applied = after.applied;
	if (err || !old_version || old_version == after.profile.indexed_version)
		return err;
	buffer_printf(&detail, "from indexed version %" PRIu32 " to %" PRIu32, old_version,
	              after.profile.indexed_version);
	return findings_keep(findings, &detail, &change.detail) &&
	                       VECTOR_PUSH(&out->changes, change)
	               ? NULL
	               : error_no_memory();
}

struct pgokit_error *repair_profile(struct findings *findings, struct merged_profile *merged,
                                    const struct warnings *warnings, struct repair *out)
{
	AUTO(renames_free) struct renames renames = RENAMES_INIT;
	struct pgokit_error *err;

	if (findings->is_other_program)
		return error_new(ERROR_USAGE,
		                 "%s was not written: the profile is of another program",
		                 out->path);
	if (!list_changes(findings, &renames, out))
		return error_no_memory();
	err = merged->is_sample ? repair_samples(findings, merged, &renames, warnings, out)
	                        : repair_counters(findings, merged, &renames, warnings, out);
	if (err || (err = judge_result(findings, out)))
		return err;
	mem_sort(out->changes.items, out->changes.len, sizeof(struct change), compare_changes);
	return NULL;
}

void repair_free(struct repair *repair)
{
	free(repair->changes.items);
	buffer_free(&repair->contents);
}
