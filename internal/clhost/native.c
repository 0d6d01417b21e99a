#include "native.h"

#ifdef _WIN32
#include <windows.h>
#define open_library(name) LoadLibraryA(name)
#define find_symbol(library, name) (void *)GetProcAddress(library, name)
#else
#include <dlfcn.h>
#define open_library(name) dlopen(name, RTLD_NOW | RTLD_LOCAL)
#define find_symbol dlsym
#endif

#define DEFINE(result, name, parameters, arguments) \
	static result (*loaded##name) parameters; \
	result clh##name parameters { return loaded##name arguments; }
CLHOST_ENTRY_POINTS(DEFINE)

typedef clh (*create_program_fn)(clh, void *, size_t, int32_t *);
static create_program_fn core_create_program;

clh clh_create_program(clh platform, clh context, void *il, size_t size, int32_t *status) {
	enum { INVALID_OPERATION = -59 };
	create_program_fn create = core_create_program;
	if (platform)
		create = clhGetExtensionFunctionAddressForPlatform(platform, "clCreateProgramWithILKHR");
	*status = INVALID_OPERATION;
	return create ? create(context, il, size, status) : 0;
}

int clh_load(const char *name) {
	void *library = open_library(name);
	if (!library)
		return 0;
#define LOAD(result, name, parameters, arguments) \
	if (!(loaded##name = find_symbol(library, "cl" #name))) \
		return 0;
	CLHOST_ENTRY_POINTS(LOAD)
	core_create_program = find_symbol(library, "clCreateProgramWithIL");
	return 1;
}
