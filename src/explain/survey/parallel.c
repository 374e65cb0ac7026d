#include "explain/survey/parallel.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/io/input.h"
#include "base/io/output.h"
#include "base/io/path.h"
#include "explain/survey/command.h"
#include "explain/survey/crate.h"
#include "process/signals.h"

// The file in its folder through which a task hands its messages to the parent.
#define ANSWER "answer"

struct task {
	const struct survey_request *request;
	// With neither of these, `name` is a file of IR or a binary.
	const struct compile_command *command;
	const struct crate *crate;
	const char *module; // of the crate; NULL stands for its program
	const char *name;
	const struct console *console;
	char *folder;
	pid_t process; // while it runs
	int status;
};

struct run {
	const struct workspace *workspace;
	VECTOR(struct task) tasks;
	size_t started, ended, received;
	struct table warned;
};

static void run_free(struct run *run)
{
	for (size_t i = 0; i < run->started; i++)
		free(run->tasks.items[i].folder);
	free(run->tasks.items);
	table_free(&run->warned);
}

static struct pgokit_error *survey_file(struct survey *survey, const char *path,
                                        struct survey_origin origin,
                                        const struct warnings *warnings)
{
	AUTO(input_free) struct input file = { 0 };
	AUTO(ir_module_free) struct ir_module ir = { 0 };
	struct pgokit_error *err = input_open(&file, path);
	struct str bytes;

	if (err)
		return err;
	if (str_starts_with(buffer_contents(&file.head), "\177ELF"))
		return survey_binary(survey, path);
	unsigned oldest =
		origin.prepare && survey->counters ? LLVM_OLDEST_WRITER : LLVM_OLDEST_READER;
	if ((err = input_contents(&file, &bytes)) ||
	    (err = ir_module_parse(&ir, bytes, path, oldest, warnings)))
		return err;
	return survey_module(survey, &ir, origin);
}

static struct pgokit_error *survey_task(struct survey *survey, const struct task *task,
                                        const struct warnings *warnings)
{
	const struct workspace workspace = { task->folder, task->console };

	if (task->command)
		return survey_command(survey, task->command, &workspace, warnings);
	if (task->module)
		return survey_rust_module(survey, task->request->cargo, task->crate, task->module,
		                          warnings);
	return task->crate ? survey_rust_program(survey, task->crate)
	                   : survey_file(survey, task->name, task->request->origin, warnings);
}

static void send_warning(void *messages, const char *text)
{
	code_send_warning(messages, text);
}

static int work(void *context)
{
	const struct task *task = context;
	AUTO(survey_free) struct survey survey = task->request->survey;
	AUTO_FREE char *path = path_join(str_from(task->folder), ANSWER);
	const struct warnings warnings = { send_warning, &survey.messages };

	stop_signals_catch(); // to pass them on to the compiler
	struct pgokit_error *err = survey_task(&survey, task, &warnings);
	if (err)
		code_send_error(&survey.messages, err->message);
	bool has_failed = err != NULL;
	error_free(err);
	if ((err = path ? output_write(path, &survey.messages) : error_no_memory()))
		return task->console->show_error(err);
	return has_failed;
}

static struct pgokit_error *start_next(struct run *run)
{
	struct task *task = &run->tasks.items[run->started];
	char *folder;

	if (asprintf(&folder, "%s/%zu", run->workspace->folder, run->started) < 0)
		return error_no_memory();
	task->folder = folder;
	task->console = run->workspace->console;
	run->started++;
	if (mkdir(folder, 0700) != 0)
		return error_system(errno, "%s", folder);
	return process_start_function(task->name, work, task, &task->process);
}

// Every file of a project may have the same warning.
static void warn_once(void *context, const char *text)
{
	struct run *run = context;
	uint64_t key = str_hash(str_from(text));

	if (table_get(&run->warned, key))
		return;
	table_add(&run->warned, key, run);
	warning(run->workspace->console->warnings, "%s", text);
}

static struct pgokit_error *receive(struct run *run, const struct task *task, struct code *out)
{
	AUTO_FREE char *path = path_join(str_from(task->folder), ANSWER);
	AUTO(input_free) struct input file = { 0 };
	struct pgokit_error *err;
	struct str answer;

