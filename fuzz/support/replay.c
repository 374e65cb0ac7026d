// Runs a target on each file named, in a build without libFuzzer.
#include <stdio.h>

#include "harness.h"

int main(int argc, char **argv)
{
	AUTO(input_free) struct input file = { 0 };
	int taken = 0;

	for (int i = 1; i < argc; i++) {
		struct str bytes;
		fprintf(stderr, "%s\n", argv[i]);
		must_succeed(input_open(&file, argv[i]), "open the input");
		must_succeed(input_contents(&file, &bytes), "read the input");
		taken += LLVMFuzzerTestOneInput((const uint8_t *)bytes.data, bytes.len) != NOT_MINE;
	}
	printf("replayed %d of %d\n", taken, argc - 1);
	return 0;
}
