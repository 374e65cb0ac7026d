#include "explain/findings/findings.h"

#include <stdarg.h>
#include <stdio.h>

#include "format/release.h"
#include "instr/target/target.h"

struct subject *findings_subject(const struct findings *findings, uint64_t name_hash)
{
	size_t index;

	return table_get_index(&findings->subjects_by_name, name_hash, &index)
	               ? &findings->subjects.items[index]
	               : NULL;
}

uint64_t findings_code_name(const struct findings *findings, uint64_t profile_hash)
{
	const struct subject *subject = findings_subject(findings, profile_hash);

	return subject_is_paired(subject) &&
	                       !str_equal(subject->function->name, name_str(subject->name))
	               ? name_hash(subject->function->name)
	               : profile_hash;
}

const struct instr_record *subject_record_for(const struct subject *subject,
                                              const struct code_function *function)
{
	for (size_t i = 0; i < subject->record_count; i++)
		if (subject->records[i].hash == function->hash)
			return &subject->records[i];
	return NULL;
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

bool findings_note(struct findings *findings, const char *format, ...)
{
	AUTO_FREE char *text = NULL;
	va_list arguments;

	va_start(arguments, format);
	int len = vasprintf(&text, format, arguments);
	va_end(arguments);
	if (len < 0) {
		text = NULL;
		return false;
	}
	const char *kept = arena_text(&findings->arena, str_from(text));
	return kept && VECTOR_PUSH(&findings->notes, str_from(kept));
}

enum code_refusal findings_unit_refusal(const struct findings *findings,
                                        const struct code_unit *unit)
{
	if (!unit->refusal && !unit->is_foreign && unit->use.compiler != COMPILER_PGOKIT_CC &&
	    unit->release >= OLDEST_TARGET_RELEASE && unit->release <= NEWEST_RELEASE &&
	    findings->profile.indexed_version > instr_release_version(unit->release))
		return REFUSAL_TOO_NEW;
	return unit->refusal;
}

enum code_refusal findings_refusal(const struct findings *findings,
                                   const struct code_function *function)
{
	return findings_unit_refusal(findings, code_unit_of(findings->code, function));
}

void findings_refuse(struct findings *findings, const struct code_function *function,
                     uint64_t count)
{
	enum code_refusal refusal = findings_refusal(findings, function);

	add_count(&findings->refused[refusal].count, count);
	if (!findings->refused[refusal].unit)
		findings->refused[refusal].unit = code_unit_of(findings->code, function);
}

unsigned share_of(uint64_t count, uint64_t total)
{
	return total ? (unsigned)((unsigned __int128)count * 1000 / total) : 0;
}

void findings_free(struct findings *findings)
{
	FOR_EACH(problem, &findings->problems)
		free(problem->files.items);
	FOR_EACH(subject, &findings->subjects)
		free(subject->sampled.items);
	free(findings->problems.items);
	free(findings->unsampled.items);
	free((void *)findings->recoveries.items);
	free(findings->losses.items);
	free(findings->gaps.items);
	free(findings->implausible.items);
	free((void *)findings->mismatches.items);
	free(findings->notes.items);
	free(findings->subjects.items);
	table_free(&findings->subjects_by_name);
	table_free(&findings->listed_symbols);
	free((void *)findings->subjects_of);
	arena_free(&findings->arena);
}
