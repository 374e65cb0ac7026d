#include "perf/data/records.h"

#include <inttypes.h>

enum {
	MAX_EVENTS = 4096,
	BUILD_ID_HAS_SIZE = 1 << 15, // PERF_RECORD_MISC_BUILD_ID_SIZE
	BUILD_ID_FIELD = 24,
};

// Whether the event's samples show where the program runs, as those of clocks, cycles and
// instructions do. Raw and PMU-specific events are assumed to.
static bool follows_execution(const struct perf_event_attr *event)
{
	uint32_t kind = (uint32_t)event->config; // On hybrid CPUs, the upper half names the PMU.

	if (event->type == PERF_TYPE_SOFTWARE)
		return kind == PERF_COUNT_SW_CPU_CLOCK || kind == PERF_COUNT_SW_TASK_CLOCK;
	if (event->type == PERF_TYPE_HARDWARE)
		return kind == PERF_COUNT_HW_CPU_CYCLES || kind == PERF_COUNT_HW_INSTRUCTIONS ||
		       kind == PERF_COUNT_HW_REF_CPU_CYCLES || kind == PERF_COUNT_HW_BUS_CYCLES;
	return event->type == PERF_TYPE_RAW || event->type >= PERF_TYPE_MAX;
}

// If a branch stack is filtered to some kinds of branch, the code between two of its entries need
// not have run. The kernel demands a filter, if only "any". So an event without one was made by
// perf inject from a processor's trace, which has every branch.
static bool has_every_branch(const struct perf_event_attr *event)
{
	const uint64_t filters = PERF_SAMPLE_BRANCH_ANY_CALL | PERF_SAMPLE_BRANCH_ANY_RETURN |
	                         PERF_SAMPLE_BRANCH_IND_CALL | PERF_SAMPLE_BRANCH_ABORT_TX |
	                         PERF_SAMPLE_BRANCH_IN_TX | PERF_SAMPLE_BRANCH_NO_TX |
	                         PERF_SAMPLE_BRANCH_COND | PERF_SAMPLE_BRANCH_CALL_STACK |
	                         PERF_SAMPLE_BRANCH_IND_JUMP | PERF_SAMPLE_BRANCH_CALL;

	return (event->sample_type & PERF_SAMPLE_BRANCH_STACK) &&
	       ((event->branch_sample_type & PERF_SAMPLE_BRANCH_ANY) ||
	        (!(event->branch_sample_type & filters) && follows_execution(event)));
}

static enum event_use possible_use(const struct perf_event_attr *event)
{
	bool is_dummy = event->type == PERF_TYPE_SOFTWARE && event->config == PERF_COUNT_SW_DUMMY;

	if (!(event->sample_type & PERF_SAMPLE_TID) || is_dummy)
		return EVENT_UNUSED;
	if (has_every_branch(event))
		return EVENT_TRACES;
	return (event->sample_type & PERF_SAMPLE_IP) && follows_execution(event) ? EVENT_HITS
	                                                                         : EVENT_UNUSED;
}

// Counts of different events have different scales. For each use, only the first event is kept,
// along with any later ones that have the same config. That is decided at the first sample, because
// an event of a PMU's own type may be a processor's trace, which has no samples, and is passed over
// then.
static enum event_use choose_use(struct event_list *events, size_t index)
{
	const struct perf_event_attr *all = events->attributes.items;
	enum event_use use = events->uses.items[index];

	if (use == EVENT_UNUSED)
		return use;
	for (size_t i = 0; !events->leaders[use]; i++)
		if (i == index || (events->uses.items[i] == use && all[i].type < PERF_TYPE_MAX))
			events->leaders[use] = i + 1;
	return (uint32_t)all[events->leaders[use] - 1].config == (uint32_t)all[index].config
	               ? use
	               : EVENT_UNUSED;
}

struct pgokit_error *event_list_add(struct event_list *events, struct str attribute, struct str ids)
{
	struct perf_event_attr event = { 0 };
	size_t index = 0;

	memcpy(&event, attribute.data, min_u64(attribute.len, sizeof(event)));
	// An event is described again whenever it gets more IDs, as it does for each new thread.
	while (index < events->uses.len &&
	       memcmp(&events->attributes.items[index], &event, sizeof(event)) != 0)
		index++;
	if (index == MAX_EVENTS)
		return error_new(ERROR_UNSUPPORTED, "more than %d events", MAX_EVENTS);
	for (size_t i = 0, known; i + 8 <= ids.len; i += 8) {
		uint64_t id = load_u64(ids.data + i, HOST_IS_BIG_ENDIAN);
		if (!table_get_index(&events->by_id, id, &known) &&
		    !table_add_index(&events->by_id, id, index))
			return error_no_memory();
	}
	if (index < events->uses.len)
		return NULL;
	enum event_use use = possible_use(&event);
	if (!VECTOR_PUSH(&events->attributes, event) || !VECTOR_PUSH(&events->uses, use))
		return error_no_memory();
	return NULL;
}

