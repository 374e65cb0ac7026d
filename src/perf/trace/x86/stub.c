// A stub is a function without arguments that follows the System V calling convention. It loads the
// registers that its instruction uses from the state, runs the instruction, and stores the
// registers that the instruction writes. It addresses the state relative to rip, which leaves every
// register free for the instruction. The x87 and MMX registers and MXCSR need no moves, because
// they stay in the processor for the whole run; see processor.h.
//
// For example, `imul rbx, [rdi + 8]` (48 0f af 5f 08) gets the stub below. Each .. stands for a
// 32-bit displacement.
//
//   40 53            push rbx                 rbx is callee-saved
//   48 8b 1d ..      mov rbx, [general[3]]
//   48 0f af 1d ..   imul rbx, [operand]      the instruction, with a new ModRM byte
//   48 89 1d ..      mov [general[3]], rbx
//   9c               pushf
//   8f 05 ..         pop [flags]
//   40 5b            pop rbx
//   c3               ret
//
// The stub does not load rdi, because its caller computes the address and copies the memory there
// to `operand`. It does not load the flags either, because `imul` overwrites them all.
#include "perf/trace/x86/stub.h"

#include <string.h>

#include "base/memory.h"

// Opcodes without an escape byte.
enum {
	OPCODE_PUSH_REGISTER = 0x50, // plus the low bits of the register's number
	OPCODE_POP_REGISTER = 0x58,  // likewise
	OPCODE_MOV_STORE = 0x89,
	OPCODE_MOV_LOAD = 0x8b,
	OPCODE_POP_MEMORY = 0x8f,
	OPCODE_PUSHF = 0x9c,
	OPCODE_POPF = 0x9d,
	OPCODE_RET = 0xc3,
	OPCODE_PUSH_MEMORY = 0xff,
};

// Opcodes in the 0F map. The escape byte selects that map, and so can a VEX or EVEX prefix.
enum {
	ESCAPE_0F = 0x0f,
	OPCODE_MOVUPS_LOAD = 0x10,
	OPCODE_MOVUPS_STORE = 0x11,
	OPCODE_VZEROUPPER = 0x77,
	OPCODE_KMOV_LOAD = 0x90,
	OPCODE_KMOV_STORE = 0x91,
};

// The ModRM byte has the fields mod (2 bits), reg (3 bits) and r/m (3 bits), from the top down.
enum {
	MODRM_REG_SHIFT = 3,
	MODRM_RIP_RELATIVE = 0x05, // mod = 00 and r/m = 101: the operand is at rip + displacement
	// For an instruction without a register operand, the reg field extends the opcode.
	MODRM_REG_POP_MEMORY = 0,
	MODRM_REG_PUSH_MEMORY = 6,
};

// The low three bits of a register's number go in the ModRM byte or the opcode, and the others in a
// prefix.
enum {
	NUMBER_LOW_BITS = 0x07,
	NUMBER_BIT_3 = 0x08,
	NUMBER_BIT_4 = 0x10,
};

// Prefixes that affect an address.
enum {
	PREFIX_DS = 0x3e, // has no effect in 64-bit mode
	PREFIX_FS = 0x64,
	PREFIX_GS = 0x65,
	PREFIX_ADDRESS_SIZE = 0x67,
};

// The REX prefix, and the bits that can be added to it.
enum {
	REX = 0x40,
	REX_W = 0x08, // the operands have 64 bits
	REX_R = 0x04, // bit 3 of the register in the ModRM reg field
	REX_B = 0x01, // bit 3 of the register in the opcode
};

// The VEX and EVEX prefixes. Their bytes have these fields, where ~ marks one that is stored
// inverted. The constants for those are named NOT_, and are set when the bit is 0.
//
//   VEX2   [~R ~vvvv L pp]
//   VEX3   [~R ~X ~B mmmmm]       [W ~vvvv L pp]
//   EVEX   [~R ~X ~B ~R' 0 mmm]   [W ~vvvv 1 pp]   [z L'L b ~V' aaa]
enum {
	VEX2 = 0xc5, // implies the 0F map
	VEX3 = 0xc4,
	EVEX = 0x62,

	VEX_NOT_R = 0x80,        // R is bit 3 of the register in the ModRM reg field
	VEX_NOT_X_B = 0x60,      // X and B extend an index and a base register, which stubs lack
	EVEX_NOT_R_PRIME = 0x10, // R' is bit 4 of the register in the ModRM reg field
	VEX_MAP_0F = 0x01,

	VEX_W = 0x80,       // makes kmov move 64 bits
	VEX_NO_VVVV = 0x78, // the instruction has no second source register
	VEX_L_256 = 0x04,   // the vectors have 256 bits rather than 128
	EVEX_FIXED_ONE = 0x04,

	EVEX_LENGTH_SHIFT = 5,   // L'L is 0, 1 or 2 for 128, 256 or 512 bits
	EVEX_NOT_V_PRIME = 0x08, // V' is bit 4 of vvvv
};

// The direction of a move: from the state to a register, or back.
enum transfer {
	LOAD,
	STORE,
};

