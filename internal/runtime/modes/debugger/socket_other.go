//go:build !linux && !darwin

package debugger

import (
	"errors"
	"os"
)

var errSystem = errors.New("the debugger runs only on Linux and macOS")

func dial(string) (*os.File, error)     { return nil, errSystem }
func listen(string) (*os.File, error)   { return nil, errSystem }
func accept(*os.File) (*os.File, error) { return nil, errSystem }
func mute() (unmute func())             { return func() {} }
