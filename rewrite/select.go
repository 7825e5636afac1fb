package rewrite

import (
	"fmt"
	"go/ast"
	"go/token"
	"slices"

	"github.com/dave/dst"

	"github.com/ddgen/ddgen/rewrite/internal/typed"
)

// selectStatement turns
//
//	select {
//	case x, ok := <-a:
//		first
//	case b <- v:
//		second
//	}
//
// into
//
//	switch c0, c1 :=
//		ddgen.Receiving(site1, a),
//		ddgen.Sending(site2, b, v); ddgen.Select(site0, func(debugger ddgen.Debugger) ddgen.Choice {
//		select {
//		case c0.Value, c0.OK = <-c0.Chan():
//			return 0
//		case c1.Chan() <- c1.Value:
//			return 1
//		case debugger <- struct{}{}:
//			return ddgen.Interrupted
//		}
//	}, c0.Case(), c1.Case()) {
//	case 0:
//		x, ok := c0.Value, c0.OK
//		first
//	default:
//		second
//	}
//
// A switch gives break and labels the meaning that they had. The last case
// becomes its default, so that it is a terminating statement if the select was.
// A select with a default of its own never blocks, and calls
// ddgen.Poll(site0, c0.Case(), c1.Case()). An empty select becomes an endless
// loop around ddgen.Select.
func (e *editor) selectStatement(site *Site) dst.Node {
	original := site.Node.(*ast.SelectStmt)
	old := e.current[original].(*dst.SelectStmt)
	blocks := len(site.cases) == len(original.Body.List)

	pos := original.Select
	if len(site.cases) == 1 {
		// The compiler reduces this select to its one operation, which is on the line of the arrow.
		operation, _, _ := typed.Operation(site.cases[0].Node.(*ast.CommClause))
		pos = operation.Pos()
		if send, ok := operation.(*ast.SendStmt); ok {
			pos = send.Arrow
		}
	}
	operands := &dst.AssignStmt{Tok: token.DEFINE}
	var guards []dst.Stmt
	var cases []dst.Expr
	for i, clause := range original.Body.List {
		oldClause := old.Body.List[i].(*dst.CommClause)
		branch := inPlaceOf(&dst.CaseClause{Body: oldClause.Body}, oldClause)
		branch.Decs.Colon, oldClause.Decs.Colon = oldClause.Decs.Colon, nil
		commentAbove(branch, commentsOf(oldClause))
		old.Body.List[i] = branch
		if clause.(*ast.CommClause).Comm == nil {
			continue
		}
		index := len(cases)
		name := e.temporary(fmt.Sprint("c", index))
		operand, guard := e.selectCase(site.cases[index], name, branch)
		if len(site.cases) > 1 {
			operand.Decorations().Before = dst.NewLine
		}
		operands.Lhs, operands.Rhs = append(operands.Lhs, dst.NewIdent(name)), append(operands.Rhs, operand)
		guards = append(guards, guardReturning(guard, number(index)))
		cases = append(cases, call(member(dst.NewIdent(name), "Case")))
		if !blocks || index < len(site.cases)-1 {
			branch.List = []dst.Expr{number(index)}
		}
	}

	choice := e.record("Poll", site, pos, cases...)
	if blocks {
		choice = e.record("Select", site, pos, slices.Insert(cases, 0, e.blockingPart(guards, pos))...)
	}
	var result dst.Stmt
	switch {
	case len(original.Body.List) == 0:
		old.Body.List = lines(&dst.ExprStmt{X: choice})
		result = &dst.ForStmt{Body: old.Body}
	case len(cases) == 0:
		result = &dst.SwitchStmt{Tag: choice, Body: old.Body}
	default:
		result = &dst.SwitchStmt{Init: operands, Tag: choice, Body: old.Body}
	}
	e.places[result] = pos
	delete(e.origins, old.Body) // its braces hold no code
	inPlaceOf(result, old)
	commentAbove(result, commentsOf(old))
	return result
}

