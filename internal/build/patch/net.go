package patch

import (
	"cmp"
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

	"github.com/ddgen/ddgen/internal/gotext"
)

//go:embed net.go.txt
var netHooks string

const (
	netHost = "fd_unix.go"
	// own begins the names that the hooks add.
	own = "ddgen"
)

// Sources holds the files of a package, by path.
type Sources map[string][]byte

// Net makes package net record its connections. Given the files that are built for a system, it returns those that change.
//
// No type changes, and no call site. Each function of net.go.txt that has a namesake in
// package net takes its place, and the namesake stays under its name with "plain" in front:
//
//	func (fd *netFD) Read(p []byte) (int, error)         // before
//	func (fd *netFD) plainRead(p []byte) (int, error)    // after, and on the same line
//
// The new functions go at the end of a file that every Unix build has. A file of their own would upset vet, which is shown the originals.
func Net(sources Sources, system string) (Sources, error) {
	positions := token.NewFileSet()
	added, err := parser.ParseFile(positions, "net.go.txt", netHooks, parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	wanted := map[string]bool{"type netFD": true, "file " + netHost: true}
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
		insertions := renameWanted(file, wanted)
		if filepath.Base(path) == netHost {
			delete(wanted, "file "+netHost)
			insertions = append(insertions, addHooks(file, added, system)...)
		}
		if len(insertions) > 0 {
			changed[path] = gotext.Apply(source, insertions...)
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

func insert(file *ast.File, pos token.Pos, text string) gotext.Edit {
	return gotext.Edit{Start: gotext.Offset(file, pos), End: gotext.Offset(file, pos), Text: text}
}

// renameWanted renames the file's wanted functions and gives netFD its field. It takes what it finds out of wanted.
func renameWanted(file *ast.File, wanted map[string]bool) (insertions []gotext.Edit) {
	for _, declaration := range file.Decls {
		switch d := declaration.(type) {
		case *ast.FuncDecl:
			if wanted[nameOf(d)] {
				delete(wanted, nameOf(d))
				insertions = append(insertions, insert(file, d.Name.Pos(), "plain"))
			}
		case *ast.GenDecl:
			for _, spec := range d.Specs {
				if named, ok := spec.(*ast.TypeSpec); ok && named.Name.Name == "netFD" {
					delete(wanted, "type netFD")
					insertions = append(insertions, insert(file, named.End()-1, "ddgenState"))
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
func addHooks(file, added *ast.File, system string) []gotext.Edit {
	var imports strings.Builder
	for _, spec := range added.Imports {
		if !gotext.Imports(file, gotext.ImportPath(spec)) {
			imports.WriteString("; import " + spec.Path.Value)
		}
	}
	option := cmp.Or(peerProcess[system], "-1, -1")
	body := netHooks[gotext.Offset(added, added.Decls[0].End()):] + "\nconst ddgenPeerLevel, ddgenPeerOption = " + option + "\n"
	return []gotext.Edit{insert(file, file.Name.End(), imports.String()), insert(file, file.FileEnd, body)}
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
