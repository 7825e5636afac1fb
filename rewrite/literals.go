package rewrite

import (
	"fmt"
	"go/ast"
	"go/constant"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/ddgen/ddgen/rewrite/internal/typed"
)

// The compiler numbers the function literals of a function in order, so one that the rewriter adds renames those after it:
//
//	go work(1)          // becomes go ddgen.Go(site, func() { work(1) })(), which is main.func1
//	defer func() {}()   // was main.func1, and is now main.func2
//
// This file lists such literals, so that package traceback can give stack traces the original names.

// renumberedLiterals returns the rows for an edited file. origin leads from its nodes to the original's, or to nil.
func (e *editor) renumberedLiterals(edited *ast.File, origin func(ast.Node) ast.Node) (rows []string) {
	compare := func(owner string, root, original ast.Node) {
		before := map[ast.Node]string{}
		e.numberLiterals(original, func(node ast.Node) ast.Node { return node }, func(node ast.Node, number string, _ *ast.GoStmt) { before[node] = number })
		e.numberLiterals(root, origin, func(node ast.Node, number string, within *ast.GoStmt) {
			switch kept := origin(node); {
			case number == "":
				// The compiler wraps the call of a method with no arguments, although the rewriter needs no literal for it.
				if function := ast.Unparen(within.Call.Fun); len(within.Call.Args) == 0 && e.MethodValue(function) != nil && typed.Uninstantiated(function) == function {
					rows = append(rows, e.literalAt(within, owner, "", ""))
				}
			case kept != nil && number != before[kept]:
				rows = append(rows, e.literalAt(kept, owner, number, before[kept]))
			case kept == nil && within != nil:
				// Of the added literals, only those of go statements stay on a stack. The runtime knows a select's by its caller.
				rows = append(rows, e.literalAt(within, owner, number, ""))
			}
		})
	}
	ast.Inspect(edited, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncDecl:
			compare(node.Name.Name, node, origin(node))
		case *ast.FuncLit:
			if original, kept := origin(node).(*ast.FuncLit); kept {
				compare("init", node.Body, original.Body)
			}
		default:
			return true
		}
		return false
	})
	return rows
}

// numberLiterals counts the literals under root as the compiler does: in order, and afresh within each.
// It visits each with its number, and each go statement with none. within is the original of that go statement,
// or of the one that holds the literal directly.
func (e *editor) numberLiterals(root ast.Node, origin func(ast.Node) ast.Node, visit func(node ast.Node, number string, within *ast.GoStmt)) {
	dropped := map[ast.Node]bool{} // the branches that the compiler drops before it counts
	var walk func(root ast.Node, within *ast.GoStmt, prefix string, count *int)
	walk = func(root ast.Node, within *ast.GoStmt, prefix string, count *int) {
		ast.Inspect(root, func(node ast.Node) bool {
			original := origin(node)
			if branch, ok := original.(*ast.IfStmt); ok && e.Constant(branch.Cond) {
				holds := constant.BoolVal(e.Info.Types[branch.Cond].Value)
				dropped[branch.Body], dropped[branch.Else] = !holds, holds && branch.Else != nil
			}
			literal, isLiteral := node.(*ast.FuncLit)
			statement, isGo := original.(*ast.GoStmt)
			switch {
			case dropped[original]:
			case e.RangesOverFunction(original): // the compiler moves the body before the operand
				walk(node.(*ast.RangeStmt).Body, nil, prefix, count)
				walk(node.(*ast.RangeStmt).X, nil, prefix, count)
			case isGo && node != root:
				visit(node, "", statement)
				walk(node, statement, prefix, count)
			case isLiteral:
				*count++
				number := prefix + strconv.Itoa(*count)
				visit(node, number, within)
				walk(literal.Body, nil, number+".", new(int))
			default:
				return true
			}
			return false
		})
	}
	walk(root, nil, "", new(int))
}

// literalAt returns the row "file,from,to,owner,number,original;" for a literal within the lines of node.
//
// owner is the declared function around it, or "init" in a variable's declaration. number is the literal's in the output,
// such as "2.1" for owner.func2.1, and original that in the input, or "" if it was added. In a variable's declaration both
// leave out the outermost literal's number, which the whole package decides. Both are "" for the compiler's own wrapper
// around a method that a go statement starts.
func (e *editor) literalAt(node ast.Node, owner, number, original string) string {
	from, to := e.file.Tokens.Position(node.Pos()), e.file.Tokens.Position(node.End())
	name := filepath.Base(from.Filename)
	// The table reaches the linker in a file of arguments, whose quoting differs between versions of Go.
	if strings.ContainsAny(name, ",|;\\'\" \t\r\n") {
		return ""
	}
	return fmt.Sprintf("%s,%d,%d,%s,%s,%s;", name, from.Line, to.Line, owner, number, original)
}
