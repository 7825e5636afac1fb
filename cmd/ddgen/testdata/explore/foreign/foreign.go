//ddgen:ignore it stands for a dependency

// Package foreign blocks out of ddgen's sight.
package foreign

import "time"

func Sleep(d time.Duration) { time.Sleep(d) }

func After(d time.Duration) <-chan time.Time { return time.After(d) }

func SendAfterSleep(c chan<- int, d time.Duration) {
	go func() {
		time.Sleep(d)
		c <- 1
	}()
}

func CallLater(d time.Duration, f func()) { time.AfterFunc(d, f) }

// Tick starts a goroutine that lasts as long as the process.
func Tick() {
	go func() {
		for range time.Tick(time.Hour) {
		}
	}()
}

func Now() time.Time { return time.Now() }
