package journal

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"errand/agent/plan"
)

// Preview returns JSON of about at most limit bytes with the shape of the whole:
// long text and long lists are shortened alike, so that no short field is lost to a long one.
func Preview(whole []byte, limit int) []byte {
	if len(whole) <= limit {
		return whole
	}
	if v, err := plan.DecodeValue(whole); err == nil {
		for text := limit; text >= 16; text = text * 2 / 3 {
			budget := limit
			if short, err := Marshal(shrink(v, text, &budget)); err == nil && len(short) <= limit && (budget >= 0 || text < 64) {
				return short
			}
		}
	}
	short, _ := Marshal(Clip(string(whole[:limit]), limit/8)) // text always marshals
	return short
}

// shrink copies v with text of at most the given length, until the budget is spent.
func shrink(v any, text int, budget *int) any {
	*budget -= 4
	switch v := v.(type) {
	case string:
		v = Clip(v, text)
		*budget -= len(v)
		return v
	case []any:
		short := []any{}
		// Each list gets a share, or the first would leave nothing for the fields after it.
		for start := *budget; len(short) < len(v) && *budget > 0 && start-*budget < text*8; {
			short = append(short, shrink(v[len(short)], text, budget))
		}
		if len(short) < len(v) {
			short = append(short, fmt.Sprintf("… [%d more cut]", len(v)-len(short)))
		}
		return short
	case map[string]any:
		short := map[string]any{}
		for _, key := range slices.Sorted(maps.Keys(v)) {
			if *budget -= len(key); *budget < -text {
				short["…"] = "[more cut]"
				break
			}
			short[key] = shrink(v[key], text, budget)
		}
		return short
	}
	return v
}

// Clip shortens text to about limit bytes, and marks where it did.
func Clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return fmt.Sprintf("%s… [%d more bytes cut]", strings.ToValidUTF8(text[:limit], ""), len(text)-limit)
}
