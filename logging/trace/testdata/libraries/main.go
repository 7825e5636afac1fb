// Libraries is the program that wrote the run in ../version3-libraries. It was built by
//
//	ddgen build -trimpath --skip strconv
//
// and run from / with no environment but DDGEN_KEEP_PROGRAM=0 and DDGEN_OUT.
package main

import (
	"io"
	"log"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"time"
)

func must(err error) {
	if err != nil {
		panic(err)
	}
}

// await is shared, so a wait in it has its callers.
func await(done chan bool) { <-done }

// pass writes only once its reader waits.
func pass(r io.Reader, w io.WriteCloser) {
	done := make(chan bool)
	go func() {
		_, err := io.ReadAll(r)
		must(err)
		time.Sleep(10 * time.Millisecond)
		close(done)
	}()
	time.Sleep(10 * time.Millisecond)
	_, err := w.Write([]byte("tea"))
	must(err)
	must(w.Close())
	await(done)
}

func datagram() {
	socket, err := net.ListenPacket("udp", "127.0.0.1:0")
	must(err)
	defer socket.Close()
	_, err = socket.WriteTo([]byte("milk"), socket.LocalAddr())
	must(err)
	_, _, err = socket.ReadFrom(make([]byte, 8))
	must(err)
}

func interrupt() {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt)
	self, err := os.FindProcess(os.Getpid())
	must(err)
	must(self.Signal(os.Interrupt))
	<-signals
}

func finalize() {
	done := make(chan bool)
	runtime.SetFinalizer(new([64]byte), func(*[64]byte) { close(done) })
	runtime.GC()
	await(done)
}

func main() {
	log.Print("started with ", os.Getenv("COLOR"))
	pass(io.Pipe())
	r, w, err := os.Pipe()
	must(err)
	pass(r, w)
	_, err = exec.Command("/bin/echo", "sugar").Output()
	must(err)
	datagram()
	interrupt()
	finalize()
}
