//go:build live

// Package clients tests hamr with the official clients of Ollama, OpenAI and
// Anthropic. It is a module of its own so that hamr does not depend on them.
package clients

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/anthropics/anthropic-sdk-go/v2"
	anthropicoption "github.com/anthropics/anthropic-sdk-go/v2/option"
	ollama "github.com/ollama/ollama/api"
	"github.com/openai/openai-go/v3"
	openaioption "github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/responses"

	. "hamr/test/harness"
)

func TestMain(m *testing.M) { Main(m) }

const (
	model     = "smollm2:135m"
	maxTokens = 12
	statement = "My name is Alice and I work at Google"
	question  = "What is my name and where do I work?"
	followUp  = "Thank you. Now name a colour."
	capital   = "What is the capital of France?"
)

// A chat sends texts, the user's and the assistant's by turns, and returns the reply as its client read it.
type chat func(ctx context.Context, c *connection, texts ...string) (string, error)

// connection says how a client reaches hamr, and keeps the headers of the last reply.
type connection struct {
	url    string
	stream bool
	header http.Header
}

func (c *connection) RoundTrip(r *http.Request) (*http.Response, error) {
	response, err := http.DefaultTransport.RoundTrip(r)
	if err == nil {
		c.header = response.Header
	}
	return response, err
}

func TestOfficialClients(t *testing.T) {
	for _, server := range []struct {
		variable string
		chats    map[string]chat
	}{
		{"HAMR_LIVE_OLLAMA", map[string]chat{"ollama": ollamaChat, "completions": completions, "responses": respond, "messages": messages}},
		{"HAMR_LIVE_LLAMA", map[string]chat{"completions": completions, "responses": respond, "messages": messages}},
	} {
		t.Run(server.variable, func(t *testing.T) {
			upstream := os.Getenv(server.variable)
			if upstream == "" {
				t.Fatalf("%s is not set; run these tests with scripts/live", server.variable)
			}
			s := NewHome(t).WithEmbedder().Serve(upstream)
			for name, send := range server.chats {
				for _, stream := range []bool{true, false} {
					user := fmt.Sprintf("%s-stream-%v", name, stream)
					t.Run(user, func(t *testing.T) { remembers(t, s.As(t, user), send, stream) })
				}
			}
		})
	}
}

func remembers(t *testing.T, hamr Client, send chat, stream bool) {
	c := &connection{url: hamr.URL, stream: stream}
	say := func(texts ...string) string {
		t.Helper()
		reply, err := send(t.Context(), c, texts...)
		Must(t, err)
		Equal(t, hamr.Receipt(c.header).Get("outcome").Str, "complete")
		return reply
	}
	noted := say(statement)
	answer := say(question)
	Contains(t, hamr.Receipt(c.header).Get("block").Str, statement)
	last := say(question, answer, followUp)
	Equal(t, hamr.Transcript(), statement+"; "+noted+" | "+strings.Join([]string{question, answer, followUp, last}, "; "))

	hamr = hamr.At("/s/banned")
	hamr.AddRule("ban", "is Paris")
	c.url = hamr.URL
	censored := say(capital)
	Lacks(t, censored, "is Paris")
	Equal(t, hamr.Get("/hamr/v1/violations").Get("violations.0.kind").Str, "ban")
	Equal(t, hamr.Transcript(), capital+"; "+censored)
}

// TestCommands needs no real server: it is hamr's own replies that the clients must read.
func TestCommands(t *testing.T) {
	up := NewUpstream(t)
	s := NewHome(t).Serve(up.URL)
	for name, send := range map[string]chat{"ollama": ollamaChat, "completions": completions, "responses": respond, "messages": messages} {
		for _, stream := range []bool{true, false} {
			user := fmt.Sprintf("%s-stream-%v", name, stream)
			t.Run(user, func(t *testing.T) {
				hamr := s.As(t, user)
				c, texts := &connection{url: hamr.URL, stream: stream}, []string{}
				for _, step := range [][2]string{{"Hamr: remember " + statement, "Remembered"}, {"hamr: forget Google", statement}, {"yes", "Forgot 1 fact"}} {
					answer, err := send(t.Context(), c, append(texts, step[0])...)
					Must(t, err)
					Contains(t, answer, step[1])
					Contains(t, hamr.Receipt(c.header).Get("skipped").Str, "command")
					texts = append(texts, step[0], answer)
				}
			})
		}
	}
	Equal(t, up.Chats.Load(), 0)
}

// byTurns makes a client's messages of the texts.
func byTurns[T any](texts []string, message func(role, text string) T) (all []T) {
	for i, text := range texts {
		all = append(all, message([]string{"user", "assistant"}[i%2], text))
	}
	return all
}

