package rewrite

import (
	"cmp"
	"go/ast"
	"go/token"
	"slices"
	"strconv"

	"github.com/dave/dst"
	"github.com/dave/dst/dstutil"
)

// An editor rewrites the sites of one file. Its methods read the typed syntax
// and change the decorated copy, innermost sites first.
type editor struct {
	*source
	file      *file
	runtime   string           // the name of package rt in this file
	constants map[*Site]string // the name of each site's constant

	current map[ast.Node]dst.Node  // what stands for an original node by now
	origins map[dst.Node]ast.Node  // nodes whose tokens keep their original lines
	places  map[dst.Node]token.Pos // new nodes that must be on a given line
	inUse   map[string]bool        // identifiers of the declaration being edited
}

// edit rewrites sites in the decorated copy of their declarations.
func (e *editor) edit(decorated *dst.File, sites []*Site) {
	// A node's edits are listed as they were found, outermost first.
	edits := map[ast.Node][]func() dst.Node{}
	at := func(node ast.Node, edit func() dst.Node) { edits[node] = append(edits[node], edit) }
	for _, site := range sites {
		switch {
		case site.Kind == Loop:
			at(site.loop.Function, func() dst.Node { return e.checkpointLoop(site) })
		case site.outer != nil && site.Kind == Function:
			at(site.outer, func() dst.Node { return e.passSite(site) })
		case site.outer != nil:
			at(site.outer, func() dst.Node { return e.argumentsFirst(site) })
		}
		for _, i := range site.insertions {
			at(cmp.Or(i.after, i.key), func() dst.Node { return e.noteKey(site, i) })
		}
		for _, back := range site.writeBacks {
			at(back.owner, func() dst.Node { return e.writeBack(site, back) })
		}
		if rewrite := rewriters[site.Kind]; rewrite != nil {
			at(site.Node, func() dst.Node { return rewrite(e, site) })
		}
	}
	for _, declaration := range decorated.Decls {
		e.inUse = e.namesInUse(e.origins[declaration])
		dstutil.Apply(declaration, nil, func(cursor *dstutil.Cursor) bool {
			original := e.origins[cursor.Node()]
			for _, edit := range slices.Backward(edits[original]) {
				if replacement := edit(); replacement != nil {
					cursor.Replace(replacement)
					e.current[original] = replacement
				}
			}
			return true
		})
	}
}

// rewriters return the replacement of a site's node, or nil if the node stays.
// A site of another kind is rewritten along with its select, its method, its function or its keys.
var rewriters = map[Kind]func(*editor, *Site) dst.Node{
	Make:     (*editor).wrapValue,
	Input:    (*editor).wrapValue,
	Close:    (*editor).replaceBuiltin,
	Len:      (*editor).replaceBuiltin,
	Send:     (*editor).send,
	Receive:  (*editor).receive,
	Range:    (*editor).rangeOverChannel,
	Select:   (*editor).selectStatement,
	Go:       (*editor).goStatement,
	Function: (*editor).routeFunction,
	Method:   (*editor).wrapReceiver,
	MapRange: (*editor).rangeOverMap,
	Main:     (*editor).enter,
	Test:     (*editor).enter,
	Call:     (*editor).recordCalls,
}

func (e *editor) expr(original ast.Expr) dst.Expr {
	return e.current[original].(dst.Expr)
}

// rt returns a name of package rt.
func (e *editor) rt(name string) dst.Expr {
	return member(dst.NewIdent(e.runtime), name)
}

// record returns a call of rt's function with the site and then the arguments,
// on the line of pos.
func (e *editor) record(function string, site *Site, pos token.Pos, arguments ...dst.Expr) *dst.CallExpr {
	result := call(e.rt(function), e.siteArgument(site))
	result.Args = append(result.Args, arguments...)
	e.places[result] = pos
	return result
}

// untypedBool returns value as an untyped boolean. The name true may be shadowed.
func (e *editor) untypedBool(value dst.Expr) dst.Expr {
	return &dst.BinaryExpr{X: value, Op: token.EQL, Y: e.rt("True")}
}

// temporary returns a name for a new variable that hides nothing that the
// declaration uses. Temporaries of nested sites may hide each other, since
// each site is done with its own by the time another starts.
func (e *editor) temporary(name string) string {
	for e.inUse[name] || name == e.runtime {
		name += "_"
	}
	return name
}

// unpin frees node from its original lines, which saves line directives. It
// is for code that no stack trace or race report can point at, or that belongs
// on the line of the code around it.
func (e *editor) unpin(node dst.Node) {
	dst.Inspect(node, func(node dst.Node) bool {
		delete(e.origins, node)
		delete(e.places, node)
		return true
	})
}

func call(function dst.Expr, arguments ...dst.Expr) *dst.CallExpr {
	return &dst.CallExpr{Fun: function, Args: arguments}
}

func member(of dst.Expr, name string) *dst.SelectorExpr {
	return &dst.SelectorExpr{X: of, Sel: dst.NewIdent(name)}
}

func addressOf(operand dst.Expr) dst.Expr { return &dst.UnaryExpr{Op: token.AND, X: operand} }

func quoted(text string) dst.Expr {
	return &dst.BasicLit{Kind: token.STRING, Value: strconv.Quote(text)}
}

func number(n int) dst.Expr {
	return &dst.BasicLit{Kind: token.INT, Value: strconv.Itoa(n)}
}

func define(value dst.Expr, names ...string) *dst.AssignStmt {
	statement := &dst.AssignStmt{Tok: token.DEFINE, Rhs: []dst.Expr{value}}
	for _, name := range names {
		statement.Lhs = append(statement.Lhs, dst.NewIdent(name))
	}
	return statement
}

func assign(target, value dst.Expr) *dst.AssignStmt {
	return &dst.AssignStmt{Lhs: []dst.Expr{target}, Tok: token.ASSIGN, Rhs: []dst.Expr{value}}
}

func funcLit(parameters, results *dst.FieldList, body ...dst.Stmt) *dst.FuncLit {
	return &dst.FuncLit{Type: &dst.FuncType{Func: true, Params: parameters, Results: results}, Body: &dst.BlockStmt{List: body}}
}

func returning(result dst.Expr) dst.Stmt { return &dst.ReturnStmt{Results: []dst.Expr{result}} }

func field(name string, of dst.Expr) *dst.FieldList {
	result := &dst.Field{Type: of}
	if name != "" {
		result.Names = []*dst.Ident{dst.NewIdent(name)}
	}
	return &dst.FieldList{List: []*dst.Field{result}}
}

// lines puts each statement on a line of its own.
func lines(statements ...dst.Stmt) []dst.Stmt {
	for _, statement := range statements {
		around := statement.Decorations()
		around.Before, around.After = max(around.Before, dst.NewLine), max(around.After, dst.NewLine)
	}
	return statements
}
