package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
)

// A Process is one that listens for a console.
type Process struct {
	Agent   string `json:"-"`
	ID      string `json:"id"` // unique for its agent
	Program string `json:"program"`
	PID     int    `json:"pid"`
}

// An Absence is an agent that a result lacks, wholly or in part.
type Absence struct {
	Agent string
	Why   string
}

func (a Absence) String() string { return "agent " + a.Agent + ": " + a.Why }

// A Survey is who was in a cluster at one time. Its lists are sorted by agent.
type Survey struct {
	Agents    []string // those that answered
	Processes []Process
	Missing   []Absence
	// Doubt, if not empty, says why Missing may be incomplete.
	Doubt string
}

// A surveyAnswer is an agent's answer to a survey.
type surveyAnswer struct {
	Protocol  int       `json:"protocol"`
	Agent     string    `json:"agent"`
	Processes []Process `json:"processes"`
	Error     string    `json:"error,omitempty"`
	TooLong   bool      `json:"tooLong,omitempty"` // for one message, so the whole answer must be fetched on a link
}

const (
	// How long a survey waits for agents that it does not know of: with a roster that should have named them, and without.
	briefWait = 200 * time.Millisecond
	blindWait = time.Second
)

// Survey asks every agent for its processes.
func (c *Cluster) Survey(ctx context.Context) (*Survey, error) {
	survey, wait := &Survey{}, briefWait
	expected, err := c.enrolled(ctx)
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	} else if err != nil {
		wait = blindWait
		if len(c.expected) == 0 {
			survey.Doubt = fmt.Sprintf("an agent that is down would go unnoticed, because there is no roster: %v; name the agents with --agents", c.explain(err))
		}
	}
	answers, err := c.gather(ctx, wait)
	if err != nil {
		return nil, err
	}
	c.askLate(ctx, slices.Concat(expected, c.expected), answers)
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	for _, name := range slices.Sorted(maps.Keys(answers)) {
		answer := answers[name]
		if answer.TooLong && answer.Protocol == protocolVersion {
			answer = c.askOnLink(ctx, name)
		}
		if answer.Protocol != protocolVersion {
			answer.Error = fmt.Sprintf("it speaks protocol %d and this ddgen speaks %d; use one release on both", answer.Protocol, protocolVersion)
		}
		if answer.Error != "" {
			survey.Missing = append(survey.Missing, Absence{Agent: name, Why: answer.Error})
			continue
		}
		survey.Agents = append(survey.Agents, name)
		for _, process := range answer.Processes {
			process.Agent = name
			survey.Processes = append(survey.Processes, process)
		}
	}
	if len(answers) == 0 {
		c.mutex.Lock()
		defer c.mutex.Unlock()
		return nil, cmp.Or(c.refusal, fmt.Errorf("no agent has joined cluster %q; start 'ddgen agent' on each machine", c.name))
	}
	return survey, nil
}

// gather returns the answers of all agents that answer before a silence of the given length.
func (c *Cluster) gather(ctx context.Context, silence time.Duration) (map[string]surveyAnswer, error) {
	inbox, err := c.nats.SubscribeSync(c.nats.NewInbox())
	if err != nil {
		return nil, c.explain(err)
	}
	defer func() { _ = inbox.Unsubscribe() }() // a closed connection has no subscriptions
	if err := c.nats.PublishRequest(c.subject("survey"), inbox.Subject, nil); err != nil {
		return nil, c.explain(err)
	}
	answers := map[string]surveyAnswer{}
	for ctx.Err() == nil {
		message, err := inbox.NextMsg(silence)
		if errors.Is(err, nats.ErrTimeout) || errors.Is(err, nats.ErrNoResponders) {
			return answers, nil
		} else if err != nil {
			return nil, c.explain(err)
		}
		var answer surveyAnswer
		if json.Unmarshal(message.Data, &answer) != nil || !namePattern.MatchString(answer.Agent) {
			continue
		}
		if _, twice := answers[answer.Agent]; twice {
			answer.Error, answer.TooLong = "two agents have that name; give one another with --name", false
		}
		answers[answer.Agent] = answer
	}
	return nil, context.Cause(ctx)
}

// askLate asks by name for the agents that have not answered, which tells the slow from the gone.
// It adds an answer for each of them, whose Error says why if the agent gave none.
func (c *Cluster) askLate(ctx context.Context, names []string, answers map[string]surveyAnswer) {
	slices.Sort(names)
	names = slices.DeleteFunc(slices.Compact(names), func(name string) bool {
		_, answered := answers[name]
		return answered || !namePattern.MatchString(name)
	})
	late, errs := make([]surveyAnswer, len(names)), make([]error, len(names))
	var asking sync.WaitGroup
	for i, name := range names {
		asking.Go(func() { late[i], errs[i] = c.ask(ctx, name) })
	}
	asking.Wait()
	for i, name := range names {
		if errors.Is(errs[i], nats.ErrNoResponders) {
			late[i] = surveyAnswer{Protocol: protocolVersion, Error: "it is not connected to NATS"}
		} else if errs[i] != nil {
			late[i] = surveyAnswer{Protocol: protocolVersion, Error: c.explain(errs[i]).Error()}
		}
		answers[name] = late[i]
	}
}

func (c *Cluster) ask(ctx context.Context, agent string) (answer surveyAnswer, err error) {
	ctx, cancel := context.WithTimeout(ctx, silenceLimit)
	defer cancel()
	message, err := c.nats.RequestWithContext(ctx, c.subject("agent", agent, "survey"), nil)
	if err != nil {
		return answer, err
	}
	err = json.Unmarshal(message.Data, &answer)
	return answer, err
}

// askOnLink fetches an answer that one message cannot hold. A failure is the answer's Error.
func (c *Cluster) askOnLink(ctx context.Context, agent string) (answer surveyAnswer) {
	l, err := c.open(ctx, agent, "list", linkRequest{})
	if err == nil {
		defer l.Close()
		defer context.AfterFunc(ctx, func() { l.end(context.Cause(ctx)) })()
		err = json.NewDecoder(l).Decode(&answer)
	}
	if err != nil {
		return surveyAnswer{Protocol: protocolVersion, Agent: agent, Error: "it did not send its list of processes: " + err.Error()}
	}
	return answer
}

// Dial connects to a process's control point. If its agent or NATS is lost, the
// connection fails with that cause, and the agent, if it lives, hangs up on the process.
func (c *Cluster) Dial(ctx context.Context, process Process) (io.ReadWriteCloser, error) {
	l, err := c.open(ctx, process.Agent, "dial", linkRequest{Process: process.ID})
	if err != nil {
		return nil, fmt.Errorf("agent %s: %w", process.Agent, err)
	}
	return connection{link: l, agent: process.Agent}, nil
}

// A connection is a link whose errors name the agent.
type connection struct {
	*link
	agent string
}

func (c connection) Read(buffer []byte) (int, error) { return c.annotate(c.link.Read(buffer)) }

func (c connection) Write(data []byte) (int, error) { return c.annotate(c.link.Write(data)) }

func (c connection) annotate(count int, err error) (int, error) {
	if err == nil || errors.Is(err, io.EOF) {
		return count, err
	}
	return count, fmt.Errorf("agent %s: %w", c.agent, err)
}
