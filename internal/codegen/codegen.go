// Package codegen provides the binary for each launch: vkrun's own, specialized for
// the launch and the device, or that of another compiler.
package codegen

import (
	"cmp"
	"context"

	"github.com/vkrun/vkrun/internal/compile"
	"github.com/vkrun/vkrun/internal/device"
	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/exec"
	"github.com/vkrun/vkrun/internal/foreign"
	"github.com/vkrun/vkrun/internal/mlir"
	"github.com/vkrun/vkrun/internal/spec"
	"github.com/vkrun/vkrun/internal/target"
)

// Provider makes the binaries of one program, and keeps them from launch to launch.
type Provider struct {
	Spec *spec.Spec
	// Device is where they run. For the reference alone it has no Target, and no binary is made.
	Device device.Info
	// Uncompiled gives launches the semantics that they have on the Device, and no binary.
	Uncompiled bool
	Probes     *Probes
	// Advise fills Binary.Reshapable.
	Advise bool
	// Note gets the compiler's warnings and remarks.
	Note func(...*diag.Diagnostic)
	// Compiler is that of --compiler.
	Compiler *foreign.Compiler

	// spirv has the binaries of --spirv, by gpu.module.
	spirv       map[*mlir.Op]given
	givenOpenCL bool
	kernels     map[*mlir.Op]*kernel
	// shader is the code of a program that is a shader.
	shader *exec.Code
}

// Binary describes the code that a launch has been given.
type Binary struct {
	// Reshapable says that -O2 would reshape the launch.
	Reshapable bool
	// Assumes32Bits says that it is another compiler's, and that nothing but the default gives it a 32-bit index.
	Assumes32Bits bool
	// Workarounds is zero for another compiler's.
	Workarounds Workarounds

	code *exec.Code
	// notes are the compiler's, until the first launch that uses the binary.
	notes []*diag.Diagnostic
}

// kernel is what is kept of a kernel from one launch to the next.
type kernel struct {
	// indexBits and subgroupSize are what the flags or the source ask for, or 0.
	indexBits, subgroupSize int
	binaries                map[string]*Binary              // by variant
	provers                 map[string]*compile.IndexProver // likewise
	// seen and loops decide which launches -O2 makes a binary for.
	seen  specializations
	loops bool
	// These say that a binary depends on more of a launch than most do.
	allocatesDynamically, takesAddress bool
	// proved describes the last launch for which 32 bits were proved with no look at its buffers.
	proved string
}

func (p *Provider) kernel(op *mlir.Op) (k *kernel, err error) {
	if k := p.kernels[op]; k != nil {
		return k, nil
	}
	k = &kernel{binaries: map[string]*Binary{}, provers: map[string]*compile.IndexProver{}}
	k.allocatesDynamically, k.takesAddress = op.Reaches(allocatesDynamically) != nil, op.Reaches(takesAddress) != nil
	k.loops = op.Reaches(mayLoop) != nil
	if k.indexBits, err = compile.AskedIndexBits(op, p.Spec.IndexBits); err != nil {
		return nil, err
	}
	if k.subgroupSize, err = compile.SubgroupSize(op, p.Spec.SubgroupSize); err != nil {
		return nil, err
	}
	if p.kernels == nil {
		p.kernels = map[*mlir.Op]*kernel{}
	}
	p.kernels[op] = k
	return k, nil
}

// Provide sets a launch's Code and Semantics. An index has 64 bits unless another width is asked for or is that
// of a foreign binary. A foreign binary and one for a named target have Vulkan's latitude in fma.
func (p *Provider) Provide(ctx context.Context, l *exec.Launch) (b Binary, err error) {
	if k := l.Shader(); k != nil {
		return b, p.provideShader(ctx, l, k)
	}
	k, err := p.kernel(l.Entry.Op())
	if err != nil {
		return b, err
	}
	l.Semantics = exec.Semantics{IndexBits: cmp.Or(k.indexBits, 64), SubgroupSize: k.subgroupSize, ExactFMA: !p.Spec.Foreign() && !p.Spec.NamedTarget()}
	if p.Device.API == device.Reference {
		return b, nil
	}
	if l.SubgroupSize = cmp.Or(k.subgroupSize, p.Device.Target.Subgroup.Size); p.Uncompiled {
		return b, nil
	}
	provide := p.ownBinary
	if p.Spec.Foreign() {
		provide = p.foreignBinary
	}
	if b, err = provide(ctx, l, k); err != nil {
		return b, err
	}
	if l.Code = b.code; p.Spec.Foreign() {
		l.IndexBits = b.code.Kernel.IndexBits
	}
	return b, nil
}

// Options returns what the flags say to the compiler. The device's target may be nil.
func Options(s *spec.Spec, onDevice *target.Target) (options compile.Options, err error) {
	options = compile.Options{
		Without: s.Without, IndexBits: s.IndexBits, SubgroupSize: s.SubgroupSize, Workarounds: s.Workarounds.Value,
		Level: []compile.Level{compile.O0, compile.O1, compile.O2}[s.Level.Or(1)],
		Block: s.Block.Ints(), Grid: s.Grid, DynamicSharedBytes: s.SharedMemory.Value, Verify: s.VerifyPasses.Value, Disable: s.Disable,
		Lines: s.DebugInfo.Value, SharedBytesGiven: s.SharedMemory.Given,
	}
	if s.NamedTarget() {
		options.Target, err = target.Named(s.Target)
	} else if s.Target == spec.TargetDevice {
		options.Target = onDevice
	}
	return options, err
}

// Block returns the workgroup size of a kernel that is run by itself: the given one, the source's, or that of --spirv.
// A note tells of a default or of a disagreement.
func (p *Provider) Block(kernel *mlir.Op, given spec.Dims, origin any) (block [3]int, note *diag.Diagnostic, err error) {
	block, note, err = compile.Block(kernel, given.Ints(), origin)
	if g := p.spirv[kernel.Parent()]; note != nil && g.binary != nil {
		if entry, missing := g.binary.EntryFor(kernel, g.alone); missing == nil && entry.Block != [3]int{} {
			return entry.Block, nil, err
		}
	}
	return block, note, err
}
