#include "perf/record/rings.h"

#include <errno.h>
#include <limits.h>
#include <sys/mman.h>
#include <unistd.h>

#include "perf/trace/ring_bytes.h"
#include "perf/trace/sampled_state.h"

enum {
	// By default a user may lock 516 KiB for each processor, in all recordings together.
	USUAL_SIZE = 256 << 10,
	LARGEST_SIZE = 512 << 10,
	LARGE_RECORD = PATH_MAX + 256, // a mapping with the longest name
};

// The kernel has an ID for each thread, processor and kind of event. They all become this one.
static const uint64_t event_id = 1;

// The start of PERF_RECORD_FORK and PERF_RECORD_EXIT.
struct task_record {
	struct perf_event_header header;
	uint32_t process, parent, thread;
};

static size_t page_size(void)
{
	return (size_t)sysconf(_SC_PAGESIZE);
}

static void unmap_all(struct rings *rings)
{
	FOR_EACH(ring, rings)
		if (ring->control)
			munmap(TAKE(ring->control), page_size() + rings->size);
}

// Returns 0, or an errno value once it has unmapped all the rings again.
static int map_all(struct rings *rings)
{
	FOR_EACH(ring, rings) {
		void *memory = mmap(NULL, page_size() + rings->size, PROT_READ | PROT_WRITE,
		                    MAP_SHARED, ring->fd, 0);
		if (memory == MAP_FAILED) {
			int errnum = errno;
			unmap_all(rings);
			return errnum;
		}
		ring->control = memory;
	}
	return 0;
}

// Each ring belongs to an idle event of our own, so that it outlasts any recorded thread.
static struct pgokit_error *open_owners(struct rings *rings, const struct events *events)
{
	struct perf_event_attr owner = events->of[TRACKER];
	long count = sysconf(_SC_NPROCESSORS_CONF);

	owner.inherit = false;
	for (int processor = 0; processor < count; processor++) {
		if (!VECTOR_RESERVE(rings, rings->len + 1))
			return error_no_memory();
		int fd = event_open(owner, 0, processor);
		if (fd < 0 && errno != ENODEV) // ENODEV means that the processor is offline.
			return event_refusal(errno, 0);
		if (fd >= 0)
			rings->items[rings->len++] = (struct ring){ (unsigned)processor, fd, NULL };
	}
	return NULL;
}

struct pgokit_error *rings_open(struct rings *rings, const struct events *events, size_t wanted)
{
	struct pgokit_error *err = open_owners(rings, events);
	int errnum = 0;

	if (err)
		return err;
	rings->has_registers = events->of[STEADY_TIMER].sample_regs_user;
	// The rings share one allowance, so they shrink together. Otherwise the first ones could
	// leave nothing for the last.
	for (rings->size = wanted > USUAL_SIZE ? LARGEST_SIZE : USUAL_SIZE;
	     rings->size >= page_size(); rings->size /= 2)
		if (!(errnum = map_all(rings)))
			return NULL;
	return error_system(
		errnum,
		"cannot map the sample buffers; raise kernel.perf_event_mlock_kb or ulimit -l");
}

void rings_describe(const struct events *events, struct buffer *out)
{
	struct perf_event_attr event = events_timer_with_tracking(events);

	event.sample_type &= ~(uint64_t)PERF_SAMPLE_REGS_USER;
	event.sample_regs_user = 0;
	synthesize_event(&event, event_id, out);
}

// Returns how many bytes were free.
static size_t take_contents(const struct ring *ring, struct buffer *out)
{
	struct perf_event_mmap_page *control = ring->control;
	uint64_t head = ring_head(control);
	size_t size = head - control->data_tail;
	char *copy = buffer_extend(out, size);

	if (copy)
		ring_copy(control, control->data_tail, size, copy);
	__atomic_store_n(&control->data_tail, head, __ATOMIC_RELEASE);
	return control->data_size - size;
}

// Registers hold the program's data, which must not end up in a saved recording.
static void copy_record(const struct rings *rings, struct perf_event_header header,
                        const char *record, struct buffer *out)
{
	bool is_sample = header.type == PERF_RECORD_SAMPLE;

	if (is_sample && rings->has_registers)
		header.size = sizeof(struct sample_head);
	char *copy = buffer_extend(out, header.size);
	if (!copy)
		return;
	memcpy(copy, record, header.size);
	memcpy(copy, &header, sizeof(header));
	memcpy(copy + (is_sample ? sizeof(header) : header.size - sizeof(event_id)), &event_id,
	       sizeof(event_id));
}

static bool note_record(uint32_t type, const char *record, struct ring_news *news)
{
	struct task_record task;

	news->samples += type == PERF_RECORD_SAMPLE;
	news->has_losses |= type == PERF_RECORD_LOST;
	if (type != PERF_RECORD_FORK && type != PERF_RECORD_EXIT)
		return true;
	memcpy(&task, record, sizeof(task));
	if (type == PERF_RECORD_FORK)
		return VECTOR_PUSH(&news->started, (pid_t)task.thread);
	news->ended_count++;
	return task.thread == task.process || table_include(&news->ended, task.thread);
}

struct pgokit_error *rings_drain(struct rings *rings, uint64_t deadline, struct buffer *out,
                                 struct ring_news *news)
{
	struct perf_event_header header;

	ring_news_free(news);
	rings->raw.len = 0;
	FOR_EACH(ring, rings)
		rings->has_filled_up |= take_contents(ring, &rings->raw) < LARGE_RECORD;
	if (rings->raw.failed)
		return error_no_memory();
	for (size_t at = 0; at < rings->raw.len; at += header.size) {
		const char *record = rings->raw.data + at;
		memcpy(&header, record, sizeof(header));
		if (deadline && header.type == PERF_RECORD_SAMPLE &&
		    load_u64(record + offsetof(struct sample_head, time), HOST_IS_BIG_ENDIAN) >
		            deadline)
			continue;
		copy_record(rings, header, record, out);
		if (!note_record(header.type, record, news))
			return error_no_memory();
	}
	return buffer_error(out);
}

void ring_news_free(struct ring_news *news)
{
	free(news->started.items);
	table_free(&news->ended);
	*news = (struct ring_news){ 0 };
}

void rings_free(struct rings *rings)
{
	unmap_all(rings);
	FOR_EACH(ring, rings)
		close(ring->fd);
	free(rings->items);
	buffer_free(&rings->raw);
	*rings = (struct rings){ 0 };
}
