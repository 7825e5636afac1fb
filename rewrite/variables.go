package rewrite

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strconv"
	"strings"

	"github.com/dave/dst"
)

const (
	maxShown     = 16  // variables at one site
	maxExamined  = 128 // variables and scopes that one site looks through to find them
	maxCopyBytes = 256 // far below the size from which Go boxes a value on the heap
)

// siteArgument returns a site's constant, with the variables that snapshots see there:
//
//	ddgen.With(site, "id balance &total", id, balance, &total)
func (e *editor) siteArgument(site *Site) dst.Expr {
	constant := dst.NewIdent(e.constants[site])
	if len(site.variables) == 0 {
		return constant
	}
	with := call(e.rt("With"), constant, &dst.BasicLit{Kind: token.STRING, Value: strconv.Quote(strings.TrimSpace(strings.Join(site.variables, " ") + " " + site.settable))})
	for _, word := range site.variables {
		name, byAddress := strings.CutPrefix(word, "&")
		var value dst.Expr = dst.NewIdent(name)
		if byAddress {
			value = &dst.UnaryExpr{Op: token.AND, X: value}
		} else if site.partly[name] != nil {
			value = site.partly[name]
		}
		with.Args = append(with.Args, value)
	}
	return with
}

// findVariables chooses the variables of the sites that were found in the
// declaration being searched, and adds the sites of its snapshot comments.
func (f *finder) findVariables(parent ast.Node, sites []*Site) {
	if len(sites) == 0 && len(f.snapshotsIn(f.root.Pos(), f.root.End())) == 0 {
		return
	}
	s := f.survey(parent, sites)
	statements := s.simpleStatements(parent)
	for _, stop := range s.stops {
		owner := stop.function
		if owner.flow == nil {
			owner.flow = s.newFlow(owner, deadIfDoubtful)
		}
		at := owner.flow.pointOf(stop)
		if stop.site.Kind != Snapshot || f.addSnapshot(stop.site, at) {
			stop.site.variables = s.shown(stop, at)
			stop.site.settable = s.findWriteBacks(stop, statements)
		}
	}
}

// actsAtOnce reports whether a site's operation follows as soon as its site argument is evaluated.
func (f *finder) actsAtOnce(site *Site, stack []ast.Node) bool {
	operation := site.Node
	switch site.Kind {
	case Make, Send, Receive, Range, Select, Go:
		return true
	case Close:
	case Function, Method:
		name := site.Node.(ast.Expr)
		if parent, _, rest := outside(name, stack); site.Kind == Function && isInstance(parent, name) {
			name, stack = parent.(ast.Expr), rest
		}
		called, above := callOf(name, stack)
		if called == nil || !f.logsEvent(site) {
			return false
		}
		operation, stack = called, above
	default:
		return false
	}
	switch parent, _, _ := outside(operation, stack); parent.(type) {
	case *ast.GoStmt, *ast.DeferStmt:
		return false
	}
	return true
}

func isInstance(node ast.Node, generic ast.Expr) bool {
	expr, ok := node.(*ast.IndexExpr)
	return ok && ast.Unparen(expr.X) == generic
}

// logsEvent reports whether the call of a Function or Method synchronises, or
// asks for the time or for chance, and has its site outside any literal of the rewriter's.
func (f *finder) logsEvent(site *Site) bool {
	name := nameIn(site.Node.(ast.Expr))
	if site.Kind == Method {
		if site.signature != nil || f.methodValue(site.Node.(ast.Expr)) == nil {
			return false
		}
		if site.showsVariables() {
			return true
		}
	}
	switch f.info.Uses[name].Pkg().Path() {
	case "sync":
		return site.Kind == Method // OnceFunc and its like act when their results are called
	case "context":
		return name.Name != "Done"
	case "reflect":
		return listed("Send Recv TrySend TryRecv Close Select MakeChan", name.Name)
	case "math/rand/v2":
		_, called := site.around.(*ast.CallExpr)
		return site.route != throughTwin || called
	case "sync/atomic", "time", "math/rand", "crypto/rand", "testing":
		return true
	}
	return false
}

