package engine

import (
	"context"
	"slices"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/exec"
	"github.com/vkrun/vkrun/internal/spec"
)

// Record compiles a launch and adds it to a batch. One that needs the host is only seen to be
// valid: it is for Launch to run. The report has the compiler's notes, and any error.
func (k *Kernel) Record(ctx context.Context, call Call, batch *exec.Batch) (recorded bool, report *Report) {
	r := k.run
	report = k.guarded(call, func(written exec.Dispatch) error {
		if k.entry.Host {
			return nil
		}
		l, err := r.memory.Launch(nil, written)
		if err != nil {
			return err
		}
		// A batch knows nothing of allowed findings.
		if err := r.checkShape(l); err != nil || call.Check != spec.CheckOff || r.allowsOnDevice() {
			return err
		}
		if r.lacksSharedMemory(written) { // the reference has to see each run
			return r.requireSharedSize(l)
		}
		if _, err := r.binaries.Provide(ctx, l); err != nil || l.Code == nil {
			return err
		}
		recorded, err = r.device(&Launch{Kernel: l.Entry}, l).Record(ctx, l, batch)
		return err
	})
	return recorded, report
}

// allowsOnDevice reports whether --allow could cover something that an unchecked launch finds.
func (r *run) allowsOnDevice() bool {
	return len(r.spec.Allow) > 0 && r.report.Device.Simulated || r.spec.Allows(diag.Assertion, "")
}

// RunBatch runs the launches that Record has added to a batch. Its report lists none, and has the host's time for them all.
func (s *Session) RunBatch(ctx context.Context, batch *exec.Batch) *Report {
	r := &run{session: s}
	return r.guarded(func() error {
		result, err := batch.Run(ctx)
		report := r.report
		report.Total.Device, report.Findings = result.Wait, result.Findings
		report.warn(result.Warnings...)
		for _, record := range result.Assertions {
			if _, err := r.stdout.Write([]byte(record.Text())); err != nil {
				return err
			}
			if !slices.ContainsFunc(report.Findings, func(d *diag.Diagnostic) bool { return d.Pos == record.Pos }) {
				report.Findings = append(report.Findings, failedOnDevice(record))
			}
		}
		return err
	})
}
