// The constants of LLVM's C interface that pgokit uses. The file that includes this one defines
// CONSTANT(since, name, value), where `since` is as in functions.h.
#ifndef CONSTANT
#define CONSTANT(since, name, value)
#endif

// Opcodes. LLVM 23 replaced LLVMBr with the two after it.
CONSTANT(13, LLVMBr, 2)
CONSTANT(23, LLVMUncondBr, 70)
CONSTANT(23, LLVMCondBr, 71)
CONSTANT(13, LLVMSwitch, 3)
CONSTANT(13, LLVMIndirectBr, 4)
CONSTANT(13, LLVMInvoke, 5)
CONSTANT(13, LLVMPHI, 44)
CONSTANT(13, LLVMCall, 45)
CONSTANT(13, LLVMCleanupRet, 61)
CONSTANT(13, LLVMCatchSwitch, 65)
CONSTANT(13, LLVMCallBr, 67)

CONSTANT(13, LLVMExternalLinkage, 0)
CONSTANT(13, LLVMAvailableExternallyLinkage, 1)
CONSTANT(13, LLVMInternalLinkage, 8)
CONSTANT(13, LLVMPrivateLinkage, 9)

CONSTANT(13, LLVMAttributeFunctionIndex, -1)

CONSTANT(13, LLVMDILexicalBlockMetadataKind, 18)
CONSTANT(13, LLVMDILexicalBlockFileMetadataKind, 19)

CONSTANT(13, LLVMModuleFlagBehaviorError, 0)
CONSTANT(13, LLVMModuleFlagBehaviorWarning, 1)

CONSTANT(13, LLVMDSWarning, 1)
CONSTANT(13, LLVMDSRemark, 2)
CONSTANT(13, LLVMDSNote, 3)

CONSTANT(13, LLVMReturnStatusAction, 2)

CONSTANT(13, LLVMCodeGenLevelDefault, 2)
CONSTANT(13, LLVMRelocDefault, 0)
CONSTANT(13, LLVMRelocPIC, 2)
CONSTANT(13, LLVMCodeModelDefault, 0)
CONSTANT(13, LLVMCodeModelTiny, 2)
CONSTANT(13, LLVMCodeModelSmall, 3)
CONSTANT(13, LLVMCodeModelKernel, 4)
CONSTANT(13, LLVMCodeModelMedium, 5)
CONSTANT(13, LLVMCodeModelLarge, 6)

#undef CONSTANT
