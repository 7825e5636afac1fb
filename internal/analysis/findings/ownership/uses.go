package ownership

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// A survey goes through the uses of variables. Each variable begins with the proofs that its
// declaration allows, and loses those that a use does not fit.
type survey struct {
	*Package
	fresh   map[*types.Var]bool // declared with a channel or a pointer that nothing else has
	changed map[*types.Var]bool // assigned after its declaration, or it could be
	flows   map[*ast.BlockStmt]*flow
}

func newSurvey(p *Package, files []*ast.File) *survey {
	s := &survey{Package: p, fresh: map[*types.Var]bool{}, changed: map[*types.Var]bool{}, flows: map[*ast.BlockStmt]*flow{}}
	for _, file := range files {
		for node := range ast.Preorder(file) {
			switch node := node.(type) {
			case *ast.AssignStmt:
				for i, target := range node.Lhs {
					s.assign(target, node.Rhs[min(i, len(node.Rhs)-1)])
				}
			case *ast.ValueSpec:
				for i := range min(len(node.Names), len(node.Values)) {
					s.assign(node.Names[i], node.Values[i])
				}
			case *ast.RangeStmt:
				s.assign(node.Key, nil)
				s.assign(node.Value, nil)
			case *ast.UnaryExpr:
				if node.Op == token.AND {
					s.changed[s.variableOf(node.X)] = true
				}
			}
		}
	}
	return s
}

func (s *survey) assign(target, value ast.Expr) {
	name, isName := target.(*ast.Ident)
	if isName && s.info.Defs[name] != nil {
		s.fresh[s.variableOf(name)] = s.allocates(value)
	} else {
		s.changed[s.variableOf(target)] = true
	}
}

func (s *survey) allocates(value ast.Expr) bool {
	switch value := value.(type) {
	case *ast.UnaryExpr:
		_, literal := value.X.(*ast.CompositeLit)
		return literal && value.Op == token.AND
	case *ast.CallExpr:
		if selector, ok := value.Fun.(*ast.SelectorExpr); ok {
			function := s.info.Uses[selector.Sel]
			return function != nil && function.Name() == "NewCond" && function.Pkg().Path() == "sync"
		}
		return s.callsBuiltin(value, "make", "new")
	}
	return false
}

// declared returns v's record, with the proofs that its declaration allows if it is new.
func (s *survey) declared(v *types.Var) *variable {
	if known := s.variables[v]; known != nil {
		return known
	}
	local := !v.IsField() && v.Parent() != s.scope
	_, channel := v.Type().Underlying().(*types.Chan)
	record := &variable{name: v.Name()}
	record.Balanced = isSync(v.Type(), "Mutex", "RWMutex") && (local || !v.Exported() && !v.Embedded())
	record.Local = local && (isSync(v.Type(), "Mutex", "RWMutex", "WaitGroup") ||
		s.fresh[v] && (channel || isSync(pointee(v.Type()), "Mutex", "RWMutex", "WaitGroup", "Cond")))
	record.Cond = isSync(pointee(v.Type()), "Cond")
	s.variables[v] = record
	return record
}

// use holds one identifier against the proofs of what it names. above ends with its parent.
func (s *survey) use(name *ast.Ident, above []ast.Node) {
	if _, defines := s.info.Defs[name]; defines {
		return
	}
	if s.info.Uses[name] == nil {
		s.doubted[name.Name] = true
	}
	v := s.variableOf(name)
	if v == nil {
		return
	}
	record := s.declared(v)
	if !record.Balanced && !record.Local {
		return
	}
	var operand ast.Expr = name
	if selector, ok := above[len(above)-1].(*ast.SelectorExpr); ok && selector.Sel == name {
		operand, above = selector, above[:len(above)-1]
	}
	site, call := s.operation(operand, above)
	if !site.IsValid() {
		record.Proof = Proof{}
		return
	}
	at := s.fset.PositionFor(site, false)
	s.operations[place{at.Filename, at.Line, at.Column}] = record
	record.Balanced = record.Balanced && s.keepsBalance(call, above)
	record.Local = record.Local && s.staysLocal(v, record, above)
}

