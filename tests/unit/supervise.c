// What becomes of the processes that a command leaves behind.
#include "unit.h"

#include "base/memory.h"
#include "process/signals.h"
#include "process/supervise.h"

struct script_result {
	struct pgokit_error *err;
	struct run_outcome outcome;
	pid_t printed; // the number that the script printed
};

static struct script_result run_script(const char *script, const struct supervision *supervision)
{
	const struct text_list command = { (const char *[]){ "sh", "-c", script }, 3, 0 };
	AUTO(buffer_free) struct buffer output = { 0 };
	struct script_result result;

	result.err =
		process_supervise(&command, &(struct process_options){ .output.capture = &output },
	                          supervision, &result.outcome);
	buffer_char(&output, '\0');
	result.printed = (pid_t)strtol(output.data, NULL, 10);
	return result;
}

static bool exists(pid_t pid)
{
	assert_true(pid > 0);
	return kill(pid, 0) == 0;
}

static const struct supervision keeping = { LEFTOVERS_KEPT }, ending = { LEFTOVERS_ENDED };

static void the_status_is_that_of_the_command_and_not_of_an_orphan(void **state)
{
	const struct script_result result = run_script("orphan=$(sh -c 'exit 3' & echo $!); while "
	                                               "kill -0 $orphan 2>&-; do :; done; exit 5",
	                                               &ending);

	(void)state;
	assert_ok(result.err);
	assert_int_equal(result.outcome.status, 5);
}

static void a_leftover_that_finishes_by_itself_gets_no_signal(void **state)
{
	const struct script_result result = run_script("(sleep 0.1; echo 42) &", &ending);

	(void)state;
	assert_ok(result.err);
	assert_int_equal(result.printed, 42);
	assert_int_equal(result.outcome.ended_leftovers, 0);
}

static void only_the_leftovers_of_this_command_are_ended(void **state)
{
	const struct script_result kept = run_script("setsid sleep 100 & echo $!", &keeping);
	const struct script_result ended = run_script("setsid sleep 100 & echo $!", &ending);

	(void)state;
	assert_ok(kept.err);
	assert_ok(ended.err);
	assert_int_equal(ended.outcome.ended_leftovers, 1);
	assert_false(exists(ended.printed));
	assert_true(exists(kept.printed));
	process_end_leftovers();
	assert_false(exists(kept.printed));
}

static void raise_stop_signal(void *context, double seconds)
{
	(void)context, (void)seconds;
	raise(SIGTERM);
}

// A stop signal cannot be taken back, so this runs in a process of its own.
static int stop_from_a_tick(void *context)
{
	(void)context;
	stop_signals_catch();
	const pid_t kept = run_script("trap '' TERM; setsid sleep 100 & echo $!", &keeping).printed;
	const struct script_result stopped =
		run_script("sleep 100", &(struct supervision){ .tick = raise_stop_signal });
	return stopped.err && kept > 0 && !exists(kept) ? 0 : 1;
}

static void a_stop_signal_also_ends_what_was_kept(void **state)
{
	int status;

	(void)state;
	assert_ok(process_run_function("the test", stop_from_a_tick, NULL, NULL, &status));
	assert_int_equal(status, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_stop_signal_also_ends_what_was_kept),
		cmocka_unit_test(the_status_is_that_of_the_command_and_not_of_an_orphan),
		cmocka_unit_test(a_leftover_that_finishes_by_itself_gets_no_signal),
		cmocka_unit_test(only_the_leftovers_of_this_command_are_ended),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
