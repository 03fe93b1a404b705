package main

import (
	"bytes"
	"fmt"
	"go/format"
	"go/token"
	"go/types"
	"strings"
)

// dispatch declares the assembly of some levels, and a function per routine that calls
// the active one. The calls are direct, because arguments to a func value escape to the heap.
func dispatch(constraint string, levels ...geometry) []byte {
	out := &bytes.Buffer{}
	fmt.Fprintf(out, "%s//go:build %s\n\npackage kernel\n\n", header, constraint)
	fmt.Fprintln(out, "// compiled lists the levels in this build, best first.\nvar compiled = []*level{")
	for _, g := range levels {
		fmt.Fprintf(out, "&%s,\n", g.level())
	}
	fmt.Fprint(out, "&portable,\n}\n\n")
	for _, g := range levels {
		fmt.Fprintf(out, "var %s = level{name: %q, lanes: %d, block: %d}\n\n", g.level(), g.level(), g.lanes, g.block)
	}
	for _, r := range routines {
		signature := must(types.Eval(token.NewFileSet(), nil, token.NoPos, "func"+r.signature)).Type.(*types.Signature)
		var names []string
		for p := range signature.Params().Variables() {
			names = append(names, p.Name())
		}
		call := r.name + "%s(" + strings.Join(names, ", ") + ")\n"
		if signature.Results().Len() > 0 {
			call = "return " + call
		}
		fmt.Fprintf(out, "func %s%s {\nswitch active {\n", r.name, r.signature)
		for _, g := range levels {
			fmt.Fprintf(out, "case &%s:\n"+call, g.level(), g.name)
		}
		fmt.Fprintf(out, "default:\n"+call+"}\n}\n\n", "Portable")
		for _, g := range levels {
			fmt.Fprintf(out, "//go:noescape\nfunc %s%s%s\n\n", r.name, g.name, r.signature)
		}
	}
	return must(format.Source(out.Bytes()))
}
