#include "explain/findings.h"

#include "format/release.h"
#include "instr/merge/target.h"

struct subject *findings_subject(const struct findings *findings, uint64_t name_hash)
{
	size_t index;

	return table_get_index(&findings->subjects_by_name, name_hash, &index)
	               ? &findings->subjects.items[index]
	               : NULL;
}

bool subject_is_realigned(const struct subject *subject)
{
	FOR_EACH(move, &subject->moves)
		if (move->to != REALIGN_UNSURE)
			return !subject->has_several_bodies;
	return false;
}

bool findings_add_subject(struct findings *findings, struct subject subject)
{
	return table_add_index(&findings->subjects_by_name, subject.name->hash,
	                       findings->subjects.len) &&
	       VECTOR_PUSH(&findings->subjects, subject);
}

bool findings_keep(struct findings *findings, const struct buffer *text, struct str *out)
{
	*out = buffer_contents(text);
	out->data = arena_copy(&findings->arena, out->data, out->len, 1);
	return out->data && !text->failed;
}

enum code_refusal findings_refusal(const struct findings *findings,
                                   const struct code_function *function)
{
	const struct code_unit *unit = &findings->code->units.items[function->unit];

	if (!unit->refusal && unit->release >= OLDEST_TARGET_RELEASE &&
	    unit->release <= NEWEST_RELEASE &&
	    findings->profile.indexed_version > instr_release_version(unit->release))
		return REFUSAL_TOO_NEW;
	return unit->refusal;
}

void findings_refuse(struct findings *findings, const struct code_function *function,
                     uint64_t count)
{
	enum code_refusal refusal = findings_refusal(findings, function);

	add_count(&findings->refused[refusal].count, count);
	if (!findings->refused[refusal].unit)
		findings->refused[refusal].unit = &findings->code->units.items[function->unit];
}

unsigned share_of(uint64_t count, uint64_t total)
{
	return total ? (unsigned)((unsigned __int128)count * 1000 / total) : 0;
}

struct pgokit_error *findings_make(struct findings *findings)
{
	if (!(findings->profile.counters ? judge_counters(findings) : judge_samples(findings)))
		return error_no_memory();
	FOR_EACH(subject, &findings->subjects) {
		add_count(&findings->total, subject->total);
		add_count(&findings->applied, subject->applied);
	}
	if (!findings->total &&
	    !VECTOR_PUSH(&findings->notes, str_from("The profile has no counts to judge.")))
		return error_no_memory();
	return list_losses(findings) && list_gaps(findings) ? NULL : error_no_memory();
}

void findings_free(struct findings *findings)
{
	free(findings->losses.items);
	free(findings->gaps.items);
	free(findings->implausible.items);
	free((void *)findings->mismatches.items);
	free(findings->notes.items);
	free(findings->subjects.items);
	table_free(&findings->subjects_by_name);
	free(findings->is_profiled);
	arena_free(&findings->arena);
}
