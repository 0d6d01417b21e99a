// Package clhost runs SPIR-V kernels on an OpenCL device.
//
// The ICD loader is opened on first use, so nothing else needs it. Every call
// has finished its work when it returns. A Device, with its buffers and
// kernels, is for one goroutine at a time.
package clhost

/*
#cgo linux LDFLAGS: -ldl
#include "native.h"
*/
import "C"

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"unsafe"
)

// The errors of this package wrap these.
var (
	ErrNoDevice    = errors.New("no OpenCL device")
	ErrUnsupported = errors.New("not supported by the device")
	ErrOutOfMemory = errors.New("out of memory")
	ErrTimeout     = errors.New("timed out")
)

// check turns the status of the call that tried to do action into an error.
func check(status C.int32_t, action string) error {
	const allocationFailure, outOfResources, outOfHostMemory, invalidGroupSize, invalidItemSize = -4, -5, -6, -54, -55
	switch status {
	case 0:
		return nil
	case allocationFailure, outOfHostMemory:
		return fmt.Errorf("cannot %s: %w", action, ErrOutOfMemory)
	case outOfResources:
		return fmt.Errorf("cannot %s: the resources that it needs are %w", action, ErrUnsupported)
	case invalidGroupSize, invalidItemSize:
		return fmt.Errorf("cannot %s: its workgroup size is %w", action, ErrUnsupported)
	}
	return fmt.Errorf("cannot %s: the driver returned OpenCL error %d", action, status)
}

// Info describes a device.
type Info struct {
	Index    int // position in the list of Devices
	Name     string
	Driver   string
	Version  string // such as "3.0"
	Software bool   // it is a CPU
	// SPIRV is the newest version that it takes, as in a module's header
	// (0x10400 for 1.4), or 0 when it takes none.
	SPIRV      uint32
	Extensions []string

	AddressBits int
	// Atomics and Fences are the orders and scopes that it has for each.
	Atomics, Fences Synchronization
	Int64           bool
	GenericPointers bool
	ProgramGlobals  bool // a program may have variables in global memory

	ExactDivision bool // f32 division and square root are correctly rounded
	Block         [3]int
	Invocations   int // in a workgroup
	SharedBytes   int
	BufferBytes   int64
	MemoryBytes   int64
	BindingAlign  int64 // the offset of a buffer argument is a multiple of this

	id, platform C.clh
}

// Synchronization is a set of memory orders and scopes, with the bits of cl_device_atomic_capabilities.
type Synchronization int64

// The orders and the scopes.
const (
	Relaxed Synchronization = 1 << iota
	AcquireRelease
	SequentiallyConsistent
	_
	WorkgroupScope
	DeviceScope
)

// hasCoreIL reports whether clCreateProgramWithIL is part of the device's version. Earlier ones have cl_khr_il_program.
func (i Info) hasCoreIL() bool { return i.Version >= "2.1" }

// Has reports whether the device has an extension, such as "cl_khr_fp64".
func (i Info) Has(extension string) bool { return slices.Contains(i.Extensions, extension) }

// Devices lists the devices of every platform, whether or not they take SPIR-V.
func Devices() ([]Info, error) { return devices() }

// avoidPoCLFaults keeps PoCL from treating a loop as if all invocations went through it
// in step. It has no switch for that but the environment.
func avoidPoCLFaults() {
	for name, value := range map[string]string{
		// It would add barriers to loops, also where they change the result.
		"POCL_FORCE_PARALLEL_OUTER_LOOP": "0",
		// By its default method, invocations share what they take out of a loop and across a barrier.
		"POCL_WORK_GROUP_METHOD": "cbs",
	} {
		if _, chosen := os.LookupEnv(name); !chosen {
			_ = os.Setenv(name, value) // fails only for a malformed name
		}
	}
}

var devices = sync.OnceValues(func() ([]Info, error) {
	const allTypes = 0xffffffff
	library := "libOpenCL.so.1"
	if runtime.GOOS == "windows" {
		library = "OpenCL.dll"
	}
	avoidPoCLFaults()
	if C.clh_load(cString(library)) == 0 {
		return nil, fmt.Errorf("%w: the ICD loader (%s, for OpenCL 1.2 or later) is not installed (Debian: apt install ocl-icd-libopencl1)",
			ErrNoDevice, library)
	}
	var infos []Info
	for _, platform := range list(func(n C.uint32_t, out *C.clh, count *C.uint32_t) C.int32_t {
		return C.clhGetPlatformIDs(n, out, count)
	}) {
		for _, id := range list(func(n C.uint32_t, out *C.clh, count *C.uint32_t) C.int32_t {
			return C.clhGetDeviceIDs(platform, allTypes, n, out, count)
		}) {
			info := describe(func(what uint32) property {
				return query(func(n C.size_t, out unsafe.Pointer, size *C.size_t) C.int32_t {
					return C.clhGetDeviceInfo(id, C.uint32_t(what), n, out, size)
				})
			})
			info.Index, info.id, info.platform = len(infos), id, platform
			infos = append(infos, info)
		}
	}
	if len(infos) == 0 {
		return nil, fmt.Errorf("%w: no driver found one; install your GPU's OpenCL driver, or PoCL 7 to run on the CPU", ErrNoDevice)
	}
	return infos, nil
})

func cString(s string) *C.char { return (*C.char)(unsafe.Pointer(&[]byte(s + "\x00")[0])) }

// list makes OpenCL's pair of calls for handles. An error means that there are none.
func list(get func(n C.uint32_t, out *C.clh, count *C.uint32_t) C.int32_t) []C.clh {
	var count C.uint32_t
	if get(0, nil, &count) != 0 || count == 0 {
		return nil
	}
	handles := make([]C.clh, count)
	if get(count, &handles[0], nil) != 0 {
		return nil
	}
	return handles
}

