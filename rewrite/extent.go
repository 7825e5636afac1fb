package rewrite

import (
	"cmp"
	"go/ast"
	"go/types"
	"maps"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/replay/checkpoint"
)

// An extent is all that the rounds of a loop may do, with the functions of the package that they may call.
type extent struct {
	variables  map[*types.Var]bool // that outlast a round, and whether it may assign them
	referenced map[*types.Var]bool // those of the package on which Go sees that the loop depends
	fields     map[string]bool
	doubts     map[string]bool
	types      []string // of the package, whose methods have been followed behind interfaces
	refusal    string
	logs       string   // a function by which it writes to the default logger
	reads      []string // the standard packages whose settings it depends on

	deepMessages, prints bool
	dynamic              bool // it makes calls whose targets the source does not show
	shares               bool // it may take values from other goroutines with no message
}

// extentOf follows first the references that Go's order of initialisation counts,
// and then the calls through interfaces and function values, and those that libraries make.
func (s *survey) extentOf(loop ast.Node) *extent {
	r := &extent{variables: map[*types.Var]bool{}, referenced: map[*types.Var]bool{}, fields: map[string]bool{}, doubts: map[string]bool{}}
	seen, own := map[ast.Node]bool{}, map[ast.Node]bool{loop: true} // own code is part of the loop's declaration
	queue, indirect := []ast.Node{loop}, s.newDispatcher()
	absorb := func(d *deeds) {
		r.absorb(d)
		indirect.add(d)
		queue = append(queue, d.literals...)
		for _, function := range d.functions {
			if body := s.bodyOf(function); body != nil {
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
			seen[code] = true
			d := s.deedsOf(code)
			absorb(d)
			for v, assigned := range d.variables {
				if !isLocal(v) {
					r.variables[v], r.referenced[v] = r.variables[v] || assigned, r.referenced[v] || static
				} else if own[code] && outlasts(v, loop) && (code == loop || v.Pos() < code.Pos()) && s.literalOf(v) == nil {
					r.variables[v] = r.variables[v] || assigned
				}
			}
			for _, v := range d.functionVariables {
				if literal := s.literalOf(v); literal != nil && own[code] {
					own[literal], queue = true, append(queue, literal)
				} else {
					indirect.callValue(v.Type())
				}
			}
		}
		found := indirect.take()
		if found == nil {
			break
		}
		absorb(found)
	}
	r.dynamic, r.types = indirect.dynamic, slices.Sorted(maps.Keys(indirect.followed))
	s.judgeSurroundings(r, indirect.generic)
	return r
}

func (r *extent) absorb(d *deeds) {
	maps.Copy(r.fields, d.fields)
	maps.Copy(r.doubts, d.doubts)
	r.reads = append(r.reads, d.reads...)
	r.deepMessages, r.prints, r.shares = r.deepMessages || d.deepMessages, r.prints || d.prints, r.shares || d.shares
	r.refusal, r.logs = cmp.Or(r.refusal, d.refusal), cmp.Or(r.logs, d.logs)
}

// judgeSurroundings adds what the rest of the program may make of the loop's calls.
// generic says that the target of one depends on a type argument.
func (f *finder) judgeSurroundings(r *extent, generic bool) {
	o, isCommand := f.overview(), f.pkg.Name() == "main"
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

func (r *extent) fieldNames() []string { return slices.Sorted(maps.Keys(r.fields)) }

// firstDoubts returns one function of each package.
func (r *extent) firstDoubts() []string {
	return slices.CompactFunc(slices.Sorted(maps.Keys(r.doubts)), func(a, b string) bool { return checkpoint.PackageOf(a) == checkpoint.PackageOf(b) })
}

// literalOf returns the function literal that a local variable is declared with and keeps, or nil.
func (s *survey) literalOf(v *types.Var) *ast.FuncLit {
	if u := s.usageOf(v); u.addressed || u.assigned.IsValid() {
		return nil
	}
	return s.overview().literals[v]
}

// communicates reports whether code, or a function of the package that it calls, uses a channel or starts a goroutine.
func (f *finder) communicates(code ast.Node) bool {
	seen := map[ast.Node]bool{code: true}
	for queue := []ast.Node{code}; len(queue) > 0; queue = queue[1:] {
		d := f.deedsOf(queue[0])
		if d.usesChannel || d.starts {
			return true
		}
		for _, callee := range d.calls {
			var body ast.Node
			if function, ok := callee.(*types.Func); ok {
				body = f.bodyOf(function)
			} else if literal := f.overview().literals[callee.(*types.Var)]; literal != nil {
				body = literal
			}
			if body != nil && !seen[body] && !f.silent[body] {
				seen[body], queue = true, append(queue, body)
			}
		}
	}
	maps.Copy(f.silent, seen)
	return false
}

// sees reports whether another file is part of every build that the finder's is.
// What only some builds have must not decide a file's output.
func (f *finder) sees(other *file) bool {
	return other == f.file || f.overview().alwaysBuilt[other] && (isTestFile(f.file) || !isTestFile(other))
}

func isTestFile(f *file) bool { return strings.HasSuffix(f.name, "_test.go") }

// bodyOf returns the body of a function of the package, or nil if the finder's file cannot rely on one.
func (f *finder) bodyOf(function *types.Func) ast.Node {
	if declared, ok := f.overview().functions[function]; ok && f.sees(declared.file) {
		return declared.code
	}
	return nil
}

// isChanged reports whether anything but the program's setting up may assign a variable of the package.
func (f *finder) isChanged(v *types.Var) bool {
	return slices.ContainsFunc(f.overview().changers[v], f.sees)
}
