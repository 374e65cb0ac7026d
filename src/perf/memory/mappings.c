#include "perf/memory/mappings.h"

#include "perf/sorted.h"

struct process *mappings_of(const struct mappings *mappings, uint32_t pid)
{
	size_t index;

	return table_get_index(&mappings->by_pid, pid, &index) ? &mappings->processes.items[index]
	                                                       : NULL;
}

static struct process *get_process(struct mappings *mappings, uint32_t pid)
{
	if (!mappings_of(mappings, pid) && VECTOR_PUSH(&mappings->processes, (struct process){ 0 }))
		table_add_index(&mappings->by_pid, pid, mappings->processes.len - 1);
	return mappings_of(mappings, pid);
}

bool mappings_add(struct mappings *mappings, uint32_t pid, struct mapping mapping)
{
	struct process *process = get_process(mappings, pid);
	struct mapping pieces[3];
	size_t count = 0;

	if (!process || !VECTOR_RESERVE(process, process->len + 2))
		return false;
	if (mapping.start >= mapping.end)
		return true;
	struct mapping *items = process->items;
	size_t first = FIRST_FROM(process, mapping.start), end = FIRST_FROM(process, mapping.end);
	// An old mapping that overlaps either end of the new one keeps the part that sticks out.
	if (first && items[first - 1].end > mapping.start) {
		pieces[count] = items[--first];
		pieces[count++].end = mapping.start;
	}
	pieces[count++] = mapping;
	if (end && items[end - 1].end > mapping.end) {
		struct mapping rest = items[end - 1];
		rest.file_offset += mapping.end - rest.start;
		rest.start = mapping.end;
		pieces[count++] = rest;
	}
	memmove(items + first + count, items + end, (process->len - end) * sizeof(*items));
	memcpy(items + first, pieces, count * sizeof(*items));
	process->len += first + count - end;
	return true;
}

bool mappings_fork(struct mappings *mappings, uint32_t parent, uint32_t child)
{
	struct process *to = get_process(mappings, child);
	const struct process *from = mappings_of(mappings, parent);

	if (!to)
		return false;
	to->len = 0;
	if (from)
		FOR_EACH(mapping, from)
			if (!VECTOR_PUSH(to, *mapping))
				return false;
	return true;
}

void mappings_exec(struct mappings *mappings, uint32_t pid)
{
	struct process *process = mappings_of(mappings, pid);

	if (process)
		process->len = 0;
}

struct mapping *mappings_find(const struct process *process, uint64_t address)
{
	size_t next = process ? FIRST_FROM(process, address + 1) : 0;

	return next && address < process->items[next - 1].end ? &process->items[next - 1] : NULL;
}

void mappings_free(struct mappings *mappings)
{
	FOR_EACH(process, &mappings->processes)
		free(process->items);
	free(mappings->processes.items);
	table_free(&mappings->by_pid);
	*mappings = (struct mappings){ 0 };
}
