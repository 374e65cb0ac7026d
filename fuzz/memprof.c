// MemProf profiles: raw, indexed and YAML.
#include "memprof/merge.h"
#include "memprof/raw/raw.h"
#include "support/harness.h"

// Replaces the symbolizer of a real program. The low bits of an address select its inline frames.
static struct pgokit_error *resolve(void *context, const struct memprof_process *process,
                                    uint64_t address, struct memprof_frames *out)
{
	static const struct memprof_frame frames[] = {
		{ .function = 1, .line_offset = 1, .is_inline = true },
		{ .function = 2, .line_offset = 2, .is_inline = true },
		{ .function = 3, .line_offset = 3 },
	};
	size_t skipped = address % (ARRAY_LEN(frames) + 1);

	(void)context;
	(void)process;
	*out = (struct memprof_frames){ frames + skipped, ARRAY_LEN(frames) - skipped };
	return NULL;
}

static void read_raw(struct str bytes, const struct name_pool *names)
{
	AUTO(memprof_raw_free) struct memprof_raw raw = { 0 };
	AUTO(memprof_free) struct memprof_profile profile = { 0 };
	AUTO(buffer_free) struct buffer out = { 0 };
	const struct memprof_resolver resolver = { resolve, NULL };
	struct memprof_raw_origins origins = { 0 };

	if (!succeeded(memprof_raw_read(bytes, "input", &raw)))
		return;
	must_succeed(memprof_raw_resolve(&raw, &resolver, &origins, &profile), "resolve addresses");
	must_succeed(memprof_finish(&profile), "sort the profile");
	must_succeed(memprof_raw_list(&raw, &origins, &profile, names, &out), "list the file");
	free(origins.contexts.items);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(profile_close) struct loaded_profile loaded = { 0 };
	const struct str bytes = { (const char *)data, size };
	struct conversion how = { .instr.plain_names = true };

	if (!succeeded(open_profile(bytes, &loaded)))
		return NOT_MINE;
	if (loaded.file.format == PROFILE_MEMPROF_RAW) {
		read_raw(bytes, &loaded.names);
		return 0;
	}
	if (loaded.file.format != PROFILE_INSTR_INDEXED &&
	    loaded.file.format != PROFILE_MEMPROF_YAML)
		return NOT_MINE;
	if (!succeeded(profile_read(&loaded, &ignored_warnings)) ||
	    memprof_is_empty(&loaded.file.memprof))
		return 0;
	// Each input is converted to only one format, chosen by its size, because YAML is slow to
	// read.
	if (size % 4)
		how.instr.memprof_version = MEMPROF_NEWEST_VERSION + 1 - (uint32_t)(size % 4);
	else
		how.output.format = OUTPUT_TEXT;
	check_round_trip(bytes, &how);
	return 0;
}
