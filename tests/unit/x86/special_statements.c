#include "special_statements.h"

#include "../random.h"
#include "../unit.h"
#include "base/memory.h"
#include "random_operands.h"

#define REGISTER(name) in_register(ZYDIS_REGISTER_##name)

static ZydisEncoderOperand any_register(uint64_t *seed, unsigned size)
{
	return in_register(general_register(random_register(seed), size));
}

static ZydisEncoderOperand any_place(struct assembler *a, uint64_t *seed, unsigned size)
{
	return at_address(random_place(a, seed), size);
}

static ZydisEncoderOperand on_stack(int offset, unsigned size)
{
	return in_memory(ZYDIS_REGISTER_RSP, ZYDIS_REGISTER_NONE, 0, offset, size);
}

static void write_x87_operation(struct assembler *a, uint64_t *seed)
{
	// fadd, fmul, fsubr, fdiv, fxch, fchs, fabs, fsqrt, frndint, fprem, fscale and fsin.
	static const uint8_t operations[][2] = {
		{ 0xd8, 0xc1 }, { 0xd8, 0xc9 }, { 0xdc, 0xe1 }, { 0xd8, 0xf1 },
		{ 0xd9, 0xc9 }, { 0xd9, 0xe0 }, { 0xd9, 0xe1 }, { 0xd9, 0xfa },
		{ 0xd9, 0xfc }, { 0xd9, 0xf8 }, { 0xd9, 0xfd }, { 0xd9, 0xfe },
	};

	assemble_bytes(a, operations[random_below(seed, ARRAY_LEN(operations))], 2);
}

static void write_x87(struct assembler *a, uint64_t *seed)
{
	ASSEMBLE(a, FILD, any_place(a, seed, 2));
	ASSEMBLE(a, FLD, any_place(a, seed, 4));
	write_x87_operation(a, seed);
	write_x87_operation(a, seed);
	ASSEMBLE_BYTES(a, 0xd9, random_below(seed, 2) ? 0xe5 : 0xe4); // fxam or ftst
	ASSEMBLE(a, FNSTSW, REGISTER(AX));
	ASSEMBLE(a, AND, REGISTER(EAX), constant(0x4500));
	ASSEMBLE_BYTES(a, 0xdb, 0xe9); // fucomi st0, st1
	ASSEMBLE_BYTES(a, 0xda, 0xc1); // fcmovb st0, st1
	ASSEMBLE(a, FISTP, any_place(a, seed, 4));
	ASSEMBLE(a, FSTP, any_place(a, seed, random_below(seed, 2) ? 8 : 10));
}

static void write_x87_rounding(struct assembler *a, uint64_t *seed)
{
	ASSEMBLE(a, FNSTCW, on_stack(-8, 2));
	ASSEMBLE(a, MOVZX, REGISTER(EAX), on_stack(-8, 2));
	ASSEMBLE(a, XOR, REGISTER(EAX), constant(random_below(seed, 4) << 10));
	ASSEMBLE(a, MOV, on_stack(-4, 4), REGISTER(EAX));
	ASSEMBLE(a, FLDCW, on_stack(-4, 2));
	ASSEMBLE(a, FILD, any_place(a, seed, 8));
	ASSEMBLE(a, FSTP, any_place(a, seed, 4));
	ASSEMBLE(a, FLDCW, on_stack(-8, 2));
}

// The exception flags are dropped, since a run without the real MXCSR takes them to be clear.
static void write_sse_rounding(struct assembler *a, uint64_t *seed)
{
	ASSEMBLE(a, STMXCSR, on_stack(-8, 4));
	ASSEMBLE(a, AND, on_stack(-8, 4), constant(~0x3f));
	ASSEMBLE(a, OR, on_stack(-8, 4), constant(random_below(seed, 4) << 13));
	ASSEMBLE(a, LDMXCSR, on_stack(-8, 4));
	ASSEMBLE(a, CVTSI2SS, REGISTER(XMM3), any_register(seed, 8));
	ASSEMBLE(a, MOVD, any_register(seed, 4), REGISTER(XMM3));
	ASSEMBLE(a, AND, on_stack(-8, 4), constant(~0x6000));
	ASSEMBLE(a, LDMXCSR, on_stack(-8, 4));
}