// drain joins the text of a stream's events.
func drain[T any](stream interface {
	Next() bool
	Current() T
	Err() error
	Close() error
}, text func(T) string) (reply string, err error) {
	defer stream.Close()
	for stream.Next() {
		reply += text(stream.Current())
	}
	return reply, stream.Err()
}

func ollamaChat(ctx context.Context, c *connection, texts ...string) (reply string, err error) {
	base, err := url.Parse(c.url)
	if err != nil {
		return "", err
	}
	err = ollama.NewClient(base, &http.Client{Transport: c}).Chat(ctx, &ollama.ChatRequest{
		Model: model, Stream: &c.stream, Options: M{"temperature": 0, "num_predict": maxTokens},
		Messages: byTurns(texts, func(role, text string) ollama.Message { return ollama.Message{Role: role, Content: text} }),
	}, func(r ollama.ChatResponse) error {
		reply += r.Message.Content
		return nil
	})
	return reply, err
}

// openAI sends no retries, which would hide a failure, and no key of the developer's.
func (c *connection) openAI() []openaioption.RequestOption {
	return []openaioption.RequestOption{
		openaioption.WithBaseURL(c.url + "/v1"), openaioption.WithHTTPClient(&http.Client{Transport: c}),
		openaioption.WithAPIKey("unused"), openaioption.WithMaxRetries(0),
	}
}

func completions(ctx context.Context, c *connection, texts ...string) (string, error) {
	service := openai.NewChatCompletionService(c.openAI()...)
	request := openai.ChatCompletionNewParams{
		Model: model, Temperature: openai.Float(0), MaxTokens: openai.Int(maxTokens),
		Messages: byTurns(texts, func(role, text string) openai.ChatCompletionMessageParamUnion {
			if role == "user" {
				return openai.UserMessage(text)
			}
			return openai.AssistantMessage(text)
		}),
	}
	if c.stream {
		var whole openai.ChatCompletionAccumulator
		var broken error
		reply, err := drain(service.NewStreaming(ctx, request), func(chunk openai.ChatCompletionChunk) (text string) {
			if !whole.AddChunk(chunk) {
				broken = fmt.Errorf("the chunk %s is of another reply", chunk.RawJSON())
			}
			for _, choice := range chunk.Choices {
				text += choice.Delta.Content
			}
			return text
		})
		return reply, cmp.Or(err, broken)
	}
	reply, err := service.New(ctx, request)
	if err != nil {
		return "", err
	}
	return reply.Choices[0].Message.Content, nil
}

func respond(ctx context.Context, c *connection, texts ...string) (string, error) {
	service := responses.NewResponseService(c.openAI()...)
	request := responses.ResponseNewParams{Model: model, Temperature: openai.Float(0), MaxOutputTokens: openai.Int(maxTokens)}
	if len(texts) == 1 {
		request.Input.OfString = openai.String(texts[0])
	} else {
		request.Input.OfInputItemList = byTurns(texts, func(role, text string) responses.ResponseInputItemUnionParam {
			item := responses.ResponseInputItemParamOfMessage(text, responses.EasyInputMessageRole(role))
			item.OfMessage.Type = responses.EasyInputMessageTypeMessage // llama.cpp refuses an assistant's item without it
			return item
		})
	}
	if c.stream {
		return drain(service.NewStreaming(ctx, request), func(event responses.ResponseStreamEventUnion) string {
			if event.Type != "response.output_text.delta" {
				return ""
			}
			return event.Delta
		})
	}
	reply, err := service.New(ctx, request)
	if err != nil {
		return "", err
	}
	return reply.OutputText(), nil
}

func messages(ctx context.Context, c *connection, texts ...string) (string, error) {
	client := anthropic.NewClient(anthropicoption.WithoutEnvironmentDefaults(),
		anthropicoption.WithBaseURL(c.url), anthropicoption.WithHTTPClient(&http.Client{Transport: c}),
		anthropicoption.WithAPIKey("unused"), anthropicoption.WithMaxRetries(0), anthropicoption.WithJSONSet("temperature", 0))
	request := anthropic.MessageNewParams{
		Model: model, MaxTokens: maxTokens,
		Messages: byTurns(texts, func(role, text string) anthropic.MessageParam {
			if role == "user" {
				return anthropic.NewUserMessage(anthropic.NewTextBlock(text))
			}
			return anthropic.NewAssistantMessage(anthropic.NewTextBlock(text))
		}),
	}
	if c.stream {
		var whole anthropic.Message
		var broken error
		reply, err := drain(client.Messages.NewStreaming(ctx, request), func(event anthropic.MessageStreamEventUnion) string {
			broken = cmp.Or(broken, whole.Accumulate(event))
			return event.Delta.Text
		})
		return reply, cmp.Or(err, broken)
	}
	reply, err := client.Messages.New(ctx, request)
	if err != nil {
		return "", err
	}
	return reply.Content[0].Text, nil
}
