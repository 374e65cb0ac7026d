// Decoding one function's coverage mapping.
//
// A mapping has parts, which LLVM calls file ids. One is the function's body, and each use of a
// macro adds another, with the regions of the macro's definition. An expansion region marks the
// use, and names that part.
#pragma once

#include "coverage/mapping/range.h"
#include "coverage/mapping/records.h"

enum {
	MAPPING_MAX_LINE = 1 << 24,
	MAPPING_MAX_MACRO_DEPTH = 4096,
	MAPPING_MAX_CONDITIONS = 4096, // in one MC/DC decision
};

// The numbers are those of the format and of llvm-cov's JSON.
enum region_kind {
	REGION_CODE,
	REGION_EXPANSION,
	REGION_SKIPPED, // by the preprocessor, or because it has only comments
	REGION_GAP,     // between two statements; it only decides the count of a line
	REGION_BRANCH,
	REGION_DECISION,
	REGION_CONDITION, // a branch that belongs to an MC/DC decision
};

// An operand has one of these in its low two bits, and the index of a counter or of an expression
// in the others.
enum operand_tag {
	OPERAND_ZERO,
	OPERAND_COUNTER,
	OPERAND_SUBTRACT,
	OPERAND_ADD,
	OPERAND_TAGS,
};

struct mapped_expression {
	uint32_t operands[2];
};

#define NO_CONDITION UINT16_MAX
#define NO_PART UINT32_MAX

struct mapped_region {
	struct range range;
	enum region_kind kind;
	uint32_t part;
	uint32_t operands[2]; // the count, or how often a branch was true and how often false
	union {
		uint32_t expanded_part;
		struct {
			uint32_t bitmap_position;
			uint16_t condition_count;
		};
		struct {
			uint16_t id;
			uint16_t next_if[2]; // false and true; NO_CONDITION ends the decision
		};
	};
};

struct mapped_part {
	uint32_t file;       // in the record's list of files
	uint32_t first, end; // its regions
	uint32_t parent;     // the part that expands to it, or NO_PART
};

// All zeros is an empty one. It can decode many records in turn, and reuses its memory.
struct mapping {
	VECTOR(struct mapped_part) parts;
	VECTOR(struct mapped_expression) expressions;
	VECTOR(struct mapped_region) regions; // by part
	// Every part, each after the one that expands to it. So the first is the function's body.
	VECTOR(uint32_t) top_down;
	bool uses_counters;
};

// Checks every index but those of counters, and that the expansions form trees. An expansion gets
// the count of the first region that it expands to.
struct pgokit_error *mapping_decode(const struct mapping_record *record, struct mapping *out);

// Reads only `out->parts[i].file`, and gives the bytes that follow those.
struct pgokit_error *mapping_decode_files(const struct mapping_record *record, struct mapping *out,
                                          struct str *rest);

// Whether a record with this hash stands for a function that has no code in its unit, so that the
// function shows as never run. Another unit may have the real one.
static inline bool mapping_is_placeholder(uint64_t hash, const struct mapping *mapping)
{
	return !hash && !mapping->uses_counters;
}

void mapping_free(struct mapping *mapping);
