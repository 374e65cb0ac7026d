// By default, all of an instruction's result depends on all of its inputs. The rules here refine
// that for the instructions with which compiled code uses a register that it has not wholly set.
// They do not go by the sizes that Zydis gives to operands, which do not say which half is meant.
#include "perf/trace/x86/unknown.h"

#include "perf/trace/x86/decoded.h"

enum shape {
	SHAPE_WHOLE,
	SHAPE_BYTEWISE,  // each byte of the result depends only on the same byte of each input
	SHAPE_LOW_INPUT, // only the first `size` bytes of each input are read
	// These write one element of `size` bytes, and take the rest of the first 16 bytes from
	// their first input.
	SHAPE_SCALAR,       // the element depends on the first element of each input
	SHAPE_SCALAR_UNARY, // it depends only on the first `source_size` bytes of the last operand
	SHAPE_INSERT,       // likewise, but an immediate selects the element
	SHAPE_INSERT_HIGH,  // likewise, but it is the second element
};

struct rule {
	enum shape shape;
	unsigned size, source_size;
};

#define ONE(name) case ZYDIS_MNEMONIC_##name
// An SSE instruction and its VEX or EVEX form.
#define BOTH(name) ONE(name) : ONE(V##name)
#define FUSED(name, type) ONE(name##132##type) : ONE(name##213##type) : ONE(name##231##type)

