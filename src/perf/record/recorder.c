#include "perf/record/recorder.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
	RING_BYTES = 512 << 10, // the default perf_event_mlock_kb allowance per user and processor
};

struct sample_ring {
	struct perf_event_mmap_page *control; // NULL until the processor has a counter
	size_t mapped_size;
	int fd;
};

static bool read_setting(const char *name, long *value)
{
	char path[80], text[32];

	snprintf(path, sizeof(path), "/proc/sys/kernel/%s", name);
	FILE *file = fopen(path, "re");
	bool found = file && fgets(text, sizeof(text), file);
	if (found)
		*value = strtol(text, NULL, 10);
	if (file)
		fclose(file);
	return found;
}

static struct pgokit_error *open_error(int errnum, pid_t pid, bool is_running)
{
	const char *advice = "";
	long paranoia = 0;

	read_setting("perf_event_paranoid", &paranoia);
	bool is_denied = errnum == EACCES || errnum == EPERM;
	if (errnum == ESRCH)
		return error_new(ERROR_USAGE, "there is no process %d", pid);
	if (is_denied && paranoia > 2)
		advice = "; as root, run: sysctl kernel.perf_event_paranoid=2";
	else if (is_denied && is_running)
		advice = "; run pgokit as the user of that process, or with CAP_PERFMON, which a "
			 "container also needs";
	else if (is_denied || errnum == ENOSYS)
		advice = "; in a container, add CAP_PERFMON or let its seccomp profile allow the "
			 "call; the kernel needs CONFIG_PERF_EVENTS";
	else if (errnum == EMFILE)
		advice = "; each thread needs a file for each processor, so raise ulimit -n";
	return error_new(ERROR_SYSTEM, "the kernel refuses perf_event_open: %s%s", strerror(errnum),
	                 advice);
}

static int open_counter(struct perf_event_attr *event, pid_t thread, int processor)
{
	return (int)syscall(SYS_perf_event_open, event, thread, processor, -1,
	                    PERF_FLAG_FD_CLOEXEC);
}

static bool is_accepted(struct perf_event_attr event)
{
	event.disabled = true;
	int fd = open_counter(&event, 0, -1);
	return fd >= 0 && close(fd) == 0;
}

static struct perf_event_attr choose_event(uint64_t frequency, bool is_running)
{
	struct perf_event_attr clock = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.size = sizeof(clock),
		.sample_freq = frequency,
		.sample_type = SYNTHESIZED_FIELDS,
		.disabled = !is_running,
		.enable_on_exec = !is_running,
		.freq = true,
		.inherit = true,
		.exclude_kernel = true,
		.exclude_hv = true,
		.mmap = true,
		.mmap2 = true,
		.comm = true,
		.comm_exec = true,
		.task = true,
		.sample_id_all = true,
		.build_id = true,
	};

	clock.build_id = is_accepted(clock); // Since Linux 5.12.
	clock.read_format = READ_LOST;
	clock.read_format = is_accepted(clock) ? READ_LOST : 0; // Since Linux 6.0.
	struct perf_event_attr cycles = clock;
	cycles.type = PERF_TYPE_HARDWARE;
	cycles.config = PERF_COUNT_HW_CPU_CYCLES;
	cycles.sample_type |= PERF_SAMPLE_BRANCH_STACK;
	cycles.branch_sample_type = PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_USER;
	return is_accepted(cycles) ? cycles : clock;
}

static struct pgokit_error *map_ring(struct sample_ring *ring, int fd)
{
	size_t page = (size_t)sysconf(_SC_PAGESIZE);

	// Other recordings by the same user share the locked-memory allowance, so smaller sizes are
	// tried too.
	for (size_t size = RING_BYTES; size >= page; size /= 2) {
		void *memory = mmap(NULL, page + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
		if (memory != MAP_FAILED) {
			*ring = (struct sample_ring){ memory, page + size, fd };
			return NULL;
		}
	}
	return error_system(
		errno, "cannot map a sample buffer; raise kernel.perf_event_mlock_kb or ulimit -l");
}

// Opens a counter for the thread on each processor, and appends their IDs to `ids`. If the kernel
// refuses one, this sets `*errnum` and returns NULL.
static struct pgokit_error *follow_thread(struct recorder *r, pid_t thread, struct buffer *ids,
                                          int *errnum)
{
	struct pgokit_error *err;

	FOR_EACH(ring, &r->rings) {
		int fd = open_counter(&r->event, thread, (int)(ring - r->rings.items));
		uint64_t id;
		if (fd < 0 && errno == ENODEV)
			continue; // The processor is offline.
		if (fd < 0) {
			*errnum = errno;
			return NULL;
		}
		if (!VECTOR_PUSH(&r->counters, (struct pollfd){ .fd = fd })) {
			close(fd);
			return error_no_memory();
		}
		if (!ring->control && (err = map_ring(ring, fd)))
			return err;
		if (ioctl(fd, PERF_EVENT_IOC_ID, &id) != 0 ||
		    (ring->fd != fd && ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd) != 0))
			return error_system(errno, "cannot set up a counter");
		buffer_bytes(ids, &id, sizeof(id));
	}
	return NULL;
}

