package rewrite

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/ddgen/ddgen/rewrite/internal/loops"
	"github.com/ddgen/ddgen/rewrite/internal/typed"
)

const maxNameBytes = 60

// A source is a package on its way through the rewriter.
type source struct {
	*typed.Package
	files   []*file // one for each of the package's Files
	calls   callPatterns
	loops   *loops.Analysis
	library bool // see [Options.Library]

	declaredNearby map[string]bool // see packageNames
	refusals       []problem       // the loops that cannot be checkpointed, which only the analyzer reports
}

// A file is one file of a source.
type file struct {
	*typed.File
	ignored  bool
	sites    []*Site
	literals []string // set when it is edited; see [File]
}

func newSource(pkg *typed.Package) *source {
	s := &source{Package: pkg, loops: loops.New(pkg)}
	for _, f := range pkg.Files {
		s.files = append(s.files, &file{File: f})
	}
	return s
}

// A finder lists the sites of one file.
type finder struct {
	*source
	file     *file
	problems []problem
	ordinals map[string]int    // the next one of each function
	handled  map[ast.Node]bool // operations that are part of another site

	comments []*ast.Comment // the snapshot and mark comments, in order

	// The declaration being searched.
	function  string
	forbidden string // why none of it can be rewritten
	literals  map[*ast.FuncLit]string
	root      ast.Node
	modified  map[types.Object]bool // see modifiedVariables
}

type problem struct {
	pos    token.Pos
	reason string
}

// findSites fills in the sites of each file, and returns what it leaves out, by file and position.
func (s *source) findSites() (problems []problem) {
	for _, file := range s.files {
		f := &finder{source: s, file: file, ordinals: usedOrdinals(file), handled: map[ast.Node]bool{}}
		ignored := f.readDirectives()
		// rt records tests from outside. Package testing's own events would give each a second identity.
		file.ignored = file.ignored || s.Types.Path() == "testing"
		for _, declaration := range file.Syntax.Decls {
			if !file.ignored && !ignored[declaration] {
				f.declaration(declaration)
			}
		}
		if !s.library {
			f.reportSnapshots(ignored)
		}
		slices.SortStableFunc(f.problems, func(a, b problem) int { return cmp.Compare(a.pos, b.pos) })
		problems = append(problems, f.problems...)
	}
	return problems
}

func (f *finder) declaration(declaration ast.Decl) {
	switch declaration := declaration.(type) {
	case *ast.FuncDecl:
		if declaration.Body == nil {
			return
		}
		name := declaration.Name.Name
		if declaration.Recv != nil {
			name = receiverName(declaration.Recv.List[0].Type) + "." + name
		}
		f.search(name, forbiddenBy(declaration.Doc), declaration, declaration.Body)
		f.findCalls(declaration, name)
	case *ast.GenDecl:
		if declaration.Tok != token.VAR {
			return
		}
		for _, spec := range declaration.Specs {
			spec := spec.(*ast.ValueSpec)
			for i, value := range spec.Values {
				if len(spec.Values) < len(spec.Names) {
					i = max(0, slices.IndexFunc(spec.Names, func(name *ast.Ident) bool { return !typed.IsBlank(name) }))
				}
				f.search(spec.Names[i].Name, "", spec, value)
			}
		}
	}
}

func receiverName(receiver ast.Expr) string {
	if pointer, ok := ast.Unparen(receiver).(*ast.StarExpr); ok {
		receiver = pointer.X
	}
	return typed.NameIn(receiver).Name
}

// search finds the sites under root, which is the body or value of name.
func (f *finder) search(name, forbidden string, parent, root ast.Node) {
	f.function, f.forbidden, f.literals = name, forbidden, map[*ast.FuncLit]string{}
	f.root, f.modified = root, nil
	nameLiterals(root, name+".func", f.literals)
	if name == "init" || name == "_" || strings.HasSuffix(name, "._") {
		f.function += "@" + filepath.Base(f.file.Name)
	}
	if function, ok := parent.(*ast.FuncDecl); ok {
		f.findEntry(function)
	}
	first := len(f.file.sites)
	f.Walk(root, parent, func(node ast.Node, stack []ast.Node) bool {
		parent := stack[len(stack)-1]
		if f.GeneratedSelect(node, parent) {
			return false
		}
		if !f.handled[node] && !f.alreadyWrapped(node, parent) {
			f.visit(node, stack)
		}
		return true
	})
	if !f.library {
		f.findVariables(parent, f.file.sites[first:])
		f.findLoops(parent)
	}
}

func (f *finder) visit(node ast.Node, stack []ast.Node) {
	switch node := node.(type) {
	case *ast.CallExpr:
		switch f.Builtin(node) {
		case "make":
			f.findMake(node, stack)
		case "close":
			f.add(&Site{Kind: Close, Node: node, Name: describe(node.Args[0]), standIn: "Close"})
		case "len":
			if len(typed.TermsOf[*types.Chan](f.TypeOf(node.Args[0]))) > 0 {
				f.add(&Site{Kind: Len, Node: node, Name: describe(node.Args[0]), standIn: "Len"})
			}
		}
	case *ast.SendStmt:
		f.add(&Site{Kind: Send, Node: node, Name: describe(node.Chan), inBlock: holdsStatements(stack[len(stack)-1])})
	case *ast.UnaryExpr:
		if node.Op == token.ARROW {
			f.findReceive(node, stack)
		}
	case *ast.RangeStmt:
		f.findRange(node)
	case *ast.SelectStmt:
		f.findSelect(node)
	case *ast.GoStmt:
		f.findGo(node)
	case *ast.SelectorExpr:
		f.handled[node.Sel] = true
		f.findMethod(node, stack)
		f.findFunction(node, stack)
		f.findConsumer(node, stack)
	case *ast.Ident:
		f.findFunction(node, stack)
		f.findConsumer(node, stack)
	case *ast.IndexExpr:
		f.findInsertion(node, stack)
	case *ast.CompositeLit:
		f.findMapLiteral(node, stack)
	}
}

// add numbers a site and lists it, unless its function must stay as it is.
func (f *finder) add(site *Site) bool {
	site.pos = cmp.Or(site.pos, site.Node.Pos())
	if f.forbidden != "" {
		f.skip(site.pos, site.Kind, f.forbidden)
		return false
	}
	site.Function, site.Ordinal = f.function, f.ordinals[f.function]
	f.ordinals[f.function]++
	f.file.sites = append(f.file.sites, site)
	return true
}

func (f *finder) report(pos token.Pos, format string, args ...any) {
	f.problems = append(f.problems, problem{pos, fmt.Sprintf(format, args...)})
}

func (f *finder) skip(pos token.Pos, kind Kind, reason string) {
	f.report(pos, "cannot record this %s: %s", kind, reason)
}

const unknownType = "its operand's type depends on C in a way that go/types cannot follow; assign the operand to a variable with a declared type"

// enclosing returns the nearest ancestor that is not a pair of parentheses, and
// its child on the way to node.
func enclosing(node ast.Node, stack []ast.Node) (parent, child ast.Node, rest []ast.Node) {
	for {
		parent, stack = stack[len(stack)-1], stack[:len(stack)-1]
		if _, ok := parent.(*ast.ParenExpr); !ok {
			return parent, node, stack
		}
		node = parent
	}
}

// describe returns the text of expr, for a site's name.
func describe(expr ast.Expr) string {
	return shorten(types.ExprString(ast.Unparen(expr)), maxNameBytes)
}

func shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	for !utf8.RuneStart(text[limit]) {
		limit--
	}
	return text[:limit] + "…"
}
