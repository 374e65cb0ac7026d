#include "process/process.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/memory.h"
#include "process/signals.h"

// What a child sends to its parent if it cannot start the program. A fork keeps addresses, so the
// parent can follow the pointer.
struct start_failure {
	int errnum;
	const char *path; // the stream or folder at fault, or NULL if exec failed
};

static void restore_signals(void)
{
	file_size_signal_release();
	stop_signals_release();
}

// If we were started with SIGCHLD ignored, the kernel would discard our children's statuses.
static void keep_statuses(void)
{
	signal(SIGCHLD, SIG_DFL);
}

// Returns the errno value with which it failed.
static int execute(const struct text_list *command)
{
	AUTO_FREE char **words = mem_array(command->len + 1, sizeof(*words));

	if (!words)
		return ENOMEM;
	memcpy(words, command->items, command->len * sizeof(*words));
	execvp(words[0], words);
	return errno;
}

struct pgokit_error *process_become(const struct text_list *command)
{
	restore_signals();
	return error_system(execute(command), "cannot run %s", command->items[0]);
}

static bool open_as(int stream, const char *path, int flags)
{
	int fd = open(path, flags, 0666);

	return fd >= 0 && (fd == stream || (dup2(fd, stream) >= 0 && close(fd) == 0));
}

static bool redirect(int stream, struct process_output to, const struct memory_file *captured)
{
	if (to.capture)
		return dup2(captured->fd, stream) >= 0;
	return !to.path ||
	       open_as(stream, to.path, O_WRONLY | O_CREAT | (to.append ? O_APPEND : O_TRUNC));
}

static bool shares_output(const struct process_options *options)
{
	const struct process_output output = options->output, errors = options->errors;

	return errors.capture ? errors.capture == output.capture
	                      : errors.path && output.path && strcmp(errors.path, output.path) == 0;
}

static bool change_environment(const char *const *changes)
{
	for (; changes && *changes; changes++)
		if ((strchr(*changes, '=') ? putenv((char *)*changes) : unsetenv(*changes)) != 0)
			return false;
	return true;
}

static struct start_failure set_up_and_execute(const struct child_process *process,
                                               const struct text_list *command)
{
	const struct process_options *options = &process->options;

	if (options->input && !open_as(STDIN_FILENO, options->input, O_RDONLY))
		return (struct start_failure){ errno, options->input };
	if (!redirect(STDOUT_FILENO, options->output, &process->captured_output))
		return (struct start_failure){ errno, options->output.path };
	if (shares_output(options)
	            ? dup2(STDOUT_FILENO, STDERR_FILENO) < 0
	            : !redirect(STDERR_FILENO, options->errors, &process->captured_errors))
		return (struct start_failure){ errno, options->errors.path };
	if (options->folder && chdir(options->folder) != 0)
		return (struct start_failure){ errno, options->folder };
	if (!change_environment(options->environment))
		return (struct start_failure){ errno, NULL };
	return (struct start_failure){ execute(command), NULL };
}

