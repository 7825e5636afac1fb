// Command program runs the scene that its first argument names.
package main

import "os"

var scenes = map[string]func(){
	"mailbox": mailbox, "pipeline": pipeline, "choice": choice, "senders": senders, "deadlock": deadlock, "crash": crash,
	"fatal": fatal, "timeout": timeout, "nap": nap, "forever": forever, "pipe": pipe, "bank": bank, "rally": rally, "shared": shared,
	"registry": registry, "ledger": ledger, "relay": relay, "places": places, "library": library,
}

func main() { scenes[os.Args[1]]() }
