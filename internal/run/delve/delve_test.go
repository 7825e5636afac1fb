package delve

import (
	"errors"
	"path/filepath"
	"testing"
)

func TestNoOtherUserCanConnect(t *testing.T) {
	for _, system := range []string{"linux", "darwin", "windows", "freebsd"} {
		if address, err := listenAddress(system, "dir", 0); address != "unix:"+filepath.Join("dir", socketName) || err != nil {
			t.Errorf("%s: by default Delve listens at %q, %v", system, address, err)
		}
		address, err := listenAddress(system, "dir", 4000)
		if system == "linux" && address != "127.0.0.1:4000" || system != "linux" && !errors.Is(err, errOpenPort) {
			t.Errorf("%s: with a port Delve listens at %q, %v", system, address, err)
		}
	}
}
