package exec

import (
	"context"

	"github.com/vkrun/vkrun/internal/exec/bind"
)

// Batch is a bind.Batch that keeps its pipelines open. Its zero value is empty.
type Batch struct {
	batch     *bind.Batch
	device    *openDevice
	pipelines []*cachedPipeline
}

// Record adds a launch to a batch, unless it needs the host or the batch is another device's.
func (d Device) Record(ctx context.Context, l *Launch, b *Batch) (recorded bool, err error) {
	plan, err := d.plan(l)
	if err != nil {
		return false, err
	}
	open, err := d.Devices.open(ctx, d.Options)
	if err != nil || !plan.Batchable() || b.device != nil && b.device != open {
		return false, err
	}
	pipeline, err := open.acquire(ctx, l.Code)
	if err != nil {
		return false, err
	}
	if b.device == nil {
		b.device, b.batch = open, bind.NewBatch(open)
	}
	b.pipelines, plan.Checks = append(b.pipelines, pipeline), d.Checks
	err = b.batch.Add(ctx, plan, pipeline.Pipeline)
	return err == nil, err
}

// Run carries out the launches of a batch that has some.
func (b *Batch) Run(ctx context.Context) (bind.BatchResult, error) { return b.batch.Run(ctx) }

// Close frees what the batch holds, and leaves it empty.
func (b *Batch) Close() {
	for _, p := range b.pipelines {
		b.device.release(p)
	}
	if b.batch != nil {
		b.batch.Close()
	}
	*b = Batch{}
}
