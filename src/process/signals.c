#include "process/signals.h"

#include <errno.h>
#include <signal.h>

#include "base/memory.h"

static const int stop_signals[] = { SIGHUP, SIGINT, SIGPIPE, SIGQUIT, SIGTERM };
static volatile sig_atomic_t caught_signal, awaited_child;

static void on_signal(int number)
{
	int saved = errno;

	caught_signal = number;
	if (awaited_child)
		kill(awaited_child, number);
	errno = saved;
}

// signal() asks for system calls to be restarted, so no wait is cut short.
static void set_unless_ignored(int number, void (*handler)(int))
{
	if (signal(number, handler) == SIG_IGN)
		signal(number, SIG_IGN);
}

static void set_handler(void (*handler)(int))
{
	for (size_t i = 0; i < ARRAY_LEN(stop_signals); i++)
		set_unless_ignored(stop_signals[i], handler);
}

void stop_signals_catch(void)
{
	set_handler(on_signal);
}

bool stop_signal_came(void)
{
	return caught_signal != 0;
}

void stop_signals_release(void)
{
	set_handler(SIG_DFL);
	if (caught_signal)
		raise(caught_signal);
}

void stop_signals_forward_to(pid_t child)
{
	awaited_child = child;
	if (caught_signal && child)
		kill(child, caught_signal);
}

// With SIG_IGN in place of a handler, we could not tell later whether we had inherited it.
static void do_nothing(int number)
{
	(void)number;
}

void file_size_signal_catch(void)
{
	set_unless_ignored(SIGXFSZ, do_nothing);
}

void file_size_signal_release(void)
{
	set_unless_ignored(SIGXFSZ, SIG_DFL);
}
