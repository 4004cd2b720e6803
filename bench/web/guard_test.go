package web_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/bench/web"
	"github.com/agentsmith/agentsmith/internal/test/testrepo"
)

func TestEveryRequestNeedsTheToken(t *testing.T) {
	s := serve(t, nil, web.Options{})
	s.job(testrepo.New(t, sums))
	for _, route := range []string{
		"GET /", "GET /?token=", "GET /?token=wrong", "GET /static/page.js", "GET /repos/1/code/calc.py", "GET /jobs/1/stream", "GET /experiments",
		"GET /nothing", "POST /repos", "POST /jobs/1/delete", "OPTIONS /",
	} {
		method, path, _ := strings.Cut(route, " ")
		response, body := s.send(method, path, "", "Authorization: Bearer ", "Cookie: a=b")
		if response.StatusCode != http.StatusUnauthorized || strings.Contains(body, s.handler.Token()) || len(response.Cookies()) > 0 {
			t.Errorf("%s: got %s, %s", route, response.Status, body)
		}
		contains(t, response.Header.Get("Content-Security-Policy"), "default-src 'none'", "frame-ancestors 'none'", "!unsafe")
	}
	contains(t, s.get("/jobs/1"), "200 OK", "!"+s.handler.Token())
}

func TestTheCookieOutlastsARestartAndTheTokenDoesNot(t *testing.T) {
	options := web.Options{Data: t.TempDir()}
	s := serve(t, nil, options)
	token := s.handler.Token()
	response, _ := s.send(http.MethodGet, "//elsewhere.example/?q=1&token="+token, "", "Accept: text/html")
	cookie := response.Cookies()[0]
	if to := response.Header.Get("Location"); to != "/elsewhere.example/?q=1" || !cookie.HttpOnly || cookie.SameSite != http.SameSiteLaxMode {
		t.Errorf("sent to %s with %s", to, cookie)
	}
	s.close()
	for _, content := range testrepo.Read(t, options.Data) {
		contains(t, content, "!"+cookie.Value, "!"+token)
	}

	s = serve(t, nil, options)
	other := serve(t, nil, web.Options{})
	for _, try := range []struct {
		site   *site
		header string
		want   int
	}{
		{s, "Cookie: " + cookie.Name + "=" + cookie.Value, http.StatusOK},
		{s, "Cookie: " + cookie.Name + "=x" + cookie.Value, http.StatusUnauthorized},
		{s, "Authorization: Bearer " + token, http.StatusUnauthorized},
		{other, "Cookie: " + cookie.Name + "=" + cookie.Value, http.StatusUnauthorized},
	} {
		if response, _ := try.site.send(http.MethodGet, "/", "", try.header); response.StatusCode != try.want {
			t.Errorf("%s: got %s", try.header, response.Status)
		}
	}
}

func TestForeignHostsAndOriginsAreRefused(t *testing.T) {
	s := serve(t, nil, web.Options{Hosts: []string{"desk.example"}})
	for headers, admitted := range map[string]bool{
		"Host: localhost:9": true, "Host: [::1]:9": true, "Host: Desk.example|Origin: https://desk.example": true, "Origin: " + s.url: true,
		"Host: rebound.example": false, "Host: localhost.example": false, "Host: 192.0.2.1": false,
		"Host: rebound.example|Origin: http://rebound.example": false,
		"Origin: http://127.0.0.1:9":                           false, "Origin: null": false, "Origin: " + s.url + ".example": false,
		"Sec-Fetch-Site: same-site|Sec-Fetch-Dest: script": false, "Sec-Fetch-Site: cross-site|Sec-Fetch-Dest: iframe": false,
	} {
		for method, path := range map[string]string{http.MethodGet: "/", http.MethodPost: "/jobs/1/stop"} {
			response, _ := s.send(method, path, "", append(strings.Split(headers, "|"), s.bearer())...)
			if (response.StatusCode != http.StatusForbidden) != admitted {
				t.Errorf("%s with %s: got %s", method, headers, response.Status)
			}
		}
	}
	if link, _ := s.send(http.MethodGet, "/", "", s.bearer(), "Sec-Fetch-Site: cross-site", "Sec-Fetch-Dest: document"); link.StatusCode != http.StatusOK {
		t.Errorf("a link from another site got %s", link.Status)
	}
}
