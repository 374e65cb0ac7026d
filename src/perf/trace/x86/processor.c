#include "perf/trace/x86/processor.h"

_Static_assert(sizeof(struct fpu_state) == 512, "fxsave writes this much");

#ifdef __x86_64__
#define RUN(...) __asm__ volatile(__VA_ARGS__)
#else
#define RUN(...) ((void)0)
#endif

void processor_save_fpu(__attribute__((unused)) struct fpu_state *out)
{
	RUN("fxsave64 %0" : "=m"(*out));
}

void processor_load_fpu(__attribute__((unused)) const struct fpu_state *fpu)
{
	RUN("fxrstor64 %0" : : "m"(*fpu) : "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6",
	    "xmm7", "xmm8", "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15");
}

uint32_t processor_mxcsr(void)
{
	uint32_t mxcsr = 0;

	RUN("stmxcsr %0" : "=m"(mxcsr));
	return mxcsr;
}

void processor_set_mxcsr(__attribute__((unused)) uint32_t mxcsr)
{
	RUN("ldmxcsr %0" : : "m"(mxcsr));
}

uint16_t processor_x87_status(void)
{
	uint16_t status = 0;

	RUN("fnstsw %0" : "=a"(status));
	return status;
}

uint64_t processor_time(void)
{
	uint32_t low = 0, high = 0;

	RUN("rdtsc" : "=a"(low), "=d"(high));
	return (uint64_t)high << 32 | low;
}

uint32_t processor_number(void)
{
	uint32_t number = 0;

	RUN("rdtscp" : "=c"(number) : : "rax", "rdx");
	return number;
}

uint64_t processor_enabled_state(void)
{
	uint32_t low = 0, high = 0;

	RUN("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
	return (uint64_t)high << 32 | low;
}
