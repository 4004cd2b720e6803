// Package packages provides a sandbox's [sandbox.Config.Packages].
//
// They are installed by pip in a sandbox of their own, which has no network and nothing
// of the host's. It reads the index from a folder, which the host fills with each page
// and file as pip looks for it. So the index's password stays on the host, and the code
// that builds a package can reach neither that nor the cache.
//
// The host copies the result into a folder of the cache:
//
//	site-packages      what pip has installed, which the host only lists
//	startup            a sitecustomize module that adds those to a Python of the same ABI
//	bin                a launcher for the interpreter and for each of the packages' programs
//	environment.json   an [environment]
//	abi                the interpreter's suffix for extension modules
//
// Later sandboxes may read that folder, and have startup on PYTHONPATH. The worker runs
// the module itself, at its first step. No interpreter on the host has either on its path.
package packages

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/internal/cachedir"
	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/internal/hostfs"
	"github.com/agentsmith/agentsmith/internal/requirement"
	"github.com/agentsmith/agentsmith/sandbox"
	"github.com/agentsmith/agentsmith/sandbox/internal/pyindex"
	"github.com/agentsmith/agentsmith/sandbox/internal/session"
)

// version changes with the layout of an environment, and with the files that the host adds to one.
const version = "v1"

// Provide returns c with paths and variables in place of its Packages. If those are not
// in the cache, it installs them in a sandbox of opener. The text interpreter must
// differ between any two Pythons, or images, that opener could start for c.
func Provide(ctx context.Context, opener sandbox.Opener, interpreter string, c sandbox.Config) (sandbox.Config, error) {
	requirements, err := Parse(c.Packages)
	if err != nil {
		return c, err
	}
	c, err = session.Normalize(c) // before a long build, and so that c's slices are ours
	if err != nil {
		return c, err
	}
	b := &builder{opener: opener, image: c.Image, python: c.Python, requirements: requirements}
	env, err := b.provide(ctx, interpreter, append([]string{c.Workspace}, c.Write...))
	if err != nil {
		return c, fmt.Errorf("sandbox: installing %s: %w", clip.List(requirements, 5), err)
	}
	return env.apply(c), nil
}

// provide finds or builds the environment for a sandbox that can write to those paths.
func (b *builder) provide(ctx context.Context, interpreter string, writable []string) (*environment, error) {
	cache, err := cacheDir()
	if err != nil {
		return nil, err
	}
	for _, path := range writable {
		target, err := filepath.EvalSymlinks(path)
		if path != "" && err == nil && (hostfs.Within(target, cache) || hostfs.Within(cache, target)) {
			return nil, fmt.Errorf("the sandbox may write to %s, and so to the cache %s; set AGENTSMITH_CACHE to a folder outside it", path, cache)
		}
	}
	b.index, err = pyindex.New()
	if err != nil {
		return nil, err
	}
	// The cache's own path counts since launchers hold it.
	key := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q", b.requirements, interpreter, b.index.Identity(), cache))
	dir := filepath.Join(cache, fmt.Sprintf("%x", key[:16]))
	err = ensure(ctx, dir, func(scratch string) (string, error) { return b.build(ctx, scratch, dir) })
	if err != nil {
		return nil, err
	}
	return load(dir)
}

// cacheDir makes the folder of all environments, and returns its path without links.
func cacheDir() (string, error) {
	dir, err := cachedir.Path(filepath.Join("packages", version))
	if err == nil {
		dir, err = filepath.Abs(dir)
	}
	if err == nil {
		err = os.MkdirAll(dir, 0o700)
	}
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err == nil && strings.Contains(guestPath(dir), ":") {
		err = fmt.Errorf("the cache %s has a colon, which PATH cannot hold; set AGENTSMITH_CACHE to another folder", dir)
	}
	return dir, err
}

// Parse checks the entries of [sandbox.Config.Packages], and returns them in one spelling
// and order. Options, paths and URLs are refused.
func Parse(entries []string) ([]string, error) {
	parsed, err := requirement.Parse(entries)
	if err != nil {
		return nil, fmt.Errorf("sandbox: %w", err)
	}
	var requirements []string
	for _, r := range parsed {
		requirements = append(requirements, pyindex.Normalize(r.Name)+r.Rest)
	}
	slices.Sort(requirements)
	return slices.Compact(requirements), nil
}
