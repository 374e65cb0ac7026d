#include "profile/describe.h"

#include <inttypes.h>

#include "instr/indexed/indexed.h"
#include "instr/target/target.h"
#include "sample/binary_format.h"

static struct releases indexed_writers(uint32_t version)
{
	return instr_writers(INSTR_FORMAT_INDEXED, version);
}

// Only a raw file proves who made it, because only a program's runtime writes one. Any other format
// can be written by a merge or a conversion, whatever made the counts.
static void write_makers(struct buffer *out, struct releases releases)
{
	buffer_text(out, "  Made by:  ");
	releases_write(out, releases);
	buffer_char(out, '\n');
}

static void write_count(struct buffer *out, const char *before, uint64_t count, const char *noun)
{
	buffer_printf(out, "%s%" PRIu64 " %s%s", before, count, noun, count == 1 ? "" : "s");
}

static void write_any(struct buffer *out, uint64_t count, const char *noun)
{
	if (count)
		write_count(out, ", ", count, noun);
}

static void write_kind(const struct instr_origin *origin, struct buffer *out)
{
	static const struct {
		uint64_t flag;
		const char *text;
	} marks[] = {
		{ INSTR_CONTEXT_SENSITIVE, "context-sensitive" },
		{ INSTR_ENTRY_FIRST, "entry counter first" },
		{ INSTR_LOOP_ENTRIES, "loop entries" },
		{ INSTR_BYTE_COVERAGE, "byte coverage" },
		{ INSTR_ENTRY_ONLY, "function entries only" },
		{ INSTR_TEMPORAL, "temporal" },
	};

	buffer_printf(out, "  Kind:     %s", origin->flags & INSTR_IR ? "IR-level" : "front-end");
	for (size_t i = 0; i < ARRAY_LEN(marks); i++)
		if (origin->flags & marks[i].flag)
			buffer_printf(out, ", %s", marks[i].text);
	buffer_char(out, '\n');
}

// What the counter records of a profile hold.
struct census {
	const struct instr_origin *origin;
	uint64_t functions, counters, bitmaps, sites[VALUE_KIND_COUNT];
	struct instr_needs needs; // only of a raw file
};

static struct pgokit_error *count_records(void *context, const struct record_view *views,
                                          size_t len)
{
	struct census *census = context;

	census->functions += len;
	for (const struct record_view *view = views; view != views + len; view++) {
		census->counters += view->shape.counters;
		census->bitmaps += view->shape.bitmap_bytes > 0;
		for (unsigned kind = 0; kind < VALUE_KIND_COUNT; kind++)
			census->sites[kind] += view->shape.sites[kind];
		if (census->origin->format == INSTR_FORMAT_RAW)
			instr_needs_add(&census->needs, census->origin->flags, view->pooled_name,
			                view->hash, &view->shape);
	}
	return NULL;
}

static struct pgokit_error *read_and_count(struct loaded_profile *loaded,
                                           const struct warnings *warnings, struct census *out)
{
	*out = (struct census){ .origin = &loaded->file.instr.origin };
	return profile_read_and_visit(
		loaded, 0, (struct record_visitor){ count_records, .context = out }, warnings);
}

static void write_counters(const struct instr_profile *profile, const struct census *census,
                           struct buffer *out)
{
	write_kind(&profile->origin, out);
	write_count(out, "  Holds:    ", census->functions, "function");
	write_any(out, census->counters, "counter");
	write_any(out, census->sites[VALUE_CALL_TARGET], "indirect call site");
	write_any(out, census->sites[VALUE_MEMOP_SIZE], "memop site");
	write_any(out, census->sites[VALUE_VTABLE], "vtable site");
	write_any(out, census->bitmaps, "MC/DC bitmap");
	write_any(out, profile->traces.len, "temporal trace");
	write_any(out, profile->binary_ids.len, "binary ID");
	buffer_char(out, '\n');
}

static void write_users(const struct instr_origin *origin, unsigned first, struct buffer *out)
{
	bool is_ir = origin->flags & INSTR_IR;

	buffer_text(out, origin->format == INSTR_FORMAT_INDEXED
	                         ? "  Use with: "
	                         : "  Use with: pgokit merge first, and then ");
	releases_write(out, (struct releases){ first, first });
	buffer_printf(out, " or later: %s\n",
	              is_ir ? "clang -fprofile-use=FILE, rustc -Cprofile-use=FILE"
	                    : "clang -fprofile-instr-use=FILE, swiftc -profile-use=FILE, llvm-cov "
	                      "-instr-profile=FILE");
	if (!is_ir)
		buffer_text(out, "  Or as it is: pgokit cov report PROGRAM --instr-profile=FILE\n");
}

static void write_raw_heading(const struct raw_header *header, struct buffer *out)
{
	buffer_printf(out, ", version %" PRIu32 ", %d-bit, %s-endian", header->version,
	              header->pointer_size * 8, header->big_endian ? "big" : "little");
}

