package widget

import (
	"fmt"
	"regexp"

	"github.com/dustin/go-humanize"

	"warpstep/kernels/problem"
	"warpstep/visual/internal/canvas"
)

// Origin says where a screen's figures come from.
type Origin struct {
	Label    string // "H100 · measured", "simulated"
	Measured bool   // on this machine's GPU
}

// OriginOf labels what a card measured, or the simulator if no card is named.
func OriginOf(card string) Origin {
	if card == "" {
		return Origin{Label: "simulated"}
	}
	return Origin{Label: ShortCard(card) + " · measured", Measured: true}
}

// RecordedSize is that of the built-in kernels' recorded speeds.
var RecordedSize = problem.SizeOf(4096, 4096, 4096)

// RecordedOn labels those speeds.
func RecordedOn(card, date string) Origin {
	return Origin{Label: "recorded: " + ShortCard(card) + ", " + Size(RecordedSize) + ", " + date}
}

// PredictedOn labels predicted speeds. A program's launch has no size.
func PredictedOn(card string, size problem.Size) Origin {
	if size.IsZero() {
		return Origin{Label: "predicted: " + card}
	}
	return Origin{Label: "predicted: " + card + ", " + Size(size)}
}

// Size writes a cube as "256³", and any other size in full.
func Size(size problem.Size) string {
	if side := size.At(0); size == problem.SizeOf(side, side, side) {
		return fmt.Sprint(side, "³")
	}
	return size.String()
}

var cardNoise = regexp.MustCompile(`^(NVIDIA |GeForce |Tesla )+|[ -](\d+GB|SXM|PCIE|PCIe|Laptop GPU|with Max-Q).*`)

// ShortCard drops the maker and the packaging from a card's name: "H100".
func ShortCard(name string) string { return cardNoise.ReplaceAllString(name, "") }

// Span marks a measurement with a full dot, and anything else with a hollow one.
func (o Origin) Span() canvas.Span {
	switch {
	case o.Label == "":
		return canvas.Span{}
	case o.Measured:
		return canvas.Good.Text("● " + o.Label)
	}
	return canvas.Warn.Text("○ " + o.Label)
}

// Bytes spells an amount of memory: "48 KiB".
func Bytes(count int) string { return humanize.IBytes(uint64(count)) }
