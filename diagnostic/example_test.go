package diagnostic_test

import (
	"context"
	"errors"
	"fmt"

	"github.com/vkrun/vkrun/compiler"
	"github.com/vkrun/vkrun/diagnostic"
)

func ExampleDiagnostic() {
	_, err := compiler.Compile(context.Background(), "\n${N}", compiler.Options{})
	if d, ok := errors.AsType[*diagnostic.Diagnostic](err); ok {
		fmt.Println(d.Kind, d.Line, d.Hints)
	}
	// Output: input 2 [add Options.Defines["N"]]
}
