// What the tests of the public interface share.
#pragma once

#include "unit.h"

#include <pgokit/pgokit.h>

static inline struct pgokit_profile *open_text(const char *text)
{
	struct pgokit_profile *profile = NULL;

	assert_ok(pgokit_profile_open_buffer("text", text, strlen(text), NULL, &profile));
	return profile;
}

static inline void assert_code(struct pgokit_error *err, enum pgokit_error_code code,
                               const char *part)
{
	assert_non_null(err);
	assert_int_equal(pgokit_error_get_code(err), code);
	assert_non_null(strstr(pgokit_error_get_message(err), part));
	pgokit_error_free(err);
}
