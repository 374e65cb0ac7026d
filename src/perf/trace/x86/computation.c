#include "perf/trace/x86/computation.h"

#include <errno.h>
#include <sys/mman.h>

#include "base/memory.h"
#include "perf/trace/x86/stub.h"

enum {
	// The start of the mapping is reserved for the state, so the stubs are on other pages. The
	// processor would treat a store near a stub as self-modifying code, and refetch the stub.
	STATE_SIZE = 8192,
	MAPPING_SIZE = 1 << 20, // for the state and all stubs
	MAX_COMPUTATIONS = 1 << 14,
};

_Static_assert(sizeof(struct machine_state) <= STATE_SIZE / 2, "raise STATE_SIZE");

struct pgokit_error *computations_open(struct computations *c)
{
	void *mapping = mmap(NULL, MAPPING_SIZE, PROT_READ | PROT_WRITE | PROT_EXEC,
	                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (mapping == MAP_FAILED)
		return error_system(errno, "cannot map executable memory");
	// Neighbouring mappings could together get a huge page, which idle ones would waste.
	madvise(mapping, MAPPING_SIZE, MADV_NOHUGEPAGE);
	c->state = mapping;
	computations_clear(c);
	c->items = malloc(MAX_COMPUTATIONS * sizeof(*c->items));
	return c->items ? NULL : error_no_memory();
}

bool computations_have_room(const struct computations *c, size_t count)
{
	return c->index.len + count <= MAX_COMPUTATIONS &&
	       (size_t)(c->code - (uint8_t *)c->state) + count * MAX_STUB_SIZE <= MAPPING_SIZE;
}

// Whether the instruction affects nothing but its operands, so that a stub can run it.
static bool only_computes(const ZydisDecodedInstruction *instruction)
{
	static const ZydisInstructionCategory categories[] = {
		ZYDIS_CATEGORY_ADOX_ADCX,   ZYDIS_CATEGORY_AES,       ZYDIS_CATEGORY_AVX,
		ZYDIS_CATEGORY_AVX2,        ZYDIS_CATEGORY_AVX512,    ZYDIS_CATEGORY_AVX512_BITALG,
		ZYDIS_CATEGORY_AVX512_VBMI, ZYDIS_CATEGORY_BINARY,    ZYDIS_CATEGORY_BITBYTE,
		ZYDIS_CATEGORY_BLEND,       ZYDIS_CATEGORY_BMI1,      ZYDIS_CATEGORY_BMI2,
		ZYDIS_CATEGORY_BROADCAST,   ZYDIS_CATEGORY_CMOV,      ZYDIS_CATEGORY_COMPRESS,
		ZYDIS_CATEGORY_CONFLICT,    ZYDIS_CATEGORY_CONVERT,   ZYDIS_CATEGORY_DATAXFER,
		ZYDIS_CATEGORY_EXPAND,      ZYDIS_CATEGORY_GFNI,      ZYDIS_CATEGORY_IFMA,
		ZYDIS_CATEGORY_KMASK,       ZYDIS_CATEGORY_LOGICAL,   ZYDIS_CATEGORY_LOGICAL_FP,
		ZYDIS_CATEGORY_LZCNT,       ZYDIS_CATEGORY_PCLMULQDQ, ZYDIS_CATEGORY_ROTATE,
		ZYDIS_CATEGORY_SEMAPHORE,   ZYDIS_CATEGORY_SETCC,     ZYDIS_CATEGORY_SHA,
		ZYDIS_CATEGORY_SHIFT,       ZYDIS_CATEGORY_SSE,       ZYDIS_CATEGORY_STTNI,
		ZYDIS_CATEGORY_VAES,        ZYDIS_CATEGORY_VBMI2,     ZYDIS_CATEGORY_VFMA,
		ZYDIS_CATEGORY_VPCLMULQDQ,  ZYDIS_CATEGORY_X87_ALU,   ZYDIS_CATEGORY_FCMOV,
		ZYDIS_CATEGORY_MMX,         ZYDIS_CATEGORY_VEX,       ZYDIS_CATEGORY_FP16,
		ZYDIS_CATEGORY_RDRAND,      ZYDIS_CATEGORY_RDSEED,    ZYDIS_CATEGORY_RDPID,
	};

	for (size_t i = 0; i < ARRAY_LEN(categories); i++)
		if (categories[i] == instruction->meta.category)
			return true;
	switch (instruction->mnemonic) {
	case ZYDIS_MNEMONIC_CPUID:
	case ZYDIS_MNEMONIC_LAHF:
	case ZYDIS_MNEMONIC_SAHF:
	case ZYDIS_MNEMONIC_CLC:
	case ZYDIS_MNEMONIC_STC:
	case ZYDIS_MNEMONIC_CMC:
		return true;
	default:
		return false;
	}
}

static enum x87_use find_x87_use(const struct decoded *d)
{
	ZydisInstructionCategory category = d->instruction.meta.category;

