// A channel with no buffer misses a signal that comes before the receive.

package main

import (
	"os"
	"os/signal"
	"sync"
	"syscall"
)

func droppedSignal() {
	reload := make(chan os.Signal)
	if fixed {
		reload = make(chan os.Signal, 1)
	}
	signal.Notify(reload, syscall.SIGHUP)
	must(os.FindProcess(os.Getpid())).Signal(syscall.SIGHUP)
	var settings sync.Mutex
	settings.Lock()
	defer settings.Unlock()
	<-reload // culprit
}
