package refine

import (
	"strings"
	"testing"
)

func TestChecks(t *testing.T) {
	const (
		dinner = "user: I don't eat meat, and Odile is coming on 3 March.\nassistant: Try a lentil stew, which costs about €12.50. No trouble!\n"
		chat   = "Mel: I ran a charity race last Saturday.\nCaro: I'm proud of you, even if it's not always easy.\n"
		german = "user: Meine Schwester zieht im Herbst nach Bremen.\n"
		han    = "user: 我的猫叫团子，今年三岁。\n"
	)
	for _, c := range []struct{ source, summary, fault string }{
		{dinner, "The user does not eat meat, and Odile comes on 3 March. The assistant suggested a lentil stew for about €12.50.", ""},
		{dinner, "The user eats meat, and Odile comes on 3 March. The assistant suggested a lentil stew for about €12.50.", "negation"},
		{dinner, "The user does not eat meat, and Odile comes on 3 May. The assistant suggested a lentil stew for about €12.50.", "date"},
		{dinner, "The user does not eat meat, and Odile comes on 3 March. The assistant suggested a lentil stew for about $12.50.", "signs"},
		{chat, "Mel ran a charity race last Saturday, and Caro is proud of her.", ""},
		{chat, "Mel ran a charity race last Sunday, and Caro is proud of her.", "date"},
		{chat, "Melissa ran a charity race last Saturday, and Caro is proud of her.", "name"},
		{chat, "Mel ran a charity race last Saturday, and Will is proud of her.", "name"},
		{chat, "A race.", "too much"},
		{german, "Die Schwester zieht im Herbst nach Bremen.", ""},
		{german, "Die Schwester zieht im Herbst nach Berlin.", "name"},
		{german, "The user's sister is moving to Bremen.", "strayed"},
		{han, "猫叫团子，今年三岁。", ""},
		{han, "猫叫团子，今年五岁。", "number"},
	} {
		if got := newSource(c.source).faultInSummary(c.summary); !strings.Contains(got, c.fault) || c.fault == "" && got != "" {
			t.Errorf("%q: got the fault %q, want %q", c.summary, got, c.fault)
		}
	}
}

// A test that good answers fail would turn every model off.
func TestGoodSummariesPassTheTrials(t *testing.T) {
	var f fitness
	for _, summary := range []string{
		"The user's kettle arrived with a cracked lid. The assistant opened ticket KT-70412 and said a replacement will be sent by Friday.",
		"The user was choosing between Lyon and Bergen for a trip. The assistant noted that Lyon is warmer and Bergen has the fjords, and the user decided on Bergen.",
		"The user borrowed a van from their sister Oona, but its battery is flat. The assistant advised asking a neighbour for a jump start.",
	} {
		if f.mark(read(`{"summary":"`+summary+`"}`, trials[f.next].Excerpt, nil)); f.unusable > 0 || f.unfit != "" {
			t.Fatalf("%q: %+v", summary, f)
		}
	}
}
