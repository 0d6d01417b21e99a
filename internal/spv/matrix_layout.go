package spv

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/vkrun/vkrun/internal/abi"
)

// SPIR-V leaves the layout of a cooperative matrix to the device, and has no way to ask for one. A binary
// that relies on a layout states it in an OpSourceExtension, which drivers ignore: this prefix, and JSON.
const layoutPrefix = "vkrun.matrix_layout "

type layoutStatement struct {
	Entry string `json:"entry_point"`
	abi.MatrixLayout
}

// StateLayout returns the operand of the OpSourceExtension by which an entry point relies on a layout.
func StateLayout(entry string, layout abi.MatrixLayout) []uint32 {
	text, _ := json.Marshal(layoutStatement{entry, layout}) // it is plain data
	return String(layoutPrefix + string(text))
}

// readLayouts gives each entry point the layouts that are stated for it.
func (m *Module) readLayouts() error {
	for _, text := range m.statements(layoutPrefix) {
		var s layoutStatement
		if json.Unmarshal([]byte(text), &s) != nil || !s.Valid() {
			return errors.New("the binary states a matrix layout that is malformed")
		}
		if i := slices.IndexFunc(m.EntryPoints, func(e EntryPoint) bool { return e.Name == s.Entry }); i >= 0 {
			m.EntryPoints[i].MatrixLayouts = append(m.EntryPoints[i].MatrixLayouts, s.MatrixLayout)
		}
	}
	return nil
}

// statements returns what follows a prefix in each OpSourceExtension that has it.
func (m *Module) statements(prefix string) (texts []string) {
	for _, inst := range m.Instructions {
		if inst.Op != OpSourceExtension {
			continue
		}
		if text, stated := strings.CutPrefix(inst.Text(0), prefix); stated {
			texts = append(texts, text)
		}
	}
	return texts
}
