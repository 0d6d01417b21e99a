package spec

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vkrun/vkrun/internal/source"
)

func words(t *testing.T, line string) []string {
	split, err := source.Split(line)
	require.NoError(t, err)
	return split
}

func parse(t *testing.T, line string) Spec {
	s, err := Parse(words(t, line)...)
	require.NoError(t, err)
	return s
}

// everyFlag gives each flag that has a field, but --entry and --compiler, which set others aside.
const everyFlag = "--spirv k.spv --grid 2x3 --block 4 --kernel m::k --module m --shared-memory 0 --arg 'x=-1, 2' --arg y=@y.npy --spec N=4 --seed 0 " +
	"--expect x=1 --save x=out.npy --print x --device cpu --needs Int64,Int8 --check auto --check-time 2s --rounds 2 --allow data-race=x --allow inconclusive --atol 0 --rtol 1e-05 --trace 0x1x0 --timeout 30s " +
	"--target opencl --without Int16 --index-bits 64 --subgroup-size 8 -O0 --disable cse --workarounds none --verify-passes=false -g " +
	"-D N=1 --small N=2 --require 'N>0' --mlir-bin bin --pipeline cse --passes cse,inline --lower cse,auto --timing --entry-point-result void --check-prefix A,B"

func TestWordsAreReadBackAsTheSameSpec(t *testing.T) {
	for _, line := range []string{everyFlag, "--entry f --compiler mlir-opt --grid '${N}' --arg '${A}'"} {
		s := parse(t, line)
		again, err := Parse(s.Words()...)
		require.NoError(t, err)
		assert.Equal(t, s, again)
	}
	s := parse(t, everyFlag+" "+"--save y=y.npy")
	for _, f := range table {
		if f.field != nil && f.name != "entry" && f.name != "compiler" {
			assert.NotEmpty(t, f.field.format(&s), f.name)
		}
	}
}

func TestFlagsHaveOneSpelling(t *testing.T) {
	s := parse(t, "-DN=1 -e @f --grid=2X2,1 -O 2 --timing=1 --check-prefixes A --timeout 90")
	assert.Equal(t, words(t, "--entry f --grid 2x2 --timeout 1m30s -O2 -D N=1 --timing --check-prefix A"), s.Words())
}

func TestWithIsOneCommandLineAfterAnother(t *testing.T) {
	lines := []string{"", everyFlag, "--entry f", "--compiler vkrun -O2 --seed 7", "--grid '${G}' --arg x=0 -D G=9", "--grid 5 --timing=false"}
	for _, first := range lines {
		for _, second := range lines {
			before := parse(t, first)
			got, want := before.With(parse(t, second)), parse(t, first+" "+second)
			assert.Equal(t, want.Words(), got.Words(), "%s, then %s", first, second)
			assert.Equal(t, parse(t, first), before, "With changes nothing that it is given")
		}
	}
}

func TestSplitGivesTheFlagsOneByOne(t *testing.T) {
	s := parse(t, "--grid 2 --arg x=1 --arg y=2 --without Int8,Int16")
	var got [][]string
	for _, part := range s.Split() {
		got = append(got, part.Words())
	}
	assert.Equal(t, [][]string{{"--grid", "2"}, {"--arg", "x=1"}, {"--arg", "y=2"}, {"--without", "Int8"}, {"--without", "Int16"}}, got)
	all := parse(t, everyFlag)
	assert.Equal(t, all, Spec{}.With(all.Split()...))
}

func TestExpandParsesWhatWasFilledIn(t *testing.T) {
	s, _, err := parse(t, "--grid '${N/2}x2' --arg x=1 --arg 'x=${N}' -D N=8").Expand(false)
	require.NoError(t, err)
	assert.Equal(t, Dims{4, 2, 1}, s.Grid)
	assert.Equal(t, []Assignment{{Arg: "x", Value: "1"}, {Arg: "x", Value: "8"}}, s.Args)
	_, _, err = parse(t, "--grid '${N}' -D N=0").Expand(false)
	assert.ErrorContains(t, err, "--grid 0: want one to three sizes")
}

func TestBadFlagValuesNameTheFlag(t *testing.T) {
	for _, flag := range []string{
		"--grid 1x2x3x4", "--block 0", "--seed -1", "--check some", "--atol nan", "--timeout 0", "--target metal", "--without Int65",
		"--index-bits 16", "--subgroup-size 3", "-O 3", "--compiler ''", "--arg 0", "--trace -1", "-D 1=2", "--small x", "--shared-memory x",
		"--workarounds some",
	} {
		_, err := Parse(words(t, flag)...)
		assert.ErrorContains(t, err, "error: "+flag+": ")
	}
}