// shown returns the words for rt.With at a stop: the nearest variables in the
// order of their declarations, and then the package's.
func (s *survey) shown(stop stop, at point) []string {
	var words []string
	pos := stop.site.Node.Pos()
	visible := func(v *types.Var) bool {
		// Before Go 1.22, the receive of a range lies in the scope of the loop's variable.
		if loop, ok := stop.site.Node.(*ast.RangeStmt); ok && loop.Tok == token.DEFINE && loop.Key.(*ast.Ident).Name == v.Name() {
			return false
		}
		_, found := stop.scope.LookupParent(v.Name(), pos)
		return found == v && len(words) < maxShown
	}
	for _, v := range s.nearby(stop, pos) {
		if !visible(v) {
			continue
		}
		switch s.passing(v) {
		case copied:
			words = append(words, v.Name())
		case copiedIfLive:
			if s.canShow(stop, v, at) {
				words = append(words, v.Name())
			}
		case addressIfLive:
			if stop.function.flow.live(v, at) {
				words = append(words, "&"+v.Name())
			}
		case leftOut:
		}
	}
	slices.Reverse(words)
	for _, v := range stop.function.globals {
		if visible(v) {
			words = append(words, "&"+v.Name())
		}
	}
	return words
}

// nearby lists the local variables that a stop can name without capturing one more, the last declared first.
func (s *survey) nearby(stop stop, pos token.Pos) []*types.Var {
	var found []*types.Var
	scope := stop.scope
	for steps := 0; steps+len(found) < maxExamined; steps++ {
		declared := s.declaredIn(scope)
		end, _ := slices.BinarySearchFunc(declared, pos, func(v *types.Var, pos token.Pos) int { return cmp.Compare(v.Pos(), pos) })
		for _, v := range slices.Backward(declared[max(0, end-maxExamined):end]) {
			found = append(found, v)
		}
		if scope == stop.closure.scope {
			break
		}
		scope = scope.Parent()
	}
	captured := stop.closure.captured
	return append(found, slices.SortedFunc(slices.Values(captured[:min(len(captured), maxExamined)]),
		func(a, b *types.Var) int { return cmp.Compare(b.Pos(), a.Pos()) })...)
}

// declaredIn returns the variables of a scope in order.
func (s *survey) declaredIn(scope *types.Scope) []*types.Var {
	declared, ok := s.declared[scope]
	if !ok {
		for _, name := range scope.Names() {
			if v, ok := scope.Lookup(name).(*types.Var); ok {
				declared = append(declared, v)
			}
		}
		slices.SortFunc(declared, func(a, b *types.Var) int { return cmp.Compare(a.Pos(), b.Pos()) })
		s.declared[scope] = declared
	}
	return declared
}

// A passing is the way in which a local variable may be given to rt.With.
type passing int

const (
	leftOut passing = iota
	copied
	copiedIfLive // naming it later would keep what it points to; see references.go
	addressIfLive
)

func (s *survey) passing(v *types.Var) passing {
	u, c := s.usageOf(v), s.contentOf(v.Type())
	switch {
	case u.generated || c.invalid:
		return leftOut
	case u.addressed || u.captured.IsValid() && u.assigned > u.captured:
		if u.captured.IsValid() && u.doubtful {
			return leftOut // the compiler may capture it by value, which its address would prevent
		}
		return addressIfLive
	case u.captured.IsValid() && u.assigned.IsValid() && s.jumpsBack:
		return leftOut // positions do not tell which comes first
	case c.lock || c.size > maxCopyBytes:
		return leftOut
	case c.pointer, c.text && (!u.constant || u.computed):
		return copiedIfLive
	}
	return copied
}

// isShownGlobal reports whether a variable of the package is the program's own,
// and is one in every build of this file. Elsewhere its name may be a constant's.
func (f *finder) isShownGlobal(v *types.Var) bool {
	if strings.HasPrefix(v.Name(), "goCover_") { // a counter of go's cover tool
		return false
	}
	home := f.fset.File(v.Pos())
	shown, ok := f.everPresent[home]
	if !ok {
		i := slices.IndexFunc(f.files, func(other *file) bool { return other.tokens == home })
		shown = i >= 0 && (f.files[i] == f.file || alwaysBuilt(f.files[i]))
		f.everPresent[home] = shown
	}
	return shown
}
