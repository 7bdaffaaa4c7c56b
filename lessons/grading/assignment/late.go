package assignment

import "errors"

// Late is what lateness costs.
type Late struct {
	Percent int `toml:"percent,omitempty"`
}

func (l Late) validate() error {
	if l.Percent < 0 || l.Percent > 100 {
		return errors.New("percent must be from 0 to 100")
	}
	return nil
}
