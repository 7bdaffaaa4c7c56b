package finding

import "warpstep/sim/ptx"

// Warning is a compiler's remark on one of the author's own lines. It decides no verdict.
type Warning struct {
	ptx.Position
	Message string `json:"message"`
	// ID is the compiler's name for its kind, if it gives one: "#177-D", or "-Wunused-variable".
	ID string `json:"id,omitempty"`
}
