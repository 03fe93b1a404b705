package kernel

import (
	"fmt"
	"os"
	"runtime"

	"golang.org/x/sys/cpu"
)

//go:generate go run -C gen . ..

// level is an instruction set.
type level struct {
	name  string
	lanes int // float64 values in a vector
	block int // columns on each side of a block of moments
}

var portable = level{name: "portable", lanes: 1, block: 4}

var active, levelErr = chooseLevel(os.Getenv("MIXWELL_KERNEL"))

// Level names the instruction set in use: "avx512", "avx2", "neon" or "portable".
// It is the best available, or the one that MIXWELL_KERNEL names.
func Level() string { return active.name }

// CheckLevel returns an error if MIXWELL_KERNEL names a level that cannot run here.
// The kernel then runs at the best level that can.
func CheckLevel() error { return levelErr }

func chooseLevel(name string) (*level, error) {
	levels := available()
	var names []string
	for _, l := range levels {
		if name == "" || name == l.name {
			return l, nil
		}
		names = append(names, l.name)
	}
	return levels[0], fmt.Errorf("MIXWELL_KERNEL is %q, which is not available here: unset it, or use one of %q", name, names)
}

// available lists the levels that this build and processor can run, best first.
func available() []*level {
	avx2 := cpu.X86.HasAVX2 && cpu.X86.HasFMA
	supported := map[string]bool{
		"avx512":   avx2 && cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ && cpu.X86.HasAVX512VL,
		"avx2":     avx2,
		"neon":     runtime.GOARCH == "arm64",
		"portable": true,
	}
	var levels []*level
	for _, l := range compiled {
		if supported[l.name] {
			levels = append(levels, l)
		}
	}
	return levels
}
