package promotion

import "reflect"

// These are the recorded methods. Each spells out its name, since a variable one would make the linker keep every method of the program.
var (
	Add              = &Method{lookUp: func(t reflect.Type) (reflect.Method, bool) { return t.MethodByName("Add") }}
	And              = &Method{lookUp: func(t reflect.Type) (reflect.Method, bool) { return t.MethodByName("And") }}
	Broadcast        = &Method{lookUp: func(t reflect.Type) (reflect.Method, bool) { return t.MethodByName("Broadcast") }}
	Clear            = &Method{lookUp: func(t reflect.Type) (reflect.Method, bool) { return t.MethodByName("Clear") }}
	Close            = &Method{lookUp: func(t reflect.Type) (reflect.Method, bool) { return t.MethodByName("Close") }}
	CompareAndDelete = &Method{lookUp: func(t reflect.Type) (reflect.Method, bool) { return t.MethodByName("CompareAndDelete") }}
	CompareAndSwap   = &Method{lookUp: func(t reflect.Type) (reflect.Method, bool) { return t.MethodByName("CompareAndSwap") }}
	Context          = &Method{lookUp: func(t reflect.Type) (reflect.Method, bool) { return t.MethodByName("Context") }}
	Delete           = &Method{lookUp: func(t reflect.Type) (reflect.Method, bool) { return t.MethodByName("Delete") }}
	Do               = &Method{lookUp: func(t reflect.Type) (reflect.Method, bool) { return t.MethodByName("Do") }}
	Done             = &Method{lookUp: func(t reflect.Type) (reflect.Method, bool) { return t.MethodByName("Done") }}
	Err              = &Method{lookUp: func(t reflect.Type) (reflect.Method, bool) { return t.MethodByName("Err") }}
	Get              = &Method{lookUp: func(t reflect.Type) (reflect.Method, bool) { return t.MethodByName("Get") }}
	Go               = &Method{lookUp: func(t reflect.Type) (reflect.Method, bool) { return t.MethodByName("Go") }}
	Load             = &Method{lookUp: func(t reflect.Type) (reflect.Method, bool) { return t.MethodByName("Load") }}
	LoadAndDelete    = &Method{lookUp: func(t reflect.Type) (reflect.Method, bool) { return t.MethodByName("LoadAndDelete") }}
	LoadOrStore      = &Method{lookUp: func(t reflect.Type) (reflect.Method, bool) { return t.MethodByName("LoadOrStore") }}
	Lock             = &Method{lookUp: func(t reflect.Type) (reflect.Method, bool) { return t.MethodByName("Lock") }}
	MapKeys          = &Method{lookUp: func(t reflect.Type) (reflect.Method, bool) { return t.MethodByName("MapKeys") }}
	Next             = &Method{lookUp: func(t reflect.Type) (reflect.Method, bool) { return t.MethodByName("Next") }}
	Or               = &Method{lookUp: func(t reflect.Type) (reflect.Method, bool) { return t.MethodByName("Or") }}
	Parallel         = &Method{lookUp: func(t reflect.Type) (reflect.Method, bool) { return t.MethodByName("Parallel") }}
	Put              = &Method{lookUp: func(t reflect.Type) (reflect.Method, bool) { return t.MethodByName("Put") }}
	RLock            = &Method{lookUp: func(t reflect.Type) (reflect.Method, bool) { return t.MethodByName("RLock") }}
	RUnlock          = &Method{lookUp: func(t reflect.Type) (reflect.Method, bool) { return t.MethodByName("RUnlock") }}
	Range            = &Method{lookUp: func(t reflect.Type) (reflect.Method, bool) { return t.MethodByName("Range") }}
	Read             = &Method{lookUp: func(t reflect.Type) (reflect.Method, bool) { return t.MethodByName("Read") }}
	Recv             = &Method{lookUp: func(t reflect.Type) (reflect.Method, bool) { return t.MethodByName("Recv") }}
	Reset            = &Method{lookUp: func(t reflect.Type) (reflect.Method, bool) { return t.MethodByName("Reset") }}
	Run              = &Method{lookUp: func(t reflect.Type) (reflect.Method, bool) { return t.MethodByName("Run") }}
	Send             = &Method{lookUp: func(t reflect.Type) (reflect.Method, bool) { return t.MethodByName("Send") }}
	Seq              = &Method{lookUp: func(t reflect.Type) (reflect.Method, bool) { return t.MethodByName("Seq") }}
	Seq2             = &Method{lookUp: func(t reflect.Type) (reflect.Method, bool) { return t.MethodByName("Seq2") }}
	SetMapIndex      = &Method{lookUp: func(t reflect.Type) (reflect.Method, bool) { return t.MethodByName("SetMapIndex") }}
	Signal           = &Method{lookUp: func(t reflect.Type) (reflect.Method, bool) { return t.MethodByName("Signal") }}
	Stop             = &Method{lookUp: func(t reflect.Type) (reflect.Method, bool) { return t.MethodByName("Stop") }}
	Store            = &Method{lookUp: func(t reflect.Type) (reflect.Method, bool) { return t.MethodByName("Store") }}
	Swap             = &Method{lookUp: func(t reflect.Type) (reflect.Method, bool) { return t.MethodByName("Swap") }}
	TryLock          = &Method{lookUp: func(t reflect.Type) (reflect.Method, bool) { return t.MethodByName("TryLock") }}
	TryRLock         = &Method{lookUp: func(t reflect.Type) (reflect.Method, bool) { return t.MethodByName("TryRLock") }}
	TryRecv          = &Method{lookUp: func(t reflect.Type) (reflect.Method, bool) { return t.MethodByName("TryRecv") }}
	TrySend          = &Method{lookUp: func(t reflect.Type) (reflect.Method, bool) { return t.MethodByName("TrySend") }}
	Unlock           = &Method{lookUp: func(t reflect.Type) (reflect.Method, bool) { return t.MethodByName("Unlock") }}
	Wait             = &Method{lookUp: func(t reflect.Type) (reflect.Method, bool) { return t.MethodByName("Wait") }}
	WriteTo          = &Method{lookUp: func(t reflect.Type) (reflect.Method, bool) { return t.MethodByName("WriteTo") }}
)

// Named returns the recorded Method of a name, or nil.
func Named(name string) *Method { return byName[name] }

var byName = map[string]*Method{
	"Add": Add, "And": And, "Broadcast": Broadcast, "Clear": Clear, "Close": Close, "CompareAndDelete": CompareAndDelete,
	"CompareAndSwap": CompareAndSwap, "Context": Context, "Delete": Delete, "Do": Do, "Done": Done, "Err": Err,
	"Get": Get, "Go": Go, "Load": Load, "LoadAndDelete": LoadAndDelete, "LoadOrStore": LoadOrStore, "Lock": Lock,
	"MapKeys": MapKeys, "Next": Next, "Or": Or, "Parallel": Parallel, "Put": Put, "RLock": RLock,
	"RUnlock": RUnlock, "Range": Range, "Read": Read, "Recv": Recv, "Reset": Reset, "Run": Run,
	"Send": Send, "Seq": Seq, "Seq2": Seq2, "SetMapIndex": SetMapIndex, "Signal": Signal, "Stop": Stop,
	"Store": Store, "Swap": Swap, "TryLock": TryLock, "TryRLock": TryRLock, "TryRecv": TryRecv, "TrySend": TrySend,
	"Unlock": Unlock, "Wait": Wait,
}