static struct pgokit_error *describe_raw(struct loaded_profile *loaded,
                                         const struct warnings *warnings, struct buffer *out)
{
	const struct instr_profile *profile = &loaded->file.instr;
	struct raw_header header;
	struct census census;
	struct pgokit_error *err;

	if ((err = raw_header_read(&loaded->file.input, 0, &header)))
		return err;
	write_raw_heading(&header, out);
	struct releases makers = instr_writers(INSTR_FORMAT_RAW, header.version);
	if (!header.record_count && header.sizes[RAW_COUNTERS]) {
		buffer_char(out, '\n');
		write_kind(&(struct instr_origin){ .flags = header.flags }, out);
		buffer_text(out,
		            "  Holds:    counters whose function records are in the program\n");
		write_makers(out, makers);
		buffer_printf(out, "  Use with: pgokit merge --%s=PROGRAM\n",
		              header.flags & INSTR_DEBUG_CORRELATED ? "debug-info" : "binary-file");
		return raw_header_check_sections(&header, &loaded->file.input,
		                                 RAW_SECTION_COUNT - 1);
	}
	if ((err = read_and_count(loaded, warnings, &census)))
		return err;
	if (profile->origin.dumps > 1)
		write_any(out, profile->origin.dumps, "dump");
	buffer_char(out, '\n');
	write_counters(profile, &census, out);
	// Compilers other than clang hash functions differently, so the hashes narrow only the "Use
	// with" line, and not the "Made by" line.
	struct version_range versions =
		instr_narrow_versions(&census.needs, instr_version_range(&profile->origin));
	write_makers(out, makers);
	write_users(&profile->origin, indexed_writers(versions.oldest).first, out);
	return NULL;
}

static void write_memprof(const struct memprof_profile *profile, struct buffer *out)
{
	write_count(out, "  MemProf:  ", profile->functions.len, "function");
	write_any(out, profile->allocations.len, "allocation site");
	write_any(out, profile->calls.len, "call site");
	write_any(out, profile->accesses.len, "data access record");
	write_any(out, profile->cold_symbols.len + profile->cold_hashes.len, "known cold item");
	buffer_char(out, '\n');
}

static void describe_indexed(const struct profile_file *file, const struct census *census,
                             struct buffer *out)
{
	static const char *const memprof_readers[] = { "15 to 19", "19", "19 or later",
		                                       "19 or later", "21 or later" };
	const struct instr_origin *origin = &file->instr.origin;
	bool has_memprof = origin->flags & INSTR_MEMPROF;
	struct releases native = indexed_writers(origin->version);
	unsigned first_reader = native.first;

	buffer_printf(out, ", version %" PRIu32, origin->version);
	if (has_memprof)
		buffer_printf(out, ", with MemProf version %" PRIu32, file->memprof_header.version);
	buffer_char(out, '\n');
	if (origin->has_records || !has_memprof)
		write_counters(&file->instr, census, out);
	if (has_memprof)
		write_memprof(&file->memprof, out);
	buffer_text(out, "  Format:   that of ");
	releases_write(out, native);
	buffer_text(out, "; the counts may come from another release\n");
	// A compiler that cannot read the MemProf section rejects the whole file, counters
	// included.
	if (file->memprof_header.version >= MEMPROF_OLDEST_WRITTEN_VERSION)
		first_reader = (unsigned)max_u64(
			first_reader,
			10 * (uint64_t)memprof_first_reader(file->memprof_header.version));
	if (origin->has_records || !has_memprof)
		write_users(origin, first_reader, out);
	if (has_memprof)
		buffer_printf(out, "  Use with: LLVM %s: clang -fmemory-profile-use=FILE\n",
		              memprof_readers[file->memprof_header.version]);
}

static void describe_text(const struct instr_profile *profile, const struct census *census,
                          struct buffer *out)
{
	const struct instr_provenance provenance = { 0 };

	buffer_char(out, '\n');
	write_counters(profile, census, out);
	buffer_text(out, "  Format:   that of any release\n");
	uint32_t version =
		instr_choose_version(profile, &provenance, &(struct instr_target){ 0 }, NULL);
	write_users(&profile->origin, indexed_writers(version).first, out);
}

static bool has_md5_tables(const struct sample_origin *origin)
{
	FOR_EACH(section, &origin->sections)
		if ((section->type == SECTION_NAMES && (section->flags & NAMES_INDEXED)) ||
		    (section->type == SECTION_SYMBOLS && (section->flags & SYMBOLS_MD5)))
			return true;
	return false;
}

// `readers` is empty if any clang will do.
static void find_sample_releases(const struct sample_origin *origin, const char **writers,
                                 const char **readers)
{
	static const char *const by_format[] = {
		[SAMPLE_FORMAT_EXTBINARY] = "LLVM 10 or later",
		[SAMPLE_FORMAT_BINARY] = "any release",
		[SAMPLE_FORMAT_TEXT] = "any release",
		[SAMPLE_FORMAT_COMPACT] = "LLVM 7 to 16",
		[SAMPLE_FORMAT_GCOV] = "AutoFDO's tools for GCC",
	};

	*writers = by_format[origin->format];
	*readers = "";
	if (origin->format == SAMPLE_FORMAT_COMPACT) {
		*readers = "LLVM 7 to 16, or a later one after pgokit merge: ";
	} else if (has_md5_tables(origin)) {
		*writers = "an LLVM after 23";
		*readers = "that LLVM, or an earlier one after pgokit merge: ";
	} else if (origin->format == SAMPLE_FORMAT_EXTBINARY && origin->version != SAMPLE_VERSION) {
		*writers = "LLVM 23 or later";
		*readers = "LLVM 23 or later, or an earlier one after pgokit merge: ";
	}
}

