// Running the benchmark: once to see that a build behaves like the baseline, and then for its time.
#pragma once

#include "optimize/build/build.h"

// One run of the benchmark.
struct trial {
	const struct build *build;
	int status;
	const char *streams[2]; // files with its standard output and its standard error
};

// Set `job` and `baseline`, and zero the rest.
struct benchmark {
	struct job *job;
	const struct build *baseline;
	struct trial first, second; // of the baseline; the second is made only if it is needed
};

struct pgokit_error *benchmark_start(struct benchmark *benchmark);

// It is an error if the build exits differently from the baseline. If it prints differently, a
// warning says so, and `*prints_alike` is false.
struct pgokit_error *benchmark_verify(struct benchmark *benchmark, const struct build *build,
                                      const char *name, bool *prints_alike);

// `name` and `title` are those of the step.
struct pgokit_error *benchmark_race(struct benchmark *benchmark, const struct build *slower,
                                    const struct build *faster, const char *name, const char *title,
                                    struct race_result *out);
