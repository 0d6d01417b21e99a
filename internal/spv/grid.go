package spv

import (
	"encoding/json"
	"errors"
	"slices"
)

// A binary that is good for one grid only states it as it does a matrix layout.
const gridPrefix = "vkrun.grid "

type gridStatement struct {
	Entry string   `json:"entry_point"`
	Grid  [3]int64 `json:"written_grid"`
	Block [3]int   `json:"written_block,omitzero"`
}

// StateGrid returns the operand of the OpSourceExtension by which an entry point relies on a grid as written.
// The block is zero unless the launch has been reshaped.
func StateGrid(entry string, grid [3]int64, block [3]int) []uint32 {
	text, _ := json.Marshal(gridStatement{entry, grid, block}) // it is plain data
	return String(gridPrefix + string(text))
}

// readGrids gives each entry point the grid that is stated for it.
func (m *Module) readGrids() error {
	for _, text := range m.statements(gridPrefix) {
		var s gridStatement
		if json.Unmarshal([]byte(text), &s) != nil || slices.Min(s.Grid[:]) < 1 {
			return errors.New("the binary states a grid that is malformed")
		}
		if i := slices.IndexFunc(m.EntryPoints, func(e EntryPoint) bool { return e.Name == s.Entry }); i >= 0 {
			m.EntryPoints[i].WrittenGrid, m.EntryPoints[i].WrittenBlock = s.Grid, s.Block
		}
	}
	return nil
}
