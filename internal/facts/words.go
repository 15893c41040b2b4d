package facts

import (
	"slices"
	"strings"

	"hamr/internal/lang"
)

// The closed classes of English that the rules rest on.
var (
	self         = lang.Set(`i me my mine myself we us our ours`)
	pronouns     = lang.Set(`i we you he she it they this that there here these those one everyone everybody someone somebody nobody everything something nothing anyone anything`)
	possessives  = lang.Set(`my our your his her their its`)
	determiners  = lang.Set(`a an the my our your his her their its this that these those some any another every each no both all`)
	askers       = lang.Set(`what which who whom whose when where why how`)
	conjunctions = lang.Set(`and but so or because since as though although while whereas plus yet if unless until than then cos`)
	prepositions = lang.Set(`in on at to for from by with about into of near over under after before during without through between around outside like per via against`)
	auxiliaries  = lang.Set(`am is are was were be been have has had do does did`)
	modals       = lang.Set(`can could will would shall should may might must`)
	negations    = lang.Set(`not never no neither nor`)
	afterIs      = lang.Set(`not been got called named allergic married afraid scared terrified vegan vegetarian retired pregnant moved living working studying going very`)
	units        = strings.Fields(`one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen`)
	tens         = strings.Fields(`twenty thirty forty fifty sixty seventy eighty ninety`)

	// adverbs can stand between a subject and its verb without changing who does what.
	adverbs = lang.Set(`just finally currently now really still actually also recently already officially always usually mostly mainly only
		strongly absolutely totally completely generally normally typically definitely honestly personally basically simply truly much quite
		pretty both all even often severely highly deeply mildly seriously strictly fully happily newly originally exclusively primarily
		legally permanently formally successfully eventually longer since kinda very extremely super genuinely rarely seldom regularly particularly especially entirely firmly greatly sometimes occasionally`)

	// openers lead into a clause and are no part of what it says.
	openers = lang.Set(`, : ! - – — • ( . and but so plus yet also well oh ok okay hi hello hey yes yeah yep nope anyway actually honestly btw fyi ps
		thanks sorry unfortunately luckily sadly personally basically however because cos though although lol haha ugh um hmm wow update correction`)

	// kinds may stand before a relation.
	kinds = lang.Set(`older younger elder eldest oldest youngest little big baby twin late dear lovely good close old new other middle
		teenage adult grown-up elderly childhood rescue pet beloved wonderful only first second own next-door family college school work`)

	calendar = lang.Set(`monday tuesday wednesday thursday friday saturday sunday mondays tuesdays wednesdays thursdays fridays saturdays sundays
		january february march april may june july august september october november december christmas easter
		today tonight tomorrow yesterday last next ago now nowadays anymore again instead too currently recently lately`)

	irregularPast = lang.Set(`was were had did went got bought sold made took gave came left quit lost found met saw ate drank ran wrote
		spent told said thought felt grew became began broke brought built caught chose drove fell flew forgot heard kept knew paid sent slept spoke stood swam taught threw woke won wore`)
)

func isPast(word string) bool {
	return irregularPast[word] || len(word) > 3 && strings.HasSuffix(word, "ed") && !strings.HasSuffix(word, "eed")
}

// isFunction reports whether a word is grammar, and so neither a name nor content.
func isFunction(word string) bool {
	return self[word] || pronouns[word] || determiners[word] || askers[word] || conjunctions[word] || prepositions[word] ||
		auxiliaries[word] || modals[word] || negations[word] || adverbs[word] || word == "'s" || word == "him" || word == "them"
}

func isGerund(word string) bool { return len(word) > 4 && strings.HasSuffix(word, "ing") }

// spelled returns the number below 100 that a word spells, or 0.
func spelled(word string) int {
	ten, unit, _ := strings.Cut(word, "-")
	if i := slices.Index(tens, ten); i >= 0 {
		return 10*(i+2) + slices.Index(units, unit) + 1
	}
	return slices.Index(units, word) + 1
}
