package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/vkrun/vkrun/cmd/vkrun/internal/bench"
	"github.com/vkrun/vkrun/internal/compile"
	"github.com/vkrun/vkrun/internal/device"
	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/engine"
)

// builtKernel is what the driver of --target device has made of a kernel.
type builtKernel struct {
	Name string `json:"kernel"`
	bench.Code
}

func (k builtKernel) String() string {
	var figures []string
	if k.Registers != nil {
		figures = append(figures, k.RegistersText()+" registers")
	}
	if k.Spills != nil {
		figures = append(figures, k.SpillsText()+" spilled")
	}
	if figures == nil {
		return fmt.Sprintf("@%s: built; --json has the driver's figures", k.Name)
	}
	return fmt.Sprintf("@%s: %s", k.Name, strings.Join(figures, ", "))
}

// askDriver fills in and prints the Kernels of each output.
func (c *compileCommand) askDriver() (failures []*diag.Diagnostic) {
	for i := range c.outputs {
		out := &c.outputs[i]
		if out.askDriver == nil {
			continue
		}
		var err error
		if out.Kernels, err = out.askDriver(); err != nil {
			failures = append(failures, diag.From(err, diag.Device).Note(diag.Pos{}, "while the driver built %s", out.Name))
		}
		for _, kernel := range out.Kernels {
			if !c.asJSON {
				fmt.Fprintln(c.ErrOrStderr(), diag.Visible(kernel.String()))
			}
		}
	}
	return failures
}

// buildOnDevice has a driver build each kernel of a binary, if it is one that tells of its code.
func buildOnDevice(ctx context.Context, session *engine.Session, selector string, result *compile.Result) (built []builtKernel, err error) {
	d, err := session.Open(ctx, device.Options{Selector: selector})
	if err != nil || !d.Info().Target.HasFeature("pipelineExecutableInfo") {
		return nil, err
	}
	for i, kernel := range result.ABI.Kernels {
		pipeline, err := d.NewPipeline(ctx, &device.Code{Words: result.Words, Kernel: &result.ABI.Kernels[i], Statistics: true})
		if err != nil {
			return built, err
		}
		built = append(built, builtKernel{kernel.Entry, bench.DescribeCode(pipeline.Statistics())})
		pipeline.Close()
	}
	return built, nil
}
