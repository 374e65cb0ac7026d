#include "consume/processes.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/io/folder.h"
#include "consume/files.h"

// The inode number that the kernel gives its first PID namespace.
#define INITIAL_PID_NAMESPACE 0xeffffffc

// Bits of an entry in /proc/self/pagemap.
#define PAGE_PRESENT (UINT64_C(1) << 63)
#define PAGE_EXCLUSIVE (UINT64_C(1) << 56) // no other mapping has this page

static void close_stream(FILE **stream)
{
	if (*stream)
		fclose(*stream);
}

struct mapping {
	uint64_t start, file;
	bool writes_file;
};

// Parses the next line of /proc/PID/maps, which looks like this:
//     7f3a1000-7f3a2000 rw-s 00000000 00:2d 1234 /raw/a.profraw
static bool next_mapping(FILE *maps, struct mapping *out)
{
	struct str line, range, permissions, offset, device, inode;
	AUTO_FREE char *text = NULL;
	uint64_t number = 0;
	size_t capacity = 0;

	if (getline(&text, &capacity, maps) < 0)
		return false;
	str_split(str_from(text), ' ', &range, &line);
	str_split(line, ' ', &permissions, &line);
	str_split(line, ' ', &offset, &line);
	str_split(line, ' ', &device, &line);
	str_split(line, ' ', &inode, &line);
	str_split(range, '-', &range, &line);
	*out = (struct mapping){ .writes_file = str_contains(permissions, "w") &&
		                                str_contains(permissions, "s") };
	str_to_u64(range, 16, &out->start);
	str_to_u64(inode, 10, &number);
	out->file = file_key(str_hash(device), number);
	return true;
}

// In this file, the functions that return an int return 0 or an errno value.
static int scan_mappings(const char *task, struct process_scan *scan, bool *has_memory)
{
	struct mapping mapping;
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/maps", task);
	AUTO(close_stream) FILE *maps = fopen(path, "re");
	while (maps && next_mapping(maps, &mapping)) {
		*has_memory = true;
		if (mapping.writes_file && !table_include(&scan->mapped, mapping.file))
			return ENOMEM;
	}
	return maps && feof(maps) ? 0 : errno;
}

