package compile

import (
	"cmp"
	"fmt"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/mlir"
	"github.com/vkrun/vkrun/internal/target"
)

// environment is what a gpu.module is compiled against.
type environment struct {
	target *target.Target
	// declared is where the source gives the target, if it does.
	declared diag.Pos

	// The rest matter when a module that declares its target runs on a device.

	// wider is the target to fall back on, and limits are the declared ones.
	wider   *target.Target
	limits  *target.Target
	warning *diag.Diagnostic
}

// Target returns the target that a gpu.module is compiled for.
func Target(gpuModule *mlir.Op, opts Options) (*target.Target, error) {
	env, err := chooseEnvironment(gpuModule, &opts)
	if err != nil {
		return nil, err
	}
	return env.target, nil
}

func chooseEnvironment(gpuModule *mlir.Op, opts *Options) (*environment, error) {
	env, device := &environment{target: opts.Target}, opts.Device
	var err error
	if env.target == nil {
		if env.target, env.declared, err = declaredTarget(gpuModule); err != nil {
			return nil, err
		}
	}
	switch {
	case env.target == nil && device == nil:
		env.target, _ = target.Named(target.DefaultName)
	case env.target == nil:
		env.target = device
	case device == nil:
	case env.target.Flavor != device.Flavor && opts.Target != nil:
		return nil, diag.Errorf(diag.Pos{}, diag.Input, "the target %s is for %s, but %s runs %s",
			env.target.Name, env.target.Flavor, device.Name, device.Flavor).Hint("leave out %s%s",
			diag.Flag("--target"), diag.Optional(", or choose another %s", diag.Flag("--device")))
	case env.target.Flavor != device.Flavor:
		env.warning = diag.Errorf(env.declared, diag.Warning,
			"the declared target environment is for %s; compiling for the %s device instead", env.target.Flavor, device.Flavor)
		env.target = device
	case opts.Target != nil:
		env.target = env.target.Intersect(device)
	default:
		if env.wider, err = device.Without(opts.Without...); err != nil {
			return nil, diag.From(err, diag.Input)
		}
		env.limits, env.target = env.target, env.target.Intersect(device)
	}
	if env.target, err = env.target.Without(opts.Without...); err != nil {
		return nil, diag.From(err, diag.Input)
	}
	return env, nil
}

// omitsFloat64 reports whether f64 is missing only because the declared environment leaves it out.
// That is taken for an oversight, which emulation would hide behind a hundredth of the speed.
func (env *environment) omitsFloat64(opts *Options) bool {
	if !env.declared.IsValid() || env.target.Has(target.Float64) {
		return false
	}
	named, _ := target.Named(target.DefaultName)
	undeclared, err := cmp.Or(opts.Device, named).Without(opts.Without...)
	return err == nil && undeclared.Has(target.Float64)
}

// declaredTarget returns the first #spirv.target_env among a module's targets,
// else the nearest spirv.target_env attribute, else nil.
func declaredTarget(gpuModule *mlir.Op) (*target.Target, diag.Pos, error) {
	for op := gpuModule; op != nil; op = op.Parent() {
		var candidates []mlir.Attr
		if op == gpuModule {
			candidates = append(candidates, op.ArrayAttr("targets")...)
		}
		for _, candidate := range append(candidates, op.Attr("spirv.target_env")) {
			if attr, ok := candidate.(*mlir.DialectAttr); ok && attr.Name == "spirv.target_env" {
				t, err := readTargetEnv(attr)
				if err != nil {
					return nil, op.Pos, diag.Errorf(op.Pos, diag.Input, "malformed #spirv.target_env: %w", err).
						Hint("write #spirv.target_env<#spirv.vce<v1.3, [Shader], []>, #spirv.resource_limits<>>")
				}
				return t, cmp.Or(op.Pos, gpuModule.Pos), nil
			}
		}
	}
	return nil, diag.Pos{}, nil
}

func readTargetEnv(env *mlir.DialectAttr) (*target.Target, error) {
	vce, limits := &mlir.DialectAttr{}, &mlir.DialectAttr{}
	for _, param := range env.Params {
		switch attr, _ := param.Value.(*mlir.DialectAttr); {
		case attr == nil:
		case attr.Name == "spirv.vce":
			vce = attr
		case attr.Name == "spirv.resource_limits":
			limits = attr
		}
	}
	if len(vce.Params) != 3 {
		return nil, fmt.Errorf("%s has no version, capabilities and extensions", env)
	}
	version := target.V1_0
	for vce.Keyword() != "v"+version.String() {
		if version++; version > target.V1_6 {
			return nil, fmt.Errorf("the versions are v1.0 to v1.6, not %s", vce.Params[0].Value)
		}
	}
	t := target.Declared(version, keywords(vce.Params[1].Value), keywords(vce.Params[2].Value))
	return t, readLimits(t, limits)
}

func keywords(list mlir.Attr) []string {
	items, _ := list.(mlir.ArrayAttr)
	var words []string
	for _, item := range items {
		words = append(words, item.String())
	}
	return words
}

// readLimits fills in a target from #spirv.resource_limits, with that attribute's defaults.
func readLimits(t *target.Target, limits *mlir.DialectAttr) error {
	t.Limits = target.Limits{Block: [3]int{128, 128, 64}, Invocations: 128, SharedBytes: 16384}
	t.Subgroup.Size = 32
	block := &t.Limits.Block
	for _, limit := range []struct {
		name string
		to   []*int
	}{
		{"max_compute_shared_memory_size", []*int{&t.Limits.SharedBytes}},
		{"max_compute_workgroup_invocations", []*int{&t.Limits.Invocations}},
		{"max_compute_workgroup_size", []*int{&block[0], &block[1], &block[2]}},
		{"subgroup_size", []*int{&t.Subgroup.Size}},
		{"min_subgroup_size", []*int{&t.Subgroup.Min}},
		{"max_subgroup_size", []*int{&t.Subgroup.Max}},
	} {
		attr := limits.Get(limit.name)
		if attr == nil {
			continue
		}
		values, ok := mlir.Ints(attr)
		if !ok {
			values, _ = mlir.Ints(mlir.ArrayAttr{attr})
		}
		if len(values) != len(limit.to) {
			return fmt.Errorf("%s cannot be %s", limit.name, attr)
		}
		for i, n := range values {
			if n < 1 {
				return fmt.Errorf("%s cannot be %s", limit.name, attr)
			}
			*limit.to[i] = int(n)
		}
	}
	if size := t.Subgroup.Size; size > maxSubgroupSize || size&(size-1) != 0 {
		return fmt.Errorf("subgroup_size is a power of two up to %d, not %d", maxSubgroupSize, size)
	}
	return nil
}
