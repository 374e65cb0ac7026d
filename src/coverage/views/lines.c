#include "coverage/views/lines.h"

struct line_coverage line_walk_take(struct line_walk *walk, uint32_t number)
{
	struct line_coverage line = { .segments = walk->next };
	bool has_counted_entry = false;
	size_t region_count = 0;

	if (line_walk_has_ended(walk))
		return line;
	line.carried = walk->carried;
	uint64_t count = line.carried ? line.carried->count : 0;
	for (; walk->next != walk->end && walk->next->at.line == number; walk->next++) {
		const struct segment *segment = walk->carried = walk->next;
		line.segment_count++;
		if (!segment->is_entry || !segment->is_counted)
			continue;
		has_counted_entry = true;
		if (!segment->is_gap) {
			region_count++;
			count = max_u64(count, segment->count);
		}
	}
	const bool starts_skipped =
		line.segment_count && line.segments->is_entry && !line.segments->is_counted;
	line.is_code =
		has_counted_entry || (!starts_skipped && line.carried && line.carried->is_counted);
	line.has_several_regions = region_count > 1;
	line.count = line.is_code ? count : 0;
	return line;
}

bool line_walk_next_run(struct line_walk *walk, struct line_run *out)
{
	while (!line_walk_has_ended(walk)) {
		const uint32_t first = walk->next_line, with_segments = walk->next->at.line;
		if (first < with_segments && walk->carried && walk->carried->is_counted) {
			*out = (struct line_run){ first, with_segments - 1, walk->carried->count };
			walk->next_line = with_segments;
			return true;
		}
		const struct line_coverage line = line_walk_take(walk, with_segments);
		walk->next_line = with_segments + 1;
		*out = (struct line_run){ with_segments, with_segments, line.count };
		if (line.is_code)
			return true;
	}
	return false;
}

struct tally segments_tally_lines(const struct segments *segments)
{
	struct line_walk walk = line_walk_start(segments);
	struct tally tally = { 0 };

	for (struct line_run run; line_walk_next_run(&walk, &run);) {
		const uint32_t lines = run.last - run.first + 1;
		tally.total += lines;
		tally.covered += run.count ? lines : 0;
	}
	return tally;
}
