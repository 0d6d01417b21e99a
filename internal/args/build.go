package args

import (
	"context"

	"github.com/vkrun/vkrun/internal/diag"
	"github.com/vkrun/vkrun/internal/memlimit"
	"github.com/vkrun/vkrun/internal/value"
	"github.com/vkrun/vkrun/internal/value/npy"
)

// DeviceBytes returns the size of the argument's buffer, and whether it is the same on any device.
func (arg *Argument) DeviceBytes() (bytes int64, fixed bool) {
	return arg.recipe.Bytes, arg.recipe.KeepsWidth()
}

// Build puts the values in memory, and returns them. The cache may be nil.
func (list List) Build(ctx context.Context, cache *Cache) (values []value.Value, err error) {
	var total, needed int64
	for _, arg := range list {
		total, needed = total+arg.recipe.Bytes, needed+arg.recipe.BuildBytes()
	}
	needed += list.blockBytes()
	if total > maxArgumentBytes {
		return nil, diag.Errorf(diag.Pos{}, diag.Input, "the arguments take %s, and the limit for all together is %s",
			diag.FormatBytes(total), diag.FormatBytes(maxArgumentBytes))
	}
	if err := memlimit.Reserve("making the arguments", needed); err != nil {
		return nil, err
	}
	for _, arg := range list {
		if arg.Value, err = cache.build(ctx, arg); err != nil {
			return nil, err
		}
	}
	list.placeMembers()
	if err := list.joinAliases(); err != nil {
		return nil, err
	}
	for _, arg := range list {
		values = append(values, arg.Value)
	}
	return values, nil
}

// Save writes the files of --save.
func (list List) Save() error {
	for _, arg := range list {
		for _, path := range arg.saves {
			if err := npy.Save(path, arg.Value); err != nil {
				return err
			}
		}
	}
	return nil
}
