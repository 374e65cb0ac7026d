// Reading MemProf YAML. Besides LLVM's current form, this accepts two others. In LLVM 20's form, a
// call site is a bare list of frames. In the listing that `show` prints for a raw file, some keys
// have other names, and each frame of a call site is a list item of its own.
#include "base/io/lines.h"
#include "format/yaml_reader.h"
#include "memprof/yaml.h"

enum {
	KEY_HEAP,
	KEY_ACCESSES,
	KEY_RAW_LISTING,
};

static const char *const top_keys[] = { "HeapProfileRecords", "DataAccessProfiles",
	                                "MemprofProfile" };

struct reader {
	struct yaml_reader yaml;
	struct memprof_profile *profile;
	bool in_raw_listing;
	VECTOR(struct memprof_frame) frames;
	VECTOR(uint64_t) callees;
	VECTOR(struct memprof_location) locations;
	struct arena texts;
};

static uint32_t read_u32(struct reader *in)
{
	return (uint32_t)yaml_read_number(&in->yaml, UINT32_MAX);
}

static uint64_t read_guid(struct reader *in)
{
	if (in->in_raw_listing)
		return yaml_read_number(&in->yaml, UINT64_MAX);

	size_t line = yaml_reader_line(&in->yaml), digits = 0;
	struct str text = yaml_read_text(&in->yaml);
	bool is_hex = str_starts_with(text, "0x") || str_starts_with(text, "0X");
	uint64_t guid = 0;
	while (digits < text.len && text.data[digits] >= '0' && text.data[digits] <= '9')
		digits++;
	if (!is_hex && digits < text.len)
		return memprof_function_guid(text);
	if (!is_hex || !str_to_u64(str_skip(text, 2), 16, &guid))
		yaml_fail(&in->yaml, line,
		          "expected a function name or a 64-bit GUID that starts with 0x, found "
		          "'%.*s'",
		          STR_ARGS(text));
	return guid;
}

static void read_frame(struct reader *in)
{
	enum {
		FUNCTION,
		LINE_OFFSET,
		COLUMN,
		IS_INLINE,
	};
	enum {
		REQUIRED_KEYS = 1 << FUNCTION | 1 << LINE_OFFSET | 1 << COLUMN | 1 << IS_INLINE
	};
	static const char *const keys[] = { "Function", "LineOffset", "Column", "IsInlineFrame" };
	static const char *const raw_keys[] = { "Function", "LineOffset", "Column", "Inline",
		                                "SymbolName" };
	struct yaml_mapping mapping = YAML_MAPPING(keys, REQUIRED_KEYS);
	struct memprof_frame frame = { 0 };

	if (in->in_raw_listing)
		mapping = (struct yaml_mapping)YAML_MAPPING(raw_keys, REQUIRED_KEYS);
	while (yaml_next_key(&in->yaml, &mapping)) {
		if (mapping.key == FUNCTION)
			frame.function = read_guid(in);
		else if (mapping.key == LINE_OFFSET)
			frame.line_offset = read_u32(in);
		else if (mapping.key == COLUMN)
			frame.column = read_u32(in);
		else if (mapping.key == IS_INLINE)
			frame.is_inline = yaml_read_bool(&in->yaml);
		else
			yaml_read_text(&in->yaml);
	}
	yaml_check_memory(&in->yaml, VECTOR_PUSH(&in->frames, frame));
}

static void read_frames(struct reader *in)
{
	size_t line = yaml_reader_line(&in->yaml), before = in->frames.len;

	for (bool open = false; yaml_next_item(&in->yaml, &open);)
		read_frame(in);
	if (in->frames.len == before)
		yaml_fail(&in->yaml, line, "a call stack needs at least one frame");
}

// Interns the frames read since the last call as a stack, and returns its number.
static uint32_t take_stack(struct reader *in)
{
	uint32_t stack = memprof_stacks_add(&in->profile->stacks, in->frames.items, in->frames.len);

	yaml_check_memory(&in->yaml, stack != 0);
	in->frames.len = 0;
	return stack;
}

static void read_info(struct reader *in, struct memprof_info *info)
{
	const char *keys[MEMPROF_FIELD_COUNT + 1] = { [MEMPROF_FIELD_COUNT] =
		                                              "AccessHistogramValues" };
	struct yaml_mapping mapping = { .keys = keys,
		                        .key_count = MEMPROF_FIELD_COUNT + in->in_raw_listing };

	memcpy((void *)keys, (const void *)memprof_field_names, sizeof(memprof_field_names));
	while (yaml_next_key(&in->yaml, &mapping)) {
		enum memprof_field field = (enum memprof_field)mapping.key;
		if (field == MEMPROF_FIELD_COUNT)
			yaml_read_text(&in->yaml);
		else
			info->values[field] = yaml_read_number(&in->yaml, memprof_field_max(field));
	}
	in->profile->schema |= mapping.seen & MEMPROF_FULL_SCHEMA;
}

