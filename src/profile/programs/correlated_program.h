// The function records of one program built for correlation, read from its debug information or
// from its binary.
#pragma once

#include "binary/counter_probes.h"
#include "profile/programs/correlation.h"

// All zeros is a closed program.
struct correlated_program {
	struct binary *binary;
	struct binary_section counters, bitmaps;
	// Debug info correlation fills `probes`, and binary correlation fills `records` and
	// `names`.
	VECTOR(struct counter_probe) probes;
	struct str records, names;

	VECTOR(char *) warnings;
	uint64_t max_warnings, suppressed_warnings;
};

struct pgokit_error *correlated_program_open(struct correlated_program *program, const char *path,
                                             const struct correlation_options *options,
                                             bool wants_files);

// Lists the functions of a dump that the program wrote.
struct pgokit_error *correlated_program_functions(struct correlated_program *program,
                                                  const struct raw_header *header,
                                                  struct name_pool *names,
                                                  struct raw_external_list *out);

void correlated_program_report(const struct correlated_program *program,
                               const struct warnings *warnings);

void correlated_program_close(struct correlated_program *program);
