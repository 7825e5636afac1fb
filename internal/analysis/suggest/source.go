package suggest

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/astutil"

	"github.com/ddgen/ddgen/internal/analysis/model"
	"github.com/ddgen/ddgen/internal/analysis/source"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/logging/trace"
)

// A setting is what stands around a site in its function. Without the source only isCase is known.
type setting struct {
	isCase bool // of a select

	file     *sourceFile
	pos      token.Pos
	function ast.Node   // a declaration or a literal
	guards   []ast.Node // the loops and branches that hold the site, from the outermost
	exits    []exit     // those of the function
}

// An exit is a statement that leaves what follows it undone, up to end.
type exit struct{ at, end token.Pos }

// sources are the parsed files, which are nil if they cannot be read.
type sources struct {
	files    map[string]*sourceFile
	settings map[*trace.Site]setting
}

type sourceFile struct {
	*source.File
	exits map[ast.Node][]exit    // by function
	calls map[string][]token.Pos // by the last name of what is called
}

func (s *sources) file(path string) *sourceFile {
	file, known := s.files[path]
	if known {
		return file
	}
	if read := source.Read(token.NewFileSet(), path); read != nil {
		file = &sourceFile{File: read, exits: map[ast.Node][]exit{}}
	}
	s.files[path] = file
	return file
}

func (s *sources) settingOf(site *trace.Site) setting {
	if s.files == nil {
		s.files, s.settings = map[string]*sourceFile{}, map[*trace.Site]setting{}
	}
	around, known := s.settings[site]
	if !known {
		around = setting{isCase: strings.HasPrefix(site.Source, "case ")}
		if file := s.file(site.File); file != nil && file.Holds(site) && 1 <= site.Column && site.Column <= len(file.Line(site.Line)) {
			file.surround(&around, file.Tokens.LineStart(site.Line)+token.Pos(site.Column-1))
			around.isCase = around.isCase && around.isInSelect() // a switch has cases too
		}
		s.settings[site] = around
	}
	return around
}

func (f *sourceFile) surround(s *setting, pos token.Pos) {
	path, _ := astutil.PathEnclosingInterval(f.Syntax, pos, pos+1)
	s.file, s.pos = f, pos
	for _, node := range path {
		guards := false
		switch node := node.(type) {
		case *ast.FuncDecl, *ast.FuncLit:
			slices.Reverse(s.guards)
			s.function, s.exits = node, f.exitsOf(node)
			return
		case *ast.ForStmt:
			guards = node.Init == nil || pos >= node.Init.End()
		case *ast.RangeStmt:
			guards = pos < node.X.Pos() || pos >= node.X.End()
		case *ast.CaseClause, *ast.CommClause:
			guards = true
		case *ast.BinaryExpr:
			guards = (node.Op == token.LAND || node.Op == token.LOR) && pos > node.OpPos
		case *ast.IfStmt:
			if node.Else != nil && pos >= node.Else.Pos() {
				s.guards = append(s.guards, node.Else)
			} else if pos > node.Body.Pos() {
				s.guards = append(s.guards, node.Body)
			}
		}
		if guards {
			s.guards = append(s.guards, node)
		}
	}
}

// isInSelect reports whether the site stands in a clause of a select.
func (s *setting) isInSelect() bool {
	return slices.ContainsFunc(s.guards, func(guard ast.Node) bool {
		_, isClause := guard.(*ast.CommClause)
		return isClause
	})
}

// leaveRange moves a site that heads a range loop to that loop's end, where the receive that finds the channel closed belongs.
func (s *setting) leaveRange() {
	if last := len(s.guards) - 1; last >= 0 {
		if loop, ok := s.guards[last].(*ast.RangeStmt); ok && s.pos < loop.Body.Pos() {
			s.guards, s.pos = s.guards[:last], loop.Body.Rbrace
		}
	}
}

func (f *sourceFile) exitsOf(function ast.Node) []exit {
	exits, known := f.exits[function]
	if known {
		return exits
	}
	ast.PreorderStack(function, nil, func(node ast.Node, stack []ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncLit:
			return node == function
		case *ast.ReturnStmt:
			exits = append(exits, exit{node.End(), function.End()})
		case *ast.BranchStmt:
			exits = append(exits, exit{node.End(), targetOf(node, stack).End()})
		}
		return true
	})
	f.exits[function] = exits
	return exits
}

// targetOf returns the statement that a branch leaves, or for one with a label the function.
func targetOf(branch *ast.BranchStmt, stack []ast.Node) ast.Node {
	for _, outer := range slices.Backward(stack) {
		switch outer.(type) {
		case *ast.SwitchStmt, *ast.TypeSwitchStmt, *ast.SelectStmt:
			if branch.Label == nil && branch.Tok != token.CONTINUE {
				return outer
			}
		case *ast.ForStmt, *ast.RangeStmt:
			if branch.Label == nil {
				return outer
			}
		}
	}
	return stack[0]
}

func isLoop(node ast.Node) bool {
	switch node.(type) {
	case *ast.ForStmt, *ast.RangeStmt:
		return true
	}
	return false
}

// begins reports whether the setting's function is the one that g began with, or one that it is sure to call once.
func (s *setting) begins(g *history.Goroutine) bool {
	const maxCalls = 5
	for range maxCalls {
		switch function := s.function.(type) {
		case *ast.FuncLit:
			return g.Site.File == s.file.Tokens.Name() && g.Site.Line == s.file.Tokens.Line(function.Pos())
		case *ast.FuncDecl:
			if name := model.FunctionOf(g); function.Name.Name == name || strings.HasSuffix(name, "."+function.Name.Name) {
				return true
			}
			s = s.file.onlyCall(function)
			if s != nil && s.isSureAfter(nil, false) {
				continue
			}
		}
		break
	}
	return false
}

// onlyCall returns the setting of the one call in the file that has a function's name, or nil.
func (f *sourceFile) onlyCall(function *ast.FuncDecl) *setting {
	if f.calls == nil {
		f.calls = map[string][]token.Pos{}
		for node := range ast.Preorder(f.Syntax) {
			if call, ok := node.(*ast.CallExpr); ok {
				name := types.ExprString(call.Fun)
				name = name[strings.LastIndexByte(name, '.')+1:]
				f.calls[name] = append(f.calls[name], call.Lparen)
			}
		}
	}
	if len(f.calls[function.Name.Name]) != 1 {
		return nil
	}
	call := new(setting)
	f.surround(call, f.calls[function.Name.Name][0])
	return call
}

// isSureAfter reports whether control, having passed another site or else the
// beginning of the function, must come here. If loopsRun, a loop counts as entered.
func (s *setting) isSureAfter(earlier *setting, loopsRun bool) bool {
	if s.function == nil || earlier != nil && (earlier.function != s.function || earlier.pos > s.pos) {
		return false
	}
	from, shared := s.function.Pos(), []ast.Node(nil)
	if earlier != nil {
		from, shared = earlier.pos, earlier.guards
	}
	for _, guard := range s.guards {
		if !slices.Contains(shared, guard) && (!loopsRun || !isLoop(guard)) {
			return false
		}
	}
	return !slices.ContainsFunc(s.exits, func(e exit) bool { return from < e.at && e.at < s.pos && s.pos < e.end })
}
