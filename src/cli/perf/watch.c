#include "cli/perf/watch.h"

#include "cli/common/messages.h"
#include "cli/perf/relay.h"
#include "perf/clock.h"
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

static sigset_t awaited_signals(bool has_command)
{
	// A command gets every signal that people send to stop or to steer a program.
	static const int relayed[] = { SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM, SIGWINCH };
	struct sigaction hang_up;
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	// Under nohup, a hang-up must stay without effect.
	if (sigaction(SIGHUP, NULL, &hang_up) != 0 || hang_up.sa_handler != SIG_IGN)
		sigaddset(&signals, SIGHUP);
	if (!has_command)
		return signals;
	sigaddset(&signals, SIGCHLD);
	for (size_t i = 0; i < ARRAY_LEN(relayed); i++)
		sigaddset(&signals, relayed[i]);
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
static bool sleep_and_check(struct watch *w, uint64_t pause, int *status)
{
	struct timespec span = clock_span(pause);
	int number = sigtimedwait(&w->signals, NULL, &span);

	if (!w->child.pid)
		return number < 0;
	if (number > 0 && number != SIGCHLD)
		relay_pass_on(&w->relay, number, w->child.pid);
	return !process_has_ended(&w->child, status);
}

static struct pgokit_error *poll_until_end(struct watch *w, double duration, int *status)
{
	uint64_t end =
		duration > 0 ? clock_now() + (uint64_t)(duration * (double)SECOND_NS) : UINT64_MAX;
	// A cgroup that has become empty may get new processes, as when a service restarts.
	bool outlasts_processes = duration > 0 && w->session.options.targets.cgroups.len;
	struct pgokit_error *err = NULL;

	for (bool goes_on = true; goes_on && !err;) {
		uint64_t pause =
			min_u64(session_pause(&w->session), end - min_u64(end, clock_now()));
		goes_on = (outlasts_processes || !w->session.is_over) &&
		          sleep_and_check(w, pause, status) && clock_now() < end;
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
