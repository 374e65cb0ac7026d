#include "cli/perf/watch.h"

#include "base/clock.h"
#include "cli/common/messages.h"
#include "cli/perf/relay.h"
#include "perf/record/summary.h"
#include "perf/trace/emulator/lookahead.h"
#include "process/process.h"

struct watch {
	struct session session;
	struct child_process child;
	struct relay relay;
	// These are blocked during the recording, and are taken in the pauses between polls.
	sigset_t signals;
	sigset_t old_mask;
};

static bool is_suspension(int number)
{
	return number == SIGTSTP || number == SIGTTIN || number == SIGTTOU;
}

static sigset_t awaited_signals(bool has_command)
{
	// These are about pgokit itself. A command is given all the others.
	static const int own[] = { SIGABRT, SIGBUS, SIGCONT, SIGFPE,  SIGILL, SIGPIPE,
		                   SIGSEGV, SIGSYS, SIGTRAP, SIGXCPU, SIGXFSZ };
	static const int requests[] = { SIGINT, SIGTERM, SIGTSTP, SIGTTIN, SIGTTOU };
	struct sigaction hang_up;
	sigset_t signals;

	if (has_command) {
		sigfillset(&signals);
		for (size_t i = 0; i < ARRAY_LEN(own); i++)
			sigdelset(&signals, own[i]);
		return signals;
	}
	sigemptyset(&signals);
	for (size_t i = 0; i < ARRAY_LEN(requests); i++)
		sigaddset(&signals, requests[i]);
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
	sigset_t faults;

	sigaction(SIGFPE, &action, NULL);
	sigaction(SIGILL, &action, NULL);
	// We may have been started with them blocked, and a fault would then end us.
	sigemptyset(&faults);
	sigaddset(&faults, SIGFPE);
	sigaddset(&faults, SIGILL);
	sigprocmask(SIG_UNBLOCK, &faults, NULL);
}

// Lets the signal have its usual effect, at a moment when we hold none of the program's threads.
static void suspend(struct tracer *tracer, int number)
{
	sigset_t signal;

	sigemptyset(&signal);
	sigaddset(&signal, number);
	tracer_hold(tracer);
	raise(number);
	pthread_sigmask(SIG_UNBLOCK, &signal, NULL);
	pthread_sigmask(SIG_BLOCK, &signal, NULL);
	tracer_release(tracer);
}

// Sleeps until `end`, and attends to signals meanwhile. Returns false if the recording is to end.
static bool sleep_and_check(struct watch *w, uint64_t end, int *status)
{
	do {
		struct timespec span = clock_span(end - min_u64(end, clock_now()));
		siginfo_t signal;
		int number = sigtimedwait(&w->signals, &signal, &span);
		if (is_suspension(number))
			suspend(&w->session.tracer, number);
		else if (number > 0 && !w->child.pid)
			return false;
		else if (number > 0 && number != SIGCHLD)
			relay_pass_on(&w->relay, &signal, w->child.pid);
		if (w->child.pid && process_has_ended(&w->child, status))
			return false;
	} while (clock_now() < end);
	return true;
}

static struct pgokit_error *poll_until_end(struct watch *w, double duration, int *status)
{
	uint64_t end =
		duration > 0 ? clock_now() + (uint64_t)(duration * (double)SECOND_NS) : UINT64_MAX;
	// A cgroup that has become empty may get new processes, as when a service restarts.
	bool outlasts_processes = duration > 0 && w->session.options.targets.cgroups.len;
	struct pgokit_error *err = NULL;

	for (bool goes_on = true; goes_on && !err;) {
		uint64_t next = min_u64(clock_now() + session_pause(&w->session), end);
		goes_on = (outlasts_processes || !w->session.is_over) &&
		          sleep_and_check(w, next, status) && clock_now() < end;
		err = session_poll(&w->session, !goes_on);
	}
	return err;
}

static struct pgokit_error *start(struct watch *w, const struct text_list *command,
                                  struct session_options options, struct collector *collector,
                                  int *status)
{
	struct pgokit_error *err;

	if (command->len &&
	    ((err = relay_open(&w->relay)) ||
	     (err = process_prepare(&w->child, command,
	                            &(struct process_options){ .signal_mask = &w->old_mask }))))
		return err;
	options.command = w->child.pid;
	catch_emulation_faults();
	if ((err = session_open(&w->session, &options, collector, &printed_warnings)))
		return err;
	return command->len ? process_release(&w->child, status) : NULL;
}

static struct pgokit_error *print_summary(const struct session *session)
{
	AUTO(buffer_free) struct buffer summary = { 0 };

	session_summarize(session, &printed_warnings, &summary);
	if (!summary.failed)
		print_text(buffer_contents(&summary));
	return buffer_error(&summary);
}

struct pgokit_error *watch_and_record(const struct text_list *command,
                                      const struct sampling_request *request,
                                      struct collector *collector, int *status)
{
	struct watch w = { .signals = awaited_signals(command->len) };
	struct pgokit_error *err;

	sigprocmask(SIG_BLOCK, &w.signals, &w.old_mask);
	if (!(err = start(&w, command, request->session, collector, status)) &&
	    !(err = poll_until_end(&w, request->duration, status)))
		err = print_summary(&w.session);
	struct pgokit_error *closing_err = session_close(&w.session);
	process_free(&w.child);
	relay_close(&w.relay);
	// Pending signals are discarded. The recording is over, and unblocking one would kill us
	// before the profile is written.
	while (sigtimedwait(&w.signals, NULL, &(struct timespec){ 0 }) > 0)
		;
	sigprocmask(SIG_SETMASK, &w.old_mask, NULL);
	if (!err)
		return closing_err;
	error_free(closing_err);
	return err;
}
