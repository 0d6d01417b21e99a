package reduce

import (
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/engine"
	"github.com/vkrun/vkrun/internal/mlir"
	"github.com/vkrun/vkrun/internal/source"
)

// Test is a module with the flags that run it.
type Test struct {
	Module *mlir.Module
	// flags go into the file. Each is its name and, mostly, its value.
	flags [][]string
	// Outside holds the flags that cannot, or that name this machine's device.
	Outside   []string
	name, dir string
}

// outsideFlags stay on the command line.
var outsideFlags = []string{"--device", "--compiler", "--mlir-bin", "--pipeline", "--timeout"}

// Load parses a source, and joins its "// vkrun:" lines with more flags.
func Load(src engine.Source, flags []string) (*Test, error) {
	program, err := engine.Resolve(src, flags, false)
	if err != nil {
		return nil, err
	}
	if program.Options.SPIRV != nil {
		return nil, diag.Errorf(diag.Pos{}, diag.Input, "a run with --spirv cannot be reduced, since the binary would not follow its source").
			Hint("use --compiler mlir-opt, with --mlir-bin for a compiler of your own")
	}
	t := &Test{name: src.Name, dir: src.Dir}
	if t.Module, err = mlir.Parse(src.Name, program.Text); err != nil {
		return nil, err
	}
	directives, err := source.Directives(src.Text)
	if err != nil {
		return nil, err
	}
	for _, directive := range directives {
		own, err := splitFlags(directive.Words)
		if err != nil {
			return nil, err
		}
		t.flags = append(t.flags, own...)
	}
	given, err := splitFlags(flags)
	for _, flag := range given {
		// A path on the command line does not start from the file's folder.
		if slices.Contains(outsideFlags, flag[0]) || strings.Contains(flag[len(flag)-1], "@") {
			t.Outside = append(t.Outside, flag...)
		} else {
			t.flags = append(t.flags, flag)
		}
	}
	return t, err
}

// splitFlags gives flags one spelling, and a slice to each.
func splitFlags(words []string) (flags [][]string, err error) {
	set := pflag.NewFlagSet("", pflag.ContinueOnError)
	all := engine.AddFlags(set, engine.AllFlags)
	if err := set.Parse(words); err != nil {
		return nil, engine.FlagError(set, err)
	}
	for words = all.Words(); len(words) > 0; {
		n := 1
		if flag := set.Lookup(strings.TrimPrefix(words[0], "--")); words[0] == "-D" || flag != nil && flag.NoOptDefVal == "" {
			n = 2
		}
		flags, words = append(flags, words[:n:n]), words[n:]
	}
	return flags, nil
}

func (t *Test) clone() *Test {
	clone := *t
	clone.Module, clone.flags = t.Module.Clone(), slices.Clone(t.flags)
	return &clone
}

// Text returns the test as a file that stands alone.
func (t *Test) Text() string {
	var launch, args []string
	for _, flag := range t.flags {
		if flag[0] == "--arg" {
			args = append(args, "// vkrun: "+source.Join(flag)+"\n")
		} else {
			launch = append(launch, flag...)
		}
	}
	if len(launch) > 0 {
		args = slices.Insert(args, 0, "// vkrun: "+source.Join(launch)+"\n")
	}
	return strings.Join(args, "") + mlir.Print(t.Module)
}

func (t *Test) source() engine.Source { return engine.Source{Name: t.name, Dir: t.dir, Text: t.Text()} }

// NumOps counts the ops inside functions, but for the return that ends each.
func (t *Test) NumOps() (n int) {
	for op := range t.Module.Op.Walk() {
		if !isDeclaration(op) && op.Code != mlir.GPUReturn && op.Code != mlir.FuncReturn {
			n++
		}
	}
	return n
}

func isFunction(op *mlir.Op) bool { return op.Code == mlir.FuncFunc || op.Code == mlir.GPUFunc }

func isDeclaration(op *mlir.Op) bool {
	return isFunction(op) || op.Code == mlir.BuiltinModule || op.Code == mlir.GPUModule || op.Code == mlir.MemRefGlobal
}

// weight is what every step must lower, so that reduction ends. A constant
// weighs less than an argument, and that less than any other op.
func (t *Test) weight() (w int) {
	for _, flag := range t.flags {
		if w++; (flag[0] == "--grid" || flag[0] == "--block") && flag[1] != "1" {
			w++
		}
	}
	for op := range t.Module.Op.Walk() {
		if w += len(op.Operands) + len(op.Results) + len(op.Successors) + 1; op.Code != mlir.ArithConstant {
			w += 8
		}
		for _, region := range op.Regions {
			for _, block := range region.Blocks {
				w += 2 + 3*len(block.Args)
			}
		}
	}
	return w
}
