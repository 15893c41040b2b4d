package e2e

import (
	"strings"
	"testing"
	"unicode/utf8"

	"hamr/internal/embed"
	"hamr/internal/hub/hubtest"
	. "hamr/test/harness"
)

// foreign leads from a sentence to what must find it.
var foreign = map[string][]string{
	"我在杭州工作，负责维护orderSync服务。":                                {"杭州", "ordersync", "我在哪里工作？"},
	"私の猫はタマという名前で、ファイルはnekoLog2にあります。":                       {"名前", "nekoLog2", "猫の名前は？"},
	"ฉันอาศัยอยู่ที่เชียงใหม่และใช้thaiDB9ทุกวัน":            {"เชียงใหม่", "thaiDB9"},
	"Моя собака боится грозы, а сервер называется dachaBox.": {"собаки", "ГРОЗА", "dachabox", "Чего боится моя собака?"},
	"Ich habe die Krankenversicherung in Köln gewechselt.":   {"koln", "Versicherung", "Wo habe ich die Versicherung gewechselt?"},
	"저는 부산에서 간호사로 일해요.":                                      {"부산", "간호사"},
}

func TestKeywordsFindEveryLanguage(t *testing.T) {
	t.Parallel()
	for _, home := range []*Home{NewHome(t), NewHome(t).WithEmbedder()} {
		s := home.Serve(NewUpstream(t).URL)
		s.Tell(life...)
		for text := range foreign {
			s.Tell(text)
		}
		for text, queries := range foreign {
			for _, query := range queries {
				if found := s.Recall(query); found.Get("results.0.text").Str != text || !strings.Contains(found.Get("block").Str, text) {
					t.Errorf("%q found %s", query, found.Get("[results.#.text,block]"))
				}
			}
		}
		for _, unrelated := range []string{"黑洞是怎么形成的？", "Почему вымерли динозавры?", "Wie funktioniert ein Kühlschrank?"} {
			Equal(t, s.Block(unrelated), "")
		}
		s.Tell(strings.Repeat("这是一段没有标点的很长的文字", 200) + "密码箱在阁楼")
		if block := s.Block("阁楼"); !strings.Contains(block, "阁楼") || !utf8.ValidString(block) || strings.ContainsRune(block, utf8.RuneError) {
			t.Errorf("got %q", block)
		}
	}
}

func TestTheMultilingualModel(t *testing.T) {
	t.Parallel()
	up, home := NewUpstream(t), NewHome(t).WithEmbedder()
	s := home.Serve(up.URL)
	s.Tell(life...)
	Equal(t, s.Status("advice").Exists(), false)
	for text := range foreign {
		s.Tell(text)
	}
	Contains(t, s.Status("advice.0").Str, "--embedder "+embed.Multilingual)
	Contains(t, s.Log(), embed.Multilingual)
	s.Stop()

	s = home.WithModel(hubtest.Multilingual, "HAMR_EMBEDDER="+embed.Multilingual).Serve(up.URL)
	Eventually(t, "the new vectors", func() bool { return s.Status("[ready,pending]").Raw == "[true,0]" })
	Equal(t, s.Status("advice").Exists(), false)
	for query, want := range map[string]string{
		"Welches Musikinstrument spiele ich?": "cello", "我的狗叫什么名字？": "Biscuit", "What is my dog afraid of?": "грозы",
	} {
		Contains(t, s.Block(query), want)
	}
	for _, unrelated := range []string{"黑洞是怎么形成的？", "Почему вымерли динозавры?", "Convert 3 miles to km"} {
		Equal(t, s.Block(unrelated), "")
	}
}
