package fakeslack

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/gorilla/websocket"
)

// AppToken is the only app-level token that the fake accepts.
const AppToken = "xapp-1-fake-token"

const (
	ackWithin    = 3 * time.Second
	pingEvery    = 10 * time.Second
	mostReplies  = 5 // to one response URL
	socketPath   = "/link/"
	responsePath = "/commands/"
)

// Reply is what an app answered to a command, with its acknowledgement or at the response URL.
type Reply struct {
	Post
	// Public is set when the whole channel sees it, and not only the asker.
	Public bool
}

// Command is a slash command that the app has acknowledged.
type Command struct {
	acknowledged chan struct{}
	replies      chan Reply
	uses         int
}

// Reply waits for the app's next reply.
func (c *Command) Reply(ctx context.Context) (Reply, error) {
	select {
	case reply := <-c.replies:
		return reply, nil
	case <-ctx.Done():
		return Reply{}, fmt.Errorf("wait for a reply: %w", ctx.Err())
	}
}

// socketMode is Slack's side of Socket Mode: apps.connections.open gives a URL that works once, the connection starts
// with hello, and each envelope must be acknowledged by its id within three seconds.
type socketMode struct {
	// connection holds the open connection while nobody writes to it.
	connection chan *websocket.Conn

	mu       sync.Mutex
	issued   int
	tickets  map[string]bool
	commands map[string]*Command // by envelope id
}

func newSocketMode() *socketMode {
	return &socketMode{connection: make(chan *websocket.Conn, 1), tickets: map[string]bool{}, commands: map[string]*Command{}}
}

func (m *socketMode) open(r *http.Request) answer {
	// This method takes its token only in the header.
	switch strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ") {
	case AppToken:
	case "":
		return answer{Error: "not_authed"}
	case Token:
		return answer{Error: "not_allowed_token_type"}
	default:
		return answer{Error: "invalid_auth"}
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.issued++
	ticket := fmt.Sprint("ticket-", m.issued)
	m.tickets[ticket] = true
	return answer{URL: "ws://" + r.Host + socketPath + "?ticket=" + ticket + "&app_id=A0FAKE"}
}

func (m *socketMode) redeem(ticket string) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	valid := m.tickets[ticket]
	delete(m.tickets, ticket)
	return valid
}

func (m *socketMode) serveSocket(w http.ResponseWriter, r *http.Request) {
	if !m.redeem(r.FormValue("ticket")) {
		http.Error(w, "invalid ticket", http.StatusUnauthorized)
		return
	}
	upgrader := websocket.Upgrader{CheckOrigin: func(*http.Request) bool { return true }}
	conn, err := upgrader.Upgrade(w, r, nil)
	if err != nil {
		return
	}
	defer conn.Close()
	const hello = `{"type":"hello","num_connections":1,"connection_info":{"app_id":"A0FAKE"},"debug_info":{"host":"fake","approximate_connection_time":3600}}`
	if conn.WriteMessage(websocket.TextMessage, []byte(hello)) != nil {
		return
	}
	select {
	case <-m.connection: // the newest connection gets the commands
	default:
	}
	m.connection <- conn
	go ping(conn)
	for {
		var ack struct {
			EnvelopeID string          `json:"envelope_id"`
			Payload    json.RawMessage `json:"payload"`
		}
		if conn.ReadJSON(&ack) != nil {
			return
		}
		m.acknowledge(ack.EnvelopeID, ack.Payload)
	}
}

func ping(conn *websocket.Conn) {
	for conn.WriteControl(websocket.PingMessage, nil, time.Now().Add(pingEvery)) == nil {
		time.Sleep(pingEvery)
	}
}

func (m *socketMode) acknowledge(envelope string, payload []byte) {
	m.mu.Lock()
	defer m.mu.Unlock()
	command := m.commands[envelope]
	if command == nil {
		return
	}
	if reply, refusal := readReply(payload); refusal == "" {
		command.replies <- reply
	}
	select {
	case command.acknowledged <- struct{}{}:
	default:
	}
}

