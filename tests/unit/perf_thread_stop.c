// The rare cases of stopping a thread, which a recording reaches only by losing a race.
#include "unit.h"

#include <signal.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "perf/trace/task_files.h"
#include "perf/trace/thread_state.h"
#include "perf/trace/thread_stop.h"

static void skip_unless_traceable(void)
{
	pid_t child = fork();

	if (!child)
		_exit(pause());
	bool is_traceable = THREAD_STATE_IS_KNOWN && ptrace(PTRACE_SEIZE, child, NULL, NULL) == 0;
	kill(child, SIGKILL);
	waitpid(child, NULL, 0);
	if (!is_traceable)
		skip_because("needs ptrace on x86-64");
}

static void wait_until_asleep(pid_t child)
{
	char text[512] = "";

	while (!strstr(text, ") S ")) {
		int fd = task_open(child, "stat");
		assert_true(read(fd, text, sizeof(text) - 1) > 0);
		close(fd);
	}
}

static void a_wait_that_the_stop_interrupts_goes_on(void **state)
{
	struct epoll_event event = { .events = EPOLLIN };
	int ends[2], status;

	(void)state;
	skip_unless_traceable();
	int poller = epoll_create1(0);
	assert_int_equal(pipe(ends), 0);
	assert_int_equal(epoll_ctl(poller, EPOLL_CTL_ADD, ends[0], &event), 0);
	struct thread_stop stop = { .thread = fork(), .is_own_child = true };
	if (!stop.thread)
		_exit(epoll_wait(poller, &event, 1, -1) != 1);
	wait_until_asleep(stop.thread);
	assert_false(thread_stop_begin(&stop));
	assert_int_equal(write(ends[1], "", 1), 1);
	assert_int_equal(waitpid(stop.thread, &status, 0), stop.thread);
	assert_int_equal(status, 0);
}

static void a_command_that_is_killed_while_stopped_keeps_its_status(void **state)
{
	int status;

	(void)state;
	skip_unless_traceable();
	struct thread_stop stop = { .thread = fork(), .is_own_child = true };
	while (!*(volatile pid_t *)&stop.thread)
		;
	assert_true(thread_stop_is_harmless(stop.thread, stop.thread));
	while (!thread_stop_begin(&stop))
		usleep(1000); // It has yet to return from fork().
	kill(stop.thread, SIGKILL);
	thread_stop_end(&stop);
	assert_int_equal(waitpid(stop.thread, &status, 0), stop.thread);
	assert_true(WIFSIGNALED(status));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_wait_that_the_stop_interrupts_goes_on),
		cmocka_unit_test(a_command_that_is_killed_while_stopped_keeps_its_status),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
