package codegen

import (
	"cmp"
	"context"

	"github.com/vkrun/vkrun/internal/device"
	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/exec"
	"github.com/vkrun/vkrun/internal/foreign"
	"github.com/vkrun/vkrun/internal/shader"
)

// provideShader gives a shader's launch its own binary, if the device has all that it needs.
func (p *Provider) provideShader(ctx context.Context, l *exec.Launch, k *shader.Kernel) (err error) {
	l.Semantics = exec.Semantics{IndexBits: 64, SubgroupSize: p.Spec.SubgroupSize, ExactFMA: k.Module.OpenCL}
	switch {
	case p.Device.API == device.Reference:
		return nil
	case p.Device.Target == nil:
		return diag.Errorf(diag.Pos{}, diag.Device, "%s takes no SPIR-V", p.Device.Name)
	case p.shader == nil || k.HasState():
		if p.shader, err = p.ShaderCode(k, l.Block); err != nil {
			return err
		}
	}
	l.Code, l.SubgroupSize = p.shader, cmp.Or(p.Spec.SubgroupSize, p.Device.Target.Subgroup.Size)
	return p.checkLayouts(ctx, k.Name, k.Point, l.SubgroupSize)
}

// ShaderCode returns the binary of a shader, or what the device lacks for it.
func (p *Provider) ShaderCode(k *shader.Kernel, block [3]int) (*exec.Code, error) {
	t, err := p.Device.Target.Without(p.Spec.Without...)
	if err != nil {
		return nil, err
	}
	module, point, err := k.ForDevice()
	if err != nil {
		return nil, err
	}
	binary := &foreign.Binary{Name: k.Name, Module: module}
	if err := binary.CheckSupport(point, block, t); err != nil {
		return nil, err
	}
	code := &device.Code{Words: module.Words, Name: k.Name}
	code.Kernel, code.Uniform = k.Interface(block)
	if err := binary.RequireSubgroups(code.Kernel, p.Spec.SubgroupSize, t); err != nil {
		return nil, err
	}
	if k.HasState() {
		return exec.NewUnsharedCode(code), nil
	}
	return exec.NewCode(code), nil
}