// The permission bits of a link in /proc/PID/fd show the mode in which the file was opened.
static int scan_descriptors(const char *task, struct process_scan *scan)
{
	const struct dirent *entry;
	char path[PATH_MAX];
	struct stat status;

	snprintf(path, sizeof(path), "%s/fd", task);
	AUTO(folder_close) DIR *folder = opendir(path);
	if (!folder)
		return errno;
	while ((entry = readdir(folder)))
		if (fstatat(dirfd(folder), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
		    (status.st_mode & S_IWUSR) &&
		    fstatat(dirfd(folder), entry->d_name, &status, 0) == 0 &&
		    S_ISREG(status.st_mode) &&
		    !table_include(&scan->open, file_key(status.st_dev, status.st_ino)))
			return ENOMEM;
	return 0;
}

// Descriptors are scanned before mappings, because a program maps its file before it closes it. All
// threads share both, but a thread that has exited shows neither. So the scan stops after the first
// thread that has any mapping.
static int scan_threads(pid_t pid, bool wants_open_files, struct process_scan *scan)
{
	const struct dirent *entry;
	bool has_memory = false;
	char task[NAME_MAX + 64];

	snprintf(task, sizeof(task), "/proc/%d/task", pid);
	AUTO(folder_close) DIR *threads = opendir(task);
	if (!threads)
		return errno;
	while (!has_memory && (entry = readdir(threads))) {
		if (entry->d_name[0] == '.')
			continue;
		snprintf(task, sizeof(task), "/proc/%d/task/%s", pid, entry->d_name);
		int failure = wants_open_files ? scan_descriptors(task, scan) : 0;
		if (errno_is_shortage(failure) ||
		    ((failure = scan_mappings(task, scan, &has_memory)) && failure != ENOENT &&
		     failure != ESRCH))
			return failure;
	}
	return 0;
}

// Reads the file system UID of a process, which owns the files that it creates. That is the last of
// the four numbers on the "Uid:" line of /proc/PID/status.
static int read_user(pid_t pid, uid_t *out)
{
	AUTO_FREE char *line = NULL;
	struct str rest, last;
	size_t capacity = 0;
	char path[64];
	uint64_t user;

	snprintf(path, sizeof(path), "/proc/%d/status", pid);
	AUTO(close_stream) FILE *status = fopen(path, "re");
	if (!status)
		return errno;
	while (getline(&line, &capacity, status) > 0) {
		str_split(str_from(line), '\n', &rest, &last);
		if (str_starts_with(rest, "Uid:") && str_split_last(rest, '\t', &rest, &last) &&
		    str_to_u64(last, 10, &user)) {
			*out = (uid_t)user;
			return 0;
		}
	}
	return feof(status) ? EINVAL : errno;
}

static struct pgokit_error *scan_process(pid_t pid, bool wants_open_files,
                                         struct process_scan *scan)
{
	struct hidden_process hidden = { .pid = pid };
	int failure = scan_threads(pid, wants_open_files, scan);

	if (failure && !errno_is_shortage(failure) && failure != ENOENT && failure != ESRCH) {
		if (!(failure = read_user(pid, &hidden.user)))
			return VECTOR_PUSH(&scan->hidden, hidden) ? NULL : error_no_memory();
		scan->hides_other_users |= failure != ENOENT && failure != ESRCH;
	}
	return errno_is_shortage(failure)
	               ? error_system(failure, "Could not inspect process %d", pid)
	               : NULL;
}

struct pgokit_error *process_scan_run(bool wants_open_files, struct process_scan *out)
{
	AUTO(folder_close) DIR *proc = opendir("/proc");
	const struct dirent *entry;
	struct pgokit_error *err;
	struct stat namespace;
	uint64_t pid;

	if (!proc && errno_is_shortage(errno))
		return error_system(errno, "Could not read directory /proc");
	out->is_blind = !proc || access("/proc/self/maps", R_OK) != 0;
	if (!proc || out->is_blind)
		return NULL;
	out->hides_other_users = access("/proc/1", F_OK) != 0;
	out->is_in_pid_namespace = stat("/proc/self/ns/pid", &namespace) == 0 &&
	                           namespace.st_ino != INITIAL_PID_NAMESPACE;
	while ((entry = readdir(proc)))
		if (str_to_u64(str_from(entry->d_name), 10, &pid) &&
		    (err = scan_process((pid_t)pid, wants_open_files, out)))
			return err;
	return NULL;
}

void process_scan_free(struct process_scan *scan)
{
	table_free(&scan->mapped);
	table_free(&scan->open);
	free(scan->hidden.items);
	*scan = (struct process_scan){ 0 };
}

bool process_scan_has_open(const struct process_scan *scan, const struct stat *file)
{
	return table_has(&scan->open, file_key(file->st_dev, file->st_ino));
}

// A read-only mapping of an input. Its pages are never accessed, so truncation of the file cannot
// raise SIGBUS.
struct own_mapping {
	void *start;
	size_t size;
};

static struct own_mapping map_file(int fd, size_t size, int flags)
{
	return (struct own_mapping){ mmap(NULL, size, PROT_READ, MAP_SHARED | flags, fd, 0), size };
}

static void unmap_file(struct own_mapping *mapping)
{
	if (mapping->start != MAP_FAILED)
		munmap(mapping->start, mapping->size);
}

// If pgokit cannot map a file, the profiled program cannot either, so that is not an error. A
// shortage of memory or descriptors proves nothing about the file, so that is one.
static struct pgokit_error *fail_if_shortage(void)
{
	return errno_is_shortage(errno) ? error_system(errno, "Could not look for a file's writers")
	                                : NULL;
}

// On overlayfs and Btrfs, stat() and /proc/PID/maps may report different device and inode numbers
// for one file. So this maps the file, and takes its numbers from /proc/self/maps.
struct pgokit_error *process_scan_has_mapped(const struct process_scan *scan, int fd, bool *out)
{
	struct mapping mapping;

	*out = false;
	if (!scan->mapped.len)
		return NULL;
	AUTO(unmap_file) struct own_mapping own = map_file(fd, 1, 0);
	AUTO(close_stream) FILE *maps =
		own.start == MAP_FAILED ? NULL : fopen("/proc/self/maps", "re");
	while (maps && next_mapping(maps, &mapping)) {
		if (mapping.start == (uintptr_t)own.start) {
			*out = table_has(&scan->mapped, mapping.file);
			return NULL;
		}
	}
	return maps && feof(maps) ? NULL : fail_if_shortage();
}

static bool seek_page(FILE *pagemap, const void *address)
{
	size_t page = (uintptr_t)address / (size_t)getpagesize();

	return fseeko(pagemap, (off_t)(page * sizeof(uint64_t)), SEEK_SET) == 0;
}

// Maps the file, and asks /proc/self/pagemap whether each page is mapped by this process alone.
struct pgokit_error *file_page_users(int fd, size_t size, enum page_users *out)
{
	AUTO(unmap_file) struct own_mapping own = map_file(fd, size, MAP_POPULATE);
	AUTO(close_stream) FILE *pagemap =
		own.start == MAP_FAILED ? NULL : fopen("/proc/self/pagemap", "re");
	uint64_t entry = 0;

	*out = PAGES_UNKNOWN;
	if (!pagemap)
		return fail_if_shortage();
	// First test the kernel on a page of this thread's stack, which is certainly exclusive. If
	// the kernel does not report that, it lacks the flag, and the answer stays unknown.
	if (!seek_page(pagemap, &entry) || fread(&entry, sizeof(entry), 1, pagemap) != 1 ||
	    !(entry & PAGE_EXCLUSIVE) || !seek_page(pagemap, own.start))
		return NULL;
	for (size_t done = 0; done < size; done += (size_t)getpagesize()) {
		if (fread(&entry, sizeof(entry), 1, pagemap) != 1)
			return NULL;
		if ((entry & PAGE_PRESENT) && !(entry & PAGE_EXCLUSIVE)) {
			*out = PAGES_USED;
			return NULL;
		}
	}
	*out = PAGES_UNUSED;
	return NULL;
}
