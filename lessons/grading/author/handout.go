package author

import (
	"errors"
	"slices"

	"github.com/pelletier/go-toml/v2"

	"warpstep/lessons/grading/assignment"
)

// handout is what students need to do the assignment and grade themselves. Its
// settings are copied one by one, so that no new kind of secret comes along.
func handout(a *assignment.Assignment) (assignment.Files, error) {
	public := assignment.Assignment{
		Version: a.Version, Name: a.Name, Title: a.Title, File: a.File,
		Provided: a.Provided, Limits: a.Limits, Functions: a.Functions,
		Cases: slices.DeleteFunc(slices.Clone(a.Cases), func(c assignment.Case) bool { return c.Hidden }),
	}
	for _, item := range a.Rubric {
		item.Cases = slices.DeleteFunc(slices.Clone(item.Cases), func(name string) bool {
			return !slices.ContainsFunc(public.Cases, func(c assignment.Case) bool { return c.Name == name })
		})
		if !slices.ContainsFunc(public.Rubric, func(kept assignment.Item) bool { return kept.Name == item.Needs }) {
			item.Needs = ""
		}
		if len(item.Cases) > 0 {
			public.Rubric = append(public.Rubric, item)
		}
	}
	if len(public.Rubric) == 0 {
		return nil, errors.New("the rubric covers only hidden cases, so students have nothing to grade themselves on")
	}
	settings, err := toml.Marshal(public)
	files := a.Headers()
	files[assignment.SettingsFile], files[a.File] = string(settings), a.Files[a.Starter]
	return files, err
}
