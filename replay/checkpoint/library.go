package checkpoint

import (
	"slices"
	"strings"
)

// This file says which parts of the standard library a replay may skip. What it does not name is doubted.

const (
	// harmlessPackages keep no state that a later call could show, apart from their statefulNames.
	// A path that ends in a slash stands for those beneath it.
	harmlessPackages = `archive/ bufio bytes cmp compress/ container/ context crypto crypto/ embed encoding encoding/ errors fmt
		hash hash/ html image image/ index/suffixarray io io/fs iter log log/slog maps math math/ mime/ net/mail net/netip net/url
		path path/filepath reflect regexp regexp/syntax slices sort strconv strings structs sync sync/atomic
		text/scanner text/tabwriter time unicode unicode/ unique uuid`

	// statefulNames are packages, types and functions among those that have such state, or call what the caller chooses by reflection.
	// So has every function whose name begins with Register or Set.
	statefulNames = `crypto/tls encoding/gob log.Default log/slog.defaultHandler
		reflect.Value.Call reflect.Value.CallSlice reflect.Value.Method reflect.Value.MethodByName reflect.Value.Methods reflect.Value.Seq reflect.Value.Seq2`

	// harmlessNames are types, functions and variables of the other packages. Those that read the world find in a replay what is there then.
	harmlessNames = `flag.Arg flag.Args flag.NArg io/ioutil.Discard io/ioutil.NopCloser io/ioutil.ReadAll io/ioutil.ReadDir io/ioutil.ReadFile
		net.Addr net.Error net.IP net.IPMask net.IPNet net.JoinHostPort net.ParseCIDR net.ParseIP net.SplitHostPort net/http.Header net/http.StatusText
		os.Args os.Environ os.Exit os.ExpandEnv os.File.Close os.File.Name os.File.Read os.File.ReadAt os.File.Stat os.Getenv os.Getpid os.Getwd
		os.Hostname os.Interrupt os.IsExist os.IsNotExist os.IsPermission os.IsTimeout os.Kill os.LookupEnv os.Lstat os.Open os.ReadDir os.ReadFile
		os.Readlink os.Signal os.Stat os.Stderr os.Stdin os.Stdout os.TempDir syscall.Errno syscall.Signal
		runtime.Caller runtime.Callers runtime.CallersFrames runtime.Error runtime.Frames runtime.Func runtime.FuncForPC runtime.GC runtime.Goexit
		runtime.Gosched runtime.KeepAlive runtime.NumCPU runtime.NumGoroutine runtime.ReadMemStats runtime.Stack runtime.Version
		runtime/debug.PrintStack runtime/debug.Stack testing.Short testing.T.Deadline testing.T.Parallel testing.T.Run testing.Testing testing.Verbose`

	// harmlessTestMethods only print or ask, or else end their goroutine, so that no skipped round has called them.
	harmlessTestMethods = "Context FailNow Failed Fatal Fatalf Helper Log Logf Name Skip SkipNow Skipf Skipped"
)

// IsHarmless reports whether a function, method, type or variable of the standard library is known to change nothing
// but what it is given, and what it prints. name is as [Qualify] spells it, such as bytes.Buffer.Write.
func IsHarmless(name string) bool {
	has := func(list, word string) bool { return slices.Contains(strings.Fields(list), word) }
	path := PackageOf(name)
	declared, method, isMethod := strings.Cut(strings.TrimPrefix(name, path+"."), ".")
	owner := path + "." + declared
	switch {
	case has(harmlessNames, name), has(harmlessNames, owner):
		return true
	case path == "testing":
		return has("T B F TB common", declared) && (!isMethod || has(harmlessTestMethods, method))
	case has("Error String Unwrap", method):
		return true
	case has(statefulNames, path), has(statefulNames, owner), has(statefulNames, name):
		return false
	case !isMethod && (strings.HasPrefix(declared, "Register") || strings.HasPrefix(declared, "Set")):
		return false
	}
	top, _, isBeneath := strings.Cut(path, "/")
	return has(harmlessPackages, path) || isBeneath && has(harmlessPackages, top+"/")
}
