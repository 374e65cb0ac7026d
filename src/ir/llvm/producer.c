#include "ir/llvm/producer.h"

#include "base/numbers.h"
#include "toolchain/compiler.h"

#define MAGIC "BC\xc0\xde"
#define WRAPPER_MAGIC "\xde\xc0\x17\x0b"

enum {
	WRAPPER_OFFSET_FIELD = 8,
	// The abbreviation numbers that every block has.
	ENTER_BLOCK = 1,
	DEFINE_ABBREVIATION = 2,
	PLAIN_RECORD = 3,
	IDENTIFICATION_BLOCK = 13,
	ENCODING_FIXED = 1,
	ENCODING_VARIABLE = 2,
	MAX_OPERANDS = 8,
};

// Reads zeros after the end, which no check below accepts.
struct bits {
	struct str bytes;
	size_t position;
};

static unsigned read_fixed(struct bits *in, unsigned width)
{
	unsigned value = 0;

	for (unsigned i = 0; i < width; i++, in->position++)
		if (in->position / 8 < in->bytes.len)
			value |=
				((unsigned)in->bytes.data[in->position / 8] >> in->position % 8 & 1)
				<< i;
	return value;
}

// The top bit of each chunk says whether another follows.
static unsigned read_variable(struct bits *in, unsigned width)
{
	unsigned value = 0, more = 1U << (width - 1), chunk = more;

	for (unsigned shift = 0; (chunk & more) && shift < 24; shift += width - 1) {
		chunk = read_fixed(in, width);
		value |= (chunk & ~more) << shift;
	}
	return value;
}

static void skip_abbreviation(struct bits *in)
{
	for (uint64_t left = min_u64(read_variable(in, 5), MAX_OPERANDS); left; left--) {
		if (read_fixed(in, 1)) { // a literal
			read_variable(in, 8);
			continue;
		}
		unsigned encoding = read_fixed(in, 3);
		if (encoding == ENCODING_FIXED || encoding == ENCODING_VARIABLE)
			read_variable(in, 5);
	}
}

// The first block of bitcode holds a string such as "LLVM22.1.8". It is an array of six-bit
// characters, unless it has other characters, as rustc's has.
static size_t read_identification(struct bits *in, char *text, size_t capacity)
{
	static const char alphabet[] =
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";

	if (read_fixed(in, 2) != ENTER_BLOCK || read_variable(in, 8) != IDENTIFICATION_BLOCK)
		return 0;
	unsigned width = (unsigned)min_u64(read_variable(in, 4), 8);
	in->position = (in->position + 31) / 32 * 32 + 32; // The block's length is a whole word.
	if (read_fixed(in, width) != DEFINE_ABBREVIATION)
		return 0;
	skip_abbreviation(in);
	bool is_plain = read_fixed(in, width) == PLAIN_RECORD;
	if (is_plain)
		read_variable(in, 6); // the record's code
	size_t len = min_u64(read_variable(in, 6), capacity);
	for (size_t i = 0; i < len; i++)
		text[i] =
			(char)(is_plain ? (int)read_variable(in, 6) : alphabet[read_fixed(in, 6)]);
	return len;
}

static unsigned bitcode_producer(struct str bytes)
{
	struct bits in = { bytes, 0 };
	struct str name, rest;
	char text[16];
	uint64_t release;

	if (str_starts_with(bytes, WRAPPER_MAGIC)) {
		in.position = (size_t)WRAPPER_OFFSET_FIELD * 8;
		in.position = (size_t)read_fixed(&in, 32) * 8;
	}
	in.position += strlen(MAGIC) * 8;
	str_split((struct str){ text, read_identification(&in, text, sizeof(text)) }, '.', &name,
	          &rest);
	return str_starts_with(name, "LLVM") &&
	                       str_to_u64(str_skip(name, strlen("LLVM")), 10, &release) &&
	                       release <= UINT16_MAX
	               ? (unsigned)release
	               : 0;
}

// The line is of the form: !7 = !{!"Debian clang version 19.1.7"}
static unsigned text_producer(struct str text)
{
	unsigned newest = 0;

	for (struct str line; text.len;) {
		str_split(text, '\n', &line, &text);
		if (str_starts_with(line, "!") && str_contains(line, " = !{!\""))
			newest = (unsigned)max_u64(newest, compiler_release_in(line));
	}
	return newest;
}

bool llvm_is_bitcode(struct str bytes)
{
	return str_starts_with(bytes, MAGIC) || str_starts_with(bytes, WRAPPER_MAGIC);
}

unsigned llvm_producer(struct str bytes)
{
	return llvm_is_bitcode(bytes) ? bitcode_producer(bytes) : text_producer(bytes);
}