static _Noreturn void run_when_released(const struct child_process *process,
                                        const struct text_list *command, int socket)
{
	char released;

	restore_signals();
	if (process->options.signal_mask)
		sigprocmask(SIG_SETMASK, process->options.signal_mask, NULL);
	if (read(socket, &released, 1) != 1)
		_exit(STATUS_CANNOT_RUN);
	// If we were started with a standard stream closed, the socket may have that stream's
	// number. A successful exec closes the socket, which is how the parent learns of the
	// success.
	socket = fcntl(socket, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	struct start_failure failure = set_up_and_execute(process, command);
	send(socket, &failure, sizeof(failure), MSG_NOSIGNAL);
	_exit(failure.errnum == ENOENT && !failure.path ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN);
}

// Output is captured in files rather than pipes. A server that the program leaves behind, as
// sccache does, would keep a pipe open, and we would wait for its end for ever.
static struct pgokit_error *create_capture_files(struct child_process *process)
{
	const struct process_options *options = &process->options;
	struct pgokit_error *err = options->output.capture
	                                   ? memory_file_create(&process->captured_output, false)
	                                   : NULL;

	if (err || !options->errors.capture || shares_output(options))
		return err;
	return memory_file_create(&process->captured_errors, false);
}

struct pgokit_error *process_prepare(struct child_process *process, const struct text_list *command,
                                     const struct process_options *options)
{
	struct pgokit_error *err;
	int ends[2];

	*process = (struct child_process){ .name = command->items[0] };
	if (options)
		process->options = *options;
	if ((err = create_capture_files(process)))
		return err;
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
		return error_system(errno, "cannot run %s", process->name);
	pid_t pid = fork();
	int failure = errno;
	if (pid == 0) {
		close(ends[0]);
		run_when_released(process, command, ends[1]);
	}
	close(ends[1]);
	if (pid < 0) {
		close(ends[0]);
		return error_system(failure, "cannot run %s", process->name);
	}
	// This comes after the fork, so that the child keeps the disposition of SIGCHLD that we
	// inherited.
	keep_statuses();
	process->pid = pid;
	process->socket = ends[0];
	return NULL;
}

int process_status(int wait_result)
{
	return WIFEXITED(wait_result) ? WEXITSTATUS(wait_result)
	                              : STATUS_SIGNAL + WTERMSIG(wait_result);
}

// waitpid(), while signals to stop go to `watched`.
static pid_t wait_and_forward(pid_t wanted, pid_t watched, int *result)
{
	stop_signals_forward_to(watched);
	pid_t ended = waitpid(wanted, result, 0);
	stop_signals_forward_to(0);
	return ended;
}

static struct pgokit_error *wait_for(pid_t child, const char *name, const struct console *console,
                                     int *status)
{
	int result;

	if (wait_and_forward(child, child, &result) != child)
		return error_system(errno, "cannot wait for %s", name);
	*status = process_status(result);
	if (console && WIFSIGNALED(result) && !stop_signal_came() && WTERMSIG(result) != SIGPIPE)
		console->show_error(error_new(ERROR_SYSTEM, "%s was ended by a signal: %s", name,
		                              strsignal(WTERMSIG(result))));
	return NULL;
}

static struct pgokit_error *reap(struct child_process *process, int *status)
{
	pid_t pid = process->pid;

	process->pid = 0;
	return wait_for(pid, process->name, process->options.console, status);
}

struct pgokit_error *process_release(struct child_process *process, int *status)
{
	struct start_failure failure;

	send(process->socket, "", 1, MSG_NOSIGNAL);
	stop_signals_forward_to(process->pid); // Opening a stream can block, if it is a FIFO.
	ssize_t size = read(process->socket, &failure, sizeof(failure));
	stop_signals_forward_to(0);
	close(process->socket);
	process->socket = -1;
	if (size != sizeof(failure))
		return NULL;
	error_free(reap(process, status));
	return error_system(failure.errnum, "cannot run %s%s%s", process->name,
	                    failure.path ? ": " : "", failure.path ? failure.path : "");
}

bool process_has_ended(struct child_process *process, int *status)
{
	siginfo_t event = { 0 };

	// WNOWAIT leaves the event in place. Taking a stop under ptrace would lose its signal.
	if (waitid(P_PID, (id_t)process->pid, &event, WEXITED | WNOWAIT | WNOHANG) != 0 ||
	    !event.si_pid || event.si_code == CLD_TRAPPED)
		return false;
	error_free(reap(process, status));
	return true;
}

void process_free(struct child_process *process)
{
	if (process->pid && process->socket >= 0) {
		close(process->socket);
		waitpid(process->pid, NULL, 0);
	}
	memory_file_close(&process->captured_output);
	memory_file_close(&process->captured_errors);
	*process = (struct child_process){ 0 };
}

static struct pgokit_error *collect(const struct memory_file *file, struct buffer *out)
{
	char piece[1 << 14];
	ssize_t size;

	if (!memory_file_is_open(file))
		return NULL;
	for (off_t offset = 0; (size = pread(file->fd, piece, sizeof(piece), offset)) > 0;
	     offset += size)
		buffer_bytes(out, piece, (size_t)size);
	return size < 0 ? error_system(errno, "cannot read a program's output") : buffer_error(out);
}

struct pgokit_error *process_collect_output(const struct child_process *process)
{
	struct pgokit_error *err =
		collect(&process->captured_output, process->options.output.capture);

	return err ? err : collect(&process->captured_errors, process->options.errors.capture);
}

struct pgokit_error *process_run(const struct text_list *command,
                                 const struct process_options *options, int *status)
{
	AUTO(process_free) struct child_process process = { 0 };
	struct pgokit_error *err;

	*status = STATUS_CANNOT_RUN;
	if ((err = process_prepare(&process, command, options)) ||
	    (err = process_release(&process, status)) || (err = reap(&process, status)))
		return err;
	return process_collect_output(&process);
}

struct pgokit_error *process_start_function(const char *name, int (*run)(void *context),
                                            void *context, pid_t *child)
{
	keep_statuses();
	pid_t started = fork();
	if (started < 0)
		return error_system(errno, "cannot start %s", name);
	if (started == 0) {
		restore_signals();
		_exit(run(context));
	}
	*child = started;
	return NULL;
}

struct pgokit_error *process_run_function(const char *name, int (*run)(void *context),
                                          void *context, const struct console *console, int *status)
{
	pid_t child = 0;
	struct pgokit_error *err = process_start_function(name, run, context, &child);

	return err ? err : wait_for(child, name, console, status);
}

struct pgokit_error *process_wait_any(pid_t watched, pid_t *child, int *status)
{
	int result;

	if ((*child = wait_and_forward(-1, watched, &result)) < 0)
		return error_system(errno, "cannot wait for a child process");
	*status = process_status(result);
	return NULL;
}
