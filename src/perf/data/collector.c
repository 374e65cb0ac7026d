#include "perf/data/collector.h"

#include <inttypes.h>

#include "perf/data/discovery.h"
#include "perf/data/moved_code.h"
#include "perf/data/tally.h"

// This limit bounds memory for a stream that has no round markers. It is enough for two rounds of
// 64 full ring buffers of perf's default size.
enum {
	MAX_WAITING_BYTES = 64 << 20
};

enum action {
	COUNT_HIT,
	COUNT_TRACE,
	MAP,
	FORK,
	EXEC,
};

struct waiting_record {
	uint64_t time, arrival;
	uint32_t pid;
	enum action action;
	union {
		struct {
			uint64_t address, weight;
			size_t branches_offset;
			uint32_t branches_size;
			bool looks_ahead;
		};
		struct {
			uint64_t start, end, file_offset;
			size_t file;
		} mapping;
		uint32_t parent;
	};
};

static bool count_sample(struct collector *c, const struct waiting_record *sample)
{
	if (sample->action == COUNT_HIT)
		return tally_hit(&c->files, &c->mappings, sample->pid, sample->address);
	struct str branches = { buffer_contents(&c->branches).data + sample->branches_offset,
		                sample->branches_size };
	return tally_trace(
		&c->files, &c->mappings, sample->pid,
		&(struct trace){ sample->address, branches, sample->weight, sample->looks_ahead });
}

static bool map(struct collector *c, const struct waiting_record *record)
{
	const struct mapping mapping = { .start = record->mapping.start,
		                         .end = record->mapping.end,
		                         .file_offset = record->mapping.file_offset,
		                         .file = record->mapping.file };
	const struct mapped_file *file = &c->files.items[mapping.file];

	// A file in memory that has a build ID is a whole binary, and not a copy of some pages.
	if (!file->build_id.len && mapped_path_is_anonymous(file->path))
		return moved_code_map(&c->files, &c->mappings, record->pid, mapping);
	return mappings_add(&c->mappings, record->pid, mapping);
}

static bool apply(struct collector *c, const struct waiting_record *record)
{
	switch (record->action) {
	case MAP:
		return map(c, record);
	case FORK:
		return mappings_fork(&c->mappings, record->parent, record->pid);
	case EXEC:
		mappings_exec(&c->mappings, record->pid);
		return true;
	default:
		return count_sample(c, record);
	}
}

static int compare_times(const void *a, const void *b)
{
	const struct waiting_record *x = a, *y = b;

	return x->time != y->time ? COMPARE(x->time, y->time) : COMPARE(x->arrival, y->arrival);
}

// Applies the waiting records with timestamps up to `time`, and in any case the oldest `minimum`.
static struct pgokit_error *flush_waiting(struct collector *c, uint64_t time, size_t minimum)
{
	size_t kept = 0;

	for (size_t i = 1; i < c->waiting.len; i++)
		if (c->waiting.items[i].time < c->waiting.items[i - 1].time) {
			mem_sort(c->waiting.items, c->waiting.len, sizeof(*c->waiting.items),
			         compare_times);
			break;
		}
	c->spare_branches.len = 0;
	for (size_t i = 0; i < c->waiting.len; i++) {
		struct waiting_record record = c->waiting.items[i];
		if (record.time <= time || i < minimum) {
			if (!apply(c, &record))
				return error_no_memory();
			continue;
		}
		if (record.action == COUNT_TRACE) {
			const char *branches =
				buffer_contents(&c->branches).data + record.branches_offset;
			record.branches_offset = c->spare_branches.len;
			buffer_bytes(&c->spare_branches, branches, record.branches_size);
		}
		c->waiting.items[kept++] = record;
	}
	c->waiting.len = kept;
	struct buffer kept_branches = c->spare_branches;
	c->spare_branches = c->branches;
	c->branches = kept_branches;
	return buffer_error(&c->branches);
}

static struct pgokit_error *enqueue(struct collector *c, const struct record *record,
                                    struct waiting_record entry)
{
	// The records that perf synthesises have a timestamp of 0 or of all ones. Both must sort
	// first.
	entry.time = record->time == UINT64_MAX ? 0 : record->time;
	entry.arrival = c->arrivals++;
	entry.pid = record->pid;
	c->newest_time = max_u64(c->newest_time, entry.time);
	if (c->branches.failed || !VECTOR_PUSH(&c->waiting, entry))
		return error_no_memory();
	if (c->waiting.len * sizeof(entry) + c->branches.len > MAX_WAITING_BYTES)
		return flush_waiting(c, 0, c->waiting.len / 2);
	return NULL;
}

static struct pgokit_error *add_sample(struct collector *c, const struct record *record)
{
	struct waiting_record entry = { .action = COUNT_HIT, .address = record->sample.address };