// operation returns the position of the site if operand is the object of an operation, or else NoPos.
// If the operation is a method of package sync, it also returns the call.
func (s *survey) operation(operand ast.Expr, above []ast.Node) (token.Pos, *ast.CallExpr) {
	switch parent := above[len(above)-1].(type) {
	case *ast.SelectorExpr:
		call, called := above[len(above)-2].(*ast.CallExpr)
		if called && call.Fun == parent && parent.Sel.Name != "RLocker" && isSync(pointee(s.variableOf(operand).Type()), "Mutex", "RWMutex", "WaitGroup", "Cond") {
			return parent.Sel.Pos(), call
		}
	case *ast.SendStmt:
		if parent.Chan == operand {
			return parent.Pos(), nil
		}
	case *ast.RangeStmt:
		if parent.X == operand {
			return parent.Pos(), nil
		}
	case *ast.CallExpr:
		if s.callsBuiltin(parent, "close", "len", "cap") {
			return parent.Pos(), nil
		}
	case *ast.UnaryExpr:
		if parent.Op != token.ARROW {
			break
		}
		_, isSent := above[len(above)-2].(*ast.SendStmt) // then the case's site is the send's
		if clause, ok := above[len(above)-3].(*ast.CommClause); ok && clause.Comm == above[len(above)-2] && !isSent {
			return clause.Comm.Pos(), nil
		}
		return parent.Pos(), nil
	}
	return token.NoPos, nil
}

// staysLocal reports whether a use of v is executed by the goroutine that declared v or by one that a statement
// around the use starts. It adds those statements to the record.
func (s *survey) staysLocal(v *types.Var, record *variable, above []ast.Node) bool {
	for i, node := range slices.Backward(above) {
		if node.Pos() <= v.Pos() && v.Pos() < node.End() {
			return true
		}
		if s.startsGoroutine(node) {
			line := func(pos token.Pos) int { return s.fset.PositionFor(pos, false).Line }
			record.Starts = append(record.Starts, Lines{line(node.Pos()), line(node.End())})
		}
		switch node := node.(type) {
		case *ast.FuncLit:
			call, ok := above[i-1].(*ast.CallExpr)
			if !ok || call.Fun != node && !s.startsGoroutine(call) {
				return false
			}
		case *ast.GoStmt:
			if slices.ContainsFunc(node.Call.Args, hasShift) { // the rewriter leaves some of these, and no trace then shows the start
				return false
			}
		case *ast.RangeStmt:
			if s.mayBeIterator(node.X) { // which may run the body on any goroutine
				return false
			}
		}
	}
	return false
}

func hasShift(expr ast.Expr) bool {
	for node := range ast.Preorder(expr) {
		if binary, ok := node.(*ast.BinaryExpr); ok && (binary.Op == token.SHL || binary.Op == token.SHR) {
			return true
		}
	}
	return false
}

func (s *survey) startsGoroutine(node ast.Node) bool {
	switch node := node.(type) {
	case *ast.GoStmt:
		return true
	case *ast.CallExpr:
		method, ok := node.Fun.(*ast.SelectorExpr)
		if ok && method.Sel.Name == "Go" {
			group := s.variableOf(method.X)
			return group != nil && isSync(pointee(group.Type()), "WaitGroup")
		}
	}
	return false
}

func (s *survey) mayBeIterator(ranged ast.Expr) bool {
	t := s.info.TypeOf(ranged)
	if t == nil {
		return true
	}
	switch t := t.Underlying().(type) {
	case *types.Basic:
		return t.Kind() == types.Invalid
	case *types.Signature, *types.Interface: // the second is a type parameter
		return true
	}
	return false
}