static void write_mmx(struct assembler *a, uint64_t *seed)
{
	ASSEMBLE(a, MOVQ, REGISTER(MM1), any_register(seed, 8));
	ASSEMBLE(a, PADDB, REGISTER(MM1), any_place(a, seed, 8));
	ASSEMBLE(a, MOVQ, any_register(seed, 8), REGISTER(MM1));
	ASSEMBLE_BYTES(a, 0x0f, 0x77); // emms
}

static void write_lanes(struct assembler *a, uint64_t *seed)
{
	bool is_evex = processor_has(AVX512) && random_below(seed, 2);
	uint8_t wide_index = (uint8_t)random_below(seed, 2),
		wide_data = (uint8_t)random_below(seed, 2);
	uint8_t length = (uint8_t)random_below(seed, is_evex ? 3 : 2);
	ZydisEncoderOperand index = is_evex ? REGISTER(ZMM1) : REGISTER(YMM1);
	ZydisEncoderOperand source = any_place(a, seed, wide_index ? 4 : 8);
	const uint8_t data_in_2 = 0x14, rsi_plus_twice_1 = 0x4e; // the ModRM and SIB bytes

	if (!processor_has(AVX2))
		return;
	ASSEMBLE(a, LEA, REGISTER(RSI), any_place(a, seed, 8));
	source.mem.size = (uint16_t)(source.mem.size * (is_evex ? 2 : 1));
	assemble(a, wide_index ? ZYDIS_MNEMONIC_VPMOVSXBQ : ZYDIS_MNEMONIC_VPMOVSXBD,
	         (ZydisEncoderOperand[ZYDIS_ENCODER_MAX_OPERANDS]){
			 index, is_evex ? REGISTER(K0) : source,
			 is_evex ? source : (ZydisEncoderOperand){ 0 } });
	if (is_evex) {
		ASSEMBLE(a, KMOVW, REGISTER(K3), any_register(seed, 4));
		ASSEMBLE_BYTES(a, 0x62, 0xf2, (uint8_t)(wide_data << 7 | 0x7d),
		               (uint8_t)(length << 5 | 0x0b),
		               (random_below(seed, 2) ? 0x90 : 0xa0) | wide_index, data_in_2,
		               rsi_plus_twice_1);
	} else {
		ASSEMBLE(a, VMOVDQU, REGISTER(YMM3), any_place(a, seed, 32));
		ASSEMBLE_BYTES(a, 0xc4, 0xe2, (uint8_t)(wide_data << 7 | 0x61 | length << 2),
		               0x90 | wide_index, data_in_2, rsi_plus_twice_1);
	}
}

static void write_far_bit(struct assembler *a, uint64_t *seed)
{
	static const ZydisMnemonic mnemonics[] = { ZYDIS_MNEMONIC_BT, ZYDIS_MNEMONIC_BTS,
		                                   ZYDIS_MNEMONIC_BTR, ZYDIS_MNEMONIC_BTC };
	unsigned size = 2U << random_below(seed, 3);
	ZydisEncoderOperand bit = any_register(seed, size);

	ASSEMBLE(a, MOVSX, bit, any_place(a, seed, 1));
	ZydisEncoderOperand operands[ZYDIS_ENCODER_MAX_OPERANDS] = { any_place(a, seed, size),
		                                                     bit };
	assemble(a, mnemonics[random_below(seed, 4)], operands);
}

static void write_any_string(struct assembler *a, uint64_t *seed)
{
	static const uint8_t opcodes[] = { 0xa4, 0xa6, 0xaa, 0xac, 0xae };
	uint8_t opcode = opcodes[random_below(seed, sizeof(opcodes))];
	bool compares = opcode == 0xa6 || opcode == 0xae;
	uint8_t prefix = random_below(seed, 3) == 0          ? 0x3e
	                 : compares && random_below(seed, 2) ? 0xf2
	                                                     : 0xf3;

	ASSEMBLE(a, LEA, REGISTER(RSI), any_place(a, seed, 8));
	ASSEMBLE(a, LEA, REGISTER(RDI), any_place(a, seed, 8));
	ASSEMBLE(a, MOV, REGISTER(ECX), constant(random_below(seed, 6)));
	ASSEMBLE(a, CMP, REGISTER(EAX), REGISTER(EDX));
	ASSEMBLE_BYTES(a, random_below(seed, 2) ? 0xfd : 0xfc); // std or cld
	ASSEMBLE_BYTES(a, prefix, random_below(seed, 2) ? 0x48 : 0x40,
	               (uint8_t)(opcode + random_below(seed, 2)));
	ASSEMBLE_BYTES(a, 0xfc);
}