	if (record->sample.use == EVENT_UNUSED) {
		c->unused_samples++;
		return NULL;
	}
	if (record->sample.use == EVENT_TRACES) {
		entry.action = COUNT_TRACE;
		entry.branches_offset = c->branches.len;
		entry.branches_size = (uint32_t)record->sample.branches.len;
		entry.weight = record->sample.weight;
		entry.looks_ahead = record->sample.looks_ahead;
		buffer_str(&c->branches, record->sample.branches);
	}
	return enqueue(c, record, entry);
}

static struct pgokit_error *add_mapping(struct collector *c, const struct record *record)
{
	const struct file_identity identity = { record->file.path, record->file.build_id,
		                                record->file.inode };
	struct waiting_record entry = {
		.action = MAP,
		.mapping = { record->file.start,
		             saturating_add(record->file.start, record->file.size),
		             record->file.file_offset, 0 },
	};
	struct pgokit_error *err;

	if (!record->file.is_code)
		return NULL;
	if ((err = mapped_files_get(&c->files, identity, &entry.mapping.file)) ||
	    (c->files.takes_all &&
	     (err = discovery_try(&c->files, entry.mapping.file, record->pid))))
		return err;
	return enqueue(c, record, entry);
}

static struct pgokit_error *add_event(struct collector *c, struct cursor in)
{
	struct str attribute, ids;
	struct pgokit_error *err;

	if ((err = cursor_skip(&in, RECORD_HEADER_SIZE)) ||
	    (err = cursor_need(&in, PERF_ATTR_SIZE_VER0)) ||
	    (err = cursor_bytes(&in, load_u32(in.next + 4, in.big_endian), &attribute)) ||
	    (err = cursor_bytes(&in, cursor_left(&in), &ids)))
		return err;
	return error_prefix(event_list_add(&c->events, attribute, ids), "%s: ", in.path);
}

struct pgokit_error *collector_add(struct collector *c, struct cursor in)
{
	struct record record;
	struct pgokit_error *err = record_parse(&c->events, in, &record);

	if (err)
		return err;
	switch (record.type) {
	case PERF_RECORD_SAMPLE:
		return add_sample(c, &record);
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		return add_mapping(c, &record);
	case PERF_RECORD_COMM:
		if (!(record.misc & PERF_RECORD_MISC_COMM_EXEC))
			return NULL;
		return enqueue(c, &record, (struct waiting_record){ .action = EXEC });
	case PERF_RECORD_FORK:
		// A new thread shares its process's mappings. A process that was already running
		// when perf started gets mmap records of its own. Neither needs a copy of the
		// parent's mappings.
		if (record.pid == record.parent || (record.misc & PERF_RECORD_MISC_FORK_EXEC))
			return NULL;
		return enqueue(c, &record,
		               (struct waiting_record){ .action = FORK, .parent = record.parent });
	case PERF_RECORD_LOST:
		c->lost = saturating_add(c->lost, record.lost);
		return NULL;
	case PERF_RECORD_LOST_SAMPLES:
		c->summed_lost = saturating_add(c->summed_lost, record.lost);
		return NULL;
	case RECORD_AUX_INFO:
		c->has_processor_trace = true;
		return NULL;
	case RECORD_EVENT:
		return add_event(c, in);
	case RECORD_BUILD_ID:
		return mapped_files_identify(&c->files, record.file.path, record.file.build_id);
	case RECORD_ROUND:
		err = flush_waiting(c, c->previous_round_time, 0);
		c->previous_round_time = c->newest_time;
		return err;
	default:
		return NULL;
	}
}

struct pgokit_error *collector_finish(struct collector *c, const struct warnings *warnings)
{
	struct pgokit_error *err = flush_waiting(c, UINT64_MAX, 0);

	if (err)
		return err;
	c->lost = max_u64(c->lost, c->summed_lost);
	FOR_EACH(binary, &c->files.binaries) {
		binary->recorded.samples = c->files.samples;
		binary->recorded.traces = c->files.traces;
		binary->recorded.lost = c->lost;
		recorded_counts_finish(&binary->recorded);
	}
	if (c->has_processor_trace && !c->files.samples && !c->files.traces)
		return error_new(
			ERROR_UNSUPPORTED,
			"the recording holds a processor's trace; turn that into samples with "
			"perf inject --itrace=i1000il64 --strip");
	if (c->unused_samples && !c->files.samples && !c->files.traces)
		return error_new(ERROR_INVALID,
		                 "the recorded events do not say how often code runs; "
		                 "record cycles or cpu-clock");
	if (c->unused_samples)
		warning(warnings, "%" PRIu64 " samples of other events are left out",
		        c->unused_samples);
	return NULL;
}

void collector_free(struct collector *c)
{
	mapped_files_free(&c->files);
	event_list_free(&c->events);
	mappings_free(&c->mappings);
	free(c->waiting.items);
	buffer_free(&c->branches);
	buffer_free(&c->spare_branches);
}
