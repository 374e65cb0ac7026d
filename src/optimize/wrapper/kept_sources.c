#include "optimize/wrapper/kept_sources.h"

#include <inttypes.h>
#include <unistd.h>

#include "base/io/path.h"
#include "optimize/store/text.h"
#include "optimize/tree/files.h"
#include "optimize/wrapper/settings.h"

// The source's own folder and name, however the command spells them. NULL if it lies outside the
// build's folder, where nothing may be changed.
static const char *locate(struct scratch *scratch, const char *source, const char *build_folder,
                          const char *folder)
{
	const char *path = scratch_resolve(scratch, folder, source);
	const char *parent = scratch_real_path(scratch, scratch_text(scratch, path_folder(path)));

	return parent && path_below(build_folder, parent)
	               ? scratch_printf(scratch, "%s/%s", parent, path_name(path))
	               : NULL;
}

static const char *second_name(struct scratch *scratch, const char *build_folder, const char *path)
{
	return scratch_printf(scratch, "%s/" NOTES_FOLDER "/%016" PRIx64 ".source", build_folder,
	                      hash_add_text(0, path));
}

void sources_keep(struct scratch *scratch, const struct invocation *invocation,
                  const char *build_folder, const char *folder)
{
	for (size_t i = 0; i < invocation->words->len; i++) {
		const char *path =
			invocation->roles[i] == ROLE_SOURCE
				? locate(scratch, invocation->words->items[i], build_folder, folder)
				: NULL;
		if (!path)
			continue;
		const char *kept = second_name(scratch, build_folder, path);
		unlink(kept);
		// Without hard links, the summary says that a deleted source was not checked.
		if (link(path, kept) != 0)
			return;
	}
}

bool source_restore(struct scratch *scratch, const char *source, const char *build_folder,
                    const char *folder)
{
	const char *given = scratch_resolve(scratch, folder, source);

	if (access(given, F_OK) == 0)
		return true;
	const char *path = locate(scratch, source, build_folder, folder);
	return path && link(second_name(scratch, build_folder, path), path) == 0;
}
