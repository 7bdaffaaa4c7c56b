package compile

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// cacheFormat changes with the record's layout, or with how a compiler is called.
const cacheFormat = 7

// entry is the file that remembers the last result of a request, or "" for
// none. A cache only saves time, so whatever goes wrong with it is a miss.
type entry string

// record is an entry's content. In the file, a line with its digest comes first.
type record struct {
	Inputs map[string]string `json:"inputs"` // each file's digest; "" where there was no file
	Result *Result           `json:"result"`
}

// entry names the request by all that decides its result, apart from what the
// files hold. So editing a file replaces its entry, and the cache stays small.
func (c *Compiler) entry(u *unit) entry {
	return c.entryFor(append([]string{u.Arch.String(), fmt.Sprint(u.product), u.File, u.main, u.defines, u.searchPath(), fmt.Sprint(u.Edited)}, u.Includes...))
}

func (c *Compiler) entryFor(key []string) entry {
	if c.CacheDir == "" {
		return ""
	}
	key = append(key, c.Path, c.Version, fmt.Sprint(c.openMP, clangFlags, clangDeviceFlags, clangBackEndFlags), headersDigest())
	for _, name := range []string{"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "NVCC_CCBIN", "CCC_OVERRIDE_OPTIONS", "SDKROOT", "CPLUS_INCLUDE_PATH"} {
		key = append(key, os.Getenv(name))
	}
	return entry(filepath.Join(c.CacheDir, digest(fmt.Appendf(nil, "%d %q", cacheFormat, key))))
}

// load returns nil unless every input still holds what it held.
func (e entry) load() *Result {
	data, err := ReadLimited(string(e), 2*(MaxPTXBytes+MaxObjectBytes))
	if err != nil {
		return nil
	}
	sum, body, _ := bytes.Cut(data, []byte("\n"))
	var r record
	if string(sum) != digest(body) || json.Unmarshal(body, &r) != nil {
		return nil
	}
	for path, want := range r.Inputs {
		if fileDigest(path) != want {
			return nil
		}
	}
	return r.Result
}

// store remembers a result, unless an input was saved while the compiler ran:
// there is no telling which version it read.
func (e entry) store(result *Result, inputs []string, started time.Time) {
	if e == "" {
		return
	}
	r := record{Inputs: map[string]string{}, Result: result}
	for _, path := range inputs {
		r.Inputs[path] = fileDigest(path)
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.ModTime().After(started) {
			return
		}
	}
	// It is written in place, so a kill leaves no stray file. The digest makes half an entry a miss.
	if body, err := json.Marshal(r); err == nil && os.MkdirAll(filepath.Dir(string(e)), 0o700) == nil {
		_ = os.WriteFile(string(e), append([]byte(digest(body)+"\n"), body...), 0o600)
	}
}

func fileDigest(path string) string {
	data, err := ReadLimited(path, MaxPTXBytes)
	if err != nil {
		return ""
	}
	return digest(data)
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}
