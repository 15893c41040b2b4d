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
		properties[p.Name] = (object{"type": "string", "description": p.Description})
		if !p.Optional {
			required = append(required, p.Name)
		}
	}
	parameters := object{"type": "object", "properties": properties, "required": required}
	return `{"type":"function","function":{"name":` + quote(t.Name) + `,"description":` + quote(t.Description) + `,"parameters":` + parameters.json() + `}}`
}

// TakesTools reports whether further tools can be offered without changing what the request asks for.
func (r *Request) TakesTools() bool {
	body := r.root()
	// llama.cpp refuses tools with logprobs.
	return r.dialect.calling != nil && !r.Prefill && !structured(body) && !sets(body, "functions", "logprobs") && body.Get("n").Int() <= 1 &&
		(!sets(body, "tools") || body.Get("tools").IsArray()) &&
		(!sets(body, "tool_choice") || body.Get("tool_choice").Str == "auto")
}

// sets reports whether a request has a value at any of these paths.
func sets(body gjson.Result, paths ...string) bool {
	return slices.ContainsFunc(paths, func(path string) bool {
		return !slices.Contains([]string{"", "null", "false", `""`, "0", "[]"}, body.Get(path).Raw)
	})
}

// structured reports whether a request binds its reply to a schema or a grammar.
func structured(body gjson.Result) bool {
	other := func(format string) bool { return sets(body, format) && body.Get(format+".type").Str != "text" }
	return other("response_format") || other("text.format") || sets(body, "format", "grammar", "json_schema", "output_format", "output_config.format",
		"structured_outputs", "guided_json", "guided_regex", "guided_choice", "guided_grammar")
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
