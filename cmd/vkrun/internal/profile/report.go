// Package profile maps what the interpreter has counted of a program's launches back to
// its source, says what wastes most, and writes and compares the results.
package profile

import (
	"github.com/vkrun/vkrun/cmd/vkrun/internal/bench"
	"github.com/vkrun/vkrun/cmd/vkrun/internal/report"
	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/interp/machine"
	"github.com/vkrun/vkrun/internal/spec"
	"github.com/vkrun/vkrun/internal/verdict"
)

// Schema is the version of the JSON form of a [Report].
const Schema = 1

// Report is the profile of one program. It is also the stored form of a baseline.
type Report struct {
	Schema int            `json:"schema"`
	Status verdict.Status `json:"status"`
	Source string         `json:"source"`
	Model  Model          `json:"model"`
	// Advice has the greatest waste first.
	Advice   []*Advice `json:"advice"`
	Kernels  []*Kernel `json:"kernels"`
	Accesses []*Access `json:"accesses"`
	Branches []*Branch `json:"branches"`
	Lines    []*Line   `json:"lines"`
	// Missing names the baseline's kernels that this run lacks, and Undecided says what the comparison leaves open.
	Missing   []string         `json:"missing,omitempty"`
	Undecided []string         `json:"undecided,omitempty"`
	Warnings  []report.Message `json:"warnings,omitempty"`
	Notes     []report.Message `json:"notes,omitempty"`

	// afterSample says that a launch has run on what a sampled one left.
	afterSample bool
	// words is how its sentences name settings.
	words diag.Spelling
}

// Model is the memory of the device that is counted for.
type Model struct {
	SectorBytes int `json:"sector_bytes"`
	Banks       int `json:"banks"`
}

// DefaultModel is that of NVIDIA's GPUs.
var DefaultModel = Model{SectorBytes: 32, Banks: 32}

// Counts are the costs of a line or a kernel.
type Counts struct {
	// Instructions counts each once for a subgroup, by class, and Lanes once for each lane that was at work.
	Instructions map[machine.InstructionClass]int64 `json:"instructions"`
	Lanes        int64                              `json:"lanes"`
	// Active is the share of lanes at work.
	Active    float64 `json:"active_lanes"`
	Buffer    Traffic `json:"buffer,omitzero"`
	Workgroup Traffic `json:"workgroup,omitzero"`
	// Branched counts the subgroups that came to a branch, and Divergent those whose lanes parted there.
	Branched  int64 `json:"branches_executed"`
	Divergent int64 `json:"branches_divergent"`
	// Cost weighs the rest; see cost.
	Cost float64 `json:"cost"`

	// slots is what Lanes would be with every lane at work.
	slots int64
}

// Traffic is as in machine.AccessCount.
type Traffic struct {
	Requests     int64 `json:"requests"`
	Transactions int64 `json:"transactions"`
	Ideal        int64 `json:"ideal"`
	Serialized   int64 `json:"serialized,omitempty"`
}

// Kernel sums up the launches of one. Its shape is that of the first, as it was compiled.
type Kernel struct {
	Name         string    `json:"name"`
	Launches     int64     `json:"launches"`
	Block        spec.Dims `json:"block"`
	SubgroupSize int       `json:"subgroup_size"`
	Workgroups   int64     `json:"workgroups"`
	Counted      int64     `json:"workgroups_counted"`
	Sampled      bool      `json:"sampled"`
	Counts
	// BufferBytes is the size of its buffers. Moved counts their sectors, and Needed each byte once if it is read and once if it is written.
	BufferBytes int64 `json:"buffer_bytes"`
	Moved       int64 `json:"bytes_moved"`
	Needed      int64 `json:"bytes_needed"`
	Flops       int64 `json:"flops"`
	// Intensity is Flops over Needed.
	Intensity      float64 `json:"arithmetic_intensity"`
	WorkgroupBytes int64   `json:"workgroup_memory_bytes"`
	// Barriers is the mean that a subgroup passes.
	Barriers float64 `json:"barriers"`

	// Device names the one whose driver has told the rest.
	Device string `json:"device,omitempty"`
	bench.Code
	Occupancy *Occupancy `json:"occupancy,omitempty"`
	Change    *Change    `json:"baseline,omitempty"`

	pos       diag.Pos
	isMLIR    bool
	vectors   map[Place]int64
	subgroups int64
	// unfilled is the cost that is wasted because a workgroup is no multiple of a subgroup.
	unfilled float64
}

// Place is where in which kernel something was counted.
type Place struct {
	Kernel string `json:"kernel"`
	// File is the source, a file that it includes, or the disassembly of a binary that has no lines.
	File   string `json:"file"`
	Line   int    `json:"line"`
	Column int    `json:"column,omitempty"`
}

// The values of Access.Space.
const (
	buffer    = "buffer"
	workgroup = "workgroup"
)

// Access is a load, a store or an atomic of the source, with all the instructions that it became.
type Access struct {
	Place
	Kind   string `json:"kind"`
	Space  string `json:"space"`
	Memory string `json:"memory"`
	// Width is the bytes that a lane moves at a time, in the instruction that has the most requests.
	Width int `json:"width"`
	Traffic

	order int
	// vectorBytes is a row of the vector that an op of MLIR moves, or 0.
	vectorBytes int64
	// widest is the requests of that instruction.
	widest   int64
	reloaded int64
	worst    machine.Request
}

// Branch is a conditional or a loop's test.
type Branch struct {
	Place
	Executed  int64 `json:"executed"`
	Divergent int64 `json:"divergent"`

	order int
	// idle is the cost of the instructions that the lanes which sat out could have filled.
	idle float64
}

// Line is a line of the source that has code.
type Line struct {
	Place
	Counts

	file *diag.File
}

// Advice is one waste with its cause and its cure.
type Advice struct {
	Place
	Kind  string `json:"kind"`
	Cause string `json:"cause"`
	Cure  string `json:"cure"`
	// Evidence gives the counts.
	Evidence string `json:"evidence"`
	// Share is the part of the program's cost that it wastes.
	Share float64 `json:"share"`

	memory string
}
