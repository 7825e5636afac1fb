package viewer

import (
	"cmp"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

// The requests go straight to the handler, so the hosts that they name are only text.
func TestServerAnswersOnlyItsOwnPage(t *testing.T) {
	run := stuck(t)
	server := must(New(run, Options{})).NewServer(&net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: 7070})
	for _, c := range []struct {
		name, path, host, headers, body string
		want                            int
	}{
		{name: "the page", path: "/SECRET/", want: 200},
		{name: "a script", path: "/SECRET/main.js", headers: "Sec-Fetch-Site=same-origin", want: 200},
		{name: "a question", path: "/SECRET/api/layout", headers: "Origin=http://127.0.0.1:7070", body: "{}", want: 200},
		{name: "through a tunnel", path: "/SECRET/", host: "localhost:9000", want: 200},
		{name: "a link from elsewhere", path: "/SECRET/", headers: "Sec-Fetch-Site=cross-site Sec-Fetch-Dest=document", want: 200},
		{name: "without the last slash", path: "/SECRET", want: 303},

		{name: "no secret", path: "/", want: 404},
		{name: "data without the secret", path: "/api/resource?name=run", want: 404},
		{name: "a longer secret", path: "/SECRETx/", want: 404},
		{name: "another host's name", path: "/SECRET/", host: "site.example:7070", want: 403},
		{name: "a name that begins like loopback", path: "/SECRET/", host: "127.0.0.1.site.example", want: 403},
		{name: "another origin", path: "/SECRET/api/layout", headers: "Origin=http://site.example", body: "{}", want: 403},
		{name: "another port's page", path: "/SECRET/api/replay", headers: "Origin=http://127.0.0.1:8080", body: "{}", want: 403},
		{name: "a file's page", path: "/SECRET/api/layout", headers: "Origin=null", body: "{}", want: 403},
		{name: "another site's script tag", path: "/SECRET/main.js", headers: "Sec-Fetch-Site=cross-site Sec-Fetch-Dest=script", want: 403},
		{name: "another site's frame", path: "/SECRET/", headers: "Sec-Fetch-Site=same-site Sec-Fetch-Dest=iframe", want: 403},
		{name: "a link to data", path: "/SECRET/api/resource?name=run", headers: "Sec-Fetch-Site=cross-site Sec-Fetch-Dest=document", want: 403},

		{name: "a parent folder", path: "/SECRET/../server.go", want: 404},
		{name: "an escaped parent", path: "/SECRET/..%2fserver.go", want: 404},
		{name: "backslashes", path: "/SECRET/..%5cserver.go", want: 404},
		{name: "the run's own trace", path: "/SECRET/" + run.Processes[0].Trace.Path, want: 404},
		{name: "a cut outside the run", path: "/SECRET/api/resource?name=cut/../early", want: 404},
		{name: "a match with no model", path: "/SECRET/api/resource?name=match", want: 404},

		{name: "a replay by a link", path: "/SECRET/api/replay", want: 405},
		{name: "a replay that is not allowed", path: "/SECRET/api/replay", body: `{"id":"main@1"}`, want: 400},
		{name: "not JSON", path: "/SECRET/api/scene", body: "<", want: 400},
		{name: "too long a question", path: "/SECRET/api/layout", body: strings.Repeat(" ", maxQuestion) + "{}", want: 400},
		{name: "too wide a window", path: "/SECRET/api/scene", body: `{"to":1e18,"bin":1}`, want: 400},
		{name: "no such event", path: "/SECRET/api/detail", body: `{"id":"<i>"}`, want: 400},
	} {
		method := http.MethodGet
		if c.body != "" {
			method = http.MethodPost
		}
		request, response := httptest.NewRequest(method, strings.Replace(c.path, "SECRET", server.secret, 1), strings.NewReader(c.body)), httptest.NewRecorder()
		request.Host = cmp.Or(c.host, "127.0.0.1:7070")
		for header := range strings.FieldsSeq(c.headers) {
			name, value, _ := strings.Cut(header, "=")
			request.Header.Set(name, value)
		}
		server.ServeHTTP(response, request)
		switch header := response.Header(); {
		case response.Code != c.want:
			t.Errorf("%s: status %d, want %d: %.200s", c.name, response.Code, c.want, response.Body)
		case header.Get("Content-Security-Policy") != policy || header.Get("Access-Control-Allow-Origin") != "":
			t.Errorf("%s: the headers are %v", c.name, header)
		case c.want >= 400 && (!strings.HasPrefix(header.Get("Content-Type"), "text/plain") || strings.Contains(response.Body.String(), server.secret)):
			t.Errorf("%s: the refusal is %s: %s", c.name, header.Get("Content-Type"), response.Body)
		}
	}
}
