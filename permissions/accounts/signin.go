package accounts

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/crypto/bcrypt"
	"golang.org/x/text/unicode/norm"

	"errand/store"
)

// How long a session and an unused sign-in link last.
const (
	SessionLife = 30 * 24 * time.Hour
	LinkLife    = 24 * time.Hour
)

// maxPassword is where bcrypt stops reading.
const maxPassword = 72

// HashPassword returns what is stored for a password. The empty password means none.
func HashPassword(password string) (string, error) {
	if password == "" {
		return "", nil
	}
	// Keyboards differ in how they compose accents.
	password = norm.NFC.String(password)
	if utf8.RuneCountInString(password) < 8 || len(password) > maxPassword {
		return "", Invalid("a password needs at least 8 characters and at most %d bytes", maxPassword)
	}
	hash, err := bcrypt.GenerateFromPassword([]byte(password), bcrypt.DefaultCost)
	return string(hash), err
}

// Link makes a one-time sign-in link. It needs only the database, so it works from another process.
func Link(ctx context.Context, db *store.DB, publicURL, user string) (string, error) {
	code, now := rand.Text(), time.Now()
	t := store.Token{Kind: store.LinkToken, Hash: digest(code), User: user, Name: "/" + rand.Text(), Created: now, Expires: now.Add(LinkLife)}
	return strings.TrimRight(publicURL, "/") + "/#signin=" + code, db.AddToken(ctx, t, false)
}

// Redeem uses up a link's code, and returns the secret of a new session.
func (d *Directory) Redeem(ctx context.Context, code string) (string, error) {
	link, err := d.db.TakeToken(ctx, store.LinkToken, digest(strings.TrimSpace(code)))
	if errors.Is(err, store.ErrNotFound) || err == nil && link.Expired() {
		return "", ErrSignIn
	}
	if err != nil {
		return "", err
	}
	return d.startSession(ctx, link.User)
}

// SignIn checks a password, and returns the secret of a new session.
func (d *Directory) SignIn(ctx context.Context, name, password string) (string, error) {
	u, typed := d.View().User(name), []byte(norm.NFC.String(password))
	if u == nil || u.Password == "" || len(typed) > maxPassword {
		_, _ = bcrypt.GenerateFromPassword(nil, bcrypt.DefaultCost) // take as long as a real check
		return "", ErrSignIn
	}
	if bcrypt.CompareHashAndPassword([]byte(u.Password), typed) != nil {
		return "", ErrSignIn
	}
	secret, err := d.startSession(ctx, u.Name)
	// The check is slow. A password changed meanwhile has ended the other sessions, but not this one.
	if now := d.View().User(name); now == nil || now.Password != u.Password {
		return "", ErrSignIn
	}
	return secret, err
}

func (d *Directory) startSession(ctx context.Context, user string) (string, error) {
	secret := rand.Text()
	// No named token starts with a slash.
	t := store.Token{User: user, Name: "/" + rand.Text(), CanApprove: true, Expires: time.Now().Add(SessionLife)}
	return secret, d.install(ctx, t, store.SessionToken, secret, false)
}
