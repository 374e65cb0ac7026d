#include "cli/perf/relay.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

// A service manager signals the processes of a cgroup one by one, so the witness's turn can come a
// little after ours.
enum {
	PATIENCE_NS = 50000000
};

static bool take_signal(int number, long nanoseconds)
{
	sigset_t wanted;

	sigemptyset(&wanted);
	sigaddset(&wanted, number);
	return sigtimedwait(&wanted, NULL, &(struct timespec){ .tv_nsec = nanoseconds }) == number;
}

// A signal from `pkill pgokit` or `pkill -f record` must miss the witness, as it misses the
// command.
static void drop_name(void)
{
	FILE *words = fopen("/proc/self/cmdline", "re");
	size_t size = 0;

	prctl(PR_SET_NAME, "signal-witness");
	if (!words)
		return;
	while (getc(words) != EOF)
		size++;
	fclose(words);
	memset(program_invocation_name, 0, size);
}

static _Noreturn void answer_questions(int socket)
{
	drop_name();
	for (int number; recv(socket, &number, sizeof(number), 0) == sizeof(number);)
		send(socket, &(bool){ take_signal(number, PATIENCE_NS) }, sizeof(bool),
		     MSG_NOSIGNAL);
	_exit(0);
}

struct pgokit_error *relay_open(struct relay *relay)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
		return error_system(errno, "cannot create a socket");
	pid_t witness = fork();
	int failure = errno;
	close(ends[witness ? 1 : 0]);
	if (!witness)
		answer_questions(ends[1]);
	if (witness < 0) {
		close(ends[0]);
		return error_system(failure, "cannot start a process");
	}
	*relay = (struct relay){ witness, ends[0] };
	return NULL;
}

static bool has_reached_witness(const struct relay *relay, int number)
{
	bool answer = false;

	return send(relay->socket, &number, sizeof(number), MSG_NOSIGNAL) > 0 &&
	       recv(relay->socket, &answer, sizeof(answer), 0) > 0 && answer;
}

void relay_pass_on(const struct relay *relay, int number, pid_t command)
{
	bool is_shared = has_reached_witness(relay, number);

	// Two signals in quick succession can merge into one for the witness and yet stay two for
	// us, so what has come meanwhile counts as shared too.
	while (is_shared && take_signal(number, 0))
		has_reached_witness(relay, number);
	if (!is_shared || getpgid(command) != getpgrp())
		kill(command, number);
}

void relay_close(struct relay *relay)
{
	if (!relay->witness)
		return;
	close(relay->socket);
	kill(relay->witness, SIGKILL);
	waitpid(relay->witness, NULL, 0);
	*relay = (struct relay){ 0 };
}
