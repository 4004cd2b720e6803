package containerd_test

import (
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/agentsmith/agentsmith/internal/test/testbox"
	"github.com/agentsmith/agentsmith/sandbox"
)

const password = "open-sesame"

// private serves an image as Docker Hub does: for a token, which takes a login
// unless the image is public.
func private(t *testing.T, public bool) string {
	return testbox.Serve(t, func(w http.ResponseWriter, r *http.Request) bool {
		switch secret := r.FormValue("password") + r.FormValue("refresh_token"); {
		case r.URL.Path == "/token" && (public || secret == password):
			fmt.Fprint(w, `{"token": "granted", "access_token": "granted"}`)
		case r.URL.Path == "/token":
			http.Error(w, `{"errors":[{"code":"DENIED","message":"`+secret+` is wrong"}]}`, http.StatusForbidden)
		case r.Header.Get("Authorization") == "Bearer granted":
			return true
		default:
			w.Header().Set("WWW-Authenticate", `Bearer realm="http://`+r.Host+`/token",service="test"`)
			w.WriteHeader(http.StatusUnauthorized)
		}
		return false
	}, fstest.MapFS{"mark": {Data: []byte(rand.Text())}})
}

func TestPullLogsInAsDockerDoes(t *testing.T) {
	b := testbox.Containerd(t)
	auth := func(secret string) string {
		return `{"auths": {"HOST": {"auth": "` + base64.StdEncoding.EncodeToString([]byte("me:"+secret)) + `"}}}`
	}
	for name, c := range map[string]struct {
		config, fault string
		public        bool
	}{
		"password":              {config: auth(password)},
		"identity token":        {config: `{"auths": {"HOST": {"identitytoken": "` + password + `"}}}`},
		"helper":                {config: `{"credHelpers": {"HOST": "good"}}`},
		"store":                 {config: `{"credsStore": "good"}`},
		"broken store, public":  {config: `{"credsStore": "absent"}`, public: true},
		"broken store, private": {config: `{"credsStore": "broken"}`, fault: "credential helper failed"},
		"another host's login":  {config: strings.Replace(auth(password), "HOST", "other.invalid", 1), fault: "403"},
		"wrong password":        {config: auth(password + "!"), fault: "403"},
	} {
		t.Run(name, func(t *testing.T) {
			image, dir := private(t, c.public), t.TempDir()
			host, _, _ := strings.Cut(image, "/")
			for file, text := range map[string]string{
				"config.json":              strings.ReplaceAll(c.config, "HOST", host),
				"docker-credential-good":   "#!/bin/sh\necho '{\"Username\": \"me\", \"Secret\": \"" + password + "\"}'\n",
				"docker-credential-broken": "#!/bin/sh\necho " + password + "; exit 1\n",
			} {
				if err := os.WriteFile(filepath.Join(dir, file), []byte(text), 0o700); err != nil {
					t.Fatal(err)
				}
			}
			t.Setenv("DOCKER_CONFIG", dir)
			t.Setenv("PATH", dir+string(os.PathListSeparator)+os.Getenv("PATH"))
			err := b.Engine.Pull(t.Context(), image, nil)
			if said := fmt.Sprint(err); (err != nil) != (c.fault != "") || !strings.Contains(said, c.fault) || strings.Contains(said, password) {
				t.Fatalf("Pull = %v, want the fault %q", err, c.fault)
			} else if err != nil {
				return
			}
			box := b.Open(t, sandbox.Config{Image: image})
			result, err := box.Run(t.Context(), sandbox.Command{Args: []string{"env"}})
			if err != nil || strings.Contains(result.Output, password) || strings.Contains(result.Output, dir) {
				t.Errorf("the sandbox's environment: %s, %v", result.Output, err)
			}
			box.Close()
			if err := b.Engine.Remove(t.Context(), image); err != nil {
				t.Error(err)
			}
		})
	}
}
