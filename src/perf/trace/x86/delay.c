#include "perf/trace/x86/delay.h"

// These assume three instructions in a cycle.
enum {
	X87_DELAY = 6,
	DIVISION_DELAY = 20,
	CONTROL_DELAY = 30, // reading or writing a floating-point control register
	ATOMIC_DELAY = 40,
	GATHER_DELAY = 60,
	CLOCK_DELAY = 90,
	PAUSE_DELAY = 200,
	X87_FUNCTION_DELAY = 250,
};

uint16_t instruction_delay(const ZydisDecodedInstruction *instruction)
{
	switch (instruction->mnemonic) {
	case ZYDIS_MNEMONIC_PAUSE:
		return PAUSE_DELAY;
	case ZYDIS_MNEMONIC_RDTSC:
	case ZYDIS_MNEMONIC_RDTSCP:
		return CLOCK_DELAY;
	case ZYDIS_MNEMONIC_MFENCE:
		return ATOMIC_DELAY;
	case ZYDIS_MNEMONIC_STMXCSR:
	case ZYDIS_MNEMONIC_VSTMXCSR:
	case ZYDIS_MNEMONIC_LDMXCSR:
	case ZYDIS_MNEMONIC_VLDMXCSR:
	case ZYDIS_MNEMONIC_FLDCW:
		return CONTROL_DELAY;
	case ZYDIS_MNEMONIC_DIV:
	case ZYDIS_MNEMONIC_IDIV:
		return DIVISION_DELAY;
	case ZYDIS_MNEMONIC_FSIN:
	case ZYDIS_MNEMONIC_FCOS:
	case ZYDIS_MNEMONIC_FSINCOS:
	case ZYDIS_MNEMONIC_FPTAN:
	case ZYDIS_MNEMONIC_FPATAN:
	case ZYDIS_MNEMONIC_F2XM1:
	case ZYDIS_MNEMONIC_FYL2X:
	case ZYDIS_MNEMONIC_FYL2XP1:
		return X87_FUNCTION_DELAY;
	default:
		break;
	}
	switch (instruction->meta.category) {
	case ZYDIS_CATEGORY_GATHER:
	case ZYDIS_CATEGORY_AVX2GATHER:
	case ZYDIS_CATEGORY_SCATTER:
		return GATHER_DELAY;
	case ZYDIS_CATEGORY_X87_ALU:
		return X87_DELAY;
	default:
		return instruction->attributes & ZYDIS_ATTRIB_HAS_LOCK ? ATOMIC_DELAY : 0;
	}
}
