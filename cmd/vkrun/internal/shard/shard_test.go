package shard

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// array is the environment of a task, given as "ID COUNT MIN MAX STEP".
func array(values string) func(string) string {
	env := map[string]string{}
	for i, value := range strings.Fields(values) {
		env["SLURM_ARRAY_TASK_"+[]string{"ID", "COUNT", "MIN", "MAX", "STEP"}[i]] = value
	}
	return func(name string) string { return env[name] }
}

func TestChoose(t *testing.T) {
	for _, c := range []struct {
		flag, slurm string
		want        Shard
	}{
		{"", "", Whole},
		{"2/8", "", Shard{2, 8}},
		{"1/1", "3 4 1 4 1", Whole},
		{"", "0 4 0 3 1", Shard{1, 4}},
		{"", "4 4 1 4 1", Shard{4, 4}},
		{"", "3 3 1 5 1", Shard{2, 3}},
		{"", "1 1 1 1 1", Whole},
		{"3/8", "3 1 3 3 1", Shard{3, 8}},
		{"", "14 3 10 18 4", Shard{2, 3}},
	} {
		got, err := Choose(c.flag, array(c.slurm))
		require.NoError(t, err, c)
		assert.Equal(t, c.want, got, c)
	}
}

func TestChooseRefuses(t *testing.T) {
	for _, flag := range []string{"0/4", "5/4", "1", "1/0", "a/b", "-1/2", "1/99999999"} {
		_, err := Choose(flag, array(""))
		assert.ErrorContains(t, err, "I from 1 to N", flag)
	}
	for _, slurm := range []string{"2 3 1 7 1", "3", "x 2 0 1 1"} {
		_, err := Choose("", array(slurm))
		assert.ErrorContains(t, err, "evenly spaced", slurm)
	}
	_, err := Choose("", array("3 1 3 3 1"))
	assert.ErrorContains(t, err, "to repeat a shard give --shard")
}

func TestEachItemHasOneOwner(t *testing.T) {
	for item := range 20 {
		owners := 0
		for index := range 3 {
			if (Shard{index + 1, 3}).Owns(item) {
				owners++
			}
		}
		assert.Equal(t, 1, owners)
	}
}
