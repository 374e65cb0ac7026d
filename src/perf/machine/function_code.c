#include "perf/machine/function_code.h"

#include <Zydis/Zydis.h>
#include <elf.h>

#include "perf/sorted.h"

enum {
	GENERAL_REGISTERS = 16
};

// What the preceding instructions suggest about the jump table of the next indirect jump. Compilers
// emit one of two patterns:
//
//   without PIE:  jmp *table(,%rax,8)
//   with PIE:     lea table(%rip),%rcx; movslq (%rcx,%rax,4),%rax; add %rcx,%rax; jmp *%rax
struct table_hints {
	uint64_t addresses[GENERAL_REGISTERS]; // the last RIP-relative LEA into each register
	uint64_t table;
	uint8_t entry_size;
};

static enum instruction_kind kind_of(const ZydisDecodedInstruction *decoded)
{
	switch (decoded->meta.category) {
	case ZYDIS_CATEGORY_CALL:
		return INSTRUCTION_CALL;
	case ZYDIS_CATEGORY_COND_BR:
		return INSTRUCTION_BRANCH;
	case ZYDIS_CATEGORY_UNCOND_BR:
		return INSTRUCTION_JUMP;
	case ZYDIS_CATEGORY_RET:
		return INSTRUCTION_STOP;
	case ZYDIS_CATEGORY_NOP:
	case ZYDIS_CATEGORY_WIDENOP:
		return INSTRUCTION_PADDING;
	default:
		break;
	}
	bool traps = decoded->mnemonic == ZYDIS_MNEMONIC_UD2 ||
	             decoded->mnemonic == ZYDIS_MNEMONIC_INT3 ||
	             decoded->mnemonic == ZYDIS_MNEMONIC_HLT;
	return traps ? INSTRUCTION_STOP : INSTRUCTION_PLAIN;
}

static void read_memory_operand(const ZydisDecodedOperand *operand, uint64_t next,
                                struct instruction *out, struct table_hints *hints)
{
	ZydisRegister base = operand->mem.base;
	uint64_t offset = (uint64_t)operand->mem.disp.value;

	if (operand->mem.segment == ZYDIS_REGISTER_FS || operand->mem.segment == ZYDIS_REGISTER_GS)
		return;
	// Without PIE, the displacement can be the absolute address of an array. An ordinary
	// displacement, such as a field offset, is too small to be mistaken for a variable's
	// address.
	out->data = base == ZYDIS_REGISTER_RIP ? next + offset : offset;
	// An indexed access to 4-byte or 8-byte elements may be a load from a jump table.
	if (operand->mem.index != ZYDIS_REGISTER_NONE && operand->mem.scale * 8 == operand->size &&
	    operand->mem.scale >= 4) {
		bool has_base = ZydisRegisterGetClass(base) == ZYDIS_REGCLASS_GPR64;
		hints->table = offset + (has_base ? hints->addresses[ZydisRegisterGetId(base)] : 0);
		hints->entry_size = operand->mem.scale;
	}
}

// Decodes one instruction. Bytes that do not decode give a plain instruction of one byte.
static struct instruction decode(struct str bytes, uint64_t address, bool is_non_pie,
                                 struct table_hints *hints)
{
	struct instruction out = { .address = address, .size = 1 };
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	ZydisDecodedInstruction decoded;
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	if (ZYAN_FAILED(
		    ZydisDecoderDecodeFull(&decoder, bytes.data, bytes.len, &decoded, operands)))
		return out;
	out.size = decoded.length;
	out.kind = (uint8_t)kind_of(&decoded);
	for (size_t i = 0; i < decoded.operand_count_visible && out.kind != INSTRUCTION_PADDING;
	     i++) {
		const ZydisDecodedOperand *operand = &operands[i];
		bool is_number = operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
		if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
			read_memory_operand(operand, address + out.size, &out, hints);
		} else if (is_number && operand->imm.is_relative) {
			out.target = address + out.size + operand->imm.value.u;
		} else if (is_number && is_non_pie && !out.data &&
		           decoded.mnemonic == ZYDIS_MNEMONIC_MOV) {
			out.data = operand->imm.value.u;
		}
	}
	if (decoded.mnemonic == ZYDIS_MNEMONIC_LEA && operands[1].mem.base == ZYDIS_REGISTER_RIP)
		hints->addresses[ZydisRegisterGetId(operands[0].reg.value)] = out.data;
	else if (!is_non_pie && !(decoded.attributes & ZYDIS_ATTRIB_IS_RELATIVE))
		out.data = 0;
	if (out.kind == INSTRUCTION_JUMP && !out.target && hints->table) {
		out.data = hints->table;
		out.table_entry_size = hints->entry_size;
	}
	if (out.kind > INSTRUCTION_PADDING)
		hints->table = 0;
	return out;
}

static uint8_t smallest_instruction(uint16_t machine)
{
	switch (machine) {
	case EM_AARCH64:
	case EM_PPC64:
		return 4;
	case EM_ARM:
	case EM_RISCV:
	case EM_S390:
		return 2;
	default:
		return 1;
	}
}

bool function_code_read(const struct program *program, const struct binary_symbol *symbol,
                        struct function_code *out)
{
	struct str bytes = program_bytes_at(program, symbol->address);
	bool is_non_pie =
		program->binary->segments.len && program->binary->segments.items[0].address;
	struct table_hints hints = { 0 };

	out->symbol = symbol;
	bytes.len = min_u64(bytes.len, symbol->size);
	for (size_t at = 0; at < bytes.len; at += out->items[out->len - 1].size) {
		struct instruction next = { .address = symbol->address + at,
			                    .size = smallest_instruction(
						    program->binary->machine) };
		if (program_is_decoded(program))
			next = decode(str_skip(bytes, at), next.address, is_non_pie, &hints);
		if (!VECTOR_PUSH(out, next))
			return false;
	}
	return true;
}

struct instruction *function_code_find(const struct function_code *code, uint64_t address)
{
	size_t next = FIRST_FROM(code, address + 1);
	struct instruction *found = next ? &code->items[next - 1] : NULL;

	return found && address - found->address < found->size ? found : NULL;
}

const struct binary_symbol *function_called_at(const struct program *program, uint64_t address)
{
	struct str bytes = program_bytes_at(program, address),
		   endbr64 = str_from("\xf3\x0f\x1e\xfa");

	if (binary_find_symbol(&program->functions, 0, address) || !program_is_decoded(program))
		return program_function_at(program, address);
	size_t skipped = str_starts_with(bytes, endbr64.data) ? endbr64.len : 0;
	struct instruction stub = decode(str_skip(bytes, skipped), address + skipped, false,
	                                 &(struct table_hints){ 0 });
	if (stub.kind != INSTRUCTION_JUMP || !stub.data)
		return NULL;
	return program_function_at(program, program_pointer_at(program, stub.data));
}
