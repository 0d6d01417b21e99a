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

int clh_load(const char *name) {
	void *library = open_library(name);
	if (!library)
		return 0;
#define LOAD(result, name, parameters, arguments) \
	if (!(loaded##name = find_symbol(library, "cl" #name))) \
		return 0;
	CLHOST_ENTRY_POINTS(LOAD)
	return 1;
}
