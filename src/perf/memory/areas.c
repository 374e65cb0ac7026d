#include "perf/memory/areas.h"

#include <errno.h>
#include <stdio.h>

#include "base/memory.h"

void areas_free(struct areas *areas)
{
	free(areas->items);
	arena_free(&areas->arena);
}

// Each line is "START-END r-xp OFFSET DEVICE INODE   PATH".
struct pgokit_error *areas_read(uint32_t pid, struct areas *areas)
{
	AUTO_FREE char *line = NULL;
	size_t capacity = 0;
	char path[32];

	snprintf(path, sizeof(path), "/proc/%u/maps", pid);
	FILE *file = fopen(path, "re");
	if (!file)
		return error_system(errno, "%s", path);
	while (getline(&line, &capacity, file) > 0) {
		struct str rest = str_from(line), fields[5], start, end;
		struct area area;
		for (size_t i = 0; i < ARRAY_LEN(fields); i++)
			str_split(rest, ' ', &fields[i], &rest);
		str_split(fields[0], '-', &start, &end);
		if (!str_to_u64(start, 16, &area.start) || !str_to_u64(end, 16, &area.end) ||
		    !str_to_u64(fields[2], 16, &area.file_offset))
			continue;
		str_split(str_trim(rest), '\n', &area.path, &rest);
		area.is_code = str_contains(fields[1], "x");
		if (!(area.path.data = arena_text(&areas->arena, area.path)) ||
		    !VECTOR_PUSH(areas, area)) {
			fclose(file);
			return error_no_memory();
		}
	}
	fclose(file);
	return NULL;
}
