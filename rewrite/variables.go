package rewrite

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/dave/dst"

	"github.com/ddgen/ddgen/rewrite/internal/library"
	"github.com/ddgen/ddgen/rewrite/internal/liveness"
	"github.com/ddgen/ddgen/rewrite/internal/typed"
)

const (
	maxShown    = 16  // variables at one site
	maxExamined = 128 // variables and scopes that one site looks through to find them
)

// siteArgument returns a site's constant, with the variables that snapshots see there. That turns
//
//	ddgen.Send(site, c, v)
//
// into
//
//	ddgen.Send(ddgen.With(site, "id balance &total", id, balance, &total), c, v)
func (e *editor) siteArgument(site *Site) dst.Expr {
	constant := dst.NewIdent(e.constants[site])
	if len(site.variables) == 0 {
		return constant
	}
	with := call(e.rt("With"), constant, quoted(strings.TrimSpace(strings.Join(site.variables, " ")+" "+site.settable)))
	for _, word := range site.variables {
		with.Args = append(with.Args, cmp.Or(site.partial[word], variableArgument(word)))
	}
	return with
}

// A chooser picks the variables that the sites of one declaration show.
type chooser struct {
	*finder
	variables *liveness.Variables
	points    []showPoint                        // in source order
	globals   map[*liveness.Closure][]*types.Var // the package's variables that each function mentions
	declared  map[*types.Scope][]*types.Var      // see declaredIn
}

// A showPoint is a site that shows variables.
type showPoint struct {
	liveness.Context
	site *Site
	gap  liveness.Gap   // of a comment
	flow *liveness.Flow // of its function
}

// findVariables chooses the variables of the sites that were found in the
// declaration being searched, and adds the sites of its snapshot and mark comments.
func (f *finder) findVariables(parent ast.Node, sites []*Site) {
	if len(sites) == 0 && len(f.commentsIn(f.root.Pos(), f.root.End())) == 0 {
		return
	}
	sitesAt := map[ast.Node][]*Site{}
	for _, site := range sites {
		sitesAt[site.Node] = append(sitesAt[site.Node], site)
	}
	c := &chooser{finder: f, globals: map[*liveness.Closure][]*types.Var{}, declared: map[*types.Scope][]*types.Var{}}
	c.variables = liveness.Analyze(f.Package, f.file.File, f.root, parent, func(node ast.Node, stack []ast.Node, around liveness.Context) {
		for _, site := range sitesAt[node] {
			if f.actsAtOnce(site, stack) {
				c.points = append(c.points, showPoint{Context: around, site: site})
			}
		}
		c.findSnapshots(node, stack[len(stack)-1], around)
		if name, ok := node.(*ast.Ident); ok {
			c.noteGlobal(name, around.Function)
		}
	})
	statements, flows := c.simpleStatements(parent), map[*liveness.Closure]*liveness.Flow{}
	for _, p := range c.points {
		if flows[p.Function] == nil {
			flows[p.Function] = c.variables.Flow(p.Function, liveness.AssumeDead, func(node ast.Node) bool { return sitesAt[node] != nil })
		}
		p.flow = flows[p.Function]
		at := c.pointOf(p)
		if p.site.Kind != Snapshot || f.addSnapshot(p.site, at) {
			p.site.variables = c.shown(p, at)
			p.site.settable = c.findWriteBacks(p, statements)
		}
	}
}

func (c *chooser) noteGlobal(name *ast.Ident, function *liveness.Closure) {
	v, ok := c.Info.Uses[name].(*types.Var)
	if known := c.globals[function]; ok && v.Parent() == c.Types.Scope() && len(known) < maxShown && !slices.Contains(known, v) && c.AlwaysSees(c.file.File, v) {
		c.globals[function] = append(known, v)
	}
}