static void write_counted_loop(struct assembler *a, uint64_t *seed)
{
	ASSEMBLE(a, MOV, REGISTER(ECX), any_register(seed, 4));
	ASSEMBLE(a, AND, REGISTER(ECX), constant(3));
	ASSEMBLE_BYTES(a, 0xe3, 7);                                       // jrcxz past the loop
	ASSEMBLE_BYTES(a, 0x48, 0xd1, 0xe8);                              // shr rax, 1
	ASSEMBLE_BYTES(a, 0xa8, 1);                                       // test al, 1
	ASSEMBLE_BYTES(a, (uint8_t)(0xe0 + random_below(seed, 3)), 0xf9); // loopne, loope or loop
	a->defined_flags = 0;
}

// The trap flag is dropped, since pushf shows that the child is being stepped.
static void write_saved_flags(struct assembler *a, uint64_t *seed)
{
	ASSEMBLE(a, CMP, any_register(seed, 8), REGISTER(RDX));
	ASSEMBLE_BYTES(a, 0x9f); // lahf
	ASSEMBLE_BYTES(a, 0x9c); // pushf
	ASSEMBLE(a, AND, on_stack(0, 8), constant(~0x100));
	ASSEMBLE(a, MOV, REGISTER(RDX), on_stack(0, 8));
	ASSEMBLE_BYTES(a, 0x9d); // popf
	if (random_below(seed, 2))
		ASSEMBLE_BYTES(a, 0x9e); // sahf
}

// A short address reaches the data only as an offset from fs.
static void write_short_address(struct assembler *a, uint64_t *seed)
{
	uint32_t offset = (uint32_t)(random_place(a, seed) - a->memory->data);

	ASSEMBLE(a, MOV, REGISTER(RBX),
	         constant((int64_t)(random_bits(seed) << 32 | (offset + 1))));
	ASSEMBLE_BYTES(a, 0x64, 0x67, 0x03, 0x43, 0xff);       // add eax, fs:[ebx - 1]
	ASSEMBLE_BYTES(a, 0x64, 0x67, 0x0f, 0xaf, 0x53, 0xff); // imul edx, fs:[ebx - 1]
}

static void write_oddities(struct assembler *a, uint64_t *seed)
{
	uint8_t *place = random_place(a, seed);
	ZydisEncoderOperand pair = at_address(place - (uintptr_t)place % 16, 16);

	// The first exchange fails and so loads the pair, and the second one succeeds.
	ASSEMBLE(a, CMPXCHG16B, pair);
	ASSEMBLE(a, CMPXCHG16B, pair);
	ASSEMBLE_BYTES(a, 0xf3, 0x90);                   // pause
	ASSEMBLE_BYTES(a, 0xf3, 0x48, 0x0f, 0x1e, 0xc8); // rdsspq rax
	ASSEMBLE_BYTES(a, 0x48, 0x8d, 0x35, 4, 0, 0, 0); // lea rsi, [rip + 4]
	ASSEMBLE_BYTES(a, 0x3e, 0xff, 0xe6);             // notrack jmp rsi
	ASSEMBLE_BYTES(a, 0xcc);
	ASSEMBLE_BYTES(a, 0xf2, 0xeb, 1); // bnd jmp
	ASSEMBLE_BYTES(a, 0xcc);
}

static void write_processor_query(struct assembler *a, uint64_t *seed)
{
	ASSEMBLE(a, MOV, REGISTER(EAX), constant(0));
	ASSEMBLE(a, MOV, REGISTER(ECX), constant(0));
	if (processor_has(AVX2) && random_below(seed, 2))
		ASSEMBLE_BYTES(a, 0x0f, 0x01, 0xd0); // xgetbv
	else
		ASSEMBLE_BYTES(a, 0x0f, 0xa2); // cpuid
}

void special_statement_write(struct assembler *a, uint64_t *seed, unsigned number)
{
	static void (*const writers[])(struct assembler *, uint64_t *) = {
		write_x87,         write_x87_rounding,  write_sse_rounding, write_mmx,
		write_lanes,       write_far_bit,       write_any_string,   write_counted_loop,
		write_saved_flags, write_short_address, write_oddities,     write_processor_query,
	};

	_Static_assert(ARRAY_LEN(writers) == SPECIAL_STATEMENTS, "one for each");
	writers[number](a, seed);
}
