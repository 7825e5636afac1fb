// Package library holds the tables of the standard library's functions and methods that ddgen records,
// with the stand-in that package rt has for each. Start at [FunctionOf] and [MethodOf].
package library

import (
	"go/types"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/rewrite/internal/typed"
)

// A Route is the way in which a library function reaches rt.
type Route int

// The routes.
const (
	// ThroughWrapper passes the function to rt, which returns one of the same type.
	// It does not suit generic functions, which need their arguments to be instantiated.
	ThroughWrapper Route = iota
	// ThroughPackage selects a method of the same name from a stand-in for the package.
	ThroughPackage
	// ThroughFunction calls a function of rt that takes a site before the arguments.
	ThroughFunction
)

// A Naming says what a site of a library function is named after.
type Naming int

// The namings.
const (
	AfterFunction    Naming = iota
	AfterOperand            // its first argument
	AfterDestination        // what its result is put into
	AfterStarted            // its last argument, which runs on a new goroutine
)

// A Function is a row of the table of functions.
type Function struct {
	Route   Route
	StandIn string
	Naming  Naming
}

var recordedFunctions = map[typed.Name]Function{}

func init() {
	add := func(importPath, names string, row Function) {
		for name := range strings.FieldsSeq(names) {
			recordedFunctions[typed.Name{Path: importPath, Name: name}] = row
		}
	}
	type row = Function

	add("reflect", "Select", row{ThroughWrapper, "ReflectSelect", AfterFunction})
	add("reflect", "MakeChan", row{ThroughWrapper, "ReflectMakeChan", AfterFunction})

	for _, name := range []string{"OnceFunc", "OnceValue", "OnceValues"} {
		add("sync", name, row{ThroughFunction, name, AfterDestination})
	}
	for _, t := range []string{"Int32", "Int64", "Uint32", "Uint64", "Uintptr", "Pointer"} {
		for _, verb := range []string{"Load", "Store", "CompareAndSwap"} {
			add("sync/atomic", verb+t, row{ThroughWrapper, "Atomic" + verb, AfterOperand})
		}
		for _, verb := range []string{"Add", "And", "Or", "Swap"} {
			add("sync/atomic", verb+t, row{ThroughWrapper, "AtomicUpdate", AfterOperand})
		}
	}

	add("time", "Now Since Until Sleep", row{ThroughPackage, "Time", AfterFunction})
	add("time", "After Tick NewTimer NewTicker", row{ThroughPackage, "Time", AfterDestination})
	add("time", "AfterFunc", row{ThroughPackage, "Time", AfterStarted})
	for _, name := range []string{"WithCancel", "WithTimeout", "WithDeadline"} {
		add("context", name, row{ThroughWrapper, name, AfterDestination})
		add("context", name+"Cause", row{ThroughWrapper, name + "Cause", AfterDestination})
	}
	add("context", "AfterFunc", row{ThroughWrapper, "ContextAfterFunc", AfterStarted})
	add("context", "Cause", row{ThroughWrapper, "ContextCause", AfterOperand})

	const bothVersions = "ExpFloat64 Float32 Float64 Int NormFloat64 Perm Shuffle Uint32 Uint64 "
	add("math/rand", bothVersions+"Int31 Int31n Int63 Int63n Intn Seed", row{ThroughPackage, "Rand", AfterFunction})
	add("math/rand/v2", bothVersions+"Int32 Int32N Int64 Int64N IntN Uint Uint32N Uint64N UintN", row{ThroughPackage, "RandV2", AfterFunction})
	add("math/rand/v2", "N", row{ThroughFunction, "RandN", AfterFunction})
	add("math/rand", "Read", row{ThroughWrapper, "RandRead", AfterFunction})
	add("crypto/rand", "Read", row{ThroughWrapper, "RandRead", AfterFunction})
	add("crypto/rand", "Prime", row{ThroughWrapper, "RandPrime", AfterFunction})
	add("crypto/rand", "Text", row{ThroughWrapper, "RandText", AfterFunction})

	for _, name := range []string{"All", "Keys", "Values", "Collect", "Insert", "DeleteFunc", "EqualFunc"} {
		add("maps", name, row{ThroughFunction, "Map" + name, AfterOperand})
	}
	add("runtime", "GOMAXPROCS NumCPU NumGoroutine Stack SetFinalizer", row{ThroughPackage, "Runtime", AfterFunction})
	add("runtime", "AddCleanup", row{ThroughFunction, "AddCleanup", AfterFunction})
	add("weak", "Make", row{ThroughFunction, "WeakMake", AfterOperand})
	add("fmt", "Scan Scanf Scanln", row{ThroughPackage, "Fmt", AfterFunction})
	add("os", "Exit", row{ThroughWrapper, "Exit", AfterFunction})
}

// Mentions holds, for each package whose every use an edit may remove, a function that is not recorded.
// Generated code mentions that to keep the import in use.
var Mentions = map[string]string{
	"fmt":          "Sprint",
	"maps":         "Clone[map[struct{}]struct{}]",
	"math/rand":    "New",
	"math/rand/v2": "New",
	"runtime":      "Gosched",
	"sync":         "NewCond",
	"time":         "Date",
	"weak":         "Make[struct{}]",
}

// A Type is a row of the table of types with recorded methods.
type Type struct {
	// StandIn is the function of rt that takes a site and the receiver, and
	// returns something with the same methods.
	StandIn string
	// Pointer is whether StandIn takes the receiver's address.
	Pointer bool
	methods string
}

const (
	atomicMethods  = "Load Store Swap CompareAndSwap"
	integerMethods = atomicMethods + " Add And Or"
	mapMethods     = atomicMethods + " LoadOrStore LoadAndDelete Delete CompareAndDelete Clear Range"
)

