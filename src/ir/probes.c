#include "ir/probes.h"

#include "ir/metadata.h"
#include "ir/values.h"

#define DESCRIPTORS "llvm.pseudo_probe_desc"

// A call's probe is packed into these bits of its discriminator:
//
//   0 to 2     all set, to mark the discriminator as a probe
//   3 to 18    the probe's id
//   19 to 25   the distribution factor, in percent
//   28         KEEPS_BASE: the id ends at bit 15, and bits 16 to 18 hold the base discriminator
enum {
	KEEPS_BASE = 1 << 28
};

// The operands of llvm.pseudoprobe.
enum {
	ID_OPERAND = 1,
	SHARE_OPERAND = 3,
};

bool ir_has_probes(const struct ir_module *ir)
{
	return LLVMGetNamedMetadataNumOperands(ir->module, DESCRIPTORS) != 0;
}

struct pgokit_error *ir_probe_checksums(const struct ir_module *ir, struct ir_probe_checksums *out)
{
	size_t len;
	AUTO_FREE LLVMValueRef *nodes = ir_named_nodes(ir, DESCRIPTORS, &len);

	if (!nodes || !VECTOR_RESERVE(out, len))
		return error_no_memory();
	for (; out->len < len; out->len++)
		if (!ir_operand_number(nodes[out->len], 1, &out->items[out->len].checksum) ||
		    !ir_operand_string(nodes[out->len], 2, &out->items[out->len].name))
			return error_new(ERROR_INVALID,
			                 "%s: operand %zu of !" DESCRIPTORS
			                 " is not a hash, a checksum and a name",
			                 ir->path, out->len);
	return NULL;
}

bool ir_is_probe_discriminator(uint32_t discriminator)
{
	return (discriminator & 7) == 7 && discriminator > 7;
}

uint32_t ir_probe_id(uint32_t discriminator)
{
	return discriminator >> 3 & (discriminator & KEEPS_BASE ? 0x1fff : 0xffff);
}

uint32_t ir_probe_base_discriminator(uint32_t discriminator)
{
	return discriminator & KEEPS_BASE ? discriminator >> 16 & 7 : ir_probe_id(discriminator);
}

static bool read_block_probe(LLVMValueRef call, struct ir_probe *out)
{
	LLVMValueRef id = LLVMIsAConstantInt(LLVMGetOperand(call, ID_OPERAND));
	LLVMValueRef share = LLVMIsAConstantInt(LLVMGetOperand(call, SHARE_OPERAND));

	if (!id || !share)
		return false;
	out->id = (uint32_t)LLVMConstIntGetZExtValue(id);
	// The operand is a fraction of UINT64_MAX. Round it to the nearest percent.
	out->percent = (uint32_t)((LLVMConstIntGetZExtValue(share) / (UINT64_MAX / 200) + 1) / 2);
	return true;
}

bool ir_probe_of(struct ir_scopes *scopes, LLVMValueRef instruction, struct ir_probe *out)
{
	if (!ir_is_call(instruction))
		return false;
	if (LLVMIsAIntrinsicInst(instruction))
		return str_equal(ir_name(ir_callee(instruction)), str_from("llvm.pseudoprobe")) &&
		       read_block_probe(instruction, out);

	LLVMMetadataRef location = ir_location(instruction);
	uint32_t discriminator = location ? ir_location_scope(scopes, location)->discriminator : 0;
	if (!ir_is_probe_discriminator(discriminator))
		return false;
	*out = (struct ir_probe){ ir_probe_id(discriminator), discriminator >> 19 & 0x7f };
	return true;
}
