#include "cli/perf/child.h"

#include <errno.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/memory.h"

char *child_find_program(const char *name)
{
	const char *variable = getenv("PATH");
	struct str folders = str_from(variable ? variable : "/bin:/usr/bin"), folder;

	if (strchr(name, '/'))
		return strdup(name);
	for (bool has_more = true; has_more;) {
		AUTO(buffer_free) struct buffer path = { 0 };
		struct stat status;
		has_more = str_split(folders, ':', &folder, &folders);
		buffer_printf(&path, "%.*s%s%s", STR_ARGS(folder), folder.len ? "/" : "./", name);
		buffer_char(&path, '\0');
		if (!path.failed && access(path.data, X_OK) == 0 && stat(path.data, &status) == 0 &&
		    S_ISREG(status.st_mode))
			return TAKE(path.data);
	}
	return NULL;
}

static _Noreturn void run_when_released(int socket, char *const *words, const sigset_t *mask)
{
	char released;

	signal(SIGXFSZ, SIG_DFL);
	sigprocmask(SIG_SETMASK, mask, NULL);
	if (read(socket, &released, 1) == 1) {
		execvp(words[0], words);
		int failure = errno;
		send(socket, &failure, sizeof(failure), MSG_NOSIGNAL);
		_exit(failure == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN);
	}
	_exit(STATUS_CANNOT_RUN);
}

struct pgokit_error *child_prepare(struct child *child, char *const *words, const sigset_t *mask)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
		return error_system(errno, "cannot run %s", words[0]);
	pid_t pid = fork();
	int failure = errno;
	if (!pid) {
		close(ends[0]);
		run_when_released(ends[1], words, mask);
	}
	close(ends[1]);
	if (pid < 0) {
		close(ends[0]);
		return error_system(failure, "cannot run %s", words[0]);
	}
	*child = (struct child){ pid, ends[0], words[0] };
	return NULL;
}

struct pgokit_error *child_release(struct child *child, int *status)
{
	int failure = 0;

	send(child->socket, "", 1, MSG_NOSIGNAL);
	ssize_t size = read(child->socket, &failure, sizeof(failure));
	close(child->socket);
	child->socket = -1;
	if (size <= 0)
		return NULL;
	child_has_ended(child, true, status);
	return error_system(failure, "cannot run %s", child->name);
}

bool child_has_ended(struct child *child, bool waits, int *status)
{
	siginfo_t event = { 0 };

	// Look before taking: a stop under ptrace is reported too, and taking it would lose a
	// signal.
	do
		if (waitid(P_PID, (id_t)child->pid, &event,
		           WEXITED | WNOWAIT | (waits ? 0 : WNOHANG)) != 0 ||
		    !event.si_pid)
			return false;
	while (event.si_code == CLD_TRAPPED);
	waitpid(child->pid, NULL, 0);
	child->pid = 0;
	*status = event.si_status + (event.si_code == CLD_EXITED ? 0 : STATUS_SIGNAL);
	return true;
}

void child_free(struct child *child)
{
	if (child->pid && child->socket >= 0) {
		close(child->socket);
		waitpid(child->pid, NULL, 0);
	}
	*child = (struct child){ 0 };
}
