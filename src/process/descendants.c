#include "process/descendants.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/io/folder.h"
#include "base/memory.h"
#include "base/str.h"

// The places in /proc/PID/stat, as proc(5) numbers them.
enum {
	FIELD_STATE = 3,
	FIELD_PARENT = 4,
	FIELD_SESSION = 6,
	FIELD_FIRST_TIME = 14,
	FIELD_LAST_TIME = 17,
	FIELD_STARTED = 22,
};

static bool has_children(void)
{
	siginfo_t event;

	return waitid(P_ALL, 0, &event, WEXITED | WNOHANG | WNOWAIT) == 0;
}

// A /proc that was mounted for another PID namespace gives numbers that mean other processes here.
static bool proc_is_ours(void)
{
	char link[32];
	ssize_t size = readlink("/proc/self", link, sizeof(link));
	uint64_t pid;

	return size > 0 && str_to_u64((struct str){ link, (size_t)size }, 10, &pid) &&
	       pid == (uint64_t)getpid();
}

static bool read_process(pid_t pid, struct descendant *out)
{
	char path[sizeof("/proc/-2147483648/stat")], text[1024];
	uint64_t numbers[FIELD_STARTED + 1] = { 0 };
	struct str field, rest;

	snprintf(path, sizeof(path), "/proc/%d/stat", (int)pid);
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return false;
	ssize_t size = read(fd, text, sizeof(text));
	close(fd);
	// The program's name comes before the state, in parentheses, and may hold any character.
	if (size <= 0 || !str_split_last((struct str){ text, (size_t)size }, ')', &field, &rest) ||
	    !(rest = str_trim(rest)).len)
		return false;
	*out = (struct descendant){ .pid = pid, .state = rest.data[0] };
	for (size_t i = FIELD_STATE; i <= FIELD_STARTED; i++) {
		str_split(rest, ' ', &field, &rest);
		str_to_u64(field, 10, &numbers[i]);
	}
	out->parent = (pid_t)numbers[FIELD_PARENT];
	out->session = (pid_t)numbers[FIELD_SESSION];
	out->started = numbers[FIELD_STARTED];
	for (size_t i = FIELD_FIRST_TIME; i <= FIELD_LAST_TIME; i++)
		out->cpu_ticks += numbers[i];
	return true;
}

static void list_all_processes(struct descendants *out)
{
	AUTO(folder_close) DIR *proc = proc_is_ours() ? opendir("/proc") : NULL;
	const struct dirent *entry;
	struct descendant process;
	uint64_t pid;

	while (proc && (entry = readdir(proc)))
		if (str_to_u64(str_from(entry->d_name), 10, &pid) &&
		    read_process((pid_t)pid, &process) && !VECTOR_PUSH(out, process))
			return;
}

// An orphan has lost the link to the server that started it, but still has that server's session.
static bool is_spared(const struct descendant *process, const struct descendants *spared)
{
	if (!spared)
		return false;
	bool has_other_session = process->session != getsid(0);
	FOR_EACH(other, spared)
		if ((other->pid == process->pid && other->started == process->started) ||
		    (has_other_session && other->session == process->session))
			return true;
	return false;
}

// Moves the children of `parent` to the end of the first `found` processes, and returns the new
// count.
static size_t gather_children(struct descendants *all, size_t found, pid_t parent,
                              const struct descendants *spared)
{
	for (size_t i = found; i < all->len; i++) {
		const struct descendant process = all->items[i];
		if (process.parent == parent && !is_spared(&process, spared)) {
			all->items[i] = all->items[found];
			all->items[found++] = process;
		}
	}
	return found;
}

void descendants_list(const struct descendants *spared, struct descendants *out)
{
	out->len = 0;
	if (!has_children())
		return;
	list_all_processes(out);
	size_t found = gather_children(out, 0, getpid(), spared);
	for (size_t i = 0; i < found; i++)
		found = gather_children(out, found, out->items[i].pid, spared);
	out->len = found;
}