static void read_allocation(struct reader *in)
{
	enum {
		CALL_STACK,
		INFO_BLOCK
	};
	static const char *const keys[] = { "Callstack", "MemInfoBlock" };
	struct yaml_mapping mapping = YAML_MAPPING(keys, 1 << CALL_STACK | 1 << INFO_BLOCK);
	struct memprof_info info = { 0 };

	while (yaml_next_key(&in->yaml, &mapping)) {
		if (mapping.key == CALL_STACK)
			read_frames(in);
		else
			read_info(in, &info);
	}
	yaml_check_memory(&in->yaml, memprof_add_allocation(in->profile, 0, take_stack(in), &info));
}

static void read_frames_and_callees(struct reader *in)
{
	enum {
		FRAMES,
		CALLEES
	};
	static const char *const keys[] = { "Frames", "CalleeGuids" };
	struct yaml_mapping mapping = YAML_MAPPING(keys, 1 << FRAMES);

	while (yaml_next_key(&in->yaml, &mapping)) {
		if (mapping.key == FRAMES) {
			read_frames(in);
			continue;
		}
		for (bool open = false; yaml_next_item(&in->yaml, &open);) {
			uint64_t guid = read_guid(in);
			yaml_check_memory(&in->yaml, VECTOR_PUSH(&in->callees, guid));
		}
	}
}

static void read_calls(struct reader *in)
{
	size_t line = 0;

	for (bool open = false; yaml_next_item(&in->yaml, &open);) {
		line = yaml_reader_line(&in->yaml);
		in->callees.len = 0;
		if (yaml_at_list(&in->yaml))
			read_frames(in);
		else
			read_frames_and_callees(in);
		// In a raw listing, a call site continues until a frame that is not inlined.
		if (in->yaml.err ||
		    (in->in_raw_listing && in->frames.items[in->frames.len - 1].is_inline))
			continue;
		struct memprof_guids callees = { in->callees.items, in->callees.len };
		yaml_check_memory(&in->yaml,
		                  memprof_add_call(in->profile, 0, take_stack(in), callees));
	}
	if (in->frames.len)
		yaml_fail(&in->yaml, line, "the last call site ends with an inlined frame");
}

static void read_function(struct reader *in)
{
	enum {
		GUID,
		ALLOC_SITES,
		CALL_SITES
	};
	const char *const keys[] = { in->in_raw_listing ? "FunctionGUID" : "GUID", "AllocSites",
		                     "CallSites" };
	struct yaml_mapping mapping = YAML_MAPPING(keys, 1 << GUID);
	struct memprof_profile *profile = in->profile;
	size_t allocation = profile->allocations.len, call = profile->calls.len;
	uint64_t guid = 0;

	while (yaml_next_key(&in->yaml, &mapping)) {
		if (mapping.key == GUID)
			guid = read_guid(in);
		else if (mapping.key == ALLOC_SITES)
			for (bool open = false; yaml_next_item(&in->yaml, &open);)
				read_allocation(in);
		else
			read_calls(in);
	}
	// The GUID may come after the sites.
	for (; allocation < profile->allocations.len; allocation++)
		profile->allocations.items[allocation].function = guid;
	for (; call < profile->calls.len; call++)
		profile->calls.items[call].function = guid;
	yaml_check_memory(&in->yaml, memprof_add_function(profile, guid));
}

static void read_functions(struct reader *in)
{
	for (bool open = false; yaml_next_item(&in->yaml, &open);)
		read_function(in);
}

// The text lasts until the reader is freed.
static struct str read_name(struct reader *in, bool may_be_empty)
{
	size_t line = yaml_reader_line(&in->yaml);
	struct str text = yaml_read_text(&in->yaml);

	if (!text.len && !may_be_empty)
		yaml_fail(&in->yaml, line, "a symbol name cannot be empty");
	if (memchr(text.data, '\1', text.len))
		yaml_fail(&in->yaml, line, "a name cannot hold the byte 1, which separates names");
	text.data = arena_copy(&in->texts, text.data, text.len, 1);
	yaml_check_memory(&in->yaml, text.data != NULL);
	return text.data ? text : str_from("");
}

static void read_location(struct reader *in)
{
	enum {
		FILE_NAME,
		LINE
	};
	static const char *const keys[] = { "FileName", "Line" };
	struct yaml_mapping mapping = YAML_MAPPING(keys, 0);
	struct memprof_location location = { .file = str_from("") };

	while (yaml_next_key(&in->yaml, &mapping)) {
		if (mapping.key == FILE_NAME)
			location.file = read_name(in, true);
		else
			location.line = read_u32(in);
	}
	yaml_check_memory(&in->yaml, VECTOR_PUSH(&in->locations, location));
}

