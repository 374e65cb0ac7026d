#include "coverage/write/demangler.h"

#include "base/io/output.h"
#include "process/process.h"

static bool is_single_line(const struct covered_function *function)
{
	return !memchr(function->name.data, '\n', function->name.len);
}

static struct pgokit_error *write_names(const struct coverage *coverage, struct memory_file *file,
                                        size_t *count)
{
	AUTO(buffer_free) struct buffer names = { 0 };
	struct pgokit_error *err;

	FOR_EACH(function, &coverage->functions) {
		if (!is_single_line(function))
			continue;
		buffer_str(&names, function->name);
		buffer_char(&names, '\n');
		++*count;
	}
	if ((err = buffer_error(&names)) || (err = memory_file_create(file, true)))
		return err;
	return output_error(output_write_all(file->fd, buffer_contents(&names)),
	                    "the demangler's input");
}

// Empty lines are passed over.
static bool next_name(struct str *rest, struct str *name)
{
	for (name->len = 0; rest->len && !name->len; *name = str_trim_end(*name))
		str_split(*rest, '\n', name, rest);
	return name->len;
}

struct pgokit_error *demangle_functions(const struct text_list *command,
                                        const struct warnings *warnings, struct coverage *coverage)
{
	AUTO(memory_file_close) struct memory_file input = { 0 };
	AUTO(buffer_free) struct buffer output = { 0 };
	size_t asked = 0, answered = 0;
	struct pgokit_error *err;
	struct str name;
	int status;

	if ((err = write_names(coverage, &input, &asked)))
		return err;
	if ((err = process_run(
		     command,
		     &(struct process_options){ .input = input.path, .output.capture = &output },
		     &status)))
		return error_prefix(err, "the demangler: ");
	struct str rest = buffer_contents(&output);
	for (struct str counted = rest; next_name(&counted, &name);)
		answered++;
	if (status || answered != asked) {
		warning(warnings,
		        "the demangler %s gave %zu of %zu names and ended with status %d, so they "
		        "stay mangled",
		        command->items[0], answered, asked, status);
		return NULL;
	}
	if (!arena_adopt(coverage->arenas.items, output.data))
		return error_no_memory();
	output.data = NULL;
	FOR_EACH(function, &coverage->functions)
		if (is_single_line(function))
			next_name(&rest, &function->shown_name);
	return NULL;
}
