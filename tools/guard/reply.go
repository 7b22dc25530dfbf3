package guard

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"errand/tools"
)

const maxExcerpt = 300

// Status returns the failure that a reply reports, if any, marked tools.Transient if it may pass.
// With once, a 4xx is a plain failure: the server said that it did nothing, so nobody need wonder.
// It is sent again only where the server asks for that, by a 429 with Retry-After.
func Status(resp *http.Response, once bool) error {
	code := resp.StatusCode
	if once && slices.Contains([]int{http.StatusMovedPermanently, http.StatusTemporaryRedirect, http.StatusPermanentRedirect}, code) {
		// A 302 or 303 points to the result. These ask for the request again, so it was not carried out.
		to, _, _ := strings.Cut(resp.Header.Get("Location"), "?")
		return fmt.Errorf("%s replied %d and wants the request sent to %.200q; use that address", Host(resp.Request.URL), code, to)
	}
	if code < http.StatusBadRequest {
		return nil
	}
	err := fmt.Errorf("%s replied %s%s", Host(resp.Request.URL), strings.TrimSpace(fmt.Sprint(code, " ", http.StatusText(code))), excerpt(resp))
	busy := code == http.StatusRequestTimeout || code == http.StatusTooManyRequests
	wait := resp.Header.Get("Retry-After")
	invited := code == http.StatusTooManyRequests && wait != ""
	if code >= http.StatusInternalServerError || busy && !once || invited {
		return &tools.TransientError{Err: err, NeverBegan: invited, RetryAfter: retryAfter(wait)}
	}
	return err
}

// excerpt is the start of the server's explanation. That of an HTML page would be markup.
func excerpt(resp *http.Response) string {
	start, _ := io.ReadAll(io.LimitReader(resp.Body, maxExcerpt+1)) // the status alone will do
	words := strings.Fields(strings.ToValidUTF8(string(start), ""))
	if len(words) == 0 || words[0][0] == '<' {
		return ""
	}
	if len(start) > maxExcerpt {
		words[len(words)-1] = "…" // half of an echoed secret would escape masking
	}
	return ": " + strings.Join(words, " ")
}

func retryAfter(value string) time.Duration {
	if seconds, err := strconv.ParseUint(value, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if at, err := http.ParseTime(value); err == nil {
		return max(0, time.Until(at))
	}
	return 0
}

// Body reads a reply of at most limit bytes, counted after decompression.
func Body(resp *http.Response, limit int64) ([]byte, error) {
	host := Host(resp.Request.URL)
	tooLarge := fmt.Errorf("the reply from %s is over the size limit of %d bytes", host, limit)
	if resp.ContentLength > limit && resp.Request.Method != http.MethodHead {
		return nil, tooLarge
	}
	body, err := io.ReadAll(io.LimitReader(resp.Body, limit+1))
	if err != nil {
		return nil, tools.Transient(fmt.Errorf("the reply from %s broke off: %w", host, err))
	}
	if int64(len(body)) > limit {
		return nil, tooLarge
	}
	return body, nil
}
