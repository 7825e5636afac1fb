package rewrite

import (
	"cmp"
	"go/ast"
	"go/types"
	"maps"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/runtime/checkpoint"
)

// An extent is all that the rounds of a loop may do, with the functions of the package that they may call.
type extent struct {
	variables    map[*types.Var]bool // that outlast a round, and whether it may assign them
	referenced   map[*types.Var]bool // those of the package on which Go sees that the loop depends
	fields       map[string]bool
	doubts       map[string]bool
	deepMessages bool
	refusal      string
}

// extentOf follows first the references that Go's order of initialisation counts,
// and then the calls through interfaces and function values.
func (s *survey) extentOf(loop ast.Node) *extent {
	r := &extent{variables: map[*types.Var]bool{}, referenced: map[*types.Var]bool{}, fields: map[string]bool{}, doubts: map[string]bool{}}
	seen, own := map[ast.Node]bool{}, map[ast.Node]bool{loop: true} // own code is part of the loop's declaration
	queue, later := []ast.Node{loop}, []ast.Node(nil)
	for static := true; len(queue) > 0; {
		code := queue[0]
		if queue = queue[1:]; !seen[code] {
			seen[code] = true
			d := s.deedsOf(code)
			r.absorb(d, s.finder)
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
					later = append(later, s.valuesLike(v.Type())...)
				}
			}
			for _, function := range d.functions {
				if body := s.bodyOf(function); body != nil {
					queue = append(queue, body)
				} else {
					r.doubts[qualified(function)] = true
				}
			}
			later = append(later, s.calledIndirectly(d)...)
		}
		if len(queue) == 0 {
			queue, later, static = later, nil, false
		}
	}
	return r
}

func (r *extent) absorb(d *deeds, f *finder) {
	maps.Copy(r.fields, d.fields)
	maps.Copy(r.doubts, d.doubts)
	r.deepMessages, r.refusal = r.deepMessages || d.deepMessages, cmp.Or(r.refusal, d.refusal)
	if d.prints && r.refusal == "" && f.redirectsOutput() {
		r.refusal = "it prints or logs, and the package sends that output elsewhere"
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
	isTest := func(f *file) bool { return strings.HasSuffix(f.name, "_test.go") }
	return other == f.file || f.overview().alwaysBuilt[other] && (isTest(f.file) || !isTest(other))
}

// bodyOf returns the body of a function of the package, or nil if the finder's file cannot rely on one.
func (f *finder) bodyOf(function *types.Func) ast.Node {
	if declared, ok := f.overview().functions[function]; ok && f.sees(declared.file) {
		return declared.code
	}
	return nil
}

// calledIndirectly returns the package's code that may stand behind the interfaces and function values that d calls.
func (f *finder) calledIndirectly(d *deeds) (codes []ast.Node) {
	for _, method := range d.methods {
		wanted, _ := method.Signature().Recv().Type().Underlying().(*types.Interface)
		for _, candidate := range f.overview().methods[method.Name()] {
			receiver, _ := dereference(candidate.Signature().Recv().Type())
			generic := candidate.Signature().RecvTypeParams().Len() > 0
			if body := f.bodyOf(candidate); body != nil && (generic || wanted == nil || mayImplement(types.NewPointer(receiver), wanted)) {
				codes = append(codes, body)
			}
		}
	}
	for _, signature := range d.signatures {
		codes = append(codes, f.valuesLike(signature)...)
	}
	return codes
}

// mayImplement goes by names, which hold for every instance of a generic interface.
func mayImplement(t types.Type, wanted *types.Interface) bool {
	for method := range wanted.Methods() {
		if found, _, _ := types.LookupFieldOrMethod(t, true, method.Pkg(), method.Name()); found == nil {
			return false
		}
	}
	return true
}

// valuesLike returns the package's functions that are used as values and may have type t.
func (f *finder) valuesLike(t types.Type) (codes []ast.Node) {
	wanted, known := t.Underlying().(*types.Signature)
	for _, value := range f.overview().values {
		if !f.sees(value.file) || known && (wanted.Params().Len() != value.signature.Params().Len() || wanted.Results().Len() != value.signature.Results().Len()) {
			continue
		}
		if known && !types.Identical(wanted, value.signature) && !mentionsTypeParameter(wanted) && !mentionsTypeParameter(value.signature) {
			continue
		}
		if value.code != nil {
			codes = append(codes, value.code)
		} else if body := f.bodyOf(value.function); body != nil {
			codes = append(codes, body)
		}
	}
	return codes
}

func mentionsTypeParameter(t types.Type) bool {
	switch t := types.Unalias(t).(type) {
	case *types.TypeParam:
		return true
	case *types.Named:
		return slices.ContainsFunc(slices.Collect(t.TypeArgs().Types()), mentionsTypeParameter)
	case *types.Map:
		return mentionsTypeParameter(t.Key()) || mentionsTypeParameter(t.Elem())
	case interface{ Elem() types.Type }:
		return mentionsTypeParameter(t.Elem())
	case *types.Signature:
		parts := slices.Concat(slices.Collect(t.Params().Variables()), slices.Collect(t.Results().Variables()))
		return slices.ContainsFunc(parts, func(v *types.Var) bool { return mentionsTypeParameter(v.Type()) })
	}
	return false
}

// isChanged reports whether anything but the program's setting up may assign a variable of the package.
func (f *finder) isChanged(v *types.Var) bool {
	return slices.ContainsFunc(f.overview().changers[v], f.sees)
}

func (f *finder) redirectsOutput() bool { return slices.ContainsFunc(f.overview().redirectors, f.sees) }
