package launch

import (
	"os"

	"github.com/ddgen/ddgen/internal/base/job"
	"github.com/ddgen/ddgen/internal/base/protocol"
)

// Settings returns those of ddgen's own environment. The commands that record report the faulty ones.
func Settings() job.Settings {
	settings, _ := job.ParseSettings(os.Getenv)
	return settings
}

// SocketDir makes the folder in which the user's processes listen.
func SocketDir() (string, error) {
	dir := Settings().Sockets
	return dir, protocol.MakeSocketDir(dir)
}
