package ptx

import (
	"encoding/json"
	"strings"
)

// Assembled records what ptxas made of a kernel's shared loads and stores, loops and spills,
// by the start of each basic block that has any. It travels as a comment on the last line
// of the PTX, which drivers ignore and where no inline PTX can put one.
type Assembled map[int][]Region

// Region is a run of SASS that came from one basic block. A loop may have
// several, such as its peeled iterations, its unrolled body and its remainder.
type Region struct {
	Copies int  `json:"copies"` // of the block
	Loops  bool `json:"loops,omitempty"`
	Spills int  `json:"spills,omitempty"` // the loads and stores of local memory that the PTX does not have
	// Widths has the bytes of each LDS or STS, by the index of the instruction that it came from.
	Widths map[int][]int `json:"widths"`
}

const assembledMark = "\n// warpstep: assembled "

// WithAssembled adds the records of kernels, by their names, to PTX.
func WithAssembled(text string, kernels map[string]Assembled) (string, error) {
	record, err := json.Marshal(kernels)
	return text + assembledMark + string(record) + "\n", err
}

// WithoutAssembled undoes WithAssembled.
func WithoutAssembled(text string) string {
	before, _, _ := strings.Cut(text, assembledMark)
	return before
}

// readAssembled takes anything but a whole record at the very end for a plain comment.
func (m *Module) readAssembled() {
	var kernels map[string]Assembled
	if i := strings.LastIndex(m.Text, assembledMark); i >= 0 && json.Unmarshal([]byte(m.Text[i+len(assembledMark):]), &kernels) == nil {
		for _, f := range m.Functions {
			f.Assembled = kernels[f.Name]
		}
	}
}
