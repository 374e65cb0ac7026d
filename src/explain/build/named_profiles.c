#include "explain/build/named_profiles.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/io/input.h"
#include "base/memory.h"

// Returns NULL after the last path.
static const char *take_path(struct str *rest)
{
	struct str path;

	return rest->len && str_split(*rest, '\0', &path, rest) ? path.data : NULL;
}

bool list_named_profiles(const struct profile_use *use, struct text_list *out)
{
	struct str rest = use->profiles;

	for (const char *path; (path = take_path(&rest));)
		if (!VECTOR_PUSH(out, path))
			return false;
	return true;
}

static bool read_whole(const char *path, struct input *file, struct str *out)
{
	struct pgokit_error *err = input_read_file(file, path, out);
	bool is_read = !err;

	error_free(err);
	return is_read;
}

static bool have_same_contents(const char *first, const char *second)
{
	AUTO(input_free) struct input first_file = { 0 };
	AUTO(input_free) struct input second_file = { 0 };
	struct str first_bytes, second_bytes;
	struct stat a, b;

	if (stat(first, &a) != 0 || stat(second, &b) != 0)
		return false;
	if (a.st_dev == b.st_dev && a.st_ino == b.st_ino)
		return true;
	return S_ISREG(a.st_mode) && S_ISREG(b.st_mode) && a.st_size == b.st_size &&
	       read_whole(first, &first_file, &first_bytes) &&
	       read_whole(second, &second_file, &second_bytes) &&
	       str_equal(first_bytes, second_bytes);
}

static bool names_profile(const struct profile_use *use, const char *wanted)
{
	struct str rest = use->profiles;

	for (const char *path; (path = take_path(&rest));)
		if (have_same_contents(path, wanted))
			return true;
	return false;
}

bool names_same_profiles(const struct profile_use *use, const struct text_list *paths)
{
	struct str rest = use->profiles;

	FOR_EACH(path, paths)
		if (!take_path(&rest) || !names_profile(use, *path))
			return false;
	return !rest.len;
}

void describe_named_profiles(const struct profile_use *use, struct buffer *out)
{
	struct str rest = use->profiles;

	for (const char *path; (path = take_path(&rest));) {
		AUTO_FREE char *real = realpath(path, NULL);
		buffer_printf(out, "%s%s%s", real ? real : path,
		              access(path, F_OK) == 0 ? "" : " (which does not exist)",
		              rest.len ? " and " : "");
	}
}
