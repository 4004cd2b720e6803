package repo_test

import (
	"os"
	"testing"

	"github.com/agentsmith/agentsmith/agent/repo"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/internal/test/testrepo"
)

// One runner is a link into its virtualenv, and one a script that names it.
func TestRunnersInVirtualenvsOfTheirOwn(t *testing.T) {
	home, python := t.TempDir(), testenv.Python(t)
	testrepo.Shell(t, home, `mkdir bin; for name in linked copied; do
		venv=$PWD/tools/$name; `+python+` -m venv --without-pip $venv; echo hush > $venv/uv-receipt.toml
		echo "print('$name ran')" > $(echo $venv/lib/*/site-packages)/core.py; done
		printf '#!%s -E\nimport core\n' $PWD/tools/linked/bin/python > tools/linked/bin/linked; ln -s ../tools/linked/bin/linked bin
		printf "#!/bin/sh\n'''exec' '%s' \"\$0\"\n' '''\nimport core\n" $PWD/tools/copied/bin/python > bin/copied; chmod +x bin/*`)
	t.Setenv("PATH", home+"/bin:"+os.Getenv("PATH"))
	_, w := openCopy(t, local(t), testrepo.New(t, files{"a": ""}), testedBy("linked && timeout 60 copied"))
	contains(t, w.call("run_command", "linked; copied; cat "+home+"/tools/*/uv-receipt.toml"), "linked ran", "copied ran", "!hush")
}

func TestTheSandboxDecidesWhichTestsAreFound(t *testing.T) {
	for want, packages := range map[string]string{"python3 -m pytest -rfE --maxfail=0 --continue-on-collection-errors": "pytest.py", "python3 -m unittest": "other.py"} {
		dir := testrepo.New(t, files{"app/test_a.py": "", ".gitignore": ".venv"})
		testrepo.Shell(t, dir, testenv.Python(t)+" -m venv --without-pip .venv; cd .venv/lib/*/site-packages; touch "+packages)
		work, _ := openCopy(t, local(t), dir+"/app", repo.CopyOptions{FindTests: true})
		equal(t, work.TestCommand, want)
	}
}

// The project's parent was downloaded from a mirror that only the user's settings name.
func TestMavenUsesTheUsersDownloads(t *testing.T) {
	testenv.Long(t)
	testenv.Program(t, "mvn")
	const parent = "<groupId>shop</groupId><artifactId>parent</artifactId><version>1</version>"
	pom := func(text string) string {
		return "<project><modelVersion>4.0.0</modelVersion><packaging>pom</packaging>" + text + "</project>"
	}
	opener, home := local(t), t.TempDir()
	files{
		".m2/settings.xml":                        "<settings><localRepository>${user.home}/jars</localRepository><servers><server><password>hush</password></server></servers></settings>",
		"jars/shop/parent/1/parent-1.pom":         pom(parent),
		"jars/shop/parent/1/_remote.repositories": "parent-1.pom>company=\n",
	}.Write(t, home)
	t.Setenv("HOME", home)
	dir := testrepo.New(t, files{"pom.xml": pom("<parent>" + parent + "</parent><artifactId>app</artifactId>")})
	_, w := openCopy(t, opener, dir, repo.CopyOptions{})
	contains(t, w.call("run_command", "mvn -B validate; cat "+home+"/.m2/settings.xml $MAVEN_USER_HOME/*.xml; touch "+home+"/jars/new && echo written"),
		"BUILD SUCCESS", "!hush", "!written")
}
