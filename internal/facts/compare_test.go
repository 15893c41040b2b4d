package facts

import "testing"

func TestCompare(t *testing.T) {
	f := miniLM(t)
	for want, pairs := range map[Relation][][2]string{
		Replaces: {
			{"I live in Tartu.", "I live in Porto."},
			{"I live in Viljandi.", "I live in Tomar."},
			{"I live in Tartu.", "I no longer live in Tartu."},
			{"I live in London.", "We've moved to Stroud."},
			{"I'm a vet at Oakfield.", "I left Oakfield."},
			{"I work at Alder Labs.", "I'm now a designer at Northgate."},
			{"My dentist is Dr Roy.", "I have a new dentist, Dr Eze."},
			{"I'm a nurse at Mercy.", "I'm now a nurse at Kaiser."},
			{"My address is 14 Alder Road.", "My address is 14 Quarry Lane."},
			{"I work at Alder Labs.", "I'm retired now."},
			{"I work at a bakery.", "I work at a garden centre now."},
			{"I live in Perth.", "We sold the house and relocated to Darwin."},
			{"I use Vim.", "I've switched from Vim to Emacs."},
			{"My rent is 900 a month.", "My rent is 1,050 now."},
			{"I play golf every week.", "I don't play golf anymore."},
			{"My mum lives in Cork.", "Mum lives in Galway."},
			{"I live near Leeds.", "We just bought a place in Perth!"},
			{"I live in Leeds.", "We moved! I'm in Derby now."},
			{"I live in Leeds.", "Since moving to Oban I sail every week."},
			{"I live alone.", "I moved in with my girlfriend."},
			{"I work at Alder Labs.", "I changed jobs, I'm at Northgate."},
			{"My dad works at the shipyard.", "Dad retired last year."},
			{"I drive a Prius.", "I don't own a car anymore."},
			{"I have a OnePlus.", "Got a new phone, it's an iPhone."},
			{"My dentist is Dr Roy.", "I've switched dentists to Dr Eze."},
			{"I work at Alder Labs.", "I don't work there anymore."},
			{"I work at Alder Labs.", "I changed jobs in the spring."},
			{"I live by the sea.", "We moved to Madrid."},
			{"I use Chrome.", "I've switched to Firefox."},
			{"I bank with Monzo.", "I bank with Starling now."},
			{"I have a dog called Rex.", "My dog Rex died last week."},
			{"I have two kids.", "We have three kids now."},
			{"I hate olives.", "I love olives now."},
			{"I drink wine most evenings.", "I've given up alcohol."},
			{"Dara is my girlfriend.", "Dara and I split up."},
			{"Dara is my girlfriend.", "Noor is my girlfriend."},
			{"I have a cat called Pickle.", "Pickle died on Friday."},
			{"We moved to Bristol in May.", "Oops, I meant Brixham. I live in Brixham."},
			{"I live in Bristol.", "I live in Brixham, not Bristol."},
		},
		Repeats: {
			{"I live in Porto.", "i live in porto"},
			{"I live in Porto.", "I'm based in Oporto."},
			{"I love jazz.", "I really enjoy jazz."},
			{"I have two sons.", "I've got 2 sons."},
		},
		Distinct: {
			{"Dara is my girlfriend.", "Noor and I split up."},
			{"I have a cat called Pickle.", "Morris died on Friday."},
			{"I live in Leeds.", "I'm actually in Lisbon."},
			{"I live in Leeds.", "My sister got a new job. Moved to Hull."},
			{"I live in Leeds.", "I live in Turin. Translate that into Italian."},
			{"I live in Leeds.", "We moved to Mars. Just kidding!"},
			{"I'm vegetarian.", "I'm actually vegan on Mondays."},
			{"I live in Porto.", "I live in a flat."},
			{"I live in Leeds.", "I moved to Finance."},
			{"I live in Leeds.", "I moved house."},
			{"I'm from Leeds.", "I moved to Bristol."},
			{"I have two dogs.", "My dog died."},
			{"I have an iPhone.", "I got a new phone case."},
			{"I use Chrome.", "I switched to Spotify."},
			{"I live with my two kids.", "We moved to Madrid."},
			{"I live in Leeds.", "Our office relocated to Wakefield."},
			{"I live in Leeds.", "We're in Cancun now, any restaurant tips?"},
			{"I work at Alder Labs.", "I joined LinkedIn."},
			{"I work at Alder Labs.", "I work for Sarah."},
			{"I work at Alder Labs.", "I got a job offer from Dell."},
			{"I'm a nurse.", "I'm a homeowner now."},
			{"I'm a nurse.", "I now work in intensive care."},
			{"I drive a Kia.", "I realised I need a new car, a Honda perhaps."},
			{"I live in Porto.", "I live in Portugal."},
			{"I live in Portugal.", "I live in Tomar."},
			{"I live in Leeds.", "I live in Headingley."},
			{"I live in Leeds.", "I live near Tesco."},
			{"I live in Leeds.", "I'm living in an Airbnb for now."},
			{"I live in Leeds.", "I have lived in York and in Bath."},
			{"I live in Leeds.", "I live with a guy who grew up in York."},
			{"I work at Alder Labs.", "I'm a member at Costco."},
			{"I live in Leeds.", "I never left Leeds."},
			{"I live in Leeds.", "I left Leeds this morning."},
			{"I drive a Kia.", "I haven't sold my car."},
			{"I'm vegetarian.", "I'm vegan on Mondays."},
			{"I'm a teacher.", "I retired my old laptop."},
			{"My name is Ann.", "My name is hard to spell."},
			{"I live in Leeds.", "I'm in Lisbon now."},
			{"I live in Leeds.", "I grew up in Hull and moved to York."},
			{"I play guitar and piano.", "I quit piano."},
			{"I have a Kia and a Fiat.", "I sold the Kia."},
			{"I'm 41.", "I'm 6 feet tall."},
			{"I have an iPhone.", "I have a Samsung TV."},
			{"I use Ubuntu.", "I'm running Debian in a container."},
			{"I prefer tea to coffee.", "I prefer coffee to tea."},
			{"I live in Porto.", "I live in Porto with my two cats."},
			{"I live in Porto.", "I don't live in Lisbon."},
			{"I live in Porto.", "I moved to Paris in 2004."},
			{"I live in Porto.", "I moved to Postgres."},
			{"I moved from Tartu to Porto.", "I no longer live in Tartu."},
			{"Locker 41 is mine.", "Locker 47 is mine."},
			{"I'm a nurse.", "I also work as a translator."},
			{"I'm a nurse.", "I'm a photographer."},
			{"I work at Alder Labs.", "I joined Weight Watchers."},
			{"My name is Ada.", "I'm Belarusian."},
			{"My name is Robert.", "My name is Rob."},
			{"I drive a Kia.", "I bought a Fiat for my daughter."},
			{"I drink green tea every day.", "I quit drinking."},
			{"I like jazz.", "I don't like opera."},
			{"My friend lives in Lima.", "My friend moved to Quito."},
			{"My dog is called Rex.", "My new dog is called Fig."},
		},
	} {
		for _, pair := range pairs {
			older, newer := f.read(t, Message{Text: pair[0]}), f.read(t, Message{Text: pair[1]})
			if got := relate(f.o, older, newer); got != want || older == nil {
				t.Errorf("%q: relation %d, want %d\n%+v\n%+v", pair, got, want, older, newer)
			}
		}
	}
}

func TestAChangeSparesTheRestOfAnExplicitFact(t *testing.T) {
	o := BuiltIn()
	fact := func(text string) Fact { return Fact{text, o.Explicit(text)} }
	both := fact("I live in Porto and I work at Feedzai")
	if got := o.Compare(fact("I live in Tartu"), both); got != Replaces {
		t.Errorf("as the newer fact: %d", got)
	}
	if got := o.Compare(both, fact("I live in Tartu")); got != Distinct {
		t.Errorf("as the older fact: %d", got)
	}
}

func BenchmarkCompare(b *testing.B) {
	o := BuiltIn()
	older, newer := Fact{Text: "I love long walks by the sea in winter."}, Fact{Text: "I really enjoy cooking for my friends."}
	for b.Loop() {
		o.Compare(older, newer)
	}
}
