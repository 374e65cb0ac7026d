#include <inttypes.h>

#include "memprof/indexed/indexed.h"

enum {
	USUAL_VERSION = 3,
	FIRST_RELEASE_WITH_VERSION_2 = 19, // which reads version 3 too
	FIRST_RELEASE_WITH_VERSION_4 = 21,
};

unsigned memprof_first_reader(uint32_t version)
{
	return version >= 4 ? FIRST_RELEASE_WITH_VERSION_4 : FIRST_RELEASE_WITH_VERSION_2;
}

// 0 if the release reads none of the versions that we write.
static uint32_t newest_version_for(unsigned release)
{
	if (!release || release >= FIRST_RELEASE_WITH_VERSION_4)
		return MEMPROF_NEWEST_VERSION;
	return release >= FIRST_RELEASE_WITH_VERSION_2 ? USUAL_VERSION : 0;
}

static void warn_of_loss(const char *what, const struct memprof_request *request,
                         const struct warnings *warnings)
{
	if (request->version)
		warning(warnings,
		        "MemProf version %" PRIu32 " cannot hold %s, so they are left out; "
		        "version 4 holds them",
		        request->version, what);
	else
		warning(warnings, "LLVM %u cannot read %s, so they are left out; LLVM %d can",
		        request->release, what, FIRST_RELEASE_WITH_VERSION_4);
}

struct pgokit_error *memprof_choose_layout(const struct memprof_profile *profile,
                                           const struct memprof_request *request,
                                           const struct warnings *warnings,
                                           struct memprof_layout *out)
{
	uint32_t newest = newest_version_for(request->release);
	bool has_accesses = memprof_has_data_accesses(profile);
	bool has_callees = memprof_has_callees(profile);

	*out = (struct memprof_layout){ 0 };
	if (memprof_is_empty(profile))
		return NULL;
	if (request->version > newest)
		return error_new(ERROR_USAGE, "LLVM %u cannot read MemProf version %" PRIu32,
		                 request->release, request->version);
	if (!newest) {
		warning(warnings,
		        "the MemProf data is left out: pgokit writes it for LLVM %d and later, not "
		        "%u",
		        FIRST_RELEASE_WITH_VERSION_2, request->release);
		return NULL;
	}

	out->schema =
		request->full_schema ? MEMPROF_FULL_SCHEMA : profile->schema | MEMPROF_BASIC_SCHEMA;
	out->version = request->version;
	if (!out->version)
		out->version = has_accesses || has_callees ? newest : USUAL_VERSION;
	if (has_accesses && out->version < 4)
		warn_of_loss("data access profiles", request, warnings);
	if (has_callees && out->version < 4)
		warn_of_loss("the callee GUIDs of call sites", request, warnings);
	return NULL;
}
