#include "explain/survey/survey.h"

#include "ir/metadata.h"

static struct str without_home(const struct survey *survey, struct str path)
{
	size_t len = strlen(survey->home);
	bool is_below =
		str_starts_with(path, survey->home) && path.len > len + 1 && path.data[len] == '/';

	return is_below ? str_skip(path, len + 1) : path;
}

struct str survey_path(struct survey *survey, struct str directory, struct str file)
{
	AUTO(buffer_free) struct buffer joined = { 0 };
	uint64_t key = mix_u64(str_hash(file)) ^ (directory.len ? str_hash(directory) : 0);
	const struct str *known = table_get(&survey->paths, key);

	if (known)
		return *known;
	if (directory.len && !str_starts_with(file, "/")) {
		buffer_str(&joined, directory);
		buffer_char(&joined, '/');
	}
	buffer_str(&joined, file);
	buffer_char(&joined, '\0');
	if (!joined.failed) {
		AUTO_FREE char *real = realpath(joined.data, NULL);
		struct str path = without_home(survey, str_from(real ? real : joined.data));
		path.data = arena_copy(&survey->arena, path.data, path.len, 1);
		known = arena_copy(&survey->arena, &path, 1, sizeof(path));
		if (path.data && known && table_add(&survey->paths, key, known))
			return path;
	}
	survey->messages.failed = true;
	return str_from("");
}

struct str survey_begin_unit(struct survey *survey, const struct ir_module *ir,
                             struct code_unit unit)
{
	unit.path =
		survey_path(survey, str_from(""), unit.path.len ? unit.path : ir_module_source(ir));
	if (ir_is_from_rustc(ir))
		unit.use.compiler = COMPILER_RUSTC;
	code_send_unit(&survey->messages, unit);
	return unit.path;
}

void survey_send_empty_unit(struct survey *survey, struct code_unit unit)
{
	unit.path = survey_path(survey, str_from(""), unit.path);
	code_send_unit(&survey->messages, unit);
}

void survey_send_function(struct survey *survey, const struct code_function *function)
{
	AUTO(buffer_free) struct buffer other = { 0 };

	code_send_function(&survey->messages, function);
	remapping_find(&survey->remapping, function->name, &other);
	survey->messages.failed |= other.failed;
	if (other.len)
		code_send_link(&survey->messages,
		               (struct code_link){ name_hash(function->name),
		                                   name_hash(buffer_contents(&other)) });
}

void survey_locate(struct survey *survey, LLVMMetadataRef subprogram,
                   struct code_function *function)
{
	if (!subprogram)
		return;
	struct ir_place place = ir_subprogram_place(subprogram);
	function->file = survey_path(survey, place.directory, place.file);
	function->line = place.line;
}

void survey_free(struct survey *survey)
{
	buffer_free(&survey->messages);
	remapping_free(&survey->remapping);
	table_free(&survey->paths);
	arena_free(&survey->arena);
}