	if (task->status > 1)
		return error_new(ERROR_SYSTEM, "%s: the process that read it ended with status %d",
		                 task->name, task->status);
	if (!path)
		return error_no_memory();
	if ((err = input_read_file(&file, path, &answer)))
		return error_prefix(err, "%s: ", task->name);
	temporary_folder_remove(task->folder);
	return code_receive(out, answer, &(struct warnings){ warn_once, run });
}

// `*status` is that of the task that ended.
static struct pgokit_error *wait_for_one(struct run *run, int *status)
{
	size_t oldest = run->received;
	pid_t process;

	while (!run->tasks.items[oldest].process)
		oldest++;
	struct pgokit_error *err =
		process_wait_any(run->tasks.items[oldest].process, &process, status);
	for (size_t i = oldest; !err && i < run->started; i++) {
		if (run->tasks.items[i].process == process) {
			run->tasks.items[i].process = 0;
			run->tasks.items[i].status = *status;
			run->ended++;
		}
	}
	return err;
}

static struct pgokit_error *run_tasks(struct run *run, unsigned process_count, struct code *out)
{
	struct pgokit_error *err = NULL;
	bool has_failure = false;
	int status = 0;

	while (!err && run->received < run->tasks.len && !stop_signal_came()) {
		if (run->started < run->tasks.len && run->started - run->ended < process_count &&
		    !has_failure) {
			err = start_next(run);
		} else if (!run->tasks.items[run->received].process) {
			err = receive(run, &run->tasks.items[run->received++], out);
		} else {
			err = wait_for_one(run, &status);
			has_failure |= status != 0;
			run->workspace->console->show_progress("Examined", run->ended,
			                                       run->tasks.len);
		}
	}
	return err;
}

static void stop_tasks(struct run *run)
{
	size_t running = 0;
	pid_t process;
	int status;

	for (size_t i = run->received; i < run->started; i++) {
		if (run->tasks.items[i].process) {
			kill(run->tasks.items[i].process, SIGTERM);
			running++;
		}
	}
	while (running--)
		error_free(process_wait_any(0, &process, &status));
}

static bool add_task(struct run *run, const struct survey_request *request, struct task task)
{
	task.request = request;
	return VECTOR_PUSH(&run->tasks, task);
}

static bool add_modules(struct run *run, const struct survey_request *request, bool of_build_tools)
{
	FOR_EACH(crate, &request->cargo->crates)
		for (size_t i = 0; crate->is_build_tool == of_build_tools && i < crate->modules.len;
		     i++)
			if (!add_task(run, request,
			              (struct task){ .crate = crate,
			                             .module = crate->modules.items[i],
			                             .name = crate->source }))
				return false;
	return true;
}

// Build tools are instrumented along with the program, whereas code that was compiled earlier can
// only be sampled.
static bool add_foreign_code(struct run *run, const struct survey_request *request)
{
	if (request->survey.counters)
		return add_modules(run, request, true);
	FOR_EACH(crate, &request->cargo->crates)
		if (crate->program && !crate->is_build_tool &&
		    !add_task(run, request, (struct task){ .crate = crate, .name = crate->source }))
			return false;
	return true;
}

static bool list_tasks(struct run *run, const struct survey_request *request)
{
	FOR_EACH(command, request->commands)
		if (!add_task(run, request,
		              (struct task){ .command = command, .name = command->file }))
			return false;
	if (!add_modules(run, request, false))
		return false;
	if (!survey_has_profile(&request->survey))
		return true;
	FOR_EACH(file, request->files)
		if (!add_task(run, request, (struct task){ .name = *file }))
			return false;
	return add_foreign_code(run, request);
}

struct pgokit_error *survey_all(const struct survey_request *request,
                                const struct workspace *workspace, struct code *out)
{
	AUTO(run_free) struct run run = { .workspace = workspace };

	if (!list_tasks(&run, request))
		return error_no_memory();
	struct pgokit_error *err = run_tasks(&run, request->process_count, out);
	stop_tasks(&run);
	return err;
}
