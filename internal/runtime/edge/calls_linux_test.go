//go:build amd64 || arm64

package edge

import (
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// kernelNames returns the name of each system call, from the copy of x/sys that comes with Go.
func kernelNames(t *testing.T) map[int]string {
	path := filepath.Join(build.Default.GOROOT, "src/cmd/vendor/golang.org/x/sys/unix/zsysnum_linux_"+runtime.GOARCH+".go")
	file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
	if err != nil {
		t.Fatal(err)
	}
	names := map[int]string{}
	for node := range ast.Preorder(file) {
		if spec, ok := node.(*ast.ValueSpec); ok {
			number, _ := strconv.Atoi(spec.Values[0].(*ast.BasicLit).Value)
			names[number] = strings.ToLower(strings.TrimPrefix(spec.Names[0].Name, "SYS_"))
		}
	}
	return names
}

func TestEachRowHasItsCallsNumber(t *testing.T) {
	names := kernelNames(t)
	for trap, row := range systemCalls {
		if row != nil && row.choose == nil && row.name != names[trap] && row.name != strings.TrimRight(strings.TrimPrefix(names[trap], "new"), "0123456789") {
			t.Errorf("call %d is %s, and its row is that of %s", trap, names[trap], row.name)
		}
	}
}

func TestRowsAreWellFormed(t *testing.T) {
	for _, row := range systemCalls {
		if row == nil {
			continue
		}
		if last := len(row.arguments) - 1; last > 5 || last == 5 && slices.Contains([]argumentKind{dataKind, bufferKind, addressKind, listKind}, row.arguments[last].kind) {
			t.Errorf("%s needs more than six arguments", row.name)
		}
		if (row.effects&alters != 0) != (row.argumentOf(targetKind) >= 0) {
			t.Errorf("%s must have a target exactly if it alters a file", row.name)
		}
	}
}
