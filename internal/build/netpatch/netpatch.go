// Package netpatch makes package net record its connections.
//
// No type changes, and no call site. Each function of net.go.txt that has a namesake in
// package net takes its place, and the namesake stays under its name with "plain" in front:
//
//	func (fd *netFD) Read(p []byte) (int, error)         // before
//	func (fd *netFD) plainRead(p []byte) (int, error)    // after, and on the same line
//
// The new functions go at the end of a file that every Unix build has. A file of their own would upset vet, which is shown the originals.
package netpatch

import (
	_ "embed"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

//go:embed net.go.txt
var hooks string

const (
	host = "fd_unix.go"
	// own begins the names that the hooks add.
	own = "ddgen"
)

// Sources holds the files of a package, by path.
type Sources map[string][]byte

// An insertion puts text before a byte of a file.
type insertion struct {
	offset int
	text   string
}

// Net returns the files of package net that change, given those that are built for a system.
func Net(sources Sources, system string) (Sources, error) {
	positions := token.NewFileSet()
	added, err := parser.ParseFile(positions, "net.go.txt", hooks, parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	wanted := map[string]bool{"type netFD": true, "file " + host: true}
	for _, declaration := range added.Decls {
		if function, ok := declaration.(*ast.FuncDecl); ok && !strings.Contains(nameOf(function), own) {
			wanted[nameOf(function)] = true
		}
	}
	changed := Sources{}
	for path, source := range sources {
		file, err := parser.ParseFile(positions, path, source, parser.SkipObjectResolution)
		if err != nil {
			return nil, err
		}
		insertions := makeWay(file, wanted)
		if filepath.Base(path) == host {
			delete(wanted, "file "+host)
			insertions = append(insertions, addHooks(file, added, system)...)
		}
		if len(insertions) > 0 {
			changed[path] = apply(source, insertions)
		}
	}
	if len(wanted) > 0 {
		return nil, fmt.Errorf("package net has no %s", slices.Min(slices.Collect(maps.Keys(wanted))))
	}
	return changed, nil
}

func nameOf(function *ast.FuncDecl) string {
	if function.Recv == nil {
		return "func " + function.Name.Name
	}
	return "func (" + types.ExprString(function.Recv.List[0].Type) + ") " + function.Name.Name
}

func offset(file *ast.File, pos token.Pos) int { return int(pos - file.FileStart) }

// makeWay renames the file's wanted functions and gives netFD its field. It takes what it finds out of wanted.
func makeWay(file *ast.File, wanted map[string]bool) (insertions []insertion) {
	for _, declaration := range file.Decls {
		switch d := declaration.(type) {
		case *ast.FuncDecl:
			if wanted[nameOf(d)] {
				delete(wanted, nameOf(d))
				insertions = append(insertions, insertion{offset(file, d.Name.Pos()), "plain"})
			}
		case *ast.GenDecl:
			for _, spec := range d.Specs {
				if named, ok := spec.(*ast.TypeSpec); ok && named.Name.Name == "netFD" {
					delete(wanted, "type netFD")
					insertions = append(insertions, insertion{offset(file, named.End()) - 1, "ddgenState"})
				}
			}
		}
	}
	return insertions
}

// peerProcess gives, for each system that has it, the level and the name of the socket option whose first field is the peer's process id.
var peerProcess = map[string]string{
	"linux": "syscall.SOL_SOCKET, syscall.SO_PEERCRED", "android": "syscall.SOL_SOCKET, syscall.SO_PEERCRED",
	"darwin": "0, 2", "ios": "0, 2", // SOL_LOCAL, LOCAL_PEERPID
}

// addHooks adds the imports that file lacks, on the line of its package clause, and the rest of the hooks at its end.
func addHooks(file, added *ast.File, system string) []insertion {
	var imports strings.Builder
	for _, spec := range added.Imports {
		if !slices.ContainsFunc(file.Imports, func(present *ast.ImportSpec) bool { return present.Path.Value == spec.Path.Value }) {
			imports.WriteString("; import " + spec.Path.Value)
		}
	}
	option, known := peerProcess[system]
	if !known {
		option = "-1, -1"
	}
	body := hooks[offset(added, added.Decls[0].End()):] + "\nconst ddgenPeerLevel, ddgenPeerOption = " + option + "\n"
	return []insertion{{offset(file, file.Name.End()), imports.String()}, {offset(file, file.FileEnd), body}}
}

func apply(source []byte, insertions []insertion) []byte {
	slices.SortFunc(insertions, func(a, b insertion) int { return b.offset - a.offset })
	for _, i := range insertions {
		source = slices.Concat(source[:i.offset], []byte(i.text), source[i.offset:])
	}
	return source
}

// ReadyReader is the package in which gRPC reads from a connection's descriptor, behind the back of package net.
const ReadyReader = "google.golang.org/grpc/internal/transport/readyreader"

// PlainReads returns the files of [ReadyReader] that change so that it calls Read, as it does on systems other than Linux.
func PlainReads(sources Sources) Sources {
	const choice = "func isRawConnSupported() bool {"
	changed := Sources{}
	for path, source := range sources {
		if before, after, found := strings.Cut(string(source), choice); found {
			changed[path] = []byte(before + choice + " return false;" + after)
		}
	}
	return changed
}
