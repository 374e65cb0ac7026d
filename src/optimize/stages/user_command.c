#include "optimize/stages/user_command.h"

#include "optimize/build/programs.h"
#include "optimize/project/advice.h"
#include "process/find.h"

enum {
	MOST_LISTED_PROGRAMS = 8
};

static bool is_worth_listing(const char *below)
{
	return !strstr(below, ".so") && !strstr(below, "CMakeFiles/") &&
	       !strstr(below, "meson-private/") && !text_after(below, "deps/") &&
	       !text_after(below, "build/");
}

// If some have the wanted name, only those are listed.
static const char *list_programs(struct job *job, const struct build *build, const char *wanted)
{
	struct text_list programs = { 0 }, all = { 0 }, namesakes = { 0 };
	struct buffer text = { 0 };

	error_free(programs_find(job, build->programs, &programs));
	FOR_EACH(path, &programs) {
		const char *below = path_below(build->programs, *path);
		if (strcmp(path_name(below), path_name(wanted)) == 0)
			SCRATCH_ADD(job->scratch, &namesakes, below);
		else if (is_worth_listing(below))
			SCRATCH_ADD(job->scratch, &all, below);
	}
	const struct text_list *listed = namesakes.len ? &namesakes : &all;
	for (size_t i = 0; i < listed->len && i < MOST_LISTED_PROGRAMS; i++)
		buffer_printf(&text, "%s" PROGRAMS_MARK "/%s", i ? ", " : "", listed->items[i]);
	if (listed->len > MOST_LISTED_PROGRAMS)
		buffer_printf(&text, " and %zu more", listed->len - MOST_LISTED_PROGRAMS);
	return listed->len ? scratch_take(job->scratch, &text) : "none";
}

const char *user_command_advise(struct job *job, const struct text_list *command,
                                const struct build *build, const char *goal)
{
	const char *given = command->items[0];
	const char *word = scratch_replace(job->scratch, given, PROGRAMS_MARK, build->programs);
	AUTO_FREE char *program = find_program(word);
	bool is_found = program && path_exists(program);
	const char *advice = is_found && !strchr(word, '/')
	                             ? NULL
	                             : advise_on_program_name(job, word, job->home);

	if (advice && !(is_found && strpbrk(word, "$~")))
		return advice;
	if (!is_found && strchr(given, ' '))
		return "give the program and its arguments as separate words, without quotes";
	if (!is_found)
		goal = scratch_printf(job->scratch,
		                      "name a program that exists; the build has made %s",
		                      list_programs(job, build, word));
	return scratch_printf(job->scratch,
	                      "%s. The command runs from your folder, without a shell, "
	                      "and " PROGRAMS_MARK " stands for %s",
	                      goal, job_shown(job, build->programs));
}

bool user_command_lacks_program(struct job *job, const struct text_list *command,
                                const struct build *build)
{
	const char *given = command->items[0];

	return strstr(given, PROGRAMS_MARK) &&
	       !path_exists(scratch_replace(job->scratch, given, PROGRAMS_MARK, build->programs));
}
