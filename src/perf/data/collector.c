#include "perf/data/collector.h"

#include <inttypes.h>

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
			uint64_t address;
			size_t branches_offset, branches_size;
		};
		struct mapping mapping;
		uint32_t parent;
	};
};

static bool is_binary(const struct collector *c, const struct mapping *mapping)
{
	enum file_match match = c->files.items[mapping->file].match;

	return match == FILE_SAME_BUILD || match == FILE_SAME_NAME;
}

bool collector_runs_binary(const struct collector *c, uint32_t pid)
{
	const struct process *process = mappings_of(&c->mappings, pid);

	if (process)
		FOR_EACH(mapping, process)
			if (is_binary(c, mapping))
				return true;
	return false;
}

// Translates a run-time address to the binary's link-time address. Returns OUTSIDE if the address
// is not in the binary's code.
static uint64_t translate(const struct collector *c, const struct process *process,
                          uint64_t address)
{
	const struct mapping *mapping = mappings_find(process, address);

	if (!mapping || !is_binary(c, mapping))
		return OUTSIDE;
	uint64_t offset = address - mapping->start + mapping->file_offset;
	FOR_EACH(segment, &c->files.binary->segments)
		if (segment->is_executable && offset - segment->file_offset < segment->file_size)
			return offset - segment->file_offset + segment->address;
	return OUTSIDE;
}

// Counts the branches in one branch stack, and the runs between them. The stack is ordered newest
// first, so a run goes from one entry's target to the source of the entry before it.
static bool count_trace(struct collector *c, const struct process *process, const char *branches,
                        size_t size)
{
	uint64_t run_end = OUTSIDE;
	bool is_inside = false;

	for (size_t at = 0; at < size; at += BRANCH_SIZE) {
		uint64_t from = translate(c, process, load_u64(branches + at, HOST_IS_BIG_ENDIAN));
		uint64_t to =
			translate(c, process, load_u64(branches + at + 8, HOST_IS_BIG_ENDIAN));
		if (to != OUTSIDE && !pair_counts_add(&c->recorded.branches, from, to, 1))
			return false;
		if (run_end != OUTSIDE && to <= run_end) {
			is_inside = true;
			if (!pair_counts_add(&c->recorded.runs, to, run_end, 1))
				return false;
		}
		run_end = from;
	}
	c->recorded.traces++;
	c->recorded.traces_inside += is_inside;
	return true;
}

static bool count_sample(struct collector *c, const struct waiting_record *sample)
{
	const struct process *process = mappings_of(&c->mappings, sample->pid);
	const struct mapping *mapping = mappings_find(process, sample->address);

	if (mapping)
		c->files.items[mapping->file].samples++;
	if (sample->action == COUNT_TRACE)
		return count_trace(c, process,
		                   buffer_contents(&c->branches).data + sample->branches_offset,
		                   sample->branches_size);
	uint64_t address = translate(c, process, sample->address);
	c->recorded.samples++;
	c->recorded.samples_inside += address != OUTSIDE;
	return address == OUTSIDE || pair_counts_add(&c->recorded.hits, address, 0, 1);
}

static bool apply(struct collector *c, const struct waiting_record *record)
{
	switch (record->action) {
	case MAP:
		return mappings_add(&c->mappings, record->pid, record->mapping);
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
		entry.branches_size = record->sample.branches.len;
		buffer_str(&c->branches, record->sample.branches);
	}
	return enqueue(c, record, entry);
}

static struct pgokit_error *add_mapping(struct collector *c, const struct record *record)
{
	struct mapping mapping = { record->file.start,
		                   saturating_add(record->file.start, record->file.size),
		                   record->file.file_offset, 0 };
	struct pgokit_error *err;

	if (!record->file.is_code)
		return NULL;
	if ((err = mapped_files_get(&c->files, record->file.path, record->file.build_id,
	                            &mapping.file)))
		return err;
	return enqueue(c, record, (struct waiting_record){ .action = MAP, .mapping = mapping });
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
		c->recorded.lost = saturating_add(c->recorded.lost, record.lost);
		return NULL;
	case PERF_RECORD_LOST_SAMPLES:
		c->summed_lost = saturating_add(c->summed_lost, record.lost);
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
	struct recorded_counts *recorded = &c->recorded;
	struct pgokit_error *err = flush_waiting(c, UINT64_MAX, 0);

	if (err)
		return err;
	recorded->lost = max_u64(recorded->lost, c->summed_lost);
	pair_counts_finish(&recorded->hits);
	pair_counts_finish(&recorded->runs);
	pair_counts_finish(&recorded->branches);
	if (c->unused_samples && !recorded->samples && !recorded->traces)
		return error_new(ERROR_INVALID,
		                 "the recorded events do not say how often code runs; "
		                 "record cycles or cpu-clock");
	if (c->unused_samples)
		warning(warnings, "%" PRIu64 " samples of other events are left out",
		        c->unused_samples);
	return mapped_files_check(&c->files, recorded->samples_inside || recorded->traces_inside,
	                          warnings);
}

void collector_free(struct collector *c)
{
	mapped_files_free(&c->files);
	event_list_free(&c->events);
	mappings_free(&c->mappings);
	recorded_counts_free(&c->recorded);
	free(c->waiting.items);
	buffer_free(&c->branches);
	buffer_free(&c->spare_branches);
}
