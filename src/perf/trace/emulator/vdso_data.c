#include "perf/trace/emulator/vdso_data.h"

#include <elf.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

enum {
	PAGE = 4096,
	MAX_DATA_PAGES = 16,
	MAX_COPIES = 4,
	OFFSETS_SIZE = 128, // enough for the text of /proc/PID/timens_offsets
};

// Finds which page of our own vDSO has these contents.
static bool find_code_page(const uint8_t *vdso, const uint8_t *code, uint64_t *position)
{
	const Elf64_Ehdr *header = (const Elf64_Ehdr *)vdso;

	// The section headers come last in the image.
	for (*position = 0; *position * PAGE < header->e_shoff; ++*position)
		if (memcmp(vdso + *position * PAGE, code, PAGE) == 0)
			return true;
	return false;
}

// The pages for clocks that the machine lacks raise SIGBUS. A system call just fails on them.
static bool is_readable(struct vdso_data *data, const uint8_t *page, uint64_t distance)
{
	int ends[2];

	if (!(data->probed >> distance & 1) && pipe2(ends, O_CLOEXEC) == 0) {
		data->probed |= 1U << distance;
		data->readable |= (uint32_t)(write(ends[1], page, 1) == 1) << distance;
		close(ends[0]);
		close(ends[1]);
	}
	return data->readable >> distance & 1;
}

// Leaves the text empty if the kernel has no time namespaces.
static void read_clock_offsets(pid_t pid, char text[OFFSETS_SIZE])
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/timens_offsets", pid);
	int file = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t size = file < 0 ? 0 : read(file, text, OFFSETS_SIZE - 1);
	text[size < 0 ? 0 : size] = '\0';
	if (file >= 0)
		close(file);
}

// A time namespace can shift a process's clocks.
static bool has_our_clocks(struct vdso_data *data, pid_t pid)
{
	char ours[OFFSETS_SIZE], theirs[OFFSETS_SIZE];

	if (data->same_clocks == pid)
		return true;
	read_clock_offsets(getpid(), ours);
	read_clock_offsets(pid, theirs);
	if (strcmp(ours, theirs) == 0)
		data->same_clocks = pid;
	return data->same_clocks == pid;
}

bool vdso_data_copy(struct vdso_data *data, pid_t pid, uint64_t code_number, const uint8_t *code,
                    uint64_t wanted, uint8_t *out)
{
	// NOLINTNEXTLINE(performance-no-int-to-ptr)
	const uint8_t *vdso = (const uint8_t *)getauxval(AT_SYSINFO_EHDR);
	uint64_t position;

	if (!vdso || !find_code_page(vdso, code, &position))
		return false;
	uint64_t distance = code_number - position - wanted;
	if (distance == 0 || distance > MAX_DATA_PAGES)
		return false;
	const uint8_t *page = vdso - distance * PAGE;
	if (!is_readable(data, page, distance) || !has_our_clocks(data, pid))
		return false;
	// The kernel updates the page at each tick, so a copy counts only if it is still current.
	for (int copies = 0; copies < MAX_COPIES; copies++) {
		memcpy(out, page, PAGE);
		__atomic_thread_fence(__ATOMIC_ACQUIRE);
		if (memcmp(out, page, PAGE) == 0)
			return true;
	}
	return false;
}
