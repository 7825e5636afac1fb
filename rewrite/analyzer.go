package rewrite

import (
	"go/ast"
	"go/token"
	"os"
	"reflect"

	"github.com/dave/dst"
	"golang.org/x/tools/go/analysis"

	"github.com/ddgen/ddgen/rewrite/internal/library"
	"github.com/ddgen/ddgen/rewrite/internal/loops"
	"github.com/ddgen/ddgen/rewrite/internal/mark"
	"github.com/ddgen/ddgen/rewrite/internal/typed"
)

// Analyzer finds the operations that [Package] rewrites. Its result is a
// []*[Site], by file name and then in source order. Its diagnostics name what
// would be left as it is, and why.
var Analyzer = &analysis.Analyzer{
	Name: "ddgen",
	Doc: `report concurrency that ddgen cannot record

ddgen rewrites go statements and operations on channels, locks, timers and maps
so that they are recorded. This analyzer reports those that it would have to
leave as they are, loops that it cannot checkpoint, and //ddgen: comments that
are mistyped or misplaced.`,
	Run:        analyze,
	ResultType: reflect.TypeFor[[]*Site](),
}

// A Site is an operation that is recorded.
type Site struct {
	Kind Kind
	// Node is the operation's syntax. In a file that imports "C" it belongs to
	// the file as it was written, not to cgo's output.
	Node ast.Node
	// Function is the enclosing top-level declaration: "main", "Pool.run" or a
	// variable. Names that may repeat in a package carry their file's name, as
	// in "init@main.go".
	Function string
	// Ordinal counts the sites of Function from 0.
	Ordinal int
	// Name is the operand or receiver, the variable that a new channel, timer or
	// context is put into, or the function that a new goroutine runs.
	Name string

	pos           token.Pos
	standIn       string              // the function of rt that it calls, where that varies
	cases         []*Site             // of a Select, without the default
	inBlock       bool                // of a Send that is not in the header of another statement
	indexed       bool                // of a Receive whose results must come from a map index
	hoisting      *hoisting           // of a Go, or of a Method whose arguments go first
	route         library.Route       // of a Function
	receiver      *receiver           // of a Method
	asFunc        bool                // of a Method that its stand-in hands out as a function
	companion     *Site               // the Started of a Method, or the Return of a Call
	outer         ast.Node            // the expression or statement around a Function or Method that changes with it
	typeArguments []dst.Expr          // that a Function or Method cannot leave to inference
	signature     *dst.FuncType       // of a Method whose arguments go through a function literal
	insertions    []insertion         // of an Insertion
	values        []mark.Value        // of a Mark
	variables     []string            // that snapshots see here, as words for rt.With
	partial       map[string]dst.Expr // what stands for those that are shown only in part
	writeBacks    []writeBack         // that let a debugger set some of them
	settable      string              // the last word for rt.With, which lists those
	loop          *loops.Loop         // of a Loop
}

// A Kind is a kind of [Site].
type Kind string

// The kinds of site, with the type of their Node.
const (
	Make        Kind = "make"             // *ast.CallExpr
	Close       Kind = "close"            // *ast.CallExpr
	Send        Kind = "send"             // *ast.SendStmt
	Receive     Kind = "receive"          // *ast.UnaryExpr
	Range       Kind = "range"            // *ast.RangeStmt
	Select      Kind = "select"           // *ast.SelectStmt
	SendCase    Kind = "send case"        // *ast.CommClause
	ReceiveCase Kind = "receive case"     // *ast.CommClause
	Go          Kind = "go"               // *ast.GoStmt
	Function    Kind = "function"         // *ast.SelectorExpr or *ast.Ident, such as time.Sleep
	Method      Kind = "method"           // *ast.SelectorExpr, such as mu.Lock
	Started     Kind = "started function" // *ast.CallExpr of a WaitGroup's Go, which is also a Method
	Len         Kind = "len"              // *ast.CallExpr
	MapRange    Kind = "map range"        // *ast.RangeStmt
	Insertion   Kind = "map insertion"    // *ast.IndexExpr or *ast.CompositeLit
	Input       Kind = "input"            // ast.Expr: a reader, or a function that consumes one
	Main        Kind = "main"             // *ast.FuncDecl
	Test        Kind = "test"             // *ast.FuncDecl
	Snapshot    Kind = "snapshot"         // *ast.Comment; these follow the other sites of their function
	Mark        Kind = "mark"             // *ast.Comment, likewise
	Loop        Kind = "loop"             // *ast.ForStmt or *ast.RangeStmt that takes checkpoints; these follow those
	Call        Kind = "call"             // *ast.FuncDecl that [Options.Calls] matches; these come last
	Return      Kind = "return"           // *ast.FuncDecl, right after its Call
)

func analyze(pass *analysis.Pass) (any, error) {
	var sites []*Site
	if typed.PartOfRuntime(pass.Pkg.Path(), typed.DefaultRuntime) {
		return sites, nil
	}
	// pass.ReadFile refuses the originals of cgo files, the only ones read here.
	pkg, err := typed.New(pass.Fset, pass.Pkg, pass.TypesInfo, pass.TypesSizes, pass.Files, os.ReadFile)
	if err != nil {
		return nil, err
	}
	source := newSource(pkg)
	problems := source.findSites()
	for _, p := range append(problems, source.refusals...) {
		pass.Report(analysis.Diagnostic{Pos: p.pos, Message: p.reason})
	}
	for _, f := range source.files {
		sites = append(sites, f.sites...)
	}
	return sites, nil
}
