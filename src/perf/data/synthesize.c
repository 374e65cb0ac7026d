#include "perf/data/synthesize.h"

#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "binary/binary.h"
#include "perf/data/moved_code.h"

enum {
	// The size of the sample_id trailer: thread, time and ID. It is filled with zeros, so that
	// the record sorts before all others.
	TRAILER_SIZE = 24,
};

struct mapping_head {
	struct perf_event_header header;
	uint32_t pid, thread;
	uint64_t start, size, file_offset;
	uint8_t build_id_size, reserved[3], build_id[MAX_BUILD_ID];
	uint32_t protection, flags;
};

void synthesize_header(struct buffer *out)
{
	uint64_t header[] = { PERF_DATA_MAGIC, 2 * sizeof(uint64_t) };

	buffer_bytes(out, header, sizeof(header));
}

void synthesize_event(const struct perf_event_attr *event, uint64_t id, struct buffer *out)
{
	struct perf_event_header header = { RECORD_EVENT, 0,
		                            sizeof(header) + sizeof(*event) + sizeof(id) };

	buffer_bytes(out, &header, sizeof(header));
	buffer_bytes(out, event, sizeof(*event));
	buffer_bytes(out, &id, sizeof(id));
}

void synthesize_round(struct buffer *out)
{
	struct perf_event_header header = { RECORD_ROUND, 0, sizeof(header) };

	buffer_bytes(out, &header, sizeof(header));
}

void synthesize_lost(uint64_t total, struct buffer *out)
{
	struct perf_event_header header = { PERF_RECORD_LOST_SAMPLES, 0,
		                            sizeof(header) + sizeof(total) + TRAILER_SIZE };

	buffer_bytes(out, &header, sizeof(header));
	buffer_bytes(out, &total, sizeof(total));
	buffer_fill(out, 0, TRAILER_SIZE);
}

// Fills in the build ID of a mapped file. The file is opened through /proc, because it may be in a
// container, and the main program may have been replaced on disk since it started.
static void identify(pid_t pid, struct str path, struct mapping_head *head)
{
	AUTO(binary_close) struct binary *binary = NULL;
	char reachable[PATH_MAX + 32], program[PATH_MAX];

	snprintf(reachable, sizeof(reachable), "/proc/%d/exe", pid);
	ssize_t len = readlink(reachable, program, sizeof(program));
	if (len < 0 || !str_equal(path, (struct str){ program, (size_t)len }))
		snprintf(reachable, sizeof(reachable), "/proc/%d/root%.*s", pid, STR_ARGS(path));
	error_free(binary_open(reachable, &binary));
	if (binary && binary->build_id.len) {
		head->header.misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
		head->build_id_size = (uint8_t)min_u64(binary->build_id.len, MAX_BUILD_ID);
		memcpy(head->build_id, binary->build_id.data, head->build_id_size);
	}
}

struct mapping_writer {
	pid_t pid, thread;
	struct buffer *out;
};

static void write_mapping(void *context, const struct code_range *code)
{
	const struct mapping_writer *writer = context;
	size_t zeros = 1 + padding_to_8(code->path.len + 1) + TRAILER_SIZE;
	struct mapping_head head = { .header = { PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER,
		                                 (uint16_t)(sizeof(head) + code->path.len +
		                                            zeros) },
		                     .pid = (uint32_t)writer->pid,
		                     .thread = (uint32_t)writer->pid,
		                     .start = code->start,
		                     .size = code->end - code->start,
		                     .file_offset = code->file_offset,
		                     .protection = PROT_READ | PROT_EXEC,
		                     .flags = MAP_PRIVATE };

	if (code->path.len > PATH_MAX)
		return;
	identify(writer->thread, code->path, &head);
	buffer_bytes(writer->out, &head, sizeof(head));
	buffer_str(writer->out, code->path);
	buffer_fill(writer->out, 0, zeros);
}

struct pgokit_error *synthesize_mappings(pid_t pid, pid_t thread, struct buffer *out)
{
	AUTO(areas_free) struct areas areas = { 0 };
	struct mapping_writer writer = { pid, thread, out };
	struct pgokit_error *err = areas_read((uint32_t)thread, &areas);

	if (err)
		return err;
	FOR_EACH(area, &areas)
		if (area->is_code)
			write_mapping(&writer,
			              &(struct code_range){
					      area->start, area->end, area->file_offset,
					      area->path.len ? area->path : str_from("//anon") });
	// These come last, so that they replace the anonymous mappings at the same addresses.
	moved_code_find((uint32_t)thread, &areas, write_mapping, &writer);
	return NULL;
}
