package endpoint

import "testing"

func FuzzDecode(f *testing.F) {
	f.Add(Endpoint{"tcp", "[fe80::1%eth0]:80", "127.0.0.1:4000", "m", 7, 0, 5}.Encode())
	f.Add(Endpoint{"unix", "@a\x00\xff", "@", "m", -1, 12, 0}.Encode())
	f.Add([]byte("tcp\x00\"\x00\x00\x00\x00\x00later"))
	f.Fuzz(func(t *testing.T, payload []byte) {
		if e, ok := Decode(payload); ok {
			if again, ok := Decode(e.Encode()); !ok || again != e {
				t.Errorf("%+v comes back as %+v", e, again)
			}
		}
	})
}

func TestAnAddressMayHoldAnyByte(t *testing.T) {
	want := Endpoint{"unix", "@a\x00\xff\"", "", "m", 1 << 60, 12, 9}
	if got, ok := Decode(want.Encode()); !ok || got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
