// Warning of the functions whose coverage is lost, or is not whole.
#pragma once

#include "coverage/model.h"

enum loss_kind {
	LOSS_MISMATCHED,
	LOSS_NO_REGIONS,
	LOSS_VARIANT,        // Another program's code of the same name and files came first.
	LOSS_NEGATIVE_COUNT, // See `struct calculator`.
	LOSS_DECISIONS,      // See decisions_evaluate().
	// It is unused here, and the profile has it from a program that was not given. That is
	// usual where each program is reported alone, so it gets a warning only if all are asked
	// for.
	LOSS_RAN_ELSEWHERE,
	LOSS_KIND_COUNT,
};

struct loss {
	enum loss_kind kind;
	struct str name;
	const struct source_file *file; // NULL if it has no regions
	uint32_t line;
	const char *object;
};

struct losses {
	struct loss *items;
	size_t len, capacity;
};

bool losses_need_warning(const struct losses *losses, bool names_all);

// Gives one warning for each kind. It names all the functions if `names_all`, or else the first
// few.
struct pgokit_error *warn_of_losses(const struct losses *losses, bool names_all,
                                    const struct warnings *warnings);
