#include "perf/data/synthesize.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "binary/binary.h"

enum {
	IDS_PER_RECORD = 4096, // The IDs are split over records, whose size field has 16 bits.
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

void synthesize_event(const struct perf_event_attr *event, struct str ids, struct buffer *out)
{
	while (ids.len) {
		size_t size = min_u64(ids.len, IDS_PER_RECORD * sizeof(uint64_t));
		struct perf_event_header header = {
			RECORD_EVENT, 0, (uint16_t)(sizeof(header) + sizeof(*event) + size)
		};
		buffer_bytes(out, &header, sizeof(header));
		buffer_bytes(out, event, sizeof(*event));
		buffer_bytes(out, ids.data, size);
		ids = str_skip(ids, size);
	}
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

// Parses a line of /proc/PID/maps: "START-END r-xp OFFSET DEVICE INODE   PATH".
static void add_mapping(pid_t pid, struct str line, struct buffer *out)
{
	struct mapping_head head = { .header = { PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER, 0 },
		                     .pid = (uint32_t)pid,
		                     .thread = (uint32_t)pid,
		                     .protection = PROT_READ | PROT_EXEC,
		                     .flags = MAP_PRIVATE };
	struct str fields[5], start, end, path, rest;

	for (size_t i = 0; i < ARRAY_LEN(fields); i++)
		str_split(line, ' ', &fields[i], &line);
	str_split(str_trim(line), '\n', &path, &rest);
	str_split(fields[0], '-', &start, &end);
	if (!str_contains(fields[1], "x") || !path.len || path.len > PATH_MAX ||
	    !str_to_u64(start, 16, &head.start) || !str_to_u64(end, 16, &head.size) ||
	    !str_to_u64(fields[2], 16, &head.file_offset))
		return;
	head.size -= head.start;
	identify(pid, path, &head);
	size_t zeros = 1 + padding_to_8(path.len + 1) + TRAILER_SIZE;
	head.header.size = (uint16_t)(sizeof(head) + path.len + zeros);
	buffer_bytes(out, &head, sizeof(head));
	buffer_str(out, path);
	buffer_fill(out, 0, zeros);
}

struct pgokit_error *synthesize_mappings(pid_t pid, struct buffer *out)
{
	AUTO_FREE char *line = NULL;
	size_t capacity = 0;
	char path[40];

	snprintf(path, sizeof(path), "/proc/%d/maps", pid);
	FILE *file = fopen(path, "re");
	if (!file)
		return error_system(errno, "%s", path);
	while (getline(&line, &capacity, file) > 0)
		add_mapping(pid, str_from(line), out);
	fclose(file);
	return NULL;
}
