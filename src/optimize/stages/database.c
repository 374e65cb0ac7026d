#include "optimize/stages/database.h"

#include "base/io/output.h"
#include "format/json.h"
#include "optimize/tree/files.h"
#include "optimize/wrapper/invocation.h"
#include "optimize/wrapper/kept_sources.h"

// A command may compile several files and link them, but an entry is for one file.
static void write_entry(const struct invocation *invocation, const char *folder, size_t source,
                        struct json_writer *json)
{
	const struct text_list *words = invocation->words;

	json_begin(json, NULL, '{');
	json_string(json, "directory", str_from(folder));
	json_string(json, "file", str_from(words->items[source]));
	json_begin(json, "arguments", '[');
	for (size_t i = 0; i < words->len; i++) {
		enum word_role role = invocation->roles[i];
		if (i == source ||
		    (role != ROLE_SOURCE && role != ROLE_HEADER && role != ROLE_INPUT))
			json_string(json, NULL, str_from(words->items[i]));
		if (i == 0 && invocation->links)
			json_string(json, NULL, str_from("-c"));
	}
	json_end(json, ']');
	json_end(json, '}');
}

static struct pgokit_error *write_notes(struct job *job, const char *build_folder,
                                        const struct notes *notes, const struct build_plan *plan,
                                        const char *path, size_t *missing)
{
	AUTO(buffer_free) struct buffer out = { 0 };
	struct json_writer json = { .out = &out, .multiline_levels = 1 };
	struct invocation invocation;
	struct pgokit_error *err;

	json_begin(&json, NULL, '[');
	FOR_EACH(note, notes) {
		if (note->kind != NOTE_COMPILE || !list_has(&plan->served, note->words.items[0]))
			continue;
		if ((err = invocation_parse(job->scratch, &note->words, note->folder, &invocation)))
			return err;
		for (size_t i = 0; i < note->words.len; i++) {
			const char *word = note->words.items[i];
			if (invocation.roles[i] != ROLE_SOURCE)
				continue;
			if (path_is_folder(note->folder) &&
			    source_restore(job->scratch, word, build_folder, note->folder))
				write_entry(&invocation, note->folder, i, &json);
			else
				++*missing;
		}
	}
	json_end(&json, ']');
	buffer_char(&out, '\n');
	return job->scratch->failed ? error_no_memory() : output_write(path, &out);
}

struct pgokit_error *database_write(struct job *job, const struct build *build,
                                    const struct build_plan *plan, const char *path,
                                    size_t *missing)
{
	*missing = 0;
	return write_notes(job, build->place.folder, &build->notes, plan, path, missing);
}

static struct pgokit_error *respell(struct job *job, struct note *note, const char *from,
                                    const char *to)
{
	struct text_list words = { 0 };
	struct invocation invocation;
	struct pgokit_error *err =
		invocation_parse(job->scratch, &note->words, note->folder, &invocation);

	if (!err)
		invocation_respell(job->scratch, &invocation, from, to, &words);
	note->words = words;
	return err;
}

struct pgokit_error *database_write_foreseen(struct builder *builder, const struct build_plan *plan,
                                             const char *path)
{
	struct job *job = builder->job;
	const struct build *baseline = &builder->baseline;
	const char *shared = build_shared_sources(builder);
	struct notes notes = { arena_copy(&job->scratch->arena, baseline->notes.items,
		                          baseline->notes.len, sizeof(struct note)),
		               baseline->notes.len };
	struct pgokit_error *err;
	size_t missing = 0;

	if (!notes.items)
		return error_no_memory();
	FOR_EACH(note, &notes) {
		if (shared && !builder->needs_copy &&
		    (err = respell(job, note, baseline->mirror, build_mirrored_folder(job))))
			return err;
		if ((err = respell(job, note, baseline->place.folder, build_alias(job))))
			return err;
		scratch_extend(job->scratch, &note->words, &plan->flags.compile);
		scratch_extend(job->scratch, &note->words, &plan->flags.diagnostics);
	}
	return write_notes(job, baseline->place.folder, &notes, plan, path, &missing);
}

size_t database_count_sources(struct job *job, const struct build *build, const char *folder)
{
	size_t count = 0;

	FOR_EACH(note, &build->notes) {
		struct invocation invocation;
		struct pgokit_error *err =
			invocation_parse(job->scratch, &note->words, note->folder, &invocation);
		for (size_t i = 0; !err && note->kind == NOTE_COMPILE && i < note->words.len; i++)
			count += invocation.roles[i] == ROLE_SOURCE &&
			         (!folder || path_below(folder, note->words.items[i]));
		error_free(err);
	}
	return count;
}
