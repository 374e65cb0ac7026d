// What `show` puts beside the source text.
#pragma once

#include "coverage/write/table.h"

enum branch_display {
	BRANCHES_HIDDEN,
	BRANCHES_AS_COUNTS,
	BRANCHES_AS_PERCENT,
};

struct show_options {
	bool shows_line_counts, shows_region_counts;
	bool shows_expansions, shows_instantiations, shows_decisions;
	enum branch_display branches;
	bool has_binary_counts; // Any count above 0 shows as 1.
	bool has_colors, has_whole_line_numbers;
	// Functions were chosen, and each is shown by itself rather than in its file.
	bool is_by_function;

	// The rest is for a report in a folder, and for HTML.
	const char *folder; // NULL for standard output
	const char *title;  // may be NULL
	bool shows_time;    // of the profile
	bool has_folder_indexes;
	struct table_style table;
	unsigned tab_size;
	double high_percent, low_percent; // the shares from which coverage is good, and is fair
};
