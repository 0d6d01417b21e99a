package engine

import (
	"slices"
	"strconv"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/interp/machine"
	"github.com/vkrun/vkrun/internal/verdict"
	"github.com/vkrun/vkrun/internal/verdict/compare"
)

// An element is judged if it agrees with the reference to 2 ulps, is part of the right permutation, or is held to a
// bound or a spread that would not pass a zero in its place (or is under a quarter of the buffer's root mean square).

// An output is what one launch site writes to one of its operands, in all its launches of a round.
type output struct {
	// site is the gpu.launch_func, or else the kernel.
	site diag.Pos
	name string
	arg  int
	// written counts scalars, and judged those that were held to a bound that means something.
	written, judged float64
	// worst is the judgement of the launch that had the least share judged.
	worst compare.Judgement
	// reach is the share of the launch that worst speaks for: less than 1 for a sample that nothing extends.
	reach float64
	// nonzero says that the reference has written something other than zeros.
	nonzero bool
	// final says that it is what a whole program leaves, as held to the program's original form.
	final bool
}

func (o *output) share() float64 { return o.judged / o.written }

// outputOf returns the report's output with the same site and name, or nil.
func (r *Report) outputOf(like *output) *output {
	if i := slices.IndexFunc(r.outputs, func(o *output) bool { return o.site == like.site && o.name == like.name }); i >= 0 {
		return r.outputs[i]
	}
	return nil
}

// judge enters what share of each of a launch's buffers was judged.
func (r *run) judge(record *Launch, t *ensemble) {
	for i, s := range t.surveys {
		if s == nil {
			continue
		}
		j := t.rest.extend(s.Judge(), i)
		reach := 1.0
		if t.rest == nil {
			reach = float64(record.Checked) / float64(record.Workgroups)
		}
		if record.Buffers != nil {
			record.Buffers[i].Judgement = j
			record.Buffers[i].Judged *= reach
			record.Buffers[i].Written = int64(float64(j.Written) / reach)
		}
		if j.Written == 0 {
			continue
		}
		o := &output{site: record.pos, name: s.Name(), arg: s.Arg(), worst: j, reach: reach}
		if known := r.report.outputOf(o); known != nil {
			o = known
		} else {
			r.report.outputs = append(r.report.outputs, o)
		}
		o.written, o.judged, o.nonzero = o.written+float64(j.Written)/reach, o.judged+float64(j.Judged*float64(j.Written)), o.nonzero || !j.Zero
		if j.Judged < o.worst.Judged {
			o.worst = j
		}
	}
}

// improve takes from a further round the outputs that it has judged better. Zeros alone vouch for nothing.
func (r *Report) improve(further *Report) {
	for _, o := range further.outputs {
		if known := r.outputOf(o); known != nil && o.nonzero && o.worst.Judged > known.worst.Judged {
			known.judged, known.worst, known.reach = o.share()*known.written, o.worst, o.reach
		}
	}
}

// Judged returns the share of the written elements that some round held to a bound that means something.
// It is 1 if nothing was written, and 0 if nothing was checked.
func (r *Report) Judged() float64 {
	var written, judged float64
	for _, o := range r.outputs {
		written, judged = written+o.written, judged+o.judged
	}
	switch {
	case r.Total.Checked == 0 && r.Diff == nil:
		return 0
	case written == 0 && r.Diff != nil:
		return 1
	case written == 0:
		return 1 - float64(r.Total.Unchecked)/float64(r.Total.Workgroups)
	}
	return judged / written
}

// concludeOutputs gives each buffer its best share of all rounds, and leaves the run undecided on those that none has judged.
func (r *Report) concludeOutputs() {
	for _, l := range r.Launches {
		for _, b := range l.Buffers {
			if o := r.outputOf(&output{site: l.pos, name: b.Name}); o != nil {
				b.Judged = max(b.Judged, o.worst.Judged*o.reach)
			}
		}
	}
	for _, o := range r.outputs {
		// What is left outside a sample has given a reason of its own.
		if unjudged := 1 - o.worst.Judged; unjudged > verdict.MaxUnjudged && (r.Total.Compared > 0 || o.final) && o.worst.Reason != machine.Unchecked {
			why, help := explainUnjudged(o.worst.Reason)
			if o.worst.Reason == machine.AtomicOrder && slices.ContainsFunc(r.Warnings, func(d *diag.Diagnostic) bool { return d.Kind == diag.DataRace }) {
				why, help = "the order of racing accesses or of atomics decides which values it holds", diag.Textf("mend the race%s",
					diag.Optional(", or add %s", diag.Flag("--allow", "inconclusive")))
			}
			against := "the reference"
			if o.final {
				against = r.Diff.Original.Name
			}
			r.Undecided = append(r.Undecided, Undecided{[]string{o.name, strconv.Itoa(o.arg)},
				diag.Errorf(o.site, diag.Inconclusive, "%.3g%% of %s differs from %s and cannot be judged: %s", 100*unjudged, o.name, against, why).Hint("%s", help)})
		}
	}
}

func explainUnjudged(reason machine.Certainty) (why string, help diag.Text) {
	switch reason {
	case machine.AtomicOrder:
		return "the order of atomics decides which values it holds",
			diag.Textf("store a result that every order gives, or check it in a later launch")
	case machine.MatrixLayout:
		return "it depends on how lanes share a matrix",
			diag.Textf("store the matrix with gpu.subgroup_mma_store_matrix, and read its elements from memory")
	case machine.NearBranch:
		return "it depends on choices that the allowed rounding errors can tip",
			diag.Textf("choose inputs away from the thresholds%s, or store the values that are compared", diag.Optional(" with %s", diag.Flag("--arg")))
	}
	return "conforming devices may differ there by as much as the values themselves",
		diag.Textf("give tamer inputs%s, store an earlier step too%s",
			diag.Optional(" with %s", diag.Flag("--arg")), diag.Optional(", or set a tolerance with %s or %s", diag.Flag("--atol"), diag.Flag("--rtol")))
}

// Undecided is a reason why a run cannot vouch for its result.
type Undecided struct {
	// names are those of the buffer that it is about, for --allow.
	names []string
	*diag.Diagnostic
}

// undecided enters a reason about a launch and, unless its name is "", one of the buffers.
func (r *Report) undecided(l *Launch, name string, reason *diag.Diagnostic) {
	names := []string{name}
	if i := slices.IndexFunc(l.Buffers, func(b *compare.Buffer) bool { return b.Name == name }); i >= 0 {
		names = append(names, strconv.Itoa(l.Buffers[i].Arg))
	}
	if len(r.Undecided) < maxNotes && !slices.ContainsFunc(r.Undecided, func(old Undecided) bool { return old.Pos == reason.Pos && old.names[0] == name }) {
		r.Undecided = append(r.Undecided, Undecided{names, reason})
	}
}
