#include "perf/data/tally.h"

#include "perf/data/moved_code.h"
#include "perf/data/records.h"

// A range of run-time addresses that all translate in the same way.
struct window {
	uint64_t start, size;
	uint64_t shift;                 // what to add for the link-time address
	struct recorded_binary *binary; // NULL if the code is not profiled
};

// The two windows that were used last are kept, because a trace mostly stays in one file, or goes
// back and forth between two.
struct translator {
	struct mapped_files *files;
	const struct process *process;
	uint32_t pid;
	struct window latest, earlier;
};

struct place {
	struct recorded_binary *binary;
	uint64_t address; // meaningless without a binary
};

static const struct mapping *find_mapping(const struct translator *t, uint64_t address)
{
	struct mapping *mapping = mappings_find(t->process, address);

	if (mapping && mapping->covered && !mapping->is_examined && t->files->is_live)
		moved_code_examine(t->files, t->pid, mapping);
	return mapping;
}

static struct window find_window(const struct translator *t, uint64_t address)
{
	const struct mapping *mapping = find_mapping(t, address);

	if (!mapping)
		return (struct window){ 0 };
	struct recorded_binary *binary = mapped_files_binary(t->files, mapping->file);
	if (!binary)
		return (struct window){ .start = mapping->start,
			                .size = mapping->end - mapping->start };
	uint64_t offset = address - mapping->start + mapping->file_offset;
	FOR_EACH(segment, &binary->binary->segments) {
		uint64_t depth = offset - segment->file_offset;
		if (!segment->is_executable || depth >= segment->file_size)
			continue;
		uint64_t before = min_u64(depth, address - mapping->start);
		uint64_t after = min_u64(segment->file_size - depth, mapping->end - address);
		return (struct window){ address - before, before + after,
			                segment->address + depth - address, binary };
	}
	return (struct window){ 0 };
}

static void move_window(struct translator *t, uint64_t address)
{
	struct window other = t->earlier;

	t->earlier = t->latest;
	t->latest = address - other.start < other.size ? other : find_window(t, address);
}

static inline struct place translate(struct translator *t, uint64_t address)
{
	if (address - t->latest.start >= t->latest.size)
		move_window(t, address);
	return (struct place){ t->latest.binary, address + t->latest.shift };
}

static void count_for_file(const struct translator *t, uint64_t address, bool is_trace)
{
	const struct mapping *mapping = find_mapping(t, address);

	++*(is_trace ? &t->files->traces : &t->files->samples);
	if (!mapping)
		return;
	struct mapped_file *file = &t->files->items[mapping->file];
	++*(is_trace ? &file->traces : &file->samples);
	if (mapping->covered)
		t->files->items[mapping->covered - 1].covered++;
}

bool tally_hit(struct mapped_files *files, const struct mappings *mappings, uint32_t pid,
               uint64_t address)
{
	struct translator t = { .files = files, .process = mappings_of(mappings, pid), .pid = pid };
	struct place place = translate(&t, address);

	count_for_file(&t, address, false);
	if (!place.binary)
		return true;
	place.binary->recorded.samples_inside++;
	return pair_counts_add(&place.binary->recorded.hits, place.address, 0, 1);
}

// Counts the trace that is being added as one of the binary's, unless it has been already.
static void note_trace(struct mapped_files *files, struct recorded_binary *binary)
{
	if (binary->last_trace == files->traces)
		return;
	binary->recorded.traces_inside++;
	files->traces_inside += files->last_trace != files->traces;
	binary->last_trace = files->last_trace = files->traces;
}

static inline bool add_run(struct mapped_files *files, struct place first, struct place last,
                           uint64_t weight)
{
	if (!first.binary || first.binary != last.binary || first.address > last.address)
		return true;
	note_trace(files, first.binary);
	first.binary->recorded.runs_inside++;
	return pair_counts_add(&first.binary->recorded.runs, first.address, last.address, weight);
}

static inline bool add_branch(const struct mapped_files *files, struct place from, struct place to,
                              uint64_t weight)
{
	if (from.binary && to.binary && from.binary != to.binary &&
	    !pair_counts_add(&from.binary->recorded.exits, from.address,
	                     foreign_place((size_t)(to.binary - files->binaries.items), to.address),
	                     weight))
		return false;
	return !to.binary || pair_counts_add(&to.binary->recorded.branches,
	                                     from.binary == to.binary ? from.address : OUTSIDE,
	                                     to.address, weight);
}

// The stack is ordered newest first, so a run goes from one entry's target to the source of the
// entry before it.
bool tally_trace(struct mapped_files *files, const struct mappings *mappings, uint32_t pid,
                 const struct trace *trace)
{
	struct translator t = { .files = files, .process = mappings_of(mappings, pid), .pid = pid };
	struct place run_end = { 0 };

	count_for_file(&t, trace->address, true);
	for (size_t at = 0; trace->weight && at < trace->branches.len; at += BRANCH_SIZE) {
		const char *entry = trace->branches.data + at;
		struct place to = translate(&t, load_u64(entry + 8, HOST_IS_BIG_ENDIAN));
		struct place from = translate(&t, load_u64(entry, HOST_IS_BIG_ENDIAN));
		if (!add_branch(files, from, to, trace->weight) ||
		    !add_run(files, to, run_end, trace->weight))
			return false;
		run_end = from;
	}
	struct place start = translate(&t, trace->address);
	if (!trace->looks_ahead || !start.binary)
		return true;
	return pair_counts_add(&start.binary->recorded.starts, start.address, 0, 1) &&
	       add_run(files, start, run_end, trace->weight);
}
