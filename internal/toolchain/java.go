package toolchain

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/agentsmith/agentsmith/internal/hostfs"
	"github.com/agentsmith/agentsmith/internal/textfile"
)

// java shares the JDK, and what Maven and Gradle have downloaded. Each gets a home of
// its own, since the user's holds passwords in settings.xml and gradle.properties.
func (s *setup) java() error {
	maven, gradle := s.Has("pom.xml"), s.Has("{build,settings}.gradle{,.kts}")
	if !maven && !gradle || runtime.GOOS == "windows" {
		return nil
	}
	if !s.Container {
		s.jdk()
	}
	var err error
	if maven {
		err = s.maven()
	}
	if gradle {
		err = errors.Join(err, s.gradle())
	}
	return err
}

func (s *setup) jdk() {
	home := os.Getenv("JAVA_HOME")
	if java, err := exec.LookPath("java"); home == "" && err == nil {
		java, _ = filepath.EvalSymlinks(java)
		home = filepath.Dir(filepath.Dir(java))
	}
	if home == "" {
		return
	}
	configs, _ := filepath.Glob("/etc/java*")
	s.read(append(configs, home)...)
	s.Path = append(s.Path, filepath.Join(home, "bin"))
	s.Env = append(s.Env, "JAVA_HOME="+home)
	s.Notes = append(s.Notes, "using the JDK in "+home)
}

// maven shares the local repository read-only.
func (s *setup) maven() error {
	user := homeOf("MAVEN_USER_HOME", ".m2")
	cache := localRepository(homeOf("", ".m2"))
	shared := s.read(cache)
	var options []string
	if shared {
		s.Notes = append(s.Notes, "using Maven's downloads in "+cache)
	}
	// Since 3.9, Maven looks in the tail for what its own repository lacks. That takes
	// nothing from an image that has its own, and leaves room for new downloads.
	if shared && (s.Container || !s.offline()) {
		options = append(options, "-Dmaven.repo.local.tail="+cache)
	}
	if s.Container {
		if shared {
			s.Env = append(s.Env, "MAVEN_OPTS="+options[0])
		}
		return nil
	}
	if mvn := s.find("mvn"); mvn != "" {
		prefix := filepath.Dir(filepath.Dir(mvn))
		s.read(filepath.Join(prefix, "boot"), "/etc/maven/m2.conf", "/etc/maven/logging")
		if prefix != "/usr/share/maven" { // where Debian's conf leads to /etc/maven
			s.read(filepath.Join(prefix, "conf", "logging"))
		}
	}
	settings := struct {
		XMLName    xml.Name `xml:"settings"`
		Repository string   `xml:"localRepository,omitempty"`
		Offline    bool     `xml:"offline"`
	}{Offline: s.offline()}
	if shared && s.offline() {
		settings.Repository = cache
		// Maven records the server that each file came from, and would refuse those from
		// a mirror that only the user's settings name.
		options = append(options, "-Daether.enhancedLocalRepository.trackingFilename=_none", "-Daether.lrm.enhanced.trackingFilename=_none")
	}
	home := toolHome(s.Copy, "maven")
	own := filepath.Join(home, ".m2")
	// Java takes the home from the list of users, and not from HOME.
	s.Env = append(s.Env, "MAVEN_USER_HOME="+own, "MAVEN_OPTS="+strings.Join(append(options, "-Duser.home="+home), " "))
	s.Write = append(s.Write, home)
	text, _ := xml.Marshal(settings) // strings and booleans can be written
	return errors.Join(textfile.Write(filepath.Join(own, "settings.xml"), text), s.lendDistributions(user, own))
}

// localRepository returns the directory of the downloads, which the user's settings may move.
func localRepository(m2 string) string {
	var settings struct {
		Repository string `xml:"localRepository"`
	}
	text, _ := os.ReadFile(filepath.Join(m2, "settings.xml"))
	_ = xml.NewDecoder(bytes.NewReader(text)).Decode(&settings) // without settings, the default holds
	home := filepath.Dir(m2)
	moved := strings.NewReplacer("${user.home}", home, "${env.HOME}", home).Replace(strings.TrimSpace(settings.Repository))
	if moved != "" && hostfs.Within(moved, m2) { // it would show the settings themselves
		return ""
	}
	return cmp.Or(moved, filepath.Join(m2, "repository"))
}

// gradle shares the cache of dependencies, which Gradle can use read-only beside its own.
func (s *setup) gradle() error {
	user := homeOf("GRADLE_USER_HOME", ".gradle")
	if caches := filepath.Join(user, "caches"); s.read(filepath.Join(caches, "modules-2")) {
		s.Env = append(s.Env, "GRADLE_RO_DEP_CACHE="+caches)
		s.Notes = append(s.Notes, "using Gradle's downloads in "+caches)
	}
	if s.Container {
		return nil
	}
	s.find("gradle")
	own := toolHome(s.Copy, "gradle")
	s.Env, s.Write = append(s.Env, "GRADLE_USER_HOME="+own), append(s.Write, own)
	err := textfile.Write(filepath.Join(own, "gradle.properties"), []byte("org.gradle.daemon=false\n"))
	if s.offline() {
		// Or Gradle asks the servers again about snapshots and ranges of versions.
		err = errors.Join(err, textfile.Write(filepath.Join(own, "init.d", "offline.gradle"), []byte("startParameter.offline = true\n")))
	}
	return errors.Join(err, s.lendDistributions(user, own))
}

// lendDistributions shares the releases that mvnw or gradlew has unpacked in the user's
// home for it. The wrapper writes a lock beside each, so only the contents are links.
func (s *setup) lendDistributions(user, own string) error {
	dists := filepath.Join(user, "wrapper", "dists")
	if !s.read(dists) {
		return nil
	}
	for _, file := range matches(dists, "*/*/*") { // the release, a hash of its URL, and the contents
		if strings.HasSuffix(file, ".lck") {
			continue
		}
		link := filepath.Join(own, "wrapper", "dists", strings.TrimPrefix(file, dists))
		if err := cmp.Or(os.MkdirAll(filepath.Dir(link), 0o777), os.Symlink(file, link)); err != nil {
			return err
		}
	}
	return nil
}
