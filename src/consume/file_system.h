// Classifies file systems by how reliably a lease reveals the writers of a file.
#pragma once

#include <stdbool.h>

enum file_system {
	FILE_SYSTEM_LOCAL,
	// Overlayfs is local, but a mapping refers to the file in the underlying layer, so a lease
	// on the overlay's file does not detect it.
	FILE_SYSTEM_OVERLAY,
	// NFS and SMB grant a lease only while the server has delegated the file to this host.
	FILE_SYSTEM_DELEGATING,
	// FUSE, cluster file systems and all unknown ones. Other hosts may write undetected.
	FILE_SYSTEM_OTHER,
};

enum file_system file_system_of(int fd);

static inline bool file_system_is_shared(enum file_system kind)
{
	return kind == FILE_SYSTEM_DELEGATING || kind == FILE_SYSTEM_OTHER;
}