// pointOf returns the point at which a show point's variables are read. That is before
// its operands, unless the rewritten code evaluates them first and they take time.
func (c *chooser) pointOf(p showPoint) liveness.Point {
	site := p.site
	at := p.flow.Before(site.Node)
	switch node := site.Node.(type) {
	case *ast.Comment:
		return p.flow.At(p.gap)
	case *ast.RangeStmt:
		return p.flow.Head(node)
	case *ast.SelectStmt:
		for _, caseSite := range site.cases {
			clause := caseSite.Node.(*ast.CommClause)
			if _, channel, value := typed.Operation(clause); c.RunsCode(channel) || value != nil && c.RunsCode(value) {
				at = p.flow.After(clause.Comm)
			}
		}
	case *ast.GoStmt:
		if c.RunsCode(node.Call.Fun) || c.RunsCode(node.Call.Args...) {
			at = p.flow.After(node)
		}
	case *ast.SendStmt:
		if !c.infersElement(node) && c.HasEffects(node.Value) {
			at = p.flow.After(node)
		}
	default:
		if site.hoisting != nil {
			at = p.flow.After(site.outer)
		}
	}
	return at
}

// actsAtOnce reports whether a site's operation follows as soon as its site argument is evaluated.
func (f *finder) actsAtOnce(site *Site, stack []ast.Node) bool {
	operation := site.Node
	switch site.Kind {
	case Make, Send, Receive, Range, Select, Go:
		return true
	case Close:
	case Function, Method:
		called, above := callOf(withTypeArguments(site.Node.(ast.Expr), stack))
		if called == nil || !f.logsEvent(site) {
			return false
		}
		operation, stack = called, above
	default:
		return false
	}
	switch parent, _, _ := enclosing(operation, stack); parent.(type) {
	case *ast.GoStmt, *ast.DeferStmt:
		return false
	}
	return true
}

// logsEvent reports whether the call of a Function or Method synchronises, or asks for the time
// or a random number. It is false if the site argument would lie in a function literal that the rewriter adds.
func (f *finder) logsEvent(site *Site) bool {
	name := typed.NameIn(site.Node.(ast.Expr))
	if site.Kind == Method {
		if site.signature != nil || f.MethodValue(site.Node.(ast.Expr)) == nil {
			return false
		}
		if site.showsVariables() {
			return true
		}
	}
	switch f.Info.Uses[name].Pkg().Path() {
	case "sync":
		return site.Kind == Method // OnceFunc and its like act when their results are called
	case "context":
		return name.Name != "Done"
	case "reflect":
		return typed.Listed("Send Recv TrySend TryRecv Close Select MakeChan", name.Name)
	case "math/rand/v2":
		_, called := site.outer.(*ast.CallExpr)
		return site.route != library.ThroughFunction || called
	case "sync/atomic", "time", "math/rand", "crypto/rand", "testing":
		return true
	}
	return false
}

// shown returns the words for rt.With at a show point: the nearest variables in the
// order of their declarations, and then the package's.
func (c *chooser) shown(p showPoint, at liveness.Point) []string {
	var words []string
	pos := p.site.Node.Pos()
	visible := func(v *types.Var) bool {
		// Before Go 1.22, the receive of a range lies in the scope of the loop's variable.
		if loop, ok := p.site.Node.(*ast.RangeStmt); ok && loop.Tok == token.DEFINE && loop.Key.(*ast.Ident).Name == v.Name() {
			return false
		}
		_, found := p.Scope.LookupParent(v.Name(), pos)
		return found == v && len(words) < maxShown
	}
	for _, v := range c.nearby(p, pos) {
		if !visible(v) {
			continue
		}
		switch c.variables.Passing(v) {
		case liveness.Copied:
			words = append(words, v.Name())
		case liveness.CopiedIfLive:
			if c.canShow(p, v, at) {
				words = append(words, v.Name())
			}
		case liveness.AddressIfLive:
			if p.flow.Live(v, at) {
				words = append(words, "&"+v.Name())
			}
		case liveness.LeftOut:
		}
	}
	slices.Reverse(words)
	for _, v := range c.globals[p.Function] {
		if visible(v) {
			words = append(words, "&"+v.Name())
		}
	}
	return words
}

