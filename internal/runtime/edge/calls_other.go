//go:build !linux || !(amd64 || arm64)

package edge

// No system call is recorded here, so every trace is unclosed and nothing calls the rest.
var systemCalls []*systemCall

type mappedFile struct{}

func (*hooks) Enter(*Call) bool { return false }
func (*hooks) Leave(*Call)      {}
func checkUnseenCalls()         {}
func checkMappedFiles()         {}