static void describe_samples(const struct profile_file *file, struct buffer *out)
{
	static const char *const marks[] = { "calling contexts", "pseudo-probes", "pre-inlined",
		                             "flow-sensitive discriminators", "partial" };
	const struct sample_profile *profile = &file->samples;
	enum sample_format format = file->sample_origin.format;
	const char *writers, *readers;
	uint64_t total = 0;

	find_sample_releases(&file->sample_origin, &writers, &readers);
	buffer_printf(out, ", %s\n  Kind:     samples", sample_format_name(format));
	for (size_t bit = 0; bit < ARRAY_LEN(marks); bit++)
		if (profile->flags >> bit & 1)
			buffer_printf(out, ", %s", marks[bit]);
	FOR_EACH(function, &profile->functions)
		total = saturating_add(total, (*function)->total);
	write_count(out, "\n  Holds:    ", profile->functions.len,
	            profile->flags & SAMPLE_CONTEXTS ? "context" : "function");
	write_any(out, total, "sample");
	write_any(out, profile->symbols.len, "listed symbol");
	buffer_printf(
		out, "\n  Format:   that of %s\n  Use with: %sclang -fprofile-sample-use=FILE %s\n",
		writers, readers,
		profile->flags & SAMPLE_PROBES
			? "-fpseudo-probe-for-profiling"
			: "-gline-tables-only, rustc -Zprofile-sample-use=FILE -Cdebuginfo=1");
}

static struct pgokit_error *describe_raw_memprof(struct input *file, struct buffer *out)
{
	static const struct releases writers[] = { [1] = { 140, 150 },
		                                   [2] = { 160, 160 },
		                                   [3] = { 170, 180 },
		                                   [4] = { 190, 210 },
		                                   [5] = { 220, 230 } };
	AUTO(memprof_raw_free) struct memprof_raw raw = { 0 };
	struct pgokit_error *err;
	struct str bytes;

	if ((err = input_contents(file, &bytes)))
		return err;
	uint64_t version = memprof_raw_version(bytes);
	buffer_printf(out, ", version %" PRIu64 "\n", version);
	if (version == 1 || version == 2) {
		write_makers(out, writers[version]);
		buffer_text(
			out,
			"  Use with: that release's llvm-profdata; pgokit reads versions 3 to 5\n");
		return NULL;
	}
	if ((err = memprof_raw_read(bytes, file->path, &raw)))
		return err;
	write_count(out, "  Holds:    ", raw.contexts.len, "allocation context");
	buffer_char(out, '\n');
	write_makers(out, writers[version]);
	buffer_text(out, "  Use with: pgokit merge --profiled-binary=PROGRAM first, and then LLVM "
	                 "19 or later: clang -fmemory-profile-use=FILE\n");
	return NULL;
}

static struct pgokit_error *describe(struct loaded_profile *loaded, const struct warnings *warnings,
                                     struct buffer *out)
{
	struct profile_file *file = &loaded->file;
	struct census census;
	struct pgokit_error *err;

	buffer_printf(out, "%s: %s", file->input.path, profile_format_phrase(file->format));
	if (file->format == PROFILE_INSTR_RAW)
		return describe_raw(loaded, warnings, out);
	if (file->format == PROFILE_MEMPROF_RAW)
		return describe_raw_memprof(&file->input, out);
	if ((err = read_and_count(loaded, warnings, &census)))
		return err;
	if (file->format == PROFILE_INSTR_INDEXED) {
		describe_indexed(file, &census, out);
	} else if (file->format == PROFILE_INSTR_TEXT) {
		describe_text(&file->instr, &census, out);
	} else if (file->format == PROFILE_SAMPLE) {
		describe_samples(file, out);
	} else if (file->format == PROFILE_MEMPROF_YAML) {
		buffer_char(out, '\n');
		write_memprof(&file->memprof, out);
		buffer_text(out,
		            "  Format:   that of LLVM 20 or later\n  Use with: pgokit merge first, "
		            "and then clang -fmemory-profile-use=FILE\n");
	} else {
		buffer_text(out, "; a program that is killed before it exits leaves one\n");
	}
	return NULL;
}

struct pgokit_error *profile_describe(const char *path, const struct warnings *warnings,
                                      struct buffer *out)
{
	AUTO(profile_close) struct loaded_profile loaded = { 0 };
	size_t start = out->len;
	struct pgokit_error *err;

	if ((err = profile_open(path, &(struct read_options){ 0 }, &loaded)) ||
	    (err = describe(&loaded, warnings, out))) {
		out->len = start;
		return err;
	}
	return buffer_error(out);
}
