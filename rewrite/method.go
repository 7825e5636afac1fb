package rewrite

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/dave/dst"

	"github.com/ddgen/ddgen/rewrite/internal/library"
	"github.com/ddgen/ddgen/rewrite/internal/typed"
)

// wrapReceiver turns
//
//	v.Send
//	reflect.Value.Send
//
// into
//
//	ddgen.Reflected(site, v).Send
//	ddgen.Unbound(reflect.Value.Send, func(receiver reflect.Value) interface{} { return ddgen.Reflected(site, receiver).Send })
//
// wherever they stand: in a call, after go or defer, or as a value. The second
// form names no type but the one that the user wrote, since the types of the
// parameters and results may have no names in this file.
func (e *editor) wrapReceiver(site *Site) dst.Node {
	original := site.Node.(*ast.SelectorExpr)
	selector := e.current[original].(*dst.SelectorExpr)
	wrap := func(operand dst.Expr) dst.Expr {
		standIn := e.standInFor(operand, site)
		if site.companion != nil {
			return call(member(standIn, "Starting"), dst.NewIdent(e.constants[site.companion]))
		}
		return standIn
	}
	if e.Info.Selections[original].Kind() == types.MethodVal {
		operand := selector.X
		selector.X = inPlaceOf(wrap(operand), operand)
		if site.asFunc {
			selector.Sel.Name += "Func"
			return inPlaceOf(call(selector), selector)
		}
		return selector
	}

	if site.outer != nil {
		return nil // see bindDeferred
	}
	name := e.temporary("receiver")
	receiverType := undecorated(dst.Clone(e.expr(ast.Unparen(original.X))).(dst.Expr))
	anything := &dst.InterfaceType{Methods: &dst.FieldList{Opening: true, Closing: true}}
	bind := funcLit(field(name, receiverType), field("", anything), returning(member(wrap(dst.NewIdent(name)), original.Sel.Name)))
	return inPlaceOf(call(e.rt("Unbound"), selector, bind), selector)
}

// standInFor returns the stand-in for the receiver that operand leads to, such as
//
//	ddgen.Mutex(site, &x.inner.Mutex)
//	ddgen.Embedded(site, ddgen.Mutex, &x, 0, 2)
func (e *editor) standInFor(operand dst.Expr, site *Site) dst.Expr {
	r, pos := site.receiver, site.Node.Pos()
	if !r.hidden {
		return e.record(site.standIn, site, pos, selectReceiver(operand, r))
	}
	if r.addressable && !r.outerPointer {
		operand = addressOf(operand)
	}
	arguments := []dst.Expr{instantiate(e.rt(site.standIn), site.typeArguments), operand}
	for _, index := range r.indexes {
		arguments = append(arguments, number(index))
	}
	return e.record("Embedded", site, pos, arguments...)
}

func (f *finder) findMethod(selector *ast.SelectorExpr, stack []ast.Node) {
	selection := f.Info.Selections[selector]
	if selection == nil || selection.Kind() == types.FieldVal {
		return
	}
	standIn, r, typeArguments := f.standInOf(selector, selection)
	if standIn == "" {
		return
	}
	r.addressable = selection.Kind() == types.MethodExpr || f.Info.Types[selector.X].Addressable()
	site := &Site{Kind: Method, Node: selector, Name: describe(selector.X), pos: selector.Sel.Pos(), standIn: standIn, receiver: r}
	if r.hidden {
		for _, argument := range typeArguments {
			site.typeArguments = append(site.typeArguments, f.typeExpr(argument, selector.Pos()))
		}
	}
	if slices.Contains(site.typeArguments, nil) {
		f.skip(site.pos, Method, "it is promoted through an unexported field, and this file has no name for its type argument; wrap the call in a method beside the field")
		return
	}

	called, above := callOf(selector, stack)
	// The program's own method may recover, which works only if defer calls it directly.
	mayBeDeferred := called == nil || isDeferred(called, above)
	site.asFunc = mayBeDeferred && strings.HasSuffix(standIn, "Locker") && strings.HasSuffix(selector.Sel.Name, "Unlock")
	var started string
	if called != nil && len(called.Args) > 0 {
		started = f.startedName(called.Args[len(called.Args)-1])
		if selection.Kind() == types.MethodVal {
			f.planArgumentsFirst(site, called, above)
		} else if strings.HasPrefix(standIn, library.IndirectPrefix) && types.IsInterface(selection.Recv()) && mayBeDeferred && !f.spreadsResults(called) {
			site.outer = called
		}
	}
	if selection.Kind() == types.MethodExpr && site.outer == nil && mayBeDeferred && types.IsInterface(r.declaring) && f.mayRecover(selector.Sel.Name) {
		f.skip(site.pos, Method, "a stand-in for this method expression would keep a deferred method from recovering; call it from a function literal")
		return
	}
	if started != "" && site.runsSubtest() {
		site.Name = started
	}
	if f.add(site) && started != "" && standIn == "WaitGroup" && selector.Sel.Name == "Go" {
		site.companion = &Site{Kind: Started, Node: called, Name: started, pos: site.pos}
		f.add(site.companion)
	}
}

