package dialect

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"hamr/internal/lang"
)

// Tool is a function that a model may call.
type Tool struct {
	Name, Description string
	Parameters        []Parameter
}

// Parameter is a string that a tool takes.
type Parameter struct {
	Name, Description string
	Optional          bool
}

func (t Tool) json() string {
	properties, required := object{}, []string{}
	for _, p := range t.Parameters {
		if properties[p.Name] = (object{"type": "string", "description": p.Description}); !p.Optional {
			required = append(required, p.Name)
		}
	}
	parameters := object{"type": "object", "properties": properties, "required": required}
	return `{"type":"function","function":{"name":` + quote(t.Name) + `,"description":` + quote(t.Description) + `,"parameters":` + parameters.json() + `}}`
}

// TakesTools reports whether further tools can be offered without changing what the request asks for.
func (r *Request) TakesTools() bool {
	body := r.root()
	set := func(path string) bool {
		value := body.Get(path)
		return !slices.Contains([]string{"", "null", "false", `""`, "0", "[]"}, value.Raw)
	}
	// llama.cpp refuses tools with logprobs.
	others := []string{"format", "grammar", "json_schema", "structured_outputs", "guided_json", "guided_regex", "guided_choice", "guided_grammar", "functions", "logprobs"}
	return r.dialect.calling != nil && !r.Prefill && !slices.ContainsFunc(others, set) && body.Get("n").Int() <= 1 &&
		(!set("tools") || body.Get("tools").IsArray()) &&
		(!set("tool_choice") || body.Get("tool_choice").Str == "auto") &&
		(!set("response_format") || body.Get("response_format.type").Str == "text")
}

// ToolNames returns those of the client's tools.
func (r *Request) ToolNames() (names []string) {
	for _, t := range list(r.root().Get("tools")) {
		names = append(names, t.Get("function.name").Str+t.Get("custom.name").Str)
	}
	return names
}

// ToolTokens estimates what further tools add to the prompt.
func (r *Request) ToolTokens(tools []Tool) (n int) {
	for _, t := range tools {
		n += lang.PromptTokens(t.json())
	}
	if r.Fixed == 0 {
		n += toolingTokens
	}
	return n
}

// Offering returns a body with tools after any that it has.
func Offering(body string, tools []Tool) string {
	var members []string
	for _, t := range tools {
		members = append(members, t.json())
	}
	return extended(body, "tools", members)
}

// IsObject reports whether a text is a JSON object that is safe to parse.
func IsObject(text string) bool {
	return CheckNesting([]byte(text)) == nil && gjson.Valid(text) && gjson.Parse(text).IsObject()
}

func quote(text string) string { return string(gjson.AppendJSONString(nil, text)) }

func array(members []string) string { return "[" + strings.Join(members, ",") + "]" }

func (o object) json() string { return strings.TrimSpace(string(o.line())) }

// extended returns an object with further members in the array under a key.
func extended(value, key string, more []string) string {
	var members []string
	for _, m := range list(gjson.Get(value, key)) {
		members = append(members, m.Raw)
	}
	return put(value, key, array(append(members, more...)))
}

// put returns JSON with raw at a path, or with nothing there if raw is empty. All else keeps its order and its bytes.
func put(value, path, raw string) string {
	name, rest, nested := strings.Cut(path, ".")
	parent := gjson.Parse(value)
	if parent.Type != gjson.JSON {
		parent = gjson.Parse("{}")
	}
	if nested {
		raw = put(parent.Get(name).Raw, rest, raw)
	}
	var members []string
	add := func(key, raw string) {
		if parent.IsArray() {
			members = append(members, raw)
		} else if raw != "" {
			members = append(members, key+":"+raw)
		}
	}
	found := false
	parent.ForEach(func(key, member gjson.Result) bool {
		if key.Str == name || parent.IsArray() && strconv.Itoa(len(members)) == name {
			member.Raw, found = raw, true
		}
		add(key.Raw, member.Raw)
		return true
	})
	if !found {
		add(quote(name), raw)
	}
	if parent.IsArray() {
		return array(members)
	}
	return "{" + strings.Join(members, ",") + "}"
}
