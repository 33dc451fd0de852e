package codex

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/session-runner/internal/agent"
)

// conversation is one life of the program.
type conversation struct {
	*agent.Launch
	peer *agent.Peer
	// calls say what to do with each reply, by the id of its request.
	calls map[string]func(message) error
	// thread is empty until the program is ready. turn is empty between turns, and while one is being started.
	thread, turn string
	starting     bool
	// steering are the messages sent during the turn, until the program takes them in.
	steering []steer
	answer   string
	// items are the calls under way, which a request for approval only names.
	items map[string]item
	usage *houlev1.Usage
	// counted is the total that each thread last gave.
	counted  map[string]int64
	resetsAt time.Time
	// prompts ends with the turn, and withdraws what it asked.
	prompts  context.Context
	withdraw context.CancelFunc
}

type steer struct {
	id string
	*agent.Message
}

// message is a request, a notification or a reply.
type message struct {
	ID     json.RawMessage
	Method string
	Params params
	Result struct{ Thread, Turn struct{ ID string } }
	Error  *struct{ Message string }
}

func run(ctx context.Context, l *agent.Launch) error {
	command, err := prepare(l, "app-server")
	if err != nil {
		return err
	}
	c := &conversation{Launch: l, peer: l.Start(ctx, command), calls: map[string]func(message) error{}, items: map[string]item{}, counted: map[string]int64{}, usage: &houlev1.Usage{}}
	defer c.peer.Stop()
	c.prompts, c.withdraw = context.WithCancel(ctx)
	defer func() { c.withdraw() }()
	c.call("initialize", object{"clientInfo": object{"name": "houle", "version": "1"}, "capabilities": object{"experimentalApi": true}}, c.open)
	ready := func() bool { return c.thread != "" && !c.starting }
	return agent.Converse(l, c.peer, "Codex", ready, c.take, func(m message) error { return c.receive(ctx, m) })
}

// call sends a request. then, if there is one, gets the reply.
func (c *conversation) call(method string, arguments object, then func(message) error) {
	id := uuid.NewString()
	if then != nil {
		c.calls[`"`+id+`"`] = then
	}
	c.peer.Send(object{"id": id, "method": method, "params": arguments})
}

func (c *conversation) receive(ctx context.Context, m message) error {
	switch then := c.calls[string(m.ID)]; {
	case m.Method == "" && then != nil:
		delete(c.calls, string(m.ID))
		return then(m)
	case m.Method != "" && m.ID != nil:
		go c.reply(c.prompts, m, c.items[m.Params.ItemID])
	case m.Method == "turn/completed" && m.Params.ThreadID == c.thread:
		c.withdraw()
		c.prompts, c.withdraw = context.WithCancel(ctx)
		c.conclude(m.Params)
	default:
		c.see(m.Method, m.Params)
	}
	return nil
}

// open starts or resumes the thread. It names no folder, which the program would record as trusted.
func (c *conversation) open(initialized message) error {
	if initialized.Error != nil {
		return fmt.Errorf("Codex refused to start: %s", initialized.Error.Message)
	}
	c.peer.Send(object{"method": "initialized"})
	method, settings := "thread/start", object{"approvalPolicy": "never"}
	if asks(c.Policy) {
		settings["approvalPolicy"] = "untrusted"
	}
	if c.Profile.Model != "" {
		settings["model"] = c.Profile.Model
	}
	if c.Resume != "" {
		method, settings["threadId"], settings["excludeTurns"], settings["cwd"] = "thread/resume", c.Resume, true, c.Dir
	}
	c.call(method, settings, func(reply message) error {
		switch {
		case reply.Error != nil && strings.Contains(reply.Error.Message, "MCP"):
			return c.NotConnected(reply.Error.Message)
		case reply.Error != nil && c.Resume != "":
			return agent.ErrCannotResume
		case reply.Error != nil:
			return agent.Classify(reply.Error.Message)
		}
		c.thread = reply.Result.Thread.ID
		c.Emit(agent.Began{Session: c.thread})
		return nil
	})
	return nil
}

func (c *conversation) take(input agent.Input) {
	said, isMessage := input.(*agent.Message)
	switch {
	case !isMessage && c.turn != "":
		c.call("turn/interrupt", object{"threadId": c.thread, "turnId": c.turn}, nil)
	case isMessage && c.turn == "":
		c.startTurn(said)
	case isMessage: // if the turn ends first, the next one takes it
		next := steer{uuid.NewString(), said}
		c.steering = append(c.steering, next)
		c.call("turn/steer", object{"threadId": c.thread, "expectedTurnId": c.turn, "clientUserMessageId": next.id, "input": inputOf(said)}, nil)
	}
}

func (c *conversation) startTurn(messages ...*agent.Message) {
	arguments := object{"threadId": c.thread, "input": inputOf(messages...)}
	if c.Profile.Effort != "" {
		arguments["effort"] = c.Profile.Effort
	}
	c.starting, c.answer = true, ""
	for _, said := range messages {
		c.Emit(agent.Delivered{Message: said})
	}
	c.call("turn/start", arguments, func(reply message) error {
		if reply.Error != nil {
			c.starting = false
			c.Emit(agent.TurnEnded{Failure: agent.Classify(reply.Error.Message)})
		}
		return nil
	})
}

func inputOf(messages ...*agent.Message) (input []object) {
	for _, said := range messages {
		if said.Text != "" {
			input = append(input, object{"type": "text", "text": said.Text})
		}
		for _, image := range said.Images {
			input = append(input, object{"type": "image", "url": agent.DataURL(image)})
		}
	}
	return input
}

func (c *conversation) heard(id string) {
	if i := slices.IndexFunc(c.steering, func(s steer) bool { return s.id == id }); i >= 0 {
		c.Emit(agent.Delivered{Message: c.steering[i].Message})
		c.steering = slices.Delete(c.steering, i, i+1)
	}
}

func (c *conversation) conclude(p params) {
	end := agent.TurnEnded{Answer: c.answer}
	switch p.Turn.Status {
	case "interrupted": // which by itself leaves its command running
		c.call("thread/backgroundTerminals/clean", object{"threadId": c.thread}, nil)
		end = agent.TurnEnded{Interrupted: true}
	case "failed":
		end = agent.TurnEnded{Failure: p.Turn.Error.classify()}
		if end.Failure.Outcome == houlev1.JobOutcome_JOB_OUTCOME_USAGE_LIMIT && !c.resetsAt.IsZero() {
			end.Failure.ResetsAt = c.resetsAt
		}
	}
	var late []*agent.Message
	for _, unheard := range c.steering {
		late = append(late, unheard.Message)
	}
	c.turn, c.starting, c.steering = "", false, nil
	if end.Failure != nil {
		for _, said := range late {
			c.Emit(agent.Bounced{Message: said, Why: "the turn failed"})
		}
	}
	if c.Emit(end); end.Failure == nil && len(late) > 0 {
		c.startTurn(late...)
	}
}