void event_list_free(struct event_list *events)
{
	free(events->attributes.items);
	free(events->uses.items);
	table_free(&events->by_id);
	*events = (struct event_list){ 0 };
}

// Returns the total size of those 8-byte `fields` whose bits are set in `present`.
static uint64_t size_of(uint64_t present, uint64_t fields)
{
	return 8 * (uint64_t)__builtin_popcountll(present & fields);
}

// Finds the event that a record belongs to. All events in a recording have their ID at the same
// position, so the first event's sample_type says where to look.
static struct pgokit_error *find_event(const struct event_list *events, struct cursor in,
                                       bool is_sample, size_t *index)
{
	struct pgokit_error *err;
	uint64_t id, offset;

	*index = 0;
	if (!events->uses.len)
		return cursor_error(&in, "a record comes before any event is described");
	const struct perf_event_attr *first = events->attributes.items;
	uint64_t fields = first->sample_type;
	if (events->uses.len == 1 || !(fields & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID)) ||
	    (!is_sample && !first->sample_id_all))
		return NULL;
	if (fields & PERF_SAMPLE_IDENTIFIER)
		offset = is_sample ? 0 : cursor_left(&in) - 8;
	else if (is_sample)
		offset = size_of(fields, PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
		                                 PERF_SAMPLE_ADDR);
	else
		offset = cursor_left(&in) - 8 -
		         size_of(fields, PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU);
	if ((err = cursor_skip(&in, offset)) || (err = cursor_u64(&in, &id)))
		return err;
	// The records that perf synthesises for running processes have no real ID, and use event 0.
	if (!table_get_index(&events->by_id, id, index) && is_sample && id)
		return cursor_error(&in, "a sample of the unknown event %" PRIu64, id);
	return NULL;
}

static struct pgokit_error *skip_counter_values(struct cursor *in, uint64_t format)
{
	uint64_t times =
		size_of(format, PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING);
	uint64_t each = 8 + size_of(format, PERF_FORMAT_ID | READ_LOST), count = 1;
	struct pgokit_error *err = format & PERF_FORMAT_GROUP ? cursor_u64(in, &count) : NULL;

	return err ? err : cursor_skip(in, saturating_add(times, saturating_multiply(count, each)));
}

static struct pgokit_error *parse_branches(const struct perf_event_attr *event, struct cursor *in,
                                           struct record *out)
{
	uint64_t fields = event->sample_type, period = 1;
	struct pgokit_error *err;
	uint32_t raw_size;
	size_t count;

	if ((err = cursor_skip(in,
	                       size_of(fields, PERF_SAMPLE_ADDR | PERF_SAMPLE_ID |
	                                               PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU))) ||
	    ((fields & PERF_SAMPLE_PERIOD) && (err = cursor_u64(in, &period))))
		return err;
	// The kernel gives software events no branch stacks, so these are pgokit's own traces.
	out->sample.looks_ahead =
		event->type == PERF_TYPE_SOFTWARE && (fields & PERF_SAMPLE_PERIOD);
	out->sample.weight = out->sample.looks_ahead ? period : 1;
	if ((fields & PERF_SAMPLE_READ) && (err = skip_counter_values(in, event->read_format)))
		return err;
	if ((fields & PERF_SAMPLE_CALLCHAIN) &&
	    ((err = cursor_count(in, 8, &count)) || (err = cursor_skip(in, 8 * count))))
		return err;
	if ((fields & PERF_SAMPLE_RAW) &&
	    ((err = cursor_u32(in, &raw_size)) || (err = cursor_skip(in, raw_size))))
		return err;
	if ((err = cursor_count(in, BRANCH_SIZE, &count)) ||
	    (err = cursor_skip(in,
	                       size_of(event->branch_sample_type, PERF_SAMPLE_BRANCH_HW_INDEX))))
		return err;
	// Some releases of perf inject write the hardware index, as all ones, without saying so.
	if (!event->branch_sample_type && cursor_left(in) >= 8 + count * BRANCH_SIZE &&
	    load_u64(in->next, in->big_endian) == UINT64_MAX)
		in->next += 8;
	return cursor_bytes(in, count * BRANCH_SIZE, &out->sample.branches);
}

static struct pgokit_error *parse_sample(struct event_list *events, struct cursor *in,
                                         struct record *out)
{
	struct pgokit_error *err;
	size_t index;