struct stub {
	uint8_t *next; // where the next byte goes
	struct machine_state *state;
	const struct decoded *decoded;
};

#define EMIT(stub, ...)                                                                            \
	emit(stub, (const uint8_t[]){ __VA_ARGS__ }, sizeof((const uint8_t[]){ __VA_ARGS__ }))

static void emit(struct stub *stub, const uint8_t *bytes, size_t size)
{
	memcpy(stub->next, bytes, size);
	stub->next += size;
}

// Emits a ModRM byte with `reg` in its reg field, and the displacement that addresses `place` in
// the state. A displacement counts from the end of the instruction, so it depends on the size of
// the immediates that will follow.
static void emit_state_operand(struct stub *stub, unsigned reg, const void *place,
                               size_t immediate_size)
{
	EMIT(stub, (uint8_t)((reg & NUMBER_LOW_BITS) << MODRM_REG_SHIFT | MODRM_RIP_RELATIVE));
	const uint8_t *end = stub->next + sizeof(int32_t) + immediate_size;
	int32_t displacement = (int32_t)((intptr_t)place - (intptr_t)end);
	emit(stub, (const uint8_t *)&displacement, sizeof(displacement));
}

// `opcode` is OPCODE_PUSH_REGISTER or OPCODE_POP_REGISTER.
static void emit_push_or_pop(struct stub *stub, unsigned opcode, unsigned number)
{
	EMIT(stub, number & NUMBER_BIT_3 ? REX | REX_B : REX,
	     (uint8_t)(opcode | (number & NUMBER_LOW_BITS)));
}

// Moves all 64 bits, so that a write to part of a register has its usual effect on the rest.
static void move_general(struct stub *stub, unsigned number, const uint64_t *place,
                         enum transfer transfer)
{
	EMIT(stub, REX | REX_W | (number & NUMBER_BIT_3 ? REX_R : 0),
	     transfer == STORE ? OPCODE_MOV_STORE : OPCODE_MOV_LOAD);
	emit_state_operand(stub, number, place, 0);
}

// Emits a movups that needs no newer extension than the instruction itself does: the SSE form for a
// legacy instruction, and otherwise the VEX form, unless only EVEX can name the register.
static void move_vector(struct stub *stub, unsigned number, unsigned bits, enum transfer transfer)
{
	uint8_t not_r = number & NUMBER_BIT_3 ? 0 : VEX_NOT_R;
	uint8_t not_r_prime = number & NUMBER_BIT_4 ? 0 : EVEX_NOT_R_PRIME;

	if (stub->decoded->instruction.encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY)
		EMIT(stub, number & NUMBER_BIT_3 ? REX | REX_R : REX, ESCAPE_0F);
	else if (!(number & NUMBER_BIT_4) && bits < 512)
		EMIT(stub, VEX2, not_r | VEX_NO_VVVV | (bits == 256 ? VEX_L_256 : 0));
	else
		EMIT(stub, EVEX, not_r | VEX_NOT_X_B | not_r_prime | VEX_MAP_0F,
		     VEX_NO_VVVV | EVEX_FIXED_ONE,
		     (uint8_t)(bits / 256 << EVEX_LENGTH_SHIFT | EVEX_NOT_V_PRIME));
	EMIT(stub, transfer == STORE ? OPCODE_MOVUPS_STORE : OPCODE_MOVUPS_LOAD);
	emit_state_operand(stub, number, stub->state->vectors[number], 0);
}

// Emits a kmovq for one of AVX-512's mask registers.
static void move_mask(struct stub *stub, unsigned number, enum transfer transfer)
{
	EMIT(stub, VEX3, VEX_NOT_R | VEX_NOT_X_B | VEX_MAP_0F, VEX_W | VEX_NO_VVVV,
	     transfer == STORE ? OPCODE_KMOV_STORE : OPCODE_KMOV_LOAD);
	emit_state_operand(stub, number, &stub->state->masks[number], 0);
}

// An instruction can name one register in two widths, and a load of the narrower one would clear
// the rest. Returns the greater width in bits.
static unsigned widest_use(const struct decoded *d, unsigned number)
{
	unsigned size = 0;

	for (size_t i = 0; i < d->instruction.operand_count; i++) {
		const ZydisDecodedOperand *operand = &d->operands[i];
		if (is_vector(class_of(operand)) &&
		    vector_or_mask_number(operand->reg.value) == number)
			size = (unsigned)max_u64(size, register_size(operand->reg.value));
	}
	return 8 * size;
}

// Loads every register operand, or stores those that the instruction writes. A register that is
// only written is loaded too, because the write can be partial or conditional.
static void move_registers(struct stub *stub, enum transfer transfer)
{
	for (size_t i = 0; i < stub->decoded->instruction.operand_count; i++) {
		const ZydisDecodedOperand *operand = &stub->decoded->operands[i];
		ZydisRegisterClass class = class_of(operand);
		if (class == ZYDIS_REGCLASS_INVALID || (transfer == STORE && !is_written(operand)))
			continue;
		unsigned number = is_general(class)
		                          ? general_number(operand->reg.value)
		                          : (uint8_t)ZydisRegisterGetId(operand->reg.value);
		if (is_general(class))
			move_general(stub, number, &stub->state->general[number], transfer);
		else if (is_vector(class))
			move_vector(stub, number, widest_use(stub->decoded, number), transfer);
		else if (class == ZYDIS_REGCLASS_MASK)
			move_mask(stub, number, transfer);
	}
}

