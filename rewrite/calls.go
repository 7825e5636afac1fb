package rewrite

import (
	"fmt"
	"go/ast"
	"go/types"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dave/dst"
)

// recordCalls turns
//
//	func transfer(amount int) (int, error) {
//
// into
//
//	func transfer(amount int) (result1 int, result2 error) {
//		ddgen.Call(ddgen.With(site, "amount", amount))
//		defer ddgen.Return(site, "&result1 &result2", &result1, &result2)
//
// Being the first to be deferred, the Return sees the results as the caller will.
func (e *editor) recordCalls(site *Site) dst.Node {
	original := site.Node.(*ast.FuncDecl)
	function := e.current[original].(*dst.FuncDecl)
	words, results := e.nameResults(function.Type.Results)
	names := quoted(strings.Join(words, " "))
	entered := 0 // statements of an earlier rewriting that must stay first
	if len(original.Body.List) > 0 && e.entersRuntime(original.Body.List[0]) {
		entered = 1
	}
	function.Body.List = lines(slices.Insert[[]dst.Stmt, dst.Stmt](function.Body.List, entered,
		&dst.ExprStmt{X: e.record("Call", site, original.Body.Lbrace)},
		&dst.DeferStmt{Call: e.record("Return", site.companion, original.Body.Lbrace, append([]dst.Expr{names}, results...)...)},
	)...)
	return nil
}

// nameResults gives a name to each result that lacks one, and returns their words and addresses for rt.Return.
func (e *editor) nameResults(results *dst.FieldList) (words []string, addresses []dst.Expr) {
	if results == nil {
		return nil, nil
	}
	for _, field := range results.List {
		if len(field.Names) == 0 {
			field.Names = []*dst.Ident{dst.NewIdent("_")}
		}
		for _, name := range field.Names {
			word := name.Name
			if word == "_" {
				word = "result"
				if results.NumFields() > 1 {
					word += strconv.Itoa(len(words) + 1)
				}
				name.Name = e.temporary(word)
			}
			words = append(words, "&"+word)
			addresses = append(addresses, addressOf(dst.NewIdent(name.Name)))
		}
	}
	return words, addresses
}

// findCalls adds the sites of a function that one of the patterns matches.
func (f *finder) findCalls(function *ast.FuncDecl, name string) {
	addedEarlier := func(statement ast.Stmt) bool { return f.CallStatement(statement) == "Call" }
	if function.Name.Name == "_" || !f.calls.match(f.Types, name) || slices.ContainsFunc(function.Body.List, addedEarlier) {
		return
	}
	site := &Site{Kind: Call, Node: function, Name: name, pos: function.Name.Pos()}
	if !f.add(site) {
		return
	}
	site.companion = &Site{Kind: Return, Node: function, Name: name, pos: function.Body.Rbrace}
	f.add(site.companion)
	// Nothing else can reach a parameter yet, so each is safe to copy.
	signature := f.Info.Defs[function.Name].Type().(*types.Signature)
	for _, v := range slices.AppendSeq([]*types.Var{signature.Recv()}, signature.Params().Variables()) {
		if v != nil && v.Name() != "" && v.Name() != "_" && f.ContentOf(v.Type()).Copyable() && len(site.variables) < maxShown {
			site.variables = append(site.variables, v.Name())
		}
	}
}

// callPatterns are [Options.Calls], with a note of those that have matched.
type callPatterns struct {
	texts    []string
	compiled []*regexp.Regexp
	matched  []string
}

var (
	pointerReceiver = regexp.MustCompile(`\(\*?([\pL\pN_*]+)\)\.`)
	validPattern    = regexp.MustCompile(`^[\pL\pN_*./~+-]+$`)
)

// CheckCalls says why pattern cannot be one of [Options.Calls], if it cannot.
func CheckCalls(pattern string) error {
	if !validPattern.MatchString(pointerReceiver.ReplaceAllString(pattern, "$1.")) {
		return fmt.Errorf("%q is no pattern of functions; write a name such as transfer, Pool.run or bank.Pool.run, with * for any text", pattern)
	}
	return nil
}

func compileCalls(patterns []string) (c callPatterns, err error) {
	for _, pattern := range patterns {
		if err := CheckCalls(pattern); err != nil {
			return c, err
		}
		plain := regexp.QuoteMeta(pointerReceiver.ReplaceAllString(pattern, "$1."))
		c.texts, c.compiled = append(c.texts, pattern), append(c.compiled, regexp.MustCompile("^"+strings.ReplaceAll(plain, `\*`, ".*")+"$"))
	}
	return c, nil
}

// match takes the name of a function, or Type.Method.
func (c *callPatterns) match(pkg *types.Package, name string) (found bool) {
	for i, pattern := range c.compiled {
		spellings := []string{name, name[strings.IndexByte(name, '.')+1:]}
		if strings.Contains(c.texts[i], ".") { // or else pay* would take in all of a package payments
			spellings = append(spellings, pkg.Name()+"."+name, pkg.Path()+"."+name)
		}
		if slices.ContainsFunc(spellings, pattern.MatchString) {
			found = true
			if !slices.Contains(c.matched, c.texts[i]) {
				c.matched = append(c.matched, c.texts[i])
			}
		}
	}
	return found
}
