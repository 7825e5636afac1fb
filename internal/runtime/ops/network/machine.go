package network

import (
	"os"
	"strconv"

	"github.com/ddgen/ddgen/internal/base/wire"
)

// machine is the [endpoint.Endpoint.Machine] of this process. On Linux each boot and each network namespace is one.
var machine = func() string {
	identity, _ := os.Readlink("/proc/self/ns/net")
	if boot, err := os.ReadFile("/proc/sys/kernel/random/boot_id"); err == nil {
		identity += string(boot)
	} else {
		host, _ := os.Hostname() // with no name, the bytes still have to agree
		identity += host
	}
	return strconv.FormatUint(wire.MixString(0, identity), 36)
}()
