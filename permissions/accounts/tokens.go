package accounts

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"time"

	"errand/store"
)

// Credential is an API token or a session.
type Credential struct {
	store.Token
	// Live ends when the credential is revoked or expires.
	Live context.Context `json:"-"`
	end  context.CancelFunc
}

// digest needs no salt or stretching: the secrets that Errand makes are 128 random bits.
func digest(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

func (v *View) loadCredentials(tokens []store.Token, old *View) {
	for _, t := range tokens {
		c := old.credentials[t.Hash]
		if c == nil || c.Token != t {
			c = &Credential{Token: t}
			if t.Expires.IsZero() {
				c.Live, c.end = context.WithCancel(context.Background())
			} else {
				c.Live, c.end = context.WithDeadline(context.Background(), t.Expires)
			}
		}
		v.credentials[t.Hash] = c
		if t.Kind == store.APIToken {
			v.tokens[[2]string{t.User, t.Name}] = c
		}
	}
}

// Authenticate returns whose secret this is, or nils. kind is store.APIToken or store.SessionToken.
func (v *View) Authenticate(kind, secret string) (*User, *Credential) {
	c := v.credentials[digest(secret)]
	if c == nil || c.Kind != kind || c.Expired() || v.users[c.User] == nil {
		return nil, nil
	}
	return v.users[c.User], c
}

// Token returns a user's named token, or nil. It may have expired.
func (v *View) Token(user, name string) *Credential { return v.tokens[[2]string{user, name}] }

// Tokens returns a user's named tokens, by name.
func (v *View) Tokens(user string) []store.Token {
	tokens := map[string]store.Token{}
	for key, c := range v.tokens {
		if key[0] == user {
			tokens[c.Name] = c.Token
		}
	}
	return byName(tokens)
}

// CheckTokenName refuses a name that a rule or a URL could not hold.
func CheckTokenName(name string) error {
	if ok, _ := regexp.MatchString(`^[A-Za-z0-9]([\w .-]{0,62}\w)?$`, name); !ok {
		return Invalid("%q cannot name a token: use up to 64 letters and digits, with . _ - or spaces between them", name)
	}
	return nil
}

// AddToken makes an API token from t's User, Name, CanApprove and Expires, and returns its secret.
func (d *Directory) AddToken(ctx context.Context, t store.Token) (secret string, err error) {
	if err := CheckTokenName(t.Name); err != nil {
		return "", err
	}
	if t.Expired() {
		return "", Invalid("the token would have expired at %s: choose a time in the future", t.Expires.Format(time.RFC3339))
	}
	secret = newToken()
	return secret, d.install(ctx, t, store.APIToken, secret, false)
}

// newToken has a prefix so that people and secret scanners can tell what it is.
func newToken() string { return "errand_" + rand.Text() }

func madeByErrand(secret string) bool {
	ok, _ := regexp.MatchString(`^errand_[A-Z2-7]{26,}$`, secret)
	return ok
}

func (d *Directory) install(ctx context.Context, t store.Token, kind, secret string, replace bool) error {
	t.Kind, t.Hash, t.Created = kind, digest(secret), time.Now()
	return d.change(ctx, func(ctx context.Context, _ *View) error { return d.db.AddToken(ctx, t, replace) })
}

// Revoke ends a token or a session, and the requests that it has open.
func (d *Directory) Revoke(ctx context.Context, c *Credential) error {
	return d.change(ctx, func(ctx context.Context, _ *View) error {
		_, err := d.db.TakeToken(ctx, c.Kind, c.Hash)
		return err
	})
}
