package rewrite

import (
	"go/ast"
	"go/types"
	"strings"

	"github.com/ddgen/ddgen/internal/runtime/checkpoint"
)

// This file sorts the functions that a loop may call by what a replay loses if it skips the call.

const (
	// outsidePackages act on the world, apart from their harmlessFunctions.
	outsidePackages = "os os/exec os/signal syscall io/ioutil net net/http net/rpc net/smtp crypto/tls database/sql log/syslog plugin expvar"

	harmlessFunctions = `os.Exit os.Getenv os.LookupEnv os.Environ os.ExpandEnv os.Getpid os.Getwd os.Hostname os.TempDir
		os.IsExist os.IsNotExist os.IsPermission os.IsTimeout os.Open os.ReadFile os.ReadDir os.Readlink os.Stat os.Lstat
		os.File.Read os.File.ReadAt os.File.Close os.File.Stat os.File.Name io/ioutil.ReadAll io/ioutil.ReadFile io/ioutil.ReadDir
		net.ParseIP net.ParseCIDR net.JoinHostPort net.SplitHostPort net.IP.String net.IP.Equal net/http.StatusText syscall.Errno.Error`

	// settingFunctions change what later calls do.
	settingFunctions = "log.SetOutput log.SetFlags log.SetPrefix log/slog.SetDefault flag.Set runtime.LockOSThread runtime.SetFinalizer runtime.AddCleanup"
	// laterFunctions start a goroutine that no event announces.
	laterFunctions = "time.AfterFunc context.AfterFunc"
	// hidingFunctions reach state behind a context or a test, which a checkpoint does not look into.
	hidingFunctions = "context.Context.Value testing.common.Cleanup testing.common.Setenv testing.T.Setenv testing.TB.Cleanup testing.TB.Setenv"
	// channelFunctions pass messages whose type is not known.
	channelFunctions = "reflect.Select reflect.Value.Send reflect.Value.Recv reflect.Value.TrySend reflect.Value.TryRecv"
)

// noteFunction notes a use of a function or method.
func (s *source) noteFunction(d *deeds, function *types.Func, parent ast.Node) {
	if name := qualified(function); listed(hidingFunctions, name) {
		d.refuse("it calls " + strings.Replace(name, ".common.", ".T.", 1) + ", whose state a checkpoint cannot hold")
	}
	if receiver := function.Signature().Recv(); receiver != nil && types.IsInterface(receiver.Type()) {
		d.methods = append(d.methods, function)
		return
	}
	if function.Pkg() == s.pkg {
		d.functions = append(d.functions, function)
		return
	}
	path, name := function.Pkg().Path(), qualified(function)
	selector, _ := parent.(*ast.SelectorExpr)
	switch {
	case isRuntime(function.Pkg()) || partOfRuntime(path, defaultRuntime):
		d.deepMessages = true // it may be a channel operation that was rewritten earlier
	case !checkpoint.IsStandard(path):
		d.doubts[name] = true
	case selector != nil && s.isStandardStream(selector.X), path == "log", path == "log/slog", strings.HasPrefix(name, "fmt.Print"):
		if d.prints = true; listed(settingFunctions, name) {
			d.refuse("it calls " + name)
		}
	case listed(outsidePackages, path) && !listed(harmlessFunctions, name):
		d.refuse("it calls " + name + ", which acts outside the program")
	case listed(settingFunctions, name), listed(laterFunctions, name):
		d.refuse("it calls " + name)
	case listed(channelFunctions, name):
		d.deepMessages = true
	}
}

// qualified returns a name such as os.File.Write.
func qualified(function *types.Func) string {
	name := function.Name()
	if receiver := function.Signature().Recv(); receiver != nil {
		target, _ := dereference(receiver.Type())
		name = typeName(target).name + "." + name
	}
	if function.Pkg() == nil {
		return name
	}
	return checkpoint.Qualify(function.Pkg().Path(), name)
}
