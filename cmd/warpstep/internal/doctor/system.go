package doctor

import (
	"cmp"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"warpstep/kernels/gpu"
)

// Kind is a group of systems that install things alike.
type Kind string

// The kinds. Those of Linux are spelled as in os-release.
const (
	Ubuntu  Kind = "ubuntu"
	Debian  Kind = "debian"
	Fedora  Kind = "fedora"
	Arch    Kind = "arch"
	MacOS   Kind = "darwin"
	Windows Kind = "windows"
)

// System is the computer that advice is for.
type System struct {
	Name    string
	Kind    Kind   // empty if it is none that we know
	Release string // of Ubuntu, by its code name
	WSL     bool
	HasCard bool // an NVIDIA card is plugged in, with a driver or without
	BackEnd bool // this build can reach a GPU
}

var releaseField = regexp.MustCompile(`(?m)^(\w+)=["']?([^"'\r\n]*)`)

// Identify recognizes a system by Go's name for it, and the files under its root.
func Identify(goos string, root fs.FS) System {
	s := System{Name: goos, BackEnd: gpu.Built}
	if name, known := map[Kind]string{MacOS: "macOS", Windows: "Windows"}[Kind(goos)]; known {
		s.Name, s.Kind = name, Kind(goos)
		return s
	}
	read := func(name string) string {
		text, _ := fs.ReadFile(root, name) // a missing file says nothing
		return string(text)
	}
	fields := map[string]string{}
	for _, m := range releaseField.FindAllStringSubmatch(read("etc/os-release"), -1) {
		fields[m[1]] = m[2]
	}
	s.Name = cmp.Or(fields["PRETTY_NAME"], s.Name)
	s.Release = fields["UBUNTU_CODENAME"]
	for id := range strings.FieldsSeq(fields["ID"] + " " + fields["ID_LIKE"]) {
		if _, known := commands[Kind(id)]; known && s.Kind == "" {
			s.Kind = Kind(id)
		}
	}
	if s.WSL = strings.Contains(strings.ToLower(read("proc/sys/kernel/osrelease")), "microsoft"); s.WSL {
		s.Name += ", under WSL"
	}
	const nvidia, display = "0x10de", "0x03" // PCI's vendor and class
	devices, _ := fs.Glob(root, "sys/bus/pci/devices/*")
	s.HasCard = slices.ContainsFunc(devices, func(dir string) bool {
		return strings.HasPrefix(read(dir+"/vendor"), nvidia) && strings.HasPrefix(read(dir+"/class"), display)
	})
	return s
}
