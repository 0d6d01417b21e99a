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
	Op    *mlir.Op
	run   *run
	entry *entry.Entry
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
		k.entry = entry.Of(k.Op)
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

// HostUses reports whether host code does more with an argument than pass it to launches.
func (k *Kernel) HostUses(arg int) bool {
	if !k.entry.Host {
		return false
	}
	for op := range k.Op.Walk() {
		if op.Code != mlir.GPULaunchFunc && slices.Contains(op.Operands, k.Op.Params()[arg]) {
			return true
		}
	}
	return false
}

// Call is one launch of a Kernel.
type Call struct {
	// Grid and Block, where zero, are what the source says.
	Grid, Block spec.Dims
	Check       spec.CheckMode
	Args        []value.Value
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

func (k *Kernel) dispatch(call Call) (d exec.Dispatch, err error) {
	d = exec.Dispatch{Entry: k.entry, DynamicShared: k.shared, Args: call.Args}
	if k.entry.Host {
		if !call.Grid.IsZero() || !call.Block.IsZero() {
			return d, diag.Errorf(k.Op.Pos, diag.Input, "@%s is a host function, whose launches have their own grids and blocks", k.Op.SymName()).
				Hint("leave Launch.Grid and Launch.Block zero, or name a kernel in LoadOptions.Kernel")
		}
		return d, nil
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