	if ((err = find_event(events, *in, true, &index)))
		return err;
	const struct perf_event_attr *event = &events->attributes.items[index];
	uint64_t fields = event->sample_type;
	if ((out->sample.use = choose_use(events, index)) == EVENT_UNUSED)
		return NULL;
	if ((err = cursor_skip(in, size_of(fields, PERF_SAMPLE_IDENTIFIER))) ||
	    ((fields & PERF_SAMPLE_IP) && (err = cursor_u64(in, &out->sample.address))) ||
	    (err = cursor_u32(in, &out->pid)) || (err = cursor_skip(in, 4)) ||
	    ((fields & PERF_SAMPLE_TIME) && (err = cursor_u64(in, &out->time))))
		return err;
	return out->sample.use == EVENT_TRACES ? parse_branches(event, in, out) : NULL;
}

// A record other than a sample has its timestamp in the sample_id trailer at its end.
static struct pgokit_error *parse_time(const struct event_list *events, struct cursor in,
                                       uint64_t *time)
{
	struct pgokit_error *err;
	size_t index;

	if ((err = find_event(events, in, false, &index)))
		return err;
	const struct perf_event_attr *event = &events->attributes.items[index];
	if (!event->sample_id_all || !(event->sample_type & PERF_SAMPLE_TIME))
		return NULL;
	uint64_t size = size_of(event->sample_type,
	                        PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID |
	                                PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER);
	if (!(err = cursor_need(&in, size)))
		*time = load_u64(in.end - size, in.big_endian);
	return err;
}

static struct str rest_as_path(const struct cursor *in)
{
	return (struct str){ (const char *)in->next,
		             strnlen((const char *)in->next, cursor_left(in)) };
}

static struct pgokit_error *parse_mapping(struct cursor *in, struct record *out)
{
	struct pgokit_error *err;
	struct str identity;

	if ((err = cursor_u32(in, &out->pid)) || (err = cursor_skip(in, 4)) ||
	    (err = cursor_u64(in, &out->file.start)) || (err = cursor_u64(in, &out->file.size)) ||
	    (err = cursor_u64(in, &out->file.file_offset)))
		return err;
	if (out->type == PERF_RECORD_MMAP2) {
		if ((err = cursor_bytes(in, BUILD_ID_FIELD, &identity)) ||
		    (err = cursor_skip(in, 8)))
			return err;
		if (out->misc & PERF_RECORD_MISC_MMAP_BUILD_ID)
			out->file.build_id =
				(struct str){ identity.data + 4,
				              min_u64((uint8_t)identity.data[0], MAX_BUILD_ID) };
		else if (load_u64(identity.data + 8, in->big_endian))
			out->file.inode = str_hash(identity);
	}
	out->file.is_code = !(out->misc & PERF_RECORD_MISC_MMAP_DATA);
	out->file.path = rest_as_path(in);
	return NULL;
}

static struct pgokit_error *parse_build_id(struct cursor *in, struct record *out)
{
	struct pgokit_error *err;
	struct str field;

	if ((err = cursor_skip(in, 4)) || (err = cursor_bytes(in, BUILD_ID_FIELD, &field)))
		return err;
	size_t size =
		out->misc & BUILD_ID_HAS_SIZE ? (uint8_t)field.data[MAX_BUILD_ID] : MAX_BUILD_ID;
	out->file.build_id = (struct str){ field.data, min_u64(size, MAX_BUILD_ID) };
	out->file.path = rest_as_path(in);
	return NULL;
}

static struct pgokit_error *parse_header(struct cursor *in, struct record *out)
{
	struct pgokit_error *err;

	memset(out, 0, sizeof(*out));
	if ((err = cursor_u32(in, &out->type)) || (err = cursor_u16(in, &out->misc)))
		return err;
	return cursor_skip(in, 2);
}

struct pgokit_error *record_parse_build_id(struct cursor in, struct record *out)
{
	struct pgokit_error *err = parse_header(&in, out);

	return err ? err : parse_build_id(&in, out);
}

struct pgokit_error *record_parse(struct event_list *events, struct cursor in, struct record *out)
{
	struct pgokit_error *err = parse_header(&in, out);

	if (err)
		return err;
	switch (out->type) {
	case PERF_RECORD_SAMPLE:
		return parse_sample(events, &in, out);
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		return (err = parse_time(events, in, &out->time)) ? err : parse_mapping(&in, out);
	case PERF_RECORD_COMM:
	case PERF_RECORD_FORK:
		if ((err = parse_time(events, in, &out->time)) ||
		    (err = cursor_u32(&in, &out->pid)))
			return err;
		return cursor_u32(&in, &out->parent);
	case PERF_RECORD_LOST:
		return (err = cursor_skip(&in, 8)) ? err : cursor_u64(&in, &out->lost);
	case PERF_RECORD_LOST_SAMPLES:
		return cursor_u64(&in, &out->lost);
	case RECORD_BUILD_ID:
		return parse_build_id(&in, out);
	default:
		return NULL;
	}
}
