package spec

import (
	"time"

	"github.com/vkrun/vkrun/internal/compile/workaround"
)

// Group is a set of flags that a command takes.
type Group uint8

// The groups.
const (
	CompileFlags Group = 1 << iota // the source, the launch's shape, the target
	RunFlags                       // arguments, device, checking, other compilers
	OutputFlags                    // --save and --print
	RunnerFlags                    // those of mlir-runner, and those that only vkrun test reads
	DeviceFlag                     // --device alone, which RunFlags has too
	PassFlag                       // --passes
	DebugFlag                      // -g
	AllFlags     = CompileFlags | RunFlags | OutputFlags | RunnerFlags
)

// flag is one row of the table, which serves the command line and "// vkrun:" lines alike.
type flag struct {
	name, short string
	value       string // how help shows the value; "" for a switch
	usage       string // "" hides the flag
	group       Group
	// field is nil for a flag that is accepted and ignored, or that stands for the one named by alias.
	field field
	alias string
	// resets names the flags whose earlier values it sets aside.
	resets []string
	// literal says that a ${…} in its value is not filled in before it is parsed.
	literal bool
	// commandLineOnly is set for all that can write a file or run a program.
	commandLineOnly bool
}

var table = []flag{
	{name: "grid", value: "XxYxZ", group: CompileFlags, usage: "run one kernel on this many workgroups",
		field: one(func(s *Spec) *Dims { return &s.Grid }, ParseDims).writtenBy(Dims.short)},
	{name: "block", value: "XxYxZ", group: CompileFlags, usage: "invocations in a workgroup (default: from the source)",
		field: one(func(s *Spec) *Dims { return &s.Block }, ParseDims).writtenBy(Dims.short)},
	{name: "kernel", value: "NAME", group: CompileFlags, usage: "the kernel, as name or module::name",
		field: one(func(s *Spec) *string { return &s.Kernel }, parseSymbol)},
	{name: "module", value: "NAME", group: CompileFlags, usage: "the gpu.module, where there are several",
		field: one(func(s *Spec) *string { return &s.Module }, parseSymbol)},
	{name: "entry", short: "e", value: "NAME", group: RunFlags, usage: "the host function to run (default main)", resets: []string{"kernel", "grid", "block"},
		field: one(func(s *Spec) *string { return &s.Entry }, parseSymbol)},
	{name: "shared-memory", value: "BYTES", group: CompileFlags, usage: "size of gpu.dynamic_shared_memory",
		field: optional(func(s *Spec) *Optional[int] { return &s.SharedMemory }, count(0, MaxSharedMemory))},

	{name: "arg", value: "N=VALUE", group: RunFlags, usage: "an argument: [SHAPE:] @file.npy, zeros, ones, iota, random, normal, LOW..HIGH, 1,2,3 or a number",
		field: assignments(func(s *Spec) *[]Assignment { return &s.Args }, assignment("0=zeros"))},
	{name: "spec", value: "ID=VALUE", group: RunFlags, usage: "a shader's specialization constant, by number or name",
		field: assignments(func(s *Spec) *[]Assignment { return &s.Constants }, assignment("0=64"))},
	{name: "seed", value: "N", group: RunFlags, usage: "seed of random values and of the checked sample",
		field: optional(func(s *Spec) *Optional[uint64] { return &s.Seed }, parseSeed)},
	{name: "expect", value: "N=@FILE.npy", group: RunFlags, usage: "check an argument as the device left it",
		field: assignments(func(s *Spec) *[]Assignment { return &s.Expects }, assignment("2=@want.npy"))},
	{name: "save", value: "N=FILE.npy", group: OutputFlags, usage: "write an argument as the device left it", commandLineOnly: true,
		field: assignments(func(s *Spec) *[]Assignment { return &s.Saves }, assignment("2=out.npy"))},
	{name: "print", value: "N", group: OutputFlags, usage: "show an argument as the device left it",
		field: list[Assignment]{func(s *Spec) *[]Assignment { return &s.Prints }, parsePrints, formatPrints}},

	{name: "device", value: "D", group: RunFlags | DeviceFlag, usage: "an index, part of a name, opencl, sim for the SPIR-V interpreter, sim:worst for it as the worst conforming device, or cpu for the reference alone (also VKRUN_DEVICE)", literal: true,
		field: optional(func(s *Spec) *Optional[string] { return &s.Device }, anyText)},
	{name: "needs", value: "CAP,...", group: RunFlags, usage: "refuse a device that lacks these capabilities or features",
		field: names(func(s *Spec) *[]string { return &s.Needs }, nil)},
	{name: "check", value: "auto|full|off", group: RunFlags, usage: "how much the reference checks (default auto)",
		field: optional(func(s *Spec) *Optional[CheckMode] { return &s.Check }, parseCheck)},
	{name: "check-time", value: "6s", group: RunFlags, usage: "the reference's processor time for a launch, with --check auto (default 6s)",
		field: one(func(s *Spec) *time.Duration { return &s.CheckTime }, parseTimeout)},
	{name: "rounds", value: "N", group: RunFlags, usage: "rounds of generated inputs (default: about ten, or fewer for a large launch)",
		field: one(func(s *Spec) *int { return &s.Rounds }, count(1, 1<<16))},
	{name: "allow", value: "KIND[=ARG]", group: RunFlags, usage: "make a kind of finding a warning; with inconclusive, make that status exit 0",
		field: assignments(func(s *Spec) *[]Assignment { return &s.Allow }, parseAllow)},
	{name: "atol", value: "X", group: RunFlags, usage: "absolute tolerance, in place of the derived one",
		field: optional(func(s *Spec) *Optional[float64] { return &s.Atol }, parseTolerance)},
	{name: "rtol", value: "X", group: RunFlags, usage: "relative tolerance, in place of the derived one",
		field: optional(func(s *Spec) *Optional[float64] { return &s.Rtol }, parseTolerance)},
	{name: "trace", value: "X,Y,Z", group: OutputFlags, usage: "list the values of the invocation with this global id",
		field: optional(func(s *Spec) *Optional[Dims] { return &s.Trace }, parseID)},
	{name: "timeout", value: "30s", group: RunFlags, usage: "bound the whole run, from parsing to the device (default 2m)",
		field: one(func(s *Spec) *time.Duration { return &s.Timeout }, parseTimeout)},

	{name: "target", value: "T", group: CompileFlags, usage: "vulkan1.0 to vulkan1.4, opencl or device",
		field: one(func(s *Spec) *string { return &s.Target }, parseTarget)},
	{name: "without", value: "CAP,...", group: CompileFlags, usage: "hide SPIR-V capabilities, to force emulation",
		field: names(func(s *Spec) *[]string { return &s.Without }, checkCapabilities)},
	{name: "index-bits", value: "32|64", group: CompileFlags, usage: "width of index in kernels",
		field: one(func(s *Spec) *int { return &s.IndexBits }, parseIndexBits)},
	{name: "subgroup-size", value: "N", group: CompileFlags, usage: "invocations in a subgroup (default: the device's)",
		field: one(func(s *Spec) *int { return &s.SubgroupSize }, parseSubgroupSize)},
	{name: "optimize", short: "O", value: "0|1|2", group: CompileFlags, usage: "-O1 keeps the launch as written, -O2 may reshape and schedule it (default 1)",
		field: optional(func(s *Spec) *Optional[int] { return &s.Level }, count(0, 2))},
	{name: "disable", value: "PASS,...", group: CompileFlags, usage: "leave out optimizations, to find the one at fault",
		field: names(func(s *Spec) *[]string { return &s.Disable }, nil)},
	{name: "workarounds", value: "auto|all|none|LIST", group: CompileFlags, usage: "which driver workarounds the compiler applies (default auto)",
		field: optional(func(s *Spec) *Optional[workaround.Choice] { return &s.Workarounds }, workaround.ParseChoice)},
	{name: "verify-passes", group: CompileFlags, usage: "verify the core IR after every pass",
		field: optional(func(s *Spec) *Optional[bool] { return &s.VerifyPasses }, parseSwitch)},
	{name: "debug-info", short: "g", group: DebugFlag, usage: "put the source and its line numbers in the binary, for debuggers and profilers",
		field: optional(func(s *Spec) *Optional[bool] { return &s.DebugInfo }, parseSwitch)},

	{name: "define", short: "D", value: "NAME=VALUE", group: CompileFlags, usage: "replace ${NAME} in the source and in flags", literal: true,
		field: assignments(func(s *Spec) *[]Assignment { return &s.Defines }, parseDefine)},
	{name: "small", value: "NAME=VALUE", group: CompileFlags, usage: "like -D, but only on a software device or the reference alone", literal: true,
		field: assignments(func(s *Spec) *[]Assignment { return &s.Small }, parseDefine)},
	{name: "require", value: "EXPR", group: CompileFlags, usage: "refuse -D values for which this is false", literal: true,
		field: assignments(func(s *Spec) *[]Assignment { return &s.Requires }, func(text string) (Assignment, error) { return Assignment{Value: text}, nil })},

	{name: "spirv", value: "FILE.spv", group: RunFlags, usage: "run this binary, or a folder with one for each gpu.module, in place of vkrun's", resets: []string{"compiler"},
		field: scalar[Assignment]{func(s *Spec) *Assignment { return &s.SPIRV }, parsePath, Assignment.String}},
	{name: "compiler", value: "vkrun|mlir-opt|PROGRAM", group: CompileFlags | RunFlags, usage: "who makes the binary; a program is called as PROGRAM IN.mlir OUT.spv (default vkrun)", resets: []string{"spirv"}, commandLineOnly: true,
		field: one(func(s *Spec) *string { return &s.Compiler }, parseCompiler)},
	{name: "mlir-bin", value: "DIR", group: CompileFlags | RunFlags, usage: "the folder of mlir-opt and mlir-translate", commandLineOnly: true,
		field: one(func(s *Spec) *string { return &s.MLIRBin }, anyText)},
	{name: "pipeline", value: "PASSES", group: CompileFlags | RunFlags, usage: "the pass pipeline for --compiler mlir-opt", commandLineOnly: true,
		field: one(func(s *Spec) *string { return &s.Pipeline }, anyText)},
	{name: "lower", value: "auto|PIPELINE", group: CompileFlags | RunFlags, usage: "have mlir-opt make the kernels, and hold the results to the file as written", literal: true, commandLineOnly: true,
		field: one(func(s *Spec) *string { return &s.Lower }, parsePasses)},
	{name: "passes", value: "PIPELINE", group: PassFlag, usage: "have mlir-opt run these passes one by one, and hold each stage to the source", literal: true, commandLineOnly: true,
		field: one(func(s *Spec) *string { return &s.Passes }, parsePasses)},

	{name: "timing", group: RunFlags, usage: "print the three timing lines of upstream's Vulkan runner after each launch",
		field: optional(func(s *Spec) *Optional[bool] { return &s.Timing }, parseSwitch)},
	{name: "entry-point-result", value: "TYPE", group: RunnerFlags, usage: "as in mlir-runner: void keeps the entry's results from being printed",
		field: one(func(s *Spec) *string { return &s.EntryResult }, anyText)},
	{name: "shared-libs", value: "LIBS", group: RunnerFlags, usage: "accepted as in mlir-runner; nothing is loaded"},
	{name: "link-nested-modules", group: RunnerFlags},
	{name: "check-prefix", value: "PREFIX", group: RunnerFlags, field: names(func(s *Spec) *[]string { return &s.CheckPrefixes }, nil)},
	{name: "check-prefixes", value: "PREFIX,...", group: RunnerFlags, alias: "check-prefix"},
}

func lookup(name string) *flag {
	for i := range table {
		if table[i].name == name {
			return &table[i]
		}
	}
	panic("spec: no flag is named " + name)
}

// spelling returns the flag as it is usually written.
func (f *flag) spelling() string {
	if f.short == "D" || f.short == "O" {
		return "-" + f.short
	}
	return "--" + f.name
}
