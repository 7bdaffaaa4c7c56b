package builtin

import (
	"testing"

	"warpstep/sim/card"
)

func TestTheH100sWinnersAreItsDefaults(t *testing.T) {
	for name, winners := range h100Winners {
		built, _ := Lookup(name)
		for size, winner := range winners {
			if got := built.Variants(size.Generic(), card.H100().Properties)[0].Name; got != winner {
				t.Errorf("%s at %v is %s, not %s: tune it again", name, size, got, winner)
			}
		}
	}
}
