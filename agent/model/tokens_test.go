package model

import "testing"

// The counts are SmolLM2's, whose small English vocabulary spends many tokens on other scripts.
func TestTokensIsNoUnderestimate(t *testing.T) {
	for text, counted := range map[string]int{
		"": 0,
		`Research the top 5 restaurants near me, check their reviews, and create a comparison table.`: 19,
		`{"steps":[{"id":"a","tool":"web_fetch","args":{"url":"https://example.org/a?b=1"}}]}`:        34,
		`[{"uid":"9f1c2e7a-41b8","start":"2027-01-04T09:30:00+01:00","all_day":false}]`:               52,
		`请帮我找出附近评价最好的五家餐厅，查看它们的评论，并制作一张比较表。`:                                                          60,
		`来週の会議の予定を確認して、空いている時間を教えてください。`:                                                              53,
		`Найди пять лучших ресторанов рядом со мной и сравни отзывы.`:                                 46,
		`😊🎉👍🏽`: 12,
	} {
		if got := Tokens(text); got < counted || got > counted*3/2 {
			t.Errorf("%s: estimated %d tokens, counted %d", text, got, counted)
		}
	}
}
