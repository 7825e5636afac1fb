package loops

import (
	"cmp"
	"go/ast"
	"go/types"
	"strings"

	"github.com/ddgen/ddgen/replay/checkpoint"
	"github.com/ddgen/ddgen/rewrite/internal/typed"
)

// This file sorts the library's functions by what a replay loses if it skips a call of one.

const (
	// outsidePackages act on the world, apart from what [checkpoint.IsHarmless] allows.
	outsidePackages = "os os/exec os/signal syscall io/ioutil net net/http net/rpc net/smtp crypto/tls database/sql log/syslog plugin expvar"

	// settingFunctions change what later calls do.
	settingFunctions = `log.SetOutput log.SetFlags log.SetPrefix log/slog.SetDefault log/slog.SetLogLoggerLevel flag.Set
		runtime.LockOSThread runtime.SetFinalizer runtime.AddCleanup`
	// printingFunctions write to the standard output, and loggingFunctions to the default logger.
	printingFunctions = "fmt.Print fmt.Printf fmt.Println"
	loggingFunctions  = `log.Print log.Printf log.Println log.Panic log.Panicf log.Panicln log.Output log.Writer log/slog.Default log/slog.With
		log/slog.Debug log/slog.Info log/slog.Warn log/slog.Error log/slog.Log log/slog.LogAttrs
		log/slog.DebugContext log/slog.InfoContext log/slog.WarnContext log/slog.ErrorContext`
	// streamOperations are those of a standard stream that leave it as it is.
	streamOperations = "Write WriteString Sync Fd Name Stat Read"
	// laterFunctions start a goroutine that no event announces.
	laterFunctions = "time.AfterFunc context.AfterFunc"
	// hidingFunctions reach state behind a context or a test, which a checkpoint does not look into.
	hidingFunctions = "context.Context.Value testing.common.Cleanup testing.common.Setenv testing.T.Setenv testing.TB.Cleanup testing.TB.Setenv"
	// askingFunctions return settings of their package.
	askingFunctions = "os.Getenv os.LookupEnv os.Environ os.ExpandEnv os.Getwd flag.Arg flag.Args flag.NArg"
	// sharingTypes let one goroutine hand a value to another with no message.
	sharingTypes = "sync.Mutex sync.RWMutex sync.Locker sync.Map sync.Pool sync/atomic.Pointer sync/atomic.Value"
	// channelFunctions pass messages whose type is not known.
	channelFunctions = "reflect.Select reflect.Value.Send reflect.Value.Recv reflect.Value.TrySend reflect.Value.TryRecv"
)

// noteFunction notes a use of a function or method.
func (a *Analysis) noteFunction(s *summary, function *types.Func, parent ast.Node) {
	if name := qualified(function); typed.Listed(hidingFunctions, name) {
		s.refuse("it calls " + strings.Replace(name, ".common.", ".T.", 1) + ", whose state a checkpoint cannot hold")
	}
	if typed.IsAbstract(function) {
		s.methods = append(s.methods, function)
	} else if function.Pkg() == a.Types {
		s.functions = append(s.functions, function)
	}
	if function.Pkg() == a.Types || function.Pkg() == nil {
		return
	}
	path, name, receiver := function.Pkg().Path(), qualified(function), function.Signature().Recv()
	selector, _ := parent.(*ast.SelectorExpr)
	switch {
	case typed.InRuntime(function.Pkg()):
		s.deepMessages = true // it may be a channel operation that was rewritten earlier
		return
	case !checkpoint.IsStandard(path):
		if !typed.IsAbstract(function) { // what stands behind an interface decides, not who declares that
			s.doubts[name] = true
		}
		return
	case typed.Listed(settingFunctions, name), typed.Listed(laterFunctions, name):
		s.refuse(checkpoint.Calls(name))
	case selector != nil && a.isStandardStream(selector.X) && typed.Listed(streamOperations, function.Name()), typed.Listed(printingFunctions, name):
		s.prints = true
	case typed.Listed(loggingFunctions, name):
		s.prints, s.logs = true, cmp.Or(s.logs, name)
		s.reads = append(s.reads, "log", "log/slog")
	case typed.Listed(askingFunctions, name):
		s.reads = append(s.reads, path)
	case typed.Listed(channelFunctions, name):
		s.deepMessages = true
	case isHarmless(name) && (selector == nil || !a.isStandardStream(selector.X)):
	case typed.Listed(outsidePackages, path):
		s.refuse(checkpoint.Calls(name) + ", which acts outside the program")
	default:
		s.doubts[strings.Replace(name, ".common.", ".T.", 1)] = true
	}
	s.shares = s.shares || typed.Listed(sharingTypes, strings.TrimSuffix(name, "."+function.Name()))
	if receiver != nil && !typed.IsAbstract(function) && (callsWhatItHolds(path) || path == "sync") {
		s.passed = append(s.passed, libraryArgument{t: receiver.Type()})
	}
}

func isHarmless(name string) bool {
	return checkpoint.IsStandard(checkpoint.PackageOf(name)) && checkpoint.IsHarmless(name)
}

// qualified returns a name such as os.File.Write.
func qualified(function *types.Func) string {
	name := function.Name()
	if receiver := function.Signature().Recv(); receiver != nil {
		target, _ := typed.Dereference(receiver.Type())
		name = typed.TypeName(target).Name + "." + name
	}
	if function.Pkg() == nil {
		return name
	}
	return checkpoint.Qualify(function.Pkg().Path(), name)
}
