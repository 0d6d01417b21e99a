package bind

import (
	"github.com/vkrun/vkrun/internal/device"
	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/shader"
)

// NewShaderPlan checks that a call of a shader fits the device, and lays it out. Its buffers go there as they are.
func NewShaderPlan(k *shader.Kernel, call *shader.Call, code *device.Code, grid [3]int, info device.Info) (*Plan, error) {
	p := &Plan{Code: code, info: info, grid: [3]int64{int64(grid[0]), int64(grid[1]), int64(grid[2])}, call: call}
	if !Fits(p.grid, info) {
		return nil, p.gridTooLarge(diag.Pos{})
	}
	for i, b := range call.Buffers {
		size := int64(len(b.Data))
		if b.Uniform && info.UniformBytes > 0 && size > info.UniformBytes {
			return nil, diag.Errorf(diag.Pos{}, diag.Device, "%s takes %s, and the limit for a uniform buffer on %s is %s",
				b.Name, diag.FormatBytes(size), info.Name, diag.FormatBytes(info.UniformBytes))
		}
		p.Memories = append(p.Memories, &Memory{Host: b.Buffer, Bytes: size, Reads: b.Reads, Writes: b.Writes, internal: b.Scratch || call.HoldsAddresses(i)})
	}
	shared := k.Point.SharedBytes
	for _, v := range call.Values {
		shared += v.LocalBytes
	}
	if limit := int64(info.Target.Limits.SharedBytes); limit > 0 && shared > limit {
		return nil, diag.Errorf(diag.Pos{}, diag.Device, "%s needs %d bytes of workgroup memory, and %s has %d", k.Name, shared, info.Name, limit)
	}
	return p, p.checkSizes()
}

// addressSteps returns the uploads that put the addresses of a shader's buffers in its uniform blocks.
func (p *Plan) addressSteps(buffers []device.Buffer) (steps []device.Step) {
	for i, to := range buffers {
		if p.call != nil && p.call.HoldsAddresses(i) {
			steps = append(steps, device.Upload{To: to, Data: p.call.Image(i, func(i int) uint64 { return buffers[i].Address() })})
		}
	}
	return steps
}

func (p *Plan) dispatchShader(pipeline device.Pipeline, buffers []device.Buffer) device.Dispatch {
	d := device.Dispatch{Pipeline: pipeline, Grid: p.grid, Checks: p.Checks, Push: p.call.Push(func(i int) uint64 { return buffers[i].Address() })}
	for i, b := range p.call.Buffers {
		if b.Addressed {
			d.Addressed = append(d.Addressed, buffers[i])
		} else {
			d.Bindings = append(d.Bindings, device.Binding{Buffer: buffers[i], Size: int64(len(b.Data)), Name: b.Name})
		}
	}
	for _, v := range p.call.Values {
		d.Params = append(d.Params, device.Param(v))
	}
	return d
}