// nearby lists the local variables that a show point can name without capturing one more, the last declared first.
func (c *chooser) nearby(p showPoint, pos token.Pos) []*types.Var {
	var found []*types.Var
	scope := p.Scope
	for steps := 0; steps+len(found) < maxExamined; steps++ {
		declared := c.declaredIn(scope)
		end, _ := slices.BinarySearchFunc(declared, pos, func(v *types.Var, pos token.Pos) int { return cmp.Compare(v.Pos(), pos) })
		for _, v := range slices.Backward(declared[max(0, end-maxExamined):end]) {
			found = append(found, v)
		}
		if scope == p.Closure.Scope {
			break
		}
		scope = scope.Parent()
	}
	captured := p.Closure.Captured
	return append(found, slices.SortedFunc(slices.Values(captured[:min(len(captured), maxExamined)]),
		func(a, b *types.Var) int { return cmp.Compare(b.Pos(), a.Pos()) })...)
}

// declaredIn returns the variables of a scope in order.
func (c *chooser) declaredIn(scope *types.Scope) []*types.Var {
	declared, ok := c.declared[scope]
	if !ok {
		for _, name := range scope.Names() {
			if v, ok := scope.Lookup(name).(*types.Var); ok {
				declared = append(declared, v)
			}
		}
		slices.SortFunc(declared, func(a, b *types.Var) int { return cmp.Compare(a.Pos(), b.Pos()) })
		c.declared[scope] = declared
	}
	return declared
}

// canShow reports whether a show point can pass v, which refers to memory, and keep none of that alive.
// If that holds only for some fields of a struct, it passes those:
//
//	ddgen.With(site, "request", struct{ id int }{request.id})
func (c *chooser) canShow(p showPoint, v *types.Var, at liveness.Point) bool {
	flow := p.flow
	live := flow.Live(v, at)
	if !live && c.ContentOf(v.Type()).Pointer {
		return false
	}
	dead := slices.DeleteFunc(slices.Clone(c.variables.References(v)), func(r liveness.Reference) bool {
		return flow.Live(r.Var, at) || flow.IsFresh(r.Var, at)
	})
	if len(dead) == 0 {
		return true
	}
	if !live || len(dead[0].Path) == 0 {
		return false
	}
	if p.site.partial == nil {
		p.site.partial = map[string]dst.Expr{}
	}
	part := c.partOf(v, dead, p.site.Node.Pos())
	p.site.partial[v.Name()] = part
	return part != nil
}

// partOf returns a literal with those fields of the struct v that hold none of the dead references,
// or nil if there are none or the file has no names for their types at pos.
func (c *chooser) partOf(v *types.Var, dead []liveness.Reference, pos token.Pos) dst.Expr {
	whole := v.Type().Underlying().(*types.Struct)
	var fields []*types.Var
	literal := &dst.CompositeLit{}
	for i := range whole.NumFields() {
		field := whole.Field(i)
		holdsDead := slices.ContainsFunc(dead, func(r liveness.Reference) bool { return r.Path[0] == i })
		// A field that is not declared in every build might have another type in the next.
		if !holdsDead && field.Name() != "_" && field.Pkg() == c.Types && c.AlwaysSees(c.file.File, field) {
			fields = append(fields, types.NewField(token.NoPos, c.Types, field.Name(), field.Type(), false))
			literal.Elts = append(literal.Elts, member(dst.NewIdent(v.Name()), field.Name()))
		}
	}
	if len(fields) > 0 {
		literal.Type = c.typeExpr(types.NewStruct(fields, nil), pos)
	}
	if literal.Type == nil {
		return nil
	}
	return literal
}
