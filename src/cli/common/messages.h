// Warnings, errors and progress on standard error.
#pragma once

#include <stddef.h>

#include "base/console.h"

enum {
	STATUS_GATE_FAILED = 2 // The command worked, but its result is not what an option demands.
};

extern const struct warnings printed_warnings;
extern const struct console standard_console;

void print_text(struct str text);

// Prints and frees the error, if there is one, and returns the exit status: 0 or 1.
int print_error(struct pgokit_error *err);

// If the error is a failed gate, prints it and exits with STATUS_GATE_FAILED. Otherwise returns it.
struct pgokit_error *exit_if_gate_failed(struct pgokit_error *err, bool has_failed_gate);

// "Merging 3 of 900 files", on a terminal, and only once the work has taken a while. Any other
// message, and the last step, clear it. Call it from one thread at a time.
void print_progress(const char *verb, size_t done, size_t total);

// The same for any text that fits on a line. Call clear_progress() when the work is done.
void print_progress_line(const char *format, ...) PRINTF_LIKE(1);
void clear_progress(void);
