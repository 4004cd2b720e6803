// Package pyindex lists and downloads the files of Python projects, from the indexes
// that the user's settings for pip and uv name. It opens none of those files.
//
// An error names an index by its host alone, since any other part of a URL can hold a
// secret.
package pyindex

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/net/html"
)

const defaultIndex = "https://pypi.org/simple"

// maxPage bounds the list of one project's files.
const maxPage = 256 << 20

// A Client reads the user's indexes.
type Client struct {
	sources []source
	logins  map[string]*url.Userinfo // by origin
	options options
	http    func() (*http.Client, error) // loading certificates is slow, and often not needed
}

// A source is a place that may have a project's files.
type source struct {
	url *url.URL // without its login
	// flat says that one page or folder lists the files of all projects.
	flat bool
	// final says that a project which is here is not looked for further on. That is
	// how uv keeps a public package from passing for a private one.
	final bool
	// extra marks pip's further indexes. Many are buckets, such as PyTorch's, which forbid
	// what they lack. So that counts as absence, unless their URL has a login.
	extra bool
}

// New reads the settings. It makes no request.
func New() (*Client, error) {
	o, err := pipOptions()
	if err != nil {
		return nil, err
	}
	c := &Client{logins: map[string]*url.Userinfo{}, options: o}
	c.http = sync.OnceValues(c.newHTTP)
	err = errors.Join(
		c.add("find-links", source{flat: true}, strings.Fields(o["find-links"])),
		c.add("UV_FIND_LINKS", source{flat: true}, strings.Split(os.Getenv("UV_FIND_LINKS"), ",")),
	)
	if enabled(o["no-index"]) {
		return c, err
	}
	index := cmp.Or(os.Getenv("UV_DEFAULT_INDEX"), os.Getenv("UV_INDEX_URL"), o["index-url"], defaultIndex)
	return c, errors.Join(err,
		c.add("UV_INDEX", source{final: true}, strings.Fields(os.Getenv("UV_INDEX"))),
		c.add("UV_EXTRA_INDEX_URL", source{final: true}, strings.Fields(os.Getenv("UV_EXTRA_INDEX_URL"))),
		c.add("the index's URL", source{}, []string{index}),
		c.add("extra-index-url", source{extra: true}, strings.Fields(o["extra-index-url"])),
	)
}

// add adds a source like s for each place, which is a URL, a folder, or uv's NAME=URL.
func (c *Client) add(setting string, s source, places []string) error {
	for _, place := range places {
		name, rest, named := strings.Cut(place, "=")
		named = named && !strings.ContainsAny(name, ":/")
		if named {
			place = rest
		}
		place = strings.TrimSpace(place)
		if place == "" {
			continue
		}
		u, err := parsePlace(place)
		if err != nil {
			return fmt.Errorf("%s: %w", setting, err)
		}
		prefix := "UV_INDEX_" + strings.ToUpper(strings.NewReplacer("-", "_", ".", "_").Replace(name))
		user, password := os.Getenv(prefix+"_USERNAME"), os.Getenv(prefix+"_PASSWORD")
		if named && user+password != "" {
			u.User = url.UserPassword(user, password)
		}
		if u.User != nil {
			c.logins[origin(u)], u.User = u.User, nil
		}
		s.url = u
		c.sources = append(c.sources, s)
	}
	return nil
}

func parsePlace(place string) (*url.URL, error) {
	if !strings.Contains(place, "://") {
		dir, err := filepath.Abs(expand(place))
		return &url.URL{Scheme: "file", Path: filepath.ToSlash(dir)}, err
	}
	u, err := url.Parse(place) // whose error quotes the password
	if err != nil || u.Scheme != "file" && !isRemote(u) {
		return nil, errors.New("want an http, https or file URL, with special characters in a password percent-encoded")
	}
	return u, nil
}

func isRemote(u *url.URL) bool { return (u.Scheme == "http" || u.Scheme == "https") && u.Host != "" }

