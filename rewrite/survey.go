package rewrite

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// A survey is what one walk over a declaration learns of its variables.
type survey struct {
	*finder
	sites     map[ast.Node][]*Site
	stops     []stop // in source order
	usages    map[*types.Var]*usage
	literals  map[*ast.FuncLit]*closure
	declared  map[*types.Scope][]*types.Var // see declaredIn
	referring map[*types.Var][]reference    // see referencesOf
	jumpsBack bool                          // a goto makes a loop
}

// A usage says what may write a local variable.
//
// Another goroutine can do so through its address, or through a literal. But
// if every assignment is over by the time it is captured, it is safe to read,
// and the compiler gives the literal a copy.
type usage struct {
	addressed bool
	assigned  token.Pos // the end of the last assignment after its declaration
	captured  token.Pos // from where on code may run after a literal has captured it
	doubtful  bool      // some of that is in code that the compiler may drop
	generated bool      // an earlier rewriting declared it
	constant  bool      // it is declared with a constant, or with no value
	computed  bool      // it is later assigned something other than a constant
}

// A closure is code that the compiler makes a function of: a declared
// function, a literal, or the body of a range over a function.
type closure struct {
	outer    *closure
	node     ast.Node // its own variables are declared within this
	scope    *types.Scope
	captured []*types.Var
	captures map[*types.Var]bool

	// Of functions and literals only.
	signature *ast.FuncType
	body      *ast.BlockStmt
	globals   []*types.Var
	flow      *flow
}

// A setting is what surrounds a node.
type setting struct {
	scope    *types.Scope
	closure  *closure
	function *closure // the closure, or the nearest around it that is not a loop's body
	detour   *detour
	doubtful bool // a constant decides whether it is compiled
}

// A detour is a statement in which control may pass from here to an earlier position.
type detour struct {
	outer *detour
	start token.Pos
	// shares is where the variables end that the statement declares once for all of its rounds.
	shares token.Pos
}

// A stop is a site that shows variables.
type stop struct {
	setting
	site *Site
	gap  gap // of a Snapshot
}

func (f *finder) survey(parent ast.Node, sites []*Site) *survey {
	s := &survey{
		finder: f, sites: map[ast.Node][]*Site{}, usages: map[*types.Var]*usage{},
		literals: map[*ast.FuncLit]*closure{}, declared: map[*types.Scope][]*types.Var{}, referring: map[*types.Var][]reference{},
	}
	for _, site := range sites {
		s.sites[site.Node] = append(s.sites[site.Node], site)
	}
	settings := []setting{{}}
	if function, ok := parent.(*ast.FuncDecl); ok {
		settings[0] = s.enterFunction(setting{}, function, function.Type, function.Body)
	}
	ast.PreorderStack(f.root, []ast.Node{parent}, func(node ast.Node, stack []ast.Node) bool {
		parent := stack[len(stack)-1]
		if expr, ok := node.(ast.Expr); ok && f.unevaluated(expr, parent) {
			return false
		}
		around := s.settingOf(node, stack, settings[len(stack)-1])
		settings = append(settings[:len(stack)], around)
		if around.function == nil {
			return true
		}
		for _, site := range s.sites[node] {
			if f.actsAtOnce(site, stack) {
				s.stops = append(s.stops, stop{setting: around, site: site})
			}
		}
		s.findSnapshots(node, parent, around)
		s.note(node, around)
		for _, name := range f.temporariesOf(node) {
			if v, ok := f.info.Defs[name].(*types.Var); ok {
				s.usageOf(v).generated = true
			}
		}
		return true
	})
	return s
}

func (s *survey) enterFunction(around setting, node ast.Node, signature *ast.FuncType, body *ast.BlockStmt) setting {
	around.scope = s.info.Scopes[signature]
	around.closure = &closure{outer: around.closure, node: node, scope: around.scope, signature: signature, body: body}
	around.function = around.closure
	return around
}

// settingOf returns the setting inside node, given the one inside its parent.
func (s *survey) settingOf(node ast.Node, stack []ast.Node, around setting) setting {
	if scope := s.info.Scopes[node]; scope != nil {
		around.scope = scope
	}
	switch parent := stack[len(stack)-1].(type) {
	case *ast.RangeStmt:
		if node == parent.Body && len(termsOf[*types.Signature](s.typeOf(parent.X))) > 0 {
			around.closure = &closure{outer: around.closure, node: parent, scope: s.info.Scopes[parent]}
		}
	case *ast.CommClause:
		if node == parent.Comm { // all operands are evaluated before any case assigns
			around.detour = &detour{outer: around.detour, start: stack[len(stack)-2].Pos()}
		}
	case *ast.CaseClause:
		if node.Pos() < parent.Colon { // the default may stand above
			around.detour = &detour{outer: around.detour, start: stack[len(stack)-2].Pos()}
		}
	}
	loop := func(body *ast.BlockStmt) {
		around.detour = &detour{outer: around.detour, start: node.Pos()}
		if s.before(s.file, "go1.22") {
			around.detour.shares = body.Pos()
		}
	}
	switch node := node.(type) {
	case *ast.FuncLit:
		around = s.enterFunction(around, node, node.Type, node.Body)
		s.literals[node] = around.closure
	case *ast.ForStmt:
		loop(node.Body)
	case *ast.RangeStmt:
		loop(node.Body)
	case *ast.IfStmt:
		around.doubtful = around.doubtful || s.folds(node.Cond)
	case *ast.SwitchStmt:
		around.doubtful = around.doubtful || node.Tag != nil && s.constant(node.Tag)
	}
	return around
}