// clang-format off
#define SCALAR_BINARY(type) \
	BOTH(ADD##type): BOTH(SUB##type): BOTH(MUL##type): BOTH(DIV##type): BOTH(MIN##type): \
	BOTH(MAX##type): BOTH(CMP##type): BOTH(COMI##type): BOTH(UCOMI##type): \
	FUSED(VFMADD, type): FUSED(VFMSUB, type): FUSED(VFNMADD, type): FUSED(VFNMSUB, type)
#define SCALAR_UNARY(type) \
	BOTH(MOV##type): BOTH(SQRT##type): BOTH(ROUND##type): ONE(VRNDSCALE##type): \
	BOTH(CVTSI2##type): ONE(VCVTUSI2##type): BOTH(CVT##type##2SI): BOTH(CVTT##type##2SI): \
	ONE(VCVTT##type##2USI)

static struct rule find_rule(const ZydisDecodedInstruction *instruction)
{
	bool is_wide = instruction->avx.vector_length > 128;

	switch (instruction->mnemonic) {
	BOTH(MOVAPS): BOTH(MOVAPD): BOTH(MOVUPS): BOTH(MOVUPD): BOTH(MOVDQA): BOTH(MOVDQU):
	ONE(VMOVDQA32): ONE(VMOVDQA64): ONE(VMOVDQU8): ONE(VMOVDQU16): ONE(VMOVDQU32):
	ONE(VMOVDQU64): BOTH(ANDPS): BOTH(ANDPD): BOTH(ANDNPS): BOTH(ANDNPD): BOTH(ORPS):
	BOTH(ORPD): BOTH(XORPS): BOTH(XORPD): BOTH(PAND): BOTH(PANDN): BOTH(POR): BOTH(PXOR):
	ONE(VPTERNLOGD): ONE(VPTERNLOGQ):
		return (struct rule){ SHAPE_BYTEWISE, 0, 0 };
	SCALAR_BINARY(SD):
		return (struct rule){ SHAPE_SCALAR, 8, 8 };
	SCALAR_BINARY(SS):
		return (struct rule){ SHAPE_SCALAR, 4, 4 };
	SCALAR_UNARY(SD): BOTH(MOVLPS): BOTH(MOVLPD):
		return (struct rule){ SHAPE_SCALAR_UNARY, 8, 8 };
	SCALAR_UNARY(SS): BOTH(RCPSS): BOTH(RSQRTSS):
		return (struct rule){ SHAPE_SCALAR_UNARY, 4, 4 };
	BOTH(CVTSS2SD):
		return (struct rule){ SHAPE_SCALAR_UNARY, 8, 4 };
	BOTH(CVTSD2SS):
		return (struct rule){ SHAPE_SCALAR_UNARY, 4, 8 };
	BOTH(MOVHLPS):
		return (struct rule){ SHAPE_SCALAR_UNARY, 8, 16 };
	BOTH(MOVHPS): BOTH(MOVHPD):
		return (struct rule){ SHAPE_INSERT_HIGH, 8, 16 };
	BOTH(MOVLHPS):
		return (struct rule){ SHAPE_INSERT_HIGH, 8, 8 };
	BOTH(PINSRB):
		return (struct rule){ SHAPE_INSERT, 1, 0 };
	BOTH(PINSRW):
		return (struct rule){ SHAPE_INSERT, 2, 0 };
	BOTH(PINSRD):
		return (struct rule){ SHAPE_INSERT, 4, 0 };
	BOTH(PINSRQ):
		return (struct rule){ SHAPE_INSERT, 8, 0 };
	BOTH(MOVD): ONE(VBROADCASTSS): ONE(VPBROADCASTB): ONE(VPBROADCASTW): ONE(VPBROADCASTD):
		return (struct rule){ SHAPE_LOW_INPUT, 4, 0 };
	BOTH(MOVQ): ONE(VBROADCASTSD): ONE(VPBROADCASTQ):
		return (struct rule){ SHAPE_LOW_INPUT, 8, 0 };
	BOTH(MOVDDUP): BOTH(UNPCKLPS): BOTH(UNPCKLPD): BOTH(PUNPCKLBW): BOTH(PUNPCKLWD):
	BOTH(PUNPCKLDQ): BOTH(PUNPCKLQDQ): BOTH(CVTDQ2PD): BOTH(CVTPS2PD):
		return (struct rule){ is_wide ? SHAPE_WHOLE : SHAPE_LOW_INPUT, 8, 0 };
	default:
		return (struct rule){ SHAPE_WHOLE, 0, 0 };
	}
}

// Whether the result is a constant when both sources are the same register.
static bool cancels_out(ZydisMnemonic mnemonic)
{
	switch (mnemonic) {
	BOTH(PXOR): BOTH(XORPS): BOTH(XORPD): ONE(VPXORD): ONE(VPXORQ): BOTH(PANDN): BOTH(ANDNPS):
	BOTH(ANDNPD): BOTH(PSUBB): BOTH(PSUBW): BOTH(PSUBD): BOTH(PSUBQ): BOTH(PCMPEQB):
	BOTH(PCMPEQW): BOTH(PCMPEQD): BOTH(PCMPEQQ): BOTH(PCMPGTB): BOTH(PCMPGTW): BOTH(PCMPGTD):
	BOTH(PCMPGTQ): ONE(KXORB): ONE(KXORW): ONE(KXORD): ONE(KXORQ): ONE(KXNORB): ONE(KXNORW):
	ONE(KXNORD): ONE(KXNORQ):
		return true;
	default:
		return false;
	}
}

// Whether each lane of the result depends only on the same lane of each input. The C library handles
// short strings with masked forms of these, and leaves old values in the other lanes.
static bool keeps_to_lanes(ZydisMnemonic mnemonic)
{
	switch (mnemonic) {
	ONE(VMOVDQU8): ONE(VMOVDQU16): ONE(VMOVDQU32): ONE(VMOVDQU64): ONE(VMOVDQA32):
	ONE(VMOVDQA64): ONE(VMOVUPS): ONE(VMOVUPD): ONE(VMOVAPS): ONE(VMOVAPD): ONE(VPCMPB):
	ONE(VPCMPUB): ONE(VPCMPD): ONE(VPCMPUD): ONE(VPCMPEQB): ONE(VPCMPEQD): ONE(VPTESTMB):
	ONE(VPTESTMD): ONE(VPTESTNMB): ONE(VPTESTNMD):
		return true;
	default:
		return false;
	}
}
// clang-format on

static bool gives_constant(const struct decoded *d)
{
	ZydisMnemonic mnemonic = d->instruction.mnemonic;
	size_t count = d->instruction.operand_count_visible;

	if (mnemonic == ZYDIS_MNEMONIC_VPTERNLOGD || mnemonic == ZYDIS_MNEMONIC_VPTERNLOGQ) {
		uint8_t table = (uint8_t)d->operands[count - 1].imm.value.u;
		return table == 0 || table == UINT8_MAX;
	}
	return cancels_out(mnemonic) && !is_memory(&d->operands[count - 1]) &&
	       d->operands[count - 1].reg.value == d->operands[count - 2].reg.value;
}

static bool is_tracked(const ZydisDecodedOperand *operand)
{
	return is_vector(class_of(operand)) || class_of(operand) == ZYDIS_REGCLASS_MASK;
}

static uint64_t bytes_of(const ZydisDecodedOperand *operand)
{
	return is_vector(class_of(operand)) ? bytes_below(register_size(operand->reg.value))
	                                    : UINT64_MAX;
}

// Returns the bytes of the result that do not come straight from one of the inputs.
static uint64_t computed_bytes(const struct decoded *d, struct rule rule,
                               const ZydisDecodedOperand *output)
{
	if (rule.shape < SHAPE_SCALAR || !is_vector(class_of(output)))
		return bytes_of(output);
	uint64_t element = rule.shape == SHAPE_INSERT ? d->instruction.raw.imm[0].value.u
	                                              : rule.shape == SHAPE_INSERT_HIGH;
	return bytes_below(rule.size) << element * rule.size % XMM_SIZE;
}

// Whether an output is an input as well. An SSE instruction can write just a part of it.
static bool is_read(const struct decoded *d, const ZydisDecodedOperand *operand)
{
	return (operand->actions & ~ZYDIS_OPERAND_ACTION_WRITE) ||
	       (d->instruction.encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY &&
	        size_of(operand) < XMM_SIZE);
}

// Refines an input of an instruction that has no mask.
static void apply_rule(struct rule rule, bool has_vector_output, bool is_first,
                       struct unknown_flow *flow)
{
	uint64_t *needed = &flow->bytes[flow->input_count].needed;
	uint64_t *passed = &flow->bytes[flow->input_count].passed;

	if (rule.shape == SHAPE_BYTEWISE && has_vector_output) {
		*passed |= *needed;
		*needed = 0;
	} else if (rule.shape == SHAPE_LOW_INPUT) {
		*needed &= bytes_below(rule.size);
	} else if (rule.shape >= SHAPE_SCALAR && has_vector_output && is_first) {
		*passed |= *needed & ~flow->computed;
		*needed &= rule.shape == SHAPE_SCALAR ? flow->computed : 0;
	} else if (rule.shape >= SHAPE_SCALAR) {
		*needed &= bytes_below(rule.source_size);
	}
}

// Finds the vector or mask register that is written, if any. Returns false if there are several.
static bool find_output(const struct decoded *d, const ZydisDecodedOperand **output, bool *escapes)
{
	*output = NULL;
	*escapes = written_flags(&d->instruction);
	for (size_t i = 0; i < d->instruction.operand_count; i++) {
		const ZydisDecodedOperand *operand = &d->operands[i];
		if (!is_written(operand))
			continue;
		if (!is_tracked(operand))
			*escapes = true;
		else if (*output)
			return false;
		else
			*output = operand;
	}
	return true;
}

bool unknown_flow_describe(const struct decoded *d, struct unknown_flow *out)
{
	bool is_evex = d->instruction.encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX;
	bool is_legacy = d->instruction.encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY;
	bool is_masked = is_evex && d->instruction.raw.evex.aaa;
	struct rule rule = is_masked ? (struct rule){ 0 } : find_rule(&d->instruction);
	bool is_constant = !is_masked && gives_constant(d);
	const ZydisDecodedOperand *output;

	*out = (struct unknown_flow){ .output = NO_OUTPUT };
	if (!find_output(d, &output, &out->escapes))
		return false;
	if (output) {
		out->output = vector_or_mask_number(output->reg.value);
		out->computed = computed_bytes(d, rule, output);
	}
	out->is_plain_store = rule.shape == SHAPE_BYTEWISE && is_memory(&d->operands[0]);
	if (is_masked && keeps_to_lanes(d->instruction.mnemonic)) {
		out->mask = FIRST_MASK + d->instruction.raw.evex.aaa;
		out->lane_size = (uint8_t)(d->operands[2].element_size / 8);
	}
	for (size_t i = 0; i < d->instruction.operand_count; i++) {
		const ZydisDecodedOperand *operand = &d->operands[i];
		// An SSE instruction keeps all that is beyond the first 16 bytes of its output.
		bool keeps_rest = operand == output && is_legacy;
		if (!is_tracked(operand) || (!is_read(d, operand) && !keeps_rest) ||
		    (operand->encoding == ZYDIS_OPERAND_ENCODING_MASK && !is_masked))
			continue;
		if (out->input_count == MAX_FLOW_INPUTS)
			return false;
		out->inputs[out->input_count] = vector_or_mask_number(operand->reg.value);
		out->bytes[out->input_count].needed =
			is_read(d, operand) && !is_constant ? bytes_of(operand) : 0;
		out->bytes[out->input_count].passed = keeps_rest ? ~bytes_of(operand) : 0;
		if (out->lane_size && operand == output) {
			out->bytes[out->input_count].passed = bytes_of(operand);
			out->bytes[out->input_count].needed = 0;
		}
		apply_rule(rule, output && is_vector(class_of(output)), !out->input_count, out);
		out->input_count++;
	}
	return true;
}

static uint64_t selected_bytes(uint64_t mask, unsigned lane_size)
{
	uint64_t bytes = 0;

	if (lane_size == 1)
		return mask;
	for (unsigned lane = 0; lane < VECTOR_SIZE / lane_size; lane++)
		bytes |= (mask >> lane & 1) * bytes_below(lane_size) << lane * lane_size;
	return bytes;
}

bool unknown_flow_apply(const struct unknown_flow *flow, struct machine_state *state)
{
	uint64_t *unknown = state->unknown_bytes, lacking = 0, passed = 0;

	for (size_t i = 0; i < flow->input_count; i++) {
		lacking |= unknown[flow->inputs[i]] & flow->bytes[i].needed;
		passed |= unknown[flow->inputs[i]] & flow->bytes[i].passed;
	}
	if (flow->lane_size && !unknown[flow->mask]) {
		uint64_t selected =
			selected_bytes(state->masks[flow->mask - FIRST_MASK], flow->lane_size);
		lacking &= selected;
		passed &= ~selected;
	}
	if (lacking && flow->escapes)
		return false;
	if (flow->output != NO_OUTPUT)
		unknown[flow->output] = passed | (lacking ? flow->computed : 0);
	return true;
}

void unknown_expand(struct machine_state *state)
{
	for (size_t i = 0; i < VECTOR_AND_MASK_COUNT; i++)
		state->unknown_bytes[i] = state->unknown >> i & 1 ? UINT64_MAX : 0;
}

void unknown_summarize(struct machine_state *state)
{
	state->unknown &= ~UNKNOWN_VECTORS_AND_MASKS;
	for (size_t i = 0; i < VECTOR_AND_MASK_COUNT; i++)
		state->unknown |= (uint64_t)(state->unknown_bytes[i] != 0) << i;
}