// selectCase returns the call that evaluates the operands of a case into the
// variable name, and the case's native guard. It starts branch with the
// assignment of what was received.
func (e *editor) selectCase(site *Site, name string, branch *dst.CaseClause) (operand dst.Expr, guard dst.Stmt) {
	clause := site.Node.(*ast.CommClause)
	part := func(field string) dst.Expr { return member(dst.NewIdent(name), field) }
	_, originalChannel, originalValue := typed.Operation(clause)
	channel := e.expr(originalChannel)
	channel.Decorations().Before = dst.None

	if send, ok := clause.Comm.(*ast.SendStmt); ok {
		commentAbove(branch, commentsOf(e.current[send]))
		value := e.expr(originalValue)
		// Unlike a call, a select reads the channel before it calls anything in the value.
		if e.infersElement(send) && !e.HasEffects(originalValue) {
			operand = e.record("Sending", site, site.pos, channel, value)
		} else {
			operand = call(member(e.record("To", site, site.pos, channel), "Sending"), value)
		}
		return operand, &dst.SendStmt{Chan: call(part("Chan")), Value: part("Value")}
	}

	for dropped := typed.Received(clause); dropped != originalChannel; {
		commentAbove(branch, commentsOf(e.current[dropped]))
		if parentheses, ok := dropped.(*ast.ParenExpr); ok {
			dropped = parentheses.X
		} else {
			dropped = originalChannel
		}
	}
	commentAbove(branch, commentsOf(e.current[clause.Comm]))
	if original, ok := clause.Comm.(*ast.AssignStmt); ok {
		store := &dst.AssignStmt{Lhs: e.current[original].(*dst.AssignStmt).Lhs, Tok: original.Tok, Rhs: []dst.Expr{part("Value")}}
		if len(original.Lhs) == 2 {
			open := part("OK")
			if !e.takesBool(original.Lhs[1]) {
				open = e.untypedBool(open)
			}
			store.Rhs = append(store.Rhs, open)
		}
		if original.Tok == token.ASSIGN {
			e.places[store] = original.Pos()
		} else {
			e.unpin(store)
		}
		branch.Body = append(lines(store), branch.Body...)
	}
	return e.record("Receiving", site, site.pos, channel), &dst.AssignStmt{
		Lhs: []dst.Expr{part("Value"), part("OK")},
		Tok: token.ASSIGN,
		Rhs: []dst.Expr{&dst.UnaryExpr{Op: token.ARROW, X: call(part("Chan"))}},
	}
}

// blockingPart returns the function that waits for the guards or the debugger.
func (e *editor) blockingPart(guards []dst.Stmt, pos token.Pos) dst.Expr {
	debugger := e.temporary("debugger")
	nothing := &dst.CompositeLit{Type: &dst.StructType{Fields: &dst.FieldList{Opening: true, Closing: true}}}
	alternative := guardReturning(&dst.SendStmt{Chan: dst.NewIdent(debugger), Value: nothing}, e.rt("Interrupted"))
	wait := &dst.SelectStmt{Body: &dst.BlockStmt{List: lines(append(guards, alternative)...)}}
	e.places[wait] = pos
	return funcLit(field(debugger, e.rt("Debugger")), field("", e.rt("Choice")), lines(wait)...)
}

func guardReturning(guard dst.Stmt, result dst.Expr) dst.Stmt {
	return &dst.CommClause{Comm: guard, Body: lines(returning(result))}
}

func (f *finder) findSelect(statement *ast.SelectStmt) {
	site := &Site{Kind: Select, Node: statement}
	recorded := f.add(site)
	for _, clause := range statement.Body.List {
		clause := clause.(*ast.CommClause)
		if clause.Comm == nil {
			continue
		}
		operation, channel, value := typed.Operation(clause)
		caseSite := &Site{Kind: SendCase, Node: clause, Name: describe(channel), pos: clause.Comm.Pos()}
		f.handled[operation] = true
		if value == nil {
			caseSite.Kind = ReceiveCase
		}
		if recorded {
			f.add(caseSite)
			site.cases = append(site.cases, caseSite)
		}
	}
}
