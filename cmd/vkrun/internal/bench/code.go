package bench

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/vkrun/vkrun/internal/device"
)

// Code is what the driver's compiler tells of a kernel. What it does not tell is nil.
type Code struct {
	Registers *int64 `json:"registers,omitempty"`
	// Spills is the memory that takes what the registers cannot hold.
	Spills *int64 `json:"spill_bytes,omitempty"`
	// Driver has all its figures, whose names differ by vendor.
	Driver map[string]float64 `json:"driver_statistics,omitempty"`
}

// DescribeCode picks what is common to drivers out of the figures of one.
func DescribeCode(statistics []device.Statistic) Code {
	c := Code{Driver: map[string]float64{}}
	for _, s := range statistics {
		switch strings.ToLower(s.Name) {
		case "register count", "vgprs", "number of gprs", "gprs", "registers used":
			c.Registers = new(int64(s.Value))
		case "local memory size", "scratch size", "scratch memory size", "scratch", "slm size":
			s.Value = math.Mod(s.Value, 1<<32) // NVIDIA's driver leaves junk in the upper half
			c.Spills = new(int64(s.Value))
		}
		c.Driver[s.Name] = s.Value
	}
	return c
}

// RegistersText is for a table's cell.
func (c Code) RegistersText() string {
	if c.Registers == nil {
		return ""
	}
	return strconv.FormatInt(*c.Registers, 10)
}

// SpillsText is for a table's cell.
func (c Code) SpillsText() string {
	if c.Spills == nil {
		return ""
	}
	return fmt.Sprintf("%d B", *c.Spills)
}
