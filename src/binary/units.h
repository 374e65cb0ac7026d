// Helpers for walking DWARF, shared by the files of src/binary.
#pragma once

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "binary/binary.h"

enum {
	MAX_DEBUG_NESTING = 2000
};

// Opens `binary->dwarf` and visits each compile unit. With split DWARF, `unit` is the skeleton,
// which has the addresses and lines, and `contents` comes from the .dwo file. Otherwise they are
// the same.
struct pgokit_error *units_visit(struct binary *binary,
                                 struct pgokit_error *(*visit)(void *context, Dwarf_Die *unit,
                                                               Dwarf_Die *contents),
                                 void *context);

// The error for libdw's last failure.
struct pgokit_error *units_failure(const struct binary *binary);
struct pgokit_error *units_too_deep(const struct binary *binary);

// These read an attribute, following DW_AT_abstract_origin and DW_AT_specification. They return
// NULL or false if there is no such attribute.
const char *die_text(Dwarf_Die *die, unsigned attribute);
const char *die_linkage_name(Dwarf_Die *die);
bool die_number(Dwarf_Die *die, unsigned attribute, uint64_t *out);
