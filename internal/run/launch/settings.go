package launch

import (
	"os"

	"github.com/ddgen/ddgen/internal/base/job"
	"github.com/ddgen/ddgen/internal/base/protocol"
	"github.com/ddgen/ddgen/internal/base/seal"
	"github.com/ddgen/ddgen/internal/base/store"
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

// Store returns the user's store of runs.
func Store() store.Store {
	settings := Settings()
	return store.Store{Cache: settings.Cache, Runs: settings.Store}
}

// Keyring returns the keys with which the user's runs are sealed.
func Keyring() seal.Keyring { return seal.Keyring{Cache: Settings().Cache} }
