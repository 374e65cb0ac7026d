#include "base/error.h"

#include <pgokit/pgokit.h>

const char *pgokit_version(void)
{
	return PGOKIT_VERSION;
}

enum pgokit_error_code pgokit_error_get_code(const struct pgokit_error *error)
{
	static const enum pgokit_error_code codes[] = {
		[ERROR_NO_MEMORY] = PGOKIT_ERROR_NO_MEMORY,
		[ERROR_SYSTEM] = PGOKIT_ERROR_SYSTEM,
		[ERROR_INVALID] = PGOKIT_ERROR_INVALID,
		[ERROR_TRUNCATED] = PGOKIT_ERROR_INVALID,
		[ERROR_UNSUPPORTED] = PGOKIT_ERROR_UNSUPPORTED,
		[ERROR_USAGE] = PGOKIT_ERROR_USAGE,
	};

	return codes[error->code];
}

const char *pgokit_error_get_message(const struct pgokit_error *error)
{
	return error->message;
}

void pgokit_error_free(struct pgokit_error *error)
{
	error_free(error);
}
