package manual

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	. "hamr/test/harness"
)

// document is OpenAPI's. A schema that only one place names is written out there.
type document struct {
	gjson.Result
	schemas map[string]gjson.Result
	linked  map[string]bool // those that get a section
}

const schemaPrefix = "#/components/schemas/"

func apiPage(t *testing.T) string {
	s := NewHome(t).WithoutPostgres().Serve(NewUpstream(t).URL)
	d := document{Result: gjson.Parse(s.Get("/hamr/openapi.json").Body), linked: map[string]bool{}}
	d.schemas = d.Get("components.schemas").Map()
	var index [][]string
	var routes, shapes string
	paths := d.Get("paths").Map()
	for _, path := range slices.Sorted(maps.Keys(paths)) {
		for _, method := range []string{"get", "post", "put", "patch", "delete"} {
			if operation := paths[path].Get(method); operation.Exists() {
				route, summary := strings.ToUpper(method)+" "+strings.TrimPrefix(path, "/hamr/v1"), prose(operation.Get("summary").Str)
				if summary == "" {
					t.Errorf("%s has no summary", route)
				}
				index = append(index, []string{link(code(route), route), summary})
				routes += "### " + route + "\n\n" + summary + ".\n\n" + table(d.operation(operation), "In", "Name", "Type", "Meaning")
			}
		}
	}
	sections := map[string]string{}
	for len(sections) < len(d.linked) { // writing one may link to more
		for name := range d.linked {
			sections[name] = "### " + name + "\n\n" + table(d.fields(name, ""), "Field", "Type", "Meaning")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(sections)) {
		shapes += sections[name]
	}
	return "# Reference: API\n\nThis is what `/hamr/openapi.json` says. [API](../api.md) explains users and spaces, errors and limits.\n" +
		"Routes are under `/hamr/v1`, unless they start with `/hamr/`. A field with `?` may be absent.\n\n" +
		table(index, "Route", "What it does") + "## Routes\n\n" + routes + "## Shapes\n\n" + shapes
}

func (d document) operation(o gjson.Result) (rows [][]string) {
	add := func(in string, more ...[]string) {
		for _, row := range more {
			rows = append(rows, append([]string{in}, row...))
		}
	}
	content := func(in string, message gjson.Result) {
		for media, content := range message.Get("content").ForEach {
			if media.Str != "application/json" {
				add(in, []string{"", code(media.Str), prose(message.Get("description").Str)})
			}
			if schema := content.Get("schema"); d.usedOnce(schema) {
				add(in, d.fields(nameOf(schema), "")...)
			} else if nameOf(schema) != "" {
				add(in, []string{"", d.typeOf(schema), ""})
			}
		}
	}
	for _, p := range o.Get("parameters").Array() {
		add(p.Get("in").Str, []string{code(p.Get("name").Str), d.typeOf(p.Get("schema")), prose(p.Get("description").Str)})
	}
	content("body", o.Get("requestBody"))
	for status, reply := range o.Get("responses").ForEach {
		if status.Str == "default" {
			continue
		} else if status.Str != "200" {
			add("reply", []string{"", status.Str, reply.Get("description").Str})
		}
		for name, header := range reply.Get("headers").ForEach {
			add("reply header", []string{code(name.Str), d.typeOf(header.Get("schema")), prose(header.Get("schema.description").Str)})
		}
		content("reply", reply)
	}
	return rows
}

// nameOf lets a receipt stand for the part of it that explains a recall.
func nameOf(schema gjson.Result) string {
	if name := strings.TrimPrefix(schema.Get("$ref").Str, schemaPrefix); name != "Detail" {
		return name
	}
	return "Receipt"
}

func (d document) usedOnce(schema gjson.Result) bool {
	return nameOf(schema) != "" && strings.Count(d.Raw, schemaPrefix+nameOf(schema)+`"`) == 1
}

// fields returns a row for each of a schema's, but only one for those of a memory, which several extend.
func (d document) fields(name, prefix string) (rows [][]string) {
	const base = "Memory"
	own, inherited := d.schemas[name].Get("properties").Map(), d.schemas[base].Get("properties").Map()
	rest := maps.Clone(own)
	maps.DeleteFunc(rest, func(field string, schema gjson.Result) bool { return schema.Raw == inherited[field].Raw })
	if name != base && len(rest)+len(inherited) == len(own) {
		own, rows = rest, [][]string{{code(prefix + "…"), link(base, base), "All of its fields"}}
		d.linked[base] = true
	}
	for _, field := range slices.Sorted(maps.Keys(own)) {
		schema, shown := own[field], prefix+field
		if !d.schemas[name].Get(`required.#(=="` + field + `")`).Exists() {
			shown += "?"
		}
		rows = append(rows, []string{code(shown), d.typeOf(schema), prose(schema.Get("description").Str)})
		for _, part := range [][2]string{{"@this", "."}, {"items", "[]."}, {"additionalProperties", ".*."}} {
			if inner := schema.Get(part[0]); d.usedOnce(inner) {
				rows = append(rows, d.fields(nameOf(inner), prefix+field+part[1])...)
			}
		}
	}
	return rows
}

// typeOf words a type, with its bounds and its default.
func (d document) typeOf(schema gjson.Result) string {
	each := func(path string, word func(gjson.Result) string) (words []string) {
		for _, item := range schema.Get(path).Array() {
			words = append(words, word(item))
		}
		return words
	}
	text := cmp.Or(schema.Get("type.0").Str, schema.Get("type").Str, "any")
	switch name := nameOf(schema); {
	case d.usedOnce(schema):
		text = "object"
	case name != "":
		text, d.linked[name] = link(name, name), true
	case schema.Get("enum").Exists():
		text = code(each("enum", gjson.Result.String)...)
	case schema.Get("oneOf").Exists():
		text = strings.Join(each("oneOf", d.typeOf), " or ")
	case schema.Get("format").Str == "date-time":
		text = "time"
	case text == "array":
		text = "list of " + d.typeOf(schema.Get("items"))
	case text == "object":
		text = "map of " + d.typeOf(schema.Get("additionalProperties"))
	}
	for _, bound := range [][2]string{
		{"minimum", "≥ %"}, {"exclusiveMinimum", "> %"}, {"maximum", "≤ %"}, {"minLength", "length ≥ %"}, {"maxLength", "length ≤ %"},
		{"minItems", "length ≥ %"}, {"maxItems", "length ≤ %"}, {"default", "default `%`"},
	} {
		if value := schema.Get(bound[0]); value.Exists() {
			text += "; " + strings.Replace(bound[1], "%", value.String(), 1)
		}
	}
	return text
}
