// A project can override the launcher in CMake's cache, for some targets or for all, so it is taken
// from the rule that makes the object file.
#include "explain/build/cmake_launcher.h"

#include <unistd.h>

#include "base/buffer.h"
#include "base/io/input.h"
#include "base/io/path.h"
#include "base/memory.h"
#include "toolchain/clang_job.h"

#define TARGET_SUFFIX ".dir/"

// A file that is missing reads as empty.
static struct pgokit_error *read_if_present(const char *path, struct input *file, struct str *out)
{
	*out = str_from("");
	return access(path, R_OK) == 0 ? input_read_file(file, path, out) : NULL;
}

// Returns the text from the first `start + name + end` on, or nothing.
static struct str find_text(struct str text, const char *start, struct str name, const char *end)
{
	AUTO(buffer_free) struct buffer wanted = { 0 };

	buffer_printf(&wanted, "%s%.*s%s", start, STR_ARGS(name), end);
	const char *found =
		wanted.failed ? NULL : memmem(text.data, text.len, wanted.data, wanted.len);
	return str_skip(text, found ? (size_t)(found - text.data) : text.len);
}

// Returns the value of a variable among the indented lines after the first.
static struct str ninja_variable(struct str statement, const char *assignment)
{
	struct str line;

	str_split(statement, '\n', &line, &statement);
	while (str_starts_with(statement, "  ")) {
		str_split(statement, '\n', &line, &statement);
		if (str_starts_with(line, assignment))
			return str_skip(line, strlen(assignment));
	}
	return str_from("");
}

// Sets `*out` to text that starts with the launcher. Newer releases of CMake put that in a variable
// of the statement, and older ones in the rule's command.
static struct pgokit_error *find_in_ninja(const char *object, struct input *statements,
                                          struct input *rules, struct str *out)
{
	struct str text, target, rule;
	struct pgokit_error *err = read_if_present("build.ninja", statements, &text);

	if (err)
		return err;
	text = find_text(text, "\nbuild ", str_from(object), ": ");
	if (!text.len || (*out = ninja_variable(str_skip(text, 1), "  LAUNCHER = ")).len)
		return NULL;
	str_split(text, ':', &target, &text);
	str_split(str_skip(text, 1), ' ', &rule, &text);
	if ((err = read_if_present("CMakeFiles/rules.ninja", rules, &text)))
		return err;
	*out = ninja_variable(find_text(text, "rule ", rule, "\n"), "  command = ");
	return NULL;
}

static struct pgokit_error *find_in_makefile(const char *object, struct input *file,
                                             struct str *out)
{
	struct str folder = { object, (size_t)(strstr(object, TARGET_SUFFIX) - object) +
		                              strlen(TARGET_SUFFIX) - 1 };
	AUTO_FREE char *path = path_join(folder, "build.make");
	struct pgokit_error *err;
	struct str text, before;

	if (!path)
		return error_no_memory();
	if ((err = read_if_present(path, file, &text)))
		return err;
	struct str rest = find_text(text, " -o ", str_from(object), " -c ");
	if (rest.len)
		str_split_last((struct str){ text.data, text.len - rest.len }, '\n', &before, out);
	return NULL;
}

struct pgokit_error *cmake_find_launcher(const struct text_list *command, struct arena *arena,
                                         struct text_list *out)
{
	AUTO(input_free) struct input statements = { 0 };
	AUTO(input_free) struct input rules = { 0 };
	AUTO(input_free) struct input makefile = { 0 };
	const char *object = job_value(command, "-o");
	struct str line = str_from("");
	struct pgokit_error *err;
	bool is_complete;

	if (!object || !strstr(object, "CMakeFiles/") || !strstr(object, TARGET_SUFFIX))
		return NULL;
	if ((err = find_in_makefile(object, &makefile, &line)) ||
	    (!line.len && (err = find_in_ninja(object, &statements, &rules, &line))))
		return err;
	return words_split(line, QUOTING_SHELL, arena, out, &is_complete) ? NULL
	                                                                  : error_no_memory();
}
