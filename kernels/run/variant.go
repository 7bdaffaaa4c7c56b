package run

import (
	"errors"
	"fmt"
	"io/fs"
	"reflect"
	"slices"

	"warpstep/kernels/target"
)

// chooseVariant names the job's variant. Where that is the default, and a search
// on this card has left a winner, the job becomes the winner's.
func (m *Machine) chooseVariant(j job) job {
	size := j.problem.Size
	variants := j.Variants(size, m.properties)
	i := slices.IndexFunc(variants, func(v target.Variant) bool { return reflect.DeepEqual(v.Launches, j.plan) })
	if i >= 0 {
		j.variant = variants[i].Name
	}
	if i != 0 || len(variants) == 1 || m.On() == Sim {
		return j
	}
	winner, err := m.winners.Load(m.properties.Name, j.Name, size)
	var tuned *target.Target
	if err == nil {
		tuned, err = winner.Target(m.properties)
	}
	switch {
	case err == nil:
		j.Target, j.variant, j.tuned = tuned, winner.Variant, winner.Date
		j.plan = tuned.Variants(size, m.properties)[0].Launches
	case !errors.Is(err, fs.ErrNotExist):
		j.untuned = fmt.Sprintf("%s was not used: %v. Run 'warpstep tune %s --size %s' again.",
			m.winners.Path(m.properties.Name, j.Name, size), err, j.Name, size.Flag())
	}
	return j
}

// variantNotes tell a run's reader which variant it was.
func (j job) variantNotes() (notes []string) {
	switch {
	case j.tuned != "":
		notes = append(notes, fmt.Sprintf("This is the variant %s, which 'warpstep tune' chose on %s.", j.variant, j.tuned))
	case j.variant != "":
		notes = append(notes, fmt.Sprintf("This is the variant %s.", j.variant))
	}
	if j.untuned != "" {
		notes = append(notes, j.untuned)
	}
	return notes
}
