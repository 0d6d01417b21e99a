package tools

import (
	"strings"

	"github.com/vkrun/vkrun/internal/lazy"
)

// TosaPipeline leaves only linalg, tensor, scf and scalar dialects. Upstream's --tosa-to-linalg-pipeline
// would keep constants, reshapes and control flow. The last pass drops the shapes that are no longer used.
const TosaPipeline = "func.func(tosa-optional-decompositions,tosa-infer-shapes,tosa-make-broadcastable,tosa-to-scf," +
	"tosa-to-linalg-named,tosa-to-linalg,tosa-to-arith{include-apply-rescale=true},tosa-to-tensor,cse)"

var tosaOp = lazy.Regexp(`(?m)^(?:[^/\n]|/[^/\n])*?(?:^|[\s="])tosa\.[a-z]`)

// HasTosa reports whether a text has an op of the tosa dialect.
func HasTosa(text string) bool { return strings.Contains(text, "tosa.") && tosaOp().MatchString(text) }