// folds reports whether a constant may decide a condition. Its value does not
// count, since it may differ from one build to the next.
func (s *source) folds(condition ast.Expr) bool {
	if both, ok := ast.Unparen(condition).(*ast.BinaryExpr); ok && (both.Op == token.LAND || both.Op == token.LOR) {
		return s.folds(both.X) || s.folds(both.Y)
	}
	return s.constant(condition)
}

func (s *survey) usageOf(v *types.Var) *usage {
	if s.usages[v] == nil {
		s.usages[v] = &usage{}
	}
	return s.usages[v]
}

// note records what node itself does to variables.
func (s *survey) note(node ast.Node, around setting) {
	touch := func(v *types.Var) *usage {
		u := s.usageOf(v)
		u.doubtful = u.doubtful || around.doubtful
		return u
	}
	assignConstant := func(v *types.Var) { touch(v).assigned = max(touch(v).assigned, node.End()) }
	assign := func(v *types.Var) {
		assignConstant(v)
		touch(v).computed = true
	}
	address := func(expr ast.Expr) { touch(s.storage(expr)).addressed = true }
	switch node := node.(type) {
	case *ast.Ident:
		s.mention(node, around)
	case *ast.AssignStmt:
		isPlain := len(node.Lhs) == len(node.Rhs) && (node.Tok == token.ASSIGN || node.Tok == token.DEFINE)
		for i, target := range node.Lhs {
			if !isPlain || !s.constant(node.Rhs[i]) {
				assign(s.storage(target))
			} else if name, ok := target.(*ast.Ident); ok && s.info.Defs[name] != nil {
				s.usageOf(s.local(name)).constant = true
			} else {
				assignConstant(s.storage(target))
			}
		}
	case *ast.ValueSpec:
		for i, name := range node.Names {
			s.usageOf(s.local(name)).constant = len(node.Values) == 0 || len(node.Values) == len(node.Names) && s.constant(node.Values[i])
		}
	case *ast.IncDecStmt:
		assign(s.storage(node.X))
	case *ast.RangeStmt:
		for _, target := range []ast.Expr{node.Key, node.Value} {
			if name, ok := target.(*ast.Ident); ok && node.Tok == token.DEFINE && s.before(s.file, "go1.22") {
				assign(s.local(name))
			}
			assign(s.storage(target))
		}
	case *ast.ReturnStmt:
		if len(node.Results) > 0 {
			for _, name := range resultNames(around.function.signature) {
				assign(s.local(name))
			}
		}
	case *ast.BranchStmt:
		if label := s.info.Uses[node.Label]; node.Tok == token.GOTO && (label == nil || label.Pos() < node.Pos()) {
			s.jumpsBack = true
		}
	case *ast.UnaryExpr:
		if node.Op == token.AND {
			address(node.X)
		}
	case *ast.SliceExpr:
		if s.mayBeArray(node.X) {
			address(node.X)
		}
	case *ast.SelectorExpr:
		if method := s.methodValue(node); method != nil && takesAddress(method) {
			address(node.X)
		}
	}
}

// mention lists a variable with the closures that name makes capture it.
func (s *survey) mention(name *ast.Ident, around setting) {
	v, ok := s.info.Uses[name].(*types.Var)
	if !ok || v.IsField() || v.Pkg() != s.pkg {
		return
	}
	if !isLocal(v) {
		if globals := &around.function.globals; len(*globals) < maxShown && !slices.Contains(*globals, v) && s.isShownGlobal(v) {
			*globals = append(*globals, v)
		}
		return
	}
	if u := s.usageOf(v); v.Pos() < around.function.node.Pos() && !u.captured.IsValid() {
		u.captured, u.doubtful = name.Pos(), u.doubtful || around.doubtful
		for d := around.detour; d != nil && v.Pos() < max(d.start, d.shares); d = d.outer {
			u.captured = d.start
		}
	}
	for c := around.closure; !around.doubtful && c != nil && v.Pos() < c.node.Pos() && !c.captures[v]; c = c.outer {
		if c.captures == nil {
			c.captures = map[*types.Var]bool{}
		}
		c.captures[v], c.captured = true, append(c.captured, v)
	}
}
