// The OpenCL entry points, looked up at run time so that neither building nor
// starting needs OpenCL. Every cl_* handle is a uintptr_t here.
#ifndef CLHOST_NATIVE_H
#define CLHOST_NATIVE_H

#include <stddef.h>
#include <stdint.h>

typedef uintptr_t clh;

// Each row: result, name, parameters, arguments.
#define CLHOST_ENTRY_POINTS(X) \
	X(int32_t, GetPlatformIDs, (uint32_t n, clh *out, uint32_t *count), (n, out, count)) \
	X(int32_t, GetDeviceIDs, (clh platform, uint64_t type, uint32_t n, clh *out, uint32_t *count), \
		(platform, type, n, out, count)) \
	X(int32_t, GetDeviceInfo, (clh device, uint32_t what, size_t n, void *out, size_t *size), (device, what, n, out, size)) \
	X(clh, CreateContext, (void *properties, uint32_t n, clh *devices, void *notify, void *user, int32_t *status), \
		(properties, n, devices, notify, user, status)) \
	X(clh, CreateCommandQueue, (clh context, clh device, uint64_t flags, int32_t *status), (context, device, flags, status)) \
	X(clh, CreateBuffer, (clh context, uint64_t flags, size_t size, void *host, int32_t *status), \
		(context, flags, size, host, status)) \
	X(clh, CreateSubBuffer, (clh buffer, uint64_t flags, uint32_t type, size_t *region, int32_t *status), \
		(buffer, flags, type, region, status)) \
	X(void *, GetExtensionFunctionAddressForPlatform, (clh platform, char *name), (platform, name)) \
	X(int32_t, BuildProgram, (clh program, uint32_t n, clh *devices, char *options, void *notify, void *user), \
		(program, n, devices, options, notify, user)) \
	X(int32_t, GetProgramBuildInfo, (clh program, clh device, uint32_t what, size_t n, void *out, size_t *size), \
		(program, device, what, n, out, size)) \
	X(clh, CreateKernel, (clh program, char *name, int32_t *status), (program, name, status)) \
	X(int32_t, SetKernelArg, (clh kernel, uint32_t index, size_t size, void *value), (kernel, index, size, value)) \
	X(int32_t, EnqueueWriteBuffer, \
		(clh queue, clh buffer, uint32_t block, size_t offset, size_t size, void *data, uint32_t n, clh *after, clh *event), \
		(queue, buffer, block, offset, size, data, n, after, event)) \
	X(int32_t, EnqueueReadBuffer, \
		(clh queue, clh buffer, uint32_t block, size_t offset, size_t size, void *data, uint32_t n, clh *after, clh *event), \
		(queue, buffer, block, offset, size, data, n, after, event)) \
	X(int32_t, EnqueueCopyBuffer, \
		(clh queue, clh from, clh to, size_t from_offset, size_t to_offset, size_t size, uint32_t n, clh *after, clh *event), \
		(queue, from, to, from_offset, to_offset, size, n, after, event)) \
	X(int32_t, EnqueueFillBuffer, \
		(clh queue, clh buffer, void *pattern, size_t width, size_t offset, size_t size, uint32_t n, clh *after, clh *event), \
		(queue, buffer, pattern, width, offset, size, n, after, event)) \
	X(int32_t, EnqueueNDRangeKernel, \
		(clh queue, clh kernel, uint32_t rank, size_t *offset, size_t *global, size_t *local, uint32_t n, clh *after, clh *event), \
		(queue, kernel, rank, offset, global, local, n, after, event)) \
	X(int32_t, WaitForEvents, (uint32_t n, clh *events), (n, events)) \
	X(int32_t, GetEventProfilingInfo, (clh event, uint32_t what, size_t n, void *out, size_t *size), (event, what, n, out, size)) \
	X(int32_t, ReleaseEvent, (clh object), (object)) \
	X(int32_t, ReleaseKernel, (clh object), (object)) \
	X(int32_t, ReleaseProgram, (clh object), (object)) \
	X(int32_t, ReleaseMemObject, (clh object), (object)) \
	X(int32_t, ReleaseCommandQueue, (clh object), (object)) \
	X(int32_t, ReleaseContext, (clh object), (object))

#define CLHOST_DECLARE(result, name, parameters, arguments) result clh##name parameters;
CLHOST_ENTRY_POINTS(CLHOST_DECLARE)

// Opens the named ICD loader, and returns whether it has every entry point of OpenCL 1.2.
int clh_load(const char *library);

// Calls clCreateProgramWithIL, or for a platform other than 0 its clCreateProgramWithILKHR.
clh clh_create_program(clh platform, clh context, void *il, size_t size, int32_t *status);

#endif
