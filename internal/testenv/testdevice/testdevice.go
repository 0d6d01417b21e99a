// Package testdevice opens a Vulkan device for tests, under the validation
// layer. It stands apart from testenv so that only its users need cgo.
package testdevice

import (
	"context"
	"errors"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vkrun/vkrun/internal/testenv"
	"github.com/vkrun/vkrun/vkhost"
)

// Open opens the device that VKRUN_DEVICE names, or the best one, until the end
// of the test. Any message of the validation layer fails the call that caused
// it, or else the test.
func Open(t testing.TB) *vkhost.Device {
	t.Helper()
	d, err := vkhost.Open(t.Context(), options())
	if errors.Is(err, vkhost.ErrNoDevice) || errors.Is(err, vkhost.ErrUnsupported) {
		t.Log(err)
		testenv.Missing(t, "a Vulkan driver with the validation layer")
	}
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, d.Close()) })
	return d
}

// ValidateEverywhere puts every device that this process and its children open
// under the validation layer, if that is installed. Call it from TestMain.
func ValidateEverywhere() {
	if d, err := vkhost.Open(context.Background(), options()); err == nil && d.Close() == nil {
		_ = os.Setenv("VKRUN_VALIDATE", "1") // fails only for a malformed name
	}
}

func options() vkhost.Options {
	return vkhost.Options{Device: os.Getenv("VKRUN_DEVICE"), Validate: true}
}
