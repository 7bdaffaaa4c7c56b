// Package tuning holds what a search for a built-in kernel's best variant needs
// besides a GPU: the candidates, and a memory of the winners.
package tuning

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"github.com/natefinch/atomic"

	"warpstep/kernels/builtin"
	"warpstep/kernels/problem"
	"warpstep/kernels/target"
	"warpstep/sim/device"
	"warpstep/sim/ptx"
)

// Version is that of a winner's file.
const Version = 1

// maxBytes is several times a winner with its PTX. A larger file is damaged.
const maxBytes = 4 << 20

// Winner is the variant of a kernel that was fastest at one size, on one card.
type Winner struct {
	Version int          `json:"version"`
	Card    string       `json:"card"`
	Kernel  string       `json:"kernel"`
	Size    problem.Size `json:"size"`
	Variant string       `json:"variant"`
	TFLOPS  float64      `json:"tflops"`
	Date    string       `json:"date"`
	// Digest is of the embedded kernel, so that a newer one is tuned afresh.
	Digest string         `json:"digest"`
	Build  *builtin.Build `json:"build,omitempty"` // nil for an embedded variant
}

// digestOf leaves out comments and debug information, which differ each time that the PTX is generated.
func digestOf(g builtin.Generation) string {
	digest := sha256.New()
	for line := range strings.Lines(g.Target().PTX.Text) {
		if words := strings.Fields(line); len(words) == 0 || !strings.HasPrefix(words[0], "//") && !slices.Contains([]string{".b8", ".loc", ".file"}, words[0]) {
			digest.Write([]byte(line))
		}
	}
	return fmt.Sprintf("%x", digest.Sum(nil))
}

// wholeTextDigests are those that version 0.1.0 stored, of all of a kernel's PTX, with what digestOf gives for the same.
var wholeTextDigests = map[string]string{
	"0c99e8d5b177b8f1a4f672fb9faea295ea6cc07889e21d3f1fb095eb979763b4": "3ddb32747c63db764c8c6ee7dcba199949375037fe44aaa4654b06f0f48824b9", // pipelined
	"bbb4e0b46996f47f4fa7dab4403675a86256e91ea86b98741b08dbf49437dd82": "3b25e5c649bd643a7b2af686a52d53631cb3e93be4c3da6c9290289ef0bdc2c1", // mma
	"de604456f88f7c798285417e6b70b6cad611f7e6f920553f7a5b4c8e78e6f20b": "b7b82ff69763680286cdb7b30f3df1aad18e113b464b8d1da4bb3163f198154b", // wgmma
	"da2ce67741484bcdbbc43f129dddc61b0f25c1b0695789c33f60e6685124b43b": "044c30dfd0d5334cc79b45a2f40eab44bd648f65306e76c08666996fb1431c87", // split-fp32
}

// Target is the kernel as the winner runs it.
func (w *Winner) Target(p device.Properties) (*target.Target, error) {
	g, known := builtin.Find(w.Kernel)
	if !known || !g.Tunable() || cmp.Or(wholeTextDigests[w.Digest], w.Digest) != digestOf(g) {
		return nil, errors.New("it is for another version of the kernel")
	}
	t := g.Target()
	if w.Build != nil {
		if !slices.Contains(g.OtherTiles(w.Size, p), w.Build.Tile) {
			return nil, errors.New("its tile is not legal here")
		}
		if module, err := ptx.Parse(w.Build.PTX); err != nil || len(module.Kernels()) == 0 {
			return nil, errDamaged
		}
		t = g.TargetWith(*w.Build)
	}
	t = t.With(w.Variant)
	_, err := t.Plan(w.Size, p)
	return t, err
}

// Store is a folder with a file for each winner. A file is only ever replaced
// whole, so copies of warpstep can share the folder without a lock.
type Store struct {
	Folder string // empty when the user has no home
}

// Default is the store among the user's settings.
func Default() Store {
	folder, err := os.UserConfigDir()
	if err != nil {
		return Store{}
	}
	return Store{filepath.Join(folder, "warpstep", "tuned")}
}

var notInAName = regexp.MustCompile(`[^\w-]+`)

// Path is the file of a winner, whether or not there is one.
func (s Store) Path(card, kernel string, size problem.Size) string {
	return filepath.Join(s.Folder, notInAName.ReplaceAllString(kernel+"-"+size.Flag()+"-"+card, "-")+".json")
}

// Load gives an error that wraps fs.ErrNotExist where nothing has been tuned.
func (s Store) Load(card, kernel string, size problem.Size) (*Winner, error) {
	if s.Folder == "" {
		return nil, fs.ErrNotExist
	}
	w, err := s.read(s.Path(card, kernel, size))
	if absent(err) {
		return nil, fs.ErrNotExist
	}
	return w, err
}

// absent includes a home that is no folder, such as /dev/null.
func absent(err error) bool { return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) }

var (
	errDamaged = errors.New("it is damaged")
	errNewer   = errors.New("a newer warpstep wrote it")
)

func (s Store) read(path string) (*Winner, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Size() > maxBytes {
		return nil, errDamaged
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	// A mistyped field fails, but leaves the version read: a newer format may have any.
	w := new(Winner)
	err = json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), w)
	switch {
	case w.Version > Version:
		return nil, errNewer
	case err != nil || w.Version != Version || s.Path(w.Card, w.Kernel, w.Size) != path:
		return nil, errDamaged
	}
	return w, nil
}

// Save replaces any earlier winner, unless a newer warpstep wrote that.
func (s Store) Save(g builtin.Generation, w Winner) error {
	if s.Folder == "" {
		return errors.New("there is no home folder; set HOME")
	}
	w.Version, w.Kernel, w.Digest = Version, g.Name, digestOf(g)
	path := s.Path(w.Card, w.Kernel, w.Size)
	if _, err := s.read(path); errors.Is(err, errNewer) {
		return fmt.Errorf("%s is left alone, because %w", path, err)
	}
	data, err := json.MarshalIndent(w, "", "  ")
	if err != nil {
		return err
	}
	if err := os.MkdirAll(s.Folder, 0o755); err != nil {
		return err
	}
	return atomic.WriteFile(path, bytes.NewReader(append(data, '\n')))
}

// List gives every card's winners, and says which files could not be read.
func (s Store) List() (winners []*Winner, unread error) {
	entries, err := os.ReadDir(s.Folder)
	if err != nil && !absent(err) {
		return nil, err
	}
	for _, entry := range entries {
		path := filepath.Join(s.Folder, entry.Name())
		if filepath.Ext(path) != ".json" {
			continue
		}
		if w, err := s.read(path); err == nil {
			winners = append(winners, w)
		} else if !absent(err) {
			unread = errors.Join(unread, fmt.Errorf("%s: %w", path, err))
		}
	}
	return winners, unread
}

// Forget removes a winner, unless another process has just done so.
func (s Store) Forget(w *Winner) error {
	if err := os.Remove(s.Path(w.Card, w.Kernel, w.Size)); !absent(err) {
		return err
	}
	return nil
}
