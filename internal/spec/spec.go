// Package spec describes a run: what to launch, on which inputs, and how to compile and
// check it. Command lines and "// vkrun:" lines are parsed into a Spec once, and the
// commands, their workers and the Go API build and pass the struct.
package spec

import (
	"cmp"
	"os"
	"strings"
	"time"

	"github.com/vkrun/vkrun/internal/compile/workaround"
	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/source"
)

// Spec is a description of a run, or a part of one. A field that is zero was not given.
// It is plain data, which encoding/gob and encoding/json carry but for positions.
type Spec struct {
	Grid, Block  Dims
	Kernel       string
	Entry        string
	Module       string
	SharedMemory Optional[int] // bytes of dynamic shared memory

	Args, Saves, Expects []Assignment
	Prints               []Assignment // without values
	Constants            []Assignment // a shader's specialization constants
	Seed                 Optional[uint64]

	Device     Optional[string] // see Selector
	Needs      []string         // capabilities without which the run is refused
	Check      Optional[CheckMode]
	CheckTime  time.Duration // what CheckAuto may spend on a launch, or 0 for the default
	Rounds     int           // of generated inputs
	Allow      []Assignment  // each KIND or KIND=ARG as its Value; see Allows
	Atol, Rtol Optional[float64]
	Trace      Optional[Dims]
	Timeout    time.Duration // see TimeLimit

	Target       string
	Without      []string
	IndexBits    int
	SubgroupSize int
	Level        Optional[int] // of optimization
	Disable      []string      // optional passes to leave out
	VerifyPasses Optional[bool]
	DebugInfo    Optional[bool] // line information in the binary
	Workarounds  Optional[workaround.Choice]

	SPIRV    Assignment // without an Arg
	Compiler string     // OwnCompiler, Upstream or a program
	MLIRBin  string
	Pipeline string
	Passes   string // a pipeline whose every stage is held to the source
	Lower    string // a pipeline that makes the program which is run; one of its passes may be AutoLowering

	Timing        Optional[bool]
	EntryResult   string
	CheckPrefixes []string

	// Defines and Small give the values of ${NAME}, and Requires constrain them.
	Defines, Small []Assignment
	Requires       []Assignment // without an Arg
	// Templates holds, by flag, the values that cannot be parsed until Expand has filled in
	// their ${…}. Those of assignments stand in their lists, where order matters.
	Templates map[string][]Assignment
	// Overridden holds the templates that later flags have replaced. Their names still count as used.
	Overridden []Assignment
}

// Optional is a value that can be given although it is zero.
type Optional[T any] struct {
	Value T
	Given bool
}

// Some returns a value that is given.
func Some[T any](value T) Optional[T] { return Optional[T]{value, true} }

// Or returns the value if it is given, and else the fallback.
func (o Optional[T]) Or(fallback T) T {
	if o.Given {
		return o.Value
	}
	return fallback
}

// Assignment is N=VALUE, where N is an argument's position or name, or the name of a ${…}.
type Assignment struct {
	Arg, Value string
	// Template says that Value is the whole of the flag's value, with ${…} yet to be filled in.
	Template bool
	Origin
}

// Flag returns a flag with a value, for a message about the place where it was given.
func (o Origin) Flag(flag, value string) diag.Setting {
	setting := source.Flag(flag, value)
	setting.InSource = o.InFile()
	return setting
}

func (a Assignment) String() string {
	if a.Arg == "" {
		return a.Value
	}
	return a.Arg + "=" + a.Value
}

// Origin says where a flag was written. It is zero for the caller's flags.
type Origin struct {
	// Dir is the folder that a path starts from; "" is the working folder.
	Dir string
	pos diag.Pos
}

// Pos returns the "// vkrun:" line that a flag is from.
func (o Origin) Pos() diag.Pos { return o.pos }

// InFile reports whether a flag is from a "// vkrun:" line.
func (o Origin) InFile() bool { return o.pos.IsValid() }

// CheckMode says how much of a launch the reference checks.
type CheckMode int

// The values of --check.
const (
	CheckAuto CheckMode = iota
	CheckFull
	CheckOff
)

// The values of --compiler, --target and --device that are no names.
const (
	OwnCompiler = "vkrun"
	Upstream    = "mlir-opt"

	TargetDevice    = "device"
	ReferenceDevice = "cpu"
)

// AutoLowering is the pass of --lower that makes kernels.
const AutoLowering = "auto"

// DefaultTimeout bounds a run that has no --timeout.
const DefaultTimeout = 2 * time.Minute

// TimeLimit returns --timeout, or its default.
func (s *Spec) TimeLimit() time.Duration { return cmp.Or(s.Timeout, DefaultTimeout) }

// Selector returns --device, or else VKRUN_DEVICE. If it is empty, the best device is meant.
func (s *Spec) Selector() string { return s.Device.Or(os.Getenv("VKRUN_DEVICE")) }

// ReferenceOnly reports whether the run is on the reference, with no device.
func (s *Spec) ReferenceOnly() bool { return strings.EqualFold(s.Selector(), ReferenceDevice) }

// Foreign reports whether the binary is another compiler's.
func (s *Spec) Foreign() bool { return s.SPIRV.Value != "" || s.CallsCompiler() }

// CallsCompiler reports whether --compiler names another than vkrun's.
func (s *Spec) CallsCompiler() bool { return s.Compiler != "" && s.Compiler != OwnCompiler }

// CompilerName returns what messages call the compiler of --compiler.
func (s *Spec) CompilerName() string {
	if s.Compiler == Upstream {
		return "upstream"
	}
	return s.Compiler
}

// NamedTarget reports whether the binary is for a target such as vulkan1.1, and not for the device alone.
func (s *Spec) NamedTarget() bool { return s.Target != "" && s.Target != TargetDevice }

// Validate refuses flags that contradict each other.
func (s *Spec) Validate() error {
	var conflict diag.Text
	switch {
	case s.Pipeline != "" && s.Compiler != Upstream:
		conflict = diag.Textf("%s needs %s", diag.Flag("--pipeline"), diag.Flag("--compiler", "mlir-opt"))
	case s.Foreign() && s.ReferenceOnly():
		conflict = diag.Textf("%s runs the reference alone, so it cannot run the binary of %s or %s",
			diag.Flag("--device", "cpu"), diag.Flag("--spirv"), diag.Flag("--compiler"))
	case s.Trace.Given && s.Check.Value == CheckOff && !s.ReferenceOnly():
		conflict = diag.Textf("%s lists the reference's values, and %s does not run the reference", diag.Flag("--trace"), diag.Flag("--check", "off"))
	default:
		return nil
	}
	return diag.Errorf(diag.Pos{}, diag.Input, "%s", conflict)
}

// MaxSharedMemory bounds Spec.SharedMemory.
const MaxSharedMemory = 1 << 30
