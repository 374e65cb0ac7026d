#include "consume/file_system.h"

#include <stdint.h>
#include <sys/vfs.h>

#include "base/memory.h"

// The statfs() magic numbers are literals, because the kernel's headers lack some of them.
static const struct {
	uint32_t magic;
	enum file_system kind;
} known[] = {
	{ 0x0000ef53, FILE_SYSTEM_LOCAL },      // ext2 to ext4
	{ 0x58465342, FILE_SYSTEM_LOCAL },      // XFS
	{ 0x9123683e, FILE_SYSTEM_LOCAL },      // Btrfs
	{ 0x2fc12fc1, FILE_SYSTEM_LOCAL },      // ZFS
	{ 0xf2f52010, FILE_SYSTEM_LOCAL },      // F2FS
	{ 0xca451a4e, FILE_SYSTEM_LOCAL },      // bcachefs
	{ 0x01021994, FILE_SYSTEM_LOCAL },      // tmpfs
	{ 0x858458f6, FILE_SYSTEM_LOCAL },      // ramfs
	{ 0x24051905, FILE_SYSTEM_LOCAL },      // UBIFS
	{ 0x00004d44, FILE_SYSTEM_LOCAL },      // FAT
	{ 0x2011bab0, FILE_SYSTEM_LOCAL },      // exFAT
	{ 0x794c7630, FILE_SYSTEM_OVERLAY },    // overlayfs
	{ 0x00006969, FILE_SYSTEM_DELEGATING }, // NFS
	{ 0xff534d42, FILE_SYSTEM_DELEGATING }, // SMB 1
	{ 0xfe534d42, FILE_SYSTEM_DELEGATING }, // SMB 2 and 3
};

enum file_system file_system_of(int fd)
{
	struct statfs status;

	if (fstatfs(fd, &status) != 0)
		return FILE_SYSTEM_OTHER;
	for (size_t i = 0; i < ARRAY_LEN(known); i++)
		if ((uint32_t)status.f_type == known[i].magic)
			return known[i].kind;
	return FILE_SYSTEM_OTHER;
}
