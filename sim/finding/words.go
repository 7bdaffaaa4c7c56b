package finding

import (
	"fmt"
	"path/filepath"

	"github.com/dustin/go-humanize"

	"warpstep/sim/ptx"
)

// Count spells a number for a message: "12,100".
func Count[N int | int64](n N) string { return humanize.Comma(int64(n)) }

// LineName spells a position for someone who is reading a file: "line 12", or "line 12 of tile.h".
func LineName(at ptx.Position, reading string) string {
	if at.File != reading && at.File != "" {
		return fmt.Sprintf("line %d of %s", at.Line, filepath.Base(at.File))
	}
	return fmt.Sprintf("line %d", at.Line)
}

// Calls lists the other lines of a position's call stack, from the innermost. Each
// has the words that go before it: "inside" for what the position calls, or "called from".
func Calls(at ptx.Position) []Note {
	var calls []Note
	relation := "inside"
	for _, frame := range at.Frames() {
		if frame.SameLine(at) {
			relation = "called from"
		} else {
			calls = append(calls, Note{frame, relation})
		}
	}
	return calls
}
