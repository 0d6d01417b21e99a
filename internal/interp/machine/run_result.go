package machine

import (
	"cmp"
	"slices"
	"time"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/value"
)

// findings returns the earliest occurrence of each fault.
func (r *launchRun) findings() map[findingKey]finding {
	findings := map[findingKey]finding{}
	for _, w := range r.workers {
		for key, f := range w.findings {
			if known, ok := findings[key]; !ok || f.batch < known.batch {
				findings[key] = f
			}
		}
	}
	return findings
}

// result gathers what the workers did.
func (r *launchRun) result(p *program, findings map[findingKey]finding) *Result {
	result := &Result{Workgroups: r.groups, Checked: r.checked.Load(), Trace: r.trace, outcomes: map[*value.Buffer]*Outcome{}}
	scale := float64(r.groups) / float64(max(result.Checked, 1))
	var log []logEntry
	for _, w := range r.workers {
		log = append(log, w.log...)
		result.OutsideDomain = result.OutsideDomain || w.outsideDomain
		result.Work += time.Duration(w.work)
		result.Flops += int64(float64(w.flops) * scale)
		result.MaxIterations = max(result.MaxIterations, w.maxIterations)
	}
	r.taintHandedOver(p)
	result.Waits = r.observes && r.contended.Load()
	if result.Checked < r.groups {
		result.Sample = r.sample
	}
	for key, f := range findings {
		if key.kind == diag.Warning {
			result.Warnings = append(result.Warnings, f.Diagnostic)
			continue
		}
		result.Findings = append(result.Findings, f.Diagnostic)
		if f.Kind == diag.DataRace && !r.forbids(f.Diagnostic) {
			r.contended.Store(true)
		}
	}
	for _, list := range [][]*diag.Diagnostic{result.Findings, result.Warnings} {
		slices.SortFunc(list, func(a, b *diag.Diagnostic) int {
			return cmp.Or(a.Pos.Offset-b.Pos.Offset, cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Message, b.Message))
		})
	}
	slices.SortStableFunc(log, func(a, b logEntry) int { return cmp.Or(cmp.Compare(a.batch, b.batch), cmp.Compare(a.lane, b.lane)) })
	for _, entry := range log {
		entry.Approximate = entry.Approximate || r.certainty(entry.taint) != Certain
		result.Log = append(result.Log, entry.Record)
	}
	result.LogVaries = r.certainty(taint(r.logTaint.Load())) != Certain
	for _, m := range p.memories {
		if m.class == deviceMemory {
			result.outcomes[m.buffer] = &Outcome{run: r, memOps: p.memOps, memory: m}
			m.settle(p.memOps)
			read, written := m.traffic(p.memOps)
			result.Bytes += min(int64(float64(read<<m.shift)*scale), m.size) + min(int64(float64(written<<m.shift)*scale), m.size)
			m.shrink()
		}
	}
	if p.profile != nil {
		result.Profile = r.profileOf(p, result)
		result.Flops = result.Profile.Flops
	}
	r.releases = releases{}
	for _, w := range r.workers {
		*w = worker{} // outcomes outlive the run, and should not keep its registers
	}
	return result
}

// taintHandedOver taints all results if invocations have passed data on through atomics. A
// device may take a lock in another order, and anything may have been computed from that data.
func (r *launchRun) taintHandedOver(p *program) {
	if !r.detectsRaces() || !slices.ContainsFunc(r.workers, func(w *worker) bool { return w.handedOver }) {
		return
	}
	r.contended.Store(true)
	raiseShared(&r.logTaint, atomicOrder)
	for _, m := range p.memories {
		if m.class == deviceMemory && m.written {
			raiseShared(&m.taint, atomicOrder)
		}
	}
}

// certainty returns what a taint means for a device, now that the run is over.
func (r *launchRun) certainty(t taint) Certainty {
	if t == atomicOrder && !r.contended.Load() {
		return Certain
	}
	return Certainty(min(t, unbounded) >> taintKindShift)
}
