package viewer

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/run/launch"
	"github.com/ddgen/ddgen/internal/ui/viewer/diagram"
)

// maxQuestion bounds the body of a request, in bytes.
const maxQuestion = 4 << 20

// policy lets the page load its own files and ask its own server, and nothing else.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

// A Server is the handler of a viewer at one address.
//
// A run holds source lines and data that only its owner may read, and a page can have its program executed.
// So every path begins with a secret, which keeps out the machine's other users. A request must also name
// the server's own host and come from its own origin, which keeps out other sites that the browser shows.
type Server struct {
	address string
	secret  string
	routes  *http.ServeMux
}

// NewServer returns the handler for a listener at address, which must be on loopback.
func (v *Viewer) NewServer(address *net.TCPAddr) *Server {
	s := &Server{address: address.String(), secret: strings.ToLower(rand.Text()), routes: http.NewServeMux()}
	s.routes.HandleFunc("GET /{$}", serveFile)
	s.routes.HandleFunc("GET /{file}", serveFile)
	s.routes.HandleFunc("GET /api/resource", func(w http.ResponseWriter, r *http.Request) {
		answer(w, func() (any, error) { return locked(v, v.resource)(r.URL.Query().Get("name")) })
	})
	s.routes.Handle("POST /api/layout", asked(locked(v, func(lens diagram.Lens) (diagram.Layout, error) {
		if err := lens.Check(); err != nil {
			return diagram.Layout{}, err
		}
		return v.index.Layout(lens), nil
	})))
	s.routes.Handle("POST /api/scene", asked(locked(v, v.index.Scene)))
	s.routes.Handle("POST /api/find", asked(locked(v, v.index.Find)))
	s.routes.Handle("POST /api/detail", asked(locked(v, v.index.Detail)))
	s.routes.Handle("POST /api/replay", asked(v.replay))
	return s
}

// URL returns the page's address.
func (s *Server) URL() string { return "http://" + s.address + "/" + s.secret + "/" }

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	for name, value := range map[string]string{
		"Content-Security-Policy": policy, "X-Content-Type-Options": "nosniff", "Referrer-Policy": "same-origin",
		"Cross-Origin-Resource-Policy": "same-origin", "Cross-Origin-Opener-Policy": "same-origin", "Cache-Control": "no-store",
	} {
		w.Header().Set(name, value)
	}
	secret, rest, inside := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
	switch {
	case !isOwnOrigin(r):
		http.Error(w, "ddgen view answers only its own page", http.StatusForbidden)
	case subtle.ConstantTimeCompare([]byte(secret), []byte(s.secret)) != 1:
		http.Error(w, "open the whole address that ddgen view printed; it is new at each start", http.StatusNotFound)
	case !inside:
		http.Redirect(w, r, "/"+s.secret+"/", http.StatusSeeOther)
	case rest != "" && !fs.ValidPath(rest):
		http.NotFound(w, r)
	default:
		http.StripPrefix("/"+s.secret, s.routes).ServeHTTP(w, r)
	}
}

// isOwnOrigin reports whether a request is addressed to loopback, and is not made by another site's page.
// The port may be any, since a tunnel can change it. A link from elsewhere may lead to the page itself.
func isOwnOrigin(r *http.Request) bool {
	host, port, err := net.SplitHostPort(r.Host)
	if _, notPort := strconv.ParseUint(port, 10, 16); err != nil || notPort != nil {
		host = r.Host
	}
	if host != "localhost" && !net.ParseIP(host).IsLoopback() {
		return false
	}
	if origin := r.Header.Get("Origin"); origin != "" && origin != "http://"+r.Host {
		return false
	}
	switch r.Header.Get("Sec-Fetch-Site") {
	case "", "none", "same-origin":
		return true
	}
	return r.Method == http.MethodGet && r.Header.Get("Sec-Fetch-Dest") == "document" && strings.Count(r.URL.Path, "/") <= 2
}

// contentTypes does not come from package mime, whose answers depend on the machine.
var contentTypes = map[string]string{".html": "text/html", ".css": "text/css", ".js": "text/javascript"}

func serveFile(w http.ResponseWriter, r *http.Request) {
	name := cmp.Or(r.PathValue("file"), "index.html")
	content, err := pageFiles.ReadFile("page/" + name)
	if err != nil {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", contentTypes[path.Ext(name)]+"; charset=utf-8")
	_, _ = w.Write(content) // a browser that has gone needs no answer
}

// locked returns ask with the viewer's mutex held around it.
func locked[Q, A any](v *Viewer, ask func(Q) (A, error)) func(Q) (A, error) {
	return func(question Q) (A, error) {
		v.mutex.Lock()
		defer v.mutex.Unlock()
		return ask(question)
	}
}

// asked makes a handler of a function whose argument and result are JSON.
func asked[Q, A any](ask func(Q) (A, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		answer(w, func() (any, error) {
			var question Q
			if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxQuestion)).Decode(&question); err != nil {
				return nil, err
			}
			return ask(question)
		})
	}
}

func answer(w http.ResponseWriter, produce func() (any, error)) {
	value, err := produce()
	var encoded []byte
	if err == nil {
		encoded, err = json.Marshal(value)
	}
	switch {
	case errors.Is(err, errNoResource):
		http.Error(w, err.Error(), http.StatusNotFound)
	case err != nil:
		http.Error(w, display.Clip(err.Error(), maxText), http.StatusBadRequest)
	default:
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(encoded) // as in serveFile
	}
}

// Serve shows run on a port of loopback, or on any free one if port is 0, until a signal or ctx ends it.
// It calls ready with the page's address once the run has been read.
func Serve(ctx context.Context, run *history.Run, options Options, port uint16, ready func(url string) error) error {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: int(port)})
	if err != nil {
		return fmt.Errorf("cannot serve on port %d: %w", port, err)
	}
	defer listener.Close()
	v, err := New(run, options)
	if err != nil {
		return err
	}
	defer v.Close()
	ctx, release := launch.Interruptible(ctx)
	defer release()
	handler := v.NewServer(listener.Addr().(*net.TCPAddr))
	if err := ready(handler.URL()); err != nil {
		return err
	}
	server := &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second}
	defer context.AfterFunc(ctx, func() { server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// OpenBrowser asks the desktop to show a page. If it cannot, the user still has the address.
func OpenBrowser(url string) {
	words := []string{"xdg-open"}
	switch {
	case os.Getenv("BROWSER") != "":
		words = []string{os.Getenv("BROWSER")}
	case runtime.GOOS == "darwin":
		words = []string{"open"}
	case runtime.GOOS == "windows":
		words = []string{"rundll32", "url.dll,FileProtocolHandler"}
	case os.Getenv("DISPLAY") == "" && os.Getenv("WAYLAND_DISPLAY") == "":
		return // xdg-open would take over the terminal with a text browser
	}
	if opener := exec.Command(words[0], append(words[1:], url)...); opener.Start() == nil {
		go func() { _ = opener.Wait() }()
	}
}
