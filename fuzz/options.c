// Options, response files, lists of inputs, remapping files and compilation databases. Zero bytes
// divide an input into the files "a", "b" and "c", and the command line is "@a".
#include "cli/common/options.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "format/names/renames.h"
#include "profile/input_list.h"
#include "support/harness.h"
#include "toolchain/compile_commands.h"

static char scratch[] = "/tmp/pgokit-fuzz-XXXXXX";

static void check(bool ok, const char *action)
{
	if (!ok)
		must_succeed(error_system(errno, "%s", scratch), action);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
	(void)status;
	(void)type;
	(void)place;
	return remove(path);
}

static void remove_scratch(void)
{
	nftw(scratch, remove_entry, 2, FTW_DEPTH | FTW_PHYS);
}

// Two levels down, so that a path without a slash cannot lead outside.
static void enter_scratch(void)
{
	static bool exists;

	if (!exists)
		check(mkdtemp(scratch) && atexit(remove_scratch) == 0, "make a folder");
	check(chdir(scratch) == 0 && (exists || mkdir("inner", 0700) == 0) && chdir("inner") == 0,
	      "enter the folder");
	exists = true;
}

static void save_files(struct str rest)
{
	for (char name[] = "a"; name[0] <= 'c'; name[0]++) {
		struct str text;
		str_split(rest, '\0', &text, &rest);
		int fd = open(name, O_WRONLY | O_CREAT, 0600);
		check(fd >= 0 && write(fd, text.data, text.len) == (ssize_t)text.len &&
		              ftruncate(fd, (off_t)text.len) == 0 && close(fd) == 0,
		      "save a file");
	}
}

static void parse(struct text_list *weighted, struct command_line *line)
{
	static const struct option_choice modes[] = { { "any", 1 }, { "all", 2 }, { 0 } };
	const char *output;
	uint64_t threads = 1;
	double threshold;
	bool sparse;
	int mode;
	struct option options[] = {
		{ "output", "o", "FILE", .text = &output, .help = "Text" },
		{ "sparse", .flag = &sparse, .help = "A flag" },
		{ "num-threads", "j", .number = &threads, .min = 1, .max = 99 },
		{ "threshold", .real = &threshold },
		{ "mode", .choice = &mode, .choices = modes, .help = "A choice" },
		{ "text", .choice = &mode, .constant = 3 },
		{ "weighted-input", .list = weighted },
		{ 0 },
	};
	const struct option_group groups[] = { { "Options", options }, { 0 } };
	const struct command_syntax syntax = { "merge", "", "", groups, false };

	if (succeeded(options_parse(&syntax, 1, (char *[]){ "@a" }, line)))
		must_hold(threads >= 1 && threads <= 99, "a number is in its range");
}

static void read_files(void)
{
	AUTO(command_line_free) struct command_line line = { 0 };
	AUTO(input_list_free) struct input_list inputs = { 0 };
	AUTO(renames_free) struct renames renames = RENAMES_INIT;
	AUTO(compile_commands_free) struct compile_commands commands = { 0 };
	struct text_list weighted = { 0 };

	parse(&weighted, &line);
	FOR_EACH(text, &weighted)
		succeeded(input_list_add_weighted(&inputs, *text));
	succeeded(input_list_add_listed(&inputs, "b"));
	FOR_EACH(input, &inputs.files)
		must_hold(input->weight > 0, "a weight is positive");
	succeeded(renames_read("c", &renames));
	if (succeeded(compile_commands_read("c", &commands)))
		FOR_EACH(command, &commands)
			must_hold(command->directory && command->file && command->words.len,
			          "a compilation is whole");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (memchr(data, '/', size))
		return NOT_MINE;
	int start = open(".", O_RDONLY);
	enter_scratch();
	save_files((struct str){ (const char *)data, size });
	read_files();
	check(fchdir(start) == 0 && close(start) == 0, "leave the folder");
	return 0;
}