// standInOf returns the stand-in for the receiver of a method, or "" if the method cannot be a recorded one.
// It also returns the way to that receiver, and the stand-in's type arguments.
func (f *finder) standInOf(selector *ast.SelectorExpr, selection *types.Selection) (string, *receiver, []types.Type) {
	name, fields := selector.Sel.Name, typed.EmbeddedPath(selection)
	if row, ok := library.MethodOf(f.Package, selection.Obj()); ok {
		r := f.findReceiver(selection.Recv(), fields, row.Pointer)
		return row.StandIn, r, standInTypeArguments(row, r.declaring)
	}
	signature := selection.Obj().Type().(*types.Signature)
	// An unexported type declares the Context of a test, for B and F too, so it has no row in the tables.
	if function, declaring := f.LibraryFunction(selection.Obj()); function == (typed.Name{Path: "testing", Name: "Context"}) && declaring == "common" {
		r := f.findReceiver(selection.Recv(), fields[:len(fields)-1], true)
		if test, _ := typed.Dereference(r.declaring); typed.TypeName(test).Name != "T" {
			return "", nil, nil
		}
		return "TestContext", r, []types.Type{signature.Results().At(0).Type()}
	}
	r := f.findReceiver(selection.Recv(), fields, false)
	switch standIn := library.Locker(r.declaring, name); {
	case standIn != "":
		return standIn, r, nil
	case f.mayReadInput(selector, r.declaring):
		return "Stdin", r, nil
	case !types.IsInterface(r.declaring), f.isIndirectStandIn(selector.X):
		return "", nil, nil
	case f.Types.Path() == "context": // its uses of its own methods are part of operations that its callers record
		return "", nil, nil
	}
	standIn, arguments := library.Indirect(name, signature)
	return standIn, r, arguments
}

// runsSubtest reports whether site is the Run of a test, or may be.
func (site *Site) runsSubtest() bool {
	return site.standIn == "ViaRun" || site.standIn == "Testing" && site.Node.(*ast.SelectorExpr).Sel.Name == "Run"
}

func isDeferred(called *ast.CallExpr, stack []ast.Node) bool {
	statement, ok := stack[len(stack)-1].(*ast.DeferStmt)
	return ok && statement.Call == called
}

// standInTypeArguments returns what a generic stand-in is instantiated with for a receiver of type t, or nil.
func standInTypeArguments(row library.Type, t types.Type) []types.Type {
	t, _ = typed.Dereference(t)
	switch row.StandIn {
	case "AtomicPointer":
		return []types.Type{types.Unalias(t).(*types.Named).TypeArgs().At(0)}
	case "Testing":
		return []types.Type{types.NewPointer(t)}
	}
	return nil
}

// A receiver lists the steps that x.Method takes silently from x to the
// method's receiver.
type receiver struct {
	fields      []string // the embedded fields to select
	isPointer   bool     // whether they lead to a pointer
	wantPointer bool
	declaring   types.Type // the type that they lead to

	// If hidden, this package cannot name the fields, and they are found by index.
	hidden       bool
	indexes      []int
	outerPointer bool // whether x is a pointer
	addressable  bool // whether x is addressable
}

// selectReceiver turns x into the receiver of its method, such as
//
//	&x.inner.Mutex
//	*x.Value
func selectReceiver(x dst.Expr, r *receiver) dst.Expr {
	for _, name := range r.fields {
		x = member(x, name)
	}
	switch {
	case r.wantPointer && !r.isPointer:
		return addressOf(x)
	case !r.wantPointer && r.isPointer:
		return &dst.StarExpr{X: x}
	}
	return x
}

// findReceiver follows the embedded fields with the given indexes from a value of type operand.
func (s *source) findReceiver(operand types.Type, fields []int, wantPointer bool) *receiver {
	r := &receiver{wantPointer: wantPointer, indexes: fields}
	_, r.outerPointer = typed.Dereference(operand)

	// A field that cannot be named is skipped, since a later one may be promoted through it.
	named, steps := operand, []int(nil)
	current := named
	for _, index := range r.indexes {
		outer, _ := typed.Dereference(current)
		embedded := outer.Underlying().(*types.Struct).Field(index)
		current, steps = embedded.Type(), append(steps, index)
		if _, found, _ := types.LookupFieldOrMethod(named, true, s.Types, embedded.Name()); slices.Equal(found, steps) {
			r.fields = append(r.fields, embedded.Name())
			named, steps = current, nil
		}
	}
	r.hidden, r.declaring = len(steps) > 0, current
	_, r.isPointer = typed.Dereference(current)
	return r
}
