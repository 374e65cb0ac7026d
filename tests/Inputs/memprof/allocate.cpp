// Allocates in four contexts, two of them through an inlined function.
#include <cstdlib>

static inline __attribute__((always_inline)) char *obtain(int size)
{
	return static_cast<char *>(malloc(size));
}

template <int Size> __attribute__((noinline)) void use_block()
{
	volatile char *block = obtain(Size);
	for (int i = 0; i < 9000; i++)
		block[i % Size] = 1;
	free(const_cast<char *>(block));
}

namespace pool {
__attribute__((noinline)) char *grow(int size)
{
	return new char[size];
}
} // namespace pool

int main()
{
	for (int i = 0; i < 5; i++)
		use_block<64>();
	use_block<8>();
	char *volatile first = pool::grow(40);
	char *volatile second = pool::grow(24);
	delete[] first;
	delete[] second;
}
