package runtime_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/vkrun/vkrun/runtime"
)

func TestASourceNamesNoFileOutsideTheWorkingFolder(t *testing.T) {
	const kernel = "gpu.module @m { gpu.func @k(%x: memref<1xf32>) kernel { gpu.return } }"
	device := open(t, "cpu")
	_, err := device.Load(t.Context(), "// vkrun: --arg x=@../x.npy\n"+kernel, runtime.LoadOptions{})
	assert.ErrorContains(t, err, "input.mlir:1:11: error: the setting \"arg\": ../x.npy leads outside")
	load(t, device, "// vkrun: --arg x=@data/x.npy\n"+kernel)
}
