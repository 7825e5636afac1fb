package rewrite

import (
	"go/types"
	"slices"
	"strings"
)

type libraryName struct{ importPath, name string }

// A route is the way in which a library function reaches rt.
type route int

const (
	// throughWrapper passes the function to rt, which returns one of the same type.
	// It does not suit generic functions, which need their arguments to be instantiated.
	throughWrapper route = iota
	// throughPackage selects a method of the same name from a stand-in for the package.
	throughPackage
	// throughTwin calls a function of rt that takes a site before the arguments.
	throughTwin
)

// A naming says what a site of a library function is named after.
type naming int

const (
	afterFunction    naming = iota
	afterOperand            // its first argument
	afterDestination        // what its result is put into
	afterStarted            // its last argument, which runs on a new goroutine
)

type recordedFunction struct {
	route   route
	standIn string
	naming  naming
}

var recordedFunctions = map[libraryName]recordedFunction{}

func init() {
	add := func(importPath, names string, row recordedFunction) {
		for name := range strings.FieldsSeq(names) {
			recordedFunctions[libraryName{importPath, name}] = row
		}
	}
	type row = recordedFunction

	add("reflect", "Select", row{throughWrapper, "ReflectSelect", afterFunction})
	add("reflect", "MakeChan", row{throughWrapper, "ReflectMakeChan", afterFunction})

	for _, name := range []string{"OnceFunc", "OnceValue", "OnceValues"} {
		add("sync", name, row{throughTwin, name, afterDestination})
	}
	for _, t := range []string{"Int32", "Int64", "Uint32", "Uint64", "Uintptr", "Pointer"} {
		for _, verb := range []string{"Load", "Store", "CompareAndSwap"} {
			add("sync/atomic", verb+t, row{throughWrapper, "Atomic" + verb, afterOperand})
		}
		for _, verb := range []string{"Add", "And", "Or", "Swap"} {
			add("sync/atomic", verb+t, row{throughWrapper, "AtomicUpdate", afterOperand})
		}
	}

	add("time", "Now Since Until Sleep", row{throughPackage, "Time", afterFunction})
	add("time", "After Tick NewTimer NewTicker", row{throughPackage, "Time", afterDestination})
	add("time", "AfterFunc", row{throughPackage, "Time", afterStarted})
	for _, name := range []string{"WithCancel", "WithTimeout", "WithDeadline"} {
		add("context", name, row{throughWrapper, name, afterDestination})
		add("context", name+"Cause", row{throughWrapper, name + "Cause", afterDestination})
	}
	add("context", "AfterFunc", row{throughWrapper, "ContextAfterFunc", afterStarted})
	add("context", "Cause", row{throughWrapper, "ContextCause", afterOperand})

	const bothVersions = "ExpFloat64 Float32 Float64 Int NormFloat64 Perm Shuffle Uint32 Uint64 "
	add("math/rand", bothVersions+"Int31 Int31n Int63 Int63n Intn Seed", row{throughPackage, "Rand", afterFunction})
	add("math/rand/v2", bothVersions+"Int32 Int32N Int64 Int64N IntN Uint Uint32N Uint64N UintN", row{throughPackage, "RandV2", afterFunction})
	add("math/rand/v2", "N", row{throughTwin, "RandN", afterFunction})
	add("math/rand", "Read", row{throughWrapper, "RandRead", afterFunction})
	add("crypto/rand", "Read", row{throughWrapper, "RandRead", afterFunction})
	add("crypto/rand", "Prime", row{throughWrapper, "RandPrime", afterFunction})
	add("crypto/rand", "Text", row{throughWrapper, "RandText", afterFunction})

	for _, name := range []string{"All", "Keys", "Values", "Collect", "Insert", "DeleteFunc", "EqualFunc"} {
		add("maps", name, row{throughTwin, "Map" + name, afterOperand})
	}
	add("runtime", "GOMAXPROCS NumCPU NumGoroutine Stack", row{throughPackage, "Runtime", afterFunction})
	add("fmt", "Scan Scanf Scanln", row{throughPackage, "Fmt", afterFunction})
	add("os", "Exit", row{throughWrapper, "Exit", afterFunction})
}

// mentions holds a function that is not recorded for each package whose name an edit can remove.
var mentions = map[string]string{
	"fmt":          "Sprint",
	"maps":         "Clone[map[struct{}]struct{}]",
	"math/rand":    "New",
	"math/rand/v2": "New",
	"runtime":      "Gosched",
	"sync":         "NewCond",
	"time":         "Date",
}

