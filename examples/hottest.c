// Merges the profiles on the command line, and prints the hottest function of the sum.
//
//     cc hottest.c $(pkg-config --cflags --libs pgokit)
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include <pgokit/pgokit.h>

static void print_warning(void *context, const char *message)
{
	fprintf(context, "warning: %s\n", message);
}

static void check(struct pgokit_error *error)
{
	if (!error)
		return;
	fprintf(stderr, "error: %s\n", pgokit_error_get_message(error));
	pgokit_error_free(error);
	exit(1);
}

static void print_hottest(const struct pgokit_profile *profile)
{
	const struct pgokit_function *function = NULL, *hottest = NULL;

	while ((function = pgokit_profile_next(profile, function)))
		if (!hottest ||
		    pgokit_function_get_total(function) > pgokit_function_get_total(hottest))
			hottest = function;
	if (hottest) {
		const char *name = pgokit_function_get_name(hottest);
		printf("%s: %" PRIu64 "\n", name ? name : "(no name)",
		       pgokit_function_get_total(hottest));
	}
}

int main(int argc, char **argv)
{
	const struct pgokit_read_opts opts = { .size = sizeof(opts),
		                               .warn = print_warning,
		                               .warn_context = stderr };
	struct pgokit_merger *merger;
	struct pgokit_profile *sum;
	void *data;
	size_t size;

	check(pgokit_merger_new(&opts, &merger));
	for (int i = 1; i < argc; i++)
		check(pgokit_merger_add_file(merger, argv[i], 1));
	check(pgokit_merger_write_buffer(merger, NULL, &data, &size));
	pgokit_merger_free(merger);

	check(pgokit_profile_open_buffer("the sum", data, size, &opts, &sum));
	free(data);
	print_hottest(sum);
	pgokit_profile_free(sum);
	return 0;
}
