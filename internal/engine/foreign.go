package engine

import (
	"context"

	"github.com/vkrun/vkrun/internal/device"
	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/reference"
)

// foreignCode returns the binary of --spirv or --compiler for a launch.
func (l *launcher) foreignCode(_ context.Context, launch reference.Launch) (*device.Code, error) {
	return nil, diag.Errorf(launch.Kernel.Pos, diag.Internal, "--spirv and --compiler are not connected yet")
}