static void read_access(struct reader *in)
{
	enum {
		SYMBOL,
		HASH,
		ACCESS_COUNT,
		LOCATIONS
	};
	static const char *const keys[] = { "Symbol", "Hash", "AccessCount", "Locations" };
	struct yaml_mapping mapping = YAML_MAPPING(keys, 1 << ACCESS_COUNT);
	struct memprof_access access = { 0 };

	in->locations.len = 0;
	while (yaml_next_key(&in->yaml, &mapping)) {
		if (mapping.key == SYMBOL)
			access.symbol = read_name(in, false);
		else if (mapping.key == HASH)
			access.hash = yaml_read_number(&in->yaml, UINT64_MAX);
		else if (mapping.key == ACCESS_COUNT)
			access.count = yaml_read_number(&in->yaml, UINT64_MAX);
		else
			for (bool open = false; yaml_next_item(&in->yaml, &open);)
				read_location(in);
	}
	if (__builtin_popcount(mapping.seen & (1 << SYMBOL | 1 << HASH)) != 1)
		yaml_fail(&in->yaml, mapping.line, "a sampled record needs either Symbol or Hash");
	access.locations = (struct memprof_locations){ in->locations.items, in->locations.len };
	yaml_check_memory(&in->yaml, memprof_add_access(in->profile, access));
}

static void read_data_accesses(struct reader *in)
{
	enum {
		SAMPLED_RECORDS,
		COLD_SYMBOLS,
		COLD_HASHES
	};
	static const char *const keys[] = { "SampledRecords", "KnownColdSymbols",
		                            "KnownColdStrHashes" };
	struct yaml_mapping mapping = YAML_MAPPING(keys, 0);

	while (yaml_next_key(&in->yaml, &mapping)) {
		for (bool open = false; yaml_next_item(&in->yaml, &open);) {
			bool added = true;
			if (mapping.key == SAMPLED_RECORDS) {
				read_access(in);
			} else if (mapping.key == COLD_SYMBOLS) {
				added = memprof_add_cold_symbol(in->profile, read_name(in, false));
			} else {
				uint64_t hash = yaml_read_number(&in->yaml, UINT64_MAX);
				added = VECTOR_PUSH(&in->profile->cold_hashes, hash);
			}
			yaml_check_memory(&in->yaml, added);
		}
	}
}

static void skip_values(struct reader *in, struct yaml_mapping mapping)
{
	while (yaml_next_key(&in->yaml, &mapping))
		yaml_read_text(&in->yaml);
}

// Only the records are kept. The summary and the segments describe the profiled process.
static void read_raw_listing(struct reader *in)
{
	enum {
		SUMMARY,
		SEGMENTS,
		RECORDS
	};
	static const char *const keys[] = { "Summary", "Segments", "Records" };
	static const char *const summary_keys[] = { "Version", "NumSegments", "NumMibInfo",
		                                    "NumAllocFunctions", "NumStackOffsets" };
	static const char *const segment_keys[] = { "BuildId", "Start", "End", "Offset" };
	struct yaml_mapping mapping = YAML_MAPPING(keys, 1 << RECORDS);

	in->in_raw_listing = true;
	while (yaml_next_key(&in->yaml, &mapping)) {
		if (mapping.key == SUMMARY)
			skip_values(in, (struct yaml_mapping)YAML_MAPPING(summary_keys, 0));
		else if (mapping.key == SEGMENTS)
			for (bool open = false; yaml_next_item(&in->yaml, &open);)
				skip_values(in, (struct yaml_mapping)YAML_MAPPING(segment_keys, 0));
		else
			read_functions(in);
	}
	in->in_raw_listing = false;
}

struct pgokit_error *memprof_yaml_read(struct str text, const char *path,
                                       struct memprof_profile *out)
{
	struct reader in = { .profile = out };

	yaml_reader_open(&in.yaml, text, path);
	while (yaml_next_document(&in.yaml)) {
		struct yaml_mapping mapping = YAML_MAPPING(top_keys, 0);
		while (yaml_next_key(&in.yaml, &mapping)) {
			if (mapping.key == KEY_HEAP)
				read_functions(&in);
			else if (mapping.key == KEY_ACCESSES)
				read_data_accesses(&in);
			else
				read_raw_listing(&in);
		}
	}
	free(in.frames.items);
	free(in.callees.items);
	free(in.locations.items);
	arena_free(&in.texts);
	return yaml_reader_close(&in.yaml);
}

// A fallback for detection. libyaml reads ahead, so an error later in the file can stop it before
// it reports the first key.
static bool first_line_is_memprof(struct str head)
{
	struct lines in = lines_new(head, "");
	struct str line, key, value;

	if (!lines_next(&in, &line))
		return false;
	str_split(line, ':', &key, &value);
	for (size_t i = 0; i < ARRAY_LEN(top_keys); i++)
		if (key.len + 1 == line.len && str_equal(key, str_from(top_keys[i])))
			return true;
	return str_equal(line, str_from("---"));
}

bool memprof_yaml_detect(struct str head)
{
	struct yaml_mapping mapping = YAML_MAPPING(top_keys, 0);
	struct yaml_reader in;

	// The file is MemProf YAML if it starts with "---" or with one of the top-level keys.
	yaml_reader_open(&in, head, "");
	bool has_document = yaml_next_document(&in);
	bool is_marked = in.previous.type == YAML_DOCUMENT_START_EVENT &&
	                 !in.previous.data.document_start.implicit;
	bool found = is_marked || (has_document && yaml_next_key(&in, &mapping));
	error_free(yaml_reader_close(&in));
	return found || first_line_is_memprof(head);
}
