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
	PATIENCE_NS = 50000000,
	MAX_MERGED = 8, // A flood of signals must not keep us from the recording.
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

struct question {
	int number, patience;
};

static _Noreturn void answer_questions(int socket)
{
	drop_name();
	for (struct question asked; recv(socket, &asked, sizeof(asked), 0) == sizeof(asked);)
		send(socket, &(bool){ take_signal(asked.number, asked.patience) }, sizeof(bool),
		     MSG_NOSIGNAL);
	_exit(0);
}

static struct pgokit_error *start_witness(struct witness *witness)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
		return error_system(errno, "cannot create a socket");
	pid_t pid = fork();
	int failure = errno;
	close(ends[pid ? 1 : 0]);
	if (!pid)
		answer_questions(ends[1]);
	if (pid < 0) {
		close(ends[0]);
		return error_system(failure, "cannot start a process");
	}
	*witness = (struct witness){ pid, ends[0] };
	return NULL;
}

struct pgokit_error *relay_open(struct relay *relay)
{
	struct pgokit_error *err;

	if ((err = start_witness(&relay->inside)) || (err = start_witness(&relay->outside)))
		return err;
	setpgid(relay->outside.pid, 0);
	return NULL;
}

static bool has_reached(struct witness witness, int number, int patience)
{
	struct question question = { number, patience };
	bool answer = false;

	return send(witness.socket, &question, sizeof(question), MSG_NOSIGNAL) > 0 &&
	       recv(witness.socket, &answer, sizeof(answer), 0) > 0 && answer;
}

// A program that tells its parent that it is ready means our parent. A request to stop is
// different: it is for the recording, which stops when the command does.
static pid_t addressee(const siginfo_t *signal, pid_t command)
{
	int number = signal->si_signo;
	bool is_from_command = signal->si_code <= SI_USER && signal->si_pid == command;

	return is_from_command && number != SIGINT && number != SIGTERM && number != SIGHUP
	               ? getppid()
	               : command;
}

void relay_pass_on(const struct relay *relay, const siginfo_t *signal, pid_t command)
{
	int number = signal->si_signo;
	bool has_left_group = getpgid(command) != getpgrp();
	bool is_for_group = has_reached(relay->inside, number, PATIENCE_NS);

	// Two signals in quick succession can merge into one for the witness and yet stay two for
	// us, so what has come meanwhile counts as one for the group too.
	for (int i = 0; is_for_group && i < MAX_MERGED && take_signal(number, 0); i++)
		has_reached(relay->inside, number, 0);
	bool is_for_all = is_for_group &&
	                  has_reached(relay->outside, number, has_left_group ? PATIENCE_NS : 0);
	pid_t target = is_for_group ? command : addressee(signal, command);
	if (target && (!is_for_group || (has_left_group && !is_for_all)))
		kill(target, number);
}

static void end_witness(struct witness witness)
{
	if (!witness.pid)
		return;
	close(witness.socket);
	kill(witness.pid, SIGKILL);
	waitpid(witness.pid, NULL, 0);
}

void relay_close(struct relay *relay)
{
	end_witness(relay->inside);
	end_witness(relay->outside);
	*relay = (struct relay){ 0 };
}
