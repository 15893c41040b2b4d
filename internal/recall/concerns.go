package recall

import (
	"slices"
	"strings"

	"hamr/internal/lang"
)

// concerns link kinds of request to what bears on every one of them though it
// shares no word with it: "plan dinner for me" and "I am allergic to sesame"
// have a cosine of 0.2, as many unrelated sentences do.
var concerns = []struct{ request, bears string }{
	{
		`food meal dinner supper lunch breakfast brunch snack dessert recipe cook bake eat dish menu restaurant takeaway takeout
		grocery picnic barbecue bbq potluck sandwich salad soup cake pizza pasta curry smoothie hungry`,
		`allergic allergy anaphylactic intolerant intolerance coeliac celiac vegan vegetarian pescatarian kosher halal diabetic diabetes gluten lactose keto`,
	},
	{
		`drink cocktail wine beer bar pub toast`,
		`sober teetotal alcoholic pregnant caffeine`,
	},
	{
		`exercise workout gym train sport run jog hike fitness stretch yoga lift`,
		`injury injured sprained torn surgery arthritis asthma sciatica tendonitis pregnant wheelchair`,
	},
	{
		`medicine medication painkiller pill drug antibiotic supplement dose headache fever pain remedy`,
		`allergic allergy pregnant breastfeeding medication prescribed warfarin thinner asthma diabetic ulcer`,
	},
	{
		`travel trip holiday vacation journey flight hotel getaway itinerary sightseeing outing`,
		`wheelchair phobia terrified seasick carsick claustrophobic vertigo`,
	},
	{
		`pet houseplant plant flower bouquet`,
		`allergic allergy hayfever cat kitten`,
	},
}

var concernsByStem = func() map[string][]int {
	found := map[string][]int{}
	for i, c := range concerns {
		for word := range strings.FieldsSeq(c.request) {
			found[lang.English.Stem(word)] = append(found[lang.English.Stem(word)], i)
		}
	}
	return found
}()

// concernsOf returns, for each kind that a request with these stems is of, the words of what bears on it.
func concernsOf(stems map[string]bool) (bearing [][]string) {
	var kinds []int
	for stem := range stems {
		kinds = append(kinds, concernsByStem[stem]...)
	}
	slices.Sort(kinds)
	for _, i := range slices.Compact(kinds) {
		bearing = append(bearing, strings.Fields(concerns[i].bears))
	}
	return bearing
}
