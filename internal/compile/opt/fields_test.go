package opt_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vkrun/vkrun/internal/compile/core"
	"github.com/vkrun/vkrun/internal/compile/core/coretest"
	"github.com/vkrun/vkrun/internal/compile/opt"
)

// randomField cuts a word down and extends it again, by a few of the ops that unpacking is written with.
func randomField(b *core.Builder, r *rand.Rand, v *core.Value) *core.Value {
	for range 1 + r.IntN(5) {
		bits := int(v.Type.Bits)
		switch to := core.Int(2 << r.IntN(5)); r.IntN(5) {
		case 0:
			v = b.BinaryInt(core.And, v, 1<<r.IntN(min(bits, 9))-int64(r.IntN(4)+2)/3)
		case 1:
			v = b.BinaryInt([]core.Code{core.LShr, core.AShr}[r.IntN(2)], v, int64(r.IntN(bits)))
		case 2:
			if int(to.Bits) < bits {
				parts := b.Split(v, to)
				v = parts[r.IntN(len(parts))]
			}
		default:
			v = b.Resize(v, to, r.IntN(2) == 0)
		}
	}
	return b.BinaryInt(core.Add, v, []int64{0, 0, -8, 3, 120, -1 << 16, 1 << 24}[r.IntN(7)])
}

// singleFloat computes in Go's float32.
func singleFloat(op *core.Op, args []uint64) uint64 {
	f := float32(args[0])
	switch op.Code {
	case core.SToF:
		f = float32(op.Args[0].Type.Signed(args[0]))
	case core.FAdd:
		f = math.Float32frombits(uint32(args[0])) + math.Float32frombits(uint32(args[1]))
	default:
	}
	return uint64(math.Float32bits(f))
}

func TestConvertedFieldsKeepTheirValues(t *testing.T) {
	converted := 0
	for seed := range uint64(3000) {
		r := rand.New(rand.NewPCG(seed, 0))
		k := &core.Kernel{Name: "k", Block: [3]int{32, 1, 1}}
		b := core.NewBuilder(k)
		id := b.ID(core.LocalID, 0)
		field := randomField(b, r, b.Load(k.AddMemory(&core.Memory{Name: "in"}), core.Int(8<<r.IntN(4)), id))
		b.Store(k.AddMemory(&core.Memory{Name: "out"}), id, b.Emit([]core.Code{core.SToF, core.UToF}[r.IntN(2)], core.F32, field))

		before, after := coretest.Machine{Float: singleFloat}, coretest.Machine{Float: singleFloat}
		before.Run(k)
		opt.ConvertFields(k)
		require.NoError(t, k.Verify(), "seed %d", seed)
		after.Run(k)
		require.Equal(t, before.Memory, after.Memory, "seed %d", seed)
		converted += len(find(k, core.FAdd))
	}
	assert.Greater(t, converted, 1000)
}
