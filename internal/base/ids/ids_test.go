package ids

import (
	"hash/fnv"
	"strconv"
	"testing"
)

func TestIDs(t *testing.T) {
	hash := fnv.New64a()
	hash.Write([]byte("main.1.1.1.1.1.1.1.1.2"))
	for _, test := range []struct{ got, want string }{
		{Child(Main, 2), "main.2"},
		{Child("main.1.1.1.1.1.1.1", 2), "main.1.1.1.1.1.1.1.2"},
		{Child("main.1.1.1.1.1.1.1.1", 2), "x" + strconv.FormatUint(hash.Sum64(), 36)},
		{Child("TestWithAVeryLongName/and.more", 1), "TestWithAVeryLongName/and.more.1"},
		{Child(string(AppendObject([]byte(Main), Made, 3)), 2), "main:3.2"},
		{string(AppendObject([]byte(Main), Touched, 3)), "main:t3"},
		{Adopted(Main, 2), "main.2f"},
		{Parentless("net/http.(*Server).Serve.func1", 2), "by-Serve.2"},
		{Parentless("", 1), "by-unknown.1"},
		{Test("TestPut", 2), "TestPut~2"},
		{Test("TestPut/v1.2:a@b", 1), "TestPut/v1%2E2%3Aa%40b"},
		{Test("main", 1), "%6Dain"},
	} {
		if test.got != test.want {
			t.Errorf("got %s, want %s", test.got, test.want)
		}
	}
}
