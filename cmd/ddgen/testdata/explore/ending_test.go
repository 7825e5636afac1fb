package suite

import (
	"os"
	"os/signal"
	"syscall"
	"testing"
	"time"
)

func raise(s os.Signal) {
	self, _ := os.FindProcess(os.Getpid())
	self.Signal(s)
	time.Sleep(time.Second)
}

func TestDiesTerminated(*testing.T) { raise(syscall.SIGTERM) }

func TestDiesKilled(*testing.T) { raise(os.Kill) }

func TestDiesQuit(*testing.T) { raise(syscall.SIGQUIT) }

func TestDiesRarely(*testing.T) {
	if count() != 2 {
		raise(syscall.SIGTERM)
	}
}

func TestEndsWellOnlyWhenTold(*testing.T) {
	quit := make(chan os.Signal, 1)
	signal.Notify(quit, syscall.SIGQUIT)
	<-quit
}
