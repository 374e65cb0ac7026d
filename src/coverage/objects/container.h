// Finding the ELF objects in a file: the file itself, or the members of an archive.
#pragma once

#include "coverage/objects/elf.h"

struct object_visitor {
	// The object and its name last only until this returns.
	struct pgokit_error *(*visit)(void *context, const struct elf_object *object);
	void *context;
};

// For any other kind of file, the error says what it is.
struct pgokit_error *container_visit(struct input *file, struct object_visitor visitor);
