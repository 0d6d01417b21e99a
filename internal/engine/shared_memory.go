package engine

import (
	"context"
	"slices"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/exec"
	"github.com/vkrun/vkrun/internal/interp/machine"
	"github.com/vkrun/vkrun/internal/interp/mlirfront"
	"github.com/vkrun/vkrun/internal/mlir"
)

// Robust buffer access does not cover workgroup memory, which on a software device is the process's heap. So a
// launch that has no dynamic shared memory, of a kernel that might access it, reaches a device only once the
// reference has seen that it does not. That holds for unchecked runs too.

// sharedAccess returns the gpu.dynamic_shared_memory that a kernel might access, or nil. The kernel may be nil.
func (r *run) sharedAccess(kernel *mlir.Op) *mlir.Op {
	op, known := r.sharedAccesses[kernel]
	if !known && kernel != nil {
		if op = mlirfront.SharedAccess(kernel); r.sharedAccesses == nil {
			r.sharedAccesses = map[*mlir.Op]*mlir.Op{}
		}
		r.sharedAccesses[kernel] = op
	}
	return op
}

// lacksSharedMemory reports whether a launch has no dynamic shared memory, and might access it.
func (r *run) lacksSharedMemory(d exec.Dispatch) bool {
	return d.DynamicShared == 0 && r.sharedAccess(d.Entry.Op()) != nil
}

// requireSharedSize refuses such a launch if nothing has even said that the size is zero.
func (r *run) requireSharedSize(l *exec.Launch) error {
	if !r.lacksSharedMemory(l.Dispatch) || l.Site != nil || r.loaded.SizesSharedMemory(l.Entry.Op()) {
		return nil
	}
	return hintAtSharedSize(l, diag.Errorf(r.sharedAccess(l.Entry.Op()).Pos, diag.Input, "nothing gives the size of the dynamic shared memory that %s uses", l.Entry))
}

// checkSharedMemory refuses such a launch if the reference has seen it access the memory. If found is nil, it runs the reference.
func (r *run) checkSharedMemory(ctx context.Context, l *exec.Launch, found *machine.Result) error {
	if !r.lacksSharedMemory(l.Dispatch) {
		return nil
	}
	if found == nil || found.Checked < found.Workgroups {
		if err := r.requireSharedSize(l); err != nil {
			return err
		}
	}
	if found == nil {
		twin, _, err := l.OnCopies()
		if err != nil {
			return err
		}
		others := func(kind diag.Kind, subject string) bool {
			return !isSharedOverrun(&diag.Diagnostic{Kind: kind, Subject: subject})
		}
		result, err := exec.Interpreter{Budget: r.sampleBudget(), Seed: r.spec.Seed.Value, Allowed: others}.Run(ctx, twin)
		if err != nil {
			return err
		}
		found = result.Interpreted
	}
	if i := slices.IndexFunc(found.Findings, isSharedOverrun); i >= 0 {
		return hintAtSharedSize(l, diag.Errorf(found.Findings[i].Pos, diag.Input, "%s accesses dynamic shared memory here, and its launch has none", l.Entry))
	}
	return nil
}

func isSharedOverrun(d *diag.Diagnostic) bool {
	return d.Kind == diag.OutOfBounds && d.Subject == mlirfront.DynamicShared
}

// hintAtSharedSize returns a copy of d that says where a launch's dynamic shared memory gets its size.
func hintAtSharedSize(l *exec.Launch, d *diag.Diagnostic) *diag.Diagnostic {
	hinted := new(*d)
	hinted.Notes, hinted.Hints = slices.Clip(d.Notes), slices.Clip(d.Hints)
	if l.Site != nil {
		return hinted.Note(l.Site.Pos, "the kernel is launched here").Hint("give the launch a dynamic_shared_memory_size that is large enough")
	}
	return hinted.Hint("give its size in bytes with %s", diag.Flag("--shared-memory"))
}