// A property is the answer to a query. It is empty when the driver does not know the query.
type property []byte

func query(get func(n C.size_t, out unsafe.Pointer, size *C.size_t) C.int32_t) property {
	var size C.size_t
	if get(0, nil, &size) != 0 || size == 0 {
		return nil
	}
	p := make(property, size)
	if get(size, unsafe.Pointer(&p[0]), nil) != 0 {
		return nil
	}
	return p
}

func (p property) text() string { return strings.TrimSpace(strings.TrimRight(string(p), "\x00")) }

func (p property) number() int64 {
	switch len(p) {
	case 4:
		return int64(binary.NativeEndian.Uint32(p))
	case 8:
		return int64(binary.NativeEndian.Uint64(p))
	}
	return 0
}

func (p property) sizes() (sizes []int) {
	for element := range slices.Chunk(p, C.sizeof_size_t) {
		sizes = append(sizes, int(element.number()))
	}
	return sizes
}

// The cl_device_info queries.
const (
	deviceType       = 0x1000
	maxWorkGroupSize = 0x1004
	maxWorkItemSizes = 0x1005
	addressBits      = 0x100d
	maxMemAllocSize  = 0x1010
	memBaseAddrAlign = 0x1019
	singleFPConfig   = 0x101b
	globalMemSize    = 0x101f
	localMemSize     = 0x1023
	deviceName       = 0x102b
	driverVersion    = 0x102d
	deviceProfile    = 0x102e
	deviceVersion    = 0x102f
	deviceExtensions = 0x1030
	maxGlobalSize    = 0x104d
	ilVersion        = 0x105b
	atomicMemory     = 0x1063
	atomicFence      = 0x1064
	genericAddresses = 0x1069
)

func describe(get func(what uint32) property) Info {
	const cpu, correctlyRounded = 1 << 1, 1 << 7
	// "OpenCL 3.0 PoCL HSTR: ..."
	version, _, _ := strings.Cut(strings.TrimPrefix(get(deviceVersion).text(), "OpenCL "), " ")
	info := Info{
		Name:           get(deviceName).text(),
		Driver:         get(driverVersion).text(),
		Version:        version,
		Software:       get(deviceType).number()&cpu != 0,
		SPIRV:          newestSPIRV(get(ilVersion).text()),
		Extensions:     strings.Fields(get(deviceExtensions).text()),
		AddressBits:    int(get(addressBits).number()),
		ProgramGlobals: get(maxGlobalSize).number() != 0,
		ExactDivision:  get(singleFPConfig).number()&correctlyRounded != 0,
		Invocations:    int(get(maxWorkGroupSize).number()),
		SharedBytes:    int(get(localMemSize).number()),
		BufferBytes:    get(maxMemAllocSize).number(),
		MemoryBytes:    get(globalMemSize).number(),
		BindingAlign:   max(get(memBaseAddrAlign).number()/8, 1),
	}
	copy(info.Block[:], get(maxWorkItemSizes).sizes())
	info.Int64 = get(deviceProfile).text() != "EMBEDDED_PROFILE" || info.Has("cles_khr_int64")
	// Only OpenCL 3.0 can be asked. For earlier versions, this is what the SPIR-V environment's validation rules allow.
	switch {
	case version < "2":
		info.Atomics, info.Fences = Relaxed|DeviceScope, SequentiallyConsistent|WorkgroupScope
	case version < "3":
		info.Atomics = Relaxed | AcquireRelease | SequentiallyConsistent | WorkgroupScope | DeviceScope
		info.Fences, info.GenericPointers = info.Atomics, true
	default:
		info.Atomics, info.Fences = Synchronization(get(atomicMemory).number()), Synchronization(get(atomicFence).number())
		if info.Has("cl_khr_il_program") { // it takes the binaries of OpenCL 1.2, and so their atomics
			info.Atomics |= DeviceScope
		}
		info.GenericPointers = get(genericAddresses).number() != 0
	}
	return info
}

// newestSPIRV reads a list of intermediate languages, such as "SPIR-V_1.0 SPIR-V_1.2".
func newestSPIRV(languages string) (newest uint32) {
	for language := range strings.FieldsSeq(languages) {
		var major, minor uint32
		if _, err := fmt.Sscanf(language, "SPIR-V_%d.%d", &major, &minor); err == nil {
			newest = max(newest, major<<16|minor<<8)
		}
	}
	return newest
}

// choose returns the device that selector names by its index or by part of its
// name. Of several, it takes one that takes SPIR-V, and a CPU last.
func choose(devices []Info, selector string) (Info, error) {
	var names []string
	var matches []Info
	for _, d := range devices {
		names = append(names, fmt.Sprintf("%d: %s", d.Index, d.Name))
		if selector == fmt.Sprint(d.Index) {
			matches = []Info{d}
			break
		}
		if len(selector) != 1 && strings.Contains(strings.ToLower(d.Name), strings.ToLower(selector)) {
			matches = append(matches, d)
		}
	}
	if len(matches) == 0 {
		return Info{}, fmt.Errorf("%w matches %q; the devices are %s", ErrNoDevice, selector, strings.Join(names, ", "))
	}
	for _, software := range []bool{false, true} {
		if i := slices.IndexFunc(matches, func(d Info) bool { return d.SPIRV != 0 && d.Software == software }); i >= 0 {
			return matches[i], nil
		}
	}
	return Info{}, fmt.Errorf("%w takes SPIR-V: %s does not; PoCL 7 from conda-forge does, on the CPU", ErrNoDevice, matches[0].Name)
}
