// cmocka, with the headers that it needs first, and checks for error values.
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "base/error.h"

// scripts/test shows the reason, for which cmocka's own skip() has no place.
static inline void skip_because(const char *reason)
{
	print_message("[  REASON  ] %s\n", reason);
	skip();
}

static inline void assert_ok(struct pgokit_error *err)
{
	if (err)
		fail_msg("unexpected error: %s", err->message);
}

static inline void assert_error(struct pgokit_error *err, const char *expected_part)
{
	assert_non_null(err);
	if (!strstr(err->message, expected_part))
		fail_msg("'%s' is not in '%s'", expected_part, err->message);
	error_free(err);
}
