// What a file system lets the kernel know about other users of its files.
#pragma once

#include <stdbool.h>

enum file_system {
	FILE_SYSTEM_LOCAL,
	// Local too, but a mapping holds on to the file of the layer below, so a lease misses it.
	FILE_SYSTEM_OVERLAY,
	// NFS and SMB grant a lease only while the server has delegated the file to this host.
	FILE_SYSTEM_DELEGATING,
	// FUSE, cluster file systems and all that we do not know. Other hosts may write unseen.
	FILE_SYSTEM_OTHER,
};

enum file_system file_system_of(int fd);

static inline bool file_system_is_shared(enum file_system kind)
{
	return kind == FILE_SYSTEM_DELEGATING || kind == FILE_SYSTEM_OTHER;
}
