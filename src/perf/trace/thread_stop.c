#include "perf/trace/thread_stop.h"

#include <errno.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include "perf/trace/task_files.h"

enum {
	LINKS_WITH_ONE_THREAD = 3, // /proc/PID/task has two links, and one for each thread.
	EVENT_SHIFT = 8,           // The status of a stop has the ptrace event above the signal.
	// The kernel's ERESTARTNOHAND: repeat the system call, unless a signal handler runs.
	RESTART_UNLESS_HANDLED = 514,
};

// The kernel discards an ignored signal at once, unless the thread that it is addressed to is under
// ptrace. It then wakes another thread to take the signal, whose system call may fail with EINTR.
// Signals for a whole process are addressed to its first thread, and SIGCHLD to the one that
// forked.
bool thread_stop_is_harmless(pid_t process, pid_t thread)
{
	struct stat threads;
	char path[40], child;

	snprintf(path, sizeof(path), "/proc/%d/task", process);
	if (thread == process)
		return stat(path, &threads) == 0 && threads.st_nlink == LINKS_WITH_ONE_THREAD;
	int children = task_open(thread, "children");
	if (children < 0)
		return false;
	bool is_childless = read(children, &child, 1) == 0;
	close(children);
	return is_childless;
}

// Returns false if the thread has ended instead. Its parent cannot see that until we have.
static bool wait_for_stop(const struct thread_stop *stop, siginfo_t *event)
{
	id_t id = (id_t)stop->thread;

	if (waitid(P_PID, id, event, WSTOPPED | WEXITED | __WALL | WNOWAIT) != 0)
		return false;
	if (event->si_code == CLD_TRAPPED)
		return true;
	if (!stop->is_own_child)
		waitid(P_PID, id, event, WEXITED | __WALL);
	return false;
}

// Another processor can take the thread over just before it is stopped, and it may then have begun
// a system call. If the stop has made that call fail, this has it repeated.
static bool mend_system_call(pid_t thread)
{
#ifdef __x86_64__
	struct user_regs_struct registers;

	if (ptrace(PTRACE_GETREGS, thread, NULL, &registers) != 0 || (long)registers.orig_rax < 0)
		return false;
	if ((long)registers.rax == -EINTR)
		ptrace(PTRACE_POKEUSER, thread, offsetof(struct user, regs.rax),
		       (long)-RESTART_UNLESS_HANDLED);
#else
	(void)thread;
#endif
	return true;
}

bool thread_stop_begin(struct thread_stop *stop)
{
	siginfo_t event;

	if (ptrace(PTRACE_SEIZE, stop->thread, NULL, NULL) != 0)
		return false;
	ptrace(PTRACE_INTERRUPT, stop->thread, NULL, NULL);
	if (!wait_for_stop(stop, &event))
		return false;
	stop->signal = event.si_status >> EVENT_SHIFT ? 0 : event.si_status;
	bool was_in_system_call = mend_system_call(stop->thread);
	if (was_in_system_call)
		thread_stop_end(stop);
	return !was_in_system_call;
}

void thread_stop_end(const struct thread_stop *stop)
{
	siginfo_t event;

	// Detaching fails only if the thread has been killed.
	if (ptrace(PTRACE_DETACH, stop->thread, NULL, (long)stop->signal) != 0)
		wait_for_stop(stop, &event);
}
