package collective_test

import (
	"testing"

	"github.com/vkrun/vkrun/internal/testenv/testkernel"
)

func TestEmulatedFloat64(t *testing.T) {
	source, flags := perInvocation([]string{"f64"}, func(string) []string {
		return []string{
			"$r = gpu.subgroup_reduce add $x : ($T) -> $T",
			"$r = gpu.subgroup_reduce mul $x cluster(size = 4) : ($T) -> $T",
			"$r = gpu.subgroup_reduce minimumf $x : ($T) -> $T",
			"$r = gpu.all_reduce add $x uniform {} : ($T) -> $T",
			"$r = gpu.subgroup_broadcast $x, first_active_lane : $T",
		}
	})
	runner := testkernel.NewRunner(t)
	for _, launch := range []string{"--block 64 --without Float64", "--block 13x4x2 --subgroup-size 32 --without Float64,Int64"} {
		t.Run(launch, func(t *testing.T) { runner.Pass(t, source, flags+" "+launch) })
	}
}