static int is_thread(const struct dirent *entry)
{
	return entry->d_name[0] != '.';
}

// The threads are listed before any counter is opened. A thread that starts later inherits its
// creator's counters, and must not get a second set.
static struct pgokit_error *follow_threads(struct recorder *r, pid_t pid, bool is_running,
                                           struct buffer *ids)
{
	AUTO_FREE struct dirent **threads = NULL;
	struct pgokit_error *err = NULL;
	char path[40];

	snprintf(path, sizeof(path), "/proc/%d/task", pid);
	int count = scandir(path, &threads, is_thread, NULL);
	if (count < 0)
		return error_system(errno, "%s", path);
	for (int i = 0; i < count; i++) {
		int errnum = 0;
		if (!err)
			err = follow_thread(r, (pid_t)strtol(threads[i]->d_name, NULL, 10), ids,
			                    &errnum);
		if (errnum && errnum != ESRCH)
			err = open_error(errnum, pid, is_running);
		free(threads[i]);
	}
	return err || r->counters.len ? err : open_error(ESRCH, pid, is_running);
}

struct pgokit_error *recorder_start(struct recorder *r, pid_t pid, bool is_running,
                                    uint64_t frequency, const struct warnings *warnings,
                                    struct buffer *out)
{
	AUTO(buffer_free) struct buffer ids = { 0 };
	struct pgokit_error *err;
	long limit;

	if (read_setting("perf_event_max_sample_rate", &limit) && limit > 0 &&
	    frequency > (uint64_t)limit) {
		warning(warnings,
		        "sampling at %ld Hz, not %" PRIu64
		        ": that is kernel.perf_event_max_sample_rate",
		        limit, frequency);
		frequency = (uint64_t)limit;
	}
	r->event = choose_event(frequency, is_running);
	for (long i = sysconf(_SC_NPROCESSORS_CONF); i > 0; i--)
		if (!VECTOR_PUSH(&r->rings, (struct sample_ring){ 0 }))
			return error_no_memory();
	if ((err = follow_threads(r, pid, is_running, &ids)) || (err = buffer_error(&ids)))
		return err;
	synthesize_event(&r->event, buffer_contents(&ids), out);
	return is_running ? synthesize_mappings(pid, out) : NULL;
}

static uint64_t note_samples(struct recorder *r, struct str records)
{
	struct sample_head head;
	uint64_t count = 0;

	while (records.len >= sizeof(head)) {
		memcpy(&head, records.data, sizeof(head));
		if (head.header.type == PERF_RECORD_SAMPLE && head.time > r->latest.time)
			r->latest = head;
		count += head.header.type == PERF_RECORD_SAMPLE;
		records = str_skip(records, head.header.size);
	}
	return count;
}

uint64_t recorder_drain(struct recorder *r, struct buffer *out)
{
	size_t start = out->len;

	FOR_EACH(ring, &r->rings) {
		struct perf_event_mmap_page *control = ring->control;
		if (!control)
			continue;
		const char *data = (const char *)control + control->data_offset;
		uint64_t head = __atomic_load_n(&control->data_head, __ATOMIC_ACQUIRE);
		size_t at = control->data_tail % control->data_size,
		       size = head - control->data_tail;
		size_t before_wrap = min_u64(size, control->data_size - at);
		buffer_bytes(out, data + at, before_wrap);
		buffer_bytes(out, data, size - before_wrap);
		__atomic_store_n(&control->data_tail, head, __ATOMIC_RELEASE);
	}
	if (out->len == start || out->failed)
		return 0;
	uint64_t count = note_samples(r, str_skip(buffer_contents(out), start));
	synthesize_round(out);
	return count;
}

// The kernel reports a loss in a ring buffer only when it next writes a record there, which may be
// never. So the totals are read from the counters.
void recorder_total_lost(const struct recorder *r, struct buffer *out)
{
	uint64_t values[2], lost = 0;

	FOR_EACH(counter, &r->counters)
		if (read(counter->fd, values, sizeof(values)) == sizeof(values))
			lost += values[1];
	if (lost)
		synthesize_lost(lost, out);
}

bool recorder_is_over(struct recorder *r)
{
	// No poll events are requested, so a counter is ready only when it hangs up.
	return poll(r->counters.items, r->counters.len, 0) == (int)r->counters.len;
}

void recorder_free(struct recorder *r)
{
	FOR_EACH(ring, &r->rings)
		if (ring->control)
			munmap(ring->control, ring->mapped_size);
	FOR_EACH(counter, &r->counters)
		close(counter->fd);
	free(r->rings.items);
	free(r->counters.items);
	*r = (struct recorder){ 0 };
}