type recordedType struct {
	// standIn is the function of rt that takes a site and the receiver, and
	// returns something with the same methods.
	standIn string
	// pointer is whether standIn takes the receiver's address.
	pointer bool
	methods string
}

const (
	atomicMethods  = "Load Store Swap CompareAndSwap"
	integerMethods = atomicMethods + " Add And Or"
	mapMethods     = atomicMethods + " LoadOrStore LoadAndDelete Delete CompareAndDelete Clear Range"
)

var recordedTypes = map[libraryName]recordedType{
	{"reflect", "Value"}:       {"Reflected", false, "Send Recv TrySend TryRecv Close Seq Seq2 MapKeys SetMapIndex"},
	{"reflect", "MapIter"}:     {"MapIter", true, "Next"},
	{"reflect", "Type"}:        {"TypeMethods", false, "Method MethodByName"},
	{"sync", "Mutex"}:          {"Mutex", true, "Lock Unlock TryLock"},
	{"sync", "RWMutex"}:        {"RWMutex", true, "Lock Unlock TryLock RLock RUnlock TryRLock"},
	{"sync", "WaitGroup"}:      {"WaitGroup", true, "Add Done Go Wait"},
	{"sync", "Cond"}:           {"Cond", true, "Wait Signal Broadcast"},
	{"sync", "Once"}:           {"Once", true, "Do"},
	{"sync", "Map"}:            {"SyncMap", true, mapMethods},
	{"sync", "Pool"}:           {"Pool", true, "Get Put"},
	{"sync/atomic", "Int32"}:   {"AtomicInt32", true, integerMethods},
	{"sync/atomic", "Int64"}:   {"AtomicInt64", true, integerMethods},
	{"sync/atomic", "Uint32"}:  {"AtomicUint32", true, integerMethods},
	{"sync/atomic", "Uint64"}:  {"AtomicUint64", true, integerMethods},
	{"sync/atomic", "Uintptr"}: {"AtomicUintptr", true, integerMethods},
	{"sync/atomic", "Bool"}:    {"AtomicBool", true, atomicMethods},
	{"sync/atomic", "Pointer"}: {"AtomicPointer", true, atomicMethods},
	{"sync/atomic", "Value"}:   {"AtomicValue", true, atomicMethods},
	{"time", "Timer"}:          {"Timer", true, "Stop Reset"},
	{"time", "Ticker"}:         {"Ticker", true, "Stop Reset"},
	{"context", "Context"}:     {"Context", false, "Done Err"},
	{"testing", "T"}:           {"Testing", true, "Run Parallel"},
	{"os", "File"}:             {"Stdin", true, "Read"},
}

// valueMethods is a second row for reflect.Value. A stand-in that had these among
// its other methods could make the linker keep every method of the program.
var valueMethods = recordedType{"ValueMethods", false, "Method MethodByName"}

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

// libraryFunction returns the name of a function that another package declares,
// and of its receiver's type if it is a method. A package's uses of its own
// functions are part of operations that its callers record.
func (s *source) libraryFunction(object types.Object) (name libraryName, receiver string) {
	function, ok := object.(*types.Func)
	if !ok || function.Pkg() == nil || function.Pkg() == s.pkg {
		return libraryName{}, ""
	}
	if declared := function.Signature().Recv(); declared != nil {
		t, _ := dereference(declared.Type())
		receiver = typeName(t).name
		if receiver == "" {
			return libraryName{}, ""
		}
	}
	return libraryName{function.Pkg().Path(), function.Name()}, receiver
}

// typeName returns the name of a defined type.
func typeName(t types.Type) libraryName {
	if named, ok := types.Unalias(t).(*types.Named); ok && named.Obj().Pkg() != nil {
		return libraryName{named.Obj().Pkg().Path(), named.Obj().Name()}
	}
	return libraryName{}
}

func (s *source) recordedFunction(object types.Object) (recordedFunction, bool) {
	name, receiver := s.libraryFunction(object)
	row, ok := recordedFunctions[name]
	return row, ok && receiver == ""
}

func (s *source) recordedMethod(method types.Object) (recordedType, bool) {
	name, receiver := s.libraryFunction(method)
	row := recordedTypes[libraryName{name.importPath, receiver}]
	if row.standIn == "Reflected" && !listed(row.methods, name.name) {
		row = valueMethods
	}
	return row, listed(row.methods, name.name)
}

func (s *source) isConsumer(object types.Object) bool {
	name, receiver := s.libraryFunction(object)
	return listed(consumers[name.importPath], strings.TrimPrefix(receiver+"."+name.name, "."))
}

func listed(names, name string) bool { return slices.Contains(strings.Fields(names), name) }
