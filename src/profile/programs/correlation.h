// Correlation: taking the function records of raw counter files from the program that wrote them.
#pragma once

#include "binary/locate.h"
#include "instr/raw/layout.h"

enum correlation_kind {
	CORRELATION_NONE,
	CORRELATION_DEBUG_INFO, // the records are in DWARF
	CORRELATION_BINARY,     // they are in sections that are not loaded
};

struct correlation_options {
	enum correlation_kind kind;
	const char *path; // the program; if NULL, programs are found by build ID
	struct binary_search search;
	uint64_t max_warnings; // for each program; 0 for no limit
};

// Several threads may use one correlation at once.
struct correlation;

// What `options` points to must outlive the result.
struct pgokit_error *correlation_new(const struct correlation_options *options,
                                     struct correlation **out);

const struct raw_correlator *correlation_hook(struct correlation *correlation);

// Reports the warnings of all the programs that were read, in an order that does not depend on the
// threads.
void correlation_report(struct correlation *correlation, const struct warnings *warnings);

// Frees `*correlation`, which may be NULL, and sets it to NULL.
void correlation_free(struct correlation **correlation);

// What `show --debug-info` prints: a count of the functions, or YAML that lists them.
struct pgokit_error *correlation_show(const struct correlation_options *options, bool as_yaml,
                                      const struct warnings *warnings, struct buffer *out);
