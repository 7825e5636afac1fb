package agent

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
)

// A Machine is all that an agent gives access to.
type Machine interface {
	// Processes returns those that listen for a console now.
	Processes() ([]Process, error)
	// Dial connects to one of them.
	Dial(id string) (io.ReadWriteCloser, error)
	// Traces returns the paths of the traces that may be collected.
	Traces() ([]string, error)
}

// An Agent offers a machine to a cluster.
type Agent struct {
	Name    string
	Machine Machine
	// Log is told, a line at a time and perhaps concurrently, of what consoles do.
	Log func(line string)
	// Ready is called once consoles can find the agent.
	Ready func()
}

type server struct {
	Agent
	cluster *Cluster
	life    context.Context
	stop    context.CancelFunc
	listed  atomic.Pointer[[]Process]

	mutex    sync.Mutex // orders the start of a handler with stop
	handlers sync.WaitGroup
}

// Serve answers consoles until ctx ends. Then it hangs up on them and leaves the roster.
func (c *Cluster) Serve(ctx context.Context, agent Agent) error {
	if err := checkName("an agent", agent.Name); err != nil {
		return err
	}
	// A request that is not permitted only times out, so a subscription is tried first.
	trial, err := c.nats.SubscribeSync(c.subject("link", rand.Text(), toAgent))
	if err != nil {
		return c.explain(err)
	} else if err := errors.Join(c.confirm(), trial.Unsubscribe()); err != nil {
		return err
	}
	if _, err := c.ask(ctx, agent.Name); err == nil {
		return fmt.Errorf("cluster %q already has an agent named %s; choose another name with --name", c.name, agent.Name)
	}
	s := &server{Agent: agent, cluster: c}
	s.life, s.stop = context.WithCancel(ctx)
	defer s.drain()
	for subject, handle := range map[string]nats.MsgHandler{
		c.subject("survey"):                       s.answerSurvey,
		c.subject("agent", agent.Name, "survey"):  s.answerSurvey,
		c.subject("agent", agent.Name, "list"):    s.opener(s.answerOnLink),
		c.subject("agent", agent.Name, "dial"):    s.opener(s.dial),
		c.subject("agent", agent.Name, "collect"): s.opener(s.collect),
	} {
		subscription, err := c.nats.Subscribe(subject, handle)
		if err != nil {
			return c.explain(err)
		}
		defer func() { _ = subscription.Unsubscribe() }() // a closed connection has no subscriptions
	}
	if err := c.confirm(); err != nil {
		return err
	}
	return s.stayEnrolled()
}

// confirm waits until the server has seen the subscriptions so far, and fails if it has refused one.
func (c *Cluster) confirm() error {
	if err := c.nats.FlushTimeout(silenceLimit); err != nil {
		return c.explain(err)
	}
	if err := c.nats.LastError(); errors.Is(err, nats.ErrPermissionViolation) {
		return err
	}
	return nil
}

func (s *server) drain() {
	s.mutex.Lock()
	s.stop()
	s.mutex.Unlock()
	s.handlers.Wait()
}

// stayEnrolled keeps the agent on the roster until it stops. It fails if NATS turns the agent away for good.
func (s *server) stayEnrolled() error {
	c := s.cluster
	changes := c.nats.StatusChanged(nats.CONNECTED, nats.RECONNECTING, nats.CLOSED)
	defer c.nats.RemoveStatusListener(changes)
	renewal := time.Tick(rosterLifetime / 60)
	err := c.enroll(s.life, s.Name)
	if err != nil && s.life.Err() == nil {
		s.Log(fmt.Sprintf("not on the roster, so consoles will miss this agent only if they name it with --agents: %v", c.explain(err)))
	}
	s.Ready()
	for enrolled := err == nil; ; enrolled = c.enroll(s.life, s.Name) == nil || enrolled {
		select {
		case <-renewal:
		case status := <-changes:
			switch status {
			case nats.CLOSED:
				return errors.Join(errDisconnected, c.nats.LastError())
			case nats.RECONNECTING:
				s.Log("lost NATS, and let go of all processes; trying again")
			default:
				s.Log("connected to NATS again")
			}
		case <-s.life.Done():
			if enrolled && c.nats.IsConnected() {
				if err := c.withdraw(s.Name); err != nil {
					s.Log(fmt.Sprintf("cannot leave the roster: %v", c.explain(err)))
				}
			}
			return nil
		}
	}
}

