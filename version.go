package mixwell

import (
	"cmp"
	"runtime/debug"
)

// Version is that of this module, as the Go tool recorded it in the program.
func Version() string {
	const path, unknown = "github.com/mixwell-go/mixwell", "(devel)"
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, module := range append([]*debug.Module{&info.Main}, info.Deps...) {
			if module.Path == path {
				return cmp.Or(module.Version, unknown)
			}
		}
	}
	return unknown
}
