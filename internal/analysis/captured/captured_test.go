package captured

import (
	"bytes"
	"encoding/json"
	"reflect"
	"strings"
	"testing"
)

var samples = []struct{ written, text, json string }{
	{`18446744073709551615`, `18446744073709551615`, ``},
	{` { "b" : [ -1.5e3 , null, 0 ] , "a":true}`, `{b: [-1.5e3, nil, 0], a: true}`, `{"b":[-1.5e3,null,0],"a":true}`},
	{`"é\"\u001b<"`, `"é\"\x1b<"`, ``},
	{`{"a b":{},"-3":[],"$cut":"2 more"}`, `{"a b": {}, -3: [], <left out: 2 more>}`, ``},
	{`{"$map":[[[1],"x"],{"$cut":"1 more"}]}`, `{[1]: "x", <left out: 1 more>}`, ``},
	{`[{"$text":"a\nb"},{"$deep":"*T"},{"$ref":"v[0]"}]`, `[<a\nb>, <not read: *T>, <same as v[0]>]`, ``},
	{`{"$chan":4}`, `<chan not yet used>`, `{"$chan":null}`},
	{`{"$typed":["ptr","*uint8",{"$typed":["uint8","uint8",200]}]}`, `200`, `200`},
	{`{"$typed":[1]}`, `{"$typed": [1]}`, ``},
}

func TestParseAndPrint(t *testing.T) {
	for _, sample := range samples {
		v, err := Parse([]byte(sample.written), nil)
		if err != nil {
			t.Fatalf("%s: %v", sample.written, err)
		}
		if sample.json == "" {
			sample.json = sample.written
		}
		if text, encoded := v.Format(nil), v.AppendJSON(nil); text != sample.text || string(encoded) != sample.json {
			t.Errorf("%s: got %s and %s, want %s and %s", sample.written, text, encoded, sample.text, sample.json)
		}
	}
}

func TestParseRefusesDamage(t *testing.T) {
	for _, text := range []string{`[1,]`, `[1 2]`, `[,1]`, `{"a"1}`, `{a:1}`, `{"a":`, `"a`, `"a\`, `"\x"`, "\"\n\"", `01`, `1x`, `nil`, `]`, `1 2`, `{}}`, `{"$typed":["int"]}`, `{"$typed":["int","",1]`, strings.Repeat("[", 1<<20)} {
		if v, err := Parse([]byte(text), nil); err == nil {
			t.Errorf("%.20s: got %+v", text, v)
		}
	}
}

func TestTypes(t *testing.T) {
	v, _ := Parse([]byte(`{"$typed":["ptr","*T",{"$typed":["map","T",{},0,""]}]}`), nil)
	want := &Type{Kind: "ptr", Name: "*T", Elem: &Type{Kind: "map", Name: "T", Zero: &Value{Kind: Literal, Text: "0"}, Key: &Value{Kind: String}}}
	if !reflect.DeepEqual(v.Type, want) {
		t.Errorf("got %+v of %+v", v.Type, v.Type.Elem)
	}
	mark := ParseMark([]byte(`{"a":1,"ok":true,"b":[2,3]}`), uint64(reflect.Uint8|reflect.Float32<<4))
	if a, b := mark.Child("a"), mark.Child("b"); a.Type.Kind != "uint8" || b.Child("0").Type.Kind != "float32" || b.Child("1").Type != nil {
		t.Errorf("got %+v and %+v", a, b)
	}
}

// FuzzParse requires that all JSON is read, and that nothing else is ever printed as JSON.
func FuzzParse(f *testing.F) {
	for _, sample := range samples {
		f.Add([]byte(sample.written))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		if v, err := Parse(text, nil); err != nil && json.Valid(text) && !bytes.Contains(text, []byte("$typed")) || !json.Valid(v.AppendJSON(nil)) {
			t.Errorf("got %s, %v", v.AppendJSON(nil), err)
		}
	})
}
