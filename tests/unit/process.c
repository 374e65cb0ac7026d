// Starting programs in a folder, with an environment and with captured output.
#include "unit.h"

#include <stdio.h>
#include <unistd.h>

#include "base/io/path.h"
#include "base/memory.h"
#include "process/process.h"

#define COMMAND(...)                                                                               \
	(&(struct text_list){ (const char *[]){ __VA_ARGS__ },                                     \
	                      sizeof((const char *[]){ __VA_ARGS__ }) / sizeof(char *), 0 })

static void assert_holds(struct buffer *buffer, const char *expected)
{
	buffer_char(buffer, '\0');
	assert_string_equal(buffer->data, expected);
	buffer->len = 0;
}

static void the_folder_and_environment_change_only_for_the_child(void **state)
{
	AUTO(buffer_free) struct buffer output = { 0 };
	AUTO_FREE char *before = realpath(".", NULL);
	const struct process_options options = {
		.folder = "/",
		.environment = (const char *[]){ "ADDED=a b=c", "REMOVED", NULL },
		.output.capture = &output,
	};
	int status;

	(void)state;
	setenv("REMOVED", "here", true);
	setenv("KEPT", "kept", true);
	assert_ok(
		process_run(COMMAND("sh", "-c", "echo \"$(pwd -P)|$ADDED|${REMOVED-gone}|$KEPT\""),
	                    &options, &status));
	assert_holds(&output, "/|a b=c|gone|kept\n");
	AUTO_FREE char *after = realpath(".", NULL);
	assert_string_equal(before, after);
	assert_null(getenv("ADDED"));
}

static void streams_are_captured_apart_or_together(void **state)
{
	const struct text_list *command = COMMAND("sh", "-c", "echo 1; echo 2 >&2; echo 3; exit 5");
	AUTO(buffer_free) struct buffer output = { 0 }, errors = { 0 };
	struct process_options options = { .output.capture = &output, .errors.capture = &errors };
	int status;

	(void)state;
	assert_ok(process_run(command, &options, &status));
	assert_int_equal(status, 5);
	assert_holds(&output, "1\n3\n");
	assert_holds(&errors, "2\n");
	options.errors.capture = &output;
	assert_ok(process_run(command, &options, &status));
	assert_holds(&output, "1\n2\n3\n");
	assert_ok(process_run(COMMAND("head", "-c1000000", "/dev/zero"), &options, &status));
	assert_int_equal(output.len, 1000000);
}

static void both_streams_can_share_a_log(void **state)
{
	AUTO(buffer_free) struct buffer output = { 0 };
	AUTO_FREE char *folder = NULL;
	int status;

	(void)state;
	assert_ok(temporary_folder_create(&folder));
	AUTO_FREE char *log = path_join(str_from(folder), "log");
	assert_ok(process_run(COMMAND("sh", "-c", "echo 1; echo 2 >&2; echo 3"),
	                      &(struct process_options){ .output.path = log, .errors.path = log },
	                      &status));
	assert_ok(process_run(COMMAND("cat"),
	                      &(struct process_options){ .input = log, .output.capture = &output },
	                      &status));
	assert_holds(&output, "1\n2\n3\n");
	assert_ok(process_run(COMMAND("echo", "4"),
	                      &(struct process_options){ .output = { log, .append = true } },
	                      &status));
	assert_ok(process_run(COMMAND("cat", log),
	                      &(struct process_options){ .output.capture = &output }, &status));
	assert_holds(&output, "1\n2\n3\n4\n");
	temporary_folder_remove(folder);
	assert_int_not_equal(access(folder, F_OK), 0);
}

static void capturing_works_when_our_own_input_is_closed(void **state)
{
	AUTO(buffer_free) struct buffer output = { 0 };
	const struct process_options options = { .input = "/dev/null", .output.capture = &output };
	int saved = dup(STDIN_FILENO), status;

	(void)state;
	close(STDIN_FILENO);
	assert_ok(process_run(COMMAND("echo", "$HOME", "*"), &options, &status));
	assert_holds(&output, "$HOME *\n");
	dup2(saved, STDIN_FILENO);
	close(saved);
}

static void statuses_are_those_of_a_shell(void **state)
{
	int status;

	(void)state;
	signal(SIGCHLD, SIG_IGN);
	assert_ok(process_run(COMMAND("sh", "-c", "kill -KILL $$"), NULL, &status));
	assert_int_equal(status, 128 + SIGKILL);
	assert_error(process_run(COMMAND("./absent"), NULL, &status),
	             "cannot run ./absent: No such");
	assert_int_equal(status, 127);
	assert_error(process_run(COMMAND("/dev/null"), NULL, &status), "Permission denied");
	assert_int_equal(status, 126);
	assert_error(process_run(COMMAND("true"), &(struct process_options){ .folder = "absent" },
	                         &status),
	             "cannot run true: absent: No such");
	assert_int_equal(status, 126);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_folder_and_environment_change_only_for_the_child),
		cmocka_unit_test(streams_are_captured_apart_or_together),
		cmocka_unit_test(both_streams_can_share_a_log),
		cmocka_unit_test(capturing_works_when_our_own_input_is_closed),
		cmocka_unit_test(statuses_are_those_of_a_shell),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