func readReply(payload []byte) (reply Reply, refusal string) {
	var message struct {
		Text         string          `json:"text"`
		Blocks       json.RawMessage `json:"blocks"`
		ResponseType string          `json:"response_type"`
	}
	if json.Unmarshal(payload, &message) != nil {
		return reply, "invalid_payload"
	}
	blocks, refusal := checkMessage(message.Text, message.Blocks)
	return Reply{Post{Text: message.Text, Blocks: blocks}, message.ResponseType == "in_channel"}, refusal
}

func (m *socketMode) serveResponse(w http.ResponseWriter, r *http.Request) {
	var payload json.RawMessage
	_ = json.NewDecoder(r.Body).Decode(&payload) // readReply refuses what is not JSON
	reply, refusal := readReply(payload)
	m.mu.Lock()
	defer m.mu.Unlock()
	switch command := m.commands[r.PathValue("envelope")]; {
	case command == nil || command.uses == mostReplies:
		http.Error(w, "used_url", http.StatusNotFound)
	case refusal != "":
		http.Error(w, refusal, http.StatusBadRequest)
	default:
		command.uses++
		command.replies <- reply
		_, _ = fmt.Fprint(w, "ok")
	}
}

type envelope struct {
	ID             string         `json:"envelope_id"`
	Type           string         `json:"type"`
	AcceptsPayload bool           `json:"accepts_response_payload"`
	Payload        commandPayload `json:"payload"`
}

type commandPayload struct {
	TeamID      string `json:"team_id"`
	ChannelID   string `json:"channel_id"`
	ChannelName string `json:"channel_name"`
	UserID      string `json:"user_id"`
	Command     string `json:"command"`
	Text        string `json:"text"`
	AppID       string `json:"api_app_id"`
	// Slack sends this flag as text.
	Enterprise  string `json:"is_enterprise_install"`
	ResponseURL string `json:"response_url"`
}

func (m *socketMode) newCommand() (id string, command *Command) {
	m.mu.Lock()
	defer m.mu.Unlock()
	id = fmt.Sprint("envelope-", len(m.commands)+1)
	m.commands[id] = &Command{acknowledged: make(chan struct{}, 1), replies: make(chan Reply, 1+mostReplies)}
	return id, m.commands[id]
}

func (m *socketMode) awaitConnection(ctx context.Context) (*websocket.Conn, error) {
	select {
	case conn := <-m.connection:
		return conn, nil
	case <-ctx.Done():
		return nil, fmt.Errorf("wait for the app to connect: %w", ctx.Err())
	}
}

// Command types /payrecon and the text in a channel, once the app is connected. It fails unless the app acknowledges in time.
func (s *Server) Command(ctx context.Context, channelID, channelName, text string) (*Command, error) {
	conn, err := s.socket.awaitConnection(ctx)
	if err != nil {
		return nil, err
	}
	id, command := s.socket.newCommand()
	err = conn.WriteJSON(envelope{id, "slash_commands", true, commandPayload{
		TeamID: "T0FAKE", ChannelID: channelID, ChannelName: channelName, UserID: "U0FAKE", AppID: "A0FAKE", Enterprise: "false",
		Command: "/payrecon", Text: strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(text),
		ResponseURL: strings.TrimSuffix(s.APIURL, APIPath) + responsePath + id,
	}})
	if err != nil {
		return nil, err
	}
	s.socket.connection <- conn
	select {
	case <-command.acknowledged:
		return command, nil
	case <-time.After(ackWithin):
		return nil, errors.New("operation_timeout")
	}
}

// Refresh tells the app to connect again, as Slack does every few hours. The old connection gets no more commands.
func (s *Server) Refresh(ctx context.Context) error {
	conn, err := s.socket.awaitConnection(ctx)
	if err != nil {
		return err
	}
	return conn.WriteMessage(websocket.TextMessage, []byte(`{"type":"disconnect","reason":"refresh_requested","debug_info":{"host":"fake"}}`))
}
