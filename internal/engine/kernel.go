package engine

import (
	"cmp"
	"context"
	"slices"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/entry"
	"github.com/vkrun/vkrun/internal/exec"
	"github.com/vkrun/vkrun/internal/exec/bind"
	"github.com/vkrun/vkrun/internal/load"
	"github.com/vkrun/vkrun/internal/mlir"
	"github.com/vkrun/vkrun/internal/spec"
	"github.com/vkrun/vkrun/internal/value"
)

// Kernel is a kernel or a host function that a Go program runs on values of its own. It keeps
// its binaries from one launch to the next, and is not safe for concurrent use.
type Kernel struct {
	Op *mlir.Op
	// Pointees has what Entry.OnlyPointee returns for each pointer among the parameters.
	Pointees map[int]*value.Type
	run      *run
	entry    *entry.Entry
	// grid and shared are what the source says, or zero.
	grid   spec.Dims
	shared int
	// notes are those of Load, which come with the next launch.
	notes []*diag.Diagnostic
}

// Load parses a source and picks its entry. Launches have robust buffer access
// and no timeout but that of their context.
func (s *Session) Load(ctx context.Context, src load.Source, given spec.Spec) (*Kernel, error) {
	r := &run{session: s, request: Request{Source: src, Spec: given, FullSize: true}, alwaysRobust: true}
	k := &Kernel{run: r}
	report := r.guarded(func() error {
		if err := r.load(ctx); err != nil {
			return err
		}
		module, err := r.loaded.Parse(ctx)
		if err != nil {
			return err
		}
		if given.Entry != "" {
			r.spec.Kernel = "" // that of a "// vkrun:" line
		}
		if k.Op, err = chooseEntry(r.loaded, module); err != nil {
			return err
		}
		k.entry, k.Pointees = entry.Of(k.Op), map[int]*value.Type{}
		for i, param := range k.entry.Params {
			if param.Type.Kind == value.KindPointer {
				k.Pointees[i] = k.entry.OnlyPointee(i)
			}
		}
		if !k.entry.Host {
			k.grid, k.shared = r.loaded.Shape(k.Op)
		}
		return r.openDevice(ctx)
	})
	if report.Err != nil {
		return nil, report.Err
	}
	k.notes = report.Notes
	return k, nil
}

// chooseEntry returns what the flags name, or else the only kernel, or else the program's host function.
func chooseEntry(p *load.Program, module *mlir.Module) (*mlir.Op, error) {
	if p.Spec.Entry != "" && p.Spec.Kernel == "" {
		p.Spec.Grid = spec.Dims{} // which would ask for a kernel
		return p.Entry(module)
	}
	kernel, err := p.Kernel(module)
	if err != nil {
		if host, notFound := p.Entry(module); notFound == nil {
			return host, nil
		}
	}
	return kernel, err
}

// HostUses reports whether a call needs an argument on the host: for the reference, or
// because host code does more with it than pass it to launches.
func (k *Kernel) HostUses(call Call, arg int) bool {
	if call.Check != spec.CheckOff {
		return true
	}
	if !k.entry.Host {
		return k.run.lacksSharedMemory(k.withoutShape(call))
	}
	for op := range k.Op.Walk() {
		if slices.Contains(op.Operands, k.Op.Params()[arg]) && (op.Code != mlir.GPULaunchFunc || k.mayLackSharedMemory(op)) {
			return true
		}
	}
	return false
}

// mayLackSharedMemory reports whether lacksSharedMemory might hold for a gpu.launch_func.
func (k *Kernel) mayLackSharedMemory(site *mlir.Op) bool {
	var bytes int64
	if size := site.Launch().SharedBytes; size != nil {
		bytes, _ = size.ConstantInt()
	}
	return bytes == 0 && k.run.sharedAccess(site.Target()) != nil
}

// Call is one launch of a Kernel.
type Call struct {
	// Grid, Block and the bytes of SharedMemory, where zero, are what the source says.
	Grid, Block  spec.Dims
	SharedMemory int
	Check        spec.CheckMode
	Args         []value.Value
	// Resident has the buffers that live on the session's robust device. It needs spec.CheckOff.
	Resident map[*value.Buffer]bind.Resident
}

// Launch runs the kernel, and leaves the results in the arguments' buffers.
func (k *Kernel) Launch(ctx context.Context, call Call) *Report {
	r := k.run
	return k.guarded(call, func(written exec.Dispatch) (err error) {
		if k.entry.Host {
			// Each run of a program starts with its globals as they are written.
			r.memory, r.written.Entry = exec.Memory{Resident: call.Resident}, k.entry
			err = r.host(ctx, call.Args)
		} else {
			err = r.launch(ctx, nil, written)
		}
		if err != nil {
			return err
		}
		return r.furtherRounds(ctx) // the caller has given every value, so this only decides on a suspect
	})
}

// guarded runs body on the launch that a call stands for.
func (k *Kernel) guarded(call Call, body func(written exec.Dispatch) error) *Report {
	r := k.run
	return r.guarded(func() error {
		r.report.Device, r.report.Entry = r.binaries.Device, k.entry
		r.spec.Check, r.memory.Resident = spec.Some(call.Check), call.Resident
		defer func() { r.memory.Resident = nil }()
		written, err := k.dispatch(call)
		if err != nil {
			return err
		}
		r.report.note(k.notes...)
		k.notes = nil
		return body(written)
	})
}

// withoutShape returns a call's launch, but for its grid and its block.
func (k *Kernel) withoutShape(call Call) exec.Dispatch {
	return exec.Dispatch{Entry: k.entry, DynamicShared: cmp.Or(call.SharedMemory, k.shared), Args: call.Args}
}

func (k *Kernel) dispatch(call Call) (d exec.Dispatch, err error) {
	d = k.withoutShape(call)
	if k.entry.Host {
		if !call.Grid.IsZero() || !call.Block.IsZero() || call.SharedMemory != 0 {
			return d, diag.Errorf(k.Op.Pos, diag.Input, "@%s is a host function, whose launches have their own grids and blocks", k.Op.SymName()).
				Hint("leave Launch.Grid, Launch.Block and Launch.SharedMemory zero, or name a kernel in LoadOptions.Kernel")
		}
		return d, nil
	}
	if call.SharedMemory < 0 || call.SharedMemory > spec.MaxSharedMemory {
		return d, diag.Errorf(k.Op.Pos, diag.Input, "%s: want from 0 to %d bytes", diag.Flag("--shared-memory", call.SharedMemory), spec.MaxSharedMemory)
	}
	if d.Block, _, err = k.run.binaries.Block(k.Op, cmp.Or(call.Block, k.run.spec.Block), "the launch"); err != nil {
		return d, err
	}
	grid := cmp.Or(call.Grid, k.grid)
	if grid.IsZero() && !call.Block.IsZero() {
		grid = spec.Dims{1, 1, 1} // a block alone asks for that one workgroup
	}
	if d.Grid = grid.Ints(); grid.IsZero() {
		return d, diag.Errorf(k.Op.Pos, diag.Input, "nothing gives the grid of @%s", k.Op.SymName()).
			Hint("set Launch.Grid, which is {1} for one workgroup")
	}
	return d, nil
}
