// Warnings, errors and progress on standard error.
#pragma once

#include <stddef.h>

#include "base/console.h"

extern const struct warnings printed_warnings;
extern const struct console standard_console;

void print_text(struct str text);

// Prints and frees the error, if there is one, and returns the exit status: 0 or 1.
int print_error(struct pgokit_error *err);

// "Merging 3 of 900 files", on a terminal, and only once the work has taken a while. Any other
// message, and the last step, clear it. Call it from one thread at a time.
void print_progress(const char *verb, size_t done, size_t total);
