package patch

import (
	"cmp"
	_ "embed"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/gotext"
)

//go:embed net.go.txt
var netHooks string

//go:embed net_memory.go.txt
var netMemoryHooks string

const (
	netHost = "fd_unix.go" // which every Unix build has
	// own begins the names that the hooks add.
	own = "ddgen"
)

// Net makes package net record its connections.
//
// No type changes, and no call site. Each function of net.go.txt and net_memory.go.txt that has a namesake in
// package net takes its place, and the namesake stays under its name with "plain" in front:
//
//	func (fd *netFD) Read(p []byte) (int, error)         // before
//	func (fd *netFD) plainRead(p []byte) (int, error)    // after, and on the same line
var Net = &Patch{Package: "net", Without: "connections are not recorded", Apply: patchNet}

func patchNet(sources Sources, system string) (Sources, error) {
	changed, err := renameNamesakes(sources, netHooks, netMemoryHooks)
	if err != nil {
		return nil, err
	}
	option := "\nconst ddgenPeerLevel, ddgenPeerOption = " + cmp.Or(peerProcess[system], "-1, -1") + "\n"
	return changed, cmp.Or(addField(changed, sources, "netFD", "ddgenState"),
		addDeclarations(changed, sources, netHost, netHooks+option), addDeclarations(changed, sources, netHost, netMemoryHooks))
}

// renameNamesakes returns the files that have namesakes of the functions in the Go files added, with "plain" in front of those.
func renameNamesakes(sources Sources, added ...string) (Sources, error) {
	positions, wanted := token.NewFileSet(), map[string]bool{}
	for _, text := range added {
		additions, err := parser.ParseFile(positions, "", text, parser.SkipObjectResolution)
		if err != nil {
			return nil, err
		}
		for _, declaration := range additions.Decls {
			if function, ok := declaration.(*ast.FuncDecl); ok && !strings.Contains(nameOf(function), own) {
				wanted[nameOf(function)] = true
			}
		}
	}
	changed := Sources{}
	for path, source := range sources {
		file, err := parser.ParseFile(positions, path, source, parser.SkipObjectResolution)
		if err != nil {
			return nil, err
		}
		var insertions []gotext.Edit
		for _, declaration := range file.Decls {
			if function, ok := declaration.(*ast.FuncDecl); ok && wanted[nameOf(function)] {
				delete(wanted, nameOf(function))
				insertions = append(insertions, insert(file, function.Name.Pos(), "plain"))
			}
		}
		if len(insertions) > 0 {
			changed[path] = gotext.Apply(source, insertions...)
		}
	}
	if len(wanted) > 0 {
		return nil, fmt.Errorf("it has no function %s", slices.Min(slices.Collect(maps.Keys(wanted))))
	}
	return changed, nil
}

// peerProcess gives, for each system that has it, the level and the name of the socket option whose first field is the peer's process id.
var peerProcess = map[string]string{
	"linux": "syscall.SOL_SOCKET, syscall.SO_PEERCRED", "android": "syscall.SOL_SOCKET, syscall.SO_PEERCRED",
	"darwin": "0, 2", "ios": "0, 2", // SOL_LOCAL, LOCAL_PEERPID
}

const readyReader = "google.golang.org/grpc/internal/transport/readyreader"

// ReadyReader has gRPC call Read, as it does on systems other than Linux. There it reads from a connection's descriptor, behind the back of package net.
var ReadyReader = &Patch{
	Package: readyReader,
	Without: "what gRPC reads is not recorded",
	Apply: func(sources Sources, _ string) (Sources, error) {
		return applyChanges(readyReader, sources, []change{{function: "isRawConnSupported", first: "return false"}})
	},
}
