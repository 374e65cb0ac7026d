#include "cli/apply/process.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/io/input.h"
#include "cli/common/messages.h"

enum {
	STATUS_CANNOT_RUN = 127,
	STATUS_SIGNAL = 128,
};

static const int stop_signals[] = { SIGHUP, SIGINT, SIGPIPE, SIGQUIT, SIGTERM };
static volatile sig_atomic_t caught_signal, running_child;

static void on_signal(int number)
{
	int saved = errno;

	caught_signal = number;
	if (running_child)
		kill(running_child, number);
	errno = saved;
}

// A signal that the parent ignores, as nohup does, stays ignored.
static void handle_signals(void (*handler)(int))
{
	for (size_t i = 0; i < ARRAY_LEN(stop_signals); i++)
		if (signal(stop_signals[i], handler) == SIG_IGN)
			signal(stop_signals[i], SIG_IGN);
}

void process_catch_signals(void)
{
	handle_signals(on_signal);
}

bool process_was_interrupted(void)
{
	return caught_signal != 0;
}

void process_release_signals(void)
{
	handle_signals(SIG_DFL);
	if (caught_signal)
		raise(caught_signal);
}

// Other programs also expect a file size limit to end them.
static void release_signals(void)
{
	signal(SIGXFSZ, SIG_DFL);
	process_release_signals();
}

struct pgokit_error *process_start(const char *name, int (*run)(void *context), void *context,
                                   pid_t *child)
{
	pid_t started = fork();

	if (started < 0)
		return error_system(errno, "cannot start %s", name);
	if (started == 0) {
		release_signals();
		_exit(run(context));
	}
	*child = started;
	return NULL;
}

// Like waitpid().
static pid_t wait_for(pid_t wanted, pid_t watched, int *result)
{
	running_child = watched;
	if (caught_signal && watched) // It may have come since the fork.
		kill(watched, caught_signal);
	pid_t ended = waitpid(wanted, result, 0); // signal() restarts this.
	running_child = 0;
	return ended;
}

static int shell_status(int result)
{
	return WIFEXITED(result) ? WEXITSTATUS(result) : STATUS_SIGNAL + WTERMSIG(result);
}

struct pgokit_error *process_wait_any(pid_t watched, pid_t *child, int *status)
{
	int result;

	if ((*child = wait_for(-1, watched, &result)) < 0)
		return error_system(errno, "cannot wait for a child process");
	*status = shell_status(result);
	return NULL;
}

struct pgokit_error *process_fork(const char *name, int (*run)(void *context), void *context,
                                  int *status)
{
	pid_t child = 0;
	struct pgokit_error *err = process_start(name, run, context, &child);
	int result;

	if (err)
		return err;
	if (wait_for(child, child, &result) != child)
		return error_system(errno, "cannot wait for %s", name);
	*status = shell_status(result);
	if (WIFSIGNALED(result) && !caught_signal && WTERMSIG(result) != SIGPIPE)
		print_error(error_new(ERROR_SYSTEM, "%s was ended by a signal: %s", name,
		                      strsignal(WTERMSIG(result))));
	return NULL;
}

struct pgokit_error *process_become(const struct text_list *command)
{
	AUTO_FREE char **words = mem_array(command->len + 1, sizeof(*words));

	if (!words)
		return error_no_memory();
	memcpy(words, command->items, command->len * sizeof(*words));
	release_signals();
	execvp(words[0], words);
	return error_system(errno, "cannot run %s", words[0]);
}

struct launch {
	const struct text_list *command;
	const char *streams[3]; // files for the standard ones; NULL to inherit
	const char *temporary_folder;
};

static struct pgokit_error *set_up_and_become(const struct launch *launch)
{
	for (int stream = 0; stream < (int)ARRAY_LEN(launch->streams); stream++) {
		const char *path = launch->streams[stream];
		if (!path)
			continue;
		int fd =
			open(path, stream == STDIN_FILENO ? O_RDONLY : O_WRONLY | O_CREAT | O_TRUNC,
		             0600);
		if (fd < 0 || dup2(fd, stream) < 0)
			return error_system(errno, "%s", path);
		if (fd != stream)
			close(fd);
	}
	if (launch->temporary_folder && setenv("TMPDIR", launch->temporary_folder, true) != 0)
		return error_no_memory();
	return process_become(launch->command);
}

static int launch_in_child(void *launch)
{
	print_error(set_up_and_become(launch));
	return STATUS_CANNOT_RUN;
}

struct pgokit_error *process_run(const struct text_list *command, int *status)
{
	struct launch launch = { .command = command };

	return process_fork(command->items[0], launch_in_child, &launch, status);
}

static struct pgokit_error *run_for_errors(const struct text_list *command, const char *input,
                                           const char *output, const char *folder,
                                           struct buffer *errors, int *status)
{
	AUTO(buffer_free) struct buffer path = { 0 };
	AUTO(input_free) struct input file = { 0 };
	struct pgokit_error *err;
	struct str text;

	buffer_printf(&path, "%s/errors%c", folder, '\0');
	struct launch launch = { command, { input, output, path.data }, folder };
	if ((err = buffer_error(&path)) ||
	    (err = process_fork(command->items[0], launch_in_child, &launch, status)) ||
	    (err = input_open(&file, path.data)) || (err = input_contents(&file, &text)))
		return err;
	if (*status == STATUS_CANNOT_RUN) {
		// The child has said why, but into the file.
		text = str_starts_with(text, "error: ") ? str_skip(text, strlen("error: ")) : text;
		return error_new(ERROR_SYSTEM, "%.*s", STR_ARGS(text));
	}
	buffer_str(errors, text);
	return buffer_error(errors);
}

struct pgokit_error *process_feed(const struct text_list *command, const char *input,
                                  const char *folder, struct buffer *errors, int *status)
{
	return run_for_errors(command, input, NULL, folder, errors, status);
}

struct pgokit_error *process_ask(const struct text_list *command, const char *folder,
                                 struct buffer *errors, int *status)
{
	return run_for_errors(command, "/dev/null", "/dev/null", folder, errors, status);
}

void process_finish(int status)
{
	release_signals();
	exit(status);
}

struct pgokit_error *temporary_folder_create(char **out)
{
	const char *parent = getenv("TMPDIR");
	AUTO_FREE char *path = NULL;

	parent = parent && *parent ? parent : "/tmp";
	if (asprintf(&path, "%s/pgokit-XXXXXX", parent) < 0)
		return error_no_memory();
	if (!mkdtemp(path))
		return error_system(errno, "cannot make a temporary directory in %s", parent);
	*out = TAKE(path);
	return NULL;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
	(void)status, (void)type, (void)place;
	remove(path);
	return 0;
}

void temporary_folder_remove(const char *path)
{
	nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}
