#include "toolchain/rustc_note.h"

#include <errno.h>
#include <time.h>
#include <unistd.h>

#include "base/io/output.h"
#include "base/memory.h"

// The notes' names sort by time, which puts each crate after those that it depends on.
struct pgokit_error *rustc_note_write(struct str folder, const struct text_list *command)
{
	AUTO(buffer_free) struct buffer path = { 0 };
	AUTO(buffer_free) struct buffer note = { 0 };
	AUTO_FREE char *here = realpath(".", NULL);
	struct timespec now;

	if (!here)
		return error_system(errno, "cannot tell the current directory");
	clock_gettime(CLOCK_MONOTONIC, &now);
	buffer_str(&path, folder);
	buffer_printf(&path, "%012lld%09ld-%d" RUSTC_NOTE_SUFFIX "%c", (long long)now.tv_sec,
	              now.tv_nsec, (int)getpid(), '\0');
	buffer_bytes(&note, here, strlen(here) + 1);
	FOR_EACH(word, command)
		buffer_bytes(&note, *word, strlen(*word) + 1);
	return path.failed ? error_no_memory() : output_write(path.data, &note);
}
