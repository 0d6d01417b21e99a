package load

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/mlir"
)

// Entry returns the kernel or the host function that the flags ask for.
func (p *Program) Entry(m *mlir.Module) (*mlir.Op, error) {
	if !p.Spec.Grid.IsZero() || p.Spec.Kernel != "" {
		return p.Kernel(m)
	}
	name := cmp.Or(p.Spec.Entry, "main")
	functions := hostFunctions(m.Op, nil)
	var names []string
	for _, fn := range functions {
		if fn.SymName() == name {
			return fn, nil
		}
		names = append(names, fn.SymName())
	}
	d := diag.Errorf(diag.Pos{}, diag.Input, "%s has no host function @%s", p.Name, name)
	switch roots := rootFunctions(m, functions); {
	case p.Spec.Entry != "":
	case len(roots) == 1:
		return roots[0], nil
	case len(roots) > 1:
		d = d.Because(&SeveralEntries{roots})
	}
	if near := diag.Closest(p.Spec.Entry, names); p.Spec.Entry != "" && near != "" {
		return nil, d.Hint("did you mean %s?", near)
	}
	if kernels := m.Kernels(); len(kernels) > 0 && p.Spec.Entry != "" {
		var all []string
		for _, k := range kernels {
			all = append(all, k.SymName())
		}
		d = d.Hint("to run a kernel, name it with %s instead: %s", diag.Flag("--kernel"), diag.List(all))
	} else if len(kernels) > 0 {
		d = d.Hint("to run a kernel, say on how many workgroups: %s", diag.Flag("--grid", "64x1x1"))
	}
	if len(names) > 0 {
		d = d.Hint("to run another function, name it with %s: %s", diag.Flag("--entry"), diag.List(names))
	}
	return nil, d
}

// SeveralEntries is wrapped by the error for a program without @main, in which each of some host functions could be meant.
type SeveralEntries struct{ Functions []*mlir.Op }

func (*SeveralEntries) Error() string { return "several functions could be the entry" }

// rootFunctions returns the public host functions that nothing calls. There are none if a kernel is never launched, since that may be what is meant.
func rootFunctions(m *mlir.Module, functions []*mlir.Op) []*mlir.Op {
	used := map[*mlir.Op]bool{}
	for op := range m.Op.Walk() {
		used[op.Target()] = true
	}
	if slices.ContainsFunc(m.Kernels(), func(kernel *mlir.Op) bool { return !used[kernel] }) {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(functions), func(fn *mlir.Op) bool { return used[fn] || fn.IsPrivate() })
}

func hostFunctions(module *mlir.Op, found []*mlir.Op) []*mlir.Op {
	for _, op := range module.Body().Ops {
		if op.Code == mlir.FuncFunc && op.Body() != nil && !op.IsKernel() {
			found = append(found, op)
		} else if op.Code == mlir.BuiltinModule {
			found = hostFunctions(op, found)
		}
	}
	return found
}

// Kernel returns the one kernel that --kernel and --module leave.
func (p *Program) Kernel(m *mlir.Module) (*mlir.Op, error) {
	s := &p.Spec
	var matching []*mlir.Op
	var all, plain, matchingNames []string
	for _, k := range m.Kernels() {
		all, plain = append(all, k.QualifiedName()), append(plain, k.SymName())
		if (s.Kernel == "" || s.Kernel == k.SymName() || s.Kernel == k.QualifiedName()) && (s.Module == "" || s.Module == k.Parent().SymName()) {
			matching, matchingNames = append(matching, k), append(matchingNames, k.QualifiedName())
		}
	}
	switch {
	case len(matching) == 1:
		return matching[0], nil
	case len(matching) > 1:
		return nil, diag.Errorf(diag.Pos{}, diag.Input, "%s has %d kernels to choose from", p.Name, len(matching)).
			Hint("pick one with %s: %s", diag.Flag("--kernel"), diag.List(matchingNames))
	case len(all) == 0:
		return nil, p.noKernel()
	}
	wanted := strings.TrimPrefix(s.Module+"::"+s.Kernel, "::")
	d := diag.Errorf(diag.Pos{}, diag.Input, "%s has no kernel %s", p.Name, wanted)
	if near := diag.Closest(wanted, slices.Concat(plain, all)); near != "" {
		return nil, d.Hint("did you mean %s?", near)
	}
	return nil, d.Hint("its kernels are %s", diag.List(all))
}

// GPUModules returns each gpu.module that has a kernel, or the one that --module names.
func (p *Program) GPUModules(m *mlir.Module) ([]*mlir.Op, error) {
	var modules []*mlir.Op
	var names []string
	var last *mlir.Op
	for _, kernel := range m.Kernels() {
		if kernel.Parent() == last {
			continue
		}
		last = kernel.Parent()
		if names = append(names, last.SymName()); p.Spec.Module == "" || p.Spec.Module == last.SymName() {
			modules = append(modules, last)
		}
	}
	switch {
	case len(names) == 0:
		return nil, p.noKernel()
	case len(modules) == 0:
		return nil, diag.Errorf(diag.Pos{}, diag.Input, "%s has no gpu.module @%s with a kernel", p.Name, p.Spec.Module).Hint("it has %s", diag.List(names))
	}
	return modules, nil
}

// ErrNoKernel is wrapped by the error for a source that has no kernel at all.
var ErrNoKernel = errors.New("no kernel")

func (p *Program) noKernel() error {
	return diag.Errorf(diag.Pos{}, diag.Input, "%s has %w", p.Name, ErrNoKernel).
		Hint("a kernel is a gpu.func marked `kernel` in a gpu.module, or the body of a gpu.launch")
}
