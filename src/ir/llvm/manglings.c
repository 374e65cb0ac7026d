// The C interface lacks ItaniumManglingCanonicalizer, so its C++ methods are called by their
// symbols, which are the same in every release that we load. A StringRef is passed as a struct str.
#include "ir/llvm/manglings.h"

#include "base/memory.h"
#include "ir/llvm/binding.h"

#define CLASS "_ZN4llvm28ItaniumManglingCanonicalizer"

static struct {
	void (*construct)(struct manglings *);
	void (*destroy)(struct manglings *);
	int (*add_equivalence)(struct manglings *, int kind, struct str, struct str);
	uintptr_t (*canonicalize)(struct manglings *, struct str);
	uintptr_t (*look_up)(struct manglings *, struct str);
} methods;

struct pgokit_error *manglings_open(struct manglings *manglings)
{
	methods.construct = (typeof(methods.construct))llvm_symbol(CLASS "C1Ev");
	methods.destroy = (typeof(methods.destroy))llvm_symbol(CLASS "D1Ev");
	methods.add_equivalence = (typeof(methods.add_equivalence))llvm_symbol(
		CLASS "14addEquivalenceENS0_12FragmentKindENS_9StringRefES2_");
	methods.canonicalize =
		(typeof(methods.canonicalize))llvm_symbol(CLASS "12canonicalizeENS_9StringRefE");
	methods.look_up = (typeof(methods.look_up))llvm_symbol(CLASS "6lookupENS_9StringRefE");
	if (!methods.construct || !methods.destroy || !methods.add_equivalence ||
	    !methods.canonicalize || !methods.look_up)
		return error_new(ERROR_UNSUPPORTED,
		                 "this library of LLVM %u cannot compare mangled names",
		                 llvm_release());
	methods.construct(manglings);
	return NULL;
}

const char *manglings_equate(struct manglings *manglings, struct str kind, struct str first,
                             struct str second)
{
	// These are in the order of LLVM's FragmentKind and EquivalenceError.
	static const char *const kinds[] = { "name", "type", "encoding" };
	static const char *const faults[] = {
		NULL,
		"earlier lines have used both manglings; move this line before them",
		"the first mangling is not valid for this kind",
		"the second mangling is not valid for this kind",
	};

	for (size_t i = 0; i < ARRAY_LEN(kinds); i++)
		if (str_equal(kind, str_from(kinds[i])))
			return faults[methods.add_equivalence(manglings, (int)i, first, second)];
	return "the kind must be 'name', 'type' or 'encoding'";
}

uintptr_t manglings_add(struct manglings *manglings, struct str name)
{
	return methods.canonicalize(manglings, name);
}

uintptr_t manglings_find(struct manglings *manglings, struct str name)
{
	return methods.look_up(manglings, name);
}

void manglings_free(struct manglings *manglings)
{
	if (manglings->state)
		methods.destroy(manglings);
}
