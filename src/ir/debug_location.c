#include "ir/debug_location.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/io/path.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "ir/metadata.h"
#include "ir/probes.h"

// Operand indexes: the parent of a lexical block, and the names of a subprogram.
enum {
	PARENT_OPERAND = 1,
	NAME_OPERAND = 2,
	LINKAGE_NAME_OPERAND = 3,
};

LLVMMetadataRef ir_location(LLVMValueRef instruction)
{
	return LLVMInstructionGetDebugLoc(instruction);
}

LLVMMetadataRef ir_subprogram(LLVMValueRef function)
{
	return LLVMGetSubprogram(function);
}

LLVMMetadataRef ir_inlined_at(LLVMMetadataRef location)
{
	return LLVMDILocationGetInlinedAt(location);
}

uint32_t ir_location_line(LLVMMetadataRef location)
{
	return LLVMDILocationGetLine(location);
}

// LLVM's C interface has no getter for a discriminator, so this parses the node's printed form, in
// which it is the last field.
static uint32_t read_discriminator(const struct ir_module *ir, LLVMMetadataRef scope)
{
	if (LLVMGetMetadataKind(scope) != LLVMDILexicalBlockFileMetadataKind)
		return 0;
	char *text = LLVMPrintValueToString(LLVMMetadataAsValue(ir->context, scope));
	const char *colon = strrchr(text, ':');
	uint32_t discriminator = colon ? (uint32_t)strtoul(colon + 1, NULL, 10) : 0;

	LLVMDisposeMessage(text);
	return discriminator;
}

static bool is_lexical_block(LLVMMetadataRef scope)
{
	LLVMMetadataKind kind = LLVMGetMetadataKind(scope);

	return kind == LLVMDILexicalBlockMetadataKind || kind == LLVMDILexicalBlockFileMetadataKind;
}

static LLVMMetadataRef parent_scope(const struct ir_module *ir, LLVMMetadataRef block)
{
	return LLVMValueAsMetadata(
		LLVMGetOperand(LLVMMetadataAsValue(ir->context, block), PARENT_OPERAND));
}

static struct ir_scope read_subprogram(const struct ir_module *ir, LLVMMetadataRef subprogram)
{
	LLVMValueRef node = LLVMMetadataAsValue(ir->context, subprogram);
	struct ir_scope scope = { subprogram, str_from(""), LLVMDISubprogramGetLine(subprogram),
		                  0 };

	if (!ir_operand_string(node, LINKAGE_NAME_OPERAND, &scope.name))
		ir_operand_string(node, NAME_OPERAND, &scope.name);
	return scope;
}

struct str ir_subprogram_name(const struct ir_module *ir, LLVMMetadataRef subprogram)
{
	return read_subprogram(ir, subprogram).name;
}

// The scope line has no getter either, so it too is parsed from the printed form.
uint32_t ir_subprogram_body_line(const struct ir_module *ir, LLVMMetadataRef subprogram)
{
	static const char field[] = ", scopeLine: ";
	char *text = LLVMPrintValueToString(LLVMMetadataAsValue(ir->context, subprogram));
	const char *found = strstr(text, field);
	uint32_t line = found ? (uint32_t)strtoul(found + strlen(field), NULL, 10)
	                      : LLVMDISubprogramGetLine(subprogram);

	LLVMDisposeMessage(text);
	return line;
}

const struct ir_scope *ir_location_scope(struct ir_scopes *scopes, LLVMMetadataRef location)
{
	static const struct ir_scope empty = { .name = { "", 0 } };
	LLVMMetadataRef first = LLVMDILocationGetScope(location), top = first;
	const struct ir_scope *known;

	while (!(known = table_get(&scopes->index, (uintptr_t)top)) && is_lexical_block(top))
		top = parent_scope(scopes->ir, top);
	if (known && top == first)
		return known;

	// Cache every scope between `first` and `top`, so that deep nesting takes linear time
	// overall.
	struct ir_scope shared = known ? *known : read_subprogram(scopes->ir, top);
	for (LLVMMetadataRef at = first; at != top || !known; at = parent_scope(scopes->ir, at)) {
		shared.discriminator = read_discriminator(scopes->ir, at);
		const struct ir_scope *scope =
			arena_copy(&scopes->arena, &shared, 1, sizeof(shared));
		if (!scope || !table_add(&scopes->index, (uintptr_t)at, scope)) {
			scopes->failed = true;
			return &empty;
		}
		if (at == top)
			break;
	}
	return table_get(&scopes->index, (uintptr_t)first);
}

uint32_t ir_line_offset(struct ir_scopes *scopes, LLVMMetadataRef location)
{
	return (ir_location_line(location) - ir_location_scope(scopes, location)->first_line) &
	       0xffff;
}

uint32_t ir_base_discriminator(uint32_t discriminator, bool flow_sensitive)
{
	if (ir_is_probe_discriminator(discriminator))
		return ir_probe_base_discriminator(discriminator);
	if (flow_sensitive)
		return discriminator & 0xff;
	if (discriminator & 1)
		return 0;
	// In LLVM's prefix encoding, a set bit 0 stands for the value 0. Otherwise bits 1 to 5 are
	// the value's low bits, and bit 6 says whether bits 7 to 13 hold seven more.
	uint32_t low = discriminator >> 1 & 0x1f, high = discriminator >> 7 & 0x7f;
	return discriminator & 0x40 ? high << 5 | low : low;
}

uint64_t ir_hash_stack(uint64_t inner_hash, LLVMMetadataRef location)
{
	for (; location; location = ir_inlined_at(location)) {
		uint64_t place = (uint64_t)ir_location_line(location) << 32 |
		                 LLVMDILocationGetColumn(location);

		inner_hash = mix_u64(mix_u64(inner_hash + place) +
		                     (uintptr_t)LLVMDILocationGetScope(location));
	}
	return inner_hash;
}

static struct str file_name(LLVMMetadataRef scope)
{
	LLVMMetadataRef file = LLVMDIScopeGetFile(scope);
	unsigned len = 0;
	const char *name = file ? LLVMDIFileGetFilename(file, &len) : NULL;

	return len ? (struct str){ name, len } : str_from("<unknown>");
}

static struct str directory_name(LLVMMetadataRef scope)
{
	LLVMMetadataRef file = LLVMDIScopeGetFile(scope);
	unsigned len = 0;
	const char *name = file ? LLVMDIFileGetDirectory(file, &len) : NULL;

	return len ? (struct str){ name, len } : str_from("");
}

struct ir_place ir_location_place(LLVMMetadataRef location)
{
	if (!location)
		return (struct ir_place){ 0 };
	return (struct ir_place){ file_name(LLVMDILocationGetScope(location)),
		                  ir_location_line(location), LLVMDILocationGetColumn(location),
		                  directory_name(LLVMDILocationGetScope(location)) };
}

struct ir_place ir_subprogram_place(LLVMMetadataRef subprogram)
{
	if (!subprogram)
		return (struct ir_place){ 0 };
	return (struct ir_place){ file_name(subprogram), LLVMDISubprogramGetLine(subprogram), 0,
		                  directory_name(subprogram) };
}

char *ir_place_path(struct ir_place place)
{
	AUTO_FREE char *name = strndup(place.file.data, place.file.len);

	if (!name || *name == '/' || access(name, F_OK) == 0)
		return TAKE(name);
	return path_join(place.directory, name);
}

void ir_scopes_free(struct ir_scopes *scopes)
{
	table_free(&scopes->index);
	arena_free(&scopes->arena);
}