// Copies the instruction, with its memory operand, if it has one, redirected to `state->operand`.
// The prefixes, opcode and immediates are kept, and the ModRM byte, SIB byte and displacement
// between them are replaced.
static void emit_instruction(struct stub *stub)
{
	const ZydisDecodedInstruction *instruction = &stub->decoded->instruction;
	const uint8_t *bytes = stub->decoded->bytes;
	bool has_memory = false;
	size_t modrm_offset = instruction->raw.modrm.offset;
	size_t immediate_size =
		(size_t)(instruction->raw.imm[0].size + instruction->raw.imm[1].size) / 8;

	for (size_t i = 0; i < instruction->operand_count; i++)
		has_memory |= is_memory(&stub->decoded->operands[i]);
	if (!has_memory) {
		emit(stub, bytes, instruction->length);
		return;
	}
	for (size_t i = 0; i < modrm_offset; i++) {
		// These prefixes would add this thread's segment base to the new address, or cut it
		// to 32 bits.
		bool alters_address = i < instruction->raw.prefix_count &&
		                      (bytes[i] == PREFIX_FS || bytes[i] == PREFIX_GS ||
		                       bytes[i] == PREFIX_ADDRESS_SIZE);
		EMIT(stub, alters_address ? PREFIX_DS : bytes[i]);
	}
	emit_state_operand(stub, instruction->raw.modrm.reg, stub->state->operand, immediate_size);
	emit(stub, bytes + instruction->length - immediate_size, immediate_size);
}

// Whether the stub must load the flags first: the instruction either reads them, or may leave
// some of them unchanged while it writes others.
static bool needs_flags(const ZydisDecodedInstruction *instruction)
{
	ZydisAccessedFlagsMask written = written_flags(instruction);

	// A shift by a count of 0 leaves all the flags unchanged.
	return instruction->cpu_flags->tested || (written && (~written & ARITHMETIC_FLAGS)) ||
	       (written && instruction->meta.category == ZYDIS_CATEGORY_SHIFT);
}

static void emit_stub(struct stub *stub)
{
	static const uint8_t callee_saved[] = { REGISTER_BX,  REGISTER_BP,  REGISTER_R12,
		                                REGISTER_R13, REGISTER_R14, REGISTER_R15 };
	const struct decoded *d = stub->decoded;
	unsigned used = 0; // a bit for each general register that is an operand

	for (size_t i = 0; i < d->instruction.operand_count; i++) {
		ZydisRegisterClass class = class_of(&d->operands[i]);
		used |= is_general(class) ? 1U << general_number(d->operands[i].reg.value) : 0;
	}
	for (size_t i = 0; i < ARRAY_LEN(callee_saved); i++)
		if (used >> callee_saved[i] & 1)
			emit_push_or_pop(stub, OPCODE_PUSH_REGISTER, callee_saved[i]);
	if (needs_flags(&d->instruction)) {
		EMIT(stub, OPCODE_PUSH_MEMORY);
		emit_state_operand(stub, MODRM_REG_PUSH_MEMORY, &stub->state->flags, 0);
		EMIT(stub, OPCODE_POPF);
	}

	// If rsp is an operand, it holds the traced thread's value for a moment. The stub must not
	// use the stack until it has its own value back.
	if (used >> REGISTER_SP & 1)
		move_general(stub, REGISTER_SP, &stub->state->own_stack, STORE);
	move_registers(stub, LOAD);
	emit_instruction(stub);
	move_registers(stub, STORE);
	if (used >> REGISTER_SP & 1)
		move_general(stub, REGISTER_SP, &stub->state->own_stack, LOAD);

	if (written_flags(&d->instruction)) {
		EMIT(stub, OPCODE_PUSHF, OPCODE_POP_MEMORY);
		emit_state_operand(stub, MODRM_REG_POP_MEMORY, &stub->state->flags, 0);
	}
	for (size_t i = ARRAY_LEN(callee_saved); i--;)
		if (used >> callee_saved[i] & 1)
			emit_push_or_pop(stub, OPCODE_POP_REGISTER, callee_saved[i]);
	// SSE code runs slowly while the upper parts of the vector registers are in use.
	if (d->instruction.avx.vector_length > 128)
		EMIT(stub, VEX2, VEX_NOT_R | VEX_NO_VVVV, OPCODE_VZEROUPPER);
	EMIT(stub, OPCODE_RET);
}

uint8_t *stub_write(uint8_t *code, const struct decoded *decoded, struct machine_state *state)
{
	struct stub stub = { code, state, decoded };

	emit_stub(&stub);
	return stub.next;
}
