package mcp

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"hamr/internal/memory"
)

// Stdio serves one client until its input or ctx ends.
func Stdio(ctx context.Context, a Agent, version string, in io.Reader, out io.Writer) error {
	err := newServer(a, version).Run(ctx, &pipe{in: in, out: out, lines: make(chan []byte), closed: make(chan struct{})})
	if ctx.Err() != nil {
		return nil
	}
	return err
}

// pipe carries a message on each line. The SDK's own transport ends the session at one bad line,
// and cancels the calls under way when the input ends, which would lose a script's last "remember".
type pipe struct {
	in    io.Reader
	lines chan []byte
	err   error    // why lines was closed
	open  sync.Map // jsonrpc.ID → a channel that its answer closes

	writing sync.Mutex
	out     io.Writer

	closing sync.Once
	closed  chan struct{}
}

// lastCallsPatience is how long calls may take once the input has ended.
const lastCallsPatience = 30 * time.Second

func (p *pipe) Connect(context.Context) (sdk.Connection, error) {
	go func() { // nothing can interrupt a read of standard input, so this may outlive the session
		defer close(p.lines)
		scanner := bufio.NewScanner(p.in)
		for scanner.Buffer(nil, memory.MaxBodyBytes); scanner.Scan(); {
			select {
			case p.lines <- bytes.Clone(scanner.Bytes()):
			case <-p.closed:
				return
			}
		}
		p.err = scanner.Err()
	}()
	return p, nil
}

func (p *pipe) Read(ctx context.Context) (jsonrpc.Message, error) {
	for {
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-p.closed:
			return nil, io.EOF
		case line, more := <-p.lines:
			if !more {
				p.awaitAnswers()
				return nil, cmp.Or(p.err, io.EOF)
			}
			if message, err := p.decode(line); message != nil || err != nil {
				return message, err
			}
		}
	}
}

// decode returns a line's message. If it has none, it answers the line itself.
func (p *pipe) decode(line []byte) (jsonrpc.Message, error) {
	if len(bytes.TrimSpace(line)) == 0 {
		return nil, nil
	}
	message, err := jsonrpc.DecodeMessage(line)
	if err != nil {
		code := jsonrpc.CodeParseError
		if json.Valid(line) {
			code = jsonrpc.CodeInvalidRequest
		}
		return nil, p.send(fmt.Appendf(nil, `{"jsonrpc":"2.0","id":null,"error":{"code":%d,"message":"each line must be one JSON-RPC 2.0 message"}}`, code))
	}
	if r, ok := message.(*jsonrpc.Request); ok && r.IsCall() && r.Method != "subscriptions/listen" { // which has no end
		p.open.LoadOrStore(r.ID, make(chan struct{}))
	}
	return message, nil
}

func (p *pipe) awaitAnswers() {
	timeout := time.After(lastCallsPatience)
	for _, answered := range p.open.Range {
		select {
		case <-answered.(chan struct{}):
		case <-p.closed:
			return
		case <-timeout:
			return
		}
	}
}

func (p *pipe) Write(_ context.Context, message jsonrpc.Message) error {
	if r, ok := message.(*jsonrpc.Response); ok {
		defer func() { // only once it is written
			if answered, open := p.open.LoadAndDelete(r.ID); open {
				close(answered.(chan struct{}))
			}
		}()
	}
	line, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	return p.send(line)
}

func (p *pipe) send(line []byte) error {
	p.writing.Lock()
	defer p.writing.Unlock()
	_, err := p.out.Write(append(line, '\n'))
	return err
}

func (p *pipe) Close() error {
	p.closing.Do(func() { close(p.closed) })
	return nil
}

func (p *pipe) SessionID() string { return "" }
