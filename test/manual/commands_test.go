package manual

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"testing"

	"hamr/internal/settings"
	. "hamr/test/harness"
)

// command is what "hamr … --help" says.
type command struct {
	path          string // such as "hamr keys create"
	group, short  string // from its parent's list
	about         string
	usage, sample string
	flags         []option
	children      []*command
}

type option struct{ name, spelling, meaning string }

var (
	section     = regexp.MustCompile(`(?m)^(\w[\w ]*):\n((?:  .*\n|\n+  .*\n)+)`)
	flagLine    = regexp.MustCompile(`^ +((?:-\w, )?(--[\w-]+)(?: \S+)?)(?:  +(.*))?`)
	childLine   = regexp.MustCompile(`(?m)^  (\S+) *(.*)`)
	indent      = regexp.MustCompile(`(?m)^  `)
	allHelp     *command // asking takes a process for each command
	settingRows = settings.Reference()
)

// help returns the binary's commands.
func help(t *testing.T) *command {
	if allHelp == nil {
		c, home := &command{path: "hamr"}, NewHome(t).WithoutPostgres()
		c.ask(t, home)
		fit := &command{path: "hamr fit", group: "Unlisted", short: "Fit the ranker's weights"} // --help hides it
		fit.ask(t, home)
		c.children = append(c.children, fit)
		allHelp = c
	}
	return allHelp
}

func (c *command) ask(t *testing.T, home *Home) {
	about, rest, _ := strings.Cut(home.Run(append(strings.Fields(c.path)[1:], "--help")...), "\nUsage:\n")
	c.about = strings.Trim(about, "\n")
	for _, s := range section.FindAllStringSubmatch("Usage:\n"+rest, -1) {
		switch title, body := s[1], s[2]; title {
		case "Usage":
			c.usage = strings.TrimSuffix(strings.TrimSpace(strings.Split(body, "\n")[0]), " [flags]")
		case "Examples":
			c.sample = indent.ReplaceAllString(body, "")
		case "Aliases":
			c.about += "\nIts names are " + strings.TrimSpace(body) + "."
		case "Flags", "Global Flags":
			for line := range strings.Lines(body) {
				f := flagLine.FindStringSubmatch(line)
				if f == nil || f[3] == "" {
					t.Fatalf("%s: want a flag and its description on one line, not %q", c.path, line)
				}
				c.flags = append(c.flags, option{f[2], f[1], f[3]})
			}
		default:
			for _, line := range childLine.FindAllStringSubmatch(body, -1) {
				child := &command{path: c.path + " " + line[1], group: title, short: line[2]}
				child.ask(t, home)
				c.children = append(c.children, child)
			}
		}
	}
}

// all returns the command and those under it.
func (c *command) all() []*command {
	all := []*command{c}
	for _, child := range c.children {
		all = append(all, child.all()...)
	}
	return all
}

// isSetting tells a setting from a command's own flag, which may have the same name.
func (o option) isSetting() bool {
	meaning, _, _ := strings.Cut(o.meaning, " (default ")
	return slices.ContainsFunc(strings.Split(settingRows, "\n"), func(row string) bool {
		return strings.HasPrefix(row, "| "+code(o.spelling)) && strings.Contains(strings.ReplaceAll(row, "`", ""), meaning)
	})
}

func commandsPage(t *testing.T) string {
	// Cobra's own two are the same in every program.
	commands := slices.DeleteFunc(slices.Clone(help(t).children), func(c *command) bool { return c.path == "hamr help" || c.path == "hamr completion" })
	var rows [][]string
	var sections, group string
	for _, c := range commands {
		rows = append(rows, []string{"", link(code(c.path), c.path), prose(c.short)})
		if c.group != group {
			group, rows[len(rows)-1][0] = c.group, strings.Replace(c.group, "Additional Commands", "Other", 1)
		}
		sections += c.section(nil)
	}
	return "# Reference: commands\n\nThis is what `hamr COMMAND --help` says. [The command line](../commands.md) has what they have in common.\n\n" +
		table(rows, "", "Command", "What it does") +
		"## Settings\n\nBeside its own flags, a command takes these [settings](settings.md).\n\n" + table(takers(commands), "Settings", "Commands") + sections
}

// section leaves out the flags that the command shares with its parent.
func (c *command) section(parent *command) string {
	text := strings.Repeat("#", len(strings.Fields(c.path))) + " " + c.path + "\n\n"
	if c.usage != c.path {
		text += code(c.usage) + "\n\n"
	}
	if indent.MatchString(c.about) { // it is laid out in columns
		text += "```text\n" + c.about + "\n```\n\n"
	} else {
		text += strings.TrimSuffix(prose(c.about), ".") + ".\n\n"
	}
	if c.sample != "" {
		text += "```sh\n" + c.sample + "```\n\n"
	}
	var rows [][]string
	for _, f := range c.flags {
		if f.name != "--help" && !f.isSetting() && (parent == nil || !parent.handsDown(f)) {
			rows = append(rows, []string{code(f.spelling), prose(f.meaning)})
			if c.handsDown(f) {
				rows[len(rows)-1][1] += ". The commands below take it too"
			}
		}
	}
	text += table(rows, "Flag", "Meaning")
	for _, child := range c.children {
		text += child.section(c)
	}
	return text
}

// handsDown reports whether the command and all under it have a flag.
func (c *command) handsDown(f option) bool {
	return len(c.children) > 0 && !slices.ContainsFunc(c.all(), func(d *command) bool { return !slices.Contains(d.flags, f) })
}

// takers returns a row for each set of settings that the same commands take, the most widely taken first.
func takers(commands []*command) (rows [][]string) {
	var names []string
	taken := map[string][]string{}
	var visit func(c *command, covered []option)
	visit = func(c *command, covered []option) {
		for _, f := range c.flags {
			if f.isSetting() && !slices.Contains(covered, f) {
				names, taken[f.name] = append(names, f.name), append(taken[f.name], strings.TrimPrefix(c.path, "hamr "))
			}
		}
		for _, child := range c.children {
			visit(child, slices.DeleteFunc(slices.Clone(c.flags), func(f option) bool { return !c.handsDown(f) }))
		}
	}
	for _, c := range commands {
		visit(c, nil)
	}
	slices.SortFunc(names, func(a, b string) int {
		return cmp.Or(len(taken[b])-len(taken[a]), slices.Compare(taken[a], taken[b]), strings.Compare(a, b))
	})
	for _, name := range slices.Compact(names) {
		if last, by := len(rows)-1, code(taken[name]...); last >= 0 && rows[last][1] == by {
			rows[last][0] += ", " + code(name)
		} else {
			rows = append(rows, []string{code(name), by})
		}
	}
	return rows
}
