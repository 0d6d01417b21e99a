package mlir

import (
	"strconv"

	"github.com/vkrun/vkrun/internal/lazy"
)

// indexEntry matches both spellings of an entry of #dlti.dl_spec: "index = 32" and
// "#dlti.dl_entry<index, 32>". The parser keeps a spec with unusual keys as text.
var indexEntry = lazy.Regexp(`[<,]\s*index\s*[=,]\s*(\d+)`)

// DeclaredIndexBits returns the width of index that the nearest data layout around
// an op gives, and the module that has it. Without one it returns 0 and nil.
func (op *Op) DeclaredIndexBits() (bits int, module *Op) {
	for module = op; module != nil; module = module.Parent() {
		if spec := module.Attr("dlti.dl_spec"); spec != nil {
			if match := indexEntry().FindStringSubmatch(spec.String()); match != nil {
				bits, _ = strconv.Atoi(match[1]) // saturates
				return bits, module
			}
		}
	}
	return 0, nil
}
