package cmdline

import "strings"

// Each table maps one of go's flags to whether it takes a value.

var buildFlags = table(
	"a asan buildvcs cover json linkshared modcacherw msan n race trimpath v work x",
	`C asmflags buildmode compiler covermode coverpkg debug-actiongraph debug-runtime-trace debug-trace
	gccgoflags gcflags installsuffix ldflags mod modfile overlay p pgo pkgdir tags toolexec`)

var verbFlags = map[Verb]map[string]bool{
	Run:   table("", "exec"),
	Build: table("", "o"),
	Test:  table("c", "exec o vet"),
}

// binaryFlags are passed on by go test, and may be written with "test." in front.
var binaryFlags = table(
	"artifacts benchmem failfast fullpath short v",
	`bench benchtime blockprofile blockprofilerate count coverprofile cpu cpuprofile fuzz fuzzminimizetime fuzztime
	list memprofile memprofilerate mutexprofile mutexprofilefraction outputdir parallel run shuffle skip timeout trace`)

var loadFlags = strings.Fields(`asan asmflags compiler gcflags installsuffix linkshared mod modcacherw modfile
	msan overlay p pkgdir race tags toolexec trimpath`)

func table(switches, valued string) map[string]bool {
	flags := map[string]bool{}
	for _, name := range strings.Fields(switches) {
		flags[name] = false
	}
	for _, name := range strings.Fields(valued) {
		flags[name] = true
	}
	return flags
}

// lookup finds a flag of the go command, and returns its shortest name.
func lookup(verb Verb, written string) (name string, takesValue, known bool) {
	if verb == Test {
		name = strings.TrimPrefix(written, "test.")
		takesValue, known = binaryFlags[name]
		if known {
			return name, takesValue, true
		}
	}
	takesValue, known = buildFlags[written]
	if !known {
		takesValue, known = verbFlags[verb][written]
	}
	return written, takesValue, known
}
