#include "perf/data/moved_code.h"

#include <elf.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "base/numbers.h"

static bool is_anonymous(const struct area *area)
{
	return !area->path.len || mapped_path_is_anonymous(area->path);
}

// Whether the area is a part of the binary, if that was loaded `bias` bytes above its link-time
// addresses.
static bool is_part_of(const struct area *area, const struct binary *binary, uint64_t bias)
{
	FOR_EACH(segment, &binary->segments)
		if (area->start - area->file_offset ==
		    bias + segment->address - segment->file_offset)
			return true;
	return false;
}

// Anonymous memory keeps standing for what it covers when it is mapped again, as mprotect() does.
bool moved_code_map(const struct mapped_files *files, struct mappings *mappings, uint32_t pid,
                    struct mapping anonymous)
{
	const struct process *process = mappings_of(mappings, pid);
	AUTO_VECTOR(struct mapping) pieces = { 0 };

	if (process)
		FOR_EACH(old, process) {
			size_t file = old->covered ? old->covered - 1 : old->file;
			const struct recorded_binary *binary = mapped_files_binary(files, file);
			struct mapping piece = { .start = max_u64(old->start, anonymous.start),
				                 .end = min_u64(old->end, anonymous.end) };
			if (!binary || piece.start >= piece.end)
				continue;
			piece.file_offset = old->file_offset + piece.start - old->start;
			piece.file = binary->binary->is_program ? file : anonymous.file;
			piece.covered = binary->binary->is_program ? 0 : file + 1;
			if (!VECTOR_PUSH(&pieces, piece))
				return false;
		}
	if (!mappings_add(mappings, pid, anonymous))
		return false;
	FOR_EACH(piece, &pieces)
		if (!mappings_add(mappings, pid, *piece))
			return false;
	return true;
}

void moved_code_examine(const struct mapped_files *files, uint32_t pid, struct mapping *mapping)
{
	const struct recorded_binary *binary = mapped_files_binary(files, mapping->covered - 1);
	struct str path = mapped_path_on_disk(files->items[mapping->covered - 1].path);
	AUTO(areas_free) struct areas areas = { 0 };

	mapping->is_examined = true;
	error_free(areas_read(pid, &areas)); // A process that has gone shows nothing.
	if (!binary)
		return;
	FOR_EACH(code, &binary->binary->segments) {
		uint64_t bias =
			mapping->start - mapping->file_offset + code->file_offset - code->address;
		FOR_EACH(area, &areas)
			if (code->is_executable &&
			    str_equal(mapped_path_on_disk(area->path), path) &&
			    is_part_of(area, binary->binary, bias)) {
				mapping->file = mapping->covered - 1;
				mapping->covered = 0;
				return;
			}
	}
}

struct search {
	const struct areas *areas;
	void (*visit)(void *context, const struct code_range *code);
	void *context;
};

static void visit_overlaps(const struct search *search, const struct binary *binary, uint64_t bias,
                           struct str path)
{
	FOR_EACH(segment, &binary->segments)
		FOR_EACH(area, search->areas) {
			uint64_t start = bias + segment->address;
			struct code_range code = { max_u64(start, area->start),
				                   min_u64(start + segment->file_size, area->end),
				                   0, path };
			code.file_offset = segment->file_offset + code.start - start;
			if (segment->is_executable && area->is_code && is_anonymous(area) &&
			    code.start < code.end)
				search->visit(search->context, &code);
		}
}

// The kernel remembers where a program started, which gives its place even if all of it has moved.
static uint64_t read_entry(uint32_t pid)
{
	uint64_t pair[2], entry = 0;
	char path[32];

	snprintf(path, sizeof(path), "/proc/%u/auxv", pid);
	FILE *file = fopen(path, "re");
	if (!file)
		return 0;
	while (!entry && fread(pair, sizeof(pair), 1, file) == 1)
		entry = pair[0] == AT_ENTRY ? pair[1] : 0;
	fclose(file);
	return entry;
}

static void search_program(const struct search *search, uint32_t pid)
{
	AUTO(binary_close) struct binary *binary = NULL;
	char link[32], path[PATH_MAX];
	uint64_t entry = read_entry(pid);

	snprintf(link, sizeof(link), "/proc/%u/exe", pid);
	ssize_t len = readlink(link, path, sizeof(path));
	error_free(binary_open(link, &binary));
	if (len > 0 && entry && binary && binary->is_program && binary->pointer_size == 8)
		visit_overlaps(search, binary, entry - binary->entry,
		               (struct str){ path, (size_t)len });
}

// `after` is a mapping of a file that is the first to follow anonymous code. A loaded library has
// its data there. The offsets in a file can be ambiguous, so each segment that holds the offset is
// tried, and all of the library's nearby mappings must agree with the result.
static void search_library(const struct search *search, uint32_t pid, const struct area *after)
{
	AUTO(binary_close) struct binary *binary = NULL;
	uint64_t page = (uint64_t)getpagesize();
	char path[PATH_MAX + 32];

	snprintf(path, sizeof(path), "/proc/%u/root%.*s", pid, STR_ARGS(after->path));
	if (!str_starts_with(after->path, "/") || str_starts_with(after->path, "/dev/"))
		return;
	error_free(binary_open(path, &binary));
	if (!binary || binary->is_program || !binary->segments.len)
		return;
	const struct binary_segment *last = &binary->segments.items[binary->segments.len - 1];
	FOR_EACH(segment, &binary->segments) {
		uint64_t bias =
			after->start - after->file_offset + segment->file_offset - segment->address;
		uint64_t end = bias + last->address + last->file_size;
		bool agrees = after->file_offset + page > segment->file_offset &&
		              after->file_offset < segment->file_offset + segment->file_size;
		bool has_end = false;
		FOR_EACH(area, search->areas) {
			bool is_same = str_equal(area->path, after->path);
			if (area->end <= bias + binary->segments.items->address ||
			    area->start >= end)
				continue;
			agrees &= is_same ? is_part_of(area, binary, bias) : is_anonymous(area);
			has_end |= is_same && area->end >= end &&
			           area->start - area->file_offset ==
			                   bias + last->address - last->file_offset;
		}
		if (agrees && has_end) {
			visit_overlaps(search, binary, bias, after->path);
			return;
		}
	}
}

void moved_code_find(uint32_t pid, const struct areas *areas,
                     void (*visit)(void *context, const struct code_range *code), void *context)
{
	struct search search = { areas, visit, context };
	bool has_anonymous_code = false, follows_code = false;

	FOR_EACH(area, areas) {
		if (is_anonymous(area)) {
			has_anonymous_code |= area->is_code;
			follows_code |= area->is_code;
		} else if (follows_code) {
			search_library(&search, pid, area);
			follows_code = false;
		}
	}
	if (has_anonymous_code)
		search_program(&search, pid);
}