var recordedTypes = map[string]Type{
	"reflect.Value":       {"Reflected", false, "Send Recv TrySend TryRecv Close Seq Seq2 MapKeys SetMapIndex"},
	"reflect.MapIter":     {"MapIter", true, "Next"},
	"reflect.Type":        {"TypeMethods", false, "Method MethodByName"},
	"sync.Mutex":          {"Mutex", true, "Lock Unlock TryLock"},
	"sync.RWMutex":        {"RWMutex", true, "Lock Unlock TryLock RLock RUnlock TryRLock"},
	"sync.WaitGroup":      {"WaitGroup", true, "Add Done Go Wait"},
	"sync.Cond":           {"Cond", true, "Wait Signal Broadcast"},
	"sync.Once":           {"Once", true, "Do"},
	"sync.Map":            {"SyncMap", true, mapMethods},
	"sync.Pool":           {"Pool", true, "Get Put"},
	"sync/atomic.Int32":   {"AtomicInt32", true, integerMethods},
	"sync/atomic.Int64":   {"AtomicInt64", true, integerMethods},
	"sync/atomic.Uint32":  {"AtomicUint32", true, integerMethods},
	"sync/atomic.Uint64":  {"AtomicUint64", true, integerMethods},
	"sync/atomic.Uintptr": {"AtomicUintptr", true, integerMethods},
	"sync/atomic.Bool":    {"AtomicBool", true, atomicMethods},
	"sync/atomic.Pointer": {"AtomicPointer", true, atomicMethods},
	"sync/atomic.Value":   {"AtomicValue", true, atomicMethods},
	"time.Timer":          {"Timer", true, "Stop Reset"},
	"time.Ticker":         {"Ticker", true, "Stop Reset"},
	"weak.Pointer":        {"Weak", false, "Value"},
	"context.Context":     {"Context", false, "Done Err"},
	"testing.T":           {"Testing", true, "Run Parallel"},
	"os.File":             {"Stdin", true, "Read"},
}

// valueMethods is a second row for reflect.Value. A stand-in that had these among
// its other methods could make the linker keep every method of the program.
var valueMethods = Type{"ValueMethods", false, "Method MethodByName"}

// consumers lists the functions and methods that do nothing with an io.Reader
// but read it, and so cannot tell the standard input from its stand-in.
var consumers = map[string]string{
	"archive/tar":     "NewReader",
	"bufio":           "NewReader NewReaderSize NewScanner Reader.Reset Writer.ReadFrom",
	"bytes":           "Buffer.ReadFrom",
	"compress/bzip2":  "NewReader",
	"compress/flate":  "NewReader NewReaderDict",
	"compress/gzip":   "NewReader Reader.Reset",
	"compress/lzw":    "NewReader",
	"compress/zlib":   "NewReader NewReaderDict",
	"crypto/rand":     "Int",
	"encoding/base32": "NewDecoder",
	"encoding/base64": "NewDecoder",
	"encoding/binary": "Read",
	"encoding/csv":    "NewReader",
	"encoding/gob":    "NewDecoder",
	"encoding/hex":    "NewDecoder",
	"encoding/json":   "NewDecoder",
	"encoding/xml":    "NewDecoder",
	"fmt":             "Fscan Fscanf Fscanln",
	"image":           "Decode DecodeConfig",
	"image/gif":       "Decode DecodeAll DecodeConfig",
	"image/jpeg":      "Decode DecodeConfig",
	"image/png":       "Decode DecodeConfig",
	"io":              "Copy CopyBuffer CopyN LimitReader MultiReader NopCloser ReadAll ReadAtLeast ReadFull TeeReader",
	"io/ioutil":       "NopCloser ReadAll",
	"mime/multipart":  "NewReader",
	"net/mail":        "ReadMessage",
	"text/scanner":    "Scanner.Init",
}

// FunctionOf returns the row of a function that pkg uses, if it is recorded.
func FunctionOf(pkg *typed.Package, object types.Object) (Function, bool) {
	name, receiver := pkg.LibraryFunction(object)
	row, ok := recordedFunctions[name]
	return row, ok && receiver == ""
}

// MethodOf returns the row of the type that declares a method which pkg uses, if the method is recorded.
func MethodOf(pkg *typed.Package, method types.Object) (Type, bool) {
	name, receiver := pkg.LibraryFunction(method)
	row := recordedTypes[name.Path+"."+receiver]
	if row.StandIn == "Reflected" && !typed.Listed(row.methods, name.Name) {
		row = valueMethods
	}
	return row, typed.Listed(row.methods, name.Name)
}

// IsConsumer reports whether a function or method that pkg uses does nothing with an io.Reader but read it.
func IsConsumer(pkg *typed.Package, object types.Object) bool {
	name, receiver := pkg.LibraryFunction(object)
	return typed.Listed(consumers[name.Path], strings.TrimPrefix(receiver+"."+name.Name, "."))
}

// Operation returns what a use of function does in package sync/atomic or on a sync.Map, such as "Add" for both
// atomic.AddInt64 and x.Add, or "" if it is no such use. A trace has only two kinds of event for them all.
func Operation(function *types.Func, standIn string) string {
	operations := strings.Fields(integerMethods + " " + mapMethods)
	if function.Signature().Recv() != nil {
		// A method of an interface may turn out to be one of theirs.
		mayBeOne := strings.HasPrefix(standIn, "Atomic") || standIn == "SyncMap" || types.IsInterface(function.Signature().Recv().Type())
		if mayBeOne && slices.Contains(operations, function.Name()) {
			return function.Name()
		}
		return ""
	}
	for _, operation := range operations {
		if function.Pkg().Path() == "sync/atomic" && strings.HasPrefix(function.Name(), operation) {
			return operation
		}
	}
	return ""
}
