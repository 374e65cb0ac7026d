#include "cli/merge/consume.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

enum {
	WATCH_INTERVAL_SECONDS = 1
};

static volatile sig_atomic_t is_interrupted;

static void note_interruption(int number)
{
	(void)number;
	is_interrupted = true;
}

// Whether the error may be temporary, so that watching should go on. Until one round has worked, an
// error such as a missing folder is more likely a wrong command line than an outage.
static bool may_pass(const struct pgokit_error *err, bool has_worked)
{
	int errnum = err->errnum;

	return errnum && (has_worked || errno_is_shortage(errnum) || errno_is_full_disk(errnum) ||
	                  errnum == EIO || errnum == ESTALE || errnum == ETIMEDOUT ||
	                  errnum == EAGAIN || errnum == EINTR || errnum == ENOLCK);
}

// A repeated error is printed once. Errors are compared by errno, because the text may name a
// different batch each time.
static struct pgokit_error *watch_folder(struct consumer *consumer,
                                         const struct consume_options *options)
{
	bool has_worked = false;
	int told = 0;

	while (!is_interrupted) {
		struct pgokit_error *err = consumer_run(consumer, false);
		if (err && !may_pass(err, has_worked))
			return err;
		if (err && err->errnum != told)
			warning(options->warnings, "%s; trying again every second", err->message);
		if (!err && told)
			warning(options->warnings, "%s: consuming works again", options->folder);
		has_worked |= !err;
		told = err ? err->errnum : 0;
		error_free(err);
		if (!is_interrupted)
			sleep(WATCH_INTERVAL_SECONDS);
	}
	return NULL;
}

struct pgokit_error *run_consumer(const struct consume_options *options, bool watch)
{
	const struct sigaction note = { .sa_handler = note_interruption,
		                        .sa_flags = (int)(SA_RESTART | SA_RESETHAND) };
	AUTO(consumer_close) struct consumer *consumer = NULL;
	struct pgokit_error *err;

	signal(SIGIO, SIG_IGN);
	if (watch) {
		sigaction(SIGINT, &note, NULL);
		sigaction(SIGTERM, &note, NULL);
	}
	if ((err = consumer_open(options, &consumer)) ||
	    (watch && (err = watch_folder(consumer, options))))
		return err;
	return consumer_run(consumer, true);
}
