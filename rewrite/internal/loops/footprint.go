package loops

import (
	"fmt"
	"go/ast"
	"go/types"
	"maps"
	"slices"

	"github.com/ddgen/ddgen/replay/checkpoint"
	"github.com/ddgen/ddgen/rewrite/internal/typed"
)

// A footprint is all that the iterations of a loop may do, with the functions of the package that they may call.
type footprint struct {
	effects
	variables  map[*types.Var]bool // that outlast an iteration, and whether it may assign them
	referenced map[*types.Var]bool // those of the package on which Go's order of initialisation sees the loop depend
	types      []string            // of the package, whose methods have been followed behind interfaces
	dynamic    bool                // it makes calls whose targets the source does not show
}

// maxReached bounds the functions and literals that are followed from one loop. Without it, a large
// package would take time in proportion to its size for each of its loops.
const maxReached = 1000

// footprintOf follows first the references that Go's order of initialisation counts,
// and then the calls through interfaces and function values, and those that libraries make.
// It stops at the first refusal, which is then all that the result tells.
func (f *finder) footprintOf(loop ast.Node) *footprint {
	r := &footprint{effects: newEffects(), variables: map[*types.Var]bool{}, referenced: map[*types.Var]bool{}}
	seen, own := map[ast.Node]bool{}, map[ast.Node]bool{loop: true} // own code is part of the loop's declaration
	queue, indirect := []ast.Node{loop}, f.newResolver()
	absorb := func(s *summary) {
		r.merge(s.effects)
		indirect.add(s)
		queue = append(queue, s.literals...)
		for _, function := range s.functions {
			if body := f.bodyOf(function); body != nil {
				queue = append(queue, body)
			} else {
				r.doubts[qualified(function)] = true
			}
		}
	}
	for static := true; ; static = false {
		for ; len(queue) > 0; queue = queue[1:] {
			code := queue[0]
			if seen[code] {
				continue
			}
			if r.refusal == "" && len(seen) > maxReached {
				r.refusal = fmt.Sprintf("it may call more than %d functions", maxReached)
			}
			if r.refusal != "" {
				return r
			}
			seen[code] = true
			s := f.summaryOf(code)
			absorb(s)
			for v, assigned := range s.variables {
				if !typed.IsLocal(v) {
					r.variables[v], r.referenced[v] = r.variables[v] || assigned, r.referenced[v] || static
				} else if own[code] && outlasts(v, loop) && (code == loop || v.Pos() < code.Pos()) && f.literalOf(v) == nil {
					r.variables[v] = r.variables[v] || assigned
				}
			}
			for _, v := range s.functionVariables {
				if literal := f.literalOf(v); literal != nil && own[code] {
					own[literal], queue = true, append(queue, literal)
				} else {
					indirect.callValue(v.Type())
				}
			}
		}
		if r.refusal != "" {
			return r
		}
		found := indirect.take()
		if found == nil {
			break
		}
		absorb(found)
	}
	r.dynamic, r.types = indirect.dynamic, slices.Sorted(maps.Keys(indirect.followed))
	f.judgeSurroundings(r, indirect.generic)
	return r
}

// judgeSurroundings adds the refusals and doubts that depend on what the rest of the program does.
// generic says that the target of one of the loop's calls depends on a type argument.
func (f *finder) judgeSurroundings(r *footprint, generic bool) {
	o, isCommand := f.facts, f.Types.Name() == "main"
	switch {
	case r.refusal != "":
	case r.prints && slices.ContainsFunc(o.redirectors, f.sees):
		r.refusal = "it prints or logs, and the package sends that output elsewhere"
	case generic && !isCommand:
		r.refusal = "it may call the methods of a type argument that another package chooses"
	case r.dynamic && r.shares && (!isCommand || slices.ContainsFunc(o.exchangers, f.sees)):
		// What it takes and drops between two checkpoints is in no state and in no message.
		r.refusal = "it may take values of other packages from behind a lock, and call them"
	}
	if r.logs != "" && (!isCommand || slices.ContainsFunc(o.importers, f.sees)) {
		r.doubts[r.logs] = true // another package may have given the logger a writer or a handler
	}
}

// firstDoubts returns one function of each package.
func (r *footprint) firstDoubts() []string {
	return slices.CompactFunc(slices.Sorted(maps.Keys(r.doubts)), func(a, b string) bool { return checkpoint.PackageOf(a) == checkpoint.PackageOf(b) })
}

// literalOf returns the function literal that a local variable is declared with and keeps, or nil.
func (f *finder) literalOf(v *types.Var) *ast.FuncLit {
	if !f.variables.Usage(v).Fixed() {
		return nil
	}
	return f.facts.literals[v]
}

// communicates reports whether code, or a function of the package that it calls, uses a channel or starts a goroutine.
func (f *finder) communicates(code ast.Node) bool {
	seen := map[ast.Node]bool{code: true}
	for queue := []ast.Node{code}; len(queue) > 0; queue = queue[1:] {
		s := f.summaryOf(queue[0])
		if s.usesChannel || s.starts {
			return true
		}
		for _, callee := range s.calls {
			var body ast.Node
			if function, ok := callee.(*types.Func); ok {
				body = f.bodyOf(function)
			} else if literal := f.facts.literals[callee.(*types.Var)]; literal != nil {
				body = literal
			}
			if body != nil && !seen[body] && !f.silent[declaredCode{f.file, body}] {
				seen[body], queue = true, append(queue, body)
			}
		}
	}
	for code := range seen {
		f.silent[declaredCode{f.file, code}] = true
	}
	return false
}

// sees reports whether another file is part of every build that the finder's is.
// What only some builds have must not decide a file's output.
func (f *finder) sees(other *typed.File) bool {
	return other == f.file || other.AlwaysBuilt && (f.file.IsTest() || !other.IsTest())
}

// bodyOf returns the body of a function of the package, or nil if the finder's file cannot rely on one.
func (f *finder) bodyOf(function *types.Func) ast.Node {
	if declared, ok := f.facts.functions[function]; ok && f.sees(declared.file) {
		return declared.code
	}
	return nil
}

// isChanged reports whether a variable of the package may be assigned elsewhere than in the straight-line code of init and main.
func (f *finder) isChanged(v *types.Var) bool {
	return slices.ContainsFunc(f.facts.changers[v], f.sees)
}
