// Runs JavaScript files in Duktape, and prints the value of the last expression of each.

#include <stdio.h>
#include <stdlib.h>

#include "duktape.h"

// Leaves the file's text on the stack; returns 0, or -1 with errno set.
static int push_file(duk_context *js, const char *path)
{
	char chunk[4096];
	size_t len;

	FILE *file = fopen(path, "rb");
	if (!file)
		return -1;
	duk_push_string(js, "");
	while (!feof(file) && !ferror(file)) {
		len = fread(chunk, 1, sizeof(chunk), file);
		duk_push_lstring(js, chunk, len);
		duk_concat(js, 2);
	}
	int failed = ferror(file);
	fclose(file);
	return failed ? -1 : 0;
}

static int run_file(duk_context *js, const char *path)
{
	if (push_file(js, path)) {
		perror(path);
		return EXIT_FAILURE;
	}
	if (duk_peval(js)) {
		fprintf(stderr, "%s: %s\n", path, duk_safe_to_string(js, -1));
		return EXIT_FAILURE;
	}
	puts(duk_safe_to_string(js, -1));
	return EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
	int status = EXIT_SUCCESS;

	if (argc < 2) {
		fprintf(stderr, "usage: %s SCRIPT.js...\n", argv[0]);
		return EXIT_FAILURE;
	}
	for (int i = 1; i < argc && status == EXIT_SUCCESS; i++) {
		duk_context *js = duk_create_heap_default();
		if (!js) {
			fprintf(stderr, "%s: out of memory\n", argv[0]);
			return EXIT_FAILURE;
		}
		status = run_file(js, argv[i]);
		duk_destroy_heap(js);
	}
	return status;
}
