// LLVM's C interface, under its own names. Each function is a pointer into the library that is
// loaded at run time (library.h), so that one build of pgokit works with many releases, and needs
// no LLVM headers. A test compares these declarations with the headers.
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct LLVMOpaqueAttributeRef *LLVMAttributeRef;
typedef struct LLVMOpaqueBasicBlock *LLVMBasicBlockRef;
typedef struct LLVMOpaqueBuilder *LLVMBuilderRef;
typedef struct LLVMOpaqueContext *LLVMContextRef;
typedef struct LLVMOpaqueDiagnosticInfo *LLVMDiagnosticInfoRef;
typedef struct LLVMOpaqueError *LLVMErrorRef;
typedef struct LLVMOpaqueMemoryBuffer *LLVMMemoryBufferRef;
typedef struct LLVMOpaqueMetadata *LLVMMetadataRef;
typedef struct LLVMOpaqueModule *LLVMModuleRef;
typedef struct LLVMOpaquePassBuilderOptions *LLVMPassBuilderOptionsRef;
typedef struct LLVMOpaqueTargetMachine *LLVMTargetMachineRef;
typedef struct LLVMOpaqueType *LLVMTypeRef;
typedef struct LLVMOpaqueUse *LLVMUseRef;
typedef struct LLVMOpaqueValue *LLVMValueRef;
typedef struct LLVMOpaqueValueMetadataEntry LLVMValueMetadataEntry;
typedef struct LLVMTarget *LLVMTargetRef;

typedef int LLVMBool;
typedef unsigned LLVMAttributeIndex, LLVMMetadataKind;
typedef void (*LLVMDiagnosticHandler)(LLVMDiagnosticInfoRef, void *);

// These are enumerations in LLVM's headers.
typedef unsigned LLVMCodeGenOptLevel, LLVMCodeModel, LLVMDiagnosticSeverity, LLVMLinkage,
	LLVMModuleFlagBehavior, LLVMOpcode, LLVMRelocMode, LLVMVerifierFailureAction;

enum {
#define CONSTANT(since, name, value) name = (value),
#include "ir/llvm/constants.h"
};

// A function that the loaded release lacks is NULL.
// NOLINTNEXTLINE(bugprone-macro-parentheses): the arguments are parts of a declaration.
#define FUNCTION(since, result, name, parameters) extern result(*name) parameters;
#include "ir/llvm/functions.h"
