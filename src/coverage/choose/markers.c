#include "coverage/choose/markers.h"

struct marker_family {
	const char *line, *start, *stop;
};

static struct pgokit_error *find_family(const struct source *source,
                                        const struct marker_family *markers, const char *path,
                                        const struct warnings *warnings, struct line_spans *out)
{
	uint32_t start = 0;

	for (uint32_t number = 1; number <= source_line_count(source); number++) {
		const struct str line = source_line(source, number);
		const bool starts = str_contains(line, markers->start),
			   stops = str_contains(line, markers->stop);
		if (starts && start && !stops)
			warning(warnings, "%s:%u: %s is within the section that starts on line %u",
			        path, number, markers->start, start);
		if (stops && !start && !starts)
			warning(warnings, "%s:%u: %s has no %s before it", path, number,
			        markers->stop, markers->start);
		if (((str_contains(line, markers->line) || (starts && stops)) &&
		     !VECTOR_PUSH(out, (struct line_span){ number, number })) ||
		    (stops && start && !VECTOR_PUSH(out, (struct line_span){ start, number - 1 })))
			return error_no_memory();
		if (stops)
			start = starts && start ? number : 0;
		else if (starts && !start)
			start = number;
	}
	if (start)
		warning(warnings, "%s:%u: %s has no %s after it, and excludes nothing", path, start,
		        markers->start, markers->stop);
	return NULL;
}

struct pgokit_error *find_marked_lines(const struct source *source, const char *path,
                                       const struct warnings *warnings, struct line_spans *lines,
                                       struct line_spans *branches)
{
	static const struct marker_family of_lines = { "LCOV_EXCL_LINE", "LCOV_EXCL_START",
		                                       "LCOV_EXCL_STOP" };
	static const struct marker_family of_branches = { "LCOV_EXCL_BR_LINE", "LCOV_EXCL_BR_START",
		                                          "LCOV_EXCL_BR_STOP" };

	if (!source->is_read || !str_contains(source->text, "LCOV_EXCL_"))
		return NULL;
	struct pgokit_error *err = find_family(source, &of_lines, path, warnings, lines);
	return err ? err : find_family(source, &of_branches, path, warnings, branches);
}
