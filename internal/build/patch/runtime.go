// Package patch edits the few packages of Go and of libraries that rewriting cannot reach: [Runtime], [Net] and [PlainReads].
// Every patch keeps each line in its place, and fails with the name of what it misses if it does not fit the source.
package patch

import (
	"bytes"
	_ "embed"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"strings"

	"github.com/ddgen/ddgen/internal/gotext"
)

//go:embed runtime.go.txt
var additions string

// addedFile sorts last, so that the debug symbols of its variables are numbered after all that is exported.
const addedFile = "zz_ddgen.go"

// A change adds to the body of one function or method.
type change struct {
	file, function string
	parameters     string // the names that the added code relies on
	first, last    string // statements
	final          string // takes the place of the final return, with %s for its operands
}

var changes = []change{
	{file: "mprof.go", function: "Stack", parameters: "buf all", first: "if ddgenTranslatesFor(sys.GetCallerPC()) { return ddgenHooks.stack(buf, all) }"},
	{file: "mprof.go", function: "goroutineProfileWithLabels", parameters: "p labels", final: "n, ok = %s; return ddgenProfile(p, labels, n, ok)"},
	{file: "mprof.go", function: "goroutineLeakProfileWithLabels", parameters: "p labels", final: "n, ok = %s; return ddgenProfile(p, labels, n, ok)"},
	{file: "traceback.go", function: "goroutineheader", parameters: "gp", first: "ddgenBeginStack()"},
	{file: "traceback.go", function: "printcreatedby", parameters: "gp", last: "ddgenEndStack(true)"},
	{file: "proc.go", function: "doInit", parameters: "ts", first: "ddgenSortInits(ts)"},
	{file: "print.go", function: "gwrite", parameters: "b", first: "if ddgenHoldBack(b) { return }"},
	{file: "symtab.go", function: "Next", final: "frame.Function = ddgenRename(frame.Function, frame.File, frame.Line); return %s"},
	{file: "symtab.go", function: "runtime_FrameSymbolName", parameters: "f", final: "return ddgenRename(%s, f.File, f.Line)"},
}

// RuntimeIdentity is a text that changes whenever [Runtime] does.
func RuntimeIdentity() string { return fmt.Sprint(changes) + additions }

// Runtime makes Go's package runtime pass its stack dumps and goroutine profiles through the hooks of
// package traceback, and initialise packages in the order that the linker is given. Without those the patched package behaves as the original.
// It returns the files that change or are new, by their base names, which read is given too.
//
// Every package imports runtime, so an overlay would have all of them compiled again. This patch leaves the
// package's export data as it is: it changes no function that another package can inline, and adds only
// symbols that are linked by name. What was compiled against the original can therefore be linked with
// the patched package, which is compiled on its own. [SameExports] checks that, and so does the linker.
func Runtime(read func(name string) ([]byte, error)) (map[string][]byte, error) {
	files := map[string][]byte{}
	for _, c := range changes {
		var err error
		source := files[c.file]
		if source == nil {
			source, err = read(c.file)
		}
		if err == nil {
			files[c.file], err = c.apply(source)
		}
		if err != nil {
			return nil, err
		}
	}
	files[addedFile] = []byte(additions)
	return files, nil
}

func (c change) apply(source []byte) ([]byte, error) {
	file, err := parser.ParseFile(token.NewFileSet(), c.file, source, parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	body := c.find(file)
	if body == nil || len(body.List) == 0 {
		return nil, fmt.Errorf("runtime/%s has no function %s(%s)", c.file, c.function, strings.ReplaceAll(c.parameters, " ", ", "))
	}
	switch {
	case c.first != "":
		return gotext.Apply(source, insert(file, body.Lbrace+1, c.first+";")), nil
	case c.last != "":
		return gotext.Apply(source, insert(file, body.Rbrace, c.last)), nil
	}
	final, ok := body.List[len(body.List)-1].(*ast.ReturnStmt)
	if !ok {
		return nil, fmt.Errorf("runtime/%s: %s does not end with a return", c.file, c.function)
	}
	start, end := gotext.Offset(file, final.Pos()), gotext.Offset(file, final.End())
	return gotext.Apply(source, gotext.Edit{Start: start, End: end, Text: fmt.Sprintf(c.final, source[start+len("return"):end])}), nil
}

// find returns the body of c's function, or nil if the file has none with those parameters.
func (c change) find(file *ast.File) *ast.BlockStmt {
	for _, declaration := range file.Decls {
		function, ok := declaration.(*ast.FuncDecl)
		if !ok || function.Name.Name != c.function {
			continue
		}
		var names []string
		for _, field := range function.Type.Params.List {
			for _, name := range field.Names {
				names = append(names, name.Name)
			}
		}
		if strings.Join(names, " ") == c.parameters {
			return function.Body
		}
	}
	return nil
}

// SameExports reports whether two compiled packages have the same export data, which includes the numbers of their symbols.
func SameExports(a, b []byte) bool {
	exports := func(archive []byte) []byte {
		_, data, _ := bytes.Cut(archive, []byte("\n$$B\n"))
		data, _, _ = bytes.Cut(data, []byte("\n$$\n"))
		return data
	}
	return len(exports(a)) > 0 && bytes.Equal(exports(a), exports(b))
}