// surveyAnswer returns the answer to a survey.
func (s *server) surveyAnswer() []byte {
	answer := surveyAnswer{Protocol: protocolVersion, Agent: s.Name}
	var err error
	answer.Processes, err = s.list()
	if err != nil {
		answer.Error = "it cannot list its processes: " + err.Error()
	}
	text, _ := json.Marshal(answer) // it holds only strings and numbers
	return text
}

func (s *server) answerSurvey(request *nats.Msg) {
	if err := request.Respond(s.surveyAnswer()); errors.Is(err, nats.ErrMaxPayload) {
		text, _ := json.Marshal(surveyAnswer{Protocol: protocolVersion, Agent: s.Name, TooLong: true, Error: "its list of processes exceeds max_payload"})
		_ = request.Respond(text) // the console asks again
	}
}

// answerOnLink answers a survey on a link, which carries any length.
func (s *server) answerOnLink(linkRequest) (linkHandler, error) {
	return func(l *link) { _, _ = l.Write(s.surveyAnswer()) }, nil // the console sees that it is cut short
}

// A linkHandler serves a link until either ends.
type linkHandler func(*link)

// opener handles requests for links. prepare says what to do with one, or why not.
func (s *server) opener(prepare func(linkRequest) (linkHandler, error)) nats.MsgHandler {
	return func(request *nats.Msg) {
		l, work, err := s.accept(request.Data, prepare)
		if err != nil {
			why := []byte(err.Error())
			_ = request.Respond(why[:min(len(why), s.cluster.maxPayload())]) // the console gives up by itself
			return
		}
		_ = request.Respond(nil) // or else the link fails by itself
		go l.watch()
		go func() {
			defer s.handlers.Done()
			defer l.Close()
			defer context.AfterFunc(s.life, func() { l.end(context.Canceled) })()
			work(l)
		}()
	}
}

func (s *server) accept(text []byte, prepare func(linkRequest) (linkHandler, error)) (*link, linkHandler, error) {
	var request linkRequest
	if err := json.Unmarshal(text, &request); err != nil || !namePattern.MatchString(request.Link) {
		return nil, nil, errors.New("it does not understand the request")
	} else if request.Protocol != protocolVersion {
		return nil, nil, fmt.Errorf("it speaks protocol %d, not %d", protocolVersion, request.Protocol)
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.life.Err() != nil {
		return nil, nil, errors.New("it is stopping")
	}
	l, err := s.cluster.newLink(request.Link, toAgent, toConsole)
	if err != nil {
		return nil, nil, err
	}
	work, err := prepare(request)
	if err != nil {
		l.end(err)
		return nil, nil, err
	}
	s.handlers.Add(1)
	return l, work, nil
}

// list returns the machine's processes, and remembers them for the dials that follow.
func (s *server) list() ([]Process, error) {
	processes, err := s.Machine.Processes()
	s.listed.Store(&processes)
	return processes, err
}

func (s *server) find(id string) (Process, error) {
	named := func(p Process) bool { return p.ID == id }
	if listed := s.listed.Load(); listed != nil {
		if i := slices.IndexFunc(*listed, named); i >= 0 {
			return (*listed)[i], nil
		}
	}
	processes, err := s.list()
	if i := slices.IndexFunc(processes, named); i >= 0 {
		return processes[i], nil
	}
	return Process{}, cmp.Or(err, fmt.Errorf("no process %q listens there", id))
}

func (s *server) dial(request linkRequest) (linkHandler, error) {
	listed, err := s.find(request.Process)
	if err != nil {
		return nil, err
	}
	process, err := s.Machine.Dial(request.Process)
	if err != nil {
		return nil, err
	}
	name := fmt.Sprintf("%s (pid %d)", listed.Program, listed.PID)
	return func(l *link) {
		s.Log("a console attached to " + name)
		defer s.Log("the console left " + name)
		// A process that reads nothing must not keep the agent from hanging up.
		context.AfterFunc(l.life, func() { time.AfterFunc(heartbeat, func() { process.Close() }) })
		var down sync.WaitGroup
		down.Go(func() {
			_, _ = io.Copy(process, l) // whichever side failed, the other sees the end
			process.Close()
		})
		_, _ = io.Copy(l, process)
		l.Close()
		down.Wait()
	}, nil
}
