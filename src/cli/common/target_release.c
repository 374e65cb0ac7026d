#include "cli/common/target_release.h"

#include <stdlib.h>

#include "base/str.h"
#include "format/release.h"

#define RELEASE_VARIABLE "PGOKIT_FOR_LLVM"

static const char *given;

struct option target_release_options[] = {
	{ "for-llvm", .argument = "N", .text = &given,
	  .help = "Write for that release; also " RELEASE_VARIABLE },
	{ 0 },
};

struct pgokit_error *target_release_get(unsigned *out)
{
	const char *text = given ? given : getenv(RELEASE_VARIABLE);
	struct str major, rest;
	uint64_t release;

	if (!text || (!given && !*text))
		return NULL;
	str_split(str_trim(str_from(text)), '.', &major, &rest);
	if (!str_to_u64(major, 10, &release) || release < OLDEST_TARGET_RELEASE ||
	    release > NEWEST_RELEASE)
		return error_new(ERROR_USAGE,
		                 "%s expects an LLVM release from %d to %d, found '%s'",
		                 given ? "--for-llvm" : RELEASE_VARIABLE, OLDEST_TARGET_RELEASE,
		                 NEWEST_RELEASE, text);
	*out = (unsigned)release;
	return NULL;
}