func origin(u *url.URL) string { return u.Scheme + "://" + u.Host }

// Identity returns a text that changes with the sources, and not with their logins.
// It may hold a token that is part of a path, so it is only for hashing.
func (c *Client) Identity() string {
	var text strings.Builder
	for _, s := range c.sources {
		fmt.Fprintln(&text, s.url, s.flat, s.final)
	}
	return text.String()
}

// A File is a wheel or a source archive.
type File struct {
	// Name is safe to use as the last element of a path.
	Name string
	// Hash is as in "sha256=…", or empty.
	Hash           string
	RequiresPython string
	Yanked         bool

	url *url.URL
}

// Normalize returns a project's name as indexes spell it.
func Normalize(name string) string {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return strings.ContainsRune("-_.", r) })
	return strings.Join(words, "-")
}

// Plain reports whether name is free of all that means something in a path, a URL or HTML.
func Plain(name string) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._+!-"
	return name != "" && len(name) < 250 && name[0] != '.' && strings.Trim(name, allowed) == ""
}

// Files lists a project's files. It is no error if there are none. It is one if an
// index cannot be read, since another's package of that name would be taken instead.
func (c *Client) Files(ctx context.Context, project string) ([]File, error) {
	project = Normalize(project)
	if !Plain(project) {
		return nil, errors.New("that is not the name of a project")
	}
	var files []File
	for _, s := range c.sources {
		page := s.url
		if !s.flat {
			page = page.JoinPath(project + "/")
		}
		var found []File
		err := c.get(ctx, page, func(final *url.URL, body io.Reader) (err error) {
			found, err = parsePage(final, io.LimitReader(body, maxPage))
			return err
		})
		lacking := s.extra && c.logins[origin(s.url)] == nil && errors.Is(err, statusError(http.StatusForbidden))
		if err != nil && !lacking && !errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("looking for %s: %w", project, err)
		}
		found = slices.DeleteFunc(found, func(f File) bool { return !strings.HasPrefix(Normalize(f.Name), project+"-") })
		files = append(files, found...)
		if s.final && len(found) > 0 {
			break
		}
	}
	return files, nil
}

// parsePage returns the files that a page at base links to.
func parsePage(base *url.URL, page io.Reader) (files []File, err error) {
	local, tokens := base.Scheme == "file", html.NewTokenizer(page)
	for tokens.Next() != html.ErrorToken {
		token := tokens.Token()
		var f File
		for _, a := range token.Attr {
			switch a.Key {
			case "href":
				f.url, _ = base.Parse(strings.TrimSpace(a.Val)) // a bad link is left out
			case "data-requires-python":
				f.RequiresPython = a.Val
			case "data-yanked":
				f.Yanked = true
			}
		}
		switch {
		case f.url == nil || !isRemote(f.url) && (f.url.Scheme != "file" || !local): // no server names the host's files
		case token.Data == "base":
			base = f.url
		case token.Data == "a" && Plain(path.Base(f.url.Path)):
			f.Name, f.Hash = path.Base(f.url.Path), f.url.Fragment
			files = append(files, f)
		}
	}
	if errors.Is(tokens.Err(), io.EOF) {
		return files, nil
	}
	return nil, tokens.Err()
}

// Download stores a file of at most limit bytes at path, and returns its size. It leaves
// the hash to the installer.
func (c *Client) Download(ctx context.Context, f File, path string, limit int64) (size int64, err error) {
	err = c.get(ctx, f.url, func(_ *url.URL, body io.Reader) error {
		file, err := os.Create(path)
		if err != nil {
			return err
		}
		size, err = io.Copy(file, io.LimitReader(body, limit+1))
		return errors.Join(err, file.Close())
	})
	if err == nil && size > limit {
		err = fmt.Errorf("it has more than the %d bytes that are left to download", limit)
	}
	if err != nil {
		return 0, fmt.Errorf("downloading %s: %w", f.Name, err)
	}
	return size, nil
}
