#include "cli/perf/watch.h"

#include <time.h>

#include "cli/common/messages.h"
#include "process/process.h"

// These signals are blocked during the recording, and are taken in the pauses between polls.
static sigset_t awaited_signals(void)
{
	struct sigaction hang_up;
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGCHLD);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	// Under nohup, a hang-up must stay without effect.
	if (sigaction(SIGHUP, NULL, &hang_up) != 0 || hang_up.sa_handler != SIG_IGN)
		sigaddset(&signals, SIGHUP);
	return signals;
}

// lookahead_abandon() returns only if the fault did not come from an emulated instruction.
static void on_fault(int number)
{
	lookahead_abandon();
	signal(number, SIG_DFL);
	raise(number);
}

static void catch_emulation_faults(void)
{
	const struct sigaction action = { .sa_handler = on_fault, .sa_flags = SA_NODEFER };

	sigaction(SIGFPE, &action, NULL);
	sigaction(SIGILL, &action, NULL);
}

// Sleeps for `pause` nanoseconds, or until a signal comes. False if the recording is to end.
static bool sleep_and_check(struct session *session, struct child_process *child, uint64_t pause,
                            const sigset_t *signals, int *status)
{
	siginfo_t cause;
	int number = sigtimedwait(signals, &cause, &(struct timespec){ .tv_nsec = (long)pause });
	bool is_request = number > 0 && number != SIGCHLD;

	if (!child->pid)
		return !is_request && !recorder_is_over(&session->recorder);
	// A signal from the terminal goes to the whole process group, so the command has it
	// already.
	if (is_request && cause.si_code != SI_KERNEL)
		kill(child->pid, number);
	return !process_has_ended(child, status);
}

static struct pgokit_error *poll_until_end(struct session *session, struct child_process *child,
                                           double duration, const sigset_t *signals, int *status)
{
	uint64_t end = duration > 0 ? session_now() + (uint64_t)(duration * (double)SECOND_NS)
	                            : UINT64_MAX;
	struct pgokit_error *err = NULL;

	for (bool goes_on = true; goes_on && !err;) {
		uint64_t pause = min_u64(session_pause(session), end - min_u64(end, session_now()));
		goes_on = sleep_and_check(session, child, pause, signals, status) &&
		          session_now() < end;
		err = session_poll(session, !goes_on);
	}
	return err;
}

static struct pgokit_error *start(const struct text_list *command, struct session_options options,
                                  struct collector *collector, const sigset_t *mask,
                                  struct session *session, struct child_process *child)
{
	struct pgokit_error *err;

	if (command->len) {
		if ((err = process_prepare(child, command,
		                           &(struct process_options){ .signal_mask = mask })))
			return err;
		options.pid = child->pid;
	}
	options.is_running = !command->len;
	// If SIGCHLD were ignored, the tracer could not wait for the threads that it stops.
	signal(SIGCHLD, SIG_DFL);
	if (!(err = session_open(session, &options, collector, &printed_warnings)) &&
	    session->is_tracing)
		catch_emulation_faults();
	return err;
}

struct pgokit_error *watch_and_record(const struct text_list *command,
                                      const struct sampling_request *request,
                                      struct collector *collector, int *status)
{
	const sigset_t signals = awaited_signals();
	struct session session = { 0 };
	struct child_process child = { 0 };
	struct pgokit_error *err;
	sigset_t old_mask;

	sigprocmask(SIG_BLOCK, &signals, &old_mask);
	if (!(err = start(command, request->session, collector, &old_mask, &session, &child)) &&
	    !(command->len && (err = process_release(&child, status))))
		err = poll_until_end(&session, &child, request->duration, &signals, status);
	struct pgokit_error *closing_err = session_close(&session, &printed_warnings);
	process_free(&child);
	// Pending signals are discarded. The recording is over, and unblocking one would kill us
	// before the profile is written.
	while (sigtimedwait(&signals, NULL, &(struct timespec){ 0 }) > 0)
		;
	sigprocmask(SIG_SETMASK, &old_mask, NULL);
	if (!err)
		return closing_err;
	error_free(closing_err);
	return err;
}
