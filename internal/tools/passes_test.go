package tools

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestWhatAPassPrintsIsNoPartOfTheIR(t *testing.T) {
	const ir = "#map = affine_map<(d0) -> (d0)>\n!t = f32\nmodule {\n  module {\n  }\n}\n#loc = loc(unknown)\n"
	for _, printed := range []string{"", "visiting func.func\n\n", "#1 of 2\n", "before:\n#map = affine_map<() -> ()>\nmodule {\n}\n"} {
		assert.Equal(t, ir, string(lastModule([]byte(printed+ir))), printed)
	}
}