	switch (d->instruction.mnemonic) {
	case ZYDIS_MNEMONIC_FXAM:
		return X87_EXAMINES;
	case ZYDIS_MNEMONIC_FNSTSW:
		return X87_STATUS;
	case ZYDIS_MNEMONIC_FNSTENV:
	case ZYDIS_MNEMONIC_FLDENV:
		return X87_EVERYTHING;
	default:
		break;
	}
	for (size_t i = 0; i < d->instruction.operand_count; i++)
		if (class_of(&d->operands[i]) == ZYDIS_REGCLASS_MMX)
			return X87_EVERYTHING;
	if (category != ZYDIS_CATEGORY_X87_ALU && category != ZYDIS_CATEGORY_FCMOV)
		return X87_NONE;
	// Every instruction that defines any code but C1 defines C2. The exceptions set rflags.
	return (d->instruction.fpu_flags->modified & ZYDIS_FPUFLAG_C2) &&
	                       !written_flags(&d->instruction)
	               ? X87_COMPARES
	               : X87_STACK;
}

// A division can raise SIGFPE, and an extension that this processor lacks raises SIGILL. Such an
// instruction must not have rsp as an operand, because the signal handler cannot run while rsp
// holds the traced thread's value.
static bool can_fault(const ZydisDecodedInstruction *instruction)
{
	ZydisISAExt extension = instruction->meta.isa_ext;

	return (extension != ZYDIS_ISA_EXT_BASE && extension != ZYDIS_ISA_EXT_SSE2) ||
	       instruction->mnemonic == ZYDIS_MNEMONIC_DIV ||
	       instruction->mnemonic == ZYDIS_MNEMONIC_IDIV;
}

// Zydis does not mark every store that can leave bytes unchanged as conditional, so this relies on
// it only for moves without a mask, and for x87 instructions.
static bool is_whole_store(const struct decoded *d, const ZydisDecodedOperand *operand)
{
	ZydisInstructionCategory category = d->instruction.meta.category;

	return operand->actions == ZYDIS_OPERAND_ACTION_WRITE &&
	       (category == ZYDIS_CATEGORY_X87_ALU ||
	        (category == ZYDIS_CATEGORY_DATAXFER && d->instruction.operand_count == 2));
}

// Returns false if a stub cannot provide the operand. It can redirect a memory operand only if that
// is explicit and fits the scratch buffer.
static bool describe_operand(const struct decoded *d, const ZydisDecodedOperand *operand,
                             struct computation *out)
{
	ZydisRegisterClass class = class_of(operand);

	if (is_memory(operand)) {
		out->memory_size = (uint8_t)size_of(operand);
		out->writes_memory = is_written(operand);
		// A store that is masked keeps some of the old bytes.
		out->reads_memory = !is_whole_store(d, operand);
		return operand->mem.type == ZYDIS_MEMOP_TYPE_MEM &&
		       operand->encoding == ZYDIS_OPERAND_ENCODING_MODRM_RM &&
		       size_of(operand) > 0 && size_of(operand) <= VECTOR_SIZE;
	}
	if (is_general(class))
		return general_number(operand->reg.value) != REGISTER_SP ||
		       !can_fault(&d->instruction);
	if (is_vector(class) && is_written(operand) &&
	    d->instruction.encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY) {
		out->destination = vector_or_mask_number(operand->reg.value);
		out->width = register_size(operand->reg.value);
	}
	return operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE || is_vector(class) ||
	       class == ZYDIS_REGCLASS_FLAGS || class == ZYDIS_REGCLASS_MASK ||
	       class == ZYDIS_REGCLASS_X87 || class == ZYDIS_REGCLASS_MMX ||
	       (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
	        operand->reg.value == ZYDIS_REGISTER_X87STATUS);
}

static bool describe(const struct decoded *d, struct computation *out)
{
	ZydisInstructionEncoding encoding = d->instruction.encoding;

	if (!only_computes(&d->instruction) || (encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY &&
	                                        encoding != ZYDIS_INSTRUCTION_ENCODING_VEX &&
	                                        encoding != ZYDIS_INSTRUCTION_ENCODING_EVEX))
		return false;
	for (size_t i = 0; i < d->instruction.operand_count; i++)
		if (!describe_operand(d, &d->operands[i], out))
			return false;
	out->x87_use = (uint8_t)find_x87_use(d);
	return unknown_flow_describe(d, &out->flow);
}

bool computations_find(struct computations *c, const struct decoded *d, uint32_t *index)
{
	const ZydisDecodedInstruction *instruction = &d->instruction;
	struct computation new = { 0 };

	memcpy(new.key, d->bytes, instruction->length);
	memset(new.key + instruction->raw.disp.offset, 0, instruction->raw.disp.size / 8U);
	struct table_search search =
		table_search(load_u64(new.key, false) ^ mix_u64(load_u64(new.key + 8, false)));
	for (size_t found; table_next_index(&c->index, &search, &found);) {
		*index = (uint32_t)found;
		if (memcmp(c->items[found].key, new.key, sizeof(new.key)) == 0)
			return true;
	}
	*index = (uint32_t)c->index.len;
	if (!describe(d, &new) || !table_add_index(&c->index, search.key, *index))
		return false;
	new.stub = (void (*)(void))c->code;
	c->code = stub_write(c->code, d, c->state);
	c->items[*index] = new;
	return true;
}

void computations_clear(struct computations *c)
{
	table_clear(&c->index);
	c->code = (uint8_t *)c->state + STATE_SIZE;
}

void computations_free(struct computations *c)
{
	if (c->state)
		munmap(c->state, MAPPING_SIZE);
	free(c->items);
	table_free(&c->index);
	*c = (struct computations){ 0 };
}
