// The ring buffers that the kernel writes its records to, one for each processor.
#pragma once

#include "base/buffer.h"
#include "perf/record/events.h"

struct ring {
	unsigned processor;
	int fd;
	struct perf_event_mmap_page *control;
};

// All zeros is closed.
struct rings {
	struct ring *items; // only for processors that are online
	size_t len, capacity;
	size_t size; // of the data in each, in bytes
	bool has_registers;
	bool has_filled_up; // A ring has been too full to take a large record.
	struct buffer raw;
};

// What the drained records say about the recorded tasks.
struct ring_news {
	VECTOR(pid_t) started;
	// The threads that have ended, but not the first of any process. Its ID lives on if another
	// thread calls exec.
	struct table ended;
	size_t ended_count; // including the first ones
	uint64_t samples;
	bool has_losses;
};

// Maps rings of at least `wanted` bytes if the limit on locked memory allows, or else smaller ones.
struct pgokit_error *rings_open(struct rings *rings, const struct events *events, size_t wanted);

// Appends the record that describes the one event that all drained records are given to.
void rings_describe(const struct events *events, struct buffer *out);

// Appends the contents of all the rings to `out`, and replaces `*news`. Samples from after
// `deadline` are left out, unless that is 0.
struct pgokit_error *rings_drain(struct rings *rings, uint64_t deadline, struct buffer *out,
                                 struct ring_news *news);

void ring_news_free(struct ring_news *news);
void rings_free(struct rings *rings);
